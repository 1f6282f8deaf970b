//! Pieces to a regular expression.

use std::collections::BTreeMap;

use super::pattern::{Pattern, Piece};

/// Keeps the expression well inside the regex parser's limit of 250 levels.
const MAX_FACTORING_DEPTH: usize = 32;

const NOT_SLASH: [(char, char); 2] = [('\0', '.'), ('0', char::MAX)];

/// The expression for a union of `patterns`.
pub(super) fn translate(patterns: &[Pattern]) -> String {
    if patterns.is_empty() {
        return r"\A[a&&b]\z".to_owned();
    }
    // Shared tails are written once. Otherwise the automaton for `**/a/**`, `**/b/**` and so on would
    // remember which of them have matched, and have a state for every subset.
    let mut tails: BTreeMap<&[Piece], usize> = BTreeMap::new();
    patterns.iter().for_each(|pattern| *tails.entry(split_tail(pattern).1).or_default() += 1);
    let mut heads_by_tail: BTreeMap<&[Piece], Vec<&[Piece]>> = BTreeMap::new();
    for pattern in patterns {
        let (head, tail) =
            Some(split_tail(pattern)).filter(|(_, tail)| tails[tail] > 1).unwrap_or((&pattern.0, &[]));
        heads_by_tail.entry(tail).or_default().push(head);
    }
    let mut output = String::from(r"(?s)\A");
    write_alternatives(&mut output, heads_by_tail.into_iter(), |output, (tail, mut heads)| {
        heads.sort();
        write_union(output, &heads, 0);
        write_pieces(output, tail);
    });
    output + r"\z"
}

/// Splits at the first piece of unbounded length that comes after a plain letter or digit.
fn split_tail(pattern: &Pattern) -> (&[Piece], &[Piece]) {
    let is_name = |piece: &Piece| matches!(piece, Piece::Character(character) if character.is_alphanumeric());
    let is_unbounded = |piece: &Piece| matches!(piece, Piece::Star | Piece::Directories | Piece::Descendants);
    let mut pieces = pattern.0.iter().enumerate().skip_while(|(_, piece)| !is_name(piece));
    let tail = pieces.find(|(_, piece)| is_unbounded(piece));
    pattern.0.split_at(tail.map_or(pattern.0.len(), |(position, _)| position))
}

/// Writes the shared beginnings of sorted members once. Otherwise a list of n globs like `**/name` would keep n branches of the
/// automaton alive at every character.
fn write_union(output: &mut String, members: &[&[Piece]], depth: usize) {
    let (Some(first), Some(last)) = (members.first(), members.last()) else { return };
    let shared = first.iter().zip(*last).take_while(|(left, right)| left == right).count();
    write_pieces(output, &first[..shared]);
    if members.len() > 1 {
        let rests: Vec<&[Piece]> = members.iter().map(|member| &member[shared..]).collect();
        let branches =
            rests.chunk_by(|left, right| depth < MAX_FACTORING_DEPTH && left.first() == right.first());
        write_alternatives(output, branches, |output, branch| write_union(output, branch, depth + 1));
    }
}

fn write_alternatives<T>(
    output: &mut String,
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    for (position, item) in items.enumerate() {
        output.push_str(if position == 0 { "(?:" } else { "|" });
        write(output, item);
    }
    output.push(')');
}

fn write_pieces(output: &mut String, pieces: &[Piece]) {
    for piece in pieces {
        match piece {
            Piece::Character(character) => write_character(output, *character),
            Piece::Class(ranges) if ranges[..] == NOT_SLASH => output.push_str("[^/]"),
            Piece::Class(ranges) => {
                output.push('[');
                for &(low, high) in ranges {
                    write_character(output, low);
                    output.push('-');
                    write_character(output, high);
                }
                output.push(']');
            }
            Piece::Star => output.push_str("[^/]*"),
            Piece::Choice(alternatives) => {
                write_alternatives(output, alternatives.iter(), |output, pattern| {
                    write_pieces(output, &pattern.0)
                });
            }
            Piece::Directories => output.push_str("(?:.*/)?"),
            Piece::Descendants => output.push_str("(?:/.*)?"),
        }
    }
}

/// Writes printable ASCII only, so that nothing that handles the expression as text can alter it.
fn write_character(output: &mut String, character: char) {
    if regex_syntax::is_meta_character(character) {
        output.extend(['\\', character]);
    } else if matches!(character, ' '..='~') {
        output.push(character);
    } else {
        output.extend(character.escape_unicode());
    }
}
