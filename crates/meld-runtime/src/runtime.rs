//! The guard of a process that judges one call at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ddic_engine::Request;
use meld_guard::{Call, Guard, Judgement, Store};

use crate::loader::{LoadFailure, Loader};
use crate::policy::Policy;

/// A guard whose rules are read again for each call.
pub struct Runtime {
    loader: Loader,
    guard: Guard,
}

impl Runtime {
    /// Nothing is read or opened yet.
    pub fn new(rules: &[PathBuf], keys: &[PathBuf], store: Store) -> Runtime {
        Runtime { loader: Loader::new(rules, keys), guard: Guard::new(store) }
    }

    /// For a process that lives for one call. The store is [quick](Store::quick), and keeps the compiled rules.
    pub fn for_one_call(rules: &[PathBuf], keys: &[PathBuf], store: Store) -> Runtime {
        Runtime { loader: Loader::with_cache(rules, keys, store.folder()), guard: Guard::new(store.quick()) }
    }

    /// The store's folder, if it is in one.
    pub fn store_folder(&mut self) -> Option<&Path> {
        self.guard.store().folder()
    }

    /// The rules as they are now. The guard takes their settings.
    pub fn policy(&mut self) -> Result<Arc<Policy>, LoadFailure> {
        let policy = self.loader.load()?;
        policy.configure(&mut self.guard);
        Ok(policy)
    }

    /// Judges a call under the rules that [`Runtime::policy`] last gave.
    pub fn judge(&mut self, call: Call<'_>) -> Judgement {
        let judgement = self.guard.judge(call, SystemTime::now());
        // Only now is the store's folder sure to be there.
        if judgement.record.is_some() {
            self.loader.write_cache();
        }
        judgement
    }

    /// Denies and records an attempt that cannot be put to the rules.
    pub fn refuse(&mut self, attempt: &Request<'_>, cause: &str) -> Judgement {
        self.guard.refuse(attempt, cause, SystemTime::now())
    }
}
