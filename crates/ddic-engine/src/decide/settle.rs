//! From the norms that apply to one run's verdict: doubt, axioms, and the result of the duels.

use smallvec::SmallVec;

use super::{Contender, Scene, Side, Truth};
use crate::format::records::{NONE, NormRecord};
use crate::{Modality, Reason, Verdict};

/// A norm that applies or is in doubt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub(crate) index: u32,
    pub(crate) modality: Modality,
    pub(crate) is_axiom: bool,
    pub(crate) in_doubt: bool,
}

pub(crate) type Matches = SmallVec<[Match; 32]>;

impl Match {
    /// Stands for whatever a broken index hides.
    pub(super) const UNKNOWN: Match =
        Match { index: NONE, modality: Modality::Forbidden, is_axiom: false, in_doubt: true };

    #[inline]
    pub(super) fn new(index: u32, norm: &NormRecord, truth: Truth) -> Match {
        Match { index, modality: norm.modality(), is_axiom: norm.is_axiom(), in_doubt: truth == Truth::Doubt }
    }

    #[inline]
    pub(crate) fn side(&self) -> Side {
        Side::of(self.modality)
    }

    /// Whether it takes part when doubt is resolved in favour of one side.
    #[inline]
    pub(crate) fn counts(&self, favoured: Side) -> bool {
        !self.in_doubt || self.side() == favoured
    }
}

/// Which modalities occur among some norms.
#[derive(Clone, Copy, Default)]
struct Voices(u8);

impl Voices {
    #[inline]
    fn add(&mut self, modality: Modality, counts: bool) {
        self.0 |= u8::from(counts) << modality as u8;
    }

    #[inline]
    fn has(self, modality: Modality) -> bool {
        self.0 >> modality as u8 & 1 != 0
    }

    /// The verdict if the norms agree, `Err` if they do not, and `None` if there are none.
    #[inline]
    fn verdict(self, reason: Reason) -> Option<Result<Verdict, ()>> {
        let obliges = self.has(Modality::Obligatory);
        match (self.has(Modality::Permitted) || obliges, self.has(Modality::Forbidden)) {
            (false, false) => None,
            (true, false) => Some(Ok(Verdict::permitted(reason, obliges))),
            (false, true) => Some(Ok(Verdict::forbidden(reason))),
            (true, true) => Some(Err(())),
        }
    }
}

impl Scene<'_> {
    #[inline]
    pub(super) fn settle(&self, matches: &[Match]) -> Verdict {
        let cautious = self.settle_favouring(Side::Prohibition, matches);
        if matches.iter().any(|found| found.in_doubt)
            && self.settle_favouring(Side::Allowance, matches).decision != cautious.decision
        {
            return Verdict::undecidable(Reason::IncompleteRequest);
        }
        cautious
    }

    #[inline]
    fn settle_favouring(&self, favoured: Side, matches: &[Match]) -> Verdict {
        let (mut axioms, mut all) = (Voices::default(), Voices::default());
        for found in matches {
            let counts = found.counts(favoured);
            axioms.add(found.modality, counts && found.is_axiom);
            all.add(found.modality, counts);
        }
        if let Some(agreed) = axioms.verdict(Reason::MoralAxiom) {
            return agreed.unwrap_or(Verdict::undecidable(Reason::ContradictoryAxioms));
        }
        match all.verdict(Reason::Uncontested) {
            Some(agreed) => agreed.unwrap_or_else(|()| self.contest(favoured, matches)),
            None if self.signature.declared_by.is_some() => Verdict::forbidden(Reason::ClosedWorld),
            None => Verdict::undecidable(Reason::NoApplicableNorm),
        }
    }

    /// Settles defeasible norms of which there are some on each side.
    #[inline(never)]
    fn contest(&self, favoured: Side, matches: &[Match]) -> Verdict {
        let mut allowances: SmallVec<[Contender; 16]> = SmallVec::new();
        let mut bans: SmallVec<[Contender; 16]> = SmallVec::new();
        for found in matches.iter().filter(|found| found.counts(favoured)) {
            let side = if found.side() == Side::Allowance { &mut allowances } else { &mut bans };
            side.push(self.bundle.contender(found.index, self.vocabulary));
        }
        self.permit(&allowances, &bans)
            .or_else(|| self.forbid(&allowances, &bans))
            .unwrap_or(Verdict::undecidable(Reason::UnresolvedConflict))
    }

    /// Why `side` wins a duel, if it does.
    #[inline]
    fn win(&self, side: Side, allowance: &Contender, ban: &Contender) -> Option<Reason> {
        let (winner, reason) = self.bundle.duel(allowance, ban, self.vocabulary)?;
        (winner == side).then_some(reason)
    }

    /// PERMITTED if an allowance beats every ban. The one whose weakest win is strongest gives the reason.
    fn permit(&self, allowances: &[Contender], bans: &[Contender]) -> Option<Verdict> {
        let mut best: Option<Reason> = None;
        let mut obligatory = false;
        for allowance in allowances {
            let would_oblige = allowance.norm.modality() == Modality::Obligatory && !obligatory;
            // Leaving once it can add nothing keeps many alike norms from costing every pair.
            let adds_something = |reason: &Reason| would_oblige || best.is_none_or(|best| *reason < best);
            let weakest = bans.iter().try_fold(Reason::Override, |weakest, ban| {
                Some(weakest.max(self.win(Side::Allowance, allowance, ban).filter(adds_something)?))
            });
            if let Some(weakest) = weakest {
                best = Some(best.map_or(weakest, |best| best.min(weakest)));
                obligatory |= would_oblige;
            }
        }
        best.map(|reason| Verdict::permitted(reason, obligatory))
    }

    /// FORBIDDEN if every allowance loses to a ban. The one whose clearest loss is weakest gives the reason.
    fn forbid(&self, allowances: &[Contender], bans: &[Contender]) -> Option<Verdict> {
        let mut needed = Reason::Override;
        for allowance in allowances {
            let mut clearest: Option<Reason> = None;
            for reason in bans.iter().filter_map(|ban| self.win(Side::Prohibition, allowance, ban)) {
                clearest = Some(clearest.map_or(reason, |clearest| clearest.min(reason)));
                if reason <= needed {
                    break;
                }
            }
            needed = needed.max(clearest?);
        }
        Some(Verdict::forbidden(needed))
    }
}
