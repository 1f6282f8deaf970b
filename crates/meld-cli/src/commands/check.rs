//! `meldc check`.

use clap::Args;

use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_diagnostics, print_error, tally};
use crate::rules::{Loaded, RulesArguments};

const EXAMPLES: &str = "\
Examples:
  meldc check rules/
  meldc check rules/ --deny-warnings --format json

Exit status: 0 no errors, 1 errors, 2 the rules cannot be read.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    #[command(flatten)]
    rules: RulesArguments,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    output: FormatOption,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let (bundle, diagnostics) = match self.rules.load()? {
            Loaded::Bundle(bundle) => (Some(bundle), Vec::new()),
            Loaded::Sources(project) => {
                let compiled = project.compile();
                print_diagnostics(format, &project.rule_base.sources, &compiled.diagnostics)?;
                (compiled.bundle, compiled.diagnostics)
            }
        };
        let passed = bundle.filter(|_| !self.deny_warnings || diagnostics.is_empty());
        match (&passed, format) {
            (_, Format::Json) => {}
            (None, _) => print_error(&format!("failed: {}\n", tally(&diagnostics))),
            (Some(bundle), _) => {
                let (norms, files) =
                    (counted(bundle.norms().len(), "norm"), counted(bundle.files().len(), "file"));
                let separator = if diagnostics.is_empty() { "" } else { ", " };
                print(&format!("ok: {norms} in {files}{separator}{}\n", tally(&diagnostics)))?;
            }
        }
        Ok(Status::yes_if(passed.is_some()))
    }
}
