//! Here-documents within a word, as in `"$(cat <<'EOF' … EOF)"`.
//!
//! The word parser takes the brackets and quotes in their text for syntax, and a commit message has odd ones.
//! So those are hidden from it, and put back when the substitution itself is parsed.

use brush_parser::ParserOptions;
use brush_parser::word::{self, WordPiece, WordPieceWithSource};

const SYNTAX: [char; 8] = ['(', ')', '\'', '"', '`', '#', '\\', '$'];
/// One byte each, like what they stand for, so that offsets hold.
const PLACEHOLDERS: [char; 8] = ['\x10', '\x11', '\x12', '\x13', '\x14', '\x15', '\x16', '\x17'];

/// The pieces of a word, or `None` if it cannot be read.
pub(super) fn parse_word(written: &str) -> Option<Vec<WordPieceWithSource>> {
    let parse = |text: &str| word::parse(text, &ParserOptions::default()).ok();
    let hidden = (written.contains("<<") && !written.contains(PLACEHOLDERS)).then(|| hide_documents(written));
    let pieces = hidden
        .and_then(|hidden| parse(&hidden))
        .and_then(|mut pieces| restore_documents(&mut pieces).then_some(pieces));
    pieces.or_else(|| parse(written))
}

fn swapped(text: &str, from: [char; 8], to: [char; 8]) -> String {
    text.chars()
        .map(|character| from.iter().position(|&one| one == character).map_or(character, |at| to[at]))
        .collect()
}

fn hide_documents(written: &str) -> String {
    let (mut hidden, mut delimiter) = (String::new(), None::<String>);
    for line in written.split_inclusive('\n') {
        if delimiter.as_deref().is_some_and(|delimiter| line.trim() != delimiter) {
            hidden += &swapped(line, SYNTAX, PLACEHOLDERS);
            continue;
        }
        let word = line
            .split_once("<<")
            .and_then(|(_, after)| after.trim_start_matches('-').split_whitespace().next());
        delimiter =
            word.filter(|word| !word.starts_with('<')).map(|word| word.replace(['\'', '"', '\\'], ""));
        hidden += line;
    }
    hidden
}

/// Gives `false` if something was hidden outside a substitution, where it was no here-document.
fn restore_documents(pieces: &mut [WordPieceWithSource]) -> bool {
    pieces.iter_mut().all(|WordPieceWithSource { piece, .. }| match piece {
        WordPiece::CommandSubstitution(text) => {
            *text = swapped(text, PLACEHOLDERS, SYNTAX);
            true
        }
        WordPiece::DoubleQuotedSequence(inner) => restore_documents(inner),
        WordPiece::Text(text) | WordPiece::SingleQuotedText(text) | WordPiece::EscapeSequence(text) => {
            !text.contains(PLACEHOLDERS)
        }
        _ => false,
    })
}

/// Whether a text may have a here-document such as `<<''`, on which the tokenizer can loop for ever.
pub(super) fn has_empty_delimiter(text: &str) -> bool {
    text.split("<<").skip(1).filter(|after| !after.starts_with('<')).any(|after| {
        let word = after.trim_start_matches('-').trim_start_matches([' ', '\t']);
        let is_nothing =
            |rest: &str| ["''", "\"\"", "\\\n"].into_iter().any(|nothing| rest.starts_with(nothing));
        let mut rest = word;
        while is_nothing(rest) {
            rest = &rest[2..];
        }
        rest.len() < word.len()
            && !rest.starts_with(|first: char| !first.is_whitespace() && !";&|<>()$`".contains(first))
    })
}
