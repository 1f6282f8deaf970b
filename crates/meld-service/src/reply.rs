//! Answers in JSON.

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use meld_guard::{ErrorKind, Judgement, Outcome};
use serde::Serialize;

pub(crate) type Reply = Result<Response, Refusal>;

pub(crate) fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(crate) fn json(status: StatusCode, value: &impl Serialize) -> Response {
    let mut body = Vec::with_capacity(512);
    if meld_json::write_line(&mut body, value).is_err() {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    }
    let mut response = typed("application/json", body);
    *response.status_mut() = status;
    response
}

pub(crate) fn ok(value: &impl Serialize) -> Reply {
    Ok(json(StatusCode::OK, value))
}

/// A judgement, with its words for the model.
#[derive(Serialize)]
pub(crate) struct Judged<'a, T> {
    #[serde(flatten)]
    judgement: &'a Judgement,
    message: String,
    #[serde(flatten)]
    rest: T,
}

impl<T> Judged<'_, T> {
    pub(crate) fn new(judgement: &Judgement, rest: T) -> Judged<'_, T> {
        Judged { judgement, message: judgement.to_string(), rest }
    }
}

/// Only an allowed call gets a status of success, so that a client that looks no further fails closed.
/// `refused` is the status of any other that was recorded and need not wait.
pub(crate) fn judged(judgement: &Judgement, refused: StatusCode, rest: impl Serialize) -> Response {
    let waits: Option<Vec<u64>> = judgement.findings.iter().map(|finding| finding.retry_after).collect();
    let wait = waits.and_then(|waits| waits.into_iter().max());
    let status = match (judgement.outcome, judgement.record, wait) {
        (Outcome::Allow, ..) => StatusCode::OK,
        (_, None, _) => StatusCode::SERVICE_UNAVAILABLE,
        (.., Some(_)) => StatusCode::TOO_MANY_REQUESTS,
        _ => refused,
    };
    let mut response = json(status, &Judged::new(judgement, rest));
    if !judgement.is_allowed()
        && let Some(seconds) = wait
    {
        response.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
    response
}

/// A request that is not served. It is written as `{"error": …}`.
#[derive(Debug, Serialize)]
pub(crate) struct Refusal {
    #[serde(skip)]
    pub(crate) status: StatusCode,
    #[serde(rename = "error")]
    pub(crate) message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Refusal {
        Refusal { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl ToString) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn forbidden(message: impl ToString) -> Refusal {
        Refusal::new(StatusCode::FORBIDDEN, message)
    }

    pub(crate) fn conflict(message: impl ToString) -> Refusal {
        Refusal::new(StatusCode::CONFLICT, message)
    }

    pub(crate) fn unavailable(message: impl ToString) -> Refusal {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }
}

impl From<meld_guard::Error> for Refusal {
    fn from(error: meld_guard::Error) -> Refusal {
        match error.kind() {
            ErrorKind::NotFound => Refusal::new(StatusCode::NOT_FOUND, error),
            ErrorKind::Settled => Refusal::new(StatusCode::CONFLICT, error),
            ErrorKind::InvalidEvent => Refusal::invalid(error),
            _ => Refusal::unavailable(error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json(self.status, &self);
        if self.status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"meld\""));
        }
        response
    }
}
