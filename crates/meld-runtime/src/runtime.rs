//! The guard of a process that judges one call at a time.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ddic_engine::{Request, Status, Value};
use meld_guard::{Call, Error, Guard, Judgement, Store};
use meld_project::{Lookup, LookupSource};

use crate::loader::{LoadFailure, Loader};
use crate::policy::Policy;
use crate::standing::Standing;

/// Calls an MCP tool with one argument, which is a name and a key, and waits at most so long for its result.
pub type ToolCaller =
    Arc<dyn Fn(&str, (&str, &str), Duration) -> Result<Value<'static>, String> + Send + Sync>;

/// A guard whose rules are read again for each call.
pub struct Runtime {
    loader: Loader,
    guard: Guard,
    tools: Option<ToolCaller>,
}

impl Runtime {
    /// Nothing is read or opened yet.
    pub fn new(rules: &[PathBuf], keys: &[PathBuf], store: Store) -> Runtime {
        Runtime { loader: Loader::new(rules, keys), guard: Guard::new(store), tools: None }
    }

    /// For a process that lives for one call. The store is [quick](Store::quick), and keeps the compiled rules.
    pub fn for_one_call(rules: &[PathBuf], keys: &[PathBuf], store: Store) -> Runtime {
        Runtime {
            loader: Loader::with_cache(rules, keys, store.folder()),
            guard: Guard::new(store.quick()),
            tools: None,
        }
    }

    /// Says whose rules these are, before they are first read.
    #[must_use]
    pub fn standing(mut self, standing: Standing) -> Runtime {
        self.loader.standing = standing;
        self
    }

    /// The store's folder, if it is in one.
    pub fn store_folder(&mut self) -> Option<&Path> {
        self.guard.store().folder()
    }

    /// The store, by a connection of its own.
    pub fn store(&mut self) -> Store {
        self.guard.store().duplicate()
    }

    /// Makes the lookups that name a `tool` work. Without this their tables are unknown.
    pub fn set_tools(&mut self, tools: ToolCaller) {
        self.tools = Some(tools);
    }

    /// The rules as they are now. The guard takes their settings.
    pub fn policy(&mut self) -> Result<Arc<Policy>, LoadFailure> {
        let policy = self.loader.load()?;
        policy.configure(&mut self.guard);
        for Lookup { table, source, .. } in &policy.lookups {
            if let (LookupSource::Tool { name, argument }, Some(tools)) = (source.clone(), self.tools.clone())
            {
                let fetch = move |key: &str, time_left: Duration| tools(&name, (&argument, key), time_left);
                self.guard.settings_mut().sources.insert(table, Arc::new(fetch));
            }
        }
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

    /// Says how the call with a [ticket](Call::ticket) ended.
    pub fn report_ticket(
        &mut self,
        policy: &Policy,
        (session, ticket): (&str, &str),
        status: Status,
        result: Option<Value<'_>>,
    ) -> Result<(), Error> {
        self.guard.report_ticket(&policy.bundle, session, ticket, status, result, SystemTime::now())
    }

    /// Adds what the host saw to the session that `event` names. With no `policy`, its arguments are unknown.
    pub fn event(&mut self, policy: Option<&Policy>, event: &Request<'_>) -> Result<u64, Error> {
        let (rules, lifetime) = (policy.map(|it| &*it.bundle), self.guard.settings_mut().session_lifetime);
        self.guard.store().add_event(rules, event, lifetime, SystemTime::now())
    }

    /// Denies and records an attempt that cannot be put to the rules.
    pub fn refuse(&mut self, attempt: &Request<'_>, cause: &str) -> Judgement {
        self.guard.refuse(attempt, cause, SystemTime::now())
    }
}
