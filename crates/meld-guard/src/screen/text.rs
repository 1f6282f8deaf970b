//! Finding and masking within one text.

use std::borrow::Cow;
use std::ops::Range;

use ddic_engine::Pii;

use super::plain::{plain, plain_byte};
use super::{digits, secrets, words};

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
