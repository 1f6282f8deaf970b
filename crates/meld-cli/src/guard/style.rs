//! `meldc style`.

use std::path::{Path, PathBuf};

use clap::Args;
use meld_compile::read_style_profiles;
use meld_guard::{Level, Measurement, StyleReport};
use meld_syntax::{Diagnostic, FileId, MAX_FILE_BYTES, Sources};

use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_diagnostics_aside, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc style reply.md --profile TONE.md

Exit status: 0 the gate would let it pass, 1 it has a high finding, 2 a file cannot be used.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Style {
    /// The text, or - for standard input
    file: PathBuf,
    /// A Markdown file with a `style-profile` block
    #[arg(long, value_name = "FILE")]
    profile: PathBuf,
    #[command(flatten)]
    output: FormatOption,
}

impl Style {
    pub(crate) fn run(self) -> Outcome {
        let (format, mut sources) = (self.output.format, Sources::default());
        let (text, profile) =
            (read(&mut sources, &self.file, format)?, read(&mut sources, &self.profile, format)?);
        let (profiles, diagnostics) = read_style_profiles(&sources, profile);
        print_diagnostics_aside(format, &sources, &diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Failure::new("the profile cannot be used"));
        }
        let report = StyleReport::of(sources.get(text).text(), &profiles);
        match format {
            Format::Json => print_json([&report])?,
            Format::Text => print(&describe(&report))?,
        }
        Ok(Status::yes_if(report.findings.is_empty()))
    }
}

fn read(sources: &mut Sources, path: &Path, format: Format) -> Result<FileId, Failure> {
    sources.add_bytes(path.to_string_lossy(), input::read(path, MAX_FILE_BYTES)?).map_err(|diagnostic| {
        print_diagnostics_aside(format, sources, &[diagnostic]);
        Failure::new(format!("cannot read `{}`", path.display()))
    })
}

fn describe(report: &StyleReport) -> String {
    let row = |Measurement { metric, value, band, level, .. }: &Measurement| {
        let band = band.map_or(String::new(), |(low, high)| format!("[{low}, {high}]"));
        let level = match level {
            Some(Level::High) => "far outside",
            Some(Level::Low) => "outside",
            _ => "",
        };
        format!("{metric:<20}{value:>8.2}  {band:<14}{level}").trim_end().to_owned()
    };
    let mut lines = vec![format!(
        "{} of prose, language {}",
        counted(report.words, "word"),
        report.language.unwrap_or("unknown")
    )];
    lines.extend(report.measurements.iter().map(row));
    lines.extend(report.findings.iter().map(|finding| format!("finding: {finding}")));
    lines.extend(report.skipped.iter().map(|why| format!("the gate skips this text, since {why}")));
    lines.join("\n") + "\n"
}
