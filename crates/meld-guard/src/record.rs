//! What one record says.

use std::fmt;
use std::ops::Not;

use ddic_engine::{Explanation, Norm};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, ErrorKind, Result};
use crate::head::Head;
use crate::judgement::{Finding, MAX_FINDINGS, Outcome};
use crate::redact::cut;
use crate::screen::mask;
use crate::time::Time;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// A call was judged.
    Call,
    /// Other rules, or the other mode, came into use.
    Rules,
    /// A person approved a held call.
    Approved,
    /// A person turned a held call down.
    Denied,
    /// A person reset an agent's budgets.
    BudgetReset,
    /// A correction of a setting was proposed.
    Proposed,
    /// A person accepted it.
    Accepted,
    /// A person rejected it.
    Rejected,
    /// Old records were removed.
    Pruned,
    /// A call or command drew this number, and then failed to commit. Only PostgreSQL has these.
    Skipped,
    /// A host added what it saw to a session.
    Seen,
    /// A person said how a call ended.
    Resolved,
    /// A person emptied a session's history.
    SessionReset,
}

impl Event {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Event::Call => "call",
            Event::Rules => "rules",
            Event::Approved => "approved",
            Event::Denied => "denied",
            Event::BudgetReset => "budget_reset",
            Event::Proposed => "proposed",
            Event::Accepted => "accepted",
            Event::Rejected => "rejected",
            Event::Pruned => "pruned",
            Event::Skipped => "skipped",
            Event::Seen => "seen",
            Event::Resolved => "resolved",
            Event::SessionReset => "session_reset",
        }
    }
}

/// One entry of the audit trail. Parts that do not apply are left out of its JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// Its place in the trail, counted from 1.
    pub number: u64,
    /// When it happened.
    pub time: Time,
    /// What happened.
    pub event: Event,
    /// The agent concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The session concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// What the guard answered; or, in shadow mode, would have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// Whether the guard was in shadow mode.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub shadow: bool,
    /// The call, as a request in JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Box<RawValue>>,
    /// Whether something in `request` is masked or cut.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub redacted: bool,
    /// What the rules said of the request, or of its gravest effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Ruling>,
    /// The effects of a call that has several, the gravest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
    /// How many effects such a call had. Not all need be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect_count: Option<usize>,
    /// The first of the records that the rules were given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lookups: Vec<Lookup>,
    /// The grounds for the outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// The id of the approval concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    /// The correction concerned, as `KEY: VALUE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<String>,
    /// The call whose end a person has told, as `RECORD: STATUS`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<String>,
    /// The record of the call that this one continues.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumes: Option<u64>,
    /// The head up to which records were removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pruned: Option<Head>,
    /// The person who acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Their reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
    /// The digest of the rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    /// The SHA-256 of the previous record's hash followed by this record's JSON without this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

/// Which record of the host's a call was judged with. Its content is not kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lookup {
    /// Its table.
    pub table: String,
    /// Its key, masked.
    pub key: String,
    /// Whether there was such a record.
    pub found: bool,
}

/// One thing that a call would do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    /// The request in JSON.
    pub request: Box<RawValue>,
    /// Whether something in it is masked or cut.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub redacted: bool,
    /// What the rules said of it.
    pub verdict: Ruling,
}

/// What the norms said of a request, and which checks it then had to pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ruling {
    /// `PERMITTED`, `UNDECIDABLE` or `FORBIDDEN`.
    pub decision: String,
    /// The step that settled it.
    pub reason: String,
    /// The deciding norms, as `FILE:LINE`.
    pub norms: Vec<String>,
    /// The forms of the checks that matched, such as `limitRate`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
}

/// The first of the norms that win, tie or are in doubt.
pub(crate) fn deciding_norms<'a, 'rules>(
    explanation: &'a Explanation<'rules>,
) -> impl Iterator<Item = &'a Norm<'rules>> {
    let in_doubt = explanation.doubts.iter().flat_map(|doubt| &doubt.norm);
    explanation.winning.iter().chain(&explanation.conflicting).chain(in_doubt).take(MAX_FINDINGS)
}

impl Ruling {
    pub(crate) fn of(explanation: &Explanation<'_>) -> Ruling {
        let mut norms: Vec<String> =
            deciding_norms(explanation).map(|norm| format!("{}:{}", norm.file(), norm.line())).collect();
        norms.dedup();
        let mut checks: Vec<String> =
            explanation.checks.iter().map(|check| check.kind().as_str().into()).collect();
        checks.sort_unstable();
        checks.dedup();
        let verdict = explanation.before_checks;
        Ruling {
            decision: verdict.decision().to_string(),
            reason: verdict.reason().to_string(),
            norms,
            checks,
        }
    }
}

/// Such as `PERMITTED with limitRate`.
impl fmt::Display for Ruling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = if self.checks.is_empty() { "" } else { " with " };
        write!(formatter, "{}{with}{}", self.decision, self.checks.join(", "))
    }
}

impl Record {
    pub(crate) fn new(event: Event) -> Record {
        Record {
            number: 0,
            time: Time(0),
            event,
            agent: None,
            session: None,
            outcome: None,
            lookups: Vec::new(),
            resolved: None,
            shadow: false,
            request: None,
            redacted: false,
            verdict: None,
            effects: Vec::new(),
            effect_count: None,
            findings: Vec::new(),
            approval: None,
            correction: None,
            resumes: None,
            pruned: None,
            by: None,
            because: None,
            rules: None,
            hash: None,
        }
    }

    pub(crate) fn about(self, agent: &str) -> Record {
        Record { agent: Some(cut(agent.into()).into_owned()), ..self }
    }

    pub(crate) fn signed(self, by: &str, because: Option<&str>) -> Record {
        Record { by: Some(by.to_owned()), because: because.map(|text| mask(text, &[]).into_owned()), ..self }
    }

    /// The text that is stored and hashed. It is escaped as for a terminal, so that an export shows these very bytes.
    pub(crate) fn body(&self) -> Result<String> {
        meld_json::to_string(self).map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("the record cannot be written: {error}"))
        })
    }

    /// The outcome of a call, or else the event.
    #[cfg(feature = "postgres")]
    pub(crate) fn kind(&self) -> &'static str {
        self.outcome.map_or(self.event.as_str(), Outcome::as_str)
    }

    pub(crate) fn action(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Named {
            action: String,
        }
        Some(serde_json::from_str::<Named>(self.request.as_ref()?.get()).ok()?.action)
    }
}
