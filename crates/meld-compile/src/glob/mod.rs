//! Globs: their syntax, their translation to regular expressions, and how they relate to each other.
//!
//! A text is a series of segments, split at every `/`. A text with a `.` or `..` segment (other than `.`
//! alone) is neither accepted nor refused: the engine puts it in doubt before it runs any glob.

mod automaton;
mod canonical;
mod parse;
mod pattern;
mod regex;
mod set;
#[cfg(test)]
mod tests;

use std::ops::Range;

use ddic_engine::{has_dot_segment, normalize};

pub(crate) use canonical::add_canonical_globs;
use pattern::Pattern;
pub use set::GlobSet;

/// The longest glob, in bytes.
pub const MAX_GLOB_BYTES: usize = 4096;

/// The most states explored in comparing two globs. Past it, the one is not under the other.
pub const MAX_PRODUCT_STATES: usize = 20_000;

const MAX_EXAMPLES: usize = 8;

/// A pattern for text, or a union of several.
#[derive(Clone, Debug)]
pub struct Glob {
    sources: Vec<String>,
    patterns: Vec<Pattern>,
    regex: String,
    literal: String,
}

/// What is wrong with a glob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobError {
    /// The bytes at fault, in the glob's own text.
    pub range: Range<usize>,
    /// One lower-case line.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl GlobError {
    fn new(range: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> GlobError {
        GlobError { range, message: message.into(), help: Some(help.into()) }
    }
}

impl Glob {
    /// Reads one glob.
    pub fn parse(source: &str) -> Result<Glob, GlobError> {
        let normal = normalize(source);
        match parse::parse(&normal) {
            Ok(pattern) => Ok(Glob::of(vec![normal.into_owned()], vec![pattern])),
            Err(error) if normal == source => Err(error),
            Err(error) => Err(GlobError { range: 0..source.len(), ..error }),
        }
    }

    /// A warning for a valid glob that means something else in `.gitignore` or a shell, so that a ban
    /// written with it would miss what its author had in mind.
    pub fn lint(source: &str) -> Option<GlobError> {
        parse::lint(source)
    }

    /// Accepts what any of `globs` accepts. Their order and repeats make no difference.
    pub fn union(globs: Vec<Glob>) -> Glob {
        let sources = globs.iter().flat_map(|glob| glob.sources.clone()).collect();
        let mut patterns: Vec<Pattern> = globs.into_iter().flat_map(|glob| glob.patterns).collect();
        patterns.sort();
        patterns.dedup();
        Glob::of(sources, patterns)
    }

    fn of(sources: Vec<String>, patterns: Vec<Pattern>) -> Glob {
        let mut runs = patterns.iter().map(Pattern::runs);
        let mut shared = runs.next().unwrap_or_default();
        for others in runs {
            shared.retain(|run| others.iter().any(|other| other.contains(run.as_str())));
        }
        let literal = shared.into_iter().max_by_key(String::len).unwrap_or_default();
        Glob { regex: regex::translate(&patterns), literal, sources, patterns }
    }

    /// An anchored regular expression, in the default syntax of `regex-automata`.
    pub fn regex(&self) -> &str {
        &self.regex
    }

    /// The longest run of plain characters that every accepted text contains. It may be empty.
    pub fn literal(&self) -> &str {
        &self.literal
    }

    /// A few accepted texts, the most readable first.
    pub fn examples(&self) -> Vec<String> {
        let candidates = (0..pattern::EXAMPLE_STYLES)
            .flat_map(|style| self.patterns.iter().map(move |pattern| pattern.example(style)))
            .filter(|text| !has_dot_segment(text) && normalize(text) == text.as_str());
        let mut examples = Vec::new();
        for text in candidates {
            if !examples.contains(&text) {
                examples.push(text);
            }
            if examples.len() == MAX_EXAMPLES {
                break;
            }
        }
        examples
    }
}
