//! `meldc mcp`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use ddic_engine::Request;
use meld_effects::Environment;
use meld_mcp::{Gate, Options, Remote};
use meld_runtime::Runtime;

use super::store::StoreOption;
use crate::commands::read_pairs;
use crate::log::LogOption;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, print};
use crate::rules::{RulesOption, bundle_of};

/// So many calls of HTTP clients are judged at once. One may wait for a lookup meanwhile.
const CALLS_AT_ONCE: usize = 4;

const EXAMPLES: &str = "\
Examples:
  meldc mcp -r /srv/policy/meld.toml --agent mail-bot -- npx mail-server --inbox support
  meldc mcp --agent mail-bot --url https://mail.example.com/mcp --header-from-env Authorization=MAIL_AUTH
  meldc mcp --agent mail-bot --url https://mail.example.com/mcp --listen 6355

Each `tools/call` is a request: the tool's name is its action, with named arguments.

Exit status: 0 the client left or it was asked to stop, 2 the rules or the server cannot be used, or the server ended first.";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Judged {
    Resources,
    Prompts,
}

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("target").args(["url", "server"]).required(true))]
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
    /// Also judge `resources/read` or `prompts/get`, as actions of those names (repeatable)
    #[arg(long, value_name = "KIND", value_enum, value_delimiter = ',')]
    judge: Vec<Judged>,
    /// Leave tools that the rules always forbid out of `tools/list`
    #[arg(long)]
    hide_forbidden: bool,
    /// Guard the remote server at this address, over Streamable HTTP
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// Send the remote server a header, with the value of an environment variable (repeatable)
    #[arg(long, value_name = "HEADER=VARIABLE", conflicts_with = "server")]
    header_from_env: Vec<String>,
    /// Serve HTTP clients here, at /mcp, and not a client on standard input. Needs --url
    #[arg(long, value_name = "ADDRESS", conflicts_with = "server", value_parser = crate::service::address)]
    listen: Option<SocketAddr>,
    /// The endpoint as clients on other machines know it. Any --listen but loopback needs this
    #[arg(long, value_name = "URL", requires = "listen", conflicts_with = "server")]
    public_url: Option<String>,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    log: LogOption,
    /// The server's program and its arguments
    #[arg(last = true, value_name = "SERVER")]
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
        let options = Options {
            environment,
            judges_resources: self.judge.contains(&Judged::Resources),
            judges_prompts: self.judge.contains(&Judged::Prompts),
            hides_forbidden: self.hide_forbidden,
        };
        let store = runtime.store();
        let mut gate = Gate::new(runtime, caller, options);
        let remote = self.url.map(|url| Remote::new(&url, &self.header_from_env)).transpose();
        let served = match (remote.map_err(Failure::new)?, self.listen) {
            (None, _) => meld_mcp::serve(gate, self.server[0].as_ref(), &self.server[1..]),
            (Some(remote), None) => meld_mcp::serve_remote(gate, remote),
            (Some(remote), Some(address)) => {
                for _ in 1..CALLS_AT_ONCE {
                    gate.add_runtime(Runtime::new(rules, keys, store.duplicate()));
                }
                // The proxy is of use even if nobody reads this.
                let ready = |url: &str| _ = print(&format!("listening on {url}\n"));
                meld_mcp::listen((gate, remote), (address, self.public_url.as_deref()), ready)
            }
        };
        served.map_err(Failure::new)?;
        Ok(Status::Yes)
    }
}
