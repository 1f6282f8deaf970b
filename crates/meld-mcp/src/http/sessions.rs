//! The sessions of HTTP clients.
//!
//! The listener gives out ids of its own. So a client can neither make one up nor learn the server's, and it has a
//! history even if the server keeps no sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hyper::header::HeaderValue;

use crate::gate::Client;
use crate::ledger::Ledger;
use crate::lock;

/// Past so many, the one that has been idle for longest ends.
const MAX_SESSIONS: usize = 10_000;

#[derive(Clone)]
pub(super) struct Session {
    pub(super) client: Client,
    /// The server's id for it.
    pub(super) remote_id: Option<HeaderValue>,
    last_used: Instant,
}

#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<HeaderValue, Session>>);

/// A client that is about to open a session.
pub(super) fn new_client() -> Client {
    Client { ledger: Arc::new(Mutex::new(Ledger::with_replays())), ..Client::new() }
}

impl Sessions {
    /// Gives the new session's id, unless the system has no random numbers.
    pub(super) fn open(&self, client: Client, remote_id: Option<HeaderValue>) -> Option<HeaderValue> {
        let mut random = [0; 24];
        getrandom::fill(&mut random).ok()?;
        let id: HeaderValue = URL_SAFE_NO_PAD.encode(random).parse().ok()?;
        let mut sessions = lock(&self.0);
        if sessions.len() >= MAX_SESSIONS {
            let oldest = sessions.iter().min_by_key(|(_, session)| session.last_used)?.0.clone();
            sessions.remove(&oldest);
        }
        sessions.insert(id.clone(), Session { client, remote_id, last_used: Instant::now() });
        Some(id)
    }

    pub(super) fn find(&self, id: &HeaderValue) -> Option<Session> {
        let mut sessions = lock(&self.0);
        let session = sessions.get_mut(id)?;
        session.last_used = Instant::now();
        Some(session.clone())
    }

    pub(super) fn end(&self, id: &HeaderValue) {
        lock(&self.0).remove(id);
    }
}
