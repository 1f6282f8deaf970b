//! `meldc fmt`.

use std::collections::BTreeSet;

use clap::Args;
use ddic_engine::printable;
use meld_project::write_atomically;
use meld_syntax::{Diagnostic, FileId, Source, Span};

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_diagnostics};
use crate::rules::SourcesArguments;

const EXAMPLES: &str = "\
Examples:
  meldc fmt rules/
  meldc fmt --check

Comments are kept. A file with syntax errors is left as it is.

Exit status: 0 done, 1 syntax errors or (with --check) a file would change,
2 a file cannot be read or written.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Fmt {
    #[command(flatten)]
    rules: SourcesArguments,
    /// Change nothing, and report the files that would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Fmt {
    pub(crate) fn run(self) -> Outcome {
        let project = self.rules.load()?;
        let sources = &project.rule_base.sources;
        let layers = &project.rule_base.layers;
        let files: BTreeSet<FileId> =
            layers.iter().flat_map(|layer| &layer.files).map(|rule| rule.file).collect();
        let mut diagnostics = project.diagnostics.clone();
        for (file, path) in files.into_iter().filter_map(|file| Some((file, project.path_of(file)?))) {
            let source = sources.get(file);
            match meld_syntax::format(sources, file) {
                Err(errors) => diagnostics.extend(errors),
                Ok(text) if text == source.text() => {}
                Ok(text) if self.check => diagnostics.push(unformatted(file, source, &text)),
                Ok(text) => {
                    write_atomically(path, text.as_bytes()).map_err(Failure::cannot("write", path))?;
                    if self.output.format == Format::Text {
                        print(&format!("formatted `{}`\n", printable(source.path())))?;
                    }
                }
            }
        }
        print_diagnostics(self.output.format, sources, &diagnostics)?;
        Ok(Status::yes_if(!diagnostics.iter().any(Diagnostic::is_error)))
    }
}

fn unformatted(file: FileId, source: &Source, formatted: &str) -> Diagnostic {
    let same = source.text().chars().zip(formatted.chars()).take_while(|(old, new)| old == new);
    let offset: usize = same.map(|(character, _)| character.len_utf8()).sum();
    let span = Span::new(file, offset, offset);
    Diagnostic::error("unformatted", span, format!("`{}` is not formatted", source.path()))
        .label(span, "the first change is here")
        .help("run `meldc fmt`")
}
