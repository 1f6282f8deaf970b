//! From the verdicts of the runs to one verdict: the strictest.

use super::{Match, Scope};
use crate::index::ActionPlan;
use crate::{Bundle, Reason, Verdict};

/// One layer under one vocabulary. Of equally strict runs the least gives the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run(u16);

impl Run {
    /// Checks take part in no run. This sorts them after all norms.
    pub(crate) const CHECKS: u32 = 0xff;

    #[inline]
    pub(crate) fn new(layer: u32, vocabulary: u32) -> Run {
        Run((layer << 8 | vocabulary) as u16)
    }

    #[inline]
    pub(crate) fn layer(self) -> u32 {
        u32::from(self.0 >> 8)
    }

    #[inline]
    pub(crate) fn vocabulary(self) -> u32 {
        u32::from(self.0 & 0xff)
    }

    #[inline]
    pub(crate) fn is_for_checks(self) -> bool {
        self.layer() == Run::CHECKS
    }
}

/// The verdict of the norms, and the run that gave it unless all abstained.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) run: Option<Run>,
}

impl Outcome {
    /// Takes in one run's verdict.
    #[inline(always)]
    fn add(&mut self, verdict: Verdict, run: Run) {
        let Some(best_run) = self.run else {
            *self = Outcome { verdict, run: Some(run) };
            return;
        };
        let obligatory = self.verdict.obligatory || verdict.obligatory;
        if (verdict.decision, best_run) > (self.verdict.decision, run) {
            *self = Outcome { verdict, run: Some(run) };
        }
        self.verdict.obligatory = obligatory && self.verdict.is_permitted();
    }
}

impl Bundle {
    /// `matches` are sorted by run. `incomplete` has a bit for each vocabulary that misses a context key.
    #[inline(always)]
    pub(super) fn combine_runs(&self, plan: &ActionPlan, matches: &[Match], incomplete: u32) -> Outcome {
        let mut outcome = Outcome { verdict: Verdict::undecidable(Reason::NoApplicableNorm), run: None };
        for part in &plan.parts {
            if incomplete & part.vocabularies != 0 {
                let run = Run::new(0, part.vocabularies.trailing_zeros());
                outcome.add(Verdict::undecidable(Reason::IncompleteRequest), run);
                continue;
            }
            let signature = self.signature_at(part.signature);
            // A layer without a matching norm abstains, unless it is the one that declares the action.
            let mut unanswered = part.declared;
            for matches in matches.chunk_by(|one, other| one.run == other.run) {
                let Some(&Match { run, .. }) = matches.first() else { continue };
                let vocabulary = run.vocabulary();
                if run.is_for_checks() || part.vocabularies >> vocabulary & 1 == 0 {
                    continue;
                }
                if signature.declared_by == Some(run.layer()) {
                    unanswered &= !(1 << vocabulary);
                }
                let scope = Scope { vocabulary, parameters: &signature.parameters };
                outcome.add(self.settle(matches, signature.declared_by.is_some(), scope), run);
            }
            if let Some(layer) = signature.declared_by
                && unanswered != 0
            {
                outcome.add(
                    Verdict::forbidden(Reason::ClosedWorld),
                    Run::new(layer, unanswered.trailing_zeros()),
                );
            }
        }
        outcome
    }
}
