//! Diagnostics as a SARIF 2.1.0 log, for code review tools.

use meld_analyze::Finding;
use meld_json::Json;
use meld_syntax::{Diagnostic, Sources, Span, printable};
use serde_json::{Value, json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The manual's pages whose tables give the cause of each code.
const DIAGNOSTICS: &str = include_str!("../../assets/diagnostics.md");
const ANALYSIS: &str = include_str!("../../assets/testing.md");

/// One run's log.
pub(super) fn log(sources: &Sources, findings: &[Finding]) -> Value {
    let mut codes: Vec<&str> = Vec::new();
    let mut results: Vec<Value> = Vec::new();
    for Finding { diagnostic, witness } in findings {
        let rule = codes.iter().position(|&code| code == diagnostic.code).unwrap_or_else(|| {
            codes.push(diagnostic.code);
            codes.len() - 1
        });
        let mut result = result(sources, diagnostic, rule);
        if let Some(witness) = witness {
            result["properties"] = json!({ "witness": Json(witness) });
        }
        results.push(result);
    }
    let rules: Vec<Value> = codes.into_iter().map(rule).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "meldc", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

/// GitHub requires both descriptions and the help.
fn rule(code: &str) -> Value {
    let title = code.replace('-', " ");
    let (description, advice) = match cause(ANALYSIS, code) {
        Some(cause) => (cause, format!("To keep the rule as it is, write `; allow: {code}` above it.")),
        None => (
            cause(DIAGNOSTICS, code).unwrap_or_else(|| title.clone()),
            "Run `meldc check` to see the place in the file, and how to mend it.".to_owned(),
        ),
    };
    json!({
        "id": code,
        "shortDescription": { "text": title },
        "fullDescription": message([&description]),
        "help": message([&description, &advice]),
    })
}

/// The last cell of each row for `code`, without the targets of its links.
fn cause(page: &str, code: &str) -> Option<String> {
    let start = format!("| `{code}` |");
    let mut text = String::new();
    for row in page.lines().filter(|line| line.starts_with(&start)) {
        let mut rest = row.trim_end_matches([' ', '|']).rsplit(" | ").next()?;
        while let Some((before, after)) = rest.split_once("](") {
            let (plain, label) = before.rsplit_once('[')?;
            text.extend([plain, label]);
            rest = after.split_once(')')?.1;
        }
        text.extend([rest, ". "]);
    }
    (!text.is_empty()).then(|| text.trim_end().to_owned())
}

fn result(sources: &Sources, diagnostic: &Diagnostic, rule: usize) -> Value {
    let location =
        |span: Span| json!({ "artifactLocation": artifact(sources, span), "region": region(sources, span) });
    let related = diagnostic.labels.iter().enumerate().map(|(id, label)| {
        json!({ "id": id, "physicalLocation": location(label.span), "message": message([&label.message]) })
    });
    let mut result = json!({
        "ruleId": diagnostic.code,
        "ruleIndex": rule,
        "level": diagnostic.severity,
        "message": message([&diagnostic.message].into_iter().chain(&diagnostic.help)),
        "locations": [{ "physicalLocation": location(diagnostic.span) }],
        "relatedLocations": related.collect::<Value>(),
    });
    if let Some(fix) = &diagnostic.fix {
        let replacement = json!({ "deletedRegion": region(sources, fix.span), "insertedContent": { "text": fix.replacement } });
        result["fixes"] = json!([{
            "description": message([diagnostic.help.as_ref().unwrap_or(&diagnostic.message)]),
            "artifactChanges": [{ "artifactLocation": artifact(sources, fix.span), "replacements": [replacement] }],
        }]);
    }
    result
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message<'a>(lines: impl IntoIterator<Item = &'a String>) -> Value {
    let lines: Vec<_> = lines.into_iter().map(|line| printable(line)).collect();
    let mut text = lines.join("\n").replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({ "text": text })
}

fn artifact(sources: &Sources, span: Span) -> Value {
    let path = std::path::Path::new(sources.get(span.file).path());
    json!({ "uri": meld_lsp::uri_of(path) })
}

fn region(sources: &Sources, span: Span) -> Value {
    let source = sources.get(span.file);
    json!({
        "startLine": source.line(span.start),
        "startColumn": source.column(span.start),
        "endLine": source.line(span.end),
        "endColumn": source.column(span.end),
    })
}
