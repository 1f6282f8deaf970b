//! Listing held calls.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::SystemTime;

use crate::approval::Approval;
use crate::error::Result;
use crate::store::{Approvals, Store};
use crate::time::Time;

/// So many approvals are read in one transaction.
const PAGE: usize = 64;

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
        self.read(|store| Approval::require(store, id, now.into()))
    }

    /// Which of the approvals with these ids wait for an answer.
    #[doc(hidden)]
    pub fn still_waiting(&mut self, ids: &[u64], now: SystemTime) -> Result<BTreeSet<u64>> {
        self.read(|store| store.waiting_among(ids, now.into())).map(BTreeSet::from_iter)
    }
}
