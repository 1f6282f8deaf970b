//! Where records, approvals and counts are kept.

mod database;
mod location;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

pub(crate) use database::{
    ApprovalRow, Approvals, Collection, Counter, Index, Link, Locking, PAGE_ADDRESS, RULES, START, SWEPT,
    Scope, Selection, Transaction, Usage,
};
use database::{Database, Options, Write};
use location::Location;

use crate::error::{ErrorKind, Result};
use crate::session::{Sessions, lock};
use crate::time::Clock;

/// The guard's memory. Any number of processes may share one.
///
/// It is opened, and made if need be, on first use; so a store that cannot be opened is one more
/// reason to deny a call, and is tried again for the next.
///
/// ```
/// use std::time::SystemTime;
///
/// use ddic_engine::Request;
/// use meld_guard::{Answer, Call, Guard, Store};
///
/// let source = "(permittedToDo * refund) (requireApproval * refund)";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path();
/// let (mut guard, refund) = (Guard::new(Store::new(folder)), Request::new("bot", "refund"));
/// let held = guard.judge(Call::new(&bundle, &refund), SystemTime::now());
///
/// let id = held.approval.ok_or("it was not held")?;
/// Store::new(folder).answer(&id, Answer::Approve, "kim", None, SystemTime::now())?;
/// assert!(guard.judge(Call::new(&bundle, &refund), SystemTime::now()).is_allowed());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Store {
    location: Location,
    options: Options,
    database: Option<Box<dyn Database>>,
    /// Its duplicates share these.
    pub(crate) sessions: Arc<Sessions>,
    /// And they take turns here to write to SQLite, whose own lock has no queue.
    writers: Arc<Mutex<()>>,
    /// Whether the last call took its session a good way past its snapshot.
    pub(crate) is_snapshot_due: bool,
}

impl Store {
    /// The store in a folder, or with the feature `postgres` at a `postgres://` URL. Each commit is flushed to
    /// the disk. Using it blocks the thread, so async code must do so on one that may block.
    pub fn new(location: impl Into<PathBuf>) -> Store {
        let options = Options { is_quick: false, has_own_clock: true, wait: Duration::from_secs(5) };
        Store {
            location: Location::of(location.into()),
            options,
            database: None,
            sessions: Arc::default(),
            writers: Arc::default(),
            is_snapshot_due: false,
        }
    }

    /// Flushes a folder only now and then, which suits a process that lives for one call. Commits still outlive
    /// a killed process, but the last ones may not outlive a power cut.
    #[must_use]
    pub fn quick(mut self) -> Store {
        self.options.is_quick = true;
        self
    }

    /// Takes each call's time as it is given, however long the store took. For tests that move a clock by hand.
    #[doc(hidden)]
    #[must_use]
    pub fn with_given_times(mut self) -> Store {
        self.options.has_own_clock = false;
        self
    }

    /// Sets how long to wait for another process's transaction. The default is 5 seconds.
    #[must_use]
    pub fn wait(mut self, wait: Duration) -> Store {
        self.options.wait = wait;
        self
    }

    /// The same store, by a connection of its own.
    #[doc(hidden)]
    #[must_use]
    pub fn duplicate(&self) -> Store {
        Store {
            location: self.location.clone(),
            options: self.options,
            database: None,
            sessions: self.sessions.clone(),
            writers: self.writers.clone(),
            is_snapshot_due: false,
        }
    }

    /// Closes the connection. The next use opens another.
    #[doc(hidden)]
    pub fn close(&mut self) {
        self.database = None;
    }

    /// The folder, if it is in one.
    pub fn folder(&self) -> Option<&Path> {
        if let Location::Folder(folder) = &self.location { Some(folder) } else { None }
    }

    pub(crate) fn has_own_clock(&self) -> bool {
        self.options.has_own_clock
    }

    /// Whether the store has ever been used. It may be damaged all the same.
    pub fn exists(&self) -> Result<bool> {
        self.location.has_been_made(self.options)
    }

    /// Runs `work` with `scopes` locked, and keeps either all of its changes or none.
    pub(crate) fn write<T>(
        &mut self,
        scopes: &[&Scope],
        locking: Locking,
        now: SystemTime,
        work: impl FnOnce(&dyn Transaction) -> Result<T>,
    ) -> Result<T> {
        let write = Write { scopes, locking, clock: Clock::start(now, self.options.has_own_clock) };
        let writers = self.folder().map(|_| self.writers.clone());
        let _turn = writers.as_deref().map(lock);
        self.with_database(|database| finish(database.begin_write(&write)?, work))
    }

    /// Like [`Store::write`], for anything but calls.
    pub(crate) fn command<T>(
        &mut self,
        scope: &Scope,
        now: SystemTime,
        work: impl FnOnce(&dyn Transaction) -> Result<T>,
    ) -> Result<T> {
        self.write(&[scope], Locking::Command, now, work)
    }

    /// Like [`Store::command`], but keeps none of the changes.
    pub(crate) fn undone<T>(
        &mut self,
        scope: &Scope,
        now: SystemTime,
        work: impl FnOnce(&dyn Transaction) -> Result<T>,
    ) -> Result<T> {
        let clock = Clock::start(now, self.options.has_own_clock);
        let write = Write { scopes: &[scope], locking: Locking::Command, clock };
        let writers = self.folder().map(|_| self.writers.clone());
        let _turn = writers.as_deref().map(lock);
        self.with_database(|database| work(&*database.begin_write(&write)?))
    }

    /// Runs `work` on one state of the store. SQLite's log grows meanwhile, so it must not wait for anyone.
    pub(crate) fn read<T>(&mut self, work: impl FnOnce(&dyn Transaction) -> Result<T>) -> Result<T> {
        self.with_database(|database| finish(database.begin_read()?, work))
    }

    /// Adds all records that have been committed to the chain, as far as it can without waiting for longer than
    /// `timeout`. Gives the number of the last.
    pub(crate) fn extend_chain(&mut self, timeout: Duration) -> Result<u64> {
        let last = self.read(|store| store.last_number())?;
        let timeout = timeout.min(self.options.wait);
        self.with_database(|database| database.extend_chain(last, timeout)).map(|()| last)
    }

    fn with_database<T>(&mut self, work: impl FnOnce(&mut dyn Database) -> Result<T>) -> Result<T> {
        let database = match &mut self.database {
            Some(database) => database,
            closed => closed.insert(self.location.open(self.options)?),
        };
        let result = work(&mut **database);
        // The next use then sees a store that has been mended in the meantime.
        if result.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::Damaged | ErrorKind::ReadOnly | ErrorKind::Unavailable)
        }) {
            self.close();
        }
        result
    }
}

fn finish<T>(
    transaction: Box<dyn Transaction + '_>,
    work: impl FnOnce(&dyn Transaction) -> Result<T>,
) -> Result<T> {
    let result = work(&*transaction)?;
    transaction.commit().map(|()| result)
}
