//! What the service keeps in memory for the approvers' page.

use std::sync::{Mutex, MutexGuard};

use meld_guard::{Queue, Tally};

#[derive(Default)]
pub(crate) struct Views {
    queue: Mutex<Queue>,
    tally: Mutex<Tally>,
}

/// Each blocks while another thread reads the store for it.
impl Views {
    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }

    pub(crate) fn tally(&self) -> MutexGuard<'_, Tally> {
        lock(&self.tally)
    }
}

/// A panic may have left it half updated, so it then starts anew.
fn lock<T: Default>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| {
        let mut value = poisoned.into_inner();
        *value = T::default();
        mutex.clear_poison();
        value
    })
}
