//! Telling other systems of each hold and answer.
//!
//! Each endpoint has a thread that follows the audit trail. So no call waits for a receiver, and it makes no
//! difference which process held the call or answered it. How far an endpoint has come is kept in the store.

mod endpoint;
mod message;
mod post;
mod sender;

use std::io;
use std::sync::Arc;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

pub(crate) use endpoint::Endpoint;
use sender::Sender;

use crate::service::Service;

pub(crate) struct Webhooks {
    /// Dropping one stops its thread.
    stops: Vec<mpsc::Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

impl Webhooks {
    /// An endpoint that the store has not met before is told what happens from now on.
    pub(crate) fn start(service: &Arc<Service>, endpoints: Vec<Endpoint>) -> io::Result<Webhooks> {
        let (since, holder) = (SystemTime::now(), getrandom::u64().map_err(|_| io::ErrorKind::Other)?);
        let mut webhooks = Webhooks { stops: Vec::new(), threads: Vec::new() };
        for endpoint in endpoints {
            let ((stop, stopped), service) = (mpsc::channel(), service.clone());
            let work = move || Sender::new(&service, endpoint, holder, since, stopped).run();
            webhooks.threads.push(thread::Builder::new().name("webhook".to_owned()).spawn(work)?);
            webhooks.stops.push(stop);
        }
        Ok(webhooks)
    }

    /// Waits for the attempts that are under way, so that a restart does not repeat them.
    pub(crate) fn stop(self) {
        drop(self.stops);
        self.threads.into_iter().for_each(|thread| _ = thread.join());
    }
}
