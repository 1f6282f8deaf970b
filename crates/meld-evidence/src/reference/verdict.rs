//! From the norms that apply to one run's verdict.

use std::cmp::Ordering;

use ddic_engine::{Decision, Modality, Reason, Value};

use super::applies::Truth;
use super::{Norm, Pattern, Run, Source, Spelling};
use crate::{Outcome, Place};

/// How an allowance fares against a prohibition.
#[derive(Clone, Copy, PartialEq)]
enum Meeting {
    Wins(Reason),
    Loses(Reason),
    Ties,
}

const WAYS_TO_WIN: [Reason; 4] =
    [Reason::Override, Reason::Testimony, Reason::Specificity, Reason::Prevalence];

fn places<'rules>(norms: &[&'rules Norm]) -> Vec<Place<'rules>> {
    Outcome::sorted(norms.iter().map(|norm| (norm.file.as_str(), norm.line)))
}

fn select<'rules>(norms: &[&'rules Norm], keep: impl Fn(&Norm) -> bool) -> Vec<&'rules Norm> {
    norms.iter().copied().filter(|norm| keep(norm)).collect()
}

/// The verdict of `winning`, which are all on one side, over the other side of `norms`.
fn victory<'rules>(reason: Reason, winning: &[&'rules Norm], norms: &[&'rules Norm]) -> Outcome<'rules> {
    let forbids = winning.iter().any(|norm| norm.forbids());
    Outcome {
        obligatory: winning.iter().any(|norm| norm.modality == Modality::Obligatory),
        winning: places(winning),
        defeated: places(&select(norms, |norm| norm.forbids() != forbids)),
        ..Outcome::bare(if forbids { Decision::Forbidden } else { Decision::Permitted }, reason)
    }
}

fn conflict<'rules>(reason: Reason, norms: &[&'rules Norm]) -> Outcome<'rules> {
    Outcome { conflicting: places(norms), ..Outcome::bare(Decision::Undecidable, reason) }
}

