//! The model's final states, as rules and requests for the real compiler and engine.

use std::collections::BTreeMap;

use ddic_engine::{Decision, Request};
use meld_compile::{RuleBase, compile};

use crate::checker::{State, Verdict};

const FORMS: [&str; 3] = ["permittedToDo", "oughtToDo", "forbiddenToDo"];

/// Cases share a rule base, each with an action of its own, so that compiling does not take all the time.
const CASES_PER_RULE_BASE: usize = 100;

/// The depth of `roleN` is N. The agent holds every role but `trainee`.
const ROLES: &str =
    "(genls role2 role1) (genls role3 role2) (genls role4 role3) (isa ada role4) (genls trainee role4)\n";

/// Decides every case that the states stand for. Gives their number, or the first disagreement.
pub(crate) fn replay(states: &[State]) -> Result<usize, String> {
    let mut by_order: BTreeMap<&[usize], Vec<(&State, bool)>> = BTreeMap::new();
    for state in states {
        for order in &state.orders {
            by_order
                .entry(order)
                .or_default()
                .extend(state.declared.iter().map(|&declared| (state, declared)));
        }
    }
    let mut replayed = 0;
    for (order, cases) in by_order {
        for cases in cases.chunks(CASES_PER_RULE_BASE) {
            replay_together(order, cases)?;
            replayed += cases.len();
        }
    }
    Ok(replayed)
}

fn replay_together(order: &[usize], cases: &[(&State, bool)]) -> Result<(), String> {
    let codes: String = order.iter().map(|code| format!(" Code{code}")).collect();
    let prevalence = if order.is_empty() { String::new() } else { format!("(codePrevalence{codes})\n") };
    let rules: Vec<String> =
        (0..).zip(cases).map(|(number, &(state, declared))| rules(number, state, declared)).collect();
    let text = format!("{ROLES}{prevalence}{}", rules.concat());
    let compiled = compile(&RuleBase::from_texts([("model.meld", text.as_str())]));
    let bundle = compiled.bundle.ok_or_else(|| format!("{:?}", compiled.diagnostics))?;
    for (number, (state, _)) in cases.iter().enumerate() {
        let action = format!("act{number}");
        let verdict = bundle.decide(&Request::new("ada", action.as_str()));
        let decision = match verdict.decision() {
            Decision::Permitted => "PERMITTED",
            Decision::Forbidden => "FORBIDDEN",
            Decision::Undecidable => "UNDECIDABLE",
        };
        let engine = Verdict {
            decision: decision.to_owned(),
            reason: verdict.reason().as_str().to_owned(),
            obligatory: verdict.is_obligatory(),
        };
        if engine != state.verdict {
            let (model, rules) = (&state.verdict, &rules[number]);
            return Err(format!(
                "the model says {model:?} and the engine {engine:?} for\n{prevalence}{rules}"
            ));
        }
    }
    Ok(())
}

fn rules(number: usize, state: &State, declared: bool) -> String {
    // The model starts after the filter, so give the engine's filter an axiom to leave out.
    let mut text = format!("({} trainee act{number})\n", FORMS[number % FORMS.len()]);
    if declared {
        text += &format!("(isa act{number} ActionType)\n");
    }
    for norm in &state.norms {
        let (form, depth) = (FORMS[norm.modality - 1], norm.depth);
        text += &match norm.code {
            0 => format!("({form} role{depth} act{number})\n"),
            code => format!("({form}-WRT Code{code} role{depth} act{number})\n"),
        };
    }
    text
}
