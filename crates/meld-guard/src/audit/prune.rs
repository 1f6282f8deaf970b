//! Removing what is old.
//!
//! The order makes it safe to kill: the archive is on the disk first; then one transaction records the pruning and
//! moves the trail's start; then rows go, a few at a time, so that calls go on meanwhile.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;

use super::archive::ArchiveWriter;
use super::verify::Verifier;
use crate::admission::StyleDenials;
use crate::error::{Error, ErrorKind, Result};
use crate::head::Head;
use crate::record::{Event, Record};
use crate::store::{Approvals, Collection, Counter, START, Scope, Selection, Store, Transaction};
use crate::time::Time;
use crate::trail;

/// Records may outlast their retention by this, so that there is about one pruning a day.
const RETENTION_SLACK: Duration = Duration::from_secs(24 * 60 * 60);

/// How long records are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retention {
    /// Older ones are pruned.
    pub age: Duration,
    /// Where their archives go. With no folder, they are lost.
    pub folder: Option<PathBuf>,
}

/// Which records were pruned.
#[derive(Clone, Debug)]
pub struct Pruning {
    /// The head before the first.
    pub start: Head,
    /// The head after the last. It equals `start` if there were none.
    pub head: Head,
}

#[doc(hidden)]
impl Store {
    /// Moves the records from before `before` to a new file, and removes the holds and counts that have run out by
    /// then. If no record is that old, no file is made.
    pub fn prune(
        &mut self,
        before: Time,
        archive: &Path,
        (by, because): (&str, Option<&str>),
        now: SystemTime,
    ) -> Result<Pruning> {
        let pruning = self.find_old(before, u64::MAX, now.into())?;
        self.remove_old(&pruning, Some(archive), Record::new(Event::Pruned).signed(by, because), now)?;
        self.remove_state(before.min(now.into()), pruning.head.number, now).map(|()| pruning)
    }

    /// Prunes up to `max` records, if the oldest is well past its retention.
    pub fn apply_retention(
        &mut self,
        retention: &Retention,
        max: u64,
        now: SystemTime,
    ) -> Result<Option<Pruning>> {
        let before = Time::from(now.checked_sub(retention.age).unwrap_or(SystemTime::UNIX_EPOCH));
        let oldest = self.read(|store| {
            let first = store.start()?.number.saturating_add(1);
            store.links(Selection { first, last: u64::MAX, index: None, limit: 1, is_checked: false })
        })?;
        let Some(oldest) = oldest.first().map(|link| time_of(&link.body)).transpose()? else {
            return Ok(None);
        };
        if oldest.after(RETENTION_SLACK) >= before && oldest <= now.into() {
            return Ok(None);
        }
        let pruning = self.find_old(before, max, now.into())?;
        let (first, last) = (pruning.start.number + 1, pruning.head.number);
        if first > last {
            return Ok(None);
        }
        let mut archive = None;
        if let Some(folder) = &retention.folder {
            // If this fails, so does the archive, which says why.
            let _ = std::fs::create_dir_all(folder);
            // The time keeps a file that a killed process has left from standing in the way.
            archive = Some(folder.join(format!("audit-{first:012}-{last:012}-{}.jsonl", Time::from(now).0)));
        }
        self.remove_old(&pruning, archive.as_deref(), Record::new(Event::Pruned), now)?;
        self.remove_state(before, last, now).map(|()| Some(pruning))
    }

