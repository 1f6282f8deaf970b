//! `meldc mcp`: a proxy between an MCP client and a server, both on standard input and output.

mod gate;
mod ledger;
mod message;
mod paths;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use ddic_engine::Request;
use meld_effects::Place;
use meld_guard::Guard;
use meld_json::MAX_BYTES;

use super::live::LiveRules;
use super::store::StoreOption;
use crate::commands::read_pairs;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Format;
use crate::rules::RulesOption;
use gate::{Gate, Route};
use ledger::Ledger;

const EXAMPLES: &str = "\
Examples:
  meldc mcp -r /srv/policy/meld.toml --agent mail-bot -- npx mail-server --inbox support

Each `tools/call` is a request: the tool's name is its action, with named arguments.

Exit status: 0 the client left, 2 the rules or the server cannot be used, or the server ended first.";

/// How long a server may take to finish its answers once its input is closed.
const GRACE: Duration = Duration::from_secs(30);
/// How often the server is looked at. Its output may stay open in a process that it started.
const POLL: Duration = Duration::from_millis(200);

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
    /// The server's program and its arguments
    #[arg(last = true, required = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

#[derive(Clone, Copy)]
enum Ended {
    Client,
    Server,
}

impl Mcp {
    pub(crate) fn run(self) -> Outcome {
        let caller = self.roles.into_iter().fold(Request::new(self.agent, ""), Request::role);
        let context = read_pairs("--context", &self.context, Format::Text)?.into_iter();
        let caller =
            context.fold(caller, |caller, (key, value)| caller.context(key.to_owned(), value.into_owned()));
        let rules = LiveRules::open(&self.rules)?;
        let guard = Guard::new(self.store.locate(&self.rules.paths)?);
        let ledger = Arc::new(Mutex::new(Ledger::default()));
        let place = |root: &Path| Place::new(root, Path::new(".")).map_err(Failure::cannot("read", root));
        let place = self.root.as_deref().map(place).transpose()?.map(Place::with_process_environment);
        let gate = Gate::new(guard, rules, caller, place, ledger.clone());

        let mut command = Command::new(&self.server[0]);
        let started = command.args(&self.server[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = started.map_err(Failure::cannot("run", self.server[0].as_ref()))?;
        let (input, output) =
            server.stdin.take().zip(server.stdout.take()).ok_or(Failure::new("the server has no pipes"))?;
        let (sender, endings) = mpsc::channel();
        let (to_main, answered) = (sender.clone(), ledger.clone());
        thread::spawn(move || {
            // Dropped in reverse order, so the server cannot end before the client is known to have left.
            let mut input = input;
            let _farewell = Farewell(sender, Ended::Client);
            relay_client(gate, &mut input)
        });
        thread::spawn(move || {
            let _farewell = Farewell(to_main, Ended::Server);
            relay_server(output, &answered)
        });

        let has_client_left = wait(&mut server, &endings);
        let unanswered = lock(&ledger).close();
        unanswered.iter().for_each(|id| _ = send(message::error(Some(id), message::SERVER_ENDED).as_bytes()));
        let exit = stop(&mut server).map_err(Failure::cannot("wait for", self.server[0].as_ref()))?;
        if has_client_left && unanswered.is_empty() {
            Ok(Status::Yes)
        } else {
            Err(Failure::new(format!("the server ended with {exit}")))
        }
    }
}

/// Tells the main thread that a relay has ended, even by a panic.
struct Farewell(Sender<Ended>, Ended);

impl Drop for Farewell {
    fn drop(&mut self) {
        let _ = self.0.send(self.1);
    }
}

/// Returns when the server has said all that it will. Gives whether the client left before that.
fn wait(server: &mut Child, endings: &mpsc::Receiver<Ended>) -> bool {
    let (mut has_client_left, mut deadline) = (false, None::<Instant>);
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let patience = match endings.recv_timeout(POLL) {
            Ok(Ended::Client) => {
                has_client_left = true;
                GRACE
            }
            Err(mpsc::RecvTimeoutError::Timeout) if matches!(server.try_wait(), Ok(None)) => continue,
            Err(mpsc::RecvTimeoutError::Timeout) => 5 * POLL,
            _ => break,
        };
        deadline = deadline.into_iter().chain([Instant::now() + patience]).min();
    }
    has_client_left
}

/// A server that has closed its output gets a moment to exit by itself.
fn stop(server: &mut Child) -> io::Result<std::process::ExitStatus> {
    for _ in 0..100 {
        match server.try_wait()? {
            Some(exit) => return Ok(exit),
            None => thread::sleep(Duration::from_millis(20)),
        }
    }
    server.kill()?;
    server.wait()
}

fn lock(ledger: &Mutex<Ledger>) -> std::sync::MutexGuard<'_, Ledger> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes one whole line to the client.
fn send(line: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(line.strip_suffix(b"\n").unwrap_or(line))?;
    output.write_all(b"\n")?;
    output.flush()
}

fn relay_client(mut gate: Gate, server: &mut ChildStdin) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        match gate.route(&line) {
            // If the server has gone, the main thread answers in its place.
            Route::ToServer(message) => _ = server.write_all(format!("{message}\n").as_bytes()),
            Route::ToClient(answer) => send(answer.as_bytes())?,
            Route::Nowhere => {}
        }
        line.clear();
    }
    Ok(())
}

fn relay_server(server: impl Read, ledger: &Mutex<Ledger>) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::new(server), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        lock(ledger).note_answers(&line);
        send(&line)?;
        line.clear();
    }
    Ok(())
}
