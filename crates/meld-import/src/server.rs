//! Asking an MCP server for its tools, over standard input and output. No tool is called.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::document::MAX_BYTES;
use crate::error::{Error, abridged};
use crate::tool::{MAX_TOOLS, Tools};

const HANDSHAKE_VERSION: &str = "2025-11-25";
/// From this version on there is no handshake, and each request says which version it speaks.
const STATELESS_VERSION: &str = "2026-07-28";
/// How long a server may take to end once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

/// Starts the server, reads every page of its tools, and stops it. Its `timeout` covers all of that.
pub fn list_tools(program: &OsStr, arguments: &[OsString], timeout: Duration) -> Result<Tools, Error> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = command.spawn().map_err(|error| Error::File("start", program.into(), error))?;
    let log = read_log(&mut process);
    let listed = Connection::to(&mut process, timeout).list();
    stop(&mut process);
    match listed {
        Ok(list) => Tools::from_list(&list),
        Err(fault) => Err(Error::Server(match log.recv_timeout(GRACE) {
            Ok(log) if !log.is_empty() => format!("{fault}. It wrote: {log}"),
            _ => fault,
        })),
    }
}

/// The start of what the server writes to standard error, on one line, once it has ended.
fn read_log(process: &mut Child) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    if let Some(mut stream) = process.stderr.take() {
        thread::spawn(move || {
            let mut start = Vec::new();
            let _ = stream.by_ref().take(4096).read_to_end(&mut start);
            let _ = std::io::copy(&mut stream, &mut std::io::sink());
            let words = String::from_utf8_lossy(&start).split_whitespace().collect::<Vec<_>>().join(" ");
            sender.send(abridged(&words, 1000))
        });
    }
    receiver
}

fn stop(process: &mut Child) {
    let deadline = Instant::now() + GRACE;
    while matches!(process.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    // Both fail only if it has ended already.
    let _ = process.kill();
    let _ = process.wait();
}

/// Each direction has a thread, so a server that neither reads nor writes cannot outlast the deadline.
/// Dropping this closes the server's input.
struct Connection {
    outgoing: Sender<Value>,
    incoming: Receiver<Vec<u8>>,
    timeout: Duration,
    start: Instant,
    bytes_read: usize,
    requests: u64,
}

impl Connection {
    fn to(process: &mut Child, timeout: Duration) -> Connection {
        let ((outgoing, to_write), (read, incoming)) = (mpsc::channel::<Value>(), mpsc::sync_channel(16));
        if let Some((mut input, output)) = process.stdin.take().zip(process.stdout.take()) {
            thread::spawn(move || {
                to_write.iter().try_for_each(|it| input.write_all(format!("{it}\n").as_bytes()))
            });
            let lines = BufReader::new(output.take(MAX_BYTES as u64 + 1)).split(b'\n');
            thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| read.send(line)));
        }
        Connection { outgoing, incoming, timeout, start: Instant::now(), bytes_read: 0, requests: 0 }
    }

    fn list(mut self) -> Result<Vec<Value>, String> {
        let client = json!({ "name": "meldc", "version": env!("CARGO_PKG_VERSION") });
        let opening =
            json!({ "protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client });
        let mut parameters = json!({});
        let refused = self.ask("initialize", opening)?.err();
        if refused.is_some() {
            parameters["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
                "io.modelcontextprotocol/clientInfo": client,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        } else {
            self.send(json!({ "method": "notifications/initialized" }));
        }
        let (mut tools, mut cursors) = (Vec::new(), HashSet::new());
        while tools.len() <= MAX_TOOLS {
            let mut page = self.ask("tools/list", parameters.clone())?.map_err(|refusal| match &refused {
                Some(first) => format!("refused `initialize` ({first}) and `tools/list` ({refusal})"),
                None => format!("refused `tools/list`: {refusal}"),
            })?;
            let listed = page.get_mut("tools").and_then(Value::as_array_mut);
            tools.append(listed.ok_or("answered `tools/list` without a list `tools`")?);
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(tools) };
            if !cursors.insert(cursor.to_owned()) {
                return Err("gave the same page of its tools twice".to_owned());
            }
            parameters["cursor"] = cursor.into();
        }
        Err(format!("has over {MAX_TOOLS} tools"))
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // A server that has ended is noticed by its output.
        let _ = self.outgoing.send(message);
    }

    /// The request's result, or the message of the server's error.
    fn ask(&mut self, method: &str, parameters: Value) -> Result<Result<Value, String>, String> {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": parameters }));
        loop {
            // Like the official clients, pass over a line that is no message, such as a banner.
            let Ok(Value::Object(mut message)) = serde_json::from_slice(&self.next_line(method)?) else {
                continue;
            };
            match (message.remove("id"), message.get("method")) {
                (Some(id), Some(asked)) if asked == "ping" => self.send(json!({ "id": id, "result": {} })),
                (Some(id), Some(_)) => {
                    self.send(json!({ "id": id, "error": { "code": -32601, "message": "Method not found" } }))
                }
                (Some(id), None) if id == self.requests => {
                    let refusal = message.get("error").and_then(|error| error["message"].as_str());
                    let refusal = abridged(refusal.unwrap_or("no reason"), 200);
                    return Ok(message.remove("result").ok_or(refusal));
                }
                _ => {}
            }
        }
    }

    fn next_line(&mut self, method: &str) -> Result<Vec<u8>, String> {
        let left = self.timeout.checked_sub(self.start.elapsed()).ok_or(RecvTimeoutError::Timeout);
        let line = left.and_then(|left| self.incoming.recv_timeout(left)).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                format!("did not answer `{method}` within {} s", self.timeout.as_secs())
            }
            RecvTimeoutError::Disconnected => format!("ended before it answered `{method}`"),
        })?;
        self.bytes_read += line.len() + 1;
        if self.bytes_read > MAX_BYTES {
            return Err(format!("sent over {} MiB", MAX_BYTES >> 20));
        }
        Ok(line)
    }
}
