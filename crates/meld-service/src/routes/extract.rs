//! What a request carries, within limits: its caller, its body and its query.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout, timeout_at};

use crate::caller::Caller;
use crate::fair::Permit;
use crate::reply::Refusal;
use crate::service::Service;

const MAX_BYTES: usize = 1 << 20;
/// A body up to this size waits for nothing, so large ones never delay it.
const MAX_SMALL_BYTES: usize = 8 << 10;

pub(super) type Shared = State<Arc<Service>>;

/// A handler that takes this runs only for a known caller, and before any body is read.
pub(super) struct Known(pub(super) Arc<Caller>);

impl Known {
    pub(super) fn by(headers: &HeaderMap, service: &Service) -> Result<Known, Refusal> {
        let bearer = headers.typed_get::<Authorization<Bearer>>();
        let caller = service.identify(bearer.as_ref().map(Authorization::token))?;
        caller.map(Known).ok_or_else(|| {
            Refusal::new(
                StatusCode::UNAUTHORIZED,
                "this needs a valid token, as `Authorization: Bearer TOKEN`",
            )
        })
    }
}

impl FromRequestParts<Arc<Service>> for Known {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Known, Refusal> {
        Known::by(&parts.headers, service)
    }
}

/// Runs work that would hold up the other requests of this thread, once it is the caller's turn.
pub(super) async fn run_heavy<T>(
    service: &Service,
    caller: &Caller,
    work: impl FnOnce() -> T,
) -> Result<T, Refusal> {
    let turn =
        timeout(service.options.timeout, service.heavy_threads.acquire(caller.name().unwrap_or_default(), 1))
            .await;
    let _turn = turn.ok().flatten().ok_or_else(too_many_large)?;
    Ok(tokio::task::block_in_place(work))
}

fn too_many_large() -> Refusal {
    Refusal::unavailable("too many large requests are under way; try again")
}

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

/// A large body, which counts against its caller's share for as long as it is in memory.
struct Counted(Vec<u8>, #[expect(dead_code, reason = "it is only held")] Permit);

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Content {
    /// Runs `work` on the body: at once if it is small.
    pub(super) async fn process<T>(
        &self,
        service: &Service,
        caller: &Caller,
        work: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Refusal> {
        if self.0.len() <= MAX_SMALL_BYTES {
            Ok(work(&self.0))
        } else {
            run_heavy(service, caller, || work(&self.0)).await
        }
    }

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
        let (head, mut body) = request.into_parts();
        let (wait, stated) =
            (service.options.timeout, body.size_hint().exact().map(|length| length as usize));
        let too_slow = || Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the body took over {wait:?}"));
        let (mut bytes, mut permit, mut deadline) = (Vec::new(), None, Instant::now() + wait);
        loop {
            let length = stated.unwrap_or(bytes.len());
            if length > MAX_BYTES {
                return Err(too_large());
            }
            if length > MAX_SMALL_BYTES && permit.is_none() {
                let (Known(caller), size) = (Known::by(&head.headers, service)?, stated.unwrap_or(MAX_BYTES));
                let room =
                    timeout(wait, service.body_bytes.acquire(caller.name().unwrap_or_default(), size as u32))
                        .await;
                (permit, deadline) =
                    (Some(room.ok().flatten().ok_or_else(too_many_large)?), Instant::now() + wait);
            }
            let Some(frame) = timeout_at(deadline, body.frame()).await.map_err(|_| too_slow())? else {
                break;
            };
            if let Some(data) = frame.map_err(|_| Refusal::invalid("the body is cut short"))?.data_ref() {
                bytes.extend_from_slice(data);
            }
        }
        if let Some(Progress(is_done)) = head.extensions.get() {
            is_done.store(true, Ordering::Relaxed);
        }
        Ok(Content(match permit {
            Some(permit) => Bytes::from_owner(Counted(bytes, permit)),
            None => bytes.into(),
        }))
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
