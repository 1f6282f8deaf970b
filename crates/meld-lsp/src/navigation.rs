//! Definitions, references and symbols.

use std::collections::HashSet;

use meld_syntax::{FileId, Span, printable};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::index::{Space, Statement, Word};
use crate::shapes::is_rule;
use crate::slot::Slot;

/// The slots that introduce a thing, the most telling first.
const DEFINING: [Slot; 8] = [
    Slot::Definition,
    Slot::Id,
    Slot::Binding,
    Slot::Ranked,
    Slot::Child,
    Slot::Signed,
    Slot::ParameterDeclaration,
    Slot::Parent,
];

/// The most symbols in one answer to a search. The editor asks again as the query grows.
const MOST_FOUND: usize = 500;

/// The protocol's `SymbolKind`s.
const NAMESPACE: u8 = 3;
const CLASS: u8 = 5;
const PROPERTY: u8 = 7;
const FUNCTION: u8 = 12;
const BOOLEAN: u8 = 17;
const KEY: u8 = 20;

pub(crate) fn definition(analysis: &Analysis, word: &Word) -> Value {
    definitions(analysis, word).into_iter().map(|span| analysis.location(span)).collect()
}

pub(crate) fn references(analysis: &Analysis, word: &Word, with_definitions: bool) -> Value {
    let (_, uses) = analysis.index().uses(word, &analysis.vocabulary);
    let left_out: HashSet<Span> =
        if with_definitions { HashSet::new() } else { declarations(&uses).collect() };
    uses.iter()
        .filter(|word| !left_out.contains(&word.span))
        .map(|word| analysis.location(word.span))
        .collect()
}

/// MELD needs no declarations, so a name that has none is defined by its first use.
fn definitions(analysis: &Analysis, word: &Word) -> Vec<Span> {
    match analysis.index().uses(word, &analysis.vocabulary) {
        (Space::Keyword, _) => Vec::new(),
        (Space::Setting, _) => analysis
            .settings
            .get(analysis.index().text(word))
            .map(|setting| setting.span())
            .into_iter()
            .collect(),
        (_, uses) => match declarations(&uses).collect::<Vec<Span>>() {
            none if none.is_empty() => uses.iter().take(1).map(|word| word.span).collect(),
            spans => spans,
        },
    }
}

/// Each edge from a name defines it. Of any other kind of declaration, the first does.
fn declarations(uses: &[&Word]) -> impl Iterator<Item = Span> {
    let best = DEFINING.into_iter().find(|&slot| uses.iter().any(|word| word.slot == slot));
    let most = if matches!(best, Some(Slot::Child | Slot::ParameterDeclaration)) { usize::MAX } else { 1 };
    uses.iter().filter(move |word| Some(word.slot) == best).take(most).map(|word| word.span)
}

/// A symbol for each form of a file.
pub(crate) fn outline(analysis: &Analysis, file: FileId, is_hierarchical: bool) -> Value {
    let index = analysis.index();
    let symbol = |statement: &Statement| {
        let words = index.words_of(statement);
        let head = words.first()?;
        let named = |slots: &[Slot]| words.iter().find(|word| slots.contains(&word.slot));
        let (subject, kind) = match statement.form {
            Some(form) if is_rule(form) => (named(&[Slot::Id]), FUNCTION),
            Some(form) if form.name == "define" => (named(&[Slot::Definition]), FUNCTION),
            Some(form) if matches!(form.name, "expect" | "scenario") => (None, BOOLEAN),
            Some(form) if form.has_no_effect() => return None,
            _ => named(&[Slot::Child]).map_or((None, PROPERTY), |child| (Some(child), CLASS)),
        };
        let summary = summary(analysis.sources().text(statement.span));
        let name = subject.map_or(summary.clone(), |word| shown(analysis, word));
        Some(if is_hierarchical {
            json!({
                "name": name,
                "detail": if subject.is_some() { summary } else { String::new() },
                "kind": kind,
                "range": analysis.range(statement.span),
                "selectionRange": analysis.range(subject.unwrap_or(head).span),
            })
        } else {
            json!({ "name": name, "kind": kind, "location": analysis.location(statement.span) })
        })
    };
    index.statements.iter().filter(|statement| statement.span.file == file).filter_map(symbol).collect()
}

/// The names, codes, ids and definitions that hold `query` in any case, each where it is defined.
pub(crate) fn search(analysis: &Analysis, query: &str) -> Vec<Value> {
    let (index, query) = (analysis.index(), query.to_lowercase());
    let rank = |word: &Word| DEFINING.iter().position(|&slot| slot == word.slot).unwrap_or(DEFINING.len());
    let mut found: Vec<(&str, u8, &Word)> = Vec::new();
    for word in index.words.iter().filter(|word| index.text(word).to_lowercase().contains(&query)) {
        let kind = match word.slot {
            Slot::Child | Slot::Parent | Slot::Signed | Slot::Role | Slot::Action => CLASS,
            Slot::Code | Slot::Ranked => NAMESPACE,
            Slot::Id => KEY,
            Slot::Definition => FUNCTION,
            _ => continue,
        };
        found.push((index.text(word), kind, word));
    }
    found.sort_by_key(|&(text, kind, word)| (text.len(), text, kind, rank(word)));
    found.dedup_by_key(|&mut (text, kind, _)| (text, kind));
    let symbol = |&(_, kind, word): &(&str, u8, &Word)| json!({ "name": shown(analysis, word), "kind": kind, "location": analysis.location(word.span) });
    found.iter().take(MOST_FOUND).map(symbol).collect()
}

/// As it is written, since the protocol allows no empty name.
fn shown(analysis: &Analysis, word: &Word) -> String {
    summary(analysis.sources().text(word.span))
}

/// The start of a form, on one line.
pub(crate) fn summary(text: &str) -> String {
    const LONGEST: usize = 160;
    let start = &text[..text.floor_char_boundary(LONGEST)];
    let words: Vec<&str> = start.split_whitespace().collect();
    format!("{}{}", printable(&words.join(" ")), if start.len() < text.len() { "…" } else { "" })
}
