//! Moments, as the store keeps them.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A moment, to the millisecond. It is written in RFC 3339, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub(crate) i64);

/// The end of the year 9999, past which RFC 3339 has no spelling.
const LAST: i64 = 253_402_300_799_999;

fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().min(LAST as u128) as i64
}

/// A clock may be set back by this much without any notice being taken.
const SLACK: i64 = 1000;

impl Time {
    /// Whether a clock that showed this moment, and now shows `other`, has been set back.
    pub(crate) fn is_well_after(self, other: Time) -> bool {
        self.0 > other.0 + SLACK
    }

    pub(crate) fn after(self, duration: Duration) -> Time {
        Time((self.0 + milliseconds(duration)).min(LAST))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        Time(milliseconds(time.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = UNIX_EPOCH + Duration::from_millis(self.0.unsigned_abs());
        humantime::format_rfc3339_millis(time).fmt(formatter)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(self)
    }
}

impl<'a> Deserialize<'a> for Time {
    fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Time, D::Error> {
        humantime::parse_rfc3339(&String::deserialize(input)?).map(Time::from).map_err(de::Error::custom)
    }
}
