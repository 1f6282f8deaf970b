//! Commands that look at rules as a whole.

mod author;
mod check;
mod diff;
mod graph;
mod replay;
mod sarif;

use clap::Subcommand;
use meld_analyze::Rules;
use meld_project::Project;

pub(crate) use diff::{DiffReport, describe as describe_diff, to_json as report_diff};

use crate::outcome::{Failure, Outcome, Status};
use crate::output::Format;
use crate::rules::require_bundle;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Report errors, conflicts, and rules that have no effect
    #[command(display_order = 0)]
    Check(check::Check),
    /// Show which verdicts differ between two versions of the rules
    Diff(diff::Diff),
    /// Show which calls in recorded conversations the rules would have refused
    Replay(replay::Replay),
    /// Draw the hierarchy, and which rule beats which, in Mermaid
    Graph(graph::Graph),
    /// Turn a filled-in JSON form into a rule
    Author(author::Author),
    /// Run the language server for an editor
    Lsp(Lsp),
}

#[derive(clap::Args)]
pub(crate) struct Lsp {
    /// Talk on standard input and output, as it always does
    #[arg(long)]
    stdio: bool,
    /// The editor's process, which some editors name. The server ends when its input does
    #[arg(long = "clientProcessId", value_name = "PID")]
    client_process_id: Option<u32>,
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Command::Check(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Replay(command) => command.run(),
            Command::Graph(command) => command.run(),
            Command::Author(command) => command.run(),
            Command::Lsp(_) => {
                let ending = meld_lsp::serve(std::io::BufReader::new(std::io::stdin()), std::io::stdout());
                Ok(Status::yes_if(ending.map_err(Failure::output)? == meld_lsp::Ending::Orderly))
            }
        }
    }
}

/// Compiles `project` for `work`, or shows why it does not compile.
pub(crate) fn with_rules<T>(
    project: &Project,
    format: Format,
    work: impl FnOnce(&Rules<'_>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (mut compiled, program) = project.compile_program();
    let bundle = require_bundle(project, &mut compiled, format)?;
    work(&Rules::new(&project.rule_base, &program, &bundle))
}
