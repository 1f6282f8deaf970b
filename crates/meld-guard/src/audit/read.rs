//! Going through the trail. Each page has a transaction of its own, so a slow reader holds nothing open.

use std::ops::{ControlFlow, RangeInclusive};
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::head::Head;
use crate::record::Record;
use crate::store::{Link, Selection, Store};
use crate::time::Time;

pub(super) const PAGE: usize = 256;
/// How long a quick look waits for the newest records to join the chain.
pub(super) const BRIEF_WAIT: Duration = Duration::from_millis(100);

impl Store {
    /// The last record's number and hash, unchecked.
    pub fn head(&mut self) -> Result<Head> {
        self.extend_chain(BRIEF_WAIT)?;
        self.read(|store| store.head())
    }

    /// Shows `visit` each record, the oldest first, until it breaks off.
    pub fn records(&mut self, visit: impl FnMut(Record) -> ControlFlow<()>) -> Result<()> {
        self.records_between(None, None, visit)
    }

    /// The same for the records from `since` on, and before `until`.
    #[doc(hidden)]
    pub fn records_between(
        &mut self,
        since: Option<Time>,
        until: Option<Time>,
        mut visit: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        let numbers = self.numbers(since, until, Duration::MAX)?;
        self.each_link(numbers, false, |link| {
            let record = link.into_record()?;
            let is_wanted = since.is_none_or(|since| record.time >= since)
                && until.is_none_or(|until| record.time < until);
            Ok(if is_wanted { visit(record) } else { ControlFlow::Continue(()) })
        })
    }

    /// The numbers among which lie the records of these times that have been committed by now.
    pub(super) fn numbers(
        &mut self,
        since: Option<Time>,
        until: Option<Time>,
        timeout: Duration,
    ) -> Result<RangeInclusive<u64>> {
        let last = self.extend_chain(timeout)?;
        self.read(|store| {
            let first = store.start()?.number.saturating_add(1);
            if since.is_none() && until.is_none() {
                return Ok(first..=last);
            }
            let (low, high) = store
                .numbers_between(since.unwrap_or(Time::MIN), until.unwrap_or(Time::MAX))?
                .unwrap_or((1, 0));
            Ok(first.max(low)..=last.min(high))
        })
    }

    /// Shows `visit` the records with these numbers, in order.
    pub(super) fn each_link(
        &mut self,
        numbers: RangeInclusive<u64>,
        is_checked: bool,
        mut visit: impl FnMut(Link) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut first, last) = numbers.into_inner();
        while first <= last {
            let links = self.read(|store| {
                if store.start()?.number >= first {
                    return Err(Error::new(
                        ErrorKind::Unavailable,
                        "the trail was pruned while it was read; try again",
                    ));
                }
                store.links(Selection { first, last, index: None, limit: PAGE, is_checked })
            })?;
            let Some(end) = links.last().map(|link| link.number) else { break };
            for link in links {
                if visit(link)?.is_break() {
                    return Ok(());
                }
            }
            first = end + 1;
        }
        Ok(())
    }
}
