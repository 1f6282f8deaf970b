//! Commands that put coding agents under the rules.

mod corrections;
mod doctor;
mod explain;
mod hook;
mod host;
mod import;
mod init;
mod site;
mod starter;
mod uninstall;
mod update;

use clap::Subcommand;

use crate::outcome::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Guard a coding agent with starter rules, in this project or in every folder
    Init(init::Init),
    /// Remove MELD's hooks, and keep the rules and the store
    Uninstall(uninstall::Uninstall),
    /// Check that the installed hooks are in use and work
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
            Command::Uninstall(command) => command.run(),
            Command::Doctor(command) => command.run(),
            Command::Hook(command) => command.run(),
            Command::Corrections(command) => command.run(),
        }
    }
}
