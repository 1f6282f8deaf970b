//! Finds the norms that apply to a request without testing each on its own.
//!
//! The first request for an action builds that action's plan from the bundle's norms:
//!
//! - A [`tree`] rules out most of a large set of norms by one value, such as the agent or a word in a path.
//! - Each leaf is a [`group`] of up to 64 norms. It reads each value once, and a [`table`] tests it for
//!   all of them.
//! - A [`shortcut`] is a quick form of a common test. It answers only for an ordinary value. Any other goes to
//!   `decide/matching.rs`, which alone knows about doubt.
//!
//! Nothing here is stored in a bundle, so all of it can change, and a forged bundle cannot hide a norm in it.

mod group;
mod shortcut;
mod subject;
mod table;
mod tree;

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use smallvec::SmallVec;
use tree::Node;

use crate::Bundle;
use crate::decide::{EvalContext, Matches};
use crate::format::ids::{ListId, MatcherId};
use crate::format::records::{NONE, NormRecord, Pattern};
use crate::names::Symbol;

/// Plans are allocated so many at a time, so that opening a bundle with many names stays cheap.
const PAGE_LENGTH: usize = 16;
/// So many norms for other actions (`*`, a glob, or an action above it) are copied into an action's own tree.
/// Further ones stay in shared trees, so that memory does not grow with actions times norms.
const MAX_COPIED_NORMS: usize = 32;

type Page = [OnceLock<ActionPlan>; PAGE_LENGTH];

pub(crate) struct Index {
    /// By the number of the action's name.
    pages: Box<[OnceLock<Box<Page>>]>,
    for_unknown_actions: OnceLock<ActionPlan>,
    /// By the first sort key of their norms.
    shared: Mutex<HashMap<u32, Arc<Node>>>,
}

/// All that bears on one action, across layers and checks.
pub(crate) struct ActionPlan {
    /// Nearly always one: there are more only if a later layer changes the action's parameters.
    pub(crate) parts: SmallVec<[Part; 1]>,
    own: Node,
    /// Each with a bit for each vocabulary in which it bears on the action.
    shared: Box<[(Arc<Node>, u32)]>,
}

/// The vocabularies in which an action has one signature.
pub(crate) struct Part {
    pub(crate) signature: u32,
    /// A bit for each.
    pub(crate) vocabularies: u32,
    /// A bit for each of them under which the layer that declares the action has a run.
    pub(crate) declared: u32,
}

/// A norm or a check that may apply, with a bit for each vocabulary in which it may.
#[derive(Clone, Copy)]
struct Candidate {
    index: u32,
    vocabularies: u32,
}

/// The norms and the checks whose sort keys lie in one range.
struct Source {
    first_key: u32,
    ranges: [Range<u32>; 2],
}

impl Index {
    pub(crate) fn new(name_count: u32) -> Index {
        Index {
            pages: (0..(name_count as usize).div_ceil(PAGE_LENGTH)).map(|_| OnceLock::new()).collect(),
            for_unknown_actions: OnceLock::new(),
            shared: Mutex::default(),
        }
    }
}

impl ActionPlan {
    /// Adds what applies, or is in doubt, under some vocabularies in which the action has the context's signature.
    #[inline(always)]
    pub(crate) fn find_matches(
        &self,
        context: &mut EvalContext<'_>,
        vocabularies: u32,
        matches: &mut Matches,
    ) {
        self.own.find_matches(context, vocabularies, matches);
        for (tree, relevant) in &self.shared {
            if vocabularies & relevant != 0 {
                tree.find_matches(context, vocabularies & relevant, matches);
            }
        }
    }
}

impl Bundle {
    #[inline(always)]
    pub(crate) fn plan_for(&self, action: Symbol) -> &ActionPlan {
        let name = action.name as usize;
        let page = self.index.pages.get(name / PAGE_LENGTH).map(|page| page.get_or_init(Box::default));
        let cell =
            page.and_then(|page| page.get(name % PAGE_LENGTH)).unwrap_or(&self.index.for_unknown_actions);
        cell.get_or_init(|| self.build_plan(action))
    }

