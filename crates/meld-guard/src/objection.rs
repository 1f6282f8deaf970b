//! What a check, or the state of the store, has against a call. `wording` puts it into words.

use ddic_engine::{Check, Number, Pii};

/// A hold keeps its request and effects whole, up to so many bytes of JSON.
pub(crate) const MAX_HOLD_BYTES: usize = 64 << 10;
/// So many of one agent's calls may wait for an answer.
pub(crate) const MAX_WAITING: u64 = 1_000;
/// A counter keeps its agent's name whole.
pub(crate) const MAX_COUNTED_NAME_BYTES: usize = 32 << 10;

/// The check behind an objection.
#[derive(Clone, PartialEq)]
pub(crate) struct Source {
    pub(crate) form: &'static str,
    /// As `FILE:LINE`.
    pub(crate) rule: String,
    pub(crate) because: Option<String>,
}

impl Source {
    pub(crate) fn of(check: &Check<'_>) -> Source {
        let (rule, because) =
            (format!("{}:{}", check.file(), check.line()), check.because().map(str::to_owned));
        Source { form: check.kind().as_str(), rule, because }
    }
}

/// A rate or a budget.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Limit {
    pub(crate) is_rate: bool,
    pub(crate) max: Number,
    /// `None` for life.
    pub(crate) seconds: Option<u32>,
}

/// None of these holds a screened value.
#[derive(Clone, PartialEq)]
pub(crate) enum Objection {
    Check(Source, CheckResult),
    KeyInOtherCase(String),
    NameTooLongToCount,
    TooLargeToHold,
    TooManyWaiting,
    Paused { agent: String, rule: Option<String> },
    TurnedDown { approval: String, by: Option<String>, because: Option<String> },
}

#[derive(Clone, PartialEq)]
pub(crate) enum CheckResult {
    NeedsApproval,
    NegativeCost,
    NoCost,
    /// `wait` is in how many seconds there will be room, if ever.
    OverLimit {
        limit: Limit,
        spent: String,
        wait: Option<u64>,
    },
    PersonalData {
        place: String,
        kind: Pii,
    },
    OffStyle {
        place: String,
        measurement: String,
    },
    StyleSkipped {
        place: String,
        cause: String,
    },
    Unsupported,
}
