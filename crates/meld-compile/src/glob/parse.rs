//! Glob text to pieces.

use std::iter::Peekable;
use std::str::CharIndices;

use ddic_engine::has_dot_segment;
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::pattern::{Pattern, Piece};
use super::{GlobError, MAX_GLOB_BYTES};

const MAX_BRACE_DEPTH: usize = 16;

pub(super) fn parse(source: &str) -> Result<Pattern, GlobError> {
    if source.len() > MAX_GLOB_BYTES {
        let message = format!("this glob is longer than {MAX_GLOB_BYTES} bytes");
        return Err(GlobError::new(0..source.len(), message, "split it into several globs"));
    }
    let mut parser = Parser { source, characters: source.char_indices().peekable() };
    let mut pieces = Vec::new();
    loop {
        let start = parser.offset();
        let is_recursive = source[start..].split('/').next() == Some("**");
        if is_recursive {
            parser.characters.nth(1);
        } else {
            pieces.extend(parser.sequence(0)?);
        }
        let segment = &source[start..parser.offset()];
        if matches!(segment, "." | "..") && has_dot_segment(source) {
            return Err(GlobError::new(
                start..parser.offset(),
                format!("a glob with a `{segment}` segment can never match"),
                "text with such a segment is always in doubt; write the path without it, as in `src/**`",
            ));
        }
        let is_last = !parser.eat('/');
        if is_recursive {
            // `**/**` is `**`.
            pieces.pop_if(|piece| *piece == Piece::Directories);
        }
        match (is_recursive, is_last) {
            (true, false) => pieces.push(Piece::Directories),
            (false, false) => pieces.push(Piece::Character('/')),
            // The `/` before a final `**` is optional, so it becomes part of that piece.
            (true, true) => match pieces.pop() {
                Some(_) => pieces.push(Piece::Descendants),
                None => pieces.extend([Piece::Directories, Piece::Star]),
            },
            (false, true) => {}
        }
        if is_last {
            return Ok(Pattern(pieces));
        }
    }
}

pub(super) fn lint(source: &str) -> Option<GlobError> {
    if source.starts_with('!') {
        return Some(GlobError::new(
            0..1,
            "a leading `!` does not negate a glob",
            "write the exception as a rule of its own",
        ));
    }
    // A URL or a command may well end in `/`.
    let is_path = !source.contains("://") && !source.contains(' ');
    if source.len() > 1 && source.ends_with('/') && is_path {
        return Some(GlobError::new(
            source.len() - 1..source.len(),
            "this glob accepts only text that ends in `/`",
            "end it in `/**` to accept a folder and all that it holds",
        ));
    }
    let escape =
        source.match_indices('\\').find(|&(at, _)| source[at + 1..].starts_with(['*', '?', '[', '{']));
    escape.map(|(at, _)| {
        GlobError::new(
            at..at + 2,
            "`\\` escapes nothing in a glob",
            "put a special character in brackets, as in `[*]`; write `[\\]` if the backslash is meant",
        )
    })
}

struct Parser<'a> {
    source: &'a str,
    characters: Peekable<CharIndices<'a>>,
}

