//! How texts are compared and written.

use std::borrow::Cow;
use std::fmt::{self, Write};

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use crate::format::hashing::{PRINT_BYTES, print_of};

/// `text` in Unicode NFC, the form in which MELD compares all text.
#[inline]
pub fn normalize(text: &str) -> Cow<'_, str> {
    if is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

/// Whether a quick look shows that a text is in NFC.
#[inline(always)]
pub(crate) fn is_nfc(text: &str) -> bool {
    is_ascii(text) || is_nfc_quick(text.chars()) == IsNormalized::Yes
}

/// Displays a text as one MELD atom that reads back as that text, in quotes only where needed.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let is_delimiter = |character: char| character.is_whitespace() || "()\";\u{feff}".contains(character);
        let is_numeric = |character: char| character.is_ascii_digit() || ".-".contains(character);
        let is_bare = !(matches!(text, "*" | "glob" | "map")
            || text.starts_with(['?', ':'])
            || text.contains(is_delimiter)
            || text.chars().all(is_numeric));
        if is_bare { formatter.write_str(text) } else { write_string(formatter, text) }
    }
}

/// Writes `text` as a MELD string.
pub(crate) fn write_string(output: &mut impl Write, text: &str) -> fmt::Result {
    output.write_char('"')?;
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            output.write_char('\\')?;
        }
        output.write_char(character)?;
    }
    output.write_char('"')
}

/// Whether a path has a `.` or `..` segment, so that a glob cannot tell which file it names.
pub fn has_dot_segment(text: &str) -> bool {
    // Most paths have no segment that even starts with a dot, and this search is much quicker than splitting.
    (text.starts_with('.') || text.contains("/."))
        && text != "."
        && text.as_bytes().split(|&byte| byte == b'/').any(|segment| matches!(segment, b"." | b".."))
}

/// Whether a text has `//` other than after a URL's scheme, as in `https://a` and `file:///a`.
pub(crate) fn has_empty_segment(text: &str) -> bool {
    let follows_scheme = |before: &[u8]| {
        matches!(before, [.., one, other, b':'] if one.is_ascii_alphanumeric() && other.is_ascii_alphanumeric())
            || before.ends_with(b"file:/")
    };
    let bytes = text.as_bytes();
    let mut pairs = bytes.windows(2).enumerate();
    text.contains("//")
        && pairs.any(|(at, pair)| pair == b"//" && !follows_scheme(bytes.get(..at).unwrap_or_default()))
}

/// Whether a text is ASCII, and has no segment that is empty or starts with a dot, other than before a first `/`.
/// Such a text is a canonical path, and clear to every glob.
#[inline]
pub(crate) fn is_tidy_ascii(text: &str) -> bool {
    let bytes = text.as_bytes();
    // `.` is the byte before `/`. Without an early exit, the compiler tests a whole window at once.
    let is_odd_in = |window: &[u8]| {
        let pairs = window.iter().zip(window.get(1..).unwrap_or_default());
        pairs.fold(false, |is_odd, (&one, &other)| {
            is_odd | ((one == b'/') & (other | 1 == b'/')) | !other.is_ascii()
        })
    };
    let is_odd = match bytes.last_chunk::<17>() {
        Some(last) => {
            let (mut is_odd, mut rest) = (is_odd_in(last), bytes);
            while let Some(window) = rest.first_chunk::<17>() {
                is_odd |= is_odd_in(window);
                rest = rest.get(16..).unwrap_or_default();
            }
            is_odd
        }
        None => is_odd_in(bytes),
    };
    !is_odd && !matches!(bytes, [b'.' | 0x80.., ..] | [.., b'/'])
}

/// Whether the glob with this regular expression cannot tell which file a text names.
pub fn is_unclear_to_glob(regex: &str, text: &str) -> bool {
    // Labels such as `//src/app` start as their globs do.
    let path = if regex.starts_with(r"(?s)\A(?://") { text.strip_prefix('/').unwrap_or(text) } else { text };
    let can_match_slash = || regex.matches('/').count() > regex.matches("[^/]").count();
    has_dot_segment(text) || (has_empty_segment(path) && can_match_slash())
}

/// Whether `text`, once normalised, is `key`, which is in NFC.
#[inline]
pub(crate) fn is_spelling_of(text: &str, key: &str) -> bool {
    text == key || (!text.is_ascii() && normalize(text) == key)
}

/// Like `str::is_ascii`, which goes byte by byte on texts as short as most keys are.
#[inline(always)]
pub(crate) fn is_ascii(text: &str) -> bool {
    if text.len() > PRINT_BYTES {
        return text.is_ascii();
    }
    let [first, second, third, fourth] = print_of(text.as_bytes());
    (first | second | third | fourth) & 0x8080_8080 == 0
}

/// Like `==`, without a call to `memcmp` for short texts.
#[inline(always)]
pub(crate) fn is_same(one: impl AsRef<[u8]>, other: impl AsRef<[u8]>) -> bool {
    let (one, other) = (one.as_ref(), other.as_ref());
    one.len() == other.len()
        && if one.len() > PRINT_BYTES { one == other } else { print_of(one) == print_of(other) }
}

/// `text` in NFC with differences of case removed. Going through upper case makes `ß` equal `SS`.
pub(crate) fn fold_case(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        let letters = text.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
        Cow::Owned(letters.flat_map(char::to_lowercase).nfc().collect())
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// `text` with every character escaped that could steer a terminal, break a line or reorder it.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default())
        } else {
            escaped.push(character)
        }
    }
    Cow::Owned(escaped)
}
