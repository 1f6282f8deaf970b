//! Messages in and out.
//!
//! `lsp_server` reads a message too, but it allocates whatever length a header claims, and never
//! finds the next message after a bad header.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, sync_channel};

use lsp_server::{ErrorCode, Message};
use meld_syntax::MAX_FILE_BYTES;
use serde_json::json;

/// Room for the largest rule file, with its escapes.
const MAX_MESSAGE_BYTES: u64 = 2 * MAX_FILE_BYTES as u64;
const MAX_HEADER_BYTES: u64 = 64 * 1024;
/// How many messages may wait before the client has to.
const MAX_WAITING: usize = 256;

/// Why a message was not understood.
pub(crate) struct Unreadable(ErrorCode, String);

pub(crate) type Incoming = Result<Message, Unreadable>;

/// Reads on a thread of its own, so that the server can tell when the typing pauses.
pub(crate) fn listen(mut input: impl BufRead + Send + 'static) -> Receiver<Incoming> {
    let (sender, receiver) = sync_channel(MAX_WAITING);
    std::thread::spawn(move || {
        while let Ok(Some(incoming)) = read(&mut input)
            && sender.send(incoming).is_ok()
        {}
    });
    receiver
}

fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut length: Option<u64> = None;
    let length = loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // After a bad header, the next good one follows the lost body on the same line.
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, value)), _) => length = value.trim().parse().ok(),
            (None, Some(length)) if line.trim().is_empty() => break length,
            _ => {}
        }
    };
    if length > MAX_MESSAGE_BYTES {
        let cause = format!("a message may have at most {} MiB", MAX_MESSAGE_BYTES >> 20);
        return Ok(Some(Err(Unreadable(ErrorCode::InvalidRequest, cause))));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(serde_json::from_slice(&body).map_err(|error| {
        let code = if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError };
        Unreadable(code, format!("cannot read a message: {error}"))
    })))
}

impl Unreadable {
    /// JSON-RPC answers with a null id, which a [`Message`] cannot have.
    pub(crate) fn answer(self, output: &mut impl Write) -> io::Result<()> {
        let error = json!({ "code": self.0 as i32, "message": self.1 });
        let body = json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}
