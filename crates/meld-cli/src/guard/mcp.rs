//! `meldc mcp`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::Request;
use meld_effects::Environment;
use meld_mcp::Gate;
use meld_runtime::Runtime;

use super::store::StoreOption;
use crate::commands::read_pairs;
use crate::log::LogOption;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Format;
use crate::rules::{RulesOption, bundle_of};

const EXAMPLES: &str = "\
Examples:
  meldc mcp -r /srv/policy/meld.toml --agent mail-bot -- npx mail-server --inbox support

Each `tools/call` is a request: the tool's name is its action, with named arguments.

Exit status: 0 the client left, 2 the rules or the server cannot be used, or the server ended first.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Mcp {
    #[command(flatten)]
    rules: RulesOption,
    /// Who makes the calls. Nothing in a call can change this
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// A role that the agent has (repeatable)
    #[arg(long = "role", value_name = "ROLE")]
    roles: Vec<String>,
    /// A fact about the circumstances of every call (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    context: Vec<String>,
    /// Resolve arguments of type `Path` from this folder, as a hook does from the project's
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    log: LogOption,
    /// The server's program and its arguments
    #[arg(last = true, required = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

impl Mcp {
    pub(crate) fn run(self) -> Outcome {
        let caller = self.roles.into_iter().fold(Request::new(self.agent, ""), Request::role);
        let context = read_pairs("--context", &self.context, Format::Text)?.into_iter();
        let caller =
            context.fold(caller, |caller, (key, value)| caller.context(key.to_owned(), value.into_owned()));
        crate::log::start(self.log.format);
        let (rules, keys) = (&self.rules.paths, &self.rules.trust.keys);
        let mut runtime = Runtime::new(rules, keys, self.store.locate(rules)?);
        if let Err(error) = runtime.policy() {
            // Rules that do not compile are best learnt of now, with all their diagnostics.
            bundle_of(self.rules.load()?, self.log.format)?;
            return Err(error.help().into_iter().fold(Failure::new(&error), Failure::help));
        }
        let environment =
            |root: &Path| Environment::new(root, Path::new(".")).map_err(Failure::cannot("read", root));
        let environment =
            self.root.as_deref().map(environment).transpose()?.map(Environment::with_process_environment);
        let gate = Gate::new(runtime, caller, environment);
        meld_mcp::serve(gate, self.server[0].as_ref(), &self.server[1..]).map_err(Failure::new)?;
        Ok(Status::Yes)
    }
}
