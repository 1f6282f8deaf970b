//! Searching text. An automaton is built on first use, so opening a bundle builds none.

use std::sync::OnceLock;

use regex_automata::meta::{BuildError, Regex};
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{MatchKind, Span};

use super::Truth;
use super::fault::Problem;
use crate::format::catalog::{Catalog, Matcher};
use crate::text::fold_case;
use crate::{Bundle, Value, has_dot_segment, is_unclear_to_glob, normalize};

/// The most memory that one pattern's automaton may take.
const MAX_AUTOMATON_BYTES: usize = 10 << 20;

/// So many terms of a `mentions` are searched for one by one. Terms from a request would otherwise cost an
/// automaton for each decision.
const FEW_TERMS: usize = 8;

pub(crate) struct Automata {
    /// One for each matcher.
    regexes: Vec<OnceLock<Option<Regex>>>,
    /// One for each constant, in case it serves as the terms of a `mentions`.
    terms: Vec<OnceLock<Box<Terms>>>,
}

impl Automata {
    pub(crate) fn new(catalog: &Catalog) -> Automata {
        Automata {
            regexes: catalog.matchers.iter().map(|_| OnceLock::new()).collect(),
            terms: catalog.constants.iter().map(|_| OnceLock::new()).collect(),
        }
    }
}

/// Builds a regular expression as the engine will, so that the compiler can refuse what would fail.
pub fn build_regex(source: &str) -> Result<Regex, Box<BuildError>> {
    let limits =
        Regex::config().nfa_size_limit(Some(MAX_AUTOMATON_BYTES)).which_captures(WhichCaptures::Implicit);
    Regex::builder().configure(limits).build(source).map_err(Box::new)
}

impl Bundle {
    pub(crate) fn run_matcher(&self, index: u32, text: &str) -> Result<bool, Problem<'static>> {
        let index = index as usize;
        let (matcher, regex) = self
            .catalog
            .matchers
            .get(index)
            .zip(self.automata.regexes.get(index))
            .ok_or(Problem::Untestable)?;
        let text = normalize(text);
        let source = match matcher {
            Matcher::Glob(..) if has_dot_segment(&text) => return Err(Problem::DotSegment),
            Matcher::Glob(_, regex, _) if is_unclear_to_glob(regex, &text) => {
                return Err(Problem::EmptySegment);
            }
            Matcher::Glob(_, _, literal) if !text.contains(literal.as_str()) => return Ok(false),
            Matcher::Glob(_, source, _) | Matcher::Regex(source) => source,
        };
        let regex = regex.get_or_init(|| build_regex(source).ok()).as_ref().ok_or(Problem::Untestable)?;
        Ok(regex.is_match(text.as_bytes()))
    }

    /// Whether `text` holds any of `terms`, which are kept ready if they are a constant.
    pub(crate) fn mentions(&self, text: &str, terms: &Value<'_>, constant: Option<u32>) -> Truth {
        match constant.and_then(|constant| self.automata.terms.get(constant as usize)) {
            Some(ready) => ready.get_or_init(|| Box::new(Terms::new(terms))).occur_in(text),
            None => Terms::new(terms).occur_in(text),
        }
    }
}

/// The terms of a `mentions`, searched for in time linear in the text.
struct Terms {
    /// The terms, if they are too few to need a searcher.
    few: Vec<String>,
    /// Built from whole literals, a prefilter finds exactly those.
    searcher: Option<Prefilter>,
    /// The answer when the searcher finds nothing.
    otherwise: Truth,
}

impl Terms {
    fn new(terms: &Value<'_>) -> Terms {
        let terms = terms.as_list().unwrap_or(std::slice::from_ref(terms));
        let folded: Vec<_> = terms.iter().filter_map(Value::as_text).map(fold_case).collect();
        if folded.len() <= FEW_TERMS {
            let otherwise = if folded.len() < terms.len() { Truth::Doubt } else { Truth::No };
            return Terms { few: folded.into_iter().map(String::from).collect(), searcher: None, otherwise };
        }
        let needles: Vec<&[u8]> = folded.iter().map(|term| term.as_bytes()).collect();
        let searcher = Prefilter::new(MatchKind::LeftmostFirst, &needles);
        let otherwise = if needles.iter().any(|needle| needle.is_empty()) {
            Truth::Yes
        } else if needles.len() < terms.len() || searcher.is_none() {
            Truth::Doubt
        } else {
            Truth::No
        };
        Terms { few: Vec::new(), searcher, otherwise }
    }

    fn occur_in(&self, text: &str) -> Truth {
        let text = fold_case(text);
        let found = self
            .searcher
            .as_ref()
            .and_then(|searcher| searcher.find(text.as_bytes(), Span::from(0..text.len())));
        let is_found = found.is_some() || self.few.iter().any(|term| text.contains(term.as_str()));
        if is_found { Truth::Yes } else { self.otherwise }
    }
}
