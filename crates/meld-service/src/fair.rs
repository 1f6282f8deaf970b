//! Sharing something scarce among callers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A caller first waits for its own share, and then for the whole. So however much it asks for, only its share stands
/// in the line before others.
pub(crate) struct FairSemaphore {
    whole: Arc<Semaphore>,
    share: usize,
    /// By the name in a token, so there are no more than tokens.
    shares: Mutex<HashMap<String, Arc<Semaphore>>>,
}

/// Dropping it gives the units back.
pub(crate) struct Permit(#[expect(dead_code, reason = "they are only held")] [OwnedSemaphorePermit; 2]);

impl FairSemaphore {
    pub(crate) fn new(whole: usize, share: usize) -> FairSemaphore {
        FairSemaphore { whole: Arc::new(Semaphore::new(whole)), share, shares: Mutex::default() }
    }

    pub(crate) async fn acquire(&self, caller: &str, units: u32) -> Option<Permit> {
        let own = {
            let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
            shares.entry(caller.to_owned()).or_insert_with(|| Arc::new(Semaphore::new(self.share))).clone()
        };
        let own = own.acquire_many_owned(units).await.ok()?;
        Some(Permit([own, self.whole.clone().acquire_many_owned(units).await.ok()?]))
    }
}
