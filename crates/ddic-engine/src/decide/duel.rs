//! Which of an allowance and a prohibition wins: preemption, then prevalence.

use std::cmp::Ordering;
use std::iter;

use super::Truth;
use crate::format::catalog::{Inner, Parameter};
use crate::format::ids::MatcherId;
use crate::format::records::{Conjunct, Details, NONE, NormRecord, Override, Pattern};
use crate::names::Symbol;
use crate::{Bundle, Modality, Reason, TextType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Allowance,
    Prohibition,
}

impl Side {
    #[inline]
    pub(crate) fn of(modality: Modality) -> Side {
        if modality == Modality::Forbidden { Side::Prohibition } else { Side::Allowance }
    }
}

/// A defeasible norm, with what every duel asks about it.
#[derive(Clone, Copy)]
pub(crate) struct Contender {
    pub(crate) norm: NormRecord,
    pub(crate) depth: u32,
    rank: u32,
}

impl Contender {
    #[inline]
    pub(super) fn side(&self) -> Side {
        Side::of(self.norm.modality())
    }

    #[inline]
    pub(super) fn obliges(&self) -> bool {
        self.norm.modality() == Modality::Obligatory
    }
}

/// What a duel is read under: a vocabulary, and the parameters of the action that is asked about.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) vocabulary: u32,
    pub(crate) parameters: &'a [Parameter],
}

impl Scope<'_> {
    pub(crate) fn untyped(vocabulary: u32) -> Scope<'static> {
        Scope { vocabulary, parameters: &[] }
    }
}

impl Bundle {
    #[inline]
    pub(crate) fn contender(&self, index: u32, vocabulary: u32) -> Contender {
        let norm: NormRecord = self.image.get(index);
        let depth = match Pattern::from_word(norm.agent) {
            Pattern::Name(agent) => self.profile(self.symbol_of(agent), vocabulary).depth,
            _ => 0,
        };
        Contender {
            norm,
            depth,
            rank: self.catalog.codes.get(norm.code() as usize).map_or(0, |code| code.rank),
        }
    }

    /// The winner and why it wins, or `None` for a tie.
    #[inline]
    pub(crate) fn duel(
        &self,
        allowance: &Contender,
        ban: &Contender,
        scope: Scope<'_>,
    ) -> Option<(Side, Reason)> {
        let vocabulary = scope.vocabulary;
        let is_exception = || self.is_inside(&allowance.norm, &ban.norm, scope);
        if allowance.norm.details != 0 && ban.norm.details != 0 {
            if self.overrides(&ban.norm, &allowance.norm) {
                return Some((Side::Prohibition, Reason::Override));
            }
            if self.overrides(&allowance.norm, &ban.norm) {
                return Some((Side::Allowance, Reason::Override));
            }
            let (allowed_at, banned_at) = (self.details(&allowance.norm).time, self.details(&ban.norm).time);
            if allowed_at != NONE && banned_at != NONE && allowed_at != banned_at {
                return if !is_exception() || self.is_earlier(allowed_at, banned_at, vocabulary) {
                    Some((Side::Prohibition, Reason::Testimony))
                } else {
                    self.is_earlier(banned_at, allowed_at, vocabulary)
                        .then_some((Side::Allowance, Reason::Testimony))
                };
            }
        }
        if ban.depth > allowance.depth {
            return Some((Side::Prohibition, Reason::Specificity));
        }
        if allowance.depth > ban.depth && is_exception() {
            return Some((Side::Allowance, Reason::Specificity));
        }
        if allowance.norm.code() == ban.norm.code() {
            return match (is_exception(), self.is_inside(&ban.norm, &allowance.norm, scope)) {
                (true, false) => Some((Side::Allowance, Reason::Specificity)),
                (false, true) => Some((Side::Prohibition, Reason::Specificity)),
                _ => None,
            };
        }
        match allowance.rank.cmp(&ban.rank) {
            Ordering::Greater => Some((Side::Allowance, Reason::Prevalence)),
            Ordering::Less => Some((Side::Prohibition, Reason::Prevalence)),
            Ordering::Equal => None,
        }
    }

    fn details(&self, norm: &NormRecord) -> Details {
        self.image.get(norm.details)
    }

    fn overrides(&self, winner: &NormRecord, loser: &NormRecord) -> bool {
        let Details { overrides_start, overrides_length, .. } = self.details(winner);
        self.image
            .run(overrides_start, overrides_length)
            .any(|entry: Override| entry.details == loser.details)
    }

