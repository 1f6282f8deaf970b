//! From the norms that apply to one run's verdict: doubt, and the result of the duels.

use smallvec::SmallVec;

use super::tally::Tally;
use super::{Contender, NormIndexes, Run, Scope, Side};
use crate::format::records::NormRecord;
use crate::{Bundle, Reason, Verdict};

/// A norm or a check that applies in one run, or is in doubt there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match {
    pub(crate) index: u32,
    pub(crate) run: Run,
    class: u8,
    pub(crate) in_doubt: bool,
}

pub(crate) type Matches = SmallVec<[Match; 32]>;

impl Match {
    pub(crate) fn new(index: u32, norm: &NormRecord, run: Run) -> Match {
        Match { index, run, class: norm.class(), in_doubt: false }
    }

    #[inline]
    pub(crate) fn with_doubt(self, in_doubt: bool) -> Match {
        Match { in_doubt, ..self }
    }

    #[inline]
    pub(crate) fn side(&self) -> Side {
        if self.class & 3 == 0 { Side::Prohibition } else { Side::Allowance }
    }

    #[inline]
    pub(crate) fn is_axiom(&self) -> bool {
        self.class & 4 != 0
    }

    /// Whether it takes part when doubt is resolved in favour of one side.
    #[inline]
    pub(crate) fn counts(&self, favoured: Side) -> bool {
        !self.in_doubt | (self.side() == favoured)
    }
}

impl Bundle {
    /// One run's verdict. It stands only if no way of resolving the doubts would change the decision.
    #[inline(always)]
    pub(super) fn settle(&self, matches: &[Match], is_declared: bool, scope: Scope<'_>) -> Verdict {
        let cautious = self.settle_favouring(Side::Prohibition, matches, is_declared, scope);
        if matches.iter().any(|found| found.in_doubt)
            && self.settle_favouring(Side::Allowance, matches, is_declared, scope).decision
                != cautious.decision
        {
            return Verdict::undecidable(Reason::IncompleteRequest);
        }
        cautious
    }

    #[inline(always)]
    fn settle_favouring(
        &self,
        favoured: Side,
        matches: &[Match],
        is_declared: bool,
        scope: Scope<'_>,
    ) -> Verdict {
        let mut tally = Tally::none(is_declared);
        for found in matches {
            tally.add(found.class, found.counts(favoured));
        }
        tally.verdict().unwrap_or_else(|| self.contest(favoured, matches, scope))
    }

    /// Adds the norms that carry a run's PERMITTED or FORBIDDEN.
    #[inline]
    pub(super) fn find_winners<'a>(
        &self,
        matches: &[Match],
        verdict: Verdict,
        scope: impl FnOnce() -> Scope<'a>,
        winners: &mut NormIndexes,
    ) {
        let side = if verdict.is_permitted() { Side::Allowance } else { Side::Prohibition };
        let by_axiom = verdict.reason == Reason::MoralAxiom;
        for found in matches {
            if found.counts(Side::Prohibition) && found.side() == side && found.is_axiom() == by_axiom {
                winners.push(found.index);
            }
        }
        // A norm that is alone on the winning side, or that met no opponent, needs no duel to tell.
        if winners.len() > 1 && !by_axiom && verdict.reason != Reason::Uncontested {
            self.drop_non_winners(matches, side, scope(), winners);
        }
    }

    #[inline(never)]
    fn drop_non_winners(&self, matches: &[Match], side: Side, scope: Scope<'_>, winners: &mut NormIndexes) {
        let contest = Contest { bundle: self, scope };
        let opposing = matches.iter().filter(|found| found.counts(Side::Prohibition) && found.side() != side);
        let opponents: SmallVec<[Contender; 16]> =
            opposing.map(|found| self.contender(found.index, scope.vocabulary)).collect();
        winners.retain(|&mut index| {
            let own = self.contender(index, scope.vocabulary);
            match side {
                Side::Allowance => opponents.iter().all(|ban| contest.win(side, &own, ban).is_some()),
                Side::Prohibition => {
                    opponents.iter().any(|allowance| contest.win(side, allowance, &own).is_some())
                }
            }
        });
    }

    /// Settles defeasible norms of which there are some on each side.
    #[inline(never)]
    fn contest(&self, favoured: Side, matches: &[Match], scope: Scope<'_>) -> Verdict {
        let contest = Contest { bundle: self, scope };
        let contender = |found: &Match| self.contender(found.index, scope.vocabulary);
        match matches {
            [one, other] => contest.between(contender(one), contender(other)),
            _ => contest.among(matches.iter().filter(|found| found.counts(favoured)).map(contender)),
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
    fn among(&self, contenders: impl Iterator<Item = Contender>) -> Option<Verdict> {
        let mut allowances: SmallVec<[Contender; 16]> = SmallVec::new();
        let mut bans: SmallVec<[Contender; 16]> = SmallVec::new();
        for contender in contenders {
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
