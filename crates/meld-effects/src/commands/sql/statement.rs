//! What a statement does.

use sqlparser::ast::{
    AlterTableOperation, BinaryOperator, Expr, FromTable, MergeAction, Query, SetExpr, Statement, TableFactor,
};
use sqlparser::dialect::Dialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Whitespace};

use super::Part;

/// The parser goes back and tries again at each bracket, and a chain of operators becomes a tree as deep as it is long.
const MAX_BRACKETS: usize = 12;
const MAX_TOKENS: usize = 4096;

/// Words by which a statement may destroy data, or run one that is given as text.
const DESTRUCTIVE: [&str; 9] =
    ["drop", "truncate", "delete", "update", "merge", "overwrite", "exec", "execute", "prepare"];
/// After these, such a word names an event, a lock or a right.
const BEFORE_EVENTS: [&str; 9] = ["on", "for", "before", "after", "or", "of", "do", "key", "grant"];
/// The parser lacks some of each database's grammar. A statement that starts so, and has no destructive word, is known
/// by that verb alone.
const VERBS: &str = "abort alter analyse analyze attach begin call check checkpoint close cluster comment commit copy create \
    declare desc describe detach do end exit explain fetch flush from go grant help insert install list listen load lock \
    notify optimize pragma print quit refresh reindex release reset revoke rollback savepoint select set show start status \
    summarize table unlock use vacuum values with";

pub(super) fn all(dialect: &dyn Dialect, tokens: &[Token]) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut rest = tokens;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(length_of_first(rest));
        rest = after;
        let Some(verb) = words(piece).next() else {
            let is_blank = |token: &Token| {
                matches!(token, Token::Whitespace(_) | Token::SemiColon) && !is_run_comment(token)
            };
            parts.extend((!piece.iter().all(is_blank)).then_some(Part::Unknown));
            continue;
        };
        match parse(dialect, piece).filter(|_| !piece.iter().any(is_run_comment)) {
            Some(statements) => {
                statements.iter().for_each(|statement| describe(statement, piece, &mut parts))
            }
            None => parts.push(unparsed(&verb, piece)),
        }
    }
    parts
}

/// A statement ends at a semicolon, but a trigger with a body only at the one after `END`.
fn length_of_first(tokens: &[Token]) -> usize {
    let mut pieces = tokens.split_inclusive(|token| *token == Token::SemiColon);
    let first = pieces.next().unwrap_or_default();
    let has = |wanted: &str| words(first).any(|word| word == wanted);
    let mut length = first.len();
    if words(first).next().is_some_and(|verb| verb == "create") && has("trigger") && has("begin") {
        for piece in pieces.take(MAX_BRACKETS) {
            length += piece.len();
            if words(piece).eq(["end"]) {
                return length;
            }
        }
    }
    first.len()
}

/// Those that have no quotes, in lower case.
fn words(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens.iter().filter_map(|token| match token {
        Token::Word(word) if word.quote_style.is_none() => Some(word.value.to_lowercase()),
        _ => None,
    })
}

fn has_destructive_word(text: &str) -> bool {
    text.to_lowercase()
        .split(|letter: char| !letter.is_alphabetic() && letter != '_')
        .any(|word| DESTRUCTIVE.contains(&word))
}

/// MySQL runs what a comment such as `/*! … */` holds.
fn is_run_comment(token: &Token) -> bool {
    matches!(token, Token::Whitespace(Whitespace::MultiLineComment(text))
        if (text.starts_with('!') || text.starts_with("M!")) && has_destructive_word(text))
}

fn parse(dialect: &dyn Dialect, tokens: &[Token]) -> Option<Vec<Statement>> {
    let depths = tokens.iter().scan(0_usize, |depth, token| {
        *depth = (*depth + usize::from(*token == Token::LParen))
            .saturating_sub(usize::from(*token == Token::RParen));
        Some(*depth)
    });
    if tokens.len() > MAX_TOKENS || depths.max() > Some(MAX_BRACKETS) {
        return None;
    }
    let mut parser = Parser::new(dialect).with_tokens(tokens.to_vec());
    let statements = parser.parse_statements().ok()?;
    // The parser stops in silence at an `END`.
    (parser.peek_token().token == Token::EOF).then_some(statements)
}

fn may_destroy(tokens: &[Token]) -> bool {
    let words: Vec<String> = words(tokens).collect();
    let is_event = |at: usize| {
        ["delete", "update"].contains(&words[at].as_str())
            && at > 0
            && BEFORE_EVENTS.contains(&words[at - 1].as_str())
    };
    // The body of a `DO` is a string, and runs at once.
    let has_body = words.first().is_some_and(|verb| verb == "do");
    (0..words.len()).any(|at| DESTRUCTIVE.contains(&words[at].as_str()) && !is_event(at))
        || words
            .windows(3)
            .any(|three| three == ["or", "replace", "table"] || three == ["or", "replace", "database"])
        || words.windows(2).any(|two| two == ["reset", "master"] || two == ["reset", "binary"])
        || tokens
            .iter()
            .any(|token| is_run_comment(token) || has_body && has_destructive_word(&token.to_string()))
}

