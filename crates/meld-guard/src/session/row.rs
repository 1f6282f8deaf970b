//! One entry in a session's log, and its JSON.

use std::ops::Not;

use ddic_engine::{Known, Status, Value};
use meld_json::Json;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use crate::redact::is_reserved_key;

/// About so many bytes are kept of one call's arguments, and of its result. The rest is unknown.
pub(crate) const MAX_KEPT_BYTES: usize = 4 << 20;
/// Deeper parts are unknown, so that the JSON can always be read again.
const MAX_DEPTH: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Row {
    Call(CallRow),
    /// The host says how a call ended. A result is kept for each action that reads it.
    Report {
        record: u64,
        status: StoredStatus,
        results: Vec<(String, Stored)>,
    },
    /// A person says how all that is unknown of a call ended.
    Resolve {
        record: u64,
        status: StoredStatus,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CallRow {
    pub(crate) record: u64,
    /// In seconds.
    pub(crate) time: i64,
    pub(crate) agent: String,
    /// The hash of the host's own id for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) ticket: Option<String>,
    /// It is `ok` at once, and is never reported.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) is_event: bool,
    pub(crate) effects: Vec<EffectRow>,
}

/// One thing that a call does, or several alike in a row.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EffectRow {
    pub(crate) action: String,
    pub(crate) args: Stored,
    pub(crate) times: u32,
    #[serde(flatten)]
    pub(crate) ending: Ending,
}

/// What a report on the whole call says of one effect.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) on_success: StoredStatus,
    pub(crate) on_failure: StoredStatus,
    /// It is over before the call's effect with this index begins. `None` if it may outlast the call.
    pub(crate) over_at: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StoredStatus(pub(crate) Status);

impl Serialize for StoredStatus {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.0.as_str())
    }
}

impl<'a> Deserialize<'a> for StoredStatus {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<StoredStatus, D::Error> {
        let status = Status::named(<&str>::deserialize(input)?);
        status.map(StoredStatus).ok_or_else(|| de::Error::custom("unknown status"))
    }
}

/// Arguments or a result, as far as they are kept.
#[derive(Clone)]
pub(crate) struct Stored(pub(crate) Known);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape<W, K, S> {
    Unknown,
    Is(W),
    Entries(Vec<(K, S)>),
    Items(Vec<S>),
}

struct Written<'a>(&'a Known);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let shape: Shape<_, &str, Written<'_>> = match self.0 {
            Known::Nothing => Shape::Unknown,
            Known::Whole(value) => Shape::Is(Json(value)),
            Known::Entries(entries) => {
                Shape::Entries(entries.iter().map(|(key, it)| (&**key, Written(it))).collect())
            }
            Known::Items(items) => Shape::Items(items.iter().map(Written).collect()),
        };
        shape.serialize(output)
    }
}

impl Serialize for Stored {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        Written(&self.0).serialize(output)
    }
}

impl<'a> Deserialize<'a> for Stored {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Stored, D::Error> {
        Ok(Stored(match Shape::<&RawValue, String, Stored>::deserialize(input)? {
            Shape::Unknown => Known::Nothing,
            // A program may have built a value that a request could not hold, such as a map with a key twice.
            Shape::Is(json) => meld_json::read_value(json.get().as_bytes())
                .map_or(Known::Nothing, |value| Known::Whole(value.into_owned())),
            Shape::Entries(entries) => {
                Known::Entries(entries.into_iter().map(|(key, it)| (key, it.0)).collect())
            }
            Shape::Items(items) => Known::Items(items.into_iter().map(|item| item.0).collect()),
        }))
    }
}

impl Stored {
    /// Makes unknown each part for which there is no `room` left, or that could not be read again.
    pub(crate) fn cut(mut known: Known, room: &mut usize) -> Stored {
        cut(&mut known, room, 0);
        Stored(known)
    }
}

fn cut(known: &mut Known, room: &mut usize, depth: usize) {
    let size = match known {
        Known::Nothing => 0,
        Known::Whole(value) => size_of(value),
        Known::Entries(entries) => entries.iter().map(|(key, _)| 16 + key.len()).sum(),
        Known::Items(items) => 16 * items.len(),
    };
    let is_readable = depth < MAX_DEPTH && !matches!(known, Known::Whole(value) if has_reserved_key(value));
    let Some(left) = room.checked_sub(size).filter(|_| is_readable) else {
        *known = Known::Nothing;
        return;
    };
    *room = left;
    match known {
        Known::Entries(entries) => entries.iter_mut().for_each(|(_, part)| cut(part, room, depth + 1)),
        Known::Items(items) => items.iter_mut().for_each(|part| cut(part, room, depth + 1)),
        Known::Nothing | Known::Whole(_) => {}
    }
}

fn has_reserved_key(value: &Value<'_>) -> bool {
    match value {
        Value::List(items) => items.iter().any(has_reserved_key),
        Value::Map(entries) => entries.iter().any(|(key, it)| is_reserved_key(key) || has_reserved_key(it)),
        _ => false,
    }
}

fn size_of(value: &Value<'_>) -> usize {
    8 + match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(size_of).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| key.len() + size_of(value)).sum(),
        Value::Null | Value::Number(_) => 0,
    }
}
