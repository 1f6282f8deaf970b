//! One text for each class of texts at one place in a request.

use std::borrow::Cow;

use ddic_engine::has_dot_segment;
use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use meld_compile::program::Table;

use super::names::Views;
use super::{FRESH, Space};

/// So often the search for texts is repeated, when it comes up with one that the rules name.
const MOST_SEARCHES: usize = 6;

/// What the norms compare a text with.
#[derive(Default)]
pub(super) struct Asked<'a> {
    pub(super) names: Table<u32>,
    /// The types that a value may or may not be strictly under.
    pub(super) types: Vec<u32>,
    pub(super) literals: Table<Cow<'a, str>>,
    pub(super) matchers: Table<u32>,
}

/// All that the norms can tell about a text.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Traits {
    pub(super) under: Vec<(u32, Views)>,
    pub(super) accepted_by: Vec<u32>,
    pub(super) has_dot_segment: bool,
    /// For each type, the views in which it has names under it but not this one.
    strange_to: Vec<Views>,
    literal: Option<usize>,
}

impl Traits {
    pub(super) fn is_stranger(&self) -> bool {
        self.strange_to.iter().any(|&views| views != 0)
    }
}

pub(super) struct Classes<'a> {
    /// The plainest first.
    pub(super) texts: IndexMap<Traits, Cow<'a, str>, RandomState>,
    /// Whether every class has a text.
    pub(super) is_complete: bool,
    pub(super) work: usize,
}

impl<'a> Asked<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.literals.is_empty() && self.matchers.is_empty()
    }

    /// Gives up, with no texts, after `most_work`.
    pub(super) fn classes(&self, space: &Space<'a>, most_work: usize) -> Classes<'a> {
        let names = &space.names;
        let reads_text = !self.literals.is_empty() || !self.matchers.is_empty();
        let mut classes = Classes { texts: IndexMap::default(), is_complete: true, work: 0 };
        let mut under: IndexMap<u32, Vec<(u32, Views)>, RandomState> =
            self.names.iter().map(|&name| (name, Vec::new())).collect();
        for &name in &self.names {
            let below = names.below(name, reads_text);
            classes.work += below.len();
            if classes.work > most_work {
                return classes;
            }
            below.iter().for_each(|(&lower, &views)| under.entry(lower).or_default().push((name, views)));
        }

        let types: Vec<_> = self.types.iter().map(|&kind| names.values(kind, reads_text)).collect();
        // Values that only their type speaks of differ in nothing but their views, unless their text is read.
        let wanted = if reads_text || types.len() > 1 { usize::MAX } else { 1 };
        for alike in types.iter().flat_map(|values| values.by_views.values()) {
            let others: Vec<u32> =
                alike.iter().copied().filter(|name| !under.contains_key(name)).take(wanted).collect();
            under.extend(others.into_iter().map(|name| (name, Vec::new())));
        }

        let mut candidates: Table<Cow<'a, str>> = under.keys().map(|&name| names.text(name).into()).collect();
        candidates.extend(self.literals.iter().cloned());
        let unnamed =
            (1..).map(|number| if number == 1 { FRESH.to_owned() } else { format!("{FRESH}-{number}") });
        let mut unnamed =
            unnamed.filter(|text| names.find(text).is_none() && !self.literals.contains(&**text));
        let named = candidates.len();
        candidates.extend(unnamed.next().map(Cow::Owned));
        if !self.matchers.is_empty() {
            let found = self
                .separating_texts(space, |text| candidates.get_index_of(text).is_some_and(|at| at < named));
            classes.is_complete = found.is_some();
            let examples = self.matchers.iter().flat_map(|&matcher| space.matchers.examples(matcher));
            candidates.extend(examples.cloned().chain(found.into_iter().flatten()).map(Cow::Owned));
        }

        let may_accept = space.matchers.prefilter(&self.matchers);
        let mut all = Vec::new();
        for text in candidates {
            let mut accepted_by = may_accept(&text);
            classes.work += 1 + accepted_by.len() / 16;
            if classes.work > most_work {
                return classes;
            }
            accepted_by.retain(|&matcher| space.matchers.accepts(matcher, &text));
            let name = names.find(&text);
            let strange_to = types.iter().map(|values| values.strange_to(name));
            let traits = Traits {
                under: name.and_then(|name| under.swap_remove(&name)).unwrap_or_default(),
                accepted_by,
                has_dot_segment: has_dot_segment(&text)
                    && self.matchers.iter().any(|&matcher| space.matchers.is_glob(matcher)),
                strange_to: strange_to.collect(),
                literal: self.literals.get_index_of(&text),
            };
            all.push((traits, text));
        }
        all.sort_by_key(|(traits, _)| traits.has_dot_segment || traits.is_stranger());
        for (traits, text) in all {
            classes.texts.entry(traits).or_insert(text);
        }
        classes
    }

    fn separating_texts(&self, space: &Space<'a>, is_named: impl Fn(&str) -> bool) -> Option<Vec<String>> {
        let mut matchers: Vec<u32> = self.matchers.iter().copied().collect();
        matchers.sort_unstable();
        let mut avoid: Vec<String> = Vec::new();
        for _ in 0..MOST_SEARCHES {
            let texts = space.matchers.separating_texts(&matchers, &avoid)?;
            let named: HashSet<&String> = texts.iter().filter(|text| is_named(text)).collect();
            if named.is_empty() {
                return Some(texts);
            }
            avoid.extend(named.into_iter().cloned());
            avoid.sort_unstable();
        }
        None
    }
}