fn unparsed(verb: &str, tokens: &[Token]) -> Part {
    if VERBS.split(' ').any(|known| known == verb) && !may_destroy(tokens) {
        part(verb, "", "")
    } else {
        Part::Unknown
    }
}

fn part(verb: &str, object: &str, name: impl ToString) -> Part {
    Part::Statement(
        verb.to_owned(),
        object.to_owned(),
        name.to_string().replace(['"', '`', '[', ']'], "").to_lowercase(),
    )
}

fn describe(statement: &Statement, tokens: &[Token], parts: &mut Vec<Part>) {
    let verb = words(tokens).next().unwrap_or_default();
    match statement {
        Statement::Drop { object_type, names, .. } => {
            let object = object_type.to_string().to_lowercase();
            parts.extend(
                names.iter().map(|name| part("drop", object.trim_start_matches("materialized "), name)),
            );
        }
        Statement::Truncate(truncate) => {
            parts.extend(truncate.table_names.iter().map(|table| part("truncate", "table", &table.name)));
        }
        Statement::Delete(delete) => {
            let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) = &delete.from;
            let rows = rows(delete.selection.as_ref());
            parts.extend(tables.iter().map(|table| part("delete", rows, table_name(&table.relation))));
        }
        Statement::Update(update) => {
            parts.push(part("update", rows(update.selection.as_ref()), table_name(&update.table.relation)));
        }
        Statement::Insert(insert) => {
            parts.extend(insert.overwrite.then(|| part("truncate", "table", &insert.table)));
            parts.push(part("insert", "someRows", &insert.table));
            insert.source.iter().for_each(|source| query(source, tokens, parts));
        }
        Statement::Merge(merge) => {
            let deletes =
                merge.clauses.iter().any(|clause| matches!(clause.action, MergeAction::Delete { .. }));
            parts.push(if deletes {
                Part::Unknown
            } else {
                part("update", "someRows", table_name(&merge.table))
            });
        }
        Statement::AlterTable(alter) => {
            parts.extend(alter.operations.iter().map(|operation| match operation {
                AlterTableOperation::DropColumn { .. } => part("drop", "column", &alter.name),
                AlterTableOperation::DropPartitions { .. } => part("drop", "partition", &alter.name),
                _ => part("alter", "table", &alter.name),
            }))
        }
        Statement::CreateTable(create) => {
            parts.extend(create.or_replace.then(|| part("drop", "table", &create.name)));
            parts.push(part("create", "table", &create.name));
            create.query.iter().for_each(|source| query(source, tokens, parts));
        }
        Statement::Query(inner) => {
            query(inner, tokens, parts);
            parts.push(part("select", "", ""));
        }
        Statement::Explain { statement, .. }
            if words(tokens).any(|word| word == "analyze" || word == "analyse") =>
        {
            describe(statement, tokens, parts);
        }
        // What these hold does not run now.
        Statement::Explain { .. } | Statement::CreateTrigger(_) | Statement::CreateFunction(_) => {
            parts.push(part(&verb, "", ""))
        }
        _ if verb == "grant" || verb == "revoke" => parts.push(part(&verb, "", "")),
        _ if verb == "drop" => parts.push(part("drop", &words(tokens).nth(1).unwrap_or_default(), "")),
        _ => parts.push(unparsed(&verb, tokens)),
    }
}

/// Finds the statements within a query, as in `WITH gone AS (DELETE …) SELECT …`.
fn query(outer: &Query, tokens: &[Token], parts: &mut Vec<Part>) {
    outer.with.iter().flat_map(|with| &with.cte_tables).for_each(|table| query(&table.query, tokens, parts));
    match &*outer.body {
        SetExpr::Query(inner) => query(inner, tokens, parts),
        SetExpr::Insert(inner) | SetExpr::Update(inner) | SetExpr::Delete(inner) | SetExpr::Merge(inner) => {
            describe(inner, tokens, parts);
        }
        _ => {}
    }
}

fn table_name(table: &TableFactor) -> String {
    match table {
        TableFactor::Table { name, .. } => name.to_string(),
        _ => String::new(),
    }
}

fn rows(condition: Option<&Expr>) -> &'static str {
    if condition.is_none_or(may_always_hold) { "allRows" } else { "someRows" }
}

/// Whether a condition is one such as `true` or `1 = 1`, which looks at no row.
fn may_always_hold(condition: &Expr) -> bool {
    match condition {
        Expr::Value(_) => true,
        Expr::Nested(inner) | Expr::UnaryOp { expr: inner, .. } => may_always_hold(inner),
        Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
            may_always_hold(left) || may_always_hold(right)
        }
        Expr::BinaryOp { left, right, .. } => {
            left == right || may_always_hold(left) && may_always_hold(right)
        }
        _ => false,
    }
}
