//! `meldc token`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use meld_service::{Caller, issue_token};
use serde_json::json;

use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};

const EXAMPLES: &str = "\
Examples:
  meldc token tokens.toml --agent mail-bot --role assistant
  meldc token tokens.toml --approver kim

The token is shown once, and the file gets only its hash. To end a token, remove its table from the file.";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("holder").required(true))]
pub(crate) struct Token {
    /// The file that `meldc serve --tokens` reads
    file: PathBuf,
    /// For an agent, which asks for itself alone
    #[arg(long, value_name = "NAME", group = "holder")]
    agent: Option<String>,
    /// A role that the agent has (repeatable)
    #[arg(long = "role", value_name = "ROLE", conflicts_with_all = ["gateway", "approver"])]
    roles: Vec<String>,
    /// For a trusted program that runs tools, and names the agent and its roles
    #[arg(long, value_name = "NAME", group = "holder")]
    gateway: Option<String>,
    /// For a person who answers held calls and reads the audit trail
    #[arg(long, value_name = "NAME", group = "holder")]
    approver: Option<String>,
    #[command(flatten)]
    output: FormatOption,
}

impl Token {
    pub(crate) fn run(self) -> Outcome {
        let caller = match (self.gateway, self.approver) {
            (Some(name), _) => Caller::Gateway { name },
            (_, Some(name)) => Caller::Approver { name },
            _ => Caller::Agent { name: self.agent.unwrap_or_default(), roles: self.roles },
        };
        let token = issue_token(&self.file, caller)?;
        match self.output.format {
            Format::Text => print(&format!("{token}\n"))?,
            Format::Json => print_json([json!({ "token": token })])?,
        }
        Ok(Status::Yes)
    }
}
