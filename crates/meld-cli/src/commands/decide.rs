//! `meldc decide`.

use std::io;
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::Args;
use ddic_engine::Decision;
use meld_json::Json;

use super::batch;
use super::request::RequestArguments;
use crate::outcome::{Failure, Outcome};
use crate::output::{Format, FormatOption, has_color, print, print_json};
use crate::rules::RulesOption;
use crate::rules::bundle_of;

const EXAMPLES: &str = "\
Examples:
  meldc decide -r rules/ ada '(readRecord patientFile)'
  meldc decide -r rules/ ada '(pay 250 \"ACME Ltd\")' --role clerk --context shift=night
  meldc decide -r rules/ ada pay --arg amount=250 --arg payee='ACME Ltd' --format json
  meldc decide -r rules.meldb --batch requests.jsonl

A VALUE is text, unless it is a number or starts with ( or \", which makes it MELD.
A batch line is {\"agent\": \"ada\", \"action\": \"readRecord\", \"args\": [\"patientFile\"]}.
It may also have \"time\", \"session\", \"history\" and \"lookups\".

Exit status: 0 permitted, 1 forbidden, 3 undecidable, 2 no verdict could be given.
With --batch, 0 means that every line was answered, whatever the answers.";

#[derive(Args)]
#[command(
    after_help = EXAMPLES,
    override_usage = "meldc decide [OPTIONS] <AGENT> <ACTION>\n       meldc decide [OPTIONS] --batch <FILE>"
)]
pub(crate) struct Decide {
    #[command(flatten)]
    rules: RulesOption,
    #[command(flatten)]
    request: RequestArguments,
    /// Answer each line of JSON in this file (- for standard input) with a line of JSON
    #[arg(long, value_name = "FILE", conflicts_with = "RequestArguments")]
    batch: Option<PathBuf>,
    #[command(flatten)]
    output: FormatOption,
}

impl Decide {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        // The process is about to end, which frees a large bundle faster than dropping it would.
        let load = || bundle_of(self.rules.load()?, format).map(ManuallyDrop::new);
        if let Some(path) = &self.batch {
            return batch::run(&*load()?, path);
        }
        let request = self.request.read(format)?;
        let bundle = load()?;
        let explanation = bundle.explain(&request);
        let decision = explanation.verdict.decision();
        match format {
            Format::Text => print_verdict(decision, &explanation.describe(&request))?,
            Format::Json => print_json([Json(&explanation)])?,
        }
        Ok(decision.into())
    }
}

/// Prints a text that starts with `decision`, with that word in colour on a terminal.
pub(super) fn print_verdict(decision: Decision, text: &str) -> Result<(), Failure> {
    let color = match decision {
        Decision::Permitted => 32,
        Decision::Undecidable => 33,
        Decision::Forbidden => 31,
    };
    match text.strip_prefix(decision.as_str()) {
        Some(rest) if has_color(&io::stdout()) => print(&format!("\x1b[1;{color}m{decision}\x1b[0m{rest}")),
        _ => print(text),
    }
}
