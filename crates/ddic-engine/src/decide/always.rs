//! Whether an action is forbidden for an agent, whatever else a request says.

use super::{Atom, EvalContext, Match, Matches, Run, Truth};
use crate::format::records::NormRecord;
use crate::{Bundle, Decision, Modality, Request};

impl Bundle {
    /// Whether the rules forbid every request with this agent, these roles and this action. It weighs no pattern
    /// for an argument and no condition, so `false` may only mean that it cannot tell. It heeds no required context.
    #[doc(hidden)]
    pub fn always_forbids(&self, request: &Request<'_>) -> bool {
        let view = request.view();
        let Some(mut context) = EvalContext::new(self, &view) else { return false };
        // The best case for the agent: each permission applies if it may, and a prohibition only if it must.
        let mut matches = Matches::new();
        for norm in (0..self.norm_count()).map(|index| self.norm(index)) {
            for vocabulary in norm.vocabularies() {
                context.set_vocabulary(vocabulary);
                let counts = match context.applies_to_all(&norm.record) {
                    Truth::Yes => true,
                    Truth::Doubt => norm.modality() != Modality::Forbidden,
                    Truth::No => false,
                };
                if counts {
                    let run = Run::new(norm.layer_index() as u32, vocabulary);
                    matches.push(Match::new(norm.index() as u32, &norm.record, run));
                }
            }
        }
        matches.sort_unstable_by_key(|found| found.run);
        self.combine_runs(self.plan_for(context.action), &matches, 0).verdict.decision == Decision::Forbidden
    }
}

impl EvalContext<'_> {
    /// Whether a norm applies, with all but the agent and the action in doubt.
    fn applies_to_all(&self, norm: &NormRecord) -> Truth {
        Truth::all(self.bundle.atoms_of(norm).map(|atom| match atom {
            Atom::Agent(_) | Atom::Action(_) => self.holds(atom),
            _ => Truth::Doubt,
        }))
    }
}
