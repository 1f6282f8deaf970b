//! Globs that need no automaton.
//!
//! A bundle stores a glob as a regular expression. Most unfold into a few alternatives, each a prefix, a suffix
//! and something simple between them. `src/**/*.rs` is `src/`, no slash, `.rs`; or `src/`, some slash, `.rs`.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

use crate::text::is_same;

/// Past this many alternatives, an automaton is quicker.
const MAX_ALTERNATIVES: usize = u64::BITS as usize;
/// Up to here, trying each is quicker than ruling some out first.
const FEW_ALTERNATIVES: usize = 4;

#[derive(Default)]
pub(crate) struct Glob {
    /// The alternatives, or `None` if it does not unfold.
    shapes: Option<Box<[Shape]>>,
    ends: Option<Box<Ends>>,
}

/// A bit for each alternative that a text can fit, by the low bits of its first byte and of its last.
struct Ends {
    by_first: [u64; 32],
    by_last: [u64; 32],
}

impl Ends {
    fn of(shapes: &[Shape]) -> Ends {
        let table = |byte_of: fn(&Shape) -> Option<u8>| {
            std::array::from_fn(|low_bits| {
                let fitting = shapes.iter().enumerate().filter(|(_, shape)| {
                    byte_of(shape).is_none_or(|byte| usize::from(byte % 32) == low_bits)
                });
                fitting.fold(0, |bits, (position, _)| bits | 1 << position)
            })
        };
        Ends {
            by_first: table(|shape| shape.prefix.bytes().next()),
            by_last: table(|shape| shape.suffix.bytes().next_back()),
        }
    }

    #[inline(always)]
    fn alternatives_for(&self, text: &[u8]) -> Option<u64> {
        Some(
            self.by_first.get(usize::from(text.first()? % 32))?
                & self.by_last.get(usize::from(text.last()? % 32))?,
        )
    }
}

struct Shape {
    prefix: Box<str>,
    suffix: Box<str>,
    middle: Middle,
    /// The hashes of the tokens that every match holds.
    tokens: Box<[u64]>,
}

/// What lies between a prefix and a suffix.
enum Middle {
    Nothing,
    Anything,
    NoSlash,
    /// Any text that holds this one.
    Holding(Box<str>),
    /// Any text without a slash that holds this one.
    SegmentHolding(Box<str>),
    /// Any text that has these just before and just after its last slash.
    AroundLastSlash(Box<str>, Box<str>),
    /// Any text that has these just before and just after its first slash.
    AroundFirstSlash(Box<str>, Box<str>),
    /// Only the automaton can tell.
    Other,
}

#[derive(Clone, PartialEq, Eq)]
enum Piece {
    Start,
    End,
    Literal(String),
    /// Any text.
    Anything,
    /// Any text without a slash.
    NoSlash,
    Other,
}

impl Glob {
    pub(super) fn new(regex: &str) -> Glob {
        let alternatives = regex_syntax::parse(regex).ok().and_then(|pattern| unfold(&pattern));
        let shapes: Option<Box<[Shape]>> = alternatives
            .and_then(|alternatives| alternatives.iter().map(|pieces| Shape::of(pieces)).collect());
        let ends = shapes
            .as_deref()
            .filter(|shapes| shapes.len() > FEW_ALTERNATIVES)
            .map(|shapes| Box::new(Ends::of(shapes)));
        Glob { shapes, ends }
    }

    /// `None` if only the automaton can tell.
    #[inline]
    pub(super) fn fits(&self, text: &str) -> Option<bool> {
        let (shapes, mut otherwise) = (self.shapes.as_ref()?, Some(false));
        let mut left =
            self.ends.as_ref().and_then(|ends| ends.alternatives_for(text.as_bytes())).unwrap_or(u64::MAX);
        while let Some(shape) = shapes.get(left.trailing_zeros() as usize) {
            left &= left - 1;
            match shape.fits(text) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => otherwise = None,
            }
        }
        otherwise
    }

    /// Keeps the hashes of those tokens that every match holds. `None` stands for all tokens.
    pub(crate) fn narrow_tokens(&self, tokens: &mut Option<Vec<u64>>) {
        let Some(shapes) = &self.shapes else {
            *tokens = Some(Vec::new());
            return;
        };
        for shape in shapes {
            tokens.get_or_insert_with(|| shape.tokens.to_vec()).retain(|token| shape.tokens.contains(token));
        }
    }
}

