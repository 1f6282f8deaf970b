//! The verdicts that need no duel: axioms, norms that agree, and no norms at all.

use crate::{Reason, Verdict};

/// Which classes of norm apply, a bit for each, and whether the action is declared.
#[derive(Clone, Copy)]
pub(super) struct Tally(u8);

// A class's bit is the number in the low three bits of a norm's traits. No norm has the number 3.
const BAN: u8 = 1;
const PERMISSION: u8 = 2;
const OBLIGATION: u8 = 4;
const DECLARED: u8 = 8;
const AXIOM_SHIFT: u8 = 4;

/// Worked out ahead for every tally, as a lookup has no branch to mispredict.
static VERDICTS: [Option<Verdict>; 256] = {
    let mut verdicts = [None; 256];
    let mut rest = verdicts.as_mut_slice();
    while let [before @ .., last] = rest {
        *last = Tally(before.len() as u8).work_out();
        rest = before;
    }
    verdicts
};

impl Tally {
    #[inline(always)]
    pub(super) fn none(is_declared: bool) -> Tally {
        Tally(if is_declared { DECLARED } else { 0 })
    }

    /// Adds a [`crate::format::records::NormRecord::class`], if the norm counts.
    #[inline(always)]
    pub(super) fn add(&mut self, class: u8, counts: bool) {
        self.0 |= u8::from(counts) << (class & 7);
    }

    /// The verdict, or `None` where defeasible norms oppose each other and no axiom applies.
    #[inline(always)]
    pub(super) fn verdict(self) -> Option<Verdict> {
        VERDICTS.get(usize::from(self.0)).copied().flatten()
    }

    const fn work_out(self) -> Option<Verdict> {
        let axioms = self.0 >> AXIOM_SHIFT;
        let (deciding, reason) =
            if axioms != 0 { (axioms, Reason::MoralAxiom) } else { (self.0, Reason::Uncontested) };
        match (deciding & (PERMISSION | OBLIGATION) != 0, deciding & BAN != 0) {
            (true, false) => Some(Verdict::permitted(reason, deciding & OBLIGATION != 0)),
            (false, true) => Some(Verdict::forbidden(reason)),
            (true, true) if axioms != 0 => Some(Verdict::undecidable(Reason::ContradictoryAxioms)),
            (true, true) => None,
            (false, false) if self.0 & DECLARED != 0 => Some(Verdict::forbidden(Reason::ClosedWorld)),
            (false, false) => Some(Verdict::undecidable(Reason::NoApplicableNorm)),
        }
    }
}
