//! Plans. Each step looks back over all the steps before it.

use std::collections::BTreeSet;

use ddic_engine::{Decision, EarlierCall, Entry, Facts, Number, Plan, Step, Value};
use meld_syntax::Node;

use super::applies::Truth;
use super::condition::equal;
use super::read::literal;
use super::vocabulary::Vocabulary;
use super::{Reference, normal_entries, normal_text};
use crate::{PlanOutcome, RequestParts};

pub(super) struct Constraint {
    file: String,
    line: u32,
    /// The action whose steps can break it.
    action: String,
    demand: Demand,
}

enum Demand {
    After(String),
    AtMost(Number),
    Within(Number),
    First,
    State(String, Value<'static>),
}

impl Constraint {
    /// `None` for any other form, and for a deadline that always holds.
    pub(super) fn read(head: &str, items: &[Node], (file, line): (&str, u32)) -> Option<Constraint> {
        let [first, second] = items else { return None };
        let number = || literal(second)?.as_number();
        let (action, demand) = match (head.replace('-', "").to_lowercase().as_str(), second.list()) {
            ("obligatesequence", _) => (second, Demand::After(first.text()?.into())),
            ("forbidaggregate", _) => (first, Demand::AtMost(number()?)),
            ("obligatewithin", _) if second.text() == Some("immediate") => (first, Demand::First),
            ("obligatewithin", _) => (first, Demand::Within(number()?)),
            ("requireprecondition", Some([key, value])) => {
                (first, Demand::State(key.text()?.into(), literal(value)?))
            }
            ("requireprecondition", Some([key])) => (first, Demand::State(key.text()?.into(), true.into())),
            ("requireprecondition", _) => (first, Demand::State(second.text()?.into(), true.into())),
            _ => return None,
        };
        Some(Constraint { file: file.into(), line, action: action.text()?.into(), demand })
    }

    fn holds_at(&self, plan: &Plan, index: usize, vocabulary: &Vocabulary) -> bool {
        let is = |step: &Step, action: &str| vocabulary.under(&normal_text(step.request.action()), action);
        let (earlier, step) = (&plan.steps[..index], &plan.steps[index]);
        let count = |action: &str| earlier.iter().filter(|step| is(step, action)).count() as u64;
        let elapsed = earlier.iter().try_fold(Number::ZERO, |sum, step| sum.checked_add(step.duration));
        !is(step, &self.action)
            || match &self.demand {
                Demand::After(action) => count(action) > 0,
                Demand::AtMost(most) => Number::from(count(&self.action) + 1) <= *most,
                Demand::Within(seconds) => {
                    count(&self.action) > 0 || elapsed.is_some_and(|sum| sum <= *seconds)
                }
                Demand::First => count(&self.action) > 0 || index == 0,
                Demand::State(key, wanted) => {
                    state(plan, index, key).is_some_and(|found| equal(&found, wanted) == Truth::Yes)
                }
            }
    }
}

/// The value that a step finds under a key.
fn state(plan: &Plan, index: usize, key: &str) -> Option<Value<'static>> {
    let find = |entries: &Vec<Entry>| normal_entries(entries).into_iter().find(|(name, _)| name == key);
    let latest_first = plan.steps[..index].iter().rev().map(|step| &step.post_state);
    latest_first
        .chain([&plan.initial_state, &plan.steps[index].pre_state])
        .find_map(find)
        .map(|(_, value)| value)
}

impl Reference {
    /// `None` for a plan with a negative duration, or a history after its first step.
    /// No key may come twice in one state.
    pub fn decide_plan(&self, plan: &Plan<'_>) -> Option<PlanOutcome<'_>> {
        let has_history = |step: &Step| Facts::of(&step.request).history.is_some();
        if plan.steps.iter().any(|step| step.duration < Number::ZERO)
            || plan.steps.iter().skip(1).any(has_history)
        {
            return None;
        }
        let mut violations = BTreeSet::new();
        if plan.steps.is_empty() {
            violations.insert((None, None));
        }
        for (index, step) in plan.steps.iter().enumerate() {
            if normal_entries(&step.pre_state)
                .into_iter()
                .any(|(key, value)| state(plan, index, &key) != Some(value))
            {
                violations.insert((Some(index), None));
            }
            for (position, layer) in self.layers.iter().enumerate() {
                for constraint in &layer.constraints {
                    if !self.vocabularies[position..]
                        .iter()
                        .all(|known| constraint.holds_at(plan, index, known))
                    {
                        violations.insert((Some(index), Some((constraint.file.as_str(), constraint.line))));
                    }
                }
            }
        }
        let outcomes = plan.steps.iter().enumerate().map(|(index, step)| {
            let mut history = RequestParts::from(&plan.steps[0].request).history.unwrap_or_default();
            history.extend(plan.steps[..index].iter().map(|earlier| EarlierCall::new(&earlier.request)));
            self.decide_parts(RequestParts { history: Some(history), ..(&step.request).into() })
        });
        let steps: Vec<_> = outcomes.map(|outcome| (outcome.decision, outcome.reason)).collect();
        let has = |wanted: Decision| steps.iter().any(|&(decision, _)| decision == wanted);
        let decision = if has(Decision::Forbidden) || !violations.is_empty() {
            Decision::Forbidden
        } else if has(Decision::Undecidable) {
            Decision::Undecidable
        } else {
            Decision::Permitted
        };
        Some(PlanOutcome { decision, steps, violations })
    }
}
