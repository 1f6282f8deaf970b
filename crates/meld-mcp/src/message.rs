//! Reading the client's messages so strictly that no server can read them otherwise, and answering them.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess};
use serde_json::json;
use serde_json::value::RawValue;

use crate::error::Invalid;

/// A JSON-RPC error code, and its message.
pub(crate) type Fault<'a> = (i32, &'a str);

pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const INTERNAL_ERROR: i32 = -32603;
pub(crate) const HEADER_MISMATCH: i32 = -32020;
/// The guard denies or holds a request. MCP wants an application's own codes outside JSON-RPC's range.
pub(crate) const REFUSED: i32 = -31000;
pub(crate) const SERVER_ENDED: Fault<'static> =
    (INTERNAL_ERROR, "the server ended before it answered; the call may have run");

/// A JSON object, with its keys as they were written and its values unread.
pub(crate) struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Object<'a>, D::Error> {
        struct Visitor;
        impl<'a> de::Visitor<'a> for Visitor {
            type Value = Object<'a>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Object<'a>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Object)
            }
        }
        input.deserialize_map(Visitor)
    }
}

impl<'a> Object<'a> {
    pub(crate) fn read(json: &'a RawValue) -> Result<Object<'a>, Invalid> {
        serde_json::from_str(json.get()).map_err(|_| Invalid::NotAnObject)
    }

    /// Parsers differ in which of two keys they take, and Go's ignores case. So a second spelling is an error.
    pub(crate) fn get(&self, key: &'static str) -> Result<Option<&'a RawValue>, Invalid> {
        let mut spellings = self.0.iter().filter(|(written, _)| fold(written) == fold(key));
        match (spellings.next(), spellings.next()) {
            (None, _) => Ok(None),
            (Some((written, value)), None) if written == key => {
                Ok(Some(*value).filter(|value| value.get() != "null"))
            }
            _ => Err(Invalid::AmbiguousKey(key)),
        }
    }

    pub(crate) fn text(&self, key: &'static str) -> Result<Option<String>, Invalid> {
        let read = |value: &RawValue| serde_json::from_str(value.get()).map_err(|_| Invalid::NotText(key));
        self.get(key)?.map(read).transpose()
    }
}

/// Through upper case, so that `ſ` and the Kelvin sign count as `s` and `k`.
pub(crate) fn fold(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}

/// A request's id, in JSON: text or a number.
#[derive(Clone)]
pub(crate) struct Id(String);

impl Id {
    pub(crate) fn read(json: &RawValue) -> Result<Id, Invalid> {
        match serde_json::from_str::<String>(json.get()) {
            Ok(text) => Ok(Id(json!(text).to_string())),
            Err(_) if json.get().parse::<f64>().is_ok() => Ok(Id(json.get().to_owned())),
            Err(_) => Err(Invalid::Id),
        }
    }

    /// The same for all ids that a server may write back alike, such as `1` and `1.0`.
    pub(crate) fn key(&self) -> String {
        // Adding zero turns -0 into 0.
        self.0.parse::<f64>().map_or_else(|_| self.0.clone(), |number| (number + 0.0).to_string())
    }
}

/// With no `id` it has none, since MCP forbids `null` there.
pub(crate) fn error(id: Option<&Id>, (code, message): Fault<'_>) -> String {
    let fault = json!({ "code": code, "message": message });
    match id {
        Some(id) => answer(id, "error", &fault),
        None => format!(r#"{{"jsonrpc":"2.0","error":{fault}}}"#),
    }
}

/// A refusal is a result and not an error, so that the model gets to read it.
pub(crate) fn refusal(id: &Id, text: &str) -> String {
    let content = json!([{ "type": "text", "text": text }]);
    answer(id, "result", &json!({ "content": content, "isError": true, "resultType": "complete" }))
}

pub(crate) fn answer(Id(id): &Id, key: &str, value: &impl fmt::Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#)
}
