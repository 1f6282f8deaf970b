//! What the guard asks of a database. None of the guard's logic lies behind these traits.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;
use crate::error::Result;
use crate::head::{ChainFault, Head};
use crate::record::Record;
use crate::time::{Clock, Time};

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) is_quick: bool,
    pub(super) has_own_clock: bool,
    pub(super) wait: Duration,
}

pub(super) trait Database: Send {
    /// Sees one state of the store, and holds up no writer.
    fn begin_read(&mut self) -> Result<Box<dyn Transaction + '_>>;
    fn begin_write(&mut self, write: &Write<'_>) -> Result<Box<dyn Transaction + '_>>;
    /// Adds the records up to `last` to the chain, if writers leave that undone. It may stop short, if it would
    /// have to wait for longer than `timeout` or may not write.
    fn extend_chain(&mut self, last: u64, timeout: Duration) -> Result<()>;
}

/// What one call or command may change. It is locked and read when the transaction begins.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) counters: Vec<Counter>,
    /// The agent, in NFC, whose approvals and style denials it may change.
    pub(crate) approvals_of: Option<String>,
    /// The key of the session that it may change.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has one lock"))]
    pub(crate) session: Option<String>,
    /// These are only read ahead, and not locked.
    pub(crate) documents: Vec<(Collection, String)>,
}

/// How a writing transaction begins. SQLite has one lock, and so needs only the clock.
#[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has one lock"))]
pub(crate) struct Write<'a> {
    pub(crate) scopes: &'a [&'a Scope],
    pub(crate) locking: Locking,
    pub(crate) clock: Clock,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Locking {
    /// Waits for the locks. It may append no record.
    Command,
    /// Waits for the locks, and will append a record for each scope.
    Calls,
    /// The same, but leaves out each scope that it would have to wait for.
    UncontendedCalls,
}

/// A family of documents.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Collection {
    /// What is known of the audit trail, under the keys [`END`], [`START`], [`RULES`], [`SWEPT`] and
    /// [`PAGE_ADDRESS`].
    Trail,
    /// The id of the latest approval that is not used up, by the call's fingerprint.
    Held,
    /// Paused agents, by name.
    Pauses,
    /// How often the style gate has denied, by agent, task and action.
    StyleDenials,
    /// Proposed corrections, by id.
    Proposals,
    /// How far a counter is ahead of the clock, by counter.
    Leads,
    /// The heads of sessions that have rows, by key.
    Sessions,
    /// The heads of those that have none any more.
    DroppedSessions,
    /// Their rows and snapshots.
    SessionRows,
    /// The calls that are still to be reported, by record or by ticket.
    Running,
}

impl Collection {
    pub(super) fn name(self) -> &'static str {
        match self {
            Collection::Trail => "head",
            Collection::Held => "held",
            Collection::Pauses => "pauses",
            Collection::StyleDenials => "style-denials",
            Collection::Proposals => "proposals",
            Collection::Leads => "leads",
            Collection::Sessions => "sessions",
            Collection::DroppedSessions => "dropped-sessions",
            Collection::SessionRows => "session-rows",
            Collection::Running => "running",
        }
    }
}

/// The key of [`End`].
pub(crate) const END: &str = "";
/// The key of the head up to which records have been pruned.
pub(crate) const START: &str = "start";
/// The key of the rules that were last put on record.
pub(crate) const RULES: &str = "rules";
/// The key of the time at which idle sessions were last removed.
pub(crate) const SWEPT: &str = "swept";
/// The key of the address at which a service serves the approvers' page.
pub(crate) const PAGE_ADDRESS: &str = "page";

/// The end of the chain. It is kept apart from the records, so that removing the last of them leaves a gap.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct End {
    pub(crate) head: Head,
    /// Of the last record. Only SQLite keeps it here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) time: Option<Time>,
}

/// A record as it is stored.
pub(crate) struct Link {
    pub(crate) number: u64,
    pub(crate) body: String,
    /// `None` until the record is in the chain.
    pub(crate) hash: Option<String>,
    /// Whether the columns beside the body agree with it. It is looked at only if [`Selection::is_checked`].
    pub(crate) is_intact: bool,
}

impl Link {
    pub(crate) fn into_record(self) -> Result<Record> {
        Ok(Record { hash: self.hash, ..serde_json::from_str(&self.body)? })
    }
}

