//! Writing JSON that is safe to show on a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Writes `value` as one line of JSON, with its line break.
///
/// Besides what JSON demands, it escapes every character that could steer a terminal, break the line
/// or reorder it. The JSON reads back the same.
///
/// # Errors
///
/// When `output` fails, or `value` has no JSON form.
pub fn write_line(mut output: impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut output, Escaping))?;
    output.write_all(b"\n")
}

/// What [`write_line`] writes, without the line break.
///
/// # Errors
///
/// When `value` has no JSON form, which never holds for a [`Json`](crate::Json).
pub fn to_string(value: &(impl Serialize + ?Sized)) -> io::Result<String> {
    let mut bytes = Vec::new();
    write_line(&mut bytes, value)?;
    bytes.pop();
    String::from_utf8(bytes).map_err(io::Error::other)
}

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, output: &mut W, text: &str) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return output.write_all(text.as_bytes());
        }
        let mut written = 0;
        for (start, character) in text.char_indices().filter(|&(_, character)| is_unsafe(character)) {
            write!(output, "{}\\u{:04x}", &text[written..start], u32::from(character))?;
            written = start + character.len_utf8();
        }
        output.write_all(&text.as_bytes()[written..])
    }

    /// In valid JSON a raw line break is only spacing, and an unsafe character stands only in a string.
    fn write_raw_fragment<W: Write + ?Sized>(&mut self, output: &mut W, json: &str) -> io::Result<()> {
        json.split(['\n', '\r', '\t']).try_for_each(|part| self.write_string_fragment(output, part))
    }
}

fn is_unsafe(character: char) -> bool {
    matches!(
        character,
        '\u{7f}'..='\u{9f}' | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}
