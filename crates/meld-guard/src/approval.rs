//! Held calls, and what people answer.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::audit::{Chain, Event, Record};
use crate::call::{Call, Decided, Severity};
use crate::citation::{Citation, citations};
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Finding;
use crate::redact::{Hidden, Redactor};
use crate::store::{Shelf, Store, Transaction};
use crate::time::Time;

/// A call that was held for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The number of the audit record that first held the call.
    pub id: String,
    /// How far it has come.
    pub state: ApprovalState,
    /// The agent.
    pub agent: String,
    /// The action or tool.
    pub action: String,
    /// The whole request in JSON, uncut, with secrets masked.
    pub request: Box<RawValue>,
    /// For a call with several effects, the first of those that need a person.
    pub effects: Vec<Box<RawValue>>,
    /// Why it was held.
    pub findings: Vec<Finding>,
    /// The norms and checks that bear on it, as they were written then.
    #[serde(default)]
    pub norms: Vec<Citation>,
    /// The digest of the rules, as audit records give it. Under rules with another SHA-256 it is void.
    pub rules: String,
    /// When it was first held.
    pub held: Time,
    /// When the wait, or else the answer, ends.
    pub expires: Time,
    /// For how many seconds an answer stands.
    pub seconds: u64,
    /// Who answered.
    pub by: Option<String>,
    /// Their reason.
    pub because: Option<String>,
}

/// How far an [`Approval`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    /// It waits for a person.
    Pending,
    /// The call may run, once.
    Approved,
    /// The call is denied until the answer expires.
    Denied,
    /// The call has been let through.
    Used,
    /// It was not answered, or not used, in time.
    Expired,
}

impl ApprovalState {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            ApprovalState::Pending => "pending",
            ApprovalState::Approved => "approved",
            ApprovalState::Denied => "denied",
            ApprovalState::Used => "used",
            ApprovalState::Expired => "expired",
        }
    }
}

/// What a person says to a held call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Yes, once.
    Approve,
    /// No. This also takes back an approval that has not been used.
    Deny,
}

impl Approval {
    pub(crate) fn new(
        number: u64,
        call: &Call<'_>,
        findings: &[Finding],
        hidden: Hidden<'_>,
        now: Time,
        lifetime: Duration,
    ) -> Result<Approval> {
        let mut redactor = Redactor::masking(hidden);
        let effects = call.decided(Severity::Held).filter(|_| call.is_composite);
        Ok(Approval {
            id: number.to_string(),
            state: ApprovalState::Pending,
            agent: call.tool.agent().to_owned(),
            action: Redactor::cutting(hidden).request(&call.tool).action().to_owned(),
            request: redactor.json(&call.tool)?,
            effects: effects.map(|Decided { request, .. }| redactor.json(request)).collect::<Result<_>>()?,
            findings: findings.to_vec(),
            norms: citations(call),
            rules: call.rules.digest(),
            held: now,
            expires: now.after(lifetime),
            seconds: lifetime.as_secs(),
            by: None,
            because: None,
        })
    }

    /// Takes out all text that the agent has written.
    #[doc(hidden)]
    pub fn withhold_call(&mut self) {
        self.action.clear();
        self.request = RawValue::from_string("{}".to_owned()).unwrap_or_default();
        self.effects.clear();
        self.findings.clear();
    }

    pub(crate) fn file(self, store: &dyn Transaction, fingerprint: &str) -> Result<Approval> {
        store.put(Shelf::Approvals, &self.id, &self)?;
        store.put(Shelf::Held, fingerprint, &self.id)?;
        Ok(self)
    }

    pub(crate) fn use_up(&self, store: &dyn Transaction, fingerprint: &str) -> Result<()> {
        store.put(Shelf::Approvals, &self.id, &Approval { state: ApprovalState::Used, ..self.clone() })?;
        store.set_document(Shelf::Held, fingerprint, None)
    }

