//! The proxy as the server's client.

use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming as Body;
use hyper::header::{HeaderMap, HeaderValue};
use hyper::{Method, Response, StatusCode};
use serde_json::value::RawValue;
use tokio::runtime::Handle;

use super::events::{Event, Events};
use super::failure::Failure;
use super::remote::{Remote, is_unauthorised, whole};
use super::routing::Routing;
use super::{EVENT_STREAM, LAST_EVENT_ID, PROTOCOL_VERSION, SESSION_ID, has_type};
use crate::answer::Answer;
use crate::incoming::Incoming;
use crate::lookup::{Ask, OwnRequest};

/// After so many failures in a row, a stream is given up.
const MAX_RECONNECTS: u32 = 4;
/// In milliseconds: the wait before a stream is resumed, unless the server names one, and the least.
const RETRY: (u32, u32) = (1_000, 50);

/// A server, and the headers that all of one client's requests have: its credentials, session and revision.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) remote: Arc<Remote>,
    pub(super) headers: HeaderMap,
    runtime: Handle,
}

/// The messages that come in answer to one HTTP request.
pub(super) struct Messages {
    link: Link,
    /// The session that the server has opened with this answer.
    session: Option<HeaderValue>,
    content: Content,
    /// It belongs to no request, so it is opened again even with no event to resume from.
    is_standing: bool,
    retry: u32,
}

enum Content {
    Whole(Option<Vec<u8>>),
    Stream(Box<Events>),
}

impl Link {
    /// It must be called within a runtime.
    pub(super) fn new(remote: Arc<Remote>, headers: HeaderMap) -> Link {
        Link { remote, headers, runtime: Handle::current() }
    }

    /// Takes the session and the revision from the `answer` to `initialize`, which came among `messages`.
    pub(super) fn join(&mut self, messages: &Messages, answer: &[u8]) {
        let answer: serde_json::Value = serde_json::from_slice(answer).unwrap_or_default();
        let version = answer["result"]["protocolVersion"].as_str().and_then(|it| it.parse().ok());
        if let Some(version) = version {
            self.headers.insert(PROTOCOL_VERSION, version);
            self.headers.extend(messages.session.clone().map(|id| (SESSION_ID, id)));
        }
    }

    /// Ends the session, if there is one. A server need not allow that.
    pub(super) async fn leave(&self) {
        if self.headers.contains_key(SESSION_ID) {
            let _ = self.remote.send(Method::DELETE, self.headers.clone(), None).await;
        }
    }

    pub(super) async fn post(&self, text: String, routing: &Routing) -> Result<Messages, Failure> {
        let mut headers = self.headers.clone();
        headers.extend(routing.headers(&self.remote.mirrors));
        let response = self.accept(self.remote.send(Method::POST, headers, Some(text)).await?).await?;
        let session = response.headers().get(SESSION_ID).cloned();
        let content = if has_type(response.headers(), EVENT_STREAM) {
            Content::Stream(Box::new(Events::new(response.into_body())))
        } else {
            Content::Whole(Some(whole(response.into_body()).await?))
        };
        Ok(Messages { link: self.clone(), session, content, is_standing: false, retry: RETRY.0 })
    }

    /// Opens the stream on which the server says what belongs to no request.
    pub(super) async fn listen(&self) -> Result<Messages, Failure> {
        let content = Content::Stream(Box::new(Events::new(self.get(None).await?)));
        Ok(Messages { link: self.clone(), session: None, content, is_standing: true, retry: RETRY.0 })
    }

    async fn get(&self, last_event: Option<&str>) -> Result<Body, Failure> {
        let mut headers = self.headers.clone();
        if let Some(id) = last_event {
            headers.insert(LAST_EVENT_ID, id.parse().map_err(|_| Failure::NotMcp)?);
        }
        let response = self.accept(self.remote.send(Method::GET, headers, None).await?).await?;
        if has_type(response.headers(), EVENT_STREAM) {
            Ok(response.into_body())
        } else {
            Err(Failure::NotMcp)
        }
    }

