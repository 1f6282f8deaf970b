//! What to send to one endpoint, and when.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use meld_guard::{FeedPosition, FeedRetry, Lease, Store, Time};
use ureq::Agent;

use super::endpoint::Endpoint;
use super::message;
use super::post::{self, Delivery};
use crate::service::Service;

const PAUSE: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAULT: Duration = Duration::from_secs(1);
/// Half of it is more than an attempt can take.
const LEASE_LIFETIME: Duration = Duration::from_secs(2 * post::TIMEOUT.as_secs() + 10);
/// The seconds from each failed attempt to the next: 17 hours in all, and up to a tenth more at random.
const RETRY_DELAYS: [u64; 8] = [1, 5, 30, 300, 1_800, 7_200, 18_000, 36_000];
/// Past so many messages that wait for another attempt, the oldest is given up.
const MAX_RETRIES: usize = 1_000;
/// A service that was stopped for long does not flood its receivers with old news.
const MAX_AGE: Duration = Duration::from_secs(86_400);
/// New messages and retries take turns after so many.
const BATCH: usize = 32;

/// Why a round ended early.
enum Break {
    /// The lease has gone to another instance, or the receiver is to be left alone for so long.
    Pause(Duration),
    Stop,
}

type Step = Result<ControlFlow<Break>, meld_guard::Error>;

pub(super) struct Sender<'a> {
    service: &'a Service,
    endpoint: Endpoint,
    store: Store,
    client: Agent,
    lease: Lease,
    since: SystemTime,
    stopped: Receiver<()>,
    /// Whether the log already says that attempts fail.
    is_failing: bool,
    /// The id of the last message that arrived. It is not sent again if the store fails to note that.
    delivered: Option<String>,
}

impl<'a> Sender<'a> {
    pub(super) fn new(
        service: &'a Service,
        endpoint: Endpoint,
        holder: u64,
        since: SystemTime,
        stopped: Receiver<()>,
    ) -> Sender<'a> {
        let lease = Lease { name: endpoint.name(), holder: holder.to_string(), lifetime: LEASE_LIFETIME };
        let (store, client) = (service.guard.store(), post::client());
        Sender { service, endpoint, store, client, lease, since, stopped, is_failing: false, delivered: None }
    }

    pub(super) fn run(mut self) {
        let mut is_sound = false;
        loop {
            // Opening a store that is gone would make a new one. Its faults are logged where calls meet them.
            let can_run = is_sound || self.store.exists() == Ok(true);
            let round = can_run.then(|| catch_unwind(AssertUnwindSafe(|| self.round())).ok()?.ok()).flatten();
            is_sound = round.is_some();
            let pause = match round {
                Some(ControlFlow::Break(Break::Stop)) => break,
                Some(ControlFlow::Break(Break::Pause(pause))) => pause,
                Some(ControlFlow::Continue(())) => Duration::ZERO,
                None => PAUSE_AFTER_FAULT,
            };
            if self.is_stopped_within(pause) {
                break;
            }
        }
        if is_sound {
            // If this fails, the lease runs out by itself.
            let _ = self.store.release_feed(&self.lease, SystemTime::now());
        }
    }

    fn is_stopped_within(&self, time: Duration) -> bool {
        self.stopped.recv_timeout(time) != Err(RecvTimeoutError::Timeout)
    }

    /// The position is read anew each time, since the store may have been replaced.
    fn round(&mut self) -> Step {
        let (idle, now) = (ControlFlow::Break(Break::Pause(PAUSE)), SystemTime::now());
        let Some(mut position) = self.store.claim_feed(&self.lease, self.since, now)? else {
            return Ok(idle);
        };
        let (events, last) = self.store.approval_events(position.after)?;
        let new = events.iter().map(|&record| FeedRetry { record, attempts: 0, due: now.into() });
        let due = position.retries.iter().copied().filter(|retry| retry.due <= now.into());
        let messages: Vec<FeedRetry> = due.take(BATCH).chain(new.take(BATCH)).collect();
        for &message in &messages {
            if let ControlFlow::Break(cause) = self.attempt(message, &mut position)? {
                return Ok(ControlFlow::Break(cause));
            }
        }
        // Fewer records with nothing to send are looked at again, which costs less than a write.
        let has_passed_many = events.is_empty() && last >= position.after + FeedPosition::WINDOW;
        if has_passed_many {
            self.store.save_feed(
                &self.lease,
                &FeedPosition { after: last, ..position },
                SystemTime::now(),
            )?;
        }
        Ok(if has_passed_many || !messages.is_empty() { ControlFlow::Continue(()) } else { idle })
    }

    fn attempt(&mut self, message: FeedRetry, position: &mut FeedPosition) -> Step {
        let (number, record) = (self.endpoint.number, message.record);
        position.retries.retain(|retry| retry.record != record);
        position.after = position.after.max(record);
        let mut pause = Duration::ZERO;
        match self.deliver(record)? {
            None => {}
            Some(Delivery::Done) if std::mem::take(&mut self.is_failing) => {
                tracing::info!("webhook {number} works again")
            }
            Some(Delivery::Done) => {}
            Some(Delivery::Gone) => {
                tracing::error!("webhook {number} answered 410 Gone, and gets nothing more until a restart");
                return Ok(ControlFlow::Break(Break::Stop));
            }
            Some(Delivery::Failed(cause, asked)) => {
                if !std::mem::replace(&mut self.is_failing, true) {
                    tracing::warn!("webhook {number} fails, and is tried again: {cause}");
                }
                if let Some(lost) = schedule(&mut position.retries, message, SystemTime::now()) {
                    tracing::error!("webhook {number} never got record {lost}: {cause}");
                }
                pause = asked;
            }
        }
        let has_lease = self.store.save_feed(&self.lease, position, SystemTime::now())?;
        Ok(if self.is_stopped_within(Duration::ZERO) {
            ControlFlow::Break(Break::Stop)
        } else if has_lease && pause.is_zero() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(Break::Pause(pause))
        })
    }

    /// `None` if there is nothing to send any more.
    fn deliver(&mut self, record: u64) -> Result<Option<Delivery>, meld_guard::Error> {
        let now = SystemTime::now();
        let event = self.store.approval_event(record, now)?;
        let Some(event) = event.filter(|event| event.record.time >= Time::from(now - MAX_AGE)) else {
            return Ok(None);
        };
        let (id, page) = (message::id(&event), self.service.page_url.get().map(String::as_str));
        if self.delivered.as_ref() == Some(&id) {
            return Ok(None);
        }
        let delivery = match message::body(event, self.endpoint.format, page, &self.service.vault.masks()) {
            Ok(body) => post::post(&self.client, &self.endpoint, &id, &body),
            Err(_) => Delivery::Failed("its record cannot be read".to_owned(), Duration::ZERO),
        };
        self.delivered = matches!(delivery, Delivery::Done).then_some(id);
        Ok(Some(delivery))
    }
}

