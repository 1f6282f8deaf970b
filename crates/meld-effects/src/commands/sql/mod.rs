//! From the text that a database's client is given to its statements, and the client's own commands among them.

mod statement;

use std::collections::HashSet;

use sqlparser::dialect::{Dialect, GenericDialect, dialect_from_str};
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::text::{ANY_TEXT, RANDOM, has_gap};

/// A longer text is unknown.
pub(super) const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// Its verb, the kind of thing that it acts on, and that thing's name.
    Statement(String, String, String),
    /// The client is told to go on with this file.
    File(String),
    Unknown,
}

/// Each part once.
pub(super) fn parts(language: &str, text: &str) -> Vec<Part> {
    let text = with_backslashes(text).replace(crate::text::PRINTED_ID, "0").replace(RANDOM, "0");
    if text.len() > MAX_BYTES || has_gap(&text) {
        return vec![Part::Unknown];
    }
    let dialect = dialect_from_str(language).unwrap_or_else(|| Box::new(GenericDialect));
    let read = std::panic::AssertUnwindSafe(|| read(language, &*dialect, &without_rows(&text)));
    let mut parts = std::panic::catch_unwind(read).ok().flatten().unwrap_or_else(|| vec![Part::Unknown]);
    let mut seen = HashSet::new();
    parts.retain(|part| seen.insert(part.clone()));
    parts
}

/// Shells differ on what `echo` makes of a backslash, so it comes as a gap. Before these it can only be psql's.
fn with_backslashes(text: &str) -> String {
    let is_listing =
        |name: &str| ["d", "dt", "di", "dn", "du", "dv", "dx", "l"].contains(&name.trim_end_matches('+'));
    match text.strip_prefix(ANY_TEXT) {
        Some(rest) if rest.split_whitespace().next().is_some_and(is_listing) => format!("\\{rest}"),
        _ => text.to_owned(),
    }
}

/// Leaves out the data that follows `COPY … FROM stdin;` in a dump.
fn without_rows(text: &str) -> String {
    let mut is_data = false;
    let is_statement = |line: &&str| {
        let was_data = is_data;
        let line = line.trim_end();
        is_data = if was_data {
            line != "\\."
        } else {
            line.starts_with("COPY ") && line.ends_with(" FROM stdin;")
        };
        !was_data
    };
    text.split_inclusive('\n').filter(is_statement).collect()
}

fn ends_line(token: &Token) -> bool {
    matches!(token, Token::Whitespace(Whitespace::Newline | Whitespace::SingleLineComment { .. }))
}

fn read(language: &str, dialect: &dyn Dialect, text: &str) -> Option<Vec<Part>> {
    let mut tokens = Tokenizer::new(dialect, text).tokenize().ok()?.into_iter().peekable();
    let (mut parts, mut sql, mut is_at_start) = (Vec::new(), Vec::new(), true);
    while let Some(token) = tokens.next() {
        let is_source = matches!(&token, Token::Word(word) if word.value.eq_ignore_ascii_case("source"));
        let is_command = token == Token::Backslash || is_at_start && (token == Token::Period || is_source);
        if !is_command {
            is_at_start = token == Token::SemiColon || is_at_start && matches!(token, Token::Whitespace(_));
            sql.push(token);
            continue;
        }
        // In MySQL's client, SQL goes on right after `\G` and its like.
        let is_one_word =
            language == "mysql" && token == Token::Backslash && tokens.peek() != Some(&Token::Period);
        let mut line = if is_source { token.to_string() } else { String::new() };
        while let Some(token) =
            tokens.next_if(|next| !ends_line(next) && ![Token::Backslash, Token::SemiColon].contains(next))
        {
            line += &token.to_string();
            if is_one_word {
                break;
            }
        }
        if line.is_empty() && tokens.next_if_eq(&Token::Backslash).is_none() && token != Token::Backslash {
            return None;
        }
        parts.extend(statement::all(dialect, &std::mem::take(&mut sql)));
        parts.extend(client_command(&line, token == Token::Period));
        is_at_start = true;
    }
    parts.extend(statement::all(dialect, &sql));
    Some(parts)
}

/// `line` is what follows the backslash or the dot. Most such commands only show or set something.
fn client_command(line: &str, is_dotted: bool) -> Option<Part> {
    let (name, argument) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    // SQLite takes the start of a name for all of it.
    let is = |whole: &str| {
        if is_dotted { name.len() > 1 && whole.starts_with(name) } else { name.eq_ignore_ascii_case(whole) }
    };
    if ["i", "include", ".", "source", "read"]
        .into_iter()
        .any(|whole| is(whole) && (!is_dotted || whole == "read"))
    {
        return Some(Part::File(argument.trim().trim_matches(['\'', '"']).to_owned()));
    }
    if is_dotted && is("restore") {
        return Some(Part::Statement("drop".to_owned(), "database".to_owned(), String::new()));
    }
    // These run a shell, or statements that are not in sight.
    let hides = if is_dotted {
        is("system") || is("shell") || is("cd")
    } else {
        name.starts_with('!')
            || line.contains('`')
            || ["gexec", "ir", "include_relative", "cd"].into_iter().any(is)
    };
    (hides || is("open") && argument.contains("-new")).then_some(Part::Unknown)
}
