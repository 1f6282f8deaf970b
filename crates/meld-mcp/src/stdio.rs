//! A client on this process's standard input and output.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use meld_json::MAX_BYTES;

use crate::gate::{Client, Gate, Refusal};
use crate::incoming::Incoming;
use crate::lookup::Ask;
use crate::{lock, message};

/// How long a server may take to finish its answers once the client has left.
pub(crate) const GRACE: Duration = Duration::from_secs(30);
/// And once the proxy is asked to stop. The official SDKs kill it after two seconds.
pub(crate) const SIGNAL_GRACE: Duration = Duration::from_secs(1);

/// Writes one whole line to the client.
pub(crate) fn send(line: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(line.strip_suffix(b"\n").unwrap_or(line))?;
    output.write_all(b"\n")?;
    output.flush()
}

/// Gives each message that passes the gate to `forward`, until the client leaves.
pub(crate) fn relay_client(
    (gate, client): (&Gate, &Client),
    server: Arc<dyn Ask>,
    mut forward: impl FnMut(&Incoming<'_>),
) -> io::Result<()> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        if !line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii().is_empty() {
            let passed = gate
                .read(&line)
                .and_then(|incoming| gate.admit(client, &incoming, server.clone()).map(|()| incoming));
            match passed {
                Ok(incoming) => forward(&incoming),
                Err(Refusal::Answer(answer) | Refusal::Invalid(answer)) => send(answer.as_bytes())?,
                Err(Refusal::Unanswerable(_)) => {}
            }
        }
        line.clear();
    }
    Ok(())
}

/// Answers the requests that are still open with an error. Gives whether there were none.
pub(crate) fn close(client: &Client, has_client_left: bool) -> bool {
    let unanswered = lock(&client.ledger).close(has_client_left);
    for id in &unanswered {
        let _ = send(message::error(Some(id), message::SERVER_ENDED).as_bytes());
    }
    unanswered.is_empty()
}
