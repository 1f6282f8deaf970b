//! Mail addresses and IBANs.

use std::ops::Range;

use iban::Iban;

use super::plain::{OTHER_LETTER, leading};

/// Endings that make `logo@2x.png` a file.
const PICTURES: [&[u8]; 6] = [b"png", b"jpg", b"jpeg", b"gif", b"svg", b"webp"];
const IBAN_LENGTHS: Range<usize> = 15..35;
/// The most separators in a row within one value.
const WIDEST_GAP: usize = 3;

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == OTHER_LETTER
}

pub(super) fn emails(text: &[u8]) -> Vec<Range<usize>> {
    let signs = text.iter().enumerate().filter(|&(_, &byte)| byte == b'@');
    signs.filter_map(|(sign, _)| email_around(text, sign)).collect()
}

fn email_around(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let is_in_label = |byte: u8| is_letter(byte) || byte.is_ascii_digit() || byte == b'-';
    let local = leading(text[..sign].iter().rev(), |byte| is_in_label(byte) || b"._%+'".contains(&byte));
    let domain = &text[sign + 1..];
    let domain = &domain[..leading(domain, |byte| is_in_label(byte) || byte == b'.')];
    // The address ends with the last label that could be a top-level domain.
    let (mut start, mut end) = (0, None);
    for label in domain.split(|&byte| byte == b'.').take_while(|label| !label.is_empty()) {
        let letters = leading(label, is_letter);
        if start > 0 && letters >= 2 && !PICTURES.iter().any(|ending| label.eq_ignore_ascii_case(ending)) {
            end = Some(start + label.len());
        }
        start += label.len() + 1;
    }
    if local > 0 { Some(sign - local..sign + 1 + end?) } else { None }
}

pub(super) fn ibans(text: &[u8]) -> Vec<Range<usize>> {
    let pairs = text.windows(2).enumerate().filter(|(_, pair)| pair.iter().all(u8::is_ascii_alphabetic));
    pairs.filter_map(|(start, _)| iban_at(text, start)).collect()
}

fn iban_at(text: &[u8], start: usize) -> Option<Range<usize>> {
    let is_gap = |byte: u8| byte.is_ascii_whitespace() || b"-._/".contains(&byte);
    let starts_a_word = !text[..start].last().is_some_and(u8::is_ascii_alphanumeric);
    let mut compact = [0; IBAN_LENGTHS.end];
    let (mut end, mut digits) = (start, 0);
    for length in 1..IBAN_LENGTHS.end {
        end += leading(text[end..].iter().take(WIDEST_GAP), is_gap);
        let byte = text.get(end).filter(|byte| byte.is_ascii_alphanumeric())?;
        if matches!(length, 3 | 4) && !byte.is_ascii_digit() {
            return None;
        }
        compact[length - 1] = byte.to_ascii_uppercase();
        digits += usize::from(byte.is_ascii_digit());
        end += 1;
        // Within a word, a few letters and a right checksum turn up by chance in encoded data.
        let could_be = IBAN_LENGTHS.contains(&length)
            && !text.get(end).is_some_and(u8::is_ascii_digit)
            && (starts_a_word || digits >= 12);
        if could_be && str::from_utf8(&compact[..length]).is_ok_and(|iban| iban.parse::<Iban>().is_ok()) {
            return Some(start..end);
        }
    }
    None
}
