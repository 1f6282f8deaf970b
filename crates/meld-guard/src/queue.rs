//! Listing held calls, and answering them.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use ddic_engine::normalize;

use crate::approval::{Answer, Approval, ApprovalState};
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Event, Record};
use crate::store::{Approvals, Scope, Store, Transaction};
use crate::time::Time;
use crate::trail;

/// So many approvals are read in one transaction.
const PAGE: usize = 64;

fn find(store: &dyn Transaction, id: &str, now: Time) -> Result<Approval> {
    Approval::find(store, id, now)?
        .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no approval `{id}`")))
}

impl Store {
    /// Shows `visit` each approval, the newest first, until it breaks off.
    pub fn approvals(
        &mut self,
        now: SystemTime,
        visit: impl FnMut(Approval) -> ControlFlow<()>,
    ) -> Result<()> {
        self.approvals_before(u64::MAX, false, now, visit)
    }

    /// The same for those with an id below `before`, and if asked only for those that wait for an answer.
    #[doc(hidden)]
    pub fn approvals_before(
        &mut self,
        mut before: u64,
        only_waiting: bool,
        now: SystemTime,
        mut visit: impl FnMut(Approval) -> ControlFlow<()>,
    ) -> Result<()> {
        let (now, mut which) = (Time::from(now), Approvals::All);
        if only_waiting {
            // Holds that nobody answered in time may be many, and all are older than this one.
            let Some(first) = self.read(|store| store.first_waiting(now))? else { return Ok(()) };
            which = Approvals::Waiting { now, first };
        }
        loop {
            let page = self.read(|store| store.approvals(which, before, PAGE))?;
            for (number, body) in &page {
                before = *number;
                if visit(Approval::read(body, now)?).is_break() {
                    return Ok(());
                }
            }
            if page.len() < PAGE {
                return Ok(());
            }
        }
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
        let agent = normalize(&self.approval(id, now)?.agent).into_owned();
        self.command(&Scope { approvals_of: Some(agent), ..Scope::default() }, now, |store| {
            trail::follow_clock(store)?;
            let now = store.now();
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
            approval.save(store)?;
            trail::append(store, record)?;
            Ok(approval)
        })
    }
}
