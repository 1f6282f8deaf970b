//! Writing to the user. Unlike `println!`, nothing here panics when a pipe is closed.

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::{Args, ValueEnum};
use ddic_engine::printable;
use meld_syntax::{Diagnostic, Sources};
use serde::Serialize;

use crate::outcome::Failure;

/// Who the output is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

// `--format`, to flatten into a command's arguments. A doc comment would become the command's help.
#[derive(Args, Clone, Copy, Debug)]
pub(crate) struct FormatOption {
    /// Write for a person, or as JSON
    #[arg(long, value_enum, default_value = "text", global = true)]
    pub(crate) format: Format,
}

/// `text` with its line breaks kept, and all else that could steer a terminal escaped.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", printable(line))).collect()
}

/// Writes to standard output. The caller has passed users' text through `printable`.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    output.write_all(text.as_bytes()).and_then(|()| output.flush()).map_err(Failure::output)
}

/// Writes each value to standard output as one line of JSON.
pub(crate) fn print_json(values: impl IntoIterator<Item: Serialize>) -> Result<(), Failure> {
    let mut output = BufWriter::new(io::stdout().lock());
    let written = values.into_iter().try_for_each(|value| meld_json::write_line(&mut output, &value));
    written.and_then(|()| output.flush()).map_err(Failure::output)
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn print_error(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Shows diagnostics that are the command's result: drawn on standard error, or as JSON on standard output.
pub(crate) fn print_diagnostics(
    format: Format,
    sources: &Sources,
    diagnostics: &[Diagnostic],
) -> Result<(), Failure> {
    if format == Format::Json {
        return print_json(diagnostics.iter().map(|diagnostic| diagnostic.report(sources)));
    }
    print_diagnostics_aside(format, sources, diagnostics);
    Ok(())
}

/// Shows diagnostics on standard error in either format, where standard output is kept for another result.
pub(crate) fn print_diagnostics_aside(format: Format, sources: &Sources, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let text = match format {
            Format::Text => diagnostic.render(sources, has_color(&io::stderr())),
            Format::Json => meld_json::to_string(&diagnostic.report(sources)).unwrap_or_default(),
        };
        print_error(&(text + "\n"));
    }
}

/// Whether `stream` is a terminal on which colour is wanted.
pub(crate) fn has_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// `1 rule`, `2 rules`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `2 errors and 1 warning`, or nothing if there is neither.
pub(crate) fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error"), (diagnostics.len() - errors, "warning")];
    let present = counts.into_iter().filter(|&(count, _)| count > 0);
    present.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ")
}
