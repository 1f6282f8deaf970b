//! A server that is this process's child, for a client on standard input and output.

mod input;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use self::input::Input;
use crate::error::Error;
use crate::gate::{Client, Gate, Passed};
use crate::stdio::{self, GRACE, SIGNAL_GRACE};

/// How often the server is looked at. Its output may stay open in a process that it started.
const POLL: Duration = Duration::from_millis(200);
/// How long a server that has closed its output may take to exit by itself.
const EXIT_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Ended {
    Client,
    Server,
    BySignal,
}

/// Runs the server behind `gate`, until the client leaves, the server ends, or the process is asked to stop.
pub fn serve(gate: Gate, program: &Path, arguments: &[OsString]) -> Result<(), Error> {
    let (sender, endings) = mpsc::channel();
    let (from_signal, from_server) = (sender.clone(), sender.clone());
    meld_runtime::on_stop_signal(move || _ = from_signal.send(Ended::BySignal)).map_err(Error::Setup)?;

    let cannot_start = |error: io::Error| Error::Start(program.to_owned(), error);
    let started = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut server = started.map_err(cannot_start)?;
    let pipes = server.stdin.take().zip(server.stdout.take());
    let (input, output) = pipes.ok_or_else(|| cannot_start(io::ErrorKind::BrokenPipe.into()))?;
    let (gate, client, input) = (Arc::new(gate), Client::new(), Arc::new(Input::new(input)));
    thread::spawn({
        let (gate, client, input) = (gate.clone(), client.clone(), input.clone());
        move || {
            // Dropped in reverse order, so the server cannot end before the client is known to have left.
            let _input = Disconnect(input.clone());
            let _notice = EndNotice(sender, Ended::Client);
            // If the server has gone, the main thread answers in its place.
            stdio::relay_client((&gate, &client), input.clone(), |incoming| _ = input.send(incoming.text()))
        }
    });
    thread::spawn({
        let client = client.clone();
        move || {
            let _notice = EndNotice(from_server, Ended::Server);
            let relayed = relay_server(output, (&gate, &client), &input);
            input.end_waits();
            relayed
        }
    });

    let mut watch = Watch { server: &mut server, endings, has_client_left: false, kill_at: None };
    watch.wait_for_output();
    let has_client_left = watch.has_client_left;
    // This comes first, since a client that no longer reads would hold up the errors for ever.
    let exit = watch.wait_for_exit();
    let is_all_answered = stdio::close(&client, has_client_left);
    let exit = exit.map_err(|error| Error::Wait(program.to_owned(), error))?;
    if has_client_left && is_all_answered { Ok(()) } else { Err(Error::ServerEnded(exit)) }
}

/// Closes the server's input, even after a panic.
struct Disconnect(Arc<Input>);

impl Drop for Disconnect {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Tells the main thread that a relay has ended, even by a panic.
struct EndNotice(Sender<Ended>, Ended);

impl Drop for EndNotice {
    fn drop(&mut self) {
        let _ = self.0.send(self.1);
    }
}

/// Follows the server to its end.
struct Watch<'a> {
    server: &'a mut Child,
    endings: Receiver<Ended>,
    /// A signal counts as that too.
    has_client_left: bool,
    kill_at: Option<Instant>,
}

impl Watch<'_> {
    fn allow_at_most(&mut self, time: Duration) {
        let then = Instant::now() + time;
        self.kill_at = Some(self.kill_at.map_or(then, |earlier| earlier.min(then)));
    }

    fn has_time(&self) -> bool {
        self.kill_at.is_none_or(|deadline| Instant::now() < deadline)
    }

    /// Returns when the server has said all that it will.
    fn wait_for_output(&mut self) {
        while self.has_time() {
            match self.endings.recv_timeout(POLL) {
                Ok(Ended::Client) => {
                    self.has_client_left = true;
                    self.allow_at_most(GRACE);
                }
                Ok(Ended::BySignal) => {
                    self.has_client_left = true;
                    self.terminate();
                }
                Ok(Ended::Server) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if matches!(self.server.try_wait(), Ok(None)) => {}
                Err(RecvTimeoutError::Timeout) => self.allow_at_most(5 * POLL),
            }
        }
    }

    fn wait_for_exit(&mut self) -> io::Result<ExitStatus> {
        self.allow_at_most(EXIT_GRACE);
        while self.has_time() {
            if let Some(exit) = self.server.try_wait()? {
                return Ok(exit);
            }
            if let Ok(Ended::BySignal) = self.endings.try_recv() {
                self.terminate();
            }
            thread::sleep(Duration::from_millis(20));
        }
        self.server.kill()?;
        self.server.wait()
    }

    /// Passes the signal on.
    fn terminate(&mut self) {
        // Once the server has been waited for, its number may be another process's.
        #[cfg(unix)]
        if matches!(self.server.try_wait(), Ok(None)) {
            use rustix::process::{Pid, Signal, kill_process};
            let _ = kill_process(Pid::from_child(self.server), Signal::TERM);
        }
        self.allow_at_most(SIGNAL_GRACE);
    }
}

fn relay_server(output: impl Read, (gate, client): (&Gate, &Client), input: &Input) -> io::Result<()> {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.read_until(b'\n', &mut line)? > 0 {
        match gate.pass_back(client, std::mem::take(&mut line)) {
            Passed::ToClient { message, .. } => stdio::send(&message)?,
            Passed::Own { key, message } => input.deliver(&key, message),
        }
    }
    Ok(())
}
