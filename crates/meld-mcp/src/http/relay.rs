//! One request of an HTTP client, on its way through the gate to the server and back.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Response, StatusCode};
use url::Url;

use super::events::{Event, Events};
use super::failure::Failure;
use super::link::{Link, one_line};
use super::listener::Listener;
use super::remote::{is_unauthorised, whole};
use super::reply::{self, Reply};
use super::routing::Routing;
use super::{EVENT_STREAM, SESSION_ID, blocking, has_type, sessions};
use crate::gate::{Client, Passed, Refusal};
use crate::incoming::{INITIALIZE, SUBSCRIPTION, TOOL_LIST};
use crate::message::{HEADER_MISMATCH, Id};

/// Names the guard's session, which the revisions since 2026 have no other way to do.
const GUARD_SESSION: HeaderName = HeaderName::from_static("meld-session");
const MAX_SESSION_NAME: usize = 256;

/// What says who the client is. The proxy's own lookups for it have these too.
const CLIENT_HEADERS: [&str; 5] =
    ["authorization", "mcp-protocol-version", "user-agent", "traceparent", "tracestate"];
/// With those and `Mcp-Param-…`, all that reaches the server. Any other header might change how it reads the body.
const REQUEST_HEADERS: [&str; 4] = ["accept", "last-event-id", "mcp-method", "mcp-name"];
const RESPONSE_HEADERS: [&str; 6] =
    ["content-type", "cache-control", "retry-after", "allow", "mcp-protocol-version", "x-accel-buffering"];

#[derive(Clone)]
pub(super) struct Relay {
    listener: Arc<Listener>,
    /// As the client has sent them.
    headers: Arc<HeaderMap>,
    endpoint: Arc<Url>,
    client: Client,
    link: Link,
    /// The requests that are still to be answered.
    open: Vec<Id>,
    lists_tools: bool,
    /// Its stream does not end by itself, so a proxy that is asked to stop does not wait for it.
    is_endless: bool,
}

impl Relay {
    pub(super) fn new(
        listener: Arc<Listener>,
        headers: HeaderMap,
        endpoint: Url,
    ) -> Result<Relay, Box<Reply>> {
        let mut link =
            Link::new(listener.remote.clone(), select(&headers, |it| CLIENT_HEADERS.contains(&it)));
        // Clients with no session may use the same ids, so each of their requests has a ledger of its own.
        let mut client = Client { session: None, ledger: Arc::default() };
        if let Some(id) = headers.get(SESSION_ID) {
            let session = listener.sessions.find(id);
            let session =
                session.ok_or_else(|| reply::error(StatusCode::NOT_FOUND, "the session has ended"))?;
            link.headers.extend(session.remote_id.map(|id| (SESSION_ID, id)));
            client = session.client;
        }
        if let Some(name) = headers.get(GUARD_SESSION) {
            let name = name.to_str().ok().filter(|name| (1..=MAX_SESSION_NAME).contains(&name.len()));
            let why = "`Meld-Session` must have 1 to 256 ASCII characters";
            client.session =
                Some(format!("mcp:{}", name.ok_or_else(|| reply::error(StatusCode::BAD_REQUEST, why))?));
        }
        let (headers, endpoint) = (Arc::new(headers), Arc::new(endpoint));
        Ok(Relay {
            listener,
            headers,
            endpoint,
            client,
            link,
            open: Vec::new(),
            lists_tools: false,
            is_endless: false,
        })
    }

    pub(super) async fn post(mut self, body: Bytes) -> Result<Reply, Box<Reply>> {
        let relay = self.clone();
        let (text, routing, ids) = match blocking(move || relay.admit(&body)).await {
            Ok(admitted) => admitted,
            Err(Refusal::Answer(answer)) => return Ok(reply::json(StatusCode::OK, answer)),
            Err(Refusal::Invalid(error) | Refusal::Unanswerable(error)) => {
                return Err(Box::new(reply::json(StatusCode::BAD_REQUEST, error)));
            }
        };
        (self.open, self.lists_tools) = (ids, routing.is(TOOL_LIST));
        self.is_endless = routing.is(SUBSCRIPTION);
        Ok(self.forward(Method::POST, Some(text), routing.is(INITIALIZE)).await)
    }

    /// A GET, which opens or resumes a stream, or a DELETE, which ends the session.
    pub(super) async fn bodiless(mut self, method: Method) -> Reply {
        if method == Method::DELETE
            && self.headers.contains_key(SESSION_ID)
            && !self.link.headers.contains_key(SESSION_ID)
        {
            // The server knows of no session.
            self.end_session();
            return Response::new(reply::whole(""));
        }
        self.is_endless = true;
        self.forward(method, None, false).await
    }

    /// Gives what the server gets, and the ids of its requests. This blocks.
    fn admit(&self, body: &[u8]) -> Result<(String, Routing, Vec<Id>), Refusal> {
        let Listener { gate, remote, .. } = &*self.listener;
        let incoming = gate.read(body)?;
        let (routing, ids) = (Routing::of(&incoming), incoming.request_ids());
        let checked = routing.check(&self.headers, &remote.mirrors);
        checked.map_err(|cause| gate.reject(ids.first(), HEADER_MISMATCH, &cause))?;
        gate.admit(&self.client, &incoming, Arc::new(self.link.clone()))?;
        Ok((incoming.text(), routing, ids))
    }

    fn end_session(&self) {
        self.headers.get(SESSION_ID).into_iter().for_each(|id| self.listener.sessions.end(id));
    }

