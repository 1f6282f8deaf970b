//! The guard of a process that judges many calls at once.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::SystemTime;

use meld_guard::{Assessment, Call, Error, Judgement, Pool, Settings, Store, StoreAccess, Waiter};

use crate::policy::Policy;

/// For reading sessions, and for reports and events. Each is opened when it is first needed.
const SESSION_CONNECTIONS: usize = 4;

/// Takes calls from any thread, and commits them in groups.
pub struct SharedGuard {
    pool: Pool,
    /// It is never opened. It only says where the store is.
    location: Mutex<Store>,
    connections: Vec<Mutex<Store>>,
    /// Counts the waits for one, so that they spread.
    waits: AtomicUsize,
}

impl SharedGuard {
    /// Starts its threads. The store is opened when it is first needed.
    pub fn start(store: Store) -> io::Result<SharedGuard> {
        // SQLite has one writer, and its lock has no queue.
        let count = if store.folder().is_some() { 1 } else { SESSION_CONNECTIONS };
        let connections = (0..count).map(|_| store.duplicate().into()).collect();
        Ok(SharedGuard { pool: Pool::start(&store)?, location: store.into(), connections, waits: 0.into() })
    }

    /// The store, by a connection of its own.
    pub fn store(&self) -> Store {
        self.location.lock().unwrap_or_else(PoisonError::into_inner).duplicate()
    }

    /// Queues a call that was assessed with [`Policy::settings`]. This does not block.
    pub fn submit(&self, call: Assessment, waiter: Box<dyn Waiter>) {
        self.pool.submit(call, waiter);
    }

    /// Judges a call that [is deferred](Call::is_deferred). This blocks.
    pub fn judge(&self, call: Call<'_>, settings: &Settings) -> Judgement {
        meld_guard::judge(call, settings, SystemTime::now(), &mut Access(self))
    }

    /// Says what would become of any call. This blocks.
    pub fn dry_run(&self, call: Call<'_>, settings: &Settings) -> Judgement {
        meld_guard::dry_run(call, settings, SystemTime::now(), &mut Access(self))
    }

    /// Lends one of the connections for sessions. This blocks.
    pub fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> T) -> T {
        let free = self.connections.iter().find_map(|connection| connection.try_lock().ok());
        let mut store = free.unwrap_or_else(|| {
            let turn = self.waits.fetch_add(1, Ordering::Relaxed) % self.connections.len();
            self.connections[turn].lock().unwrap_or_else(PoisonError::into_inner)
        });
        work(&mut store)
    }

    /// Puts the rules on record, before any call does. This blocks.
    pub fn record_rules(&self, policy: &Policy) -> Result<(), Error> {
        policy.guard(self.store()).note_rules(&policy.bundle, SystemTime::now())?;
        policy.set_on_record();
        Ok(())
    }

    /// Removes idle sessions, and prunes what is past the policy's retention, if it has one. This blocks.
    pub fn apply_retention(&self, policy: &Policy) -> Result<(), Error> {
        self.store().sweep_sessions(usize::MAX, SystemTime::now())?;
        if let Some(retention) = &policy.retention
            && let Some(pruning) = self.store().apply_retention(retention, u64::MAX, SystemTime::now())?
        {
            tracing::info!(head = %pruning.head, "old records are pruned");
        }
        Ok(())
    }

    /// Finishes the calls that are queued, and closes the store.
    pub fn close(&self) {
        self.pool.close();
        self.connections.iter().for_each(|it| it.lock().unwrap_or_else(PoisonError::into_inner).close());
    }
}

struct Access<'a>(&'a SharedGuard);

impl StoreAccess for Access<'_> {
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T {
        self.0.with_store(work)
    }

    fn unopened(&mut self) -> Store {
        self.0.store()
    }

    fn admit(&mut self, call: Assessment, _now: SystemTime) -> Judgement {
        let (sender, receiver) = mpsc::channel();
        self.0.submit(call, Box::new(Blocked(sender)));
        receiver.recv().unwrap_or_else(|_| Judgement::unrecorded(&"there was an internal fault", None))
    }
}

/// A thread that waits for its judgement.
struct Blocked(mpsc::Sender<Judgement>);

impl Waiter for Blocked {
    fn has_left(&self) -> bool {
        false
    }

    fn answer(self: Box<Self>, judgement: Judgement, _call: Box<Assessment>) {
        let _ = self.0.send(judgement);
    }
}
