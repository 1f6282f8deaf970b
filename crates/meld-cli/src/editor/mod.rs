//! Commands for editors and authors.

#[allow(dead_code)]
pub(crate) mod sarif;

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
