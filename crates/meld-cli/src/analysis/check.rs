//! `meldc check`.

use clap::{Args, ValueEnum};
use ddic_engine::Request;
use meld_analyze::{Finding, Rules};
use meld_json::Json;
use meld_syntax::{Diagnostic, Report, Sources};
use serde::Serialize;

use super::sarif;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, counted, print, print_diagnostics, print_error, print_json, tally};
use crate::rules::RulesArguments;

const EXAMPLES: &str = "\
Examples:
  meldc check rules/
  meldc check rules/ --deny-warnings --format json
  meldc check --format sarif > meld.sarif

A comment such as `; allow: unresolved-conflict` above a norm silences that warning for it.

Exit status: 0 no errors, 1 errors, 2 the rules cannot be read.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    #[command(flatten)]
    rules: RulesArguments,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Write for a person, as JSON lines, or as SARIF for code review
    #[arg(long, value_enum, default_value = "text")]
    format: CheckFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum CheckFormat {
    Text,
    Json,
    Sarif,
}

/// A diagnostic in JSON, with the request that shows it.
#[derive(Serialize)]
pub(super) struct FindingReport<'a> {
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Json<&'a Request<'static>>>,
}

impl FindingReport<'_> {
    pub(super) fn new<'a>(finding: &'a Finding, sources: &Sources) -> FindingReport<'a> {
        FindingReport {
            report: finding.diagnostic.report(sources),
            witness: finding.witness.as_ref().map(Json),
        }
    }
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let (bundle, findings, sources) = match self.rules.load()? {
            meld_project::Rules::Bundle(bundle) => (Some(bundle), Vec::new(), Sources::default()),
            meld_project::Rules::Sources(project) => {
                let (compiled, program) = project.compile_program();
                let mut findings: Vec<Finding> =
                    compiled.diagnostics.into_iter().map(Finding::from).collect();
                if let Some(bundle) = &compiled.bundle {
                    findings.extend(Rules::new(&project.rule_base, &program, bundle).findings());
                }
                drop(program);
                (compiled.bundle, findings, project.rule_base.sources)
            }
        };
        let passed = bundle.filter(|_| !self.deny_warnings || findings.is_empty());
        match self.format {
            CheckFormat::Json => {
                print_json(findings.iter().map(|finding| FindingReport::new(finding, &sources)))?
            }
            CheckFormat::Sarif => print_json([sarif::log(&sources, &findings)])?,
            CheckFormat::Text => print_text(passed.as_ref(), findings, &sources)?,
        }
        Ok(Status::yes_if(passed.is_some()))
    }
}

fn print_text(
    passed: Option<&ddic_engine::Bundle>,
    findings: Vec<Finding>,
    sources: &Sources,
) -> Result<(), Failure> {
    let diagnostics: Vec<Diagnostic> = findings.into_iter().map(|finding| finding.diagnostic).collect();
    print_diagnostics(Format::Text, sources, &diagnostics)?;
    let Some(bundle) = passed else {
        print_error(&format!("failed: {}\n", tally(&diagnostics)));
        return Ok(());
    };
    let (norms, files) = (counted(bundle.norms().len(), "rule"), counted(bundle.files().len(), "file"));
    let separator = if diagnostics.is_empty() { "" } else { ", " };
    print(&format!("ok: {norms} in {files}{separator}{}\n", tally(&diagnostics)))
}