    fn is_earlier(&self, earlier: u32, later: u32, vocabulary: u32) -> bool {
        let row = later as usize * self.catalog.vocabulary_count() as usize + vocabulary as usize;
        self.catalog.times.get(row).is_some_and(|&(start, length)| self.row_has(start, length, earlier))
    }

    /// Whether `inner` asks all that `outer` asks of agent, action, arguments and conditions.
    pub(crate) fn is_inside(&self, inner: &NormRecord, outer: &NormRecord, scope: Scope<'_>) -> bool {
        let vocabulary = scope.vocabulary;
        let is_under = |inner: u32, outer: u32| {
            self.is_pattern_under(Pattern::from_word(inner), Pattern::from_word(outer), vocabulary)
        };
        is_under(inner.agent, outer.agent)
            && is_under(inner.action, outer.action)
            && self.has_arguments_of(inner, outer, scope)
            && self.has_conditions_of(inner, outer)
    }

    fn has_arguments_of(&self, inner: &NormRecord, outer: &NormRecord, scope: Scope<'_>) -> bool {
        let padded = self.argument_patterns(inner).chain(iter::repeat(Pattern::Any));
        padded.zip(self.argument_patterns(outer)).enumerate().all(|(position, (inner, outer))| {
            let text_type =
                scope.parameters.get(position).map_or(TextType::Plain, |parameter| parameter.text_type);
            let canonical = |pattern: Pattern| match pattern {
                Pattern::Glob(glob) => Pattern::Glob(self.canonical_glob(text_type, glob)),
                other => other,
            };
            match (inner, outer) {
                _ if text_type == TextType::Plain => self.is_pattern_under(inner, outer, scope.vocabulary),
                (Pattern::Name(name), Pattern::Name(ancestor)) => {
                    let is_under = |alias: Symbol| self.is_under(alias, ancestor, scope.vocabulary);
                    self.any_alias(text_type, self.text_of(name), is_under) == Some(Truth::Yes)
                }
                (Pattern::Name(name), Pattern::Glob(glob)) if name >= self.catalog.kind_count => {
                    matches!(self.run_glob(text_type, glob, self.text_of(name)), Ok(true))
                }
                _ => self.is_pattern_under(canonical(inner), canonical(outer), scope.vocabulary),
            }
        })
    }

    fn has_conditions_of(&self, inner: &NormRecord, outer: &NormRecord) -> bool {
        let conjuncts = |norm: &NormRecord| {
            let details = self.details(norm);
            self.image.run::<Conjunct>(details.conjuncts_start, details.conjuncts_length)
        };
        // Both runs are sorted, so one pass over each is enough.
        let mut own = conjuncts(inner);
        conjuncts(outer).all(|wanted| own.any(|conjunct| conjunct == wanted))
    }

    pub(crate) fn is_pattern_under(&self, inner: Pattern, outer: Pattern, vocabulary: u32) -> bool {
        match (inner, outer) {
            _ if inner == outer => true,
            (_, Pattern::Any) => true,
            (Pattern::Name(name), Pattern::Name(ancestor)) => {
                self.is_under(self.symbol_of(name), ancestor, vocabulary)
            }
            (Pattern::Name(kind), Pattern::Glob(glob)) if kind < self.catalog.kind_count => {
                self.is_contained(Inner::Kind(kind), glob, vocabulary)
            }
            (Pattern::Name(name), Pattern::Glob(glob)) => {
                matches!(self.run_matcher(glob, self.text_of(name)), Ok(true))
            }
            (Pattern::Glob(narrow), Pattern::Glob(glob)) => {
                self.is_contained(Inner::Glob(narrow), glob, vocabulary)
            }
            (Pattern::List(inner), Pattern::List(outer)) => {
                let padded = self.items(inner).chain(iter::repeat(Pattern::Any));
                padded
                    .zip(self.items(outer))
                    .all(|(inner, outer)| self.is_pattern_under(inner, outer, vocabulary))
            }
            _ => false,
        }
    }

    fn is_contained(&self, inner: Inner, outer: MatcherId, vocabulary: u32) -> bool {
        let table = &self.catalog.containments;
        let found = table.binary_search_by_key(&(outer, inner), |entry| (entry.outer, entry.inner));
        found
            .ok()
            .and_then(|index| table.get(index))
            .is_some_and(|entry| entry.vocabularies >> vocabulary & 1 != 0)
    }
}
