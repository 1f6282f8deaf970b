//! Searching text with globs, regular expressions and lists of terms.
//!
//! Each searcher is built on first use, so opening a bundle builds none.

mod cache;
mod glob;
mod regex;
mod terms;

use std::sync::OnceLock;

pub(crate) use cache::TextCache;
pub(crate) use glob::{Glob, for_each_token};
use regex::LazyRegex;
#[cfg(feature = "write")]
pub use regex::can_build_regex;
use terms::Terms;

use crate::decide::{Problem, Truth};
use crate::format::catalog::{Catalog, Matcher};
use crate::format::ids::{ConstantId, MatcherId};
use crate::{Bundle, Value, has_dot_segment, is_unclear_to_glob};

pub(crate) struct Searchers {
    /// One for each matcher.
    globs: Box<[OnceLock<Glob>]>,
    /// One for each matcher. A glob needs its own only if it has no simple shape.
    regexes: Box<[LazyRegex]>,
    /// One for each constant, in case it serves as the terms of a `mentions`.
    terms: Box<[OnceLock<Box<Terms>>]>,
}

impl Searchers {
    pub(crate) fn new(catalog: &Catalog) -> Searchers {
        Searchers {
            globs: catalog.matchers.iter().map(|_| OnceLock::new()).collect(),
            regexes: catalog.matchers.iter().map(|_| LazyRegex::default()).collect(),
            terms: catalog.constants.iter().map(|_| OnceLock::new()).collect(),
        }
    }
}

/// A regular expression as the engine runs it, for tools that have no bundle.
#[cfg(feature = "write")]
pub struct TextMatcher {
    source: String,
    glob: Glob,
    regex: LazyRegex,
}

#[cfg(feature = "write")]
impl TextMatcher {
    /// Builds no automaton before one is needed.
    pub fn new(source: &str) -> TextMatcher {
        TextMatcher { source: source.to_owned(), glob: Glob::new(source), regex: LazyRegex::default() }
    }

    /// `None` if its automaton cannot be built.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        self.glob.fits(text).or_else(|| self.regex.is_match(&self.source, text))
    }
}

impl Bundle {
    /// Runs a glob or a regular expression on a text in NFC.
    pub(crate) fn run_matcher(&self, id: MatcherId, text: &str) -> Result<bool, Problem<'static>> {
        let matches = match self.catalog.matchers.get(id.index()) {
            Some(Matcher::Glob(..)) if has_dot_segment(text) => return Err(Problem::DotSegment),
            Some(Matcher::Glob(_, regex, _)) if is_unclear_to_glob(regex, text) => {
                return Err(Problem::EmptySegment);
            }
            Some(Matcher::Glob(..)) => self.fits_glob(id, text),
            _ => self.run_regex(id, text),
        };
        matches.ok_or(Problem::Untestable)
    }

    /// Runs a glob on a text in NFC without dot or empty segments. `None` if its automaton cannot be built.
    #[inline]
    pub(crate) fn fits_glob(&self, id: MatcherId, text: &str) -> Option<bool> {
        self.glob(id)?.fits(text).or_else(|| self.run_regex(id, text))
    }

    #[inline]
    pub(crate) fn glob(&self, id: MatcherId) -> Option<&Glob> {
        Some(self.searchers.globs.get(id.index())?.get_or_init(
            || match self.catalog.matchers.get(id.index()) {
                Some(Matcher::Glob(_, regex, _)) => Glob::new(regex),
                _ => Glob::default(),
            },
        ))
    }

    #[inline(never)]
    fn run_regex(&self, id: MatcherId, text: &str) -> Option<bool> {
        let source = match self.catalog.matchers.get(id.index())? {
            Matcher::Glob(_, _, literal) if !text.contains(literal.as_str()) => return Some(false),
            Matcher::Glob(_, source, _) | Matcher::Regex(source) => source,
        };
        self.searchers.regexes.get(id.index())?.is_match(source, text)
    }

    /// Whether a text with its case folded holds any of `terms`, which are kept ready if they are a constant.
    pub(crate) fn mentions(&self, folded: &str, terms: &Value<'_>, constant: Option<ConstantId>) -> Truth {
        match constant.and_then(|constant| self.searchers.terms.get(constant.index())) {
            Some(ready) => ready.get_or_init(|| Box::new(Terms::new(terms))).occur_in(folded),
            None => Terms::new(terms).occur_in(folded),
        }
    }
}
