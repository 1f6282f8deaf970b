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
    /// Guard a local or a remote MCP server
    Mcp(mcp::Mcp),
    /// List, show, approve and deny held calls
    Approvals(approvals::Approvals),
    /// List, summarise, verify and replay the audit trail
    Audit(audit::Audit),
    /// Show and reset what agents have spent
    Budget(budget::Budget),
    /// Show and correct the histories of sessions
    Session(session::Session),
    /// Measure a text against a style profile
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
