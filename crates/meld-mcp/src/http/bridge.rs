//! A remote server, for a client on standard input and output.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::HeaderMap;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::failure::Failure;
use super::link::{Link, one_line};
use super::remote::Remote;
use super::routing::Routing;
use super::{PROTOCOL_VERSION, blocking};
use crate::answer::Answer;
use crate::error::Error;
use crate::gate::{Client, Gate, Passed};
use crate::incoming::{INITIALIZE, Incoming, SUBSCRIPTION, TOOL_LIST};
use crate::lock;
use crate::lookup::{Ask, OwnRequest};
use crate::message::{self, HEADER_MISMATCH, Id};
use crate::stdio::{self, GRACE, SIGNAL_GRACE};

/// How long later messages wait for one that must reach the server before them.
const ORDER_TIMEOUT: Duration = Duration::from_secs(30);

struct Bridge {
    gate: Gate,
    client: Client,
    link: Mutex<Link>,
    /// The requests under way, by key.
    running: Mutex<HashMap<String, AbortHandle>>,
    /// Each of them holds a receiver, unless it is a subscription.
    busy: watch::Sender<()>,
    session_ended: Notify,
}

/// Stands before `remote`, until the client leaves, the server ends the session, or the process is asked to stop.
pub fn serve_remote(gate: Gate, remote: Remote) -> Result<(), Error> {
    super::run(async {
        let stop = meld_runtime::stop_signal().map_err(Error::Setup)?;
        let bridge = Arc::new(Bridge {
            gate,
            client: Client::new(),
            link: Mutex::new(Link::new(Arc::new(remote), HeaderMap::new())),
            running: Mutex::default(),
            busy: watch::Sender::new(()),
            session_ended: Notify::new(),
        });
        let served = async {
            let own = bridge.clone();
            let relay =
                move || stdio::relay_client((&own.gate, &own.client), own.clone(), |it| own.forward(it));
            // If the client cannot be read or written to, it has left.
            let _ = blocking(relay).await;
            let _ = timeout(GRACE, bridge.busy.closed()).await;
        };
        let has_client_left = tokio::select! {
            biased;
            () = bridge.session_ended.notified() => false,
            () = served => true,
            () = stop => true,
        };
        lock(&bridge.running).values().for_each(AbortHandle::abort);
        if has_client_left {
            let _ = timeout(SIGNAL_GRACE, bridge.link().leave()).await;
        }
        match (has_client_left, stdio::close(&bridge.client, has_client_left)) {
            (true, true) => Ok(()),
            (true, false) => Err(Error::Unanswered),
            (false, _) => Err(Error::SessionEnded),
        }
    })
}

impl Ask for Bridge {
    fn ask(&self, request: OwnRequest, time_left: Duration) -> Option<Vec<u8>> {
        self.link().ask(request, time_left)
    }
}

impl Bridge {
    fn link(&self) -> Link {
        lock(&self.link).clone()
    }

    /// Sends a message that the gate has let through. This blocks, where order matters.
    fn forward(self: &Arc<Self>, incoming: &Incoming<'_>) {
        let (routing, ids) = (Routing::of(incoming), incoming.request_ids());
        if let Some(cancelled) = incoming.single().and_then(|message| message.cancelled()) {
            if let Some(request) = lock(&self.running).remove(&cancelled.key()) {
                request.abort();
            }
            // With no `initialize` there is no such notification: closing the request's connection says it.
            if !self.link().headers.contains_key(PROTOCOL_VERSION) {
                return;
            }
        }
        let is_ordered = ids.is_empty() || routing.is(INITIALIZE);
        let opens_stream = routing.is("notifications/initialized");
        let busy = (!routing.is(SUBSCRIPTION)).then(|| self.busy.subscribe());
        let (key, text, bridge) = (ids.first().map(Id::key), incoming.text(), self.clone());
        let task = tokio::spawn(async move {
            bridge.exchange(text, routing, ids).await;
            drop(busy);
        });
        if let Some(key) = key {
            let mut running = lock(&self.running);
            running.retain(|_, request| !request.is_finished());
            running.insert(key, task.abort_handle());
        }
        if is_ordered {
            let _ = Handle::current().block_on(async { timeout(ORDER_TIMEOUT, task).await });
        }
        if opens_stream {
            tokio::spawn(self.clone().listen());
        }
    }

    /// Every request among `open` gets an answer, from the server or in its place.
    async fn exchange(self: Arc<Self>, text: String, routing: Routing, mut open: Vec<Id>) {
        let Err(failure) = self.send(text, &routing, &mut open).await else { return };
        match &failure {
            // These are the server's own words, such as the revisions that it speaks.
            Failure::Status(_, Some(_)) if !open.is_empty() => {}
            Failure::SessionEnded => return self.session_ended.notify_one(),
            _ => tracing::warn!("{failure}"),
        }
        blocking(move || open.iter().for_each(|id| self.answer_in_place(id, &failure))).await;
    }

    async fn send(
        self: &Arc<Self>,
        text: String,
        routing: &Routing,
        open: &mut Vec<Id>,
    ) -> Result<(), Failure> {
        let link = self.link();
        link.learn_headers(routing).await;
        let mut messages = link.post(text, routing).await?;
        while !open.is_empty() {
            let message = messages.next().await?;
            if routing.is(INITIALIZE) {
                lock(&self.link).join(&messages, &message);
            } else if routing.is(TOOL_LIST) {
                link.remote.mirrors.learn(&message);
            }
            let bridge = self.clone();
            let answered = blocking(move || bridge.deliver(message)).await;
            open.retain(|id| !answered.contains(&id.key()));
        }
        Ok(())
    }

    /// Relays what the server says unasked. It need not offer a stream for that.
    async fn listen(self: Arc<Self>) {
        let Ok(mut messages) = self.link().listen().await else { return };
        loop {
            match messages.next().await {
                Ok(message) => {
                    let bridge = self.clone();
                    blocking(move || bridge.deliver(message)).await;
                }
                Err(Failure::SessionEnded) => return self.session_ended.notify_one(),
                Err(_) => return tracing::warn!("the stream of the server's notifications is lost"),
            }
        }
    }

    /// Gives the keys of the requests that `message` answers.
    fn deliver(&self, message: Vec<u8>) -> Vec<String> {
        let Passed::ToClient { message, answered } = self.gate.pass_back(&self.client, message) else {
            return Vec::new();
        };
        let _ = stdio::send(&message);
        answered
    }

    fn answer_in_place(&self, id: &Id, failure: &Failure) {
        // An error that comes with an HTTP status often has no id, and the client would wait on.
        if let Failure::Status(_, Some(fault)) = failure
            && let Ok(answer) = one_line(message::answer(id, "error", fault).into_bytes())
        {
            if Answer::all_in(&answer).iter().any(|it| it.error_code() == Some(HEADER_MISMATCH.into())) {
                // A tool's schema has changed.
                self.link().remote.mirrors.forget();
            }
            self.deliver(answer);
            return;
        }
        self.gate.give_up(&self.client, id, failure.may_have_run());
        let _ = stdio::send(failure.answer(Some(id)).as_bytes());
    }
}
