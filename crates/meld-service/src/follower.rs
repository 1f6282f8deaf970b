//! The thread that follows the store for the approvers' sake, so that no guarded call has to.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use meld_guard::{Head, Store};

use crate::service::Service;

/// How soon a caller that waits learns of an answer from another process.
const PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);
/// Other processes link to the page for this long after it was last announced.
const ANNOUNCEMENT_LIFETIME: Duration = Duration::from_secs(60);
const ANNOUNCEMENT_PERIOD: Duration = Duration::from_secs(20);
/// How often the page's queue and counts catch up with the trail, so that a request finds little left to read.
const VIEWS_PERIOD: Duration = Duration::from_millis(250);
const COMPARISON_PERIOD: Duration = Duration::from_secs(5);

pub(crate) struct Follower {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Follower {
    pub(crate) fn start(service: &Arc<Service>) -> io::Result<Follower> {
        let ((stop, stopped), service) = (mpsc::channel(), service.clone());
        let thread = thread::Builder::new().name("follower".to_owned()).spawn(move || {
            let store = service.guard.store();
            // Other machines share a server's store, and can do nothing with this one's loopback address.
            let is_reachable = store.folder().is_some() || service.options.public_url.is_some();
            let url = service.page_url.get().filter(|_| is_reachable).map(String::as_str);
            let (announced, updated, compared, head) = (None, None, None, None);
            Following { service: &service, store, url, announced, updated, compared, head }.run(&stopped);
        })?;
        Ok(Follower { stop, thread })
    }

    /// Waits until its connection to the store is closed.
    pub(crate) fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

struct Following<'a> {
    service: &'a Service,
    store: Store,
    url: Option<&'a str>,
    announced: Option<Instant>,
    /// `None` while there is more to count.
    updated: Option<Instant>,
    compared: Option<Instant>,
    /// The end of the trail that the views have caught up with. While it stays, nothing else is read.
    head: Option<Head>,
}

fn is_due(last: Option<Instant>, period: Duration) -> bool {
    last.is_none_or(|last| last.elapsed() >= period)
}

impl Following<'_> {
    fn run(mut self, stopped: &Receiver<()>) {
        let mut is_sound = false;
        loop {
            let start = Instant::now();
            // Opening a store that is gone would make a new one, perhaps while a backup is being put in its place.
            is_sound = (is_sound || self.store.exists() == Ok(true))
                && matches!(catch_unwind(AssertUnwindSafe(|| self.step())), Ok(Ok(())));
            let pause = match (is_sound, self.updated) {
                (false, _) => PAUSE_AFTER_FAULT,
                // Counting a long trail takes half of one core at most.
                (true, None) => start.elapsed().min(PAUSE),
                (true, Some(_)) => PAUSE,
            };
            if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                break;
            }
        }
        if let Some(url) = self.url.filter(|_| is_sound) {
            // If this fails, the announcement runs out by itself.
            let _ = self.store.withdraw_page(url, SystemTime::now());
        }
    }

    fn step(&mut self) -> Result<(), meld_guard::Error> {
        self.service.waits.look(&mut self.store)?;
        if let Some(url) = self.url.filter(|_| is_due(self.announced, ANNOUNCEMENT_PERIOD)) {
            self.announced = None;
            self.store.announce_page(url, ANNOUNCEMENT_LIFETIME, SystemTime::now())?;
            self.announced = Some(Instant::now());
        }
        if is_due(self.updated, VIEWS_PERIOD) {
            self.update_views()?;
        }
        Ok(())
    }

    fn update_views(&mut self) -> Result<(), meld_guard::Error> {
        let (views, store) = (&self.service.views, &mut self.store);
        if is_due(self.compared, COMPARISON_PERIOD) {
            views.queue().compare(store, SystemTime::now())?;
            self.compared = Some(Instant::now());
        }
        let head = Some(store.settled_head()?);
        if head != self.head {
            views.queue().update(store, SystemTime::now())?;
            if views.tally().update(store, SystemTime::now())? {
                self.updated = None;
                return Ok(());
            }
        }
        (self.head, self.updated) = (head, Some(Instant::now()));
        Ok(())
    }
}
