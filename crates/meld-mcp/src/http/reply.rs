//! The listener's answers.

use std::convert::Infallible;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};

use super::JSON;
use crate::message::{self, INVALID_REQUEST};

pub(super) type Body = UnsyncBoxBody<Bytes, Infallible>;
pub(super) type Reply = Response<Body>;

pub(super) fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).boxed_unsync()
}

pub(super) fn json(status: StatusCode, text: String) -> Reply {
    let mut reply = Response::new(whole(text));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    reply
}

pub(super) fn error(status: StatusCode, why: &str) -> Box<Reply> {
    Box::new(json(status, message::error(None, (INVALID_REQUEST, why))))
}

/// A message as a server-sent event, or the end of one that has an id. It must be one line.
pub(super) fn event(message: &[u8]) -> Vec<u8> {
    [b"event: message\ndata: ", message, b"\n\n"].concat()
}
