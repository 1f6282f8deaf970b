//! The guard of a process that judges many calls at once.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use meld_guard::{Assessment, Error, Pool, Store, Waiter};

use crate::policy::Policy;

/// Takes calls from any thread, and commits them in groups.
pub struct SharedGuard {
    pool: Pool,
    /// It is never opened. It only says where the store is.
    location: Mutex<Store>,
}

impl SharedGuard {
    /// Starts its threads. The store is opened when it is first needed.
    pub fn start(store: Store) -> io::Result<SharedGuard> {
        Ok(SharedGuard { pool: Pool::start(&store)?, location: store.into() })
    }

    /// The store, by a connection of its own.
    pub fn store(&self) -> Store {
        self.location.lock().unwrap_or_else(PoisonError::into_inner).duplicate()
    }

    /// Queues a call that was assessed with [`Policy::settings`]. This does not block.
    pub fn submit(&self, call: Assessment, waiter: Box<dyn Waiter>) {
        self.pool.submit(call, waiter);
    }

    /// Puts the rules on record, before any call does. This blocks.
    pub fn record_rules(&self, policy: &Policy) -> Result<(), Error> {
        policy.guard(self.store()).note_rules(&policy.bundle, SystemTime::now())?;
        policy.set_on_record();
        Ok(())
    }

    /// Prunes what is past the policy's retention, if it has one. This blocks.
    pub fn apply_retention(&self, policy: &Policy) -> Result<(), Error> {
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
    }
}
