//! Card and phone numbers, which people write as groups of digits.

use std::ops::Range;

use super::plain::leading;

/// The most separators in a row within one number.
const WIDEST_GAP: usize = 3;
const MAX_CARD_LENGTH: usize = 19;
const MAX_PHONE_LENGTH: usize = 15;

type Group = Range<usize>;

/// Calls `visit` with each series of digit groups that only short runs of `separators` divide.
fn series(text: &[u8], separators: &[u8], mut visit: impl FnMut(&[Group])) {
    let mut groups: Vec<Group> = Vec::new();
    let mut position = 0;
    while let Some(skipped) = text[position..].iter().position(u8::is_ascii_digit) {
        let gap = &text[position..position + skipped];
        if !groups.is_empty() && (gap.len() > WIDEST_GAP || !gap.iter().all(|byte| separators.contains(byte)))
        {
            visit(&groups);
            groups.clear();
        }
        let start = position + skipped;
        position = start + leading(&text[start..], |byte| byte.is_ascii_digit());
        groups.push(start..position);
    }
    if !groups.is_empty() {
        visit(&groups);
    }
}

fn span(groups: &[Group]) -> Range<usize> {
    groups[0].start..groups[groups.len() - 1].end
}

/// Each start of `groups` that has at most `most` digits, with its count of digits.
fn starts(groups: &[Group], most: usize) -> impl Iterator<Item = (&[Group], usize)> {
    let counted = groups.iter().enumerate().scan(0, |digits, (last, group)| {
        *digits += group.len();
        Some((&groups[..=last], *digits))
    });
    counted.take_while(move |&(_, digits)| digits <= most)
}

fn is_decimal(text: &[u8], groups: &[Group]) -> bool {
    matches!(groups, [whole, fraction] if &text[whole.end..fraction.start] == b".")
}

pub(super) fn cards(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    series(text, b" \t\r\n-._/", |groups| {
        if is_decimal(text, groups) {
            return;
        }
        for first in 0..groups.len() {
            for (part, digits) in
                starts(&groups[first..], MAX_CARD_LENGTH).filter(|&(_, digits)| digits >= 13)
            {
                // Within a longer series only the usual blocks count, or any table of numbers would hold a card.
                let is_in_blocks = part[..part.len() - 1].iter().all(|group| group.len() >= 4);
                let written = &text[span(part)];
                if (part.len() == groups.len() || is_in_blocks && !is_decimal(text, part))
                    && has_issuer(written, digits)
                    && str::from_utf8(written).is_ok_and(luhn::valid)
                {
                    found.push(span(part));
                }
            }
        }
    });
    found
}

/// Whether a card network gives out numbers of this start and length. One number in ten passes the
/// checksum, so this is what tells cards from timestamps and serial numbers.
fn has_issuer(written: &[u8], length: usize) -> bool {
    let start = written.iter().filter(|byte| byte.is_ascii_digit()).take(2);
    match start.fold(0, |start, digit| start * 10 + (digit - b'0')) {
        22..=27 | 51..=55 => length == 16,
        34 | 37 => length == 15,
        30 | 36 | 38 | 39 => length >= 14,
        40..=49 => matches!(length, 13 | 16 | 19),
        35 | 50 | 56..=69 | 81 | 82 => length >= 16,
        _ => false,
    }
}

pub(super) fn phones(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    series(text, b" -./()", |groups| {
        found.extend((0..groups.len()).filter_map(|first| phone_at(text, groups, first)));
    });
    found
}

fn phone_at(text: &[u8], series: &[Group], first: usize) -> Option<Range<usize>> {
    let groups = &series[first..];
    let before = &text[..groups[0].start];
    if let [.., b'+'] | [.., b'+', b' ' | b'('] = before
        && let Some(plus) = before.iter().rposition(|&byte| byte == b'+')
        && !text[..plus]
            .trim_ascii_end()
            .last()
            .is_some_and(|byte| byte.is_ascii_digit() && plus + 1 < before.len())
        && let Some((part, 8..)) = starts(groups, MAX_PHONE_LENGTH + 1).last()
        && text[part[0].start] != b'0'
        && !is_decimal(text, part)
    {
        return Some(plus..span(part).end);
    }
    let continues_a_value = match first.checked_sub(1) {
        // An account number or a large amount goes on in blocks of one size.
        Some(previous) => {
            let is_in_blocks = matches!(&series[previous..], [one, two, three, ..]
                if one.len() == two.len() && two.len() == three.len() && matches!(one.len(), 3 | 4));
            is_in_blocks || !text[series[previous].end..groups[0].start].contains(&b' ')
        }
        None => matches!(before, [.., letter, b'-' | b'_'] | [.., letter] if letter.is_ascii_alphabetic()),
    };
    if continues_a_value {
        return None;
    }
    // A number ends with its series, or where a space and a start of another number follow.
    let is_whole = |part: &[Group]| {
        groups.get(part.len()).is_none_or(|next| {
            text[span(part).end..next.start].contains(&b' ')
                && (text[next.start] == b'0' && next.len() != 4 || is_trunk(text, next))
        })
    };
    let fitting = starts(groups, MAX_PHONE_LENGTH + 2).filter(|&(part, digits)| {
        is_north_american(text, part, groups.get(part.len()))
            || is_whole(part) && is_dialled(text, part, digits)
    });
    let found = span(fitting.last()?.0);
    Some(found.start - usize::from(before.ends_with(b"("))..found.end)
}

/// Whether a group starts like a German mobile number, whose four digits could also be a block.
fn is_trunk(text: &[u8], group: &Group) -> bool {
    matches!(text[group.clone()], [b'0', b'1', b'5'..=b'7', _])
}

/// `415-555-2671`, with or without a leading 1.
fn is_north_american(text: &[u8], groups: &[Group], next: Option<&Group>) -> bool {
    let groups = if &text[groups[0].clone()] == b"1" { &groups[1..] } else { groups };
    matches!(groups, [area, exchange, line]
        if (area.len(), exchange.len(), line.len()) == (3, 3, 4)
            && text[area.start] >= b'2'
            && next.is_none_or(|next| text[line.end..next.start].contains(&b' ')))
}

/// A number that starts with `00` for abroad or `0` for another area.
fn is_dialled(text: &[u8], groups: &[Group], digits: usize) -> bool {
    let lengths = || groups.iter().map(Range::len);
    match text[groups[0].clone()] {
        [b'0', b'0', b'1'..=b'9', ..] => digits >= 12 && !lengths().all(|length| length == 4),
        [b'0', b'1'..=b'9'] => {
            digits == 10 && (lengths().all(|length| length == 2) || lengths().eq([2, 4, 4]))
        }
        [b'0', b'1'..=b'9', ..] => {
            let is_postal_code = lengths().eq([5, 4]) && text[groups[0].end] == b'-';
            let fewest = if groups.len() == 1 { 10 } else { 8 };
            (fewest..=13).contains(&digits) && !is_postal_code
        }
        _ => false,
    }
}