/// Notes that `message` has failed once more. Gives the record that is given up, if one is.
fn schedule(retries: &mut Vec<FeedRetry>, message: FeedRetry, now: SystemTime) -> Option<u64> {
    let Some(&seconds) = RETRY_DELAYS.get(message.attempts) else { return Some(message.record) };
    let jitter = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX) / 10.0;
    let due = (now + Duration::from_secs(seconds).mul_f64(1.0 + jitter)).into();
    let place = retries.partition_point(|retry| retry.record < message.record);
    retries.insert(place, FeedRetry { attempts: message.attempts + 1, due, ..message });
    (retries.len() > MAX_RETRIES).then(|| retries.remove(0).record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_tried_nine_times_within_a_day() {
        let start = SystemTime::now();
        let (mut message, mut now) = (FeedRetry { record: 7, attempts: 0, due: start.into() }, start);
        let mut retries = Vec::new();
        while schedule(&mut retries, message, now).is_none() {
            message = retries.remove(0);
            while Time::from(now) < message.due {
                now += Duration::from_secs(1);
            }
        }
        assert_eq!((message.attempts + 1, retries.len()), (9, 0));
        assert!((start + MAX_AGE / 2..start + MAX_AGE).contains(&now));
    }

    #[test]
    fn the_oldest_of_too_many_is_given_up() {
        let (now, mut retries) = (SystemTime::now(), Vec::new());
        let failing =
            (1..=MAX_RETRIES as u64 + 2).map(|record| FeedRetry { record, attempts: 0, due: now.into() });
        let lost: Vec<u64> = failing.filter_map(|message| schedule(&mut retries, message, now)).collect();
        assert_eq!((lost, retries.len()), (vec![1, 2], MAX_RETRIES));
    }
}
