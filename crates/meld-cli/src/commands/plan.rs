//! `meldc plan`.

use std::fmt::Display;
use std::path::PathBuf;

use clap::Args;
use ddic_engine::{Step, printable};
use meld_json::{ExplainedPlan, MAX_BYTES, read_plan};

use super::decide::print_verdict;
use crate::input;
use crate::outcome::{Failure, Outcome};
use crate::output::{Format, FormatOption, counted, print_json};
use crate::rules::RulesOption;
use crate::rules::bundle_of;

const EXAMPLES: &str = r#"Examples:
  meldc plan -r rules/ release.json
  meldc plan -r rules.meldb - --format json < release.json

A plan is {"initial_state": {…}, "steps": [{"agent": "ci", "action": "build"}, …]}.
A step is a request, and may also have "duration_s", "pre_state" and "post_state".

Exit status: 0 permitted, 1 forbidden, 3 undecidable, 2 no verdict could be given."#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Plan {
    #[command(flatten)]
    rules: RulesOption,
    /// The plan, as JSON (- for standard input)
    file: PathBuf,
    #[command(flatten)]
    output: FormatOption,
}

impl Plan {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let invalid = |cause: &dyn Display| {
            Failure::new(format!("`{}` is not a valid plan: {cause}", self.file.display()))
        };
        let bundle = bundle_of(self.rules.load()?, format)?;
        let bytes = input::read(&self.file, MAX_BYTES)?;
        let plan = read_plan(&bytes).map_err(|error| invalid(&error))?;
        let explained = ExplainedPlan::new(&bundle, &plan).map_err(|error| invalid(&error))?;
        let decision = explained.verdict.decision;
        match format {
            Format::Text => print_verdict(decision, &describe(&plan.steps, &explained))?,
            Format::Json => print_json([&explained])?,
        }
        Ok(decision.into())
    }
}

/// The verdict, a line for each step with the reasons for any refusal, and the violations.
fn describe(steps: &[Step<'_>], explained: &ExplainedPlan<'_>) -> String {
    let violations = &explained.verdict.violations;
    let mut lines: Vec<String> = vec![format!(
        "{}: {}, {}",
        explained.verdict.decision,
        counted(steps.len(), "step"),
        counted(violations.len(), "violation")
    )];
    if !steps.is_empty() {
        lines.extend([String::new(), "steps:".to_owned()]);
    }
    for (number, (step, explanation)) in (1..).zip(steps.iter().zip(&explained.steps)) {
        lines.push(format!("  {number}. {}: {}", step.request, explanation.verdict));
        if !explanation.verdict.is_permitted() {
            let reasons = explanation.describe(&step.request);
            let reasons = reasons.lines().skip(1).filter(|line| !line.is_empty());
            lines.extend(reasons.map(|line| format!("     {line}")));
        }
    }
    if !violations.is_empty() {
        lines.extend([String::new(), "violations:".to_owned()]);
    }
    for violation in violations {
        let step = violation.step.map(|index| format!("step {}: ", index + 1)).unwrap_or_default();
        lines.push(format!("  {step}{}", violation.message));
        let broken = violation.constraint;
        lines.extend(broken.map(|broken| format!("    {}:{}  {}", broken.file, broken.line, broken.source)));
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
