//! A glob's lazy DFA, and the search of the product of two.

use std::collections::BTreeSet;
use std::sync::Mutex;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::pattern::READABLE;
use super::{Glob, MAX_PRODUCT_STATES};

/// A cache that has grown past this is not kept for the next run.
const KEPT_CACHE_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Automaton {
    dfa: DFA,
    spare_cache: Mutex<Option<Cache>>,
    plain: BTreeSet<char>,
    edges: BTreeSet<u32>,
}

/// The answer to a search of two automata.
pub(super) enum Search {
    #[cfg_attr(not(test), expect(dead_code, reason = "tests hold each no to this text"))]
    Found(String),
    Exhausted,
}

impl Automaton {
    pub(super) fn new(glob: &Glob) -> Option<Automaton> {
        // Clearing the cache would renumber the states that a search holds. The state limit bounds it instead,
        // which also makes the answer independent of what ran before.
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .cache_capacity(usize::MAX / 2)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build(glob.regex()).ok()?;
        let (mut plain, mut edges) = (BTreeSet::new(), BTreeSet::new());
        glob.patterns.iter().for_each(|pattern| pattern.collect_alphabet(&mut plain, &mut edges));
        Some(Automaton { dfa, spare_cache: Mutex::new(None), plain, edges })
    }

    pub(super) fn accepts(&self, text: &str) -> bool {
        self.with_run(|run| {
            let start = run.start()?;
            let end = run.advance(start, text)?;
            run.is_accepting(end)
        }) == Some(true)
    }

    /// Frees the states built so far.
    pub(super) fn take_cache(&self) -> Option<Cache> {
        self.spare_cache.lock().ok()?.take()
    }

    fn with_run<T>(&self, job: impl FnOnce(&mut Run<'_>) -> T) -> T {
        let mut run =
            Run { dfa: &self.dfa, cache: self.take_cache().unwrap_or_else(|| self.dfa.create_cache()) };
        let result = job(&mut run);
        if run.cache.memory_usage() <= KEPT_CACHE_BYTES
            && let Ok(mut spare) = self.spare_cache.lock()
        {
            *spare = Some(run.cache);
        }
        result
    }

    /// Looks for a shortest text without dot segments that this automaton accepts and `other` does not.
    /// `None` if the search outgrows the limit.
    pub(super) fn search(&self, other: &Automaton) -> Option<Search> {
        let alphabet = self.alphabet_with(other);
        self.with_run(|first| other.with_run(|second| search(first, second, &alphabet)))
    }

    /// One character for each set of characters that the two automata cannot tell apart.
    fn alphabet_with(&self, other: &Automaton) -> Vec<char> {
        let mut plain = &self.plain | &other.plain;
        plain.extend(['/', '.']);
        let mut edges = &self.edges | &other.edges;
        edges.extend([0, u32::from(char::MAX) + 1]);
        let stand_ins = edges.iter().zip(edges.iter().skip(1)).filter_map(|(&low, &high)| {
            let readable = READABLE.chars().filter(|&character| (low..high).contains(&character.into()));
            readable
                .chain((low..high).filter_map(char::from_u32))
                .find(|character| !plain.contains(character))
        });
        let mut alphabet: Vec<char> = stand_ins.chain(plain.iter().copied()).collect();
        alphabet.sort_by_cached_key(|&character| {
            (character.is_control(), READABLE.find(character).unwrap_or(usize::MAX))
        });
        alphabet
    }
}

struct Run<'a> {
    dfa: &'a DFA,
    cache: Cache,
}

impl Run<'_> {
    fn start(&mut self) -> Option<LazyStateID> {
        self.dfa.start_state(&mut self.cache, &start::Config::new().anchored(Anchored::Yes)).ok()
    }

    fn advance(&mut self, mut state: LazyStateID, text: &str) -> Option<LazyStateID> {
        for byte in text.bytes() {
            if state.is_dead() {
                break;
            }
            state = self.dfa.next_state(&mut self.cache, state, byte).ok()?;
        }
        Some(state)
    }

    fn is_accepting(&mut self, state: LazyStateID) -> Option<bool> {
        Some(self.dfa.next_eoi_state(&mut self.cache, state).ok()?.is_match())
    }
}

/// How the segment being read stands, so that a search can leave out texts with dot segments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Segment {
    TextStart,
    /// The whole text is `.`, which is allowed.
    LoneDot,
    Start,
    OneDot,
    TwoDots,
    Ordinary,
}

impl Segment {
    fn next(self, character: char) -> Option<Segment> {
        match (self, character) {
            (Segment::LoneDot | Segment::OneDot | Segment::TwoDots, '/') => None,
            (_, '/') => Some(Segment::Start),
            (Segment::TextStart, '.') => Some(Segment::LoneDot),
            (Segment::Start, '.') => Some(Segment::OneDot),
            (Segment::LoneDot | Segment::OneDot, '.') => Some(Segment::TwoDots),
            _ => Some(Segment::Ordinary),
        }
    }

    fn may_end(self) -> bool {
        !matches!(self, Segment::OneDot | Segment::TwoDots)
    }
}

fn search(first: &mut Run<'_>, second: &mut Run<'_>, alphabet: &[char]) -> Option<Search> {
    // Each state maps to the step that first reached it. The map's order is the breadth-first queue.
    let mut states = IndexMap::with_hasher(RandomState::default());
    states.insert((first.start()?, second.start()?, Segment::TextStart), None);
    let mut current = 0;
    while let Some((&(left, right, segment), &step)) = states.get_index(current) {
        if segment.may_end() && first.is_accepting(left)? && !second.is_accepting(right)? {
            let steps = std::iter::successors(step, |&(before, _): &(usize, char)| states[before]);
            let reversed: Vec<char> = steps.map(|(_, character)| character).collect();
            return Some(Search::Found(reversed.into_iter().rev().collect()));
        }
        for &character in alphabet {
            let mut buffer = [0; 4];
            let text = character.encode_utf8(&mut buffer);
            let Some(segment) = segment.next(character) else { continue };
            let left = first.advance(left, text)?;
            if left.is_dead() {
                continue;
            }
            let right = second.advance(right, text)?;
            states.entry((left, right, segment)).or_insert(Some((current, character)));
        }
        if states.len() > MAX_PRODUCT_STATES {
            return None;
        }
        current += 1;
    }
    Some(Search::Exhausted)
}
