//! The tests that rule files carry.

use ddic_engine::{Bundle, Decision, Reason, Request};
use meld_syntax::{Diagnostic, Span};

/// An `expect` form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// The form.
    pub span: Span,
    /// What it asks.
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
        let message = format!("expected {}{reason}, but the verdict is {verdict}", self.decision);
        let explanation = bundle.explain(&self.request);
        let deciding = explanation.winning.iter().chain(&explanation.conflicting).take(5);
        let places: Vec<String> = deciding.map(|norm| format!("{}:{}", norm.file(), norm.line())).collect();
        let label = match explanation.doubts.first() {
            Some(doubt) => format!("{} {}", doubt.value, doubt.problem),
            None if places.is_empty() => "no norm applies".to_owned(),
            None => format!("decided by {}", places.join(", ")),
        };
        let mut failure = Diagnostic::error("failed-expectation", self.span, message).label(self.span, label);
        failure.help = explanation.remedy(&self.request);
        Some(failure)
    }
}
