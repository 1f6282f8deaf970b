//! `meldc test`.

use clap::Args;
use meld_syntax::Diagnostic;
use serde::Serialize;

use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_diagnostics, print_error, print_json};
use crate::rules::{Loaded, RulesArguments, not_compiled};

const EXAMPLES: &str = "\
Examples:
  meldc test rules/
  meldc test rules/ tests/ --format json

A test is a form such as (expect forbidden ada (readRecord patientFile)).

Exit status: 0 all hold, 1 one fails or there are none, 2 the rules do not compile.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Test {
    #[command(flatten)]
    rules: RulesArguments,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Summary {
    passed: usize,
    failed: usize,
}

impl Test {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let Loaded::Sources(project) = self.rules.load()? else {
            return Summary::default().report(format, "a bundle holds no `expect` forms: test its sources");
        };
        let (compiled, sources) = (project.compile(), &project.rule_base.sources);
        print_diagnostics(format, sources, &compiled.diagnostics)?;
        let bundle = compiled.bundle.as_ref().ok_or_else(|| not_compiled(&compiled))?;
        let failures: Vec<Diagnostic> =
            compiled.expectations.iter().filter_map(|expectation| expectation.failure(bundle)).collect();
        print_diagnostics(format, sources, &failures)?;
        Summary { passed: compiled.expectations.len() - failures.len(), failed: failures.len() }
            .report(format, "write one such as `(expect forbidden ada (readRecord patientFile))`")
    }
}

impl Summary {
    fn report(self, format: Format, help_if_empty: &str) -> Outcome {
        let Summary { passed, failed } = self;
        match format {
            Format::Text => print(&format!("{passed} passed, {failed} failed\n"))?,
            Format::Json => print_json([self])?,
        }
        if passed + failed == 0 {
            print_error(&format!("error: there are no tests\nhelp: {help_if_empty}\n"));
        }
        Ok(Status::yes_if(passed > 0 && failed == 0))
    }
}
