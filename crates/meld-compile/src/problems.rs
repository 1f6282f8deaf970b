//! The diagnostics of one compilation.

use meld_syntax::{Diagnostic, Span, closest};

/// The most errors, and the most warnings, that one run reports.
pub const MAX_DIAGNOSTICS: usize = 1000;

#[derive(Default)]
pub(crate) struct Problems {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// Says where the list was cut, once for errors and once for warnings.
    cuts: Vec<Diagnostic>,
}

impl Problems {
    pub(crate) fn report(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.list.push(diagnostic);
        } else if *count == MAX_DIAGNOSTICS + 1 {
            let what = if diagnostic.is_error() { "errors" } else { "warnings" };
            let message = format!("there are over {MAX_DIAGNOSTICS} {what}, and the rest are not shown");
            let mut cut = Diagnostic::error("too-many-diagnostics", diagnostic.span, message);
            cut.severity = diagnostic.severity;
            self.cuts.push(cut);
        }
    }

    /// Reports an error, in a function that gives `None` for one.
    pub(crate) fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// An error about a word that is not among `known`, which suggests the nearest or else gives `help`.
    pub(crate) fn unknown<'known>(
        &self,
        (code, what): (&'static str, &str),
        (written, span): (&str, Span),
        known: impl IntoIterator<Item = &'known str>,
        help: impl Into<String>,
    ) -> Diagnostic {
        let error = Diagnostic::error(code, span, format!("unknown {what} `{}`", abridged(written)));
        // Searching for a suggestion is slow, and nobody would see it.
        let nearest = if self.errors < MAX_DIAGNOSTICS { closest(written, known) } else { None };
        match nearest {
            Some(nearest) => error.label(span, format!("no such {what}")).did_you_mean(nearest),
            None => error.label(span, format!("no such {what}")).help(help),
        }
    }

    pub(crate) fn error_count(&self) -> usize {
        self.errors
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// All diagnostics, in the order of files and lines.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        self.list.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
        self.list.dedup();
        self.list.append(&mut self.cuts);
        self.list
    }
}

impl Extend<Diagnostic> for Problems {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.report(diagnostic));
    }
}

/// The start of `text`, short enough to quote in a message.
pub(crate) fn abridged(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
