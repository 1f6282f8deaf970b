//! Characters that do not look like what they are.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// `text` with control characters, line breaks, bidi controls and other invisible characters
/// written as escapes, so that it is safe to show on one line of a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// The start of `text`, short enough to quote in a message.
pub(crate) fn abridged(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

pub(crate) fn needs_escape(character: char) -> bool {
    is_invisible(character) || is_bidi_control(character) || matches!(character, '\u{2028}' | '\u{2029}')
}

pub(crate) fn is_bidi_control(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180e}' | '\u{200b}'
                | '\u{2060}'..='\u{2065}' | '\u{206a}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{feff}'
                | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e007f}'
        )
}

/// The first character of `name` that takes no room on screen, and its offset.
pub(crate) fn first_invisible(name: &str) -> Option<(usize, char)> {
    let mut previous = ' ';
    name.char_indices().find(|&(_, character)| {
        // Joiners and variation selectors are ordinary spelling in Persian, Indic scripts and emoji.
        let shapes = matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
        let follows_plain_letter = std::mem::replace(&mut previous, character) < '\u{590}';
        is_invisible(character) || (shapes && follows_plain_letter)
    })
}

pub(crate) fn is_typographic_quote(character: char) -> bool {
    matches!(character, '‘'..='‟' | '«' | '»' | '‹' | '›' | '＂')
}

/// The first character at or after `from` that makes an editor show other lines than the lexer sees.
pub(crate) fn next_hidden(text: &str, mut from: usize) -> Option<(usize, char)> {
    let bytes = text.as_bytes();
    loop {
        // These are the first bytes of all such characters.
        from += bytes[from..].iter().position(|byte| matches!(byte, b'\r' | 0xc2 | 0xd8 | 0xe2))?;
        let character = text[from..].chars().next()?;
        let is_hidden = match character {
            '\r' => bytes.get(from + 1) != Some(&b'\n'),
            '\u{85}' | '\u{2028}' | '\u{2029}' => true,
            _ => is_bidi_control(character),
        };
        if is_hidden {
            return Some((from, character));
        }
        from += character.len_utf8();
    }
}

/// `text` in Unicode NFC.
pub(crate) fn normalized(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return text;
    }
    Cow::Owned(text.nfc().collect())
}
