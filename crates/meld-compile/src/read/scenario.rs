//! Reading a `scenario`: tests with a history and records.

use std::borrow::Cow;

use ddic_engine::{EarlierCall, History, Lookups, Status, Value};
use meld_syntax::{Diagnostic, Kind, Node};

use super::Reader;
use super::request::{at_time, choose, expectation, full_request, plain_text, value};
use super::shape::{Call, misplaced};
use crate::Expectation;
use crate::problems::Problems;

/// Each `expect` has its own list of the calls before it.
const MAX_STEPS: usize = 2_000;
const STEPS: [&str; 3] = ["expect", "given", "stub"];
const OPTIONS: [&str; 3] = [":result", ":status", ":time"];

impl Reader<'_, '_> {
    pub(super) fn scenario(&mut self, call: Call<'_, '_>) {
        self.expectations.extend(read(self.problems, call));
        for step in call.arguments {
            let Some((name @ ("given" | "stub"), items)) = step.call() else { continue };
            if let Some(table) = items.first().filter(|_| name == "stub") {
                table.text().into_iter().for_each(|text| self.note_table(text.to_owned(), table.span));
            }
            let mut pending: Vec<&Node<'_>> = items.iter().collect();
            while let Some(node) = pending.pop() {
                self.given_texts.extend(node.text().map(str::to_owned));
                pending.extend(node.list().unwrap_or_default());
            }
        }
    }
}

/// Gives its `expect` forms, each with all that the steps before it have set up.
fn read(problems: &mut Problems, call: Call<'_, '_>) -> Vec<Expectation> {
    let (mut history, mut lookups, mut expectations) = (History::new(), Lookups::default(), Vec::new());
    let Some((name, steps)) = call.arguments.split_first().filter(|(_, steps)| !steps.is_empty()) else {
        problems.report(call.miscounted(2, "at least 2", "(scenario \"name\" step …)"));
        return expectations;
    };
    if let Some(extra) = steps.get(MAX_STEPS) {
        let error =
            Diagnostic::error("too-large", extra.span, format!("a scenario has at most {MAX_STEPS} steps"));
        problems.report(error.label(extra.span, "this is one more"));
        return expectations;
    }
    if name.list().is_some() {
        problems.report(misplaced(name, "the scenario's name").help("write `(scenario \"name\" step …)`"));
        return expectations;
    }
    let (errors, name) = (problems.error_count(), problems.text(name, "the scenario's name"));
    for node in steps {
        problems.extend(option_in_action(node));
        match Call::of(node) {
            Some(step) if step.name == "given" => {
                given(problems, step).into_iter().for_each(|it| history.push(it))
            }
            Some(step) if step.name == "stub" => _ = stub(problems, step, &mut lookups),
            Some(step) if step.name == "expect" => {
                let Some(mut test) = expectation(problems, step) else { continue };
                let facts = test.request.facts_mut();
                (facts.history, facts.lookups) = (Some(history.clone().into()), Cow::Owned(lookups.clone()));
                expectations.push(Expectation { scenario: name.as_deref().map(str::to_owned), ..test });
            }
            Some(Call { name, head, .. }) => {
                let help = "the steps are `expect`, `given` and `stub`; is a `)` missing before this?";
                problems.report(problems.unknown(("unknown-step", "step"), (name, head), STEPS, help));
            }
            None => problems.report(misplaced(node, "an `expect`, a `given` or a `stub`")),
        }
    }
    if expectations.is_empty() && errors == problems.error_count() {
        let warning = Diagnostic::warning("empty-scenario", call.head, "this scenario tests nothing");
        problems.report(warning.label(call.span, "it has no `expect`"));
    }
    expectations
}

/// `(given bot (pay 5 :status failed))` would be a call with three arguments, which succeeded.
fn option_in_action(step: &Node<'_>) -> Option<Diagnostic> {
    let action = match step.call()? {
        ("given", [_, action, ..]) | ("expect", [_, _, action, ..]) => action.list()?,
        _ => return None,
    };
    let (name, span) = action
        .iter()
        .find_map(|item| Some((item.name().filter(|name| OPTIONS.contains(name))?, item.span)))?;
    let error = Diagnostic::error("misplaced-option", span, format!("`{name}` stands inside the action"));
    let help = "close the action's `)` first; quote an argument that really starts with `:`";
    Some(error.label(span, "this would be read as an argument").help(help))
}

fn given(problems: &mut Problems, call: Call<'_, '_>) -> Option<EarlierCall> {
    let (call, options) = call.split_options();
    let [named, result, status, time] = problems.options(options, [":args", ":result", ":status", ":time"]);
    let [agent, action] = problems.exactly(call, "agent action")?;
    let statuses = Status::ALL.map(|status| (status.as_str(), status));
    let status =
        status.map_or(Some(Status::Ok), |it| choose(problems, it, ("unknown-choice", "status"), &statuses));
    let result = result.map(|result| value(problems, result));
    let request = full_request(problems, agent, action, [None, None, named]);
    let call = EarlierCall::new(&at_time(problems, request, time)?).status(status?);
    Some(match result {
        Some(result) => call.result(result?),
        None => call,
    })
}

fn stub(problems: &mut Problems, call: Call<'_, '_>, lookups: &mut Lookups) -> Option<()> {
    let (table, key, record): (_, _, Option<&Node<'_>>) = match call.arguments {
        [table, key] => (table, key, None),
        [table, key, record] => (table, key, Some(record)),
        _ => return problems.fail(call.miscounted(3, "2 or 3", "(stub table key [value])")),
    };
    let key = match &key.kind {
        Kind::Number(digits) => problems.number(digits, key.span)?.to_string(),
        _ => plain_text(problems, key, "a key")?,
    };
    let record = record.map_or(Some(Value::Null), |record| value(problems, record))?;
    lookups.insert(&plain_text(problems, table, "a table")?, &key, record);
    Some(())
}
