//! The headers that repeat parts of a request's body, so that gateways can route it unread.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::PROTOCOL_VERSION;
use super::mirrors::Mirrors;
use crate::error::Invalid;
use crate::incoming::{Incoming, PROMPT_GET, RESOURCE_READ, TOOL_CALL};
use crate::lookup::{self, Protocol};

const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");
/// Around a value in Base64.
const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// What the headers would repeat. A batch has none of it.
#[derive(Default)]
pub(super) struct Routing {
    method: Option<String>,
    name: Option<String>,
    /// Of a tool call, in JSON.
    arguments: String,
    pub(super) protocol: Protocol,
}

impl Routing {
    pub(super) fn of(incoming: &Incoming<'_>) -> Routing {
        let Some(message) = incoming.single() else { return Routing::default() };
        let name = match message.method.as_deref() {
            Some(TOOL_CALL | PROMPT_GET) => message.parameter("name"),
            Some(RESOURCE_READ) => message.parameter("uri"),
            Some("tasks/get" | "tasks/update" | "tasks/cancel") => message.parameter("taskId"),
            _ => None,
        };
        let arguments = if message.is(TOOL_CALL) { message.parameter("arguments") } else { None };
        Routing {
            method: message.method.clone(),
            name: name.and_then(|name| serde_json::from_str(name.get()).ok()),
            arguments: arguments.map(|json| json.get().to_owned()).unwrap_or_default(),
            protocol: lookup::protocol_in(message.parameter("_meta")),
        }
    }

    pub(super) fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub(super) fn tool(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.is(TOOL_CALL))
    }

    /// Only the revisions without sessions name theirs in each request, and have these headers.
    pub(super) fn is_stateless(&self) -> bool {
        self.protocol.contains_key(lookup::PROTOCOL_VERSION)
    }

    /// Each header with what it must say, or with null if it must not be there.
    fn fields(&self, mirrors: &Mirrors) -> Vec<(HeaderName, Value)> {
        let mut fields = vec![(METHOD, self.method.clone().into()), (NAME, self.name.clone().into())];
        fields.extend(self.protocol.get(lookup::PROTOCOL_VERSION).map(|it| (PROTOCOL_VERSION, it.clone())));
        if let Some(tool) = self.tool() {
            fields.extend(mirrors.values(tool, &self.arguments));
        }
        fields
    }

    pub(super) fn headers(&self, mirrors: &Mirrors) -> HeaderMap {
        if !self.is_stateless() {
            return HeaderMap::new();
        }
        self.fields(mirrors).into_iter().filter_map(|(name, value)| Some((name, encode(&value)?))).collect()
    }

    /// A gateway behind the proxy must not see another call in the headers than the guard does in the body.
    pub(super) fn check(&self, headers: &HeaderMap, mirrors: &Mirrors) -> Result<(), Invalid> {
        for (name, value) in self.fields(mirrors) {
            // An extension may give `Mcp-Name` a meaning for a method of its own.
            if name == NAME && self.name.is_none() && self.method.is_some() {
                continue;
            }
            let agrees = match headers.get_all(&name).iter().collect::<Vec<_>>()[..] {
                [] => !self.is_stateless() || encode(&value).is_none(),
                [given] => says(given, &value),
                _ => false,
            };
            if !agrees {
                return Err(Invalid::HeaderMismatch(name.to_string()));
            }
        }
        Ok(())
    }
}

fn encode(value: &Value) -> Option<HeaderValue> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return None,
    };
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    if is_plain && payload(&text).is_none() {
        return text.parse().ok();
    }
    format!("{}{}{}", ENCODED.0, STANDARD.encode(text), ENCODED.1).parse().ok()
}

fn payload(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

fn decode(header: &HeaderValue) -> Option<String> {
    let text = header.to_str().ok()?;
    match payload(text) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

fn says(header: &HeaderValue, value: &Value) -> bool {
    let Some(given) = decode(header) else { return false };
    match value {
        Value::String(text) => given == *text,
        Value::Bool(truth) => given.parse() == Ok(*truth),
        Value::Number(number) => given.parse::<f64>().ok() == number.as_f64(),
        _ => false,
    }
}
