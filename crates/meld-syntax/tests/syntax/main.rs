//! Tests of the parser, the diagnostics and the formatter, through the public API.

mod encoding;
mod errors;
mod format;
mod parse;
mod properties;
mod render;

use meld_syntax::{Diagnostic, FileId, Kind, Node, Sources};

fn source(text: &str) -> (Sources, FileId) {
    let mut sources = Sources::default();
    let file = sources.add("ward.meld", text);
    (sources, file)
}

/// A node without its spans: names bare, and every other kind of atom marked.
fn shape(node: &Node) -> String {
    match &node.kind {
        Kind::Name(name) => name.to_string(),
        Kind::String(text) => format!("<string {text}>"),
        Kind::Number(number) => format!("<number {number}>"),
        Kind::Variable(name) => format!("<variable {name}>"),
        Kind::Wildcard => "<wildcard>".to_owned(),
        Kind::List(items) => format!("({})", items.iter().map(shape).collect::<Vec<_>>().join(" ")),
    }
}

fn forms(text: &str) -> Vec<String> {
    let (sources, file) = source(text);
    meld_syntax::parse(&sources, file).forms.iter().map(shape).collect()
}

/// Each diagnostic as `code line:column`.
fn faults(text: &str) -> Vec<String> {
    let (sources, file) = source(text);
    meld_syntax::parse(&sources, file).diagnostics.iter().map(|fault| place(fault, &sources)).collect()
}

fn place(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let report = diagnostic.report(sources);
    format!("{} {}:{}", report.code, report.line, report.column)
}
