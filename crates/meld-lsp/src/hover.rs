//! What the editor shows for the word under the cursor.

use std::collections::HashSet;

use ddic_engine::Quoted;
use meld_author::Kind;
use meld_syntax::printable;
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::index::{Space, Statement, Word};
use crate::navigation::summary;
use crate::shapes::{self, is_rule};
use crate::slot::Slot;

/// The most names, and the most forms, in one list.
const MOST_SHOWN: usize = 20;

/// The answer is one block of code, in which no name can be taken for a link or for markup.
pub(crate) fn hover(analysis: &Analysis, word: &Word, as_markdown: bool) -> Value {
    let index = analysis.index();
    let (text, (space, uses)) = (index.text(word), index.uses(word, &analysis.vocabulary));
    let statements = || uses.iter().map(|word| index.statement(word));
    let titled = |what: &str, heading: &str| {
        [vec![format!("{} ; {what}", Quoted(text))], listing(analysis, heading, statements())].concat()
    };
    let lines = match space {
        Space::Name => name(analysis, text, &uses),
        Space::Code => titled("a code of conduct", "rank and rules"),
        Space::Time => titled("a time", "used in"),
        Space::Id(_) => titled("the id of a rule", "used in"),
        Space::Parameter => titled("a parameter", "used in"),
        Space::ContextKey => titled("a key of the context", "used in"),
        Space::Setting => match analysis.settings.get(text) {
            Some(setting) => vec![
                format!("{text} ; a setting, from {}", analysis.place(setting.span())),
                summary(&setting.to_value().to_string()),
            ],
            None => return Value::Null,
        },
        Space::Table => titled("a table of records", "used in"),
        Space::Definition => {
            let (defining, using): (Vec<&Word>, Vec<&Word>) =
                uses.iter().partition(|word| word.slot == Slot::Definition);
            let Some(span) = defining.first().map(|word| index.statement(word).span) else {
                return Value::Null;
            };
            let lines = analysis.sources().text(span).lines().take(MOST_SHOWN).map(str::to_owned);
            let used = listing(analysis, "used in", using.iter().map(|word| index.statement(word)));
            [format!("; a definition, from {}", analysis.place(span))]
                .into_iter()
                .chain(lines)
                .chain(used)
                .collect()
        }
        Space::Variable(..) => return Value::Null,
        Space::Keyword => match shape(index.statement(word), word.slot, text) {
            Some(shape) => vec![shape],
            None => return Value::Null,
        },
    };
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    let text = lines.join("\n");
    let contents = if as_markdown {
        let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        json!({ "kind": "markdown", "value": format!("{fence}meld\n{text}\n{fence}") })
    } else {
        json!({ "kind": "plaintext", "value": text })
    };
    json!({ "contents": contents, "range": analysis.range(word.span) })
}

fn shape(statement: &Statement, slot: Slot, text: &str) -> Option<String> {
    let note = if statement.form?.has_no_effect() { " ; changes no verdict" } else { "" };
    let shape = match slot {
        Slot::Option(owner) => shapes::named(owner)?,
        Slot::Head => statement.form.map(|form| (form.name, form.arguments))?,
        _ => shapes::named(text)?,
    };
    Some(shapes::written(shape) + note)
}

fn name(analysis: &Analysis, text: &str, uses: &[&Word]) -> Vec<String> {
    let (index, vocabulary) = (analysis.index(), &analysis.vocabulary);
    let kinds = vocabulary.kinds(text).into_iter().map(|kind| match kind {
        Kind::Role => "role, ",
        Kind::Action => "action, ",
        Kind::Value => "value, ",
    });
    let depth = vocabulary.depth(text).map_or("under a cycle".to_owned(), |depth| format!("depth {depth}"));
    let mut lines = vec![format!("{} ; {}{depth}", Quoted(text), kinds.collect::<String>())];

    let ancestors = vocabulary.ancestors(text);
    let parameters = vocabulary.parameters(text).iter();
    let parameters: Vec<String> = parameters.map(|each| format!("{} ({})", each.name, each.kind)).collect();
    lines.extend(enumeration("ancestors", &ancestors));
    lines.extend(enumeration("descendants", &vocabulary.descendants(text)));
    lines.extend(enumeration("parameters", &parameters));

    let is_norm = |statement: &&Statement| statement.form.is_some_and(is_rule);
    lines.extend(listing(analysis, "rules", uses.iter().map(|word| index.statement(word)).filter(is_norm)));
    let ancestors: HashSet<&str> = ancestors.into_iter().collect();
    let is_ancestor =
        |word: &&Word| index.space(word) == Some(Space::Name) && ancestors.contains(index.text(word));
    let inherited = index.words.iter().filter(is_ancestor).map(|word| index.statement(word));
    lines.extend(listing(analysis, "inherited rules", inherited.filter(is_norm)));
    lines
}

fn enumeration(heading: &str, items: &[impl AsRef<str>]) -> Option<String> {
    let mut shown: Vec<String> = items.iter().take(MOST_SHOWN).map(|item| summary(item.as_ref())).collect();
    shown.extend(remainder(items.len()));
    (!items.is_empty()).then(|| format!("; {heading}: {}", shown.join(", ")))
}

fn listing<'a>(
    analysis: &Analysis,
    heading: &str,
    statements: impl Iterator<Item = &'a Statement>,
) -> Vec<String> {
    let mut spans: Vec<_> = statements.map(|statement| statement.span).collect();
    spans.dedup();
    if spans.is_empty() {
        return Vec::new();
    }
    let line = |&span: &_| format!("{} ; {}", summary(analysis.sources().text(span)), analysis.place(span));
    let more = remainder(spans.len()).map(|more| format!("; {more}"));
    let lines = spans.iter().take(MOST_SHOWN).map(line).chain(more);
    [String::new(), format!("; {heading}:")].into_iter().chain(lines).collect()
}

fn remainder(count: usize) -> Option<String> {
    (count > MOST_SHOWN).then(|| format!("and {} more", count - MOST_SHOWN))
}
