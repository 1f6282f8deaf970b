//! From the norms that apply to one run's verdict: doubt, and the result of the duels.

use smallvec::SmallVec;

use super::{Contender, Scene, Scope, Side, Truth, Voices};
use crate::format::records::{NONE, NormRecord};
use crate::{Bundle, Modality, Reason, Verdict};

/// A norm that applies or is in doubt.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub(crate) index: u32,
    pub(crate) modality: Modality,
    pub(crate) is_axiom: bool,
    pub(crate) in_doubt: bool,
    sort: u8,
}

pub(crate) type Matches = SmallVec<[Match; 32]>;

impl Match {
    /// Stands for whatever a broken index hides.
    pub(super) const UNKNOWN: Match =
        Match { index: NONE, modality: Modality::Forbidden, is_axiom: false, in_doubt: true, sort: 0 };

    #[inline]
    pub(super) fn new(index: u32, norm: &NormRecord, truth: Truth) -> Match {
        Match {
            index,
            modality: norm.modality(),
            is_axiom: norm.is_axiom(),
            in_doubt: truth == Truth::Doubt,
            sort: norm.sort(),
        }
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
        let mut voices = Voices::none(self.signature.declared_by.is_some());
        matches.iter().for_each(|found| voices.add(found.sort, found.counts(favoured)));
        voices.verdict().unwrap_or_else(|| self.contest(favoured, matches))
    }

    #[inline(never)]
    fn contest(&self, favoured: Side, matches: &[Match]) -> Verdict {
        let counted = matches.iter().filter(|found| found.counts(favoured));
        let norms: SmallVec<[u32; 32]> = counted.map(|found| found.index).collect();
        self.bundle.contest(&norms, self.scope())
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope { vocabulary: self.vocabulary, parameters: &self.signature.parameters }
    }
}

impl Bundle {
    /// Settles defeasible norms of which there are some on each side.
    #[inline(never)]
    pub(super) fn contest(&self, norms: &[u32], scope: Scope<'_>) -> Verdict {
        let (contest, vocabulary) = (Contest { bundle: self, scope }, scope.vocabulary);
        match *norms {
            [one, other] => {
                contest.between(self.contender(one, vocabulary), self.contender(other, vocabulary))
            }
            _ => contest.among(norms),
        }
        .unwrap_or(Verdict::undecidable(Reason::UnresolvedConflict))
    }
}

struct Contest<'a> {
    bundle: &'a Bundle,
    scope: Scope<'a>,
}

impl Contest<'_> {
    /// With one norm on each side, their duel is the verdict.
    #[inline(always)]
    fn between(&self, one: Contender, other: Contender) -> Option<Verdict> {
        let (allowance, ban) = if one.side() == Side::Allowance { (&one, &other) } else { (&other, &one) };
        Some(match self.bundle.duel(allowance, ban, self.scope)? {
            (Side::Allowance, reason) => Verdict::permitted(reason, allowance.obliges()),
            (Side::Prohibition, reason) => Verdict::forbidden(reason),
        })
    }

    #[inline(never)]
    fn among(&self, norms: &[u32]) -> Option<Verdict> {
        let mut allowances: SmallVec<[Contender; 16]> = SmallVec::new();
        let mut bans: SmallVec<[Contender; 16]> = SmallVec::new();
        for &index in norms {
            let contender = self.bundle.contender(index, self.scope.vocabulary);
            if contender.side() == Side::Allowance { &mut allowances } else { &mut bans }.push(contender);
        }
        self.permit(&allowances, &bans).or_else(|| self.forbid(&allowances, &bans))
    }

    /// Why `side` wins a duel, if it does.
    #[inline]
    fn win(&self, side: Side, allowance: &Contender, ban: &Contender) -> Option<Reason> {
        let (winner, reason) = self.bundle.duel(allowance, ban, self.scope)?;
        (winner == side).then_some(reason)
    }

    /// PERMITTED if an allowance beats every ban. The one whose weakest win is strongest gives the reason.
    fn permit(&self, allowances: &[Contender], bans: &[Contender]) -> Option<Verdict> {
        let mut best: Option<Reason> = None;
        let mut obligatory = false;
        for allowance in allowances {
            let would_oblige = allowance.obliges() && !obligatory;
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
