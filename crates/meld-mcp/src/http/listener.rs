//! Accepting HTTP clients, and turning away what is no MCP request for this endpoint.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use meld_json::MAX_BYTES;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;
use url::Url;

use super::address::{self, PATH};
use super::metadata::{self, Metadata};
use super::relay::Relay;
use super::remote::Remote;
use super::reply::{self, Reply};
use super::sessions::Sessions;
use super::{JSON, has_type};
use crate::error::Error;
use crate::gate::Gate;

/// Each may need a second one, to the server, and a process can often have only 1,024 files open.
const MAX_CONNECTIONS: usize = 480;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a client may take for a request's head, for its body, or to take more of an answer.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// Within the 30 seconds that Kubernetes allows before it kills.
const DRAIN_TIME: Duration = Duration::from_secs(20);

pub(super) struct Listener {
    pub(super) gate: Gate,
    pub(super) remote: Arc<Remote>,
    pub(super) sessions: Sessions,
    pub(super) metadata: Metadata,
    /// Each connection holds a receiver.
    is_stopping: watch::Sender<bool>,
    public_url: Option<Url>,
}

/// Stands before `remote` on `address`, until SIGTERM or SIGINT. `ready` gets the endpoint's URL there.
/// `public_url` is that by which clients on other machines reach it.
pub fn listen(
    (gate, remote): (Gate, Remote),
    (address, public_url): (SocketAddr, Option<&str>),
    ready: impl FnOnce(&str),
) -> Result<(), Error> {
    let public_url =
        public_url.map(|url| address::web_url(url).ok_or(Error::Url("--public-url"))).transpose()?;
    if !address.ip().is_loopback() && !remote.credentials.is_empty() {
        return Err(Error::OpenWithCredentials(address));
    }
    if !address.ip().is_loopback() && public_url.is_none() {
        return Err(Error::OpenWithoutUrl(address));
    }
    let (sessions, metadata, is_stopping) = Default::default();
    let listener =
        Arc::new(Listener { gate, remote: Arc::new(remote), sessions, metadata, is_stopping, public_url });
    super::run(async {
        let stop = meld_runtime::stop_signal().map_err(Error::Setup)?;
        let cannot_listen = |error| Error::Listen(address, error);
        let port = TcpListener::bind(address).await.map_err(cannot_listen)?;
        ready(&format!("http://{}{PATH}", port.local_addr().map_err(cannot_listen)?));
        tokio::select! {
            () = listener.clone().accept(port) => {}
            () = stop => {}
        }
        listener.is_stopping.send_replace(true);
        if timeout(DRAIN_TIME, listener.is_stopping.closed()).await.is_err() {
            tracing::warn!("requests were still open after {DRAIN_TIME:?}, and are cut");
        }
        Ok(())
    })
}

impl Listener {
    /// Ends once the process is asked to stop.
    pub(super) fn stopping(&self) -> impl Future<Output = ()> + use<> {
        let mut is_stopping = self.is_stopping.subscribe();
        async move { _ = is_stopping.wait_for(|is_stopping| *is_stopping).await }
    }

    async fn accept(self: Arc<Self>, port: TcpListener) {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(slot) = slots.clone().acquire_owned().await {
            match port.accept().await {
                Ok((stream, _)) => {
                    let served = self.clone().serve(stream);
                    tokio::spawn(async move {
                        served.await;
                        drop(slot);
                    });
                }
                // Most likely there are too many open files, which time may mend.
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }

    async fn serve(self: Arc<Self>, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(CLIENT_TIMEOUT));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
        let service = service_fn(|request| {
            let listener = self.clone();
            async move { Ok::<Reply, Infallible>(listener.answer(request).await.unwrap_or_else(|reply| *reply)) }
        });
        let _open = self.is_stopping.subscribe();
        let mut connection = pin!(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::select! {
            _ = &mut connection => return,
            () = self.stopping() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Box<Reply>> {
        let (head, body) = request.into_parts();
        let Some(endpoint) = address::endpoint(&head.headers, self.public_url.as_ref()) else {
            return Err(reply::error(
                StatusCode::FORBIDDEN,
                "`Host` or `Origin` is not this proxy's address",
            ));
        };
        let path = head.uri.path();
        if head.method == Method::GET
            && (path == metadata::WELL_KNOWN || path == metadata::path_for(&endpoint))
        {
            return match self.metadata.document(&self.remote, &endpoint).await {
                Ok(Some(document)) => Ok(reply::json(StatusCode::OK, document)),
                Ok(None) => Err(reply::error(StatusCode::NOT_FOUND, "the server has no such document")),
                Err(failure) => Err(reply::error(StatusCode::BAD_GATEWAY, &failure.to_string())),
            };
        }
        if path != PATH && path != endpoint.path() {
            return Err(reply::error(StatusCode::NOT_FOUND, &format!("the endpoint is {endpoint}")));
        }
        match head.method {
            Method::POST if !has_type(&head.headers, JSON) => Err(reply::error(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "`Content-Type` must be `application/json`",
            )),
            Method::POST => {
                let body = read(body).await?;
                Relay::new(self, head.headers, endpoint)?.post(body).await
            }
            Method::GET | Method::DELETE => {
                Ok(Relay::new(self, head.headers, endpoint)?.bodiless(head.method).await)
            }
            _ => {
                let mut reply = reply::error(StatusCode::METHOD_NOT_ALLOWED, "MCP has no such HTTP method");
                reply.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, POST, DELETE"));
                Err(reply)
            }
        }
    }
}

async fn read(body: Incoming) -> Result<Bytes, Box<Reply>> {
    let too_large =
        || reply::error(StatusCode::PAYLOAD_TOO_LARGE, &meld_json::Error::too_large().to_string());
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(CLIENT_TIMEOUT, Limited::new(body, MAX_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(reply::error(StatusCode::BAD_REQUEST, "the body is cut short")),
        Err(_) => Err(reply::error(StatusCode::REQUEST_TIMEOUT, "the body has taken too long")),
    }
}
