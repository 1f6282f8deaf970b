//! Judging a call that needs the time, its session's history or some records.
//!
//! All of that is gathered outside the store's locks. The transaction then takes the call only if the session and the
//! clock are still as they were; if not, the call is judged again.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use ddic_engine::Bundle;

use crate::assessment::{Assessment, Basis, Settings};
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Judgement;
use crate::lookup::Fetcher;
use crate::session::log::Key;
use crate::session::{State, lock};
use crate::store::{Scope, Store};
use crate::time::Time;

/// For all of a call's lookups and tries together.
pub(crate) const DEADLINE: Duration = Duration::from_secs(10);
/// A process that had to read so many rows leaves a snapshot for the next.
pub(crate) const SNAPSHOT_PERIOD: u64 = 32;

/// The way from a thread that judges to the store.
pub trait StoreAccess {
    /// Lends a connection.
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T;
    /// The store without a connection, which says where it is and has the sessions that this process knows.
    fn unopened(&mut self) -> Store {
        self.with_store(|store| store.duplicate())
    }
    /// Takes a call through its transaction.
    fn admit(&mut self, call: Assessment, now: SystemTime) -> Judgement;
}

/// Judges a call. This blocks, also while records are fetched.
pub fn judge(
    call: Call<'_>,
    settings: &Settings,
    now: SystemTime,
    access: &mut impl StoreAccess,
) -> Judgement {
    let judged = if call.is_deferred() {
        judge_deferred(call, settings, now, access)
    } else {
        Assessment::of(call, settings.clone()).map(|call| access.admit(call, now))
    };
    judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()))
}

fn judge_deferred(
    mut call: Call<'_>,
    settings: &Settings,
    given: SystemTime,
    access: &mut impl StoreAccess,
) -> Result<Judgement> {
    let (start, pending) = (Instant::now(), std::mem::take(&mut call.pending));
    let store = access.unopened();
    let (sessions, is_local, has_own_clock) =
        (&store.sessions, store.folder().is_some(), store.has_own_clock());
    let session = call.identity.session.as_deref().map(Key::of).map(|key| (sessions.slot(&key), key));
    let mut fetcher = Fetcher::new(&settings.sources, &pending.lookups);
    // In a fleet the last call may well have gone to another instance.
    let (mut is_stale, mut judged_under, mut failure) = (!is_local, None, None);
    loop {
        let turn = session.as_ref().map(|(slot, _)| lock(&slot.turn));
        let mut state = session.as_ref().map(|(slot, _)| slot.state());
        if let Some((state, (_, key))) = state.as_mut().zip(session.as_ref())
            && (is_stale || !state.serves(call.rules))
        {
            access.with_store(|store| read_session(store, state, key, call.rules, given))?;
        }
        let version = state.as_ref().map(|state| state.version());
        if judged_under.replace(version).is_some_and(|earlier| earlier != version) {
            (fetcher, failure) = (Fetcher::new(&settings.sources, &pending.lookups), None);
        }
        let now = if has_own_clock { given + start.elapsed() } else { given };
        let time = Time(Time::from(now).0 + sessions.clock_lead());
        let history = state.as_mut().and_then(|state| state.history());
        let (mut settled, mut needs) =
            call.settle(&pending, (Some(time.seconds()), history, &fetcher.records));
        drop(state);

        needs.retain(|need| fetcher.can_fetch(need));
        if !needs.is_empty() && failure.is_none() && !call.is_refused() {
            drop(turn);
            (is_stale, failure) = (false, fetcher.fetch(needs, start + DEADLINE).err());
            continue;
        }
        settled.denials.extend(failure.clone());
        let basis = Basis { time: Some(time), version, records: &fetcher.records };
        let judgement =
            access.admit(Assessment::of_settled(settled, &pending, basis, settings.clone())?, now);
        let Some(store_time) = judgement.outdated_at else { return Ok(judgement) };
        if time.is_far_from(store_time) {
            sessions.clock_lead.store(store_time.0 - Time::from(now).0, Ordering::Relaxed);
        }
        if start.elapsed() > DEADLINE {
            return Err(Error::new(
                ErrorKind::Locked,
                "its session changes faster than the call can be judged",
            ));
        }
        is_stale = true;
    }
}

/// Brings `state` up to date.
pub(crate) fn read_session(
    store: &mut Store,
    state: &mut State,
    key: &Key,
    rules: &Bundle,
    now: SystemTime,
) -> Result<()> {
    let was_known = state.serves(rules);
    let rows = store.read(|store| state.refresh(store, key, Some(rules)))?;
    if !was_known && rows >= SNAPSHOT_PERIOD - 2 {
        let snapshot = state.snapshot(rules);
        store.command(&key.add_to(Scope::default()), now, |store| snapshot.save(store, key))?;
    }
    Ok(())
}
