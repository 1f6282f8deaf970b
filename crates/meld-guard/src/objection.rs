//! What a check, or the state of the store, has against a call. `wording` puts it into words.

use ddic_engine::{Check, Explanation, Norm, Number, Pii, ReasonPart};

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
    pub(crate) because: Vec<ReasonPart>,
    /// What is masked in that.
    pub(crate) screened: Vec<Pii>,
}

impl Source {
    pub(crate) fn of<'a>(check: &Check<'a>, explanation: &Explanation<'a>, screened: &[Pii]) -> Source {
        let (rule, because) =
            (format!("{}:{}", check.file(), check.line()), reason(check.as_norm(), explanation));
        Source { form: check.kind().as_str(), rule, because, screened: screened.to_vec() }
    }
}

/// A norm's `:because` for one request. It is empty if there is none.
pub(crate) fn reason<'a>(norm: &Norm<'a>, explanation: &Explanation<'a>) -> Vec<ReasonPart> {
    match explanation.reason_parts(norm) {
        Some(parts) => parts.to_vec(),
        None => explanation.because(norm).map(|words| ReasonPart::Words(words.into())).into_iter().collect(),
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

/// None of these holds a screened value, but for a reason, a failed lookup and unresolved words, which are masked
/// when they are worded.
#[derive(Clone, PartialEq)]
pub(crate) enum Objection {
    Check(Source, CheckResult),
    KeyInOtherCase(String),
    /// The host denies it, whatever the rules say.
    Forbidden(String),
    /// The request has what only the guard or the host may say.
    Invalid(&'static str),
    LookupFailed {
        table: String,
        key: String,
        cause: String,
    },
    TooManyLookups,
    TooManyEffects,
    NameTooLongToCount,
    TooLargeToHold,
    TooManyWaiting,
    Paused {
        agent: String,
        rule: Option<String>,
    },
    TurnedDown {
        approval: String,
        by: Option<String>,
        because: Option<String>,
    },
}

#[derive(Clone, PartialEq)]
pub(crate) enum CheckResult {
    /// With the words of the command that could not be worked out, if there are any.
    NeedsApproval(Option<String>),
    NegativeCost,
    NoCost,
    NoKey,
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
