//! Text as the searches see it: one byte for each character.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Stands in plain text for a letter that ASCII lacks.
pub(super) const OTHER_LETTER: u8 = 0x80;

/// The byte that a character counts as, so that wide digits, typographic spaces and dashes, and
/// invisible characters hide nothing. `None` if it is passed over.
pub(super) fn plain_byte(character: char) -> Option<u8> {
    match character {
        _ if character.is_ascii() => Some(character as u8),
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some(b'-'),
        _ if is_combining_mark(character) => None,
        _ if character.is_whitespace() => Some(b' '),
        _ => Some(match std::iter::once(character).nfkc().next() {
            Some(plain) if plain.is_ascii() => plain as u8,
            _ if character.is_alphabetic() => OTHER_LETTER,
            _ => 0,
        }),
    }
}

pub(super) fn plain(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() { text.as_bytes().into() } else { text.chars().filter_map(plain_byte).collect() }
}

/// How many bytes at the start of `bytes` pass `test`.
pub(super) fn leading<'a>(bytes: impl IntoIterator<Item = &'a u8>, test: impl Fn(u8) -> bool) -> usize {
    bytes.into_iter().take_while(|&&byte| test(byte)).count()
}
