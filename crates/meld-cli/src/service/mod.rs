//! The service, and the commands around it.

mod git_helper;
mod secret;
mod serve;
mod token;

use clap::Subcommand;

pub(crate) use self::serve::address;
use crate::outcome::{Failure, Outcome};

/// Where the service listens, and where its client looks, unless told otherwise.
const DEFAULT_ADDRESS: &str = "127.0.0.1:6353";

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Serve the engine, the guard and the approvals page over HTTP
    Serve(serve::Serve),
    /// Make a token for the service
    Token(token::Token),
    /// Ask the service for a secret
    Secret(secret::Secret),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Command::Serve(command) => command.run(),
            Command::Token(command) => command.run(),
            Command::Secret(command) => command.run(),
        }
    }
}

impl From<meld_service::Error> for Failure {
    fn from(error: meld_service::Error) -> Failure {
        error.help().into_iter().fold(Failure::new(&error), Failure::help)
    }
}
