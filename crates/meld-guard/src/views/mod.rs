//! What the approvers' page shows.
//!
//! No table is kept for it, since every guarded call would pay for that. A service keeps a [`Queue`] and a [`Tally`] in
//! memory instead, and each follows the trail by its record numbers.

mod arguments;
mod card;
mod overview;
mod queue;
mod row;
mod tally;
mod trail;

use std::time::Duration;

pub use card::Card;
pub use overview::{Overview, RuleCounts};
pub use queue::{Queue, QueueFilter, QueuePage};
pub use tally::{Names, Range, SessionSpan, Tally};
pub use trail::TrailPage;

use crate::error::Result;
use crate::head::Head;
use crate::record::Record;
use crate::store::{Index, Link, Selection, Store, Transaction};

/// How long a view waits for the newest records to join the chain.
const CHAIN_WAIT: Duration = Duration::from_millis(100);

impl Store {
    /// The end of the chain. No record up to there is still to be committed, so it is safe to follow.
    #[doc(hidden)]
    pub fn settled_head(&mut self) -> Result<Head> {
        let (head, last) = self.read(|store| Ok((store.head()?, store.last_number()?)))?;
        if last <= head.number {
            return Ok(head);
        }
        self.extend_chain(CHAIN_WAIT)?;
        self.read(|store| store.head())
    }
}

/// Whether the chain that ends at `head` passes through `known`. If not, the store was replaced or pruned.
fn continues(store: &dyn Transaction, known: &Head, head: &Head) -> Result<bool> {
    if known.number == 0 || known == head {
        return Ok(true);
    }
    let links = links(store, None, (known.number, known.number), 1)?;
    Ok(links.first().is_some_and(|link| link.hash.as_ref() == Some(&known.hash)))
}

/// With an index the newest come first, and otherwise the oldest.
fn links(
    store: &dyn Transaction,
    index: Option<Index<'_>>,
    (first, last): (u64, u64),
    limit: usize,
) -> Result<Vec<Link>> {
    if first > last {
        return Ok(Vec::new());
    }
    store.links(Selection { first, last, index, limit, is_checked: false })
}

/// The record with this number, unless it is pruned.
fn record(store: &dyn Transaction, number: u64) -> Result<Option<Record>> {
    links(store, None, (number, number), 1)?.pop().map(Link::into_record).transpose()
}

/// The number of the record that first held the call.
fn approval_number(record: &Record) -> Option<u64> {
    record.approval.as_ref()?.parse().ok()
}

/// The newest answers among these numbers, the newest first.
fn answers(store: &dyn Transaction, numbers: (u64, u64), limit: usize) -> Result<Vec<Record>> {
    let mut found = links(store, Some(Index::Kind("approved")), numbers, limit)?;
    found.extend(links(store, Some(Index::Kind("denied")), numbers, limit)?);
    found.sort_by_key(|link| std::cmp::Reverse(link.number));
    found.into_iter().take(limit).map(Link::into_record).collect()
}
