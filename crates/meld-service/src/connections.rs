//! The open connections of one port: how many there may be, and which must go when it is full.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, watch};

use crate::grant::Grant;

const MAX_CONNECTIONS: u64 = 2_048;
/// Descriptors that are kept for the rules, the tokens, secrets, the store and name lookups.
const RESERVED_DESCRIPTORS: u64 = 128;
/// A new connection has this long to show a token before it must make room.
const GRACE: Duration = Duration::from_millis(250);

/// How many connections each port may have. One to the proxy takes a second descriptor for its server.
pub(crate) fn capacity(has_proxy: bool) -> usize {
    let descriptors_each = if has_proxy { 3 } else { 1 };
    let limit = raise_descriptor_limit(MAX_CONNECTIONS * descriptors_each + RESERVED_DESCRIPTORS);
    let capacity = (limit.saturating_sub(RESERVED_DESCRIPTORS) / descriptors_each).clamp(4, MAX_CONNECTIONS);
    if capacity < MAX_CONNECTIONS {
        tracing::warn!("`ulimit -n` is {limit}, so each port takes only {capacity} connections");
    }
    capacity as usize
}

/// Raises the soft limit as far towards `wanted` as the hard one allows, and gives it.
#[cfg(unix)]
fn raise_descriptor_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let (current, raised) = (current.unwrap_or(u64::MAX), wanted.min(maximum.unwrap_or(u64::MAX)));
    if raised > current && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum }).is_ok() {
        raised
    } else {
        current
    }
}

#[cfg(not(unix))]
fn raise_descriptor_limit(wanted: u64) -> u64 {
    wanted
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct State {
    opened: Instant,
    /// No known caller has used it; or it is a tunnel that its client has closed.
    is_expendable: AtomicBool,
    must_close: watch::Sender<bool>,
    /// The agent that uses it through the proxy, from before its server is dialled.
    agent: Mutex<Option<String>>,
    grant: Mutex<Option<Arc<Grant>>>,
}

impl State {
    fn is_closing(&self) -> bool {
        *self.must_close.borrow()
    }

    fn is_expendable(&self) -> bool {
        self.is_expendable.load(Ordering::Relaxed)
    }

    fn close(&self) {
        self.must_close.send_replace(true);
    }
}

pub(crate) struct Connections {
    capacity: usize,
    /// The oldest first.
    open: Mutex<BTreeMap<u64, Arc<State>>>,
    has_closed_one: Notify,
    is_crowded: AtomicBool,
}

impl Connections {
    pub(crate) fn new(capacity: usize) -> Arc<Connections> {
        Arc::new(Connections {
            capacity,
            open: Mutex::default(),
            has_closed_one: Notify::new(),
            is_crowded: false.into(),
        })
    }

    /// A slot for a new connection. If the port is full, the oldest expendable one is closed for it.
    pub(crate) async fn admit(self: &Arc<Connections>) -> Slot {
        loop {
            let slot = self.try_admit();
            self.is_crowded.store(slot.is_none(), Ordering::Relaxed);
            match slot {
                Some(slot) => return slot,
                None => _ = tokio::time::timeout(GRACE / 5, self.has_closed_one.notified()).await,
            }
        }
    }

    fn try_admit(self: &Arc<Connections>) -> Option<Slot> {
        let mut open = lock(&self.open);
        if open.len() >= self.capacity {
            open.values().find(|state| state.is_expendable() && state.opened.elapsed() >= GRACE)?.close();
            return None;
        }
        let state = Arc::new(State {
            opened: Instant::now(),
            is_expendable: true.into(),
            must_close: watch::Sender::new(false),
            agent: Mutex::default(),
            grant: Mutex::default(),
        });
        let id = open.last_key_value().map_or(0, |(id, _)| id + 1);
        open.insert(id, state.clone());
        Some(Slot { connections: self.clone(), id, state })
    }

    /// Closes each connection whose grant no longer `stands`.
    pub(crate) fn revoke(&self, stands: impl Fn(&Grant) -> bool) {
        let states: Vec<Arc<State>> = lock(&self.open).values().cloned().collect();
        for state in states {
            let grant = lock(&state.grant).clone();
            if grant.is_some_and(|grant| !stands(&grant)) {
                state.close();
            }
        }
    }

    /// Ends when no connection is open.
    pub(crate) async fn emptied(&self) {
        while !lock(&self.open).is_empty() {
            let _ = tokio::time::timeout(GRACE, self.has_closed_one.notified()).await;
        }
    }
}

/// A connection's place on its port. A tunnel keeps it after HTTP has ended.
pub(crate) struct Slot {
    connections: Arc<Connections>,
    id: u64,
    state: Arc<State>,
}

impl Slot {
    pub(crate) fn is_expendable(&self) -> bool {
        self.state.is_expendable()
    }

    pub(crate) fn set_expendable(&self, is_expendable: bool) {
        self.state.is_expendable.store(is_expendable, Ordering::Relaxed);
    }

    /// Whether a new connection waits for a slot.
    pub(crate) fn is_wanted(&self) -> bool {
        self.connections.is_crowded.load(Ordering::Relaxed)
    }

    /// Ends when the connection must be cut.
    pub(crate) async fn must_close(&self) {
        let _ = self.state.must_close.subscribe().wait_for(|must_close| *must_close).await;
    }

    /// Counts it as this agent's, which may have half of the port. Gives `false` if it has, and none is expendable.
    pub(crate) fn claim(&self, agent: &str) -> bool {
        self.set_expendable(false);
        let open = lock(&self.connections.open);
        *lock(&self.state.agent) = None;
        let is_own =
            |state: &&Arc<State>| lock(&state.agent).as_deref() == Some(agent) && !state.is_closing();
        if open.values().filter(is_own).count() >= self.connections.capacity / 2 {
            let Some(spare) = open.values().filter(is_own).find(|state| state.is_expendable()) else {
                self.set_expendable(true);
                return false;
            };
            spare.close();
        }
        *lock(&self.state.agent) = Some(agent.to_owned());
        true
    }

    pub(crate) fn set_grant(&self, grant: Arc<Grant>) {
        *lock(&self.state.grant) = Some(grant);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.connections.open).remove(&self.id);
        self.connections.has_closed_one.notify_one();
    }
}
