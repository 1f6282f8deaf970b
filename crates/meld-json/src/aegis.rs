//! What the clients of AEGIS send, where that differs from a request or a plan of ours.

use ddic_engine::{Bundle, Entry, Plan, Request, Value};

use crate::Error;
use crate::reader::read;
use crate::request::{PlanShape, RequestShape, Sender};

/// The keys that a verdict may rest on.
const KEYS: [&str; 18] = [
    "agent",
    "agent_id",
    "action",
    "action_type",
    "args",
    "proposition",
    "roles",
    "context",
    "time",
    "session",
    "history",
    "lookups",
    "initial_state",
    "steps",
    "duration_s",
    "scheduled_duration_s",
    "pre_state",
    "post_state",
];

/// Like [`read_request_by`](crate::read_request_by). Extra keys are passed over, and a `proposition` goes by position,
/// in the order of its keys, where `rules` make no use of its names.
///
/// # Errors
///
/// As for [`read_request`](crate::read_request).
pub fn read_aegis_request<'a>(
    bytes: &'a [u8],
    agent: Option<&'a str>,
    rules: &'a Bundle,
) -> Result<Request<'a>, Error> {
    read(bytes, RequestShape(Sender { agent, aegis: Some(rules) }))
}

/// Reads a plan whose steps are as for [`read_aegis_request`], and may have `scheduled_duration_s`.
///
/// # Errors
///
/// As for [`read_plan`](crate::read_plan).
pub fn read_aegis_plan<'a>(
    bytes: &'a [u8],
    agent: Option<&'a str>,
    rules: &'a Bundle,
) -> Result<Plan<'a>, Error> {
    read(bytes, PlanShape(Sender { agent, aegis: Some(rules) }))
}

/// Whether `key` is not just a slip for one of ours. To pass over `role` would drop the prohibitions of that role.
pub(crate) fn is_extra(key: &str) -> bool {
    const LONGEST_SLIP: usize = 32;
    key.len() > LONGEST_SLIP || KEYS.iter().all(|known| strsim::osa_distance(&key.to_lowercase(), known) > 1)
}

pub(crate) fn by_sorted_key(mut entries: Vec<Entry<'_>>) -> Vec<Value<'_>> {
    entries.sort_by(|one, other| one.0.cmp(&other.0));
    entries.into_iter().map(|(_, value)| value).collect()
}
