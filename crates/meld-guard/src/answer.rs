//! Answering held calls.

use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, normalize};
use serde::{Deserialize, Serialize};

use crate::approval::{Answer, Approval, ApprovalState};
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Finding;
use crate::record::{Event, Record};
use crate::store::{Collection, Scope, Store, Transaction};
use crate::trail::{self, RulesInForce};

/// The cause of the finding that marks a denial as taking an approval back.
const REVOKED: &str = "revoked";

/// What a person does with the call that they were shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// Yes, once.
    Approve,
    /// No.
    Deny,
    /// Takes back an approval that has not been used, and so denies the call.
    Revoke,
}

/// A held call, as a person saw it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shown {
    /// The approval's id.
    pub id: String,
    /// Its [digest](Approval::digest).
    pub shown: String,
}

/// Why a [`Choice`] was not taken.
#[derive(Clone, Debug, Serialize)]
pub struct Conflict {
    #[serde(rename = "error")]
    message: String,
    /// `answered`, `expired`, `stale`, `waiting` or `replaced`.
    #[serde(rename = "conflict")]
    pub kind: &'static str,
    /// The approval that stands in the way.
    pub approval: Option<Box<Approval>>,
}

impl Conflict {
    fn new(kind: &'static str, approval: Approval, what: &str) -> Conflict {
        let message = format!("approval `{}` {what}", approval.id);
        Conflict { message, kind, approval: Some(approval.into()) }
    }

    fn answered(approval: Approval) -> Conflict {
        let what = match (approval.state, &approval.by) {
            (ApprovalState::Used, Some(by)) => format!("was approved by `{by}`, and is already used"),
            (state, Some(by)) => format!("is already {} by `{by}`", state.as_str()),
            (state, None) => format!("is already {}", state.as_str()),
        };
        Conflict::new("answered", approval, &what)
    }

    fn replaced(id: &str) -> Conflict {
        let message =
            format!("approval `{id}` is not the call that was shown; the store was replaced or pruned");
        Conflict { message, kind: "replaced", approval: None }
    }
}

/// Whether the record of a denial is of one that took an approval back.
pub(crate) fn is_revocation(record: &Record) -> bool {
    record.findings.iter().any(|finding| finding.cause == REVOKED)
}

fn scope_of(approval: &Approval) -> Scope {
    Scope { approvals_of: Some(normalize(&approval.agent).into_owned()), ..Scope::default() }
}

impl Store {
    /// Answers a held call, and records who did and why.
    pub fn answer(
        &mut self,
        id: &str,
        answer: Answer,
        by: &str,
        because: Option<&str>,
        now: SystemTime,
    ) -> Result<Approval> {
        let scope = scope_of(&self.approval(id, now)?);
        self.command(&scope, now, |store| {
            trail::follow_clock(store)?;
            let approval = Approval::require(store, id, store.now())?;
            match (answer, approval.state) {
                (_, ApprovalState::Pending) | (Answer::Deny, ApprovalState::Approved) => {
                    settle(store, approval, answer, (by, because))
                }
                (_, state) => Err(Error::new(
                    ErrorKind::Settled,
                    format!("approval `{id}` is already {}", state.as_str()),
                )),
            }
        })
    }

    /// Takes back an approval that has not been used, and so denies its call.
    #[doc(hidden)]
    pub fn revoke(&mut self, id: &str, by: &str, because: Option<&str>, now: SystemTime) -> Result<Approval> {
        let scope = scope_of(&self.approval(id, now)?);
        self.command(&scope, now, |store| {
            trail::follow_clock(store)?;
            let approval = Approval::require(store, id, store.now())?;
            if approval.state != ApprovalState::Approved {
                let state = approval.state.as_str();
                let message = format!("approval `{id}` is {state}, so there is nothing to take back");
                return Err(Error::new(ErrorKind::Settled, message));
            }
            settle(store, approval, Answer::Deny, (by, because))
        })
    }

    /// Answers the very call that was shown. The first answer stands, and a call that was held under other rules than
    /// those in force takes none.
    #[doc(hidden)]
    pub fn answer_shown(
        &mut self,
        rules: &Bundle,
        Shown { id, shown }: &Shown,
        choice: Choice,
        signature: (&str, Option<&str>),
        now: SystemTime,
    ) -> Result<std::result::Result<Approval, Conflict>> {
        let find = |store: &dyn Transaction, now| -> Result<Option<Approval>> {
            Ok(Approval::find(store, id, now)?.filter(|approval| approval.digest() == *shown))
        };
        let Some(approval) = self.read(|store| find(store, now.into()))? else {
            return Ok(Err(Conflict::replaced(id)));
        };
        self.command(&scope_of(&approval), now, |store| {
            trail::follow_clock(store)?;
            let Some(approval) = find(store, store.now())? else { return Ok(Err(Conflict::replaced(id))) };
            if let Some(conflict) = conflict(store, rules, &approval, choice)? {
                return Ok(Err(conflict));
            }
            let answer = if choice == Choice::Approve { Answer::Approve } else { Answer::Deny };
            settle(store, approval, answer, signature).map(Ok)
        })
    }
}

fn conflict(
    store: &dyn Transaction,
    rules: &Bundle,
    approval: &Approval,
    choice: Choice,
) -> Result<Option<Conflict>> {
    let because = |kind, what| Ok(Some(Conflict::new(kind, approval.clone(), what)));
    match (approval.state, choice) {
        // Even under other rules: the edit may be undone.
        (ApprovalState::Approved, Choice::Revoke) => return Ok(None),
        (ApprovalState::Pending, Choice::Revoke) => return because("waiting", "has not been approved"),
        (ApprovalState::Pending, _) => {}
        (ApprovalState::Expired, _) => return because("expired", "has expired"),
        _ => return Ok(Some(Conflict::answered(approval.clone()))),
    }
    if !RulesInForce::read(store, rules)?.cover(&approval.rules, approval.filing.sha256.as_deref()) {
        return because("stale", "was held under other rules; the agent must make the call again");
    }
    // A denial of the same call on an older card would make this approval void.
    let (Choice::Approve, Some(key)) = (choice, &approval.filing.denial_key) else { return Ok(None) };
    let denial = Approval::standing_denial(store, key)?;
    Ok(denial.filter(|denial| denial.filing.sha256 != approval.filing.sha256).map(Conflict::answered))
}

fn settle(
    store: &dyn Transaction,
    approval: Approval,
    answer: Answer,
    (by, because): (&str, Option<&str>),
) -> Result<Approval> {
    let (state, event) = match answer {
        Answer::Approve => (ApprovalState::Approved, Event::Approved),
        Answer::Deny => (ApprovalState::Denied, Event::Denied),
    };
    let revoked =
        approval.by.iter().map(|by| Finding::new(REVOKED, format!("`{by}` had approved this call")));
    let record = Record {
        findings: revoked.collect(),
        approval: Some(approval.id.clone()),
        rules: Some(approval.rules.clone()),
        ..Record::new(event).about(&approval.agent).signed(by, because)
    };
    let expires = store.now().after(Duration::from_secs(approval.seconds));
    let approval =
        Approval { state, expires, by: record.by.clone(), because: record.because.clone(), ..approval };
    approval.save(store)?;
    if let (Answer::Deny, Some(key)) = (answer, &approval.filing.denial_key) {
        store.put(Collection::Held, key, &approval.id)?;
    }
    trail::append(store, record)?;
    Ok(approval)
}