    #[cold]
    fn build_plan(&self, action: Symbol) -> ActionPlan {
        let key_of =
            |pattern: Pattern| NormRecord { action: pattern.to_word(), ..NormRecord::default() }.sort_key();
        let source_of = |pattern: Pattern| self.source(key_of(pattern)..key_of(pattern) + 1);
        let mut inherited: Vec<(Source, u32)> = vec![
            (source_of(Pattern::Any), u32::MAX),
            (self.source(key_of(Pattern::Glob(MatcherId(0)))..key_of(Pattern::List(ListId(0)))), u32::MAX),
        ];
        let kinds = self.kinds_above(action);
        inherited.extend(
            kinds.into_iter().map(|(kind, vocabularies)| (source_of(Pattern::Name(kind)), vocabularies)),
        );
        inherited.sort_by_key(|(source, _)| source.len());

        let mut own: Vec<Candidate> = Vec::new();
        let mut shared: Vec<(Arc<Node>, u32)> = Vec::new();
        for (source, vocabularies) in inherited {
            if own.len() + source.len() <= MAX_COPIED_NORMS {
                own.extend(self.candidates(&source, vocabularies));
                continue;
            }
            let mut trees = self.index.shared.lock().unwrap_or_else(PoisonError::into_inner);
            let build =
                || Arc::new(Node::new(self, &self.candidates(&source, u32::MAX).collect::<Vec<_>>(), 0));
            shared.push((trees.entry(source.first_key).or_insert_with(build).clone(), vocabularies));
        }
        if action.name != NONE {
            let text = self.text_of(action.name);
            own.retain(|candidate| {
                match Pattern::from_word(self.image.get::<NormRecord>(candidate.index).action) {
                    Pattern::Glob(glob) => !matches!(self.run_matcher(glob, text), Ok(false)),
                    _ => true,
                }
            });
            own.extend(self.candidates(&source_of(Pattern::Name(action.name)), u32::MAX));
        }
        ActionPlan { parts: self.parts_of(action), own: Node::new(self, &own, 0), shared: shared.into() }
    }

    /// Each other name that an action is under, with a bit for each vocabulary in which it is.
    fn kinds_above(&self, action: Symbol) -> std::collections::BTreeMap<u32, u32> {
        let mut kinds = std::collections::BTreeMap::new();
        for vocabulary in 0..self.catalog.vocabulary_count() {
            self.for_each_kind(&self.profile(action, vocabulary), |kind| {
                *kinds.entry(kind).or_default() |= 1 << vocabulary
            });
        }
        kinds.remove(&action.name);
        kinds
    }

    fn parts_of(&self, action: Symbol) -> SmallVec<[Part; 1]> {
        let mut parts: SmallVec<[Part; 1]> = SmallVec::new();
        for vocabulary in 0..self.catalog.vocabulary_count() {
            let signature = self.profile(action, vocabulary).signature;
            let layer = self
                .signature_at(signature)
                .declared_by
                .and_then(|layer| self.catalog.layers.get(layer as usize));
            let declared = u32::from(layer.is_some_and(|layer| layer.vocabulary <= vocabulary)) << vocabulary;
            match parts.last_mut() {
                Some(last) if last.signature == signature => {
                    last.vocabularies |= 1 << vocabulary;
                    last.declared |= declared;
                }
                _ => parts.push(Part { signature, vocabularies: 1 << vocabulary, declared }),
            }
        }
        parts
    }

    fn source(&self, keys: Range<u32>) -> Source {
        let find = |records: Range<u32>| {
            let first = |key: u32| {
                self.image
                    .search(records.start, records.len() as u32, |norm: NormRecord| norm.sort_key() < key)
            };
            first(keys.start)..first(keys.end)
        };
        let ranges = [0..self.norm_count(), self.norm_count()..self.image.count::<NormRecord>()].map(find);
        Source { first_key: keys.start, ranges }
    }

    fn candidates(&self, source: &Source, vocabularies: u32) -> impl Iterator<Item = Candidate> {
        source.ranges.clone().into_iter().flatten().map(move |index| {
            let Range { start, end } = self.norm(index).vocabularies();
            Candidate { index, vocabularies: vocabularies & (u32::MAX << start) & !(u32::MAX << end) }
        })
    }
}

impl Source {
    fn len(&self) -> usize {
        self.ranges.iter().map(ExactSizeIterator::len).sum()
    }
}
