//! Commands that put coding agents under the rules.

mod corrections;
mod doctor;
mod explain;
mod hook;
mod host;
mod init;
mod starter;

use clap::Subcommand;

use crate::outcome::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Put a coding agent under starter rules in this folder
    Init(init::Init),
    /// Check that the installed hooks allow and block
    Doctor(doctor::Doctor),
    /// Judge a coding agent's tool call, or explain a command
    Hook(hook::Hook),
    /// Propose, list, accept and reject changes of settings
    Corrections(corrections::Corrections),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Command::Init(command) => command.run(),
            Command::Doctor(command) => command.run(),
            Command::Hook(command) => command.run(),
            Command::Corrections(command) => command.run(),
        }
    }
}
