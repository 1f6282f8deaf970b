//! The way to the server, for the client's messages and for the proxy's own calls of tools.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use ddic_engine::{Status, Value};
use serde_json::value::RawValue;
use serde_json::{Map, json};

use crate::answer::Answer;
use crate::message::id_key;

type Fetched = Result<Value<'static>, String>;

pub(crate) struct Server {
    input: Mutex<Option<Box<dyn Write + Send>>>,
    /// Starts the ids of the proxy's own requests. The client never sees it, and so cannot have one answered.
    prefix: String,
    requests: AtomicU64,
    waiting: Mutex<HashMap<String, Sender<Fetched>>>,
    /// What the client's last call said of the protocol. Since its version of 2026, each request must.
    protocol: Mutex<Map<String, serde_json::Value>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// 128 bits that differ each time. The standard library seeds its hashers from the system.
pub(crate) fn random_name() -> String {
    let half = || RandomState::new().hash_one((SystemTime::now(), std::process::id()));
    format!("{:016x}{:016x}", half(), half())
}

impl Server {
    pub(crate) fn new() -> Server {
        let (input, requests, waiting, protocol) = Default::default();
        Server { input, prefix: format!("\"meld-{}-", random_name()), requests, waiting, protocol }
    }

    /// `None` closes its input.
    pub(crate) fn connect(&self, input: Option<Box<dyn Write + Send>>) {
        *lock(&self.input) = input;
    }

    pub(crate) fn send(&self, message: String) -> io::Result<()> {
        lock(&self.input).as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all((message + "\n").as_bytes())
    }

    /// Notes a call's `_meta`.
    pub(crate) fn note_protocol(&self, meta: Option<&RawValue>) {
        let mut entries: Map<_, _> =
            meta.and_then(|meta| serde_json::from_str(meta.get()).ok()).unwrap_or_default();
        let kept = ["protocolVersion", "clientInfo", "clientCapabilities"];
        entries.retain(|key, _| {
            key.strip_prefix("io.modelcontextprotocol/").is_some_and(|key| kept.contains(&key))
        });
        *lock(&self.protocol) = entries;
    }

    /// Calls a tool with one argument, and waits for its result.
    pub(crate) fn call_tool(
        &self,
        tool: &str,
        (argument, key): (&str, &str),
        time_left: Duration,
    ) -> Fetched {
        let id = format!("{}{}\"", self.prefix, self.requests.fetch_add(1, Ordering::Relaxed));
        let mut parameters = json!({ "name": tool, "arguments": { argument: key } });
        let protocol = lock(&self.protocol).clone();
        if !protocol.is_empty() {
            parameters["_meta"] = protocol.into();
        }
        let (sender, receiver) = mpsc::channel();
        lock(&self.waiting).insert(id.clone(), sender);
        let sent = self
            .send(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{parameters}}}"#));
        let fetched = sent.ok().and_then(|()| receiver.recv_timeout(time_left).ok());
        lock(&self.waiting).remove(&id);
        fetched.unwrap_or_else(|| Err(format!("the server's tool `{tool}` has not answered")))
    }

    /// Takes an answer to one of the proxy's own requests, even one that comes too late. Gives `false` for any other.
    pub(crate) fn take_answer(&self, answer: &Answer<'_>) -> bool {
        let Some(id) = answer.id.map(id_key).filter(|id| id.starts_with(&self.prefix)) else { return false };
        // The tool's own words may tell of a record that the caller must not see.
        let fetched = match answer.ending() {
            (Status::Ok, Some(record)) => Ok(record),
            (Status::Ok, None) => Err("the server's tool gave nothing that can be read".to_owned()),
            _ => Err("the server's tool failed".to_owned()),
        };
        lock(&self.waiting).remove(&id).into_iter().for_each(|waiter| _ = waiter.send(fetched.clone()));
        true
    }

    /// No answer can come any more.
    pub(crate) fn end(&self) {
        lock(&self.waiting).clear();
    }
}