/// One page of records.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub(crate) first: u64,
    pub(crate) last: u64,
    /// With an index, the newest come first, and the page may have some that do not fit.
    pub(crate) index: Option<Index<'a>>,
    pub(crate) limit: usize,
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite derives its columns"))]
    pub(crate) is_checked: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Index<'a> {
    Number,
    Agent(&'a str),
    Action(&'a str),
    /// The outcome of a call, or else the event. Allowed calls are most of a trail, and are not in this index.
    Kind(&'a str),
}

/// An approval, with the values by which it is found.
#[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite derives its columns"))]
pub(crate) struct ApprovalRow {
    pub(crate) number: u64,
    pub(crate) state: &'static str,
    pub(crate) agent: String,
    pub(crate) expires: Time,
    pub(crate) body: String,
}

/// Which approvals a page has. The newest come first.
#[derive(Clone, Copy)]
pub(crate) enum Approvals {
    All,
    /// Those that wait for an answer at `now`. None has a number below `first`.
    Waiting {
        now: Time,
        first: u64,
    },
    /// Those that are not used, and expire after this. They are locked until the transaction ends.
    Unexpired(Time),
}

/// What one check counts for one agent, or for one value of its `:key`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Counter {
    pub(crate) agent: String,
    /// The check's [key](ddic_engine::Check::key).
    pub(crate) name: String,
}

impl Counter {
    pub(crate) fn key(&self) -> String {
        Fingerprint::default().text(&self.agent).text(&self.name).finish()
    }

    /// In milliseconds. The check may be gone from the rules, but its key ends with its `:per`.
    pub(crate) fn window(&self) -> Option<i64> {
        let seconds: u32 = self.name.rsplit_once(" :per ")?.1.parse().ok()?;
        Some(i64::from(seconds) * 1000)
    }
}

/// A counter's running total before and after one millisecond, as decimals. The sum of any window
/// is then the difference of two rows, however many lie between them.
#[derive(Clone)]
pub(crate) struct Usage {
    pub(crate) time: i64,
    pub(crate) before: String,
    pub(crate) after: String,
}

/// Reads see the transaction's own writes. Dropping it undoes them.
pub(crate) trait Transaction {
    /// For a writer, its caller's time, moved on by the wait for the locks.
    fn now(&self) -> Time;
    /// Whether the scope at this place in [`Write::scopes`] is locked.
    fn is_locked(&self, scope: usize) -> bool;
    /// Takes the one lock that the whole fleet shares. It is for what is rare, such as a change of rules.
    fn lock_trail(&self) -> Result<()>;

    /// The number that the next record of this transaction must have.
    fn next_number(&self) -> Result<u64>;
    fn append(&self, record: &Record) -> Result<()>;
    /// The time of the record with the highest number.
    fn last_time(&self) -> Result<Option<Time>>;
    /// The highest number that a record has.
    fn last_number(&self) -> Result<u64>;
    fn links(&self, selection: Selection<'_>) -> Result<Vec<Link>>;
    /// The lowest and highest number among the records from `since`, and before `until`.
    fn numbers_between(&self, since: Time, until: Time) -> Result<Option<(u64, u64)>>;
    /// What is wrong among the records after the chain's head.
    fn fault_after(&self, head: &Head) -> Result<Option<ChainFault>>;
    /// Removes some of the records up to `last`. Gives `false` once there are none.
    fn remove_records(&self, last: u64) -> Result<bool>;

    fn document(&self, collection: Collection, key: &str) -> Result<Option<String>>;
    /// One for each key.
    fn documents_at(&self, collection: Collection, keys: &[String]) -> Result<Vec<Option<String>>> {
        keys.iter().map(|key| self.document(collection, key)).collect()
    }
    /// `None` removes it.
    fn set_document(&self, collection: Collection, key: &str, text: Option<&str>) -> Result<()>;
    /// In the order in which they were added.
    fn documents(&self, collection: Collection) -> Result<Vec<String>>;
    fn remove_documents(&self, collection: Collection, is_stale: &dyn Fn(&str) -> bool) -> Result<()>;

    fn approval(&self, number: u64) -> Result<Option<String>>;
    fn set_approval(&self, row: ApprovalRow) -> Result<()>;
    /// At most `limit`, with numbers below `before`.
    fn approvals(&self, which: Approvals, before: u64, limit: usize) -> Result<Vec<(u64, String)>>;
    /// The lowest number among the approvals that wait for an answer.
    fn first_waiting(&self, now: Time) -> Result<Option<u64>>;
    /// Those of these approvals that wait for an answer.
    fn waiting_among(&self, numbers: &[u64], now: Time) -> Result<Vec<u64>>;
    fn count_waiting(&self, agent: &str, now: Time) -> Result<u64>;
    /// Of those with numbers up to `last`, removes some that are used, or expired before `before`. Gives `false` once
    /// there are none.
    fn remove_approvals(&self, before: Time, last: u64) -> Result<bool>;

    fn counters(&self) -> Result<Vec<Counter>>;
    fn last_usage(&self, counter: &Counter) -> Result<Option<Usage>>;
    fn first_usage_after(&self, counter: &Counter, time: i64) -> Result<Option<Usage>>;
    /// Adds a row, or moves the `after` of the row that has this time. No row is later.
    fn set_usage(&self, counter: &Counter, usage: Usage) -> Result<()>;
    fn remove_usage(&self, counter: &Counter, until: i64) -> Result<()>;

    /// Reads all of the database's own structure.
    fn check_integrity(&self) -> Result<()>;
    fn commit(self: Box<Self>) -> Result<()>;
}

impl dyn Transaction + '_ {
    pub(crate) fn get<T: DeserializeOwned>(&self, collection: Collection, key: &str) -> Result<Option<T>> {
        Ok(self.document(collection, key)?.map(|text| serde_json::from_str(&text)).transpose()?)
    }

    pub(crate) fn put(&self, collection: Collection, key: &str, value: &impl Serialize) -> Result<()> {
        self.set_document(collection, key, Some(&serde_json::to_string(value)?))
    }

    /// In the order in which they were added.
    pub(crate) fn all<T: DeserializeOwned>(&self, collection: Collection) -> Result<Vec<T>> {
        self.documents(collection)?.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
    }

    /// The end of the chain.
    pub(crate) fn head(&self) -> Result<Head> {
        Ok(self.get::<End>(Collection::Trail, END)?.unwrap_or_default().head)
    }

    /// The head up to which records have been pruned.
    pub(crate) fn start(&self) -> Result<Head> {
        Ok(self.get(Collection::Trail, START)?.unwrap_or_default())
    }
}

/// A number as the databases keep it.
pub(super) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// A negative number can only be an edit, and reads as a gap in the chain.
pub(super) fn unsigned(number: i64) -> u64 {
    number.try_into().unwrap_or(0)
}