impl Shape {
    fn of(pieces: &[Piece]) -> Option<Shape> {
        let [Piece::Start, pieces @ .., Piece::End] = pieces else { return None };
        let (prefix, rest) = match pieces {
            [Piece::Literal(prefix), rest @ ..] => (prefix.as_str(), rest),
            _ => ("", pieces),
        };
        let (rest, suffix) = match rest {
            [rest @ .., Piece::Literal(suffix)] => (rest, suffix.as_str()),
            _ => (rest, ""),
        };
        let middle = match rest {
            [] => Middle::Nothing,
            [Piece::Anything] => Middle::Anything,
            [Piece::NoSlash] => Middle::NoSlash,
            [before, Piece::Literal(text), after] => {
                match (before, after, text.split_once('/'), text.rsplit_once('/')) {
                    (Piece::Anything, Piece::Anything, ..) => Middle::Holding(text.as_str().into()),
                    (Piece::NoSlash, Piece::NoSlash, None, _) => Middle::SegmentHolding(text.as_str().into()),
                    (Piece::NoSlash, Piece::Anything, Some((one, other)), _) => {
                        Middle::AroundFirstSlash(one.into(), other.into())
                    }
                    (Piece::Anything, Piece::NoSlash, _, Some((one, other))) => {
                        Middle::AroundLastSlash(one.into(), other.into())
                    }
                    _ => Middle::Other,
                }
            }
            _ => Middle::Other,
        };
        Some(Shape {
            prefix: prefix.into(),
            suffix: suffix.into(),
            middle,
            tokens: whole_tokens(pieces).into(),
        })
    }

    #[inline(always)]
    fn fits(&self, text: &str) -> Option<bool> {
        let Some(middle) = self.strip(text) else { return Some(false) };
        let is_around = |slash: Option<usize>, before: &str, after: &str| {
            let halves = slash.and_then(|slash| middle.get(..slash).zip(middle.get(slash + 1..)));
            halves.is_some_and(|(one, other)| ends_with(one, before) && starts_with(other, after))
        };
        Some(match &self.middle {
            Middle::Nothing => middle.is_empty(),
            Middle::Anything => true,
            Middle::NoSlash => !middle.bytes().any(|byte| byte == b'/'),
            Middle::Holding(wanted) => middle.contains(&**wanted),
            Middle::SegmentHolding(wanted) => !middle.contains('/') && middle.contains(&**wanted),
            Middle::AroundLastSlash(before, after) => {
                is_around(middle.bytes().rposition(|byte| byte == b'/'), before, after)
            }
            Middle::AroundFirstSlash(before, after) => {
                is_around(middle.bytes().position(|byte| byte == b'/'), before, after)
            }
            Middle::Other => return None,
        })
    }

    /// The text between the prefix and the suffix, if it has both.
    #[inline(always)]
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        if starts_with(text, &self.prefix) && ends_with(text, &self.suffix) {
            text.get(self.prefix.len()..text.len() - self.suffix.len())
        } else {
            None
        }
    }
}

#[inline(always)]
fn starts_with(text: &str, prefix: &str) -> bool {
    prefix.is_empty() || text.as_bytes().get(..prefix.len()).is_some_and(|start| is_same(start, prefix))
}

#[inline(always)]
fn ends_with(text: &str, suffix: &str) -> bool {
    suffix.is_empty()
        || text
            .as_bytes()
            .get(text.len().wrapping_sub(suffix.len())..)
            .is_some_and(|end| is_same(end, suffix))
}

/// The pattern as a choice between sequences of pieces, or `None` if there would be too many.
fn unfold(pattern: &Hir) -> Option<Vec<Vec<Piece>>> {
    let single = |piece: Piece| vec![vec![piece]];
    let alternatives = match pattern.kind() {
        HirKind::Empty => vec![Vec::new()],
        HirKind::Literal(literal) => single(Piece::Literal(String::from_utf8(literal.0.to_vec()).ok()?)),
        HirKind::Look(Look::Start) => single(Piece::Start),
        HirKind::Look(Look::End) => single(Piece::End),
        HirKind::Class(class) if class.is_empty() => Vec::new(),
        HirKind::Repetition(Repetition { min: 0, max: Some(1), sub, .. }) => {
            [vec![Vec::new()], unfold(sub)?].concat()
        }
        HirKind::Repetition(Repetition { min: 0, max: None, sub, .. }) => single(wildcard(sub)),
        HirKind::Alternation(parts) => parts.iter().map(unfold).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Concat(parts) => {
            let mut sequences = vec![Vec::new()];
            for part in parts {
                let endings = unfold(part)?;
                if sequences.len() * endings.len() > MAX_ALTERNATIVES {
                    return None;
                }
                sequences = sequences
                    .iter()
                    .flat_map(|start| endings.iter().map(|ending| join(start, ending)))
                    .collect();
            }
            sequences
        }
        _ => single(Piece::Other),
    };
    (alternatives.len() <= MAX_ALTERNATIVES).then_some(alternatives)
}