impl Parser<'_> {
    fn offset(&mut self) -> usize {
        self.characters.peek().map_or(self.source.len(), |&(offset, _)| offset)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.characters.next_if(|&(_, character)| character == wanted).is_some()
    }

    /// Reads to the end of the segment or, inside `depth` braces, of the alternative.
    fn sequence(&mut self, depth: usize) -> Result<Vec<Piece>, GlobError> {
        let ends = |character: char| character == '/' || (depth > 0 && matches!(character, ',' | '}'));
        let mut pieces = Vec::new();
        while let Some((start, character)) = self.characters.next_if(|&(_, character)| !ends(character)) {
            pieces.push(match character {
                '*' if self.eat('*') => {
                    while self.eat('*') {}
                    return Err(GlobError::new(
                        start..self.offset(),
                        "`**` must be a whole segment",
                        "write `**/*.rs` to cross folders, or a single `*` to stay within one",
                    ));
                }
                '*' => Piece::Star,
                '?' => Piece::Class(within_segment(ClassUnicode::empty(), true)),
                '[' => self.class(start)?,
                '{' => self.choice(start, depth + 1)?,
                '}' => {
                    let help = "write `[}]` for the character itself";
                    return Err(GlobError::new(start..start + 1, "this `}` closes nothing", help));
                }
                _ => Piece::Character(character),
            });
        }
        Ok(pieces)
    }

    fn choice(&mut self, start: usize, depth: usize) -> Result<Piece, GlobError> {
        if depth > MAX_BRACE_DEPTH {
            let message = format!("braces are nested more than {MAX_BRACE_DEPTH} deep");
            return Err(GlobError::new(start..start + 1, message, "split this into several globs"));
        }
        let mut alternatives = vec![Pattern(self.sequence(depth)?)];
        while self.eat(',') {
            alternatives.push(Pattern(self.sequence(depth)?));
        }
        match self.characters.next() {
            Some((_, '}')) if alternatives.len() > 1 => Ok(Piece::Choice(alternatives)),
            // Shells take `{a}` as plain text and most libraries as `a`.
            Some((end, '}')) => Err(GlobError::new(
                start..end + 1,
                "braces need at least two alternatives",
                "separate them with commas, as in `{a,b}`, or write `[{]` and `[}]` for the characters",
            )),
            Some((slash, _)) if self.source[slash..].contains('}') => Err(GlobError::new(
                slash..slash + 1,
                "`/` cannot stand inside braces",
                "alternatives stay within one segment; write one glob for each path",
            )),
            _ => Err(GlobError::new(
                start..start + 1,
                "this `{` is never closed",
                "add a `}`, or write `[{]` for the character itself",
            )),
        }
    }

    fn class(&mut self, start: usize) -> Result<Piece, GlobError> {
        let is_negated = self.eat('!') || self.eat('^');
        let mut members: Vec<(usize, char)> = Vec::new();
        // A `]` in first place is a member.
        while members.is_empty() || !self.eat(']') {
            members.push(self.characters.next().ok_or_else(|| {
                let help = "add a `]`, or write `[[]` for the character itself";
                GlobError::new(start..start + 1, "this `[` is never closed", help)
            })?);
        }
        let whole = start..self.offset();
        if let Some(&(slash, _)) = members.iter().find(|&&(_, character)| character == '/') {
            let help = "a class never accepts `/`, even when negated; leave it out";
            return Err(GlobError::new(slash..slash + 1, "`/` cannot stand inside a class", help));
        }
        let inside = &self.source[start + 1..whole.end];
        if inside.contains("[:") && inside.ends_with(":]") && !inside.ends_with("[:]") {
            let help = "list the characters, as in `[a-zA-Z0-9]`";
            return Err(GlobError::new(whole, "a glob has no named classes", help));
        }
        let mut ranges = Vec::new();
        let mut rest = members.as_slice();
        while let [(at, low), after @ ..] = rest {
            let (end, high, after) = match after {
                [(_, '-'), (end, high), after @ ..] => (end, high, after),
                _ => (at, low, after),
            };
            if low > high {
                return Err(GlobError::new(
                    *at..end + high.len_utf8(),
                    format!("the range `{}-{}` runs backwards", low.escape_debug(), high.escape_debug()),
                    "swap its ends, or put `-` last for the character itself",
                ));
            }
            ranges.push(ClassUnicodeRange::new(*low, *high));
            rest = after;
        }
        let ranges = within_segment(ClassUnicode::new(ranges), is_negated);
        match ranges[..] {
            [] => Err(GlobError::new(whole, "this class accepts no character", "remove the `!`")),
            [(low, high)] if low == high => Ok(Piece::Character(low)),
            _ => Ok(Piece::Class(ranges)),
        }
    }
}

/// The ranges of a class or of its complement, less `/`.
fn within_segment(mut class: ClassUnicode, is_negated: bool) -> Vec<(char, char)> {
    if is_negated {
        class.negate();
    }
    class.difference(&ClassUnicode::new([ClassUnicodeRange::new('/', '/')]));
    class.iter().map(|range| (range.start(), range.end())).collect()
}
