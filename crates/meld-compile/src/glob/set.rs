//! Many globs at once: which accept a text, and which lie under which.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use ddic_engine::has_dot_segment;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Glob;
use super::automaton::{Automaton, Search};

/// Globs, named by their positions. Texts are in NFC, and one with a dot segment is accepted by none.
#[derive(Debug)]
pub struct GlobSet {
    globs: Vec<Glob>,
    automata: Vec<OnceLock<Option<Automaton>>>,
    /// Finds clues: texts without one of which a glob cannot match.
    finder: Option<AhoCorasick>,
    globs_by_clue: Vec<Vec<usize>>,
    clueless: Vec<usize>,
}

impl GlobSet {
    /// Indexes the globs. An automaton is built only when a glob is first needed.
    pub fn new(globs: &[Glob]) -> GlobSet {
        let patterns: Vec<(usize, Vec<Vec<String>>)> = globs
            .iter()
            .enumerate()
            .flat_map(|(index, glob)| glob.patterns.iter().map(move |pattern| (index, pattern.clues())))
            .collect();
        let mut uses: HashMap<&str, usize> = HashMap::default();
        for clue in patterns.iter().flat_map(|(_, sets)| sets).flatten() {
            *uses.entry(clue).or_default() += 1;
        }
        // The rarest clue, not the longest: thousands of globs may share one long folder name.
        let commonness = |set: &&Vec<String>| {
            let shortest = set.iter().map(String::len).min();
            (set.iter().map(|clue| uses[clue.as_str()]).max(), std::cmp::Reverse(shortest))
        };
        let mut by_clue: IndexMap<&str, Vec<usize>, RandomState> = IndexMap::default();
        let mut clueless = Vec::new();
        for (index, sets) in &patterns {
            match sets.iter().min_by_key(commonness) {
                Some(set) => set.iter().for_each(|clue| by_clue.entry(clue).or_default().push(*index)),
                None => clueless.push(*index),
            }
        }
        GlobSet {
            globs: globs.to_vec(),
            automata: globs.iter().map(|_| OnceLock::new()).collect(),
            finder: AhoCorasick::new(by_clue.keys()).ok(),
            globs_by_clue: by_clue.into_values().collect(),
            clueless,
        }
    }

    /// Whether one glob accepts `text`. For a text with a dot segment this is `false`, though the engine's
    /// answer is doubt and not no.
    pub fn accepts(&self, glob: usize, text: &str) -> bool {
        text.contains(self.globs[glob].literal())
            && !has_dot_segment(text)
            && self.automaton(glob).is_some_and(|automaton| automaton.accepts(text))
    }

    /// The globs that accept `text`, in ascending order.
    pub fn accepting(&self, text: &str) -> Vec<usize> {
        let mut globs = self.candidates(text);
        globs.retain(|&glob| self.accepts(glob, text));
        globs
    }

    /// The pairs `(inner, outer)` of different positions, in ascending order, for which `wanted` holds and
    /// outer accepts every text that inner accepts. A pair past [`MAX_PRODUCT_STATES`](super::MAX_PRODUCT_STATES)
    /// is left out.
    pub fn containments(&self, wanted: impl Fn(usize, usize) -> bool) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for (inner, glob) in self.globs.iter().enumerate() {
            let examples = glob.examples();
            let candidates = match examples.iter().min_by_key(|example| example.len()) {
                Some(example) => self.candidates(example),
                None => (0..self.globs.len()).collect(),
            };
            let outers = candidates.into_iter().filter(|&outer| {
                outer != inner
                    && wanted(inner, outer)
                    && examples.iter().all(|example| self.accepts(outer, example))
                    && self.is_under(inner, outer)
            });
            pairs.extend(outers.map(|outer| (inner, outer)));
            // Most globs are outer to nothing, and their states would only pile up.
            if let Some(Some(automaton)) = self.automata[inner].get() {
                automaton.take_cache();
            }
        }
        pairs
    }

    fn automaton(&self, glob: usize) -> Option<&Automaton> {
        self.automata[glob].get_or_init(|| Automaton::new(&self.globs[glob])).as_ref()
    }

    /// The globs that may accept `text`, in ascending order.
    fn candidates(&self, text: &str) -> Vec<usize> {
        let mut clues: Vec<usize> = match &self.finder {
            Some(finder) => {
                finder.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect()
            }
            None => (0..self.globs_by_clue.len()).collect(),
        };
        clues.sort_unstable();
        clues.dedup();
        let mut globs = self.clueless.clone();
        globs.extend(clues.into_iter().flat_map(|clue| &self.globs_by_clue[clue]));
        globs.sort_unstable();
        globs.dedup();
        globs
    }

    fn is_under(&self, inner: usize, outer: usize) -> bool {
        let search = || self.automaton(inner)?.search(self.automaton(outer)?);
        self.globs[inner].patterns == self.globs[outer].patterns
            || matches!(search(), Some(Search::Exhausted))
    }
}
