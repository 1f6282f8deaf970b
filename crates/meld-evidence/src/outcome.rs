//! What the two evaluators are compared on.

use std::collections::BTreeSet;

use ddic_engine::{Decision, Explanation, Norm, PlanVerdict, Reason, Violation};

/// Where a norm stands: its file and line.
pub type Place<'a> = (&'a str, u32);

/// A verdict, its layer and its deciding norms. Each list is sorted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome<'a> {
    /// The answer.
    pub decision: Decision,
    /// The step that settled it.
    pub reason: Reason,
    /// Whether a winning allowance is an obligation.
    pub obligatory: bool,
    /// The named layer that decided.
    pub layer: Option<&'a str>,
    /// The norms that carry the verdict.
    pub winning: Vec<Place<'a>>,
    /// The norms of the other side.
    pub defeated: Vec<Place<'a>>,
    /// The norms that tie, or the axioms that disagree.
    pub conflicting: Vec<Place<'a>>,
    /// The checks that match or are in doubt.
    pub checks: Vec<Place<'a>>,
}

impl<'a> Outcome<'a> {
    pub(crate) fn bare(decision: Decision, reason: Reason) -> Outcome<'a> {
        let (winning, defeated, conflicting, checks) = Default::default();
        Outcome { decision, reason, obligatory: false, layer: None, winning, defeated, conflicting, checks }
    }

    pub(crate) fn sorted(places: impl Iterator<Item = Place<'a>>) -> Vec<Place<'a>> {
        let mut places: Vec<Place<'a>> = places.collect();
        places.sort_unstable();
        places
    }
}

impl<'a> From<&Explanation<'a>> for Outcome<'a> {
    fn from(explanation: &Explanation<'a>) -> Outcome<'a> {
        let place = |norm: &Norm<'a>| (norm.file(), norm.line());
        Outcome {
            decision: explanation.verdict.decision(),
            reason: explanation.verdict.reason(),
            obligatory: explanation.verdict.is_obligatory(),
            layer: explanation.layer,
            winning: Outcome::sorted(explanation.winning.iter().map(place)),
            defeated: Outcome::sorted(explanation.defeated.iter().map(|defeat| place(&defeat.norm))),
            conflicting: Outcome::sorted(explanation.conflicting.iter().map(place)),
            checks: Outcome::sorted(explanation.checks.iter().map(|check| (check.file(), check.line()))),
        }
    }
}

/// The judgement of a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanOutcome<'a> {
    /// The answer for the whole plan.
    pub decision: Decision,
    /// The answer for each step, and its reason.
    pub steps: Vec<(Decision, Reason)>,
    /// Each violation's step, unless the plan is empty, and its constraint, if one is broken.
    pub violations: BTreeSet<(Option<usize>, Option<Place<'a>>)>,
}

impl<'a> From<PlanVerdict<'a>> for PlanOutcome<'a> {
    fn from(verdict: PlanVerdict<'a>) -> PlanOutcome<'a> {
        let locate = |violation: &Violation<'a>| {
            (violation.step, violation.constraint.map(|constraint| (constraint.file, constraint.line)))
        };
        PlanOutcome {
            decision: verdict.decision,
            steps: verdict.steps.iter().map(|step| (step.decision(), step.reason())).collect(),
            violations: verdict.violations.iter().map(locate).collect(),
        }
    }
}
