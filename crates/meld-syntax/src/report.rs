//! Diagnostics as data, for JSON.

use serde::Serialize;

use crate::{Diagnostic, Severity, Sources, Span};

/// A diagnostic with its places resolved, ready to serialize.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Error or warning.
    pub severity: Severity,
    /// The stable name of this kind of fault.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// The path of the file.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in characters, counted from 1.
    pub column: u32,
    /// What to do about it.
    pub help: Option<String>,
    /// Notes on this place and on related ones.
    pub labels: Vec<ReportLabel>,
}

/// A note in a [`Report`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportLabel {
    /// The note.
    pub message: String,
    /// The path of the file.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in characters, counted from 1.
    pub column: u32,
}

impl Diagnostic {
    /// This diagnostic with files, lines and columns in place of spans.
    pub fn report(&self, sources: &Sources) -> Report {
        let locate = |span: Span, message: &str| {
            let source = sources.get(span.file);
            ReportLabel {
                message: message.to_owned(),
                file: source.path().to_owned(),
                line: source.line(span.start),
                column: source.column(span.start),
            }
        };
        let ReportLabel { message, file, line, column } = locate(self.span, &self.message);
        let labels = self.labels.iter().map(|label| locate(label.span, &label.message)).collect();
        Report {
            severity: self.severity,
            code: self.code,
            message,
            file,
            line,
            column,
            help: self.help.clone(),
            labels,
        }
    }
}
