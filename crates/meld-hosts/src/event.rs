//! Which of a host's events the hook is called for.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::error::Error;
use crate::hosts::Host;

/// Why the hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A tool is about to run.
    Call,
    /// A tool has ended.
    Ending,
    /// The user has written something.
    Prompt,
}

impl Event {
    /// Whatever does not say that it is another event is a call, and is judged. The input may be cut off after the name.
    pub fn of(host: &dyn Host, bytes: &[u8]) -> Event {
        let mut name = String::new();
        let _ = serde_json::Deserializer::from_slice(without_mark(bytes)).deserialize_map(Name(&mut name));
        if host.ending_events().contains(&name.as_str()) {
            Event::Ending
        } else if name == host.prompt_event() {
            Event::Prompt
        } else {
            Event::Call
        }
    }
}

pub(crate) fn read<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    if bytes.len() > meld_json::MAX_BYTES {
        return Err(meld_json::Error::too_large().into());
    }
    serde_json::from_slice(without_mark(bytes)).map_err(Error::Input)
}

/// The input without a byte order mark.
fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Reads as far as the event's name.
struct Name<'a>(&'a mut String);

impl<'de> Visitor<'de> for Name<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            if key == "hook_event_name" {
                *self.0 = entries.next_value()?;
                break;
            }
            entries.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
