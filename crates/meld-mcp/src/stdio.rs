//! Both sides on standard input and output: the client's are this process's, and the server is its child.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use ddic_engine::Status;
use meld_guard::{Reported, Store};
use meld_json::MAX_BYTES;

use crate::answer::Answer;
use crate::error::Error;
use crate::gate::{Gate, Route};
use crate::ledger::Ledger;
use crate::message;
use crate::server::{Server, lock};

/// How long a server may take to finish its answers once its input is closed.
const GRACE: Duration = Duration::from_secs(30);
/// How often the server is looked at. Its output may stay open in a process that it started.
const POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
enum Ended {
    Client,
    Server,
}

/// Runs the server behind `gate`, until the client leaves or the server ends.
pub fn serve(mut gate: Gate, program: &Path, arguments: &[OsString]) -> Result<(), Error> {
    let cannot_start = |error: io::Error| Error::Start(program.to_owned(), error);
    let started = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut server = started.map_err(cannot_start)?;
    let pipes = server.stdin.take().zip(server.stdout.take());
    let (input, output) = pipes.ok_or_else(|| cannot_start(io::ErrorKind::BrokenPipe.into()))?;
    gate.server.connect(Some(Box::new(input)));
    let (ledger, link, store) = (gate.ledger.clone(), gate.server.clone(), gate.runtime.store());
    let (sender, endings) = mpsc::channel();
    let (to_main, answered) = (sender.clone(), ledger.clone());
    thread::spawn(move || {
        // Dropped in reverse order, so the server cannot end before the client is known to have left.
        let _input = Disconnect(gate.server.clone());
        let _notice = EndNotice(sender, Ended::Client);
        relay_client(gate)
    });
    thread::spawn(move || {
        let _notice = EndNotice(to_main, Ended::Server);
        let relayed = relay_server(output, &link, &answered, store);
        link.end();
        relayed
    });

    let has_client_left = wait(&mut server, &endings);
    let unanswered = lock(&ledger).close();
    unanswered.iter().for_each(|id| _ = send(message::error(Some(id), message::SERVER_ENDED).as_bytes()));
    let exit = stop(&mut server).map_err(|error| Error::Wait(program.to_owned(), error))?;
    if has_client_left && unanswered.is_empty() { Ok(()) } else { Err(Error::ServerEnded(exit)) }
}

/// Closes the server's input, even after a panic.
struct Disconnect(Arc<Server>);

impl Drop for Disconnect {
    fn drop(&mut self) {
        self.0.connect(None);
    }
}

/// Tells the main thread that a relay has ended, even by a panic.
struct EndNotice(Sender<Ended>, Ended);

impl Drop for EndNotice {
    fn drop(&mut self) {
        let _ = self.0.send(self.1);
    }
}

/// Returns when the server has said all that it will. Gives whether the client left before that.
fn wait(server: &mut Child, endings: &mpsc::Receiver<Ended>) -> bool {
    let (mut has_client_left, mut deadline) = (false, None::<Instant>);
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let timeout = match endings.recv_timeout(POLL) {
            Ok(Ended::Client) => {
                has_client_left = true;
                GRACE
            }
            Err(mpsc::RecvTimeoutError::Timeout) if matches!(server.try_wait(), Ok(None)) => continue,
            Err(mpsc::RecvTimeoutError::Timeout) => 5 * POLL,
            _ => break,
        };
        deadline = deadline.into_iter().chain([Instant::now() + timeout]).min();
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

/// Writes one whole line to the client.
fn send(line: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(line.strip_suffix(b"\n").unwrap_or(line))?;
    output.write_all(b"\n")?;
    output.flush()
}

fn relay_client(mut gate: Gate) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        match gate.route(&line) {
            // If the server has gone, the main thread answers in its place.
            Route::ToServer(message) => _ = gate.server.send(message),
            Route::ToClient(answer) => send(answer.as_bytes())?,
            Route::Nowhere => {}
        }
        line.clear();
    }
    Ok(())
}

fn relay_server(
    output: impl Read,
    server: &Server,
    ledger: &Mutex<Ledger>,
    mut store: Store,
) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::new(output), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        let answers = Answer::all_in(&line);
        if !matches!(&answers[..], [only] if server.take_answer(only)) {
            // The report comes first, so that the client's next call sees it.
            answers.iter().for_each(|answer| report(answer, ledger, &mut store));
            send(&line)?;
        }
        line.clear();
    }
    Ok(())
}

fn report(answer: &Answer<'_>, ledger: &Mutex<Ledger>, store: &mut Store) {
    let Some(call) = lock(ledger).note_answer(answer) else { return };
    let (status, result) = answer.ending();
    let (reported, now) = (Reported::Record(call.record, None), SystemTime::now());
    if status != Status::Unknown
        && let Err(error) = store.report(&call.rules, reported, (status, result.as_ref()), now)
    {
        tracing::warn!("the status of the call in record {} stays unknown: {error}", call.record);
    }
}