    async fn accept(&self, response: Response<Body>) -> Result<Response<Body>, Failure> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if is_unauthorised(&response) {
            return Err(Failure::Unauthorised(status));
        }
        if status == StatusCode::NOT_FOUND && self.headers.contains_key(SESSION_ID) {
            return Err(Failure::SessionEnded);
        }
        let body = whole(response.into_body()).await.unwrap_or_default();
        let fault = Answer::all_in(&body).into_iter().find(|answer| answer.error_code().is_some());
        Err(Failure::Status(status, fault.and_then(|answer| answer.error).map(RawValue::to_owned)))
    }

    /// Sends one of the proxy's own requests. Gives its answer, and where that came from.
    pub(super) async fn request(&self, request: OwnRequest) -> Result<(Vec<u8>, Messages), Failure> {
        let routing = routing_of(&request);
        let mut messages = self.post(request.text, &routing).await?;
        loop {
            let message = messages.next().await?;
            if Answer::all_in(&message).iter().any(|answer| answer.key().as_ref() == Some(&request.key)) {
                return Ok((message, messages));
            }
        }
    }
}

fn routing_of(request: &OwnRequest) -> Routing {
    Incoming::read(request.text.as_bytes(), &[]).map(|incoming| Routing::of(&incoming)).unwrap_or_default()
}

impl Ask for Link {
    fn ask(&self, request: OwnRequest, time_left: Duration) -> Option<Vec<u8>> {
        let asked = async {
            self.learn_headers(&routing_of(&request)).await;
            self.request(request).await
        };
        let answered = self.runtime.block_on(async { tokio::time::timeout(time_left, asked).await });
        answered.ok()?.ok().map(|(answer, _)| answer)
    }
}

impl Messages {
    /// The next message, on one line. It is a failure if there is none.
    pub(super) async fn next(&mut self) -> Result<Vec<u8>, Failure> {
        loop {
            let events = match &mut self.content {
                Content::Whole(message) => return one_line(message.take().ok_or(Failure::NotMcp)?),
                Content::Stream(events) => events,
            };
            match events.next().await? {
                Some(Event::Message(data)) => {
                    if let Ok(message) = one_line(data.into_bytes()) {
                        return Ok(message);
                    }
                }
                Some(Event::Retry(milliseconds)) => self.retry = milliseconds.max(RETRY.1),
                Some(Event::Other) => {}
                None if events.last_id().is_none() && !self.is_standing => return Err(Failure::Broken),
                None => {
                    let body = reconnect(&self.link, events.last_id(), self.retry).await?;
                    events.resume(body);
                }
            }
        }
    }
}

/// The request itself is never sent again. So whatever fails here, it may have run.
async fn reconnect(link: &Link, last_event: Option<Arc<str>>, retry: u32) -> Result<Body, Failure> {
    for failures in 0..MAX_RECONNECTS {
        tokio::time::sleep(Duration::from_millis(u64::from(retry) << failures)).await;
        match link.get(last_event.as_deref()).await {
            Ok(body) => return Ok(body),
            Err(Failure::SessionEnded) => return Err(Failure::SessionEnded),
            Err(Failure::Unreachable(_) | Failure::Broken) => {}
            // The server says 409 until it has noticed that the old connection is gone.
            Err(Failure::Status(status, _)) if status.is_server_error() || status == StatusCode::CONFLICT => {
            }
            Err(_) => break,
        }
    }
    Err(Failure::Broken)
}

/// In valid JSON a line break is only white space. In anything else, it could start a message that nobody reported.
pub(super) fn one_line(mut message: Vec<u8>) -> Result<Vec<u8>, Failure> {
    serde_json::from_slice::<&RawValue>(&message).map_err(|_| Failure::NotMcp)?;
    message.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
    Ok(message)
}
