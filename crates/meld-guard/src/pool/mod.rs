//! The guard for a server: calls from many threads are committed in groups, through a few connections.
//!
//! A flush takes as long for a hundred calls as for one. So while one group is on its way, the next one gathers. No
//! call waits for a timer, and a call that comes alone goes at once.

mod queue;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use queue::{Group, Queue};

use crate::admission::admit;
use crate::assessment::Assessment;
use crate::error::{Error, ErrorKind, Result};
use crate::judgement::Judgement;
use crate::store::{Locking, Store};

/// How long a call waits for those before it.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);
/// Connections to PostgreSQL: for groups that never wait for a lock, and for those that may.
const CONNECTIONS: usize = 2;
const SLOW_CONNECTIONS: usize = 2;
/// How often new records in PostgreSQL join the chain.
const CHAIN_PERIOD: Duration = Duration::from_millis(250);

/// Whoever waits for a judgement.
pub trait Waiter: Send {
    /// A call whose waiter has left before its turn is dropped, and costs nothing.
    fn has_left(&self) -> bool;
    /// Delivers the judgement. If the waiter is dropped without one, the call is denied.
    ///
    /// The call comes back with it, since freeing it would take time from the thread that all calls wait for.
    fn answer(self: Box<Self>, judgement: Judgement, call: Box<Assessment>);
}

struct Job {
    call: Box<Assessment>,
    waiter: Box<dyn Waiter>,
    queued: Instant,
}

impl Job {
    fn fail(self, error: &Error) {
        self.waiter.answer(Judgement::unrecorded(error, error.help()), self.call);
    }
}

fn too_slow() -> Error {
    Error::new(ErrorKind::Unavailable, "the store is too slow for the calls that wait for it")
}

struct State {
    queue: Queue<Job>,
    is_closed: bool,
}

struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    has_closed: Condvar,
    /// Records have been committed since the chain was last extended.
    has_new_records: AtomicBool,
}

/// Threads that take assessed calls to the store.
pub struct Pool {
    shared: Arc<Shared>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    /// SQLite has one writer, so more connections would only wait for each other.
    is_local: bool,
}

impl Pool {
    /// Starts the threads. Each connects when it is first needed.
    pub fn start(store: &Store) -> io::Result<Pool> {
        let is_local = store.folder().is_some();
        let (usual, slow) = if is_local { (1, 0) } else { (CONNECTIONS, SLOW_CONNECTIONS) };
        let state = Mutex::new(State { queue: Queue::new(usual, slow), is_closed: false });
        let shared = Arc::new(Shared {
            state,
            has_work: Condvar::new(),
            has_closed: Condvar::new(),
            has_new_records: true.into(),
        });
        let pool = Pool { shared, threads: Mutex::default(), is_local };
        for _ in 0..usual + slow {
            pool.spawn(store, Shared::commit_groups)?;
        }
        if !is_local {
            pool.spawn(store, Shared::keep_chain)?;
        }
        Ok(pool)
    }

    fn spawn(&self, store: &Store, work: fn(&Shared, Store)) -> io::Result<()> {
        let (shared, store) = (self.shared.clone(), store.duplicate());
        let thread = thread::Builder::new().name("store".to_owned()).spawn(move || work(&shared, store))?;
        lock(&self.threads).push(thread);
        Ok(())
    }

    /// Queues a call. This does not block.
    pub fn submit(&self, call: Assessment, waiter: Box<dyn Waiter>) {
        let (agent, is_slow) = (call.agent.clone(), !self.is_local && call.scope.approvals_of.is_some());
        let job = Job { call: Box::new(call), waiter, queued: Instant::now() };
        let mut state = lock(&self.shared.state);
        let had_group = state.queue.has_group();
        let pushed = if state.is_closed { Err(job) } else { state.queue.push(&agent, job, is_slow) };
        let needs_thread = !had_group && state.queue.has_group();
        drop(state);
        if needs_thread {
            self.shared.has_work.notify_one();
        }
        if let Err(job) = pushed {
            job.fail(&too_slow());
        }
    }

    /// Finishes the calls that are queued, and closes all connections.
    pub fn close(&self) {
        lock(&self.shared.state).is_closed = true;
        self.shared.has_work.notify_all();
        self.shared.has_closed.notify_all();
        lock(&self.threads).drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.close();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn commit_groups(&self, mut store: Store) {
        let mut state = lock(&self.state);
        loop {
            let Some(mut group) = state.queue.take() else {
                if state.is_closed {
                    return;
                }
                state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            if state.queue.has_group() {
                self.has_work.notify_one();
            }
            drop(state);
            commit(&mut store, &mut group);
            self.has_new_records.store(true, Ordering::Relaxed);
            state = lock(&self.state);
            state.queue.finish(group);
        }
    }

    fn keep_chain(&self, mut store: Store) {
        loop {
            let state =
                self.has_closed.wait_timeout_while(lock(&self.state), CHAIN_PERIOD, |state| !state.is_closed);
            let is_closed = state.unwrap_or_else(PoisonError::into_inner).0.is_closed;
            if self.has_new_records.swap(false, Ordering::Relaxed) {
                // If another instance is at it, or the database is down, there is a next time.
                let last = store.extend_chain(Duration::from_millis(20));
                let is_done = last.and_then(|last| Ok(store.read(|store| store.head())?.number() >= last));
                self.has_new_records.fetch_or(is_done == Ok(false), Ordering::Relaxed);
            }
            if is_closed {
                return;
            }
        }
    }
}

/// Answers the group's calls, but leaves those in it whose locks were not free.
fn commit(store: &mut Store, group: &mut Group<Job>) {
    for (_, jobs) in &mut group.lanes {
        let stale = jobs.extract_if(.., |job| job.waiter.has_left() || job.queued.elapsed() > QUEUE_TIMEOUT);
        stale.for_each(|job| job.fail(&too_slow()));
    }
    let locking = if group.is_slow { Locking::Calls } else { Locking::UncontendedCalls };
    match admit_lanes(store, &mut group.lanes, locking) {
        // One agent's damaged entry must not deny the calls of others. Nothing has been committed.
        Err(error) if error.kind() == ErrorKind::Damaged && group.lanes.len() > 1 => {
            for lane in group.lanes.chunks_mut(1) {
                admit_lanes(store, lane, locking).unwrap_or_else(|error| fail_lanes(lane, &error));
            }
        }
        result => result.unwrap_or_else(|error| fail_lanes(&mut group.lanes, &error)),
    }
}

fn admit_lanes(store: &mut Store, lanes: &mut [(String, Vec<Job>)], locking: Locking) -> Result<()> {
    let calls: Vec<&Assessment> = lanes.iter().flat_map(|(_, jobs)| jobs).map(|job| &*job.call).collect();
    if calls.is_empty() {
        return Ok(());
    }
    // A panic undoes the transaction, and must not end the thread.
    let judged = catch_unwind(AssertUnwindSafe(|| admit(store, &calls, locking, SystemTime::now())));
    let judged =
        judged.unwrap_or_else(|_| Err(Error::new(ErrorKind::Unavailable, "there was an internal fault")));
    let mut judgements = judged?.into_iter();
    for (_, jobs) in lanes {
        for job in std::mem::take(jobs) {
            match judgements.next().flatten() {
                Some(judgement) => job.waiter.answer(judgement, job.call),
                None => jobs.push(job),
            }
        }
    }
    Ok(())
}

fn fail_lanes(lanes: &mut [(String, Vec<Job>)], error: &Error) {
    lanes.iter_mut().flat_map(|(_, jobs)| jobs.drain(..)).for_each(|job| job.fail(error));
}
