//! The tests that rule files carry.

use ddic_engine::{Bundle, Decision, Quoted, Reason, Request};
use meld_syntax::{Diagnostic, Span};

use crate::problems::abridged;

/// An `expect` form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// The form.
    pub span: Span,
    /// The name of the scenario that it is a step of.
    pub scenario: Option<String>,
    /// What it asks, with that scenario's history and records so far.
    pub request: Request<'static>,
    /// The decision that it expects.
    pub decision: Decision,
    /// Its `:reason`.
    pub reason: Option<Reason>,
}

impl Expectation {
    /// What is wrong, unless `bundle` gives the expected verdict.
    pub fn failure(&self, bundle: &Bundle) -> Option<Diagnostic> {
        let verdict = bundle.decide(&self.request);
        if verdict.decision() == self.decision && self.reason.is_none_or(|reason| reason == verdict.reason())
        {
            return None;
        }
        let reason = self.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        let place =
            self.scenario.as_ref().map(|name| format!("in `{}`: ", abridged(name))).unwrap_or_default();
        let message = format!("{place}expected {}{reason}, but the verdict is {verdict}", self.decision);
        let explanation = bundle.explain(&self.request);
        let deciding = explanation.winning.iter().chain(&explanation.conflicting).take(5);
        let places: Vec<String> = deciding.map(|norm| format!("{}:{}", norm.file(), norm.line())).collect();
        let label = match explanation.doubts.first() {
            Some(doubt) => format!("{} {}", doubt.value, doubt.problem),
            None if places.is_empty() => "no rule applies".to_owned(),
            None => {
                let found = explanation.evidence.first().map(|it| format!(", which found {}", it.text));
                format!("decided by {}{}", places.join(", "), found.unwrap_or_default())
            }
        };
        let mut failure = Diagnostic::error("failed-expectation", self.span, message).label(self.span, label);
        failure.help = match explanation.needs.first() {
            Some(need) => Some(format!(
                "a scenario gives a record with `(stub {} {} …)`",
                Quoted(&need.table),
                Quoted(&need.key)
            )),
            None if self.scenario.is_none()
                && !explanation.doubts.is_empty()
                && bundle.evaluate(&self.request).depends_on_facts() =>
            {
                Some(
                    "for earlier calls, put this inside `(scenario \"NAME\" …)`; for the time, add `:time`"
                        .to_owned(),
                )
            }
            None => explanation.remedy(&self.request),
        };
        Some(failure)
    }
}
