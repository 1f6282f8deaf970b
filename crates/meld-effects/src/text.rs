//! Text with parts that cannot be known.
//!
//! A word is a `String` in which control characters mark the gaps, so `--output=$X` is still that option and
//! `https://docs.rs/$X` still has its host. A command that spells such a character only puts itself in doubt.

use std::borrow::Cow;

/// Any text within one word.
pub(crate) const ANY_TEXT: char = '\0';
/// Any text, which may also be several words or none.
pub(crate) const ANY_WORDS: char = '\u{1}';
/// Digits or letters that nobody chooses: a process id, the date, the tail of a `mktemp` name.
pub(crate) const RANDOM: char = '\u{2}';
/// A random part that a program prints. It is missing if that fails, or is not installed.
pub(crate) const PRINTED_ID: &str = "\u{2}\u{5}";
/// Starts a line of a listing that a filter may have dropped.
pub(crate) const OPTIONAL_LINE: char = '\u{3}';
/// Follows a gap of which something is known: see `shell::tools`.
pub(crate) const TAG: char = '\u{4}';

/// A text of which nothing is known.
pub(crate) const UNKNOWN: &str = "\0";

/// The text, if all of it is known.
pub(crate) fn known(text: &str) -> Option<&str> {
    (!text.contains([ANY_TEXT, ANY_WORDS, RANDOM, OPTIONAL_LINE, TAG])).then_some(text)
}

/// Whether some part could be anything at all.
pub(crate) fn has_gap(text: &str) -> bool {
    text.contains([ANY_TEXT, ANY_WORDS, TAG])
}

/// The text as a path, with `0` standing for each random part.
pub(crate) fn as_path(text: &str) -> Option<Cow<'_, str>> {
    match known(text) {
        Some(text) => Some(text.into()),
        None if text.contains([ANY_TEXT, ANY_WORDS, OPTIONAL_LINE, TAG]) => None,
        None => Some(text.replace(PRINTED_ID, "0").replace(RANDOM, "0").into()),
    }
}

/// Whether the text is one random part, and no more.
pub(crate) fn is_id(text: &str) -> bool {
    text == PRINTED_ID || text.chars().eq([RANDOM])
}

/// The last component of a path.
pub(crate) fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The path without its last component, as `dirname` prints it.
pub(crate) fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

/// `path` as seen from `folder`.
pub(crate) fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') || folder.is_empty() {
        path.to_owned()
    } else {
        [folder.trim_end_matches('/'), "/", path].concat()
    }
}

/// What follows `folder` in `path`, which is empty for the folder itself.
pub(crate) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// An absolute path with `.` and `..` taken out, heedless of links.
pub(crate) fn tidy(path: &str) -> String {
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    format!("/{}", components.join("/"))
}

/// The lines of a listing, each marked as one that may be missing.
pub(crate) fn optional_lines(listing: &str) -> String {
    listing
        .lines()
        .map(|line| format!("{OPTIONAL_LINE}{}\n", line.trim_start_matches(OPTIONAL_LINE)))
        .collect()
}

/// Takes out the escapes of `$'…'` and `printf`. A NUL becomes a line break, as it only ever ends an item.
pub(crate) fn without_escapes(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (skipped, radix, maximum) = match after.chars().next() {
            Some('x') => (1, 16, 2),
            Some('u') => (1, 16, 4),
            Some('U') => (1, 16, 8),
            _ => (0, 8, 3),
        };
        let digits = after[skipped..].chars().take(maximum).take_while(|digit| digit.is_digit(radix)).count();
        let mut characters = after.chars();
        let (character, next) = match u32::from_str_radix(&after[skipped..skipped + digits], radix) {
            // The tags of gaps must not be spelt.
            Ok(4 | 5) => (ANY_TEXT, &after[skipped + digits..]),
            Ok(0) => ('\n', &after[skipped + digits..]),
            // Single bytes past ASCII join into characters that are not worked out here.
            Ok(code) if code >= 0x80 && maximum <= 3 => (ANY_TEXT, &after[skipped + digits..]),
            Ok(code) => (char::from_u32(code).unwrap_or(ANY_TEXT), &after[skipped + digits..]),
            Err(_) => match characters.next() {
                Some('n') => ('\n', characters.as_str()),
                Some('t') => ('\t', characters.as_str()),
                Some('r') => ('\r', characters.as_str()),
                Some(quoted @ ('\\' | '\'' | '"')) => (quoted, characters.as_str()),
                Some('a' | 'b' | 'c' | 'e' | 'E' | 'f' | 'v') => (ANY_TEXT, characters.as_str()),
                _ => ('\\', after),
            },
        };
        plain.push(character);
        rest = next;
    }
    plain + rest
}

/// The content of a file, as a stream. It is unknown, but says whose it is, for a program that reads a patch.
pub(crate) fn from_file(path: Option<&str>) -> String {
    path.map_or(UNKNOWN.to_owned(), |path| {
        format!("{ANY_TEXT}{ANY_TEXT}{}{ANY_TEXT}", path.replace(char::is_whitespace, UNKNOWN))
    })
}

/// The file that a stream comes from.
pub(crate) fn file_behind(stream: &str) -> Option<&str> {
    stream.strip_prefix("\0\0")?.strip_suffix(ANY_TEXT)
}
