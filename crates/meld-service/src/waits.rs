//! The callers that wait for an answer to a held call. They hold neither a thread nor a connection to the store.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use meld_guard::Store;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use crate::fair::{FairSemaphore, Permit};

/// How long a caller that has its share of waits may wait for one of them to end.
const TURN_TIMEOUT: Duration = Duration::from_millis(250);

pub(crate) struct Waits {
    /// By approval. Dropping a sender wakes all who wait on it.
    senders: Mutex<HashMap<u64, watch::Sender<()>>>,
    turns: FairSemaphore,
    is_stopping: watch::Sender<bool>,
}

impl Waits {
    /// Waits may take half of the port's `connections`, and one caller's a quarter.
    pub(crate) fn new(connections: usize) -> Waits {
        let turns = FairSemaphore::new(connections / 2, connections / 4);
        Waits { senders: Mutex::default(), turns, is_stopping: watch::Sender::new(false) }
    }

    fn senders(&self) -> MutexGuard<'_, HashMap<u64, watch::Sender<()>>> {
        self.senders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if there are too many waits.
    pub(crate) async fn turn(&self, caller: &str) -> Option<Permit> {
        timeout(TURN_TIMEOUT, self.turns.acquire(caller, 1)).await.ok().flatten()
    }

    /// Ends when the approval may have been answered. Gives `false` at the deadline, and when the service stops.
    pub(crate) async fn until_changed(&self, id: &str, deadline: Instant) -> bool {
        let Ok(number) = id.parse() else { return false };
        let mut changes = self.senders().entry(number).or_default().subscribe();
        let mut is_stopping = self.is_stopping.subscribe();
        tokio::select! {
            _ = changes.changed() => true,
            _ = is_stopping.wait_for(|is_stopping| *is_stopping) => false,
            () = sleep_until(deadline) => false,
        }
    }

    pub(crate) fn wake(&self, id: &str) {
        if let Ok(number) = id.parse() {
            self.senders().remove(&number);
        }
    }

    /// Wakes those whose approvals have expired, or were answered by another process. It is one query for all of
    /// them, and blocks.
    pub(crate) fn look(&self, store: &mut Store) -> Result<(), meld_guard::Error> {
        let awaited: Vec<u64> = {
            let mut senders = self.senders();
            senders.retain(|_, sender| !sender.is_closed());
            senders.keys().copied().collect()
        };
        if awaited.is_empty() {
            return Ok(());
        }
        let waiting = store.still_waiting(&awaited, SystemTime::now())?;
        let mut senders = self.senders();
        for number in awaited.iter().filter(|number| !waiting.contains(number)) {
            senders.remove(number);
        }
        Ok(())
    }

    pub(crate) fn stop(&self) {
        self.is_stopping.send_replace(true);
    }
}