impl<'rules> Run<'rules, '_> {
    /// `None` if the run abstains.
    pub(super) fn decide(&self, first_to_declare: bool) -> Option<Outcome<'rules>> {
        let incomplete = Outcome::bare(Decision::Undecidable, Reason::IncompleteRequest);
        if self.lacks_required_context() {
            return Some(incomplete);
        }
        let (mut lenient, mut strict) = (Vec::new(), Vec::new());
        for norm in &self.layer.norms {
            match self.applies(norm) {
                Truth::Yes => {
                    lenient.push(norm);
                    strict.push(norm);
                }
                Truth::Doubt if norm.forbids() => strict.push(norm),
                Truth::Doubt => lenient.push(norm),
                Truth::No => {}
            }
        }
        if lenient.is_empty() && strict.is_empty() && !first_to_declare {
            return None;
        }
        let (lenient, strict) = (self.settle(&lenient), self.settle(&strict));
        Some(if lenient.decision == strict.decision { strict } else { incomplete })
    }

    fn settle(&self, norms: &[&'rules Norm]) -> Outcome<'rules> {
        let one_sided = |norms: &[&Norm]| norms.iter().all(|norm| norm.forbids() == norms[0].forbids());
        let axioms = select(norms, |norm| matches!(norm.source, Source::Axiom));
        if norms.is_empty() && self.vocabulary.declares(&self.request.action) {
            Outcome::bare(Decision::Forbidden, Reason::ClosedWorld)
        } else if norms.is_empty() {
            Outcome::bare(Decision::Undecidable, Reason::NoApplicableNorm)
        } else if !one_sided(&axioms) {
            conflict(Reason::ContradictoryAxioms, &axioms)
        } else if !axioms.is_empty() {
            victory(Reason::MoralAxiom, &axioms, norms)
        } else if one_sided(norms) {
            victory(Reason::Uncontested, norms, norms)
        } else {
            self.contest(norms)
        }
    }

    fn contest(&self, norms: &[&'rules Norm]) -> Outcome<'rules> {
        let (bans, allowances): (Vec<&Norm>, Vec<&Norm>) = norms.iter().partition(|norm| norm.forbids());
        let wins = |allowance: &Norm, ban: &Norm, ways: &[Reason]| matches!(self.meet(allowance, ban), Meeting::Wins(way) if ways.contains(&way));
        let loses = |allowance: &Norm, ban: &Norm, ways: &[Reason]| matches!(self.meet(allowance, ban), Meeting::Loses(way) if ways.contains(&way));
        let beats_all = |allowance: &Norm, ways: &[Reason]| bans.iter().all(|ban| wins(allowance, ban, ways));
        let is_beaten =
            |allowance: &Norm, ways: &[Reason]| bans.iter().any(|ban| loses(allowance, ban, ways));
        for (index, &reason) in WAYS_TO_WIN.iter().enumerate() {
            let ways = &WAYS_TO_WIN[..=index];
            if allowances.iter().any(|allowance| beats_all(allowance, ways)) {
                return victory(
                    reason,
                    &select(&allowances, |allowance| beats_all(allowance, &WAYS_TO_WIN)),
                    norms,
                );
            }
            if allowances.iter().all(|allowance| is_beaten(allowance, ways)) {
                let beats_one =
                    |ban: &Norm| allowances.iter().any(|allowance| loses(allowance, ban, &WAYS_TO_WIN));
                return victory(reason, &select(&bans, beats_one), norms);
            }
        }
        let unbeaten = select(&allowances, |allowance| !is_beaten(allowance, &WAYS_TO_WIN));
        let tying =
            select(&bans, |ban| unbeaten.iter().any(|allowance| self.meet(allowance, ban) == Meeting::Ties));
        conflict(Reason::UnresolvedConflict, &[unbeaten, tying].concat())
    }

    /// The rows of preemption in their order, then prevalence.
    fn meet(&self, allowance: &Norm, ban: &Norm) -> Meeting {
        let by = |reason: Reason, wins: bool, loses: bool| match (wins, loses) {
            (true, false) => Some(Meeting::Wins(reason)),
            (false, true) => Some(Meeting::Loses(reason)),
            _ => None,
        };
        let overrides =
            |one: &Norm, other: &Norm| other.id.as_ref().is_some_and(|id| one.overrides.contains(id));
        if let Some(meeting) = by(Reason::Override, overrides(allowance, ban), overrides(ban, allowance)) {
            return meeting;
        }
        if let (Source::Testimony { time: allowed, .. }, Source::Testimony { time: banned, .. }) =
            (&allowance.source, &ban.source)
            && allowed != banned
        {
            if !self.inside(allowance, ban) {
                return Meeting::Loses(Reason::Testimony);
            }
            let before = &self.vocabulary.before;
            return by(Reason::Testimony, before.holds(banned, allowed), before.holds(allowed, banned))
                .unwrap_or(Meeting::Ties);
        }
        match self.depth(allowance).cmp(&self.depth(ban)) {
            Ordering::Less => return Meeting::Loses(Reason::Specificity),
            Ordering::Greater if self.inside(allowance, ban) => return Meeting::Wins(Reason::Specificity),
            _ => {}
        }
        if code(allowance) == code(ban) {
            return by(Reason::Specificity, self.inside(allowance, ban), self.inside(ban, allowance))
                .unwrap_or(Meeting::Ties);
        }
        let listed = &self.layer.prevalence;
        let rank = |norm| listed.iter().position(|name| Some(name) == code(norm)).unwrap_or(listed.len());
        by(Reason::Prevalence, rank(allowance) < rank(ban), rank(ban) < rank(allowance))
            .unwrap_or(Meeting::Ties)
    }

    fn depth(&self, norm: &Norm) -> usize {
        match &norm.agent {
            Pattern::Literal(Value::Text(name)) => self.vocabulary.depth(name),
            _ => 0,
        }
    }

    fn inside(&self, inner: &Norm, outer: &Norm) -> bool {
        outer.conjuncts.iter().all(|conjunct| inner.conjuncts.contains(conjunct))
            && self.under(Spelling::Plain, &inner.agent, &outer.agent)
            && self.under(Spelling::Plain, &inner.action, &outer.action)
            && self.each_under(|position| self.spelling(position), &inner.arguments, &outer.arguments)
    }

    fn each_under(&self, spelling: impl Fn(usize) -> Spelling, inner: &[Pattern], outer: &[Pattern]) -> bool {
        (0..).zip(outer).all(|(position, outer)| {
            self.under(spelling(position), inner.get(position).unwrap_or(&Pattern::Variable), outer)
        })
    }

    fn under(&self, spelling: Spelling, inner: &Pattern, outer: &Pattern) -> bool {
        let glob = |source: &String| &self.rules.globs[&(source.clone(), spelling)];
        let is_kind = |name: &str| {
            self.rules.vocabularies.iter().any(|known| known.strictly_under.below(name).next().is_some())
        };
        match (inner, outer) {
            (_, Pattern::Variable) => true,
            (Pattern::Literal(Value::Text(inner)), Pattern::Literal(Value::Text(outer))) => {
                self.is_under(spelling, inner, outer) == Some(Truth::Yes)
            }
            (Pattern::Literal(inner), Pattern::Literal(outer)) => inner == outer,
            (Pattern::Literal(Value::Text(name)), Pattern::Glob(source)) if !is_kind(name) => {
                self.glob_accepts_as(spelling, source, name) == Truth::Yes
            }
            (Pattern::Literal(Value::Text(name)), Pattern::Glob(source)) => std::iter::once(name.as_ref())
                .chain(self.vocabulary.strictly_under.below(name))
                .all(|name| glob(source).judge(name) == Truth::Yes),
            (Pattern::Glob(inner), Pattern::Glob(outer)) => glob(inner).is_under(glob(outer)),
            (Pattern::List(inner), Pattern::List(outer)) => {
                self.each_under(|_| Spelling::Plain, inner, outer)
            }
            _ => false,
        }
    }
}

/// `None` is the unnamed code of the dated norms.
fn code(norm: &Norm) -> Option<&String> {
    match &norm.source {
        Source::Code(code) => Some(code),
        _ => None,
    }
}
