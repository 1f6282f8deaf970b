//! Removing the rows of sessions that are dropped. Their ids stay, so that their history is unknown and not empty.

use std::time::{Duration, Instant, SystemTime};

use super::log::{self, Head, Key};
use super::row::Row;
use crate::error::Result;
use crate::store::{Collection, SWEPT, Scope, Store};
use crate::time::Time;

/// So many rows are removed in one transaction.
const PAGE: u64 = 500;
const PERIOD: Duration = Duration::from_secs(60 * 60);

impl Store {
    /// Removes what is dropped or has been idle for too long, in at most `max_steps` transactions. Once all of that is
    /// done, it does nothing for an hour.
    #[doc(hidden)]
    pub fn sweep_sessions(&mut self, max_steps: usize, now: SystemTime) -> Result<()> {
        let time = Time::from(now);
        let heads: Vec<Head> = self.read(|store| match store.get::<Time>(Collection::Trail, SWEPT)? {
            Some(last) if (last..last.after(PERIOD)).contains(&time) => Ok(Vec::new()),
            _ => store.all(Collection::Sessions),
        })?;
        let (is_over, mut steps) = (|head: &Head| head.is_dropped || time > head.expires, 0);
        for head in heads.iter().filter(|head| is_over(head)) {
            let mut has_more = true;
            while has_more {
                if steps == max_steps {
                    return Ok(());
                }
                (has_more, steps) = (self.remove_rows(&Key::of(&head.id), is_over, now)?, steps + 1);
            }
        }
        if heads.is_empty() {
            return Ok(());
        }
        self.command(&Scope::default(), now, |store| store.put(Collection::Trail, SWEPT, &time))
    }

    /// Drops a session if it `is_over`, and removes its last rows. Gives whether more are left.
    pub(super) fn remove_rows(
        &mut self,
        key: &Key,
        is_over: impl Fn(&Head) -> bool,
        now: SystemTime,
    ) -> Result<bool> {
        let start = Instant::now();
        let has_more = self.command(&key.add_to(Scope::default()), now, |store| {
            let Some(mut head) = store.get::<Head>(Collection::Sessions, key.as_str())?.filter(is_over)
            else {
                return Ok(false);
            };
            let numbers = head.version.rows.saturating_sub(PAGE)..head.version.rows;
            for (number, body) in numbers.clone().zip(log::rows(store, key, numbers.clone())?) {
                if let Some(Ok(Row::Call(call))) = body.as_deref().map(serde_json::from_str) {
                    store.set_document(Collection::Running, &key.running(&call), None)?;
                }
                store.set_document(Collection::SessionRows, &key.row(number), None)?;
            }
            (head.is_dropped, head.version.rows) = (true, numbers.start);
            if numbers.start > 0 {
                return head.save(store, key).map(|()| true);
            }
            store.set_document(Collection::SessionRows, &key.snapshot(), None)?;
            store.set_document(Collection::Sessions, key.as_str(), None)?;
            store.put(Collection::DroppedSessions, key.as_str(), &head).map(|()| false)
        })?;
        if has_more {
            // SQLite's lock has no queue. Without a pause, a call in another process might never get it.
            std::thread::sleep(start.elapsed());
        }
        Ok(has_more)
    }
}
