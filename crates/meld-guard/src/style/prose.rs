//! The paragraphs and sentences of a Markdown text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;

/// Short forms that a capital or a number often follows. Unicode's rules would end a sentence there.
const ABBREVIATIONS: &[&str] = &[
    "abs", "approx", "bspw", "bzgl", "bzw", "ca", "cf", "d.h", "dr", "e.g", "evtl", "fig", "fr", "gem",
    "ggf", "hr", "i.e", "inkl", "mio", "mr", "mrd", "mrs", "ms", "nr", "prof", "sog", "st", "str", "tel",
    "u.a", "u.s", "vgl", "vs", "z.b", "zzgl",
];
/// Words that make the number before them an ordinal.
const COUNTED: &[&str] = &[
    "Januar",
    "Februar",
    "März",
    "April",
    "Mai",
    "Juni",
    "Juli",
    "August",
    "September",
    "Oktober",
    "November",
    "Dezember",
    "Quartal",
    "Jahrhundert",
];
/// Words that make the number after them an ordinal.
const ARTICLES: &[&str] = &["am", "im", "vom", "zum", "zur", "beim", "der", "den", "dem", "des"];
/// Stands for inline code, which counts as one short word.
const CODE: &str = "Code";

/// The paragraphs that have words. A list item is one; code, HTML, headings and tables are none.
pub(super) fn paragraphs(markdown: &str) -> Vec<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut paragraphs, mut current, mut is_prose) = (Vec::new(), String::new(), true);
    for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
        match event {
            Event::Text(text) if is_prose => current.push_str(&text),
            Event::Code(_) if is_prose => current.push_str(CODE),
            Event::SoftBreak | Event::HardBreak => current.push(' '),
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::Table(_) | Tag::MetadataBlock(_)) => {
                is_prose = false;
            }
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::Table | TagEnd::MetadataBlock(_)) => {
                is_prose = true;
            }
            Event::Start(Tag::Paragraph | Tag::Item) | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                let paragraph = std::mem::take(&mut current);
                if words(&paragraph).next().is_some() {
                    paragraphs.push(paragraph);
                }
            }
            _ => {}
        }
    }
    paragraphs
}

/// What stands between spaces or long dashes and has a letter or digit, without its outer punctuation.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || character == '—')
        .map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()))
        .filter(|word| !word.is_empty())
}

pub(super) fn sentences(paragraph: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (offset, piece) in paragraph.split_sentence_bound_indices() {
        let end = offset + piece.len();
        if end == paragraph.len() || ends_a_sentence(&paragraph[start..end], &paragraph[end..]) {
            sentences.push(paragraph[start..end].trim());
            start = end;
        }
    }
    sentences.retain(|sentence| words(sentence).next().is_some());
    sentences
}

fn ends_a_sentence(before: &str, after: &str) -> bool {
    // A question mark within a link, say.
    if !before.ends_with(char::is_whitespace) && before.ends_with(['?', '!']) {
        return false;
    }
    let Some(before) = before.trim_end().strip_suffix('.') else { return true };
    // Only the ends matter, and a text without spaces must not be read again at each full stop.
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(32))..];
    let after = &after[..after.floor_char_boundary(32)];
    let mut earlier =
        before.split_whitespace().rev().map(|word| word.trim_start_matches(['(', '"', '„', '“']));
    let (last, previous) = (earlier.next().unwrap_or_default(), earlier.next().unwrap_or_default());
    let is_among = |word: &str, list: &[&str]| list.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_letter = |word: &str| word.chars().count() == 1 && word.chars().all(char::is_alphabetic);
    let is_initial = |word: &str| word.strip_suffix('.').is_some_and(is_letter);

    let is_spaced_short_form =
        is_letter(last) && (is_initial(previous) || after.split_whitespace().next().is_some_and(is_initial));
    let is_ordinal = last.len() <= 2
        && last.parse::<u8>().is_ok()
        && (is_among(previous, ARTICLES) || words(after).next().is_some_and(|next| COUNTED.contains(&next)));
    !(is_among(last, ABBREVIATIONS) || is_spaced_short_form || is_ordinal)
}
