//! Commands that enforce rules and keep their state.

mod always;
mod approvals;
mod audit;
mod budget;
mod mcp;
mod session;
pub(crate) mod store;
mod style;
mod subject;
mod summary;

use clap::Subcommand;

use crate::outcome::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Run an MCP server behind the guard
    Mcp(mcp::Mcp),
    /// List, show, approve and deny held calls
    Approvals(approvals::Approvals),
    /// Read, sum up, verify and replay the audit trail
    Audit(audit::Audit),
    /// Show what agents have spent, and end a pause
    Budget(budget::Budget),
    /// Show the histories of sessions, and clear doubt in them
    Session(session::Session),
    /// Measure a text as the style gate does
    Style(style::Style),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Command::Mcp(command) => command.run(),
            Command::Approvals(command) => command.run(),
            Command::Audit(command) => command.run(),
            Command::Budget(command) => command.run(),
            Command::Session(command) => command.run(),
            Command::Style(command) => command.run(),
        }
    }
}
