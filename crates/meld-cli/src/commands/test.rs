//! `meldc test`.

use clap::Args;
use ddic_engine::{Norm, printable};
use meld_analyze::Rules;
use meld_json::Json;
use meld_syntax::Diagnostic;
use serde::Serialize;

use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_diagnostics, print_error, print_json};
use crate::rules::{RulesArguments, not_compiled};

const EXAMPLES: &str = "\
Examples:
  meldc test rules/
  meldc test rules/ tests/ --coverage --format json

A test is a form such as (expect forbidden ada (readRecord patientFile)).

Exit status: 0 all hold, 1 one fails or there are none, 2 the rules do not compile.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Test {
    #[command(flatten)]
    rules: RulesArguments,
    /// List the rules that apply in no test
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Default, Serialize)]
struct Summary<'a> {
    passed: usize,
    failed: usize,
    #[serde(flatten)]
    coverage: Option<Coverage<'a>>,
}

#[derive(Serialize)]
struct Coverage<'a> {
    norms: usize,
    unexercised: Vec<Json<&'a Norm<'a>>>,
}

impl Test {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let meld_project::Rules::Sources(project) = self.rules.load()? else {
            return Summary::default().report(format, "a bundle holds no `expect` forms: test its sources");
        };
        let ((compiled, program), sources) = (project.compile_program(), &project.rule_base.sources);
        print_diagnostics(format, sources, &compiled.diagnostics)?;
        let bundle = compiled.bundle.as_ref().ok_or_else(|| not_compiled(&compiled))?;
        let failures: Vec<Diagnostic> =
            compiled.expectations.iter().filter_map(|expectation| expectation.failure(bundle)).collect();
        print_diagnostics(format, sources, &failures)?;
        let rules = self.coverage.then(|| Rules::new(&project.rule_base, &program, bundle));
        let unexercised = rules.as_ref().map(|rules| rules.unexercised(&compiled.expectations));
        let coverage = unexercised.as_ref().map(|idle| Coverage {
            norms: program.norms.len(),
            unexercised: idle.iter().map(Json).collect(),
        });
        Summary { passed: compiled.expectations.len() - failures.len(), failed: failures.len(), coverage }
            .report(format, "write one such as `(expect forbidden ada (readRecord patientFile))`")
    }
}

impl Summary<'_> {
    fn report(self, format: Format, help_if_empty: &str) -> Outcome {
        let Summary { passed, failed, .. } = self;
        match format {
            Format::Text => {
                let coverage = self.coverage.as_ref().map(Coverage::describe).unwrap_or_default();
                print(&format!("{passed} passed, {failed} failed\n{coverage}"))?;
            }
            Format::Json => print_json([self])?,
        }
        if passed + failed == 0 {
            print_error(&format!("error: there are no tests\nhelp: {help_if_empty}\n"));
        }
        Ok(Status::yes_if(passed > 0 && failed == 0))
    }
}

impl Coverage<'_> {
    fn describe(&self) -> String {
        let tally =
            format!("{} of {} exercised", self.norms - self.unexercised.len(), counted(self.norms, "rule"));
        let lines = self.unexercised.iter().map(|Json(norm)| {
            format!("  {}\n", printable(&format!("{}:{}  {norm}", norm.file(), norm.line())))
        });
        let rest = if self.unexercised.is_empty() { "" } else { "; no test reaches:" };
        format!("{tally}{rest}\n{}", lines.collect::<String>())
    }
}
