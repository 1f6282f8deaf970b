//! Commands that analyse rules.

use clap::Subcommand;

use crate::outcome::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {}
    }
}