/// The piece for any number of `repeated`.
fn wildcard(repeated: &Hir) -> Piece {
    let HirKind::Class(Class::Unicode(class)) = repeated.kind() else { return Piece::Other };
    match class.iter().map(|range| (range.start(), range.end())).collect::<Vec<_>>().as_slice() {
        [('\0', char::MAX)] => Piece::Anything,
        [('\0', '.'), ('0', char::MAX)] => Piece::NoSlash,
        _ => Piece::Other,
    }
}

fn join(start: &[Piece], ending: &[Piece]) -> Vec<Piece> {
    let mut joined = start.to_vec();
    for piece in ending {
        match (joined.last_mut(), piece) {
            (Some(Piece::Literal(last)), Piece::Literal(next)) => last.push_str(next),
            _ => joined.push(piece.clone()),
        }
    }
    joined
}

/// The tokens of the literals that no wildcard beside them can lengthen.
fn whole_tokens(pieces: &[Piece]) -> Vec<u64> {
    let is_in_token = |character: char| !character.is_ascii() || character.is_ascii_alphanumeric();
    let mut tokens = Vec::new();
    for (position, piece) in pieces.iter().enumerate() {
        let Piece::Literal(literal) = piece else { continue };
        let mut whole = literal.as_str();
        if position > 0 {
            whole = whole.trim_start_matches(is_in_token);
        }
        if position + 1 < pieces.len() {
            whole = whole.trim_end_matches(is_in_token);
        }
        for_each_token(whole, |token| tokens.push(token));
    }
    tokens
}

/// Visits the hash of each token: each longest run of ASCII letters, digits and characters past ASCII.
/// The hash ignores ASCII case, so one token serves a glob and its lower-case form for hosts.
#[inline]
pub(crate) fn for_each_token(text: &str, mut visit: impl FnMut(u64)) {
    const EMPTY: u64 = 0;
    let mut hash = EMPTY;
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || !byte.is_ascii() {
            hash = hash.rotate_left(7) ^ u64::from(byte | 0x20);
        } else if hash != EMPTY {
            visit(std::mem::replace(&mut hash, EMPTY));
        }
    }
    if hash != EMPTY {
        visit(hash);
    }
}

#[cfg(test)]
mod tests {
    use regex_automata::meta::Regex;

    use super::{Glob, for_each_token};

    #[test]
    fn shapes_and_tokens_agree_with_the_automaton() {
        let parts = [
            "a",
            "b",
            "/",
            "/",
            "é",
            r"\.",
            "[^/]*",
            "[^/]*",
            "[^/]",
            "(?:.*/)?",
            "(?:/.*)?",
            "(?:a|b/a)",
            "[a&&b]",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        let mut told = 0;
        for _ in 0..600 {
            let body: String = (0..random.usize(..6)).map(|_| random.choice(parts).unwrap()).collect();
            let source = format!(r"(?s)\A(?:{body})\z");
            let (glob, regex) = (Glob::new(&source), Regex::new(&source).unwrap());
            let mut tokens = None;
            glob.narrow_tokens(&mut tokens);
            for _ in 0..150 {
                let text: String = (0..random.usize(..6))
                    .map(|_| random.choice(['a', 'b', '/', '/', '.', 'é']).unwrap())
                    .collect();
                let is_match = regex.is_match(&text);
                assert!(glob.fits(&text).is_none_or(|fits| fits == is_match), "{source} on {text}");
                told += usize::from(glob.fits(&text) == Some(true));
                if is_match {
                    let mut missing = tokens.clone().unwrap();
                    for_each_token(&text, |token| missing.retain(|&wanted| wanted != token));
                    assert!(missing.is_empty(), "{source} on {text}");
                }
            }
        }
        assert!(told > 2000, "{told}");
    }
}