    pub(crate) fn refusal(&self) -> Finding {
        let by = self.by.as_deref().unwrap_or_default();
        let finding =
            Finding::new("refused", format!("`{by}` has turned this call down, as approval {}", self.id));
        Finding { because: self.because.clone(), ..finding }
            .help("do not make it again; ask the user what to do")
    }

    fn at(mut self, now: Time) -> Approval {
        if now >= self.expires && matches!(self.state, ApprovalState::Pending | ApprovalState::Approved) {
            self.state = ApprovalState::Expired;
        }
        self
    }
}

fn find(store: &dyn Transaction, id: &str, now: Time) -> Result<Approval> {
    let found = store.get::<Approval>(Shelf::Approvals, id)?.map(|approval| approval.at(now));
    found.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no approval `{id}`")))
}

/// The clock has been set back from `last`. What had expired stays so, and the rest keeps the time that it had left.
pub(crate) fn follow_clock_back(store: &dyn Transaction, last: Time, now: Time) -> Result<()> {
    let mut changed = Vec::new();
    store.documents(Shelf::Approvals, &mut |text| {
        let approval: Approval = serde_json::from_str(&text)?;
        if approval.expires > now && approval.state != ApprovalState::Used {
            let expires = Time((approval.expires.0 - (last.0 - now.0)).max(0));
            changed.push(Approval { expires, ..approval.at(last) });
        }
        Ok(true)
    })?;
    changed.iter().try_for_each(|approval| store.put(Shelf::Approvals, &approval.id, approval))
}

/// The wait or the answer that still stands for the call with this fingerprint.
pub(crate) fn standing(store: &dyn Transaction, fingerprint: &str, now: Time) -> Result<Option<Approval>> {
    let Some(id) = store.get::<String>(Shelf::Held, fingerprint)? else { return Ok(None) };
    Ok(Some(find(store, &id, now)?)
        .filter(|approval| now < approval.expires && approval.state != ApprovalState::Expired))
}

impl Store {
    /// Shows `visit` each approval, the newest first, until it breaks off.
    pub fn approvals(
        &mut self,
        now: SystemTime,
        mut visit: impl FnMut(Approval) -> ControlFlow<()>,
    ) -> Result<()> {
        self.read(|store| {
            store.documents(Shelf::Approvals, &mut |text| {
                Ok(visit(serde_json::from_str::<Approval>(&text)?.at(now.into())).is_continue())
            })
        })
    }

    /// The approval with this id.
    pub fn approval(&mut self, id: &str, now: SystemTime) -> Result<Approval> {
        self.read(|store| find(store, id, now.into()))
    }

    /// Answers a held call, and records who did and why.
    pub fn answer(
        &mut self,
        id: &str,
        answer: Answer,
        by: &str,
        because: Option<&str>,
        now: SystemTime,
    ) -> Result<Approval> {
        self.write_at(now, |store, now| {
            let mut chain = Chain::open(store, now)?;
            let approval = find(store, id, now)?;
            let (state, event) = match (answer, approval.state) {
                (Answer::Approve, ApprovalState::Pending) => (ApprovalState::Approved, Event::Approved),
                (Answer::Deny, ApprovalState::Pending | ApprovalState::Approved) => {
                    (ApprovalState::Denied, Event::Denied)
                }
                (_, state) => {
                    return Err(Error::new(
                        ErrorKind::Settled,
                        format!("approval `{id}` is already {}", state.as_str()),
                    ));
                }
            };
            let record = Record {
                approval: Some(approval.id.clone()),
                rules: Some(approval.rules.clone()),
                ..Record::new(event).about(&approval.agent).signed(by, because)
            };
            let expires = now.after(Duration::from_secs(approval.seconds));
            let approval = Approval {
                state,
                expires,
                by: record.by.clone(),
                because: record.because.clone(),
                ..approval
            };
            store.put(Shelf::Approvals, id, &approval)?;
            chain.append(record)?;
            Ok(approval)
        })
    }
}