    async fn forward(mut self, method: Method, body: Option<String>, opens_session: bool) -> Reply {
        let is_passed = |name: &str| REQUEST_HEADERS.contains(&name) || name.starts_with("mcp-param-");
        let mut headers = select(&self.headers, is_passed);
        headers.extend(self.link.headers.clone());
        let ends_session = method == Method::DELETE;
        let response = match self.link.remote.send(method, headers, body).await {
            Ok(response) => response,
            Err(failure) => return self.fail(failure).await,
        };
        let status = response.status();
        let is_forgotten = status == StatusCode::NOT_FOUND && self.link.headers.contains_key(SESSION_ID);
        if is_forgotten || ends_session && status.is_success() {
            self.end_session();
        }
        let mut headers = self.response_headers(response.headers());
        if opens_session && status.is_success() {
            let remote_id = response.headers().get(SESSION_ID).cloned();
            let Some(id) = self.listener.sessions.open(sessions::new_client(), remote_id) else {
                return *reply::error(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "the system gives no random numbers",
                );
            };
            headers.insert(SESSION_ID, id);
        }
        if is_unauthorised(&response) {
            self.give_up(false).await;
        }
        let body = if status.is_success() && has_type(response.headers(), EVENT_STREAM) {
            self.stream(response.into_body())
        } else {
            match self.whole(response).await {
                Ok(body) => reply::whole(body),
                Err(failure) => return self.fail(failure).await,
            }
        };
        let mut reply = Response::new(body);
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        reply
    }

    fn response_headers(&self, given: &HeaderMap) -> HeaderMap {
        let mut headers = select(given, |name| RESPONSE_HEADERS.contains(&name));
        for challenge in given.get_all(header::WWW_AUTHENTICATE) {
            let redirected = self.listener.metadata.redirect(challenge, &self.endpoint);
            headers.append(header::WWW_AUTHENTICATE, redirected.unwrap_or_else(|| challenge.clone()));
        }
        headers
    }

    async fn whole(&mut self, response: Response<Incoming>) -> Result<Vec<u8>, Failure> {
        let must_answer = response.status().is_success() && !self.open.is_empty();
        let mut body = whole(response.into_body()).await?;
        if must_answer {
            body = one_line(body)?;
        }
        let body = self.pass_back(body).await.unwrap_or_default();
        self.give_up(true).await;
        Ok(body)
    }

    /// Gives what the client may see of the server's message.
    async fn pass_back(&mut self, message: Vec<u8>) -> Option<Vec<u8>> {
        let (listener, client, lists_tools) = (self.listener.clone(), self.client.clone(), self.lists_tools);
        let passed = blocking(move || {
            if lists_tools {
                listener.remote.mirrors.learn(&message);
            }
            listener.gate.pass_back(&client, message)
        });
        let Passed::ToClient { message, answered } = passed.await else { return None };
        self.open.retain(|id| !answered.contains(&id.key()));
        Some(message)
    }

    /// The open requests get no answer from the server.
    async fn give_up(&mut self, may_have_run: bool) {
        let (listener, client, open) =
            (self.listener.clone(), self.client.clone(), std::mem::take(&mut self.open));
        if !open.is_empty() {
            blocking(move || open.iter().for_each(|id| listener.gate.give_up(&client, id, may_have_run)))
                .await;
        }
    }

    async fn fail(mut self, failure: Failure) -> Reply {
        tracing::warn!("{failure}");
        let answer = failure.answer(self.open.first());
        self.give_up(failure.may_have_run()).await;
        reply::json(StatusCode::BAD_GATEWAY, answer)
    }

    /// When the client leaves, the body is dropped, and with it the connection to the server.
    fn stream(self, body: Incoming) -> reply::Body {
        let (is_endless, stopping) = (self.is_endless, self.listener.stopping());
        let cut = async move { if is_endless { stopping.await } else { std::future::pending().await } };
        let chunks = stream::unfold(Some((self, Events::new(body))), |state| async move {
            let (mut relay, mut events) = state?;
            let (chunk, state) = match relay.next_chunk(&mut events).await {
                Ok(Some(chunk)) => (chunk, Some((relay, events))),
                // The client resumes from there, and the answer is reported then.
                Ok(None) if events.last_id().is_some() => return None,
                Ok(None) => (relay.last_chunk(&Failure::Broken).await, None),
                Err(failure) => (relay.last_chunk(&failure).await, None),
            };
            Some((Ok(Frame::data(Bytes::from(chunk))), state))
        });
        StreamBody::new(chunks.take_until(cut)).boxed_unsync()
    }

    /// Events are written anew, so that the client cannot find a message where the proxy has seen none.
    async fn next_chunk(&mut self, events: &mut Events) -> Result<Option<Vec<u8>>, Failure> {
        let earlier_id = events.last_id();
        let Some(event) = events.next().await? else { return Ok(None) };
        let id = events.last_id().filter(|id| Some(id) != earlier_id.as_ref());
        let mut chunk = id.map(|id| format!("id: {id}\n")).unwrap_or_default().into_bytes();
        match event {
            Event::Message(data) => {
                let message = match one_line(data.into_bytes()) {
                    Ok(message) => self.pass_back(message).await,
                    Err(_) => None,
                };
                chunk.extend(reply::event(&message.unwrap_or_default()));
            }
            Event::Retry(milliseconds) => chunk.extend(format!("retry: {milliseconds}\n").bytes()),
            Event::Other => chunk.extend(b":\n\n"),
        }
        Ok(Some(chunk))
    }

    async fn last_chunk(&mut self, failure: &Failure) -> Vec<u8> {
        let errors =
            self.open.iter().flat_map(|id| reply::event(failure.answer(Some(id)).as_bytes())).collect();
        self.give_up(true).await;
        errors
    }
}

fn select(headers: &HeaderMap, is_wanted: impl Fn(&str) -> bool) -> HeaderMap<HeaderValue> {
    let wanted = headers.iter().filter(|(name, _)| is_wanted(name.as_str()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}
