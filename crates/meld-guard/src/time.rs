//! Moments, as the store keeps them.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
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
    pub(crate) const MIN: Time = Time(0);
    pub(crate) const MAX: Time = Time(LAST);

    /// Whether a clock that showed this moment, and now shows `other`, has been set back.
    pub(crate) fn is_well_after(self, other: Time) -> bool {
        self.0 > other.0 + SLACK
    }

    /// Whether a call that was judged at this moment must be judged again at `other`.
    pub(crate) fn is_far_from(self, other: Time) -> bool {
        self.0.abs_diff(other.0) > 2 * SLACK.unsigned_abs()
    }

    pub(crate) fn seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    pub(crate) fn after(self, duration: Duration) -> Time {
        Time((self.0 + milliseconds(duration)).min(LAST))
    }
}

/// Moves a caller's time on by its wait for the store, and by how far the database's clock is from this machine's.
/// So a fleet has one clock.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) given: Time,
    /// This machine's time when the wait began.
    pub(crate) started: Time,
    /// A smaller shift, in milliseconds, is left out. So a call that does not wait has just the time that it was given.
    pub(crate) min_shift: i64,
}

impl Clock {
    pub(crate) fn start(given: SystemTime, is_running: bool) -> Clock {
        let min_shift = if is_running { 50 } else { i64::MAX };
        Clock { given: given.into(), started: SystemTime::now().into(), min_shift }
    }

    /// The caller's time when the database's clock shows `shown`.
    pub(crate) fn at(self, shown: Time) -> Time {
        let shift = shown.0 - self.started.0;
        if shift.abs() < self.min_shift { self.given } else { Time((self.given.0 + shift).clamp(0, LAST)) }
    }
}

/// Reads RFC 3339, or a date alone. With no offset it is UTC.
impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Time, &'static str> {
        let in_utc = |time: DateTime| time.to_zoned(TimeZone::UTC).map(|time| time.timestamp());
        let time = text.parse::<Timestamp>().or_else(|_| in_utc(text.parse()?));
        let time =
            time.map_err(|_| "write a date such as 2026-01-31, or a time such as 2026-01-31T09:30:00Z")?;
        Ok(Time(time.as_millisecond().clamp(0, LAST)))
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
        let text = String::deserialize(input)?;
        // The first reads all that we write, up to the very end of the year 9999.
        humantime::parse_rfc3339(&text).map(Time::from).or_else(|_| text.parse()).map_err(de::Error::custom)
    }
}
