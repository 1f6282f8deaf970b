//! What a request carries, within limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;

use crate::reply::Refusal;
use crate::service::Service;

const MAX_BYTES: usize = 1 << 20;

/// Whether a request's body has been read to its end.
#[derive(Clone)]
pub(super) struct Progress(Arc<AtomicBool>);

impl Progress {
    pub(super) fn track(request: &mut Request) -> Progress {
        let progress = Progress(Arc::new(request.body().is_end_stream().into()));
        request.extensions_mut().insert(progress.clone());
        progress
    }

    pub(super) fn is_done(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The whole body.
pub(super) struct Content(pub(super) Bytes);

impl Content {
    /// An empty body stands for an empty object.
    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let json = if self.0.is_empty() { &b"{}"[..] } else { &self.0 };
        serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
            .map_err(Refusal::invalid)
    }
}

impl FromRequest<Arc<Service>> for Content {
    type Rejection = Refusal;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Content, Refusal> {
        let too_large = || {
            Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the body is larger than {} MiB", MAX_BYTES >> 20),
            )
        };
        let (head, body) = request.into_parts();
        if body.size_hint().lower() > MAX_BYTES as u64 {
            return Err(too_large());
        }
        match tokio::time::timeout(service.timeout, Limited::new(body, MAX_BYTES).collect()).await {
            Ok(Ok(collected)) => {
                if let Some(Progress(is_done)) = head.extensions.get() {
                    is_done.store(true, Ordering::Relaxed);
                }
                Ok(Content(collected.to_bytes()))
            }
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(_)) => Err(Refusal::invalid("the body is cut short")),
            Err(_) => Err(Refusal::new(
                StatusCode::REQUEST_TIMEOUT,
                format!("the body took over {:?}", service.timeout),
            )),
        }
    }
}

/// The query, with a fault in it worded like any other.
pub(super) struct Parameters<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Parameters<T>, Refusal> {
        let query = Query::try_from_uri(&parts.uri).map_err(|fault| Refusal::invalid(fault.body_text()))?;
        Ok(Parameters(query.0))
    }
}

/// The `{id}` of a route.
pub(super) struct Id(pub(super) String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Id, Refusal> {
        let path = Path::from_request_parts(parts, state)
            .await
            .map_err(|fault| Refusal::invalid(fault.body_text()))?;
        Ok(Id(path.0))
    }
}
