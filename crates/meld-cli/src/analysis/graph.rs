//! `meldc graph`.

use clap::Args;

use super::with_rules;
use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::SourcesArguments;

const EXAMPLES: &str = "\
Examples:
  meldc graph rules/ > rules.mmd

Paste the output into a `mermaid` block of a Markdown file to see it drawn.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Graph {
    #[command(flatten)]
    rules: SourcesArguments,
    #[command(flatten)]
    output: FormatOption,
}

impl Graph {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        let graph = with_rules(&self.rules.load()?, format, |rules| Ok(rules.graph()))?;
        match format {
            Format::Text => print(&graph)?,
            Format::Json => print_json([serde_json::json!({ "mermaid": graph })])?,
        }
        Ok(Status::Yes)
    }
}
