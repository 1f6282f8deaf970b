//! The sessions that one process keeps in memory, for all its connections to a store.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::State;
use super::log::{Appended, Key};

/// Past either, the half that was used longest ago is forgotten. It can be read again.
const MAX_SESSIONS: usize = 8_192;
const MAX_BYTES: u64 = 256 << 20;
/// The sizes are added up once in so many uses.
const MEASURE_PERIOD: u64 = 1_024;

#[derive(Default)]
pub(crate) struct Sessions {
    slots: Mutex<Slots>,
    /// How many milliseconds the store's clock was ahead of the callers', when that last showed.
    pub(crate) clock_lead: AtomicI64,
}

#[derive(Default)]
struct Slots {
    /// Each with the count of uses at its last.
    by_key: HashMap<Key, (Arc<Slot>, u64)>,
    uses: u64,
}

#[derive(Default)]
pub(crate) struct Slot {
    /// Held from judging a call to storing it, so that the calls of one process do not make each other start again.
    pub(crate) turn: Mutex<()>,
    state: Mutex<State>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Slot {
    /// After a panic the state may hold calls that never ran, so it is read anew.
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| {
            self.state.clear_poison();
            let mut state = poisoned.into_inner();
            *state = State::default();
            state
        })
    }
}

impl Sessions {
    pub(crate) fn slot(&self, key: &Key) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        slots.uses += 1;
        if slots.by_key.len() > MAX_SESSIONS
            || slots.uses.is_multiple_of(MEASURE_PERIOD) && slots.are_too_large()
        {
            let mut uses: Vec<u64> = slots.by_key.values().map(|(_, used)| *used).collect();
            let middle = *uses.select_nth_unstable(slots.by_key.len() / 2).1;
            slots.by_key.retain(|_, (_, used)| *used >= middle);
        }
        let uses = slots.uses;
        let (slot, used) = slots.by_key.entry(key.clone()).or_default();
        *used = uses;
        slot.clone()
    }

    pub(crate) fn has(&self, key: &Key) -> bool {
        lock(&self.slots).by_key.contains_key(key)
    }

    /// Takes in a row that has been committed. This never waits: a state that misses a row catches up later.
    pub(crate) fn advance(&self, Appended { key, before, after, row, bytes }: Appended) {
        let Some((slot, _)) = lock(&self.slots).by_key.get(&key).cloned() else { return };
        if let Ok(mut state) = slot.state.try_lock()
            && state.is_read
            && state.version() == Some(before)
        {
            state.apply(row, after, bytes);
        }
    }

    pub(crate) fn clock_lead(&self) -> i64 {
        self.clock_lead.load(Ordering::Relaxed)
    }
}

impl Slots {
    fn are_too_large(&self) -> bool {
        let sizes = self.by_key.values().filter_map(|(slot, _)| Some(slot.state.try_lock().ok()?.bytes));
        sizes.sum::<u64>() > MAX_BYTES
    }
}
