//! Commands that compile and ask rules.

mod batch;
mod build;
mod decide;
mod fmt;
mod import;
mod inspect;
mod keygen;
mod plan;
mod request;
mod settings;
mod test;

use clap::Subcommand;

pub(crate) use request::read_pairs;

use crate::outcome::Outcome;

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Write first rules from an MCP server's tools, tool schemas or an OpenAPI document
    Import(import::Import),
    /// Compile rules to a bundle
    Build(build::Build),
    /// Decide a request and explain the verdict, or decide a stream of requests
    Decide(decide::Decide),
    /// Run the `expect` forms in rules
    Test(test::Test),
    /// Judge a sequence of steps
    Plan(plan::Plan),
    /// Show a bundle's version, digest, counts and rules
    Inspect(inspect::Inspect),
    /// Show the merged settings, and where each was set
    Settings(settings::Settings),
    /// Format rule files
    Fmt(fmt::Fmt),
    /// Make a key pair for signing bundles
    Keygen(keygen::Keygen),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Command::Import(command) => command.run(),
            Command::Build(command) => command.run(),
            Command::Decide(command) => command.run(),
            Command::Test(command) => command.run(),
            Command::Plan(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Settings(command) => command.run(),
            Command::Fmt(command) => command.run(),
            Command::Keygen(command) => command.run(),
        }
    }
}
