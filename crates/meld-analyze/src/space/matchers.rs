//! Globs, regular expressions and lists of terms, and a text for each way in which they can agree or differ.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;

use aho_corasick::AhoCorasick;
use ddic_engine::write::TextMatcher;
use ddic_engine::{Value, is_unclear_to_glob};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use meld_compile::glob::Glob;
use meld_compile::program::{Matcher, MatcherId, Program, Table};
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

const MOST_STATES: usize = 20_000;
const MOST_TOGETHER: usize = 200;
const DOT_SEGMENT: &str = r"(?s:(?:.*/)?\.\.(?:/.*)?|.*/\.(?:/.*)?|\./.*)\z";
/// Where any byte would do, the first of these that does is used.
const READABLE: &[u8] = b"xyzabcdefghijklmnopqrstuvw0123456789_-./";

#[derive(Default)]
pub(super) struct Matchers {
    by_regex: IndexMap<String, Entry, RandomState>,
    searched: RefCell<HashMap<Search, Option<Vec<String>>>>,
}

/// Up to here, trying each is cheaper than building a prefilter.
const FEW_MATCHERS: usize = 32;

/// Matchers, and the texts to avoid.
type Search = (Vec<u32>, Vec<String>);

#[derive(Default)]
struct Entry {
    is_glob: bool,
    /// A text that every match holds.
    literal: String,
    /// Some texts that it accepts.
    examples: Vec<String>,
    regex: OnceCell<TextMatcher>,
}

impl Matchers {
    pub(super) fn add(&mut self, program: &Program<'_>, id: MatcherId) -> u32 {
        let glob = program.globs[id.index()].as_ref();
        let (Matcher::Regex(regex) | Matcher::Glob(_, regex, _)) = &program.matchers[id.index()];
        self.insert(regex.clone(), || Entry {
            is_glob: glob.is_some(),
            literal: glob.map_or("", Glob::literal).to_owned(),
            examples: glob.map(Glob::examples).unwrap_or_default(),
            ..Entry::default()
        })
    }

    pub(super) fn add_terms(&mut self, terms: &Value<'_>) -> u32 {
        let terms =
            || terms.as_list().unwrap_or(std::slice::from_ref(terms)).iter().filter_map(Value::as_text);
        let escaped: Vec<String> = terms().map(regex_syntax::escape).collect();
        let regex =
            if escaped.is_empty() { r"\P{any}".to_owned() } else { format!("(?i){}", escaped.join("|")) };
        self.insert(regex, || Entry { examples: terms().map(str::to_owned).collect(), ..Entry::default() })
    }

    fn insert(&mut self, regex: String, make: impl FnOnce() -> Entry) -> u32 {
        let slot = self.by_regex.entry(regex);
        let index = slot.index() as u32;
        slot.or_insert_with(make);
        index
    }

    pub(super) fn accepts(&self, matcher: u32, text: &str) -> bool {
        self.by_regex.get_index(matcher as usize).is_some_and(|(source, entry)| {
            text.contains(&entry.literal)
                && !(entry.is_glob && is_unclear_to_glob(source, text))
                && entry.regex.get_or_init(|| TextMatcher::new(source)).is_match(text) == Some(true)
        })
    }

    /// A search that gives, for a text, those of `matchers` that may accept it, in their order.
    /// Trying each matcher on each text would take the square of their number.
    pub(super) fn prefilter(&self, matchers: &Table<u32>) -> impl Fn(&str) -> Vec<u32> {
        let mut by_literal: IndexMap<&str, Vec<usize>, RandomState> = IndexMap::default();
        for (position, &matcher) in matchers.iter().enumerate() {
            by_literal.entry(&self.by_regex[matcher as usize].literal).or_default().push(position);
        }
        let always = by_literal.swap_remove("").unwrap_or_default();
        let finder =
            if matchers.len() > FEW_MATCHERS { AhoCorasick::new(by_literal.keys()).ok() } else { None };
        move |text: &str| {
            let Some(finder) = &finder else { return matchers.iter().copied().collect() };
            let literals: HashSet<usize> =
                finder.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect();
            let mut positions = always.clone();
            positions.extend(literals.into_iter().flat_map(|literal| &by_literal[literal]));
            positions.sort_unstable();
            positions.into_iter().map(|position| matchers[position]).collect()
        }
    }

    pub(super) fn is_glob(&self, matcher: u32) -> bool {
        self.by_regex[matcher as usize].is_glob
    }

    pub(super) fn examples(&self, matcher: u32) -> &[String] {
        &self.by_regex[matcher as usize].examples
    }

    /// For each set of `matchers` that alone accepts some text other than those to `avoid`, one such text.
    /// `None` if that is too much work.
    pub(super) fn separating_texts(&self, matchers: &[u32], avoid: &[String]) -> Option<Vec<String>> {
        let search = || {
            let whole = |&matcher: &u32| match self.by_regex.get_index(matcher as usize)? {
                (glob, Entry { is_glob: true, .. }) => Some(format!(r"(?:{glob})\z")),
                (regex, _) => Some(format!(r"(?s:.*)(?:{regex})(?s:.*)\z")),
            };
            let avoided = avoid.iter().map(|text| regex_syntax::escape(text));
            let avoided: Vec<String> = avoided.chain([r"\P{any}".to_owned()]).collect();
            let mut patterns = vec![format!(r"(?:{})\z", avoided.join("|")), r"(?s:.*)\z".to_owned()];
            patterns.extend(matchers.iter().any(|&one| self.is_glob(one)).then(|| DOT_SEGMENT.to_owned()));
            patterns.extend(matchers.iter().filter_map(whole));
            shortest_texts(&patterns)
        };
        if matchers.len() > MOST_TOGETHER {
            return None;
        }
        self.searched.borrow_mut().entry((matchers.to_vec(), avoid.to_vec())).or_insert_with(search).clone()
    }
}

/// The shortest text for each set of patterns that can match together, unless the first is among them.
fn shortest_texts(patterns: &[String]) -> Option<Vec<String>> {
    // Clearing the cache would void the states in the queue, so it is an error.
    let limits =
        DFA::config().match_kind(MatchKind::All).cache_capacity(32 << 20).minimum_cache_clear_count(Some(0));
    let automaton = DFA::builder().configure(limits).build_many(patterns).ok()?;
    let mut cache = automaton.create_cache();
    let mut classes = HashSet::default();
    let bytes = READABLE.iter().copied().chain(b' '..=u8::MAX).chain(0..b' ');
    let alphabet: Vec<u8> =
        bytes.filter(|&byte| classes.insert(automaton.byte_classes().get(byte))).collect();

    let start = automaton.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
    let (mut queue, mut seen) = (VecDeque::from([(start, Vec::new())]), HashSet::from_iter([start]));
    let (mut outcomes, mut texts) = (HashSet::default(), Vec::new());
    while let Some((state, text)) = queue.pop_front() {
        let end = automaton.next_eoi_state(&mut cache, state).ok()?;
        if end.is_match() {
            let matched = |index: usize| automaton.match_pattern(&cache, end, index).as_usize();
            let mut outcome: Vec<usize> = (0..automaton.match_len(&cache, end)).map(matched).collect();
            outcome.sort_unstable();
            if outcome[0] != 0 && outcomes.insert(outcome) {
                texts.extend(String::from_utf8(text.clone()));
            }
        }
        for &byte in &alphabet {
            let next = automaton.next_state(&mut cache, state, byte).ok()?;
            if !next.is_dead() && seen.insert(next) {
                queue.push_back((next, [&text[..], &[byte]].concat()));
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(texts)
}
