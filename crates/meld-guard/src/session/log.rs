//! A session's documents: its head, its rows, and a note for each call that is still to be reported.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::row::{CallRow, Row};
use crate::digest::{Fingerprint, sha256};
use crate::error::Result;
use crate::store::{Collection, Scope, Transaction};
use crate::time::Time;

/// Past either, a session is dropped, so that no process has to hold more.
const MAX_BYTES: u64 = 256 << 20;
const MAX_CALLS: u64 = 2_000_000;
/// Clocks that differ by less than this leave a session's times in order.
const MAX_SKEW_SECONDS: i64 = 2;

/// The hash of a session's id, under which all of it is stored.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(id: &str) -> Key {
        Key(short_hash(&ddic_engine::normalize(id)))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn row(&self, number: u64) -> String {
        format!("{}:{number:08}", self.0)
    }

    pub(super) fn snapshot(&self) -> String {
        format!("{}:snapshot", self.0)
    }

    /// Where the note on a running call is.
    pub(super) fn running(&self, call: &CallRow) -> String {
        call.ticket.as_ref().map_or_else(|| call.record.to_string(), |ticket| self.ticket(ticket))
    }

    pub(super) fn ticket(&self, hash: &str) -> String {
        format!("{}:{hash}", self.0)
    }

    pub(crate) fn add_to(&self, mut scope: Scope) -> Scope {
        scope
            .documents
            .extend([Collection::Sessions, Collection::DroppedSessions].map(|it| (it, self.0.clone())));
        Scope { session: Some(self.0.clone()), ..scope }
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    let mut hash = sha256(&[text]);
    hash.truncate(32);
    hash
}

/// One state of a log.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub(super) rows: u64,
    /// A hash of all rows. It shows an edit, and tells a log from another of the same length.
    pub(super) hash: i64,
}

impl Version {
    pub(super) fn then(self, row: &str) -> Version {
        let mut hash = Fingerprint::default();
        hash.frame(b'v', self.hash as usize);
        Version { rows: self.rows + 1, hash: hash.text(row).number() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Head {
    pub(super) id: String,
    pub(super) version: Version,
    pub(super) calls: u64,
    bytes: u64,
    pub(super) last: Time,
    pub(super) expires: Time,
    /// Its history is unknown from now on. Its rows may still be waiting to be removed.
    pub(super) is_dropped: bool,
}

/// A call that the host has yet to report.
#[derive(Serialize, Deserialize)]
pub(super) struct Running {
    pub(super) session: Key,
    pub(super) record: u64,
    pub(super) actions: Vec<String>,
    /// The gateway that made it.
    pub(super) owner: Option<String>,
    /// Another call had the same ticket, so there is no telling which one a report means.
    pub(super) is_ambiguous: bool,
}

/// A row that has been written, for the cache to take in once it is committed.
pub(crate) struct Appended {
    pub(super) key: Key,
    pub(super) before: Version,
    pub(super) after: Version,
    pub(super) row: Row,
    pub(super) bytes: u64,
}

impl Appended {
    /// Whether the log has just passed a multiple of `period` rows. A call and its report are two.
    pub(crate) fn passes(&self, period: u64) -> bool {
        self.after.rows > 1 && self.after.rows % period <= 1
    }
}

impl Head {
    pub(super) fn find(store: &dyn Transaction, key: &Key) -> Result<Option<Head>> {
        match store.get(Collection::Sessions, &key.0)? {
            None => store.get(Collection::DroppedSessions, &key.0),
            found => Ok(found),
        }
    }

    /// The session with this id, which must be locked. It is dropped here if it has been idle for too long.
    pub(crate) fn open(store: &dyn Transaction, id: &str, key: &Key) -> Result<Head> {
        let now = store.now();
        let Some(mut head) = Head::find(store, key)? else {
            let (id, version) = (id.to_owned(), Version::default());
            return Ok(Head { id, version, calls: 0, bytes: 0, last: now, expires: now, is_dropped: false });
        };
        if !head.is_dropped && now > head.expires {
            head.is_dropped = true;
            head.save(store, key)?;
        }
        Ok(head)
    }

    /// `None` if it is dropped.
    pub(crate) fn version(&self) -> Option<Version> {
        (!self.is_dropped).then_some(self.version)
    }

    pub(super) fn save(&self, store: &dyn Transaction, key: &Key) -> Result<()> {
        store.put(Collection::Sessions, &key.0, self)
    }

    /// Adds a call that may run, or an event. `call` has its record's number.
    pub(crate) fn append_call(
        mut self,
        store: &dyn Transaction,
        key: &Key,
        mut call: CallRow,
        (owner, lifetime): (Option<&str>, Duration),
    ) -> Result<Option<Appended>> {
        let now = store.now();
        if !(0..=MAX_SKEW_SECONDS).contains(&(self.last.seconds() - now.seconds())) {
            self.last = now;
        }
        (call.time, self.expires) = (self.last.seconds(), now.after(lifetime));
        self.calls += call.effects.iter().map(|effect| u64::from(effect.times)).sum::<u64>();
        if !call.is_event && !self.is_dropped {
            let mut actions: Vec<String> = call.effects.iter().map(|effect| effect.action.clone()).collect();
            actions.sort_unstable();
            actions.dedup();
            let place = key.running(&call);
            let is_ambiguous =
                call.ticket.is_some() && store.document(Collection::Running, &place)?.is_some();
            let (session, owner) = (key.clone(), owner.map(str::to_owned));
            let running = Running { session, record: call.record, actions, owner, is_ambiguous };
            store.put(Collection::Running, &place, &running)?;
        }
        self.append(store, key, Row::Call(call))
    }

    pub(super) fn append(mut self, store: &dyn Transaction, key: &Key, row: Row) -> Result<Option<Appended>> {
        if self.is_dropped {
            return Ok(None);
        }
        let (before, body) = (self.version, serde_json::to_string(&row)?);
        store.set_document(Collection::SessionRows, &key.row(before.rows), Some(&body))?;
        (self.version, self.bytes) = (before.then(&body), self.bytes + body.len() as u64);
        self.is_dropped = self.bytes > MAX_BYTES || self.calls > MAX_CALLS;
        self.save(store, key)?;
        Ok(Some(Appended { key: key.clone(), before, after: self.version, row, bytes: body.len() as u64 }))
    }
}

/// The rows with these numbers.
pub(super) fn rows(
    store: &dyn Transaction,
    key: &Key,
    numbers: std::ops::Range<u64>,
) -> Result<Vec<Option<String>>> {
    store.documents_at(Collection::SessionRows, &numbers.map(|number| key.row(number)).collect::<Vec<_>>())
}
