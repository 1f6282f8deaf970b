//! Finding personal data and secrets in text. Each search takes time linear in the text.

mod arguments;
mod digits;
mod secrets;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use ddic_engine::Pii;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub(crate) use arguments::each_piece;
pub(crate) use secrets::names_a_secret;

/// Stands in plain text for a letter that ASCII lacks.
const OTHER_LETTER: u8 = 0x80;

/// The byte that a character counts as, so that wide digits, typographic spaces and dashes, and
/// invisible characters hide nothing. `None` if it is passed over.
fn plain_byte(character: char) -> Option<u8> {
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

fn plain(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() { text.as_bytes().into() } else { text.chars().filter_map(plain_byte).collect() }
}

fn search(plain: &[u8], kind: Pii) -> Vec<Range<usize>> {
    match kind {
        Pii::Email => words::emails(plain),
        Pii::Iban => words::ibans(plain),
        Pii::Card => digits::cards(plain),
        Pii::Phone => digits::phones(plain),
        // What cannot be searched for cannot be ruled out.
        _ => std::iter::once(0..plain.len()).collect(),
    }
}

/// Those of `kinds` that `text` holds.
pub(crate) fn kinds_in(text: &str, kinds: &[Pii]) -> Vec<Pii> {
    let plain = plain(text);
    kinds.iter().copied().filter(|&kind| !search(&plain, kind).is_empty()).collect()
}

/// `text` with each secret, and each value of one of `kinds`, replaced by a mark such as `[iban]`.
pub(crate) fn mask<'a>(text: &'a str, kinds: &[Pii]) -> Cow<'a, str> {
    let plain = plain(text);
    let mut found: Vec<(Range<usize>, &str)> =
        secrets::secrets(&plain).into_iter().map(|span| (span, "secret")).collect();
    for &kind in kinds {
        found.extend(search(&plain, kind).into_iter().map(|span| (span, kind.as_str())));
    }
    if found.is_empty() {
        return text.into();
    }
    found.sort_by_key(|(span, _)| span.start);
    let mut found = found.into_iter().peekable();
    let (mut masked, mut position, mut hidden_until) = (String::new(), 0, 0);
    for character in text.chars() {
        let counts = plain_byte(character).is_some();
        while let Some((span, name)) = found.next_if(|(span, _)| counts && span.start == position) {
            if position >= hidden_until {
                masked.extend(["[", name, "]"]);
            }
            hidden_until = hidden_until.max(span.end);
        }
        if position >= hidden_until {
            masked.push(character);
        }
        position += usize::from(counts);
    }
    masked.into()
}

/// How many bytes at the start of `bytes` pass `test`.
fn leading<'a>(bytes: impl IntoIterator<Item = &'a u8>, test: impl Fn(u8) -> bool) -> usize {
    bytes.into_iter().take_while(|&&byte| test(byte)).count()
}
