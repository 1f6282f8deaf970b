//! Holds and answers, for a reader that passes them on. It keeps its place in the store, so that it goes on after a
//! restart, and it holds a lease, so that only one instance of a fleet reads at a time.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::approval::Approval;
use crate::error::Result;
use crate::judgement::Outcome;
use crate::record::{Event, Record};
use crate::store::{Collection, Index, Link, Scope, Selection, Store, Transaction};
use crate::time::Time;

/// One process's claim to be the reader of this name.
pub struct Lease {
    /// What all who would do this work call it.
    pub name: String,
    /// What tells this process from the others.
    pub holder: String,
    /// How long the claim lasts. At least half of it is left when [`Store::claim_feed`] has granted it.
    pub lifetime: Duration,
}

/// How far a reader has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeedPosition {
    /// The last record that it has looked at.
    pub after: u64,
    /// The records that it has to come back to, the oldest first.
    pub retries: Vec<FeedRetry>,
}

impl FeedPosition {
    /// [`Store::approval_events`] looks at so many records.
    pub const WINDOW: u64 = 1024;
}

/// A record that could not be passed on yet.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FeedRetry {
    /// Its number.
    pub record: u64,
    /// How often it has been tried.
    pub attempts: usize,
    /// When to try again.
    pub due: Time,
}

/// A hold or an answer.
pub struct ApprovalEvent {
    /// Its record.
    pub record: Record,
    /// The record that first held the call, unless that is pruned.
    pub call: Option<Record>,
    /// The approval as it is now, unless that is pruned.
    pub approval: Option<Approval>,
}

#[derive(Serialize, Deserialize)]
struct Feed {
    holder: String,
    until: Time,
    position: FeedPosition,
}

impl Lease {
    fn key(&self) -> String {
        format!("feed:{}", self.name)
    }

    fn find(&self, store: &dyn Transaction) -> Result<Option<Feed>> {
        store.get(Collection::Trail, &self.key())
    }

    /// A lock that no call waits for: that of an agent whose name is this key.
    fn scope(&self) -> Scope {
        Scope { approvals_of: Some(self.key()), ..Scope::default() }
    }

    fn save(&self, store: &dyn Transaction, position: &FeedPosition, lifetime: Duration) -> Result<()> {
        let until = if lifetime.is_zero() { Time::MIN } else { store.now().after(lifetime) };
        let feed = Feed { holder: self.holder.clone(), until, position: position.clone() };
        store.put(Collection::Trail, &self.key(), &feed)
    }

    /// A lease that ends further off than any is granted for was taken before the clock was set back.
    fn is_taken(&self, feed: &Feed, now: Time) -> bool {
        feed.holder != self.holder && now < feed.until && feed.until <= now.after(2 * self.lifetime)
    }
}

#[doc(hidden)]
impl Store {
    /// Takes or renews the lease, and gives the reader's position. `None` while another process has it. A new reader
    /// starts with the records from `since` on.
    pub fn claim_feed(
        &mut self,
        lease: &Lease,
        since: SystemTime,
        now: SystemTime,
    ) -> Result<Option<FeedPosition>> {
        // Most claims need no write.
        match self.read(|store| lease.find(store))? {
            Some(feed) if lease.is_taken(&feed, now.into()) => return Ok(None),
            Some(feed)
                if feed.holder == lease.holder && Time::from(now).after(lease.lifetime / 2) < feed.until =>
            {
                return Ok(Some(feed.position));
            }
            _ => {}
        }
        self.command(&lease.scope(), now, |store| {
            let position = match lease.find(store)? {
                Some(feed) if lease.is_taken(&feed, store.now()) => return Ok(None),
                Some(feed) => feed.position,
                None => {
                    let first = store.numbers_between(since.into(), Time::MAX)?.map(|(first, _)| first);
                    let after = first.map_or(store.last_number(), |first| Ok(first.saturating_sub(1)))?;
                    FeedPosition { after, retries: Vec::new() }
                }
            };
            lease.save(store, &position, lease.lifetime)?;
            Ok(Some(position))
        })
    }

    /// Keeps the position and renews the lease. Gives `false`, and does neither, if the lease has been lost.
    pub fn save_feed(&mut self, lease: &Lease, position: &FeedPosition, now: SystemTime) -> Result<bool> {
        self.command(&lease.scope(), now, |store| {
            if lease.find(store)?.is_none_or(|feed| feed.holder != lease.holder) {
                return Ok(false);
            }
            lease.save(store, position, lease.lifetime).map(|()| true)
        })
    }

    /// Lets another process take over at once.
    pub fn release_feed(&mut self, lease: &Lease, now: SystemTime) -> Result<()> {
        self.command(&lease.scope(), now, |store| match lease.find(store)? {
            Some(feed) if feed.holder == lease.holder => lease.save(store, &feed.position, Duration::ZERO),
            _ => Ok(()),
        })
    }

    /// The numbers of the holds and answers among the next records, in order, and the last number that was looked at.
    /// A held call that is made again is no new hold.
    pub fn approval_events(&mut self, after: u64) -> Result<(Vec<u64>, u64)> {
        // Past the chain's head, PostgreSQL may still be committing lower numbers.
        let head = self.head()?.number;
        self.read(|store| {
            let after = after.max(store.start()?.number);
            let (first, last) = (after + 1, head.min(after + FeedPosition::WINDOW));
            let mut numbers = Vec::new();
            if last < first {
                return Ok((numbers, after));
            }
            for kind in [Outcome::Hold.as_str(), Event::Approved.as_str(), Event::Denied.as_str()] {
                let index = Some(Index::Kind(kind));
                for link in store.links(Selection {
                    first,
                    last,
                    index,
                    limit: FeedPosition::WINDOW as usize,
                    is_checked: false,
                })? {
                    // A damaged record must not stop all that come after it. `audit verify` reports it.
                    numbers.extend(
                        link.into_record().ok().filter(is_approval_event).map(|record| record.number),
                    );
                }
            }
            numbers.sort_unstable();
            numbers.dedup();
            Ok((numbers, last))
        })
    }

    /// The hold or answer in this record, unless it has been pruned.
    pub fn approval_event(&mut self, number: u64, now: SystemTime) -> Result<Option<ApprovalEvent>> {
        self.read(|store| {
            let Some(record) = find_record(store, number)?.filter(is_approval_event) else { return Ok(None) };
            let id = record.approval.clone().unwrap_or_default();
            let call = find_record(store, id.parse().unwrap_or_default())?;
            Ok(Some(ApprovalEvent { record, call, approval: Approval::find(store, &id, now.into())? }))
        })
    }
}

fn is_approval_event(record: &Record) -> bool {
    match (record.event, &record.approval) {
        (Event::Call, Some(id)) => record.outcome == Some(Outcome::Hold) && *id == record.number.to_string(),
        (Event::Approved | Event::Denied, Some(_)) => true,
        _ => false,
    }
}

fn find_record(store: &dyn Transaction, number: u64) -> Result<Option<Record>> {
    let selection = Selection { first: number, last: number, index: None, limit: 1, is_checked: false };
    Ok(store.links(selection)?.pop().map(Link::into_record).and_then(Result::ok))
}
