//! Diagnostics, and the quick fixes that they suggest.

use std::collections::BTreeMap;

use meld_syntax::{Diagnostic, FileId, printable};
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::position::Range;
use crate::workspace::Workspace;

/// The diagnostics of every file that has some or is open, by URI.
pub(crate) fn by_file(workspace: &Workspace) -> BTreeMap<String, Vec<Value>> {
    let mut files: BTreeMap<String, Vec<Value>> =
        workspace.documents.keys().map(|uri| (uri.clone(), Vec::new())).collect();
    for analysis in &workspace.analyses {
        let mut own: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for diagnostic in &analysis.diagnostics {
            own.entry(analysis.uri(diagnostic.span.file)).or_default().push(convert(analysis, diagnostic));
        }
        for (uri, mut diagnostics) in own {
            // Two rule bases may share a file.
            let shown = files.entry(uri.to_owned()).or_default();
            diagnostics.retain(|diagnostic| !shown.contains(diagnostic));
            shown.append(&mut diagnostics);
        }
    }
    files
}

fn convert(analysis: &Analysis, diagnostic: &Diagnostic) -> Value {
    let help = diagnostic.help.as_ref().map(|help| format!("\nhelp: {}", printable(help)));
    let related = diagnostic.labels.iter().map(
        |label| json!({ "location": analysis.location(label.span), "message": printable(&label.message) }),
    );
    json!({
        "range": analysis.range(diagnostic.span),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.code,
        "source": "meld",
        "message": format!("{}{}", printable(&diagnostic.message), help.unwrap_or_default()),
        "relatedInformation": related.collect::<Value>(),
    })
}

/// The fixes for the diagnostics on the lines of `range`.
pub(crate) fn quick_fixes(analysis: &Analysis, file: FileId, range: Range) -> Value {
    let action = |diagnostic: &Diagnostic| {
        let (fix, place) = (diagnostic.fix.as_ref()?, analysis.range(diagnostic.span));
        if diagnostic.span.file != file
            || place.end.line < range.start.line
            || range.end.line < place.start.line
        {
            return None;
        }
        let written = printable(analysis.sources().text(fix.span));
        let title = match printable(&fix.replacement).as_ref() {
            "" => format!("Remove `{written}`"),
            text if written.is_empty() => format!("Insert `{text}`"),
            text => format!("Replace `{written}` with `{text}`"),
        };
        Some(json!({
            "title": title,
            "kind": "quickfix",
            "isPreferred": place.start <= range.end && range.start <= place.end,
            "diagnostics": [convert(analysis, diagnostic)],
            "edit": analysis.edit([(fix.span, fix.replacement.as_str())]),
        }))
    };
    let mut actions: Vec<Value> = analysis.diagnostics.iter().filter_map(action).collect();
    actions.sort_by_key(|action| action["isPreferred"] == false);
    actions.into()
}
