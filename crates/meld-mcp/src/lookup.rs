//! The proxy's own requests, by which rules look records up with the server's tools.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ddic_engine::{Status, Value};
use meld_runtime::ToolCaller;
use serde_json::value::RawValue;
use serde_json::{Map, json};

use crate::answer::Answer;
use crate::incoming::TOOL_CALL;
use crate::random_name;

/// Starts the ids of the proxy's own requests. No client ever sees it, and so none can have one answered.
static PREFIX: LazyLock<String> = LazyLock::new(|| format!("\"meld-{}-", random_name()));
static REQUESTS: AtomicU64 = AtomicU64::new(0);

/// What a request says of the protocol in its `_meta`. Since the revision of 2026, each request must.
pub(crate) type Protocol = Map<String, serde_json::Value>;

pub(crate) const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub(crate) const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

pub(crate) fn protocol_in(meta: Option<&RawValue>) -> Protocol {
    let mut entries: Protocol =
        meta.and_then(|meta| serde_json::from_str(meta.get()).ok()).unwrap_or_default();
    entries.retain(|key, _| [PROTOCOL_VERSION, CLIENT_INFO, CLIENT_CAPABILITIES].contains(&key.as_str()));
    entries
}

pub(crate) struct OwnRequest {
    /// Of its id.
    pub(crate) key: String,
    pub(crate) text: String,
}

impl OwnRequest {
    pub(crate) fn new(method: &str, mut parameters: serde_json::Value, protocol: &Protocol) -> OwnRequest {
        if !protocol.is_empty() {
            parameters["_meta"] = protocol.clone().into();
        }
        let key = format!("{}{}\"", *PREFIX, REQUESTS.fetch_add(1, Ordering::Relaxed));
        let text = format!(r#"{{"jsonrpc":"2.0","id":{key},"method":"{method}","params":{parameters}}}"#);
        OwnRequest { key, text }
    }
}

pub(crate) fn is_own(key: &str) -> bool {
    key.starts_with(&*PREFIX)
}

/// A way to the server.
pub(crate) trait Ask: Send + Sync {
    /// Blocks until the answer comes, and gives it.
    fn ask(&self, request: OwnRequest, time_left: Duration) -> Option<Vec<u8>>;
}

pub(crate) fn tool_caller(server: Arc<dyn Ask>, protocol: Protocol) -> ToolCaller {
    Arc::new(move |tool, (argument, key), time_left| {
        let parameters = json!({ "name": tool, "arguments": { argument: key } });
        let answer = server.ask(OwnRequest::new(TOOL_CALL, parameters, &protocol), time_left);
        record_in(&answer.ok_or_else(|| format!("the server's tool `{tool}` has not answered"))?)
    })
}

fn record_in(answer: &[u8]) -> Result<Value<'static>, String> {
    // The tool's own words may tell of a record that the caller must not see.
    match Answer::all_in(answer).first().map(Answer::ending) {
        Some((Status::Ok, Some(record))) => Ok(record),
        Some((Status::Ok, None)) => Err("the server's tool gave nothing that can be read".to_owned()),
        _ => Err("the server's tool failed".to_owned()),
    }
}