    /// The longest start of the trail that is old. A fault there is an error, since pruning would hide it.
    fn find_old(&mut self, before: Time, max: u64, now: Time) -> Result<Pruning> {
        self.extend_chain(Duration::from_millis(100))?;
        let (start, end) = self.read(|store| Ok((store.start()?, store.head()?)))?;
        let (mut verifier, mut head) = (Verifier::new(start.clone(), None), start.clone());
        let last = end.number.min(start.number.saturating_add(max));
        self.each_link(start.number + 1..=last, true, |link| {
            if verifier.follow(&link, &end).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            match time_of(&link.body)? {
                time if time < before => head = verifier.head.clone(),
                // A clock that was once far ahead must not hold all later records back.
                time if time > now => {}
                _ => return Ok(ControlFlow::Break(())),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        match verifier.fault {
            Some(fault) => Err(Error::new(ErrorKind::Damaged, format!("nothing is pruned, since {fault}"))),
            None => Ok(Pruning { start, head }),
        }
    }

    fn remove_old(
        &mut self,
        pruning: &Pruning,
        archive: Option<&Path>,
        record: Record,
        now: SystemTime,
    ) -> Result<()> {
        let Pruning { start, head } = pruning;
        if head != start {
            if let Some(path) = archive {
                self.write_archive(pruning, path)?;
            }
            let is_recorded = self.command(&Scope::default(), now, |store| {
                store.lock_trail()?;
                if store.start()? != *start {
                    return Ok(false);
                }
                trail::follow_clock(store)?;
                store.put(Collection::Trail, START, head)?;
                trail::append(store, Record { pruned: Some(head.clone()), ..record }).map(|_| true)
            })?;
            if !is_recorded {
                // The other process has these records, so this file would only overlap with its archive.
                archive.map(std::fs::remove_file);
                return Err(Error::new(ErrorKind::Settled, "another process has pruned the trail meanwhile"));
            }
        }
        self.repeat(now, |store| store.remove_records(head.number))
    }

    fn write_archive(&mut self, Pruning { start, head }: &Pruning, path: &Path) -> Result<()> {
        let (mut writer, mut verifier) =
            (ArchiveWriter::create(path, start, head)?, Verifier::new(start.clone(), None));
        self.each_link(start.number + 1..=head.number, false, |link| {
            writer.write(&link).map(|()| verifier.follow(&link, head))
        })?;
        if verifier.head != *head {
            return Err(Error::new(
                ErrorKind::Damaged,
                "nothing is pruned, since the trail changed while it was read",
            ));
        }
        writer.finish()
    }

    /// Removes approvals that are over, and counts that no window holds any more. Pauses and lifetime budgets stay.
    fn remove_state(&mut self, before: Time, last: u64, now: SystemTime) -> Result<()> {
        self.repeat(now, |store| store.remove_approvals(before, last))?;
        let mut counters = self.read(|store| store.counters())?;
        counters.retain(|counter| counter.window().is_some());
        for some in counters.chunks(64) {
            let scope = Scope { counters: some.to_vec(), ..Scope::default() };
            self.command(&scope, now, |store| {
                some.iter().try_for_each(|counter| remove_if_idle(store, counter, before))
            })?;
        }
        self.command(&Scope::default(), now, |store| {
            let left = store.approvals(Approvals::All, last + 1, i32::MAX as usize)?;
            let left: BTreeSet<u64> = left.into_iter().map(|(number, _)| number).collect();
            let is_gone = |number: u64| number <= last && !left.contains(&number);
            store
                .remove_documents(Collection::Held, &|id| id.trim_matches('"').parse().is_ok_and(is_gone))?;
            store.remove_documents(Collection::StyleDenials, &|body| {
                !matches!(serde_json::from_str(body), Ok(StyleDenials::Timed { last, .. }) if last >= before)
            })
        })
    }

    /// Runs transactions until one has nothing left to do.
    fn repeat(&mut self, now: SystemTime, step: impl Fn(&dyn Transaction) -> Result<bool>) -> Result<()> {
        loop {
            let start = Instant::now();
            if !self.command(&Scope::default(), now, &step)? {
                return Ok(());
            }
            // SQLite's lock has no queue. Without a pause, a call in another process might never get it.
            std::thread::sleep(start.elapsed());
        }
    }
}

fn remove_if_idle(store: &dyn Transaction, counter: &Counter, before: Time) -> Result<()> {
    let (Some(last), Some(window)) = (store.last_usage(counter)?, counter.window()) else { return Ok(()) };
    if last.time < before.0 && last.time <= store.now().0 - window {
        store.remove_usage(counter, last.time)?;
        store.set_document(Collection::Leads, &counter.key(), None)?;
    }
    Ok(())
}

fn time_of(body: &str) -> Result<Time> {
    #[derive(Deserialize)]
    struct Timed {
        time: Time,
    }
    Ok(serde_json::from_str::<Timed>(body)?.time)
}
