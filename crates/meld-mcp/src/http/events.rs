//! Reading a stream of server-sent events (SSE).

use std::num::NonZeroUsize;
use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use sse_core::{SseDecoder, SseEvent};

use super::MAX_ANSWER_BYTES;
use super::failure::Failure;

pub(super) enum Event {
    /// It is empty if it only gives the client an id to resume from.
    Message(String),
    /// After how many milliseconds to connect again.
    Retry(u32),
    /// A sign of life: a comment, a part of an event, or an event of a type that MCP does not have.
    Other,
}

pub(super) struct Events {
    body: Incoming,
    unread: Bytes,
    decoder: SseDecoder,
}

impl Events {
    pub(super) fn new(body: Incoming) -> Events {
        let limit = NonZeroUsize::new(MAX_ANSWER_BYTES).unwrap_or(NonZeroUsize::MIN);
        Events { body, unread: Bytes::new(), decoder: SseDecoder::with_limit(limit) }
    }

    /// Goes on in another connection.
    pub(super) fn resume(&mut self, body: Incoming) {
        self.decoder.reconnect();
        (self.body, self.unread) = (body, Bytes::new());
    }

    pub(super) fn last_id(&self) -> Option<Arc<str>> {
        self.decoder.last_event_id().filter(|id| !id.is_empty()).cloned()
    }

    /// `None` once the connection has ended, in whatever way.
    pub(super) async fn next(&mut self) -> Result<Option<Event>, Failure> {
        if self.unread.is_empty() {
            let Some(Ok(frame)) = self.body.frame().await else { return Ok(None) };
            self.unread = frame.into_data().unwrap_or_default();
        }
        let event = self.decoder.next(&mut self.unread).transpose().map_err(|_| Failure::TooLarge)?;
        Ok(Some(match event {
            Some(SseEvent::Message(event)) if event.event == "message" => Event::Message(event.data),
            Some(SseEvent::Retry(milliseconds)) => Event::Retry(milliseconds),
            _ => Event::Other,
        }))
    }
}
