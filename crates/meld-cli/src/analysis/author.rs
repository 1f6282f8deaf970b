//! `meldc author`.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::printable;
use meld_analyze::Finding;
use meld_author::{Form, FormError, Glossary, Names, Vocabulary};
use meld_compile::{Compiled, RuleFile};
use meld_project::{Project, Rules, load_with, write_atomically};
use meld_syntax::{Diagnostic, Sources};
use serde::Serialize;

use super::check::FindingReport;
use super::diff::{DiffReport, describe, to_json};
use super::with_rules;
use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_diagnostics_aside, print_json};
use crate::rules::{load_sources, require_bundle};

const EXAMPLES: &str = "\
Examples:
  meldc author -r rules/ --schema
  meldc author -r rules/ form.json
  meldc author -r rules/ form.json --append rules/ward.meld

A form is {\"modality\": \"forbidden\", \"code\": \"Privacy\", \"agent\": \"intern\", \"action\": \"readRecord\"}.

Exit status: 0 done, 1 the form is refused or its norm does not compile, 2 the rules cannot be used.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Author {
    /// A rule file or folder (repeatable), or a meld.toml [default: the nearest meld.toml]
    #[arg(short = 'r', long = "rules", value_name = "RULES")]
    rules: Vec<PathBuf>,
    /// The filled form, or - for standard input
    #[arg(default_value = "-")]
    form: PathBuf,
    /// Print the form's JSON Schema, with the names of the rules as choices
    #[arg(long, conflicts_with_all = ["form", "append"])]
    schema: bool,
    /// Add the rule to this file of the rules. Without this, nothing is written
    #[arg(long, value_name = "FILE")]
    append: Option<PathBuf>,
    /// Accept roles, actions, codes and values that the rules do not know
    #[arg(long)]
    new_names: bool,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Report<'a> {
    meld: String,
    reading: String,
    warnings: Vec<FindingReport<'a>>,
    #[serde(flatten)]
    diff: DiffReport<'a>,
    appended: bool,
}

impl Author {
    pub(crate) fn run(self) -> Outcome {
        let (format, old) = (self.output.format, load_sources(&self.rules)?);
        let (mut compiled, program) = old.compile_program();
        let bundle = require_bundle(&old, &mut compiled, format)?;
        let (vocabulary, names) =
            (Vocabulary::new(&program), if self.new_names { Names::Any } else { Names::Known });
        if self.schema {
            print_json([meld_author::schema(&vocabulary, names)])?;
            return Ok(Status::Yes);
        }
        let form = match Form::read(&input::read(&self.form, meld_json::MAX_BYTES)?, &vocabulary, names) {
            Ok(form) => form,
            Err(error) => return refuse(&error, format),
        };

        let text = self.append.as_deref().map(|path| appended(path, &form)).transpose()?;
        let new = match self.append.as_deref().zip(text.as_deref()) {
            Some((path, text)) => self.with_file(path, text)?,
            None => with_norm(old.clone(), &form),
        };
        let sources = &new.rule_base.sources;
        let (Compiled { bundle: new_bundle, diagnostics, .. }, new_program) = new.compile_program();
        let Some(new_bundle) = new_bundle else {
            print_diagnostics_aside(format, sources, &diagnostics);
            Failure::new("the rule does not compile, and nothing was written").report();
            return Ok(Status::No);
        };
        let wording = Glossary::new(&new_program).word(&form.to_string(), &new_bundle);
        let reading = wording.map(|wording| wording.to_string()).unwrap_or_default();

        let before = meld_analyze::Rules::new(&old.rule_base, &program, &bundle);
        let known = compiled.diagnostics.iter().cloned().map(Finding::from).chain(before.findings());
        let known: HashSet<String> =
            known.map(|finding| identity(&finding, &old.rule_base.sources)).collect();
        with_rules(&new, format, |after| {
            let mut warnings: Vec<Finding> =
                diagnostics.into_iter().map(Finding::from).chain(after.findings()).collect();
            warnings.retain(|finding| !known.contains(&identity(finding, sources)));
            let diff = before.diff(after);
            if let Some((path, text)) = self.append.as_deref().zip(text) {
                write_atomically(path, text.as_bytes()).map_err(Failure::cannot("write", path))?;
            }
            if format == Format::Json {
                let warnings = warnings.iter().map(|finding| FindingReport::new(finding, sources)).collect();
                let (meld, appended) = (form.to_string(), self.append.is_some());
                return print_json([Report { meld, reading, warnings, diff: to_json(&diff), appended }]);
            }
            // All but the norm is a comment, so the output is MELD as it stands.
            let written =
                self.append.iter().map(|path| format!("\nadded to `{}`", printable(&path.to_string_lossy())));
            let notes =
                format!("{}\n\n{}{}", printable(&reading), describe(&diff), written.collect::<String>());
            let comments: String =
                notes.lines().map(|line| format!("; {line}").trim_end().to_owned() + "\n").collect();
            print(&format!("{form}{comments}"))?;
            let warnings: Vec<Diagnostic> = warnings.into_iter().map(|finding| finding.diagnostic).collect();
            print_diagnostics_aside(format, sources, &warnings);
            Ok(())
        })?;
        Ok(Status::Yes)
    }

    /// The rules as they will be once `path` holds `text`.
    fn with_file(&self, path: &Path, text: &str) -> Result<Project, Failure> {
        let is_among_rules = |project: &Project| {
            let mut files = project.rule_base.layers.iter().flat_map(|layer| &layer.files);
            project.file_of(path).is_some_and(|file| files.any(|rules| rules.file == file))
        };
        match load_with(&self.rules, [(path, text)])? {
            Rules::Sources(project) if is_among_rules(&project) => Ok(project),
            _ => Err(Failure::new(format!("`{}` is not one of the rule files", path.display()))
                .help("name a `.meld` file that the rules hold, or a new one in a folder of theirs")),
        }
    }
}

/// The text of `path` with the norm at its end.
fn appended(path: &Path, form: &Form) -> Result<String, Failure> {
    let existing = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(Failure::cannot("read", path))?,
    };
    Ok(format!("{existing}{}", form.appendix(&existing)))
}

/// With no file named, the norm is tried in the last layer.
fn with_norm(mut project: Project, form: &Form) -> Project {
    const NAME: &str = "(new rule)";
    let file = project.rule_base.sources.add(NAME, form.to_string());
    if let Some(layer) = project.rule_base.layers.last_mut() {
        layer.files.push(RuleFile { file, name: NAME.to_owned() });
    }
    project
}

/// What stays the same about a warning when a norm is added at the end of a file.
fn identity(Finding { diagnostic, .. }: &Finding, sources: &Sources) -> String {
    let spans = diagnostic.labels.iter().map(|label| label.span).chain([diagnostic.span]);
    let places: Vec<_> = spans.map(|span| (sources.get(span.file).path(), span.start)).collect();
    format!("{} {places:?}", diagnostic.code)
}

fn refuse(error: &FormError, format: Format) -> Outcome {
    let failure = Failure::new(error);
    match format {
        Format::Text => error.help.iter().fold(failure, Failure::help).report(),
        Format::Json => {
            print_json([
                serde_json::json!({ "error": error.to_string(), "field": error.field, "help": error.help }),
            ])?;
        }
    }
    Ok(Status::No)
}
