//! Globs: matching by backtracking, containment by a subset construction.
//!
//! Texts and globs both get a closing `/`, so that every segment ends in one and `**` is simply
//! any number of whole segments.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::applies::Truth;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    /// One character in this range, but not `/`.
    Range(char, char),
    Slash,
    Star,
    Segments,
}

/// The ways to read a glob, or what is left of them after some text.
type Readings = BTreeSet<Vec<Token>>;

pub(super) struct Glob {
    key: String,
    readings: Readings,
    /// The answers of `is_under` so far.
    under: RefCell<BTreeMap<String, bool>>,
}

impl Glob {
    /// A glob that accepts what any of `sources` does.
    pub(super) fn parse(key: &str, sources: &[String]) -> Option<Glob> {
        let mut all = Readings::new();
        for source in sources {
            let segments = source.split('/').map(|segment| match segment {
                "**" => Some(Readings::from([vec![Token::Segments]])),
                _ => Some(followed(&readings(segment)?, &Readings::from([vec![Token::Slash]]))),
            });
            all.extend(segments.reduce(|start, next| Some(followed(&start?, &next?)))??);
        }
        Some(Glob { key: key.into(), readings: all, under: RefCell::default() })
    }

    pub(super) fn judge(&self, text: &str) -> Truth {
        let has_dot_segment = text != "." && text.split('/').any(|segment| segment == "." || segment == "..");
        let is_for_paths = self.readings.iter().any(|tokens| {
            tokens.contains(&Token::Segments)
                || tokens.iter().filter(|&&token| token == Token::Slash).count() > 1
        });
        if has_dot_segment || (is_for_paths && text.contains("//")) {
            Truth::Doubt
        } else {
            self.accepts(text).into()
        }
    }

    fn accepts(&self, text: &str) -> bool {
        let text: Vec<char> = text.chars().chain(['/']).collect();
        self.readings.iter().any(|tokens| accepts(tokens, &text))
    }

    pub(super) fn is_under(&self, outer: &Glob) -> bool {
        let mut known = self.under.borrow_mut();
        *known.entry(outer.key.clone()).or_insert_with(|| is_under(&self.readings, &outer.readings))
    }
}

fn followed(starts: &Readings, ends: &Readings) -> Readings {
    starts.iter().flat_map(|start| ends.iter().map(move |end| [start.as_slice(), end].concat())).collect()
}

/// Spells out the choices in one segment. Knows no escapes, negated classes or nested braces.
fn readings(segment: &str) -> Option<Readings> {
    let mut characters = segment.chars();
    let Some(first) = characters.next() else { return Some(Readings::from([Vec::new()])) };
    let rest = characters.as_str();
    let one = |token| Readings::from([vec![token]]);
    let (start, rest) = match first {
        '*' => (one(Token::Star), rest),
        '?' => (one(Token::Range(char::MIN, char::MAX)), rest),
        '{' => {
            let (choices, rest) = rest.split_once('}')?;
            let choices: Vec<Readings> = choices.split(',').map(readings).collect::<Option<_>>()?;
            (choices.into_iter().flatten().collect(), rest)
        }
        '[' if !rest.starts_with(['!', '^']) => {
            let (class, rest) = rest.split_once(']')?;
            let class: Vec<char> = class.chars().collect();
            let (mut left, mut ranges) = (class.as_slice(), Readings::new());
            while let [low, '-', high, more @ ..] | [low @ high, more @ ..] = left {
                ranges.insert(vec![Token::Range(*low, *high)]);
                left = more;
            }
            (ranges, rest)
        }
        '[' | '\\' => return None,
        _ => (one(Token::Range(first, first)), rest),
    };
    Some(followed(&start, &readings(rest)?))
}

fn accepts(tokens: &[Token], text: &[char]) -> bool {
    let segment_end = text.iter().position(|&character| character == '/');
    match (tokens, segment_end) {
        ([], _) => text.is_empty(),
        ([Token::Segments, rest @ ..], None) => accepts(rest, text),
        ([Token::Segments, rest @ ..], Some(end)) => accepts(rest, text) || accepts(tokens, &text[end + 1..]),
        ([Token::Star, rest @ ..], Some(end)) => (0..=end).any(|taken| accepts(rest, &text[taken..])),
        ([Token::Slash, rest @ ..], Some(0)) => accepts(rest, &text[1..]),
        ([Token::Range(low, high), rest @ ..], Some(1..)) => {
            (*low..=*high).contains(&text[0]) && accepts(rest, &text[1..])
        }
        _ => false,
    }
}

/// What may be left of `tokens` once they have taken `character`.
fn step(tokens: &[Token], character: char) -> Vec<Vec<Token>> {
    match (tokens, character) {
        ([Token::Segments, rest @ ..], _) => {
            [step(rest, character), step(&[&[Token::Star, Token::Slash], tokens].concat(), character)]
                .concat()
        }
        ([Token::Star, rest @ ..], '/') => step(rest, character),
        ([Token::Star, rest @ ..], _) => [step(rest, character), vec![tokens.to_vec()]].concat(),
        ([Token::Slash, rest @ ..], '/') => vec![rest.to_vec()],
        ([Token::Range(low, high), rest @ ..], _)
            if character != '/' && (*low..=*high).contains(&character) =>
        {
            vec![rest.to_vec()]
        }
        _ => Vec::new(),
    }
}

/// Searches for a text that only `inner` accepts.
fn is_under(inner: &Readings, outer: &Readings) -> bool {
    // One character for each stretch that the tokens cannot tell apart; `0` follows `/`.
    let mut alphabet = BTreeSet::from([char::MIN, '/', '0']);
    for token in inner.iter().chain(outer).flatten() {
        if let Token::Range(low, high) = *token {
            alphabet.extend([Some(low), (high..=char::MAX).nth(1)].into_iter().flatten());
        }
    }
    let may_end = |left: &Readings| left.iter().any(|tokens| accepts(tokens, &[]));
    let mut seen = BTreeSet::new();
    let mut pending = vec![[inner.clone(), outer.clone()]];
    while let Some(pair) = pending.pop() {
        for &character in &alphabet {
            let next: [Readings; 2] =
                pair.each_ref().map(|left| left.iter().flat_map(|tokens| step(tokens, character)).collect());
            if character == '/' && may_end(&next[0]) && !may_end(&next[1]) {
                return false;
            }
            if !next[0].is_empty() && seen.insert(next.clone()) {
                pending.push(next);
            }
        }
    }
    true
}
