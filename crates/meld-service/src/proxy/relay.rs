//! Carrying bytes to a server that has been allowed and dialled.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONNECTION, HOST, TRANSFER_ENCODING, UPGRADE, VIA};
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Version};
use axum::response::Response;
use hyper::Request;
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio_io_timeout::TimeoutStream;

use crate::connections::Slot;
use crate::reply::Refusal;

/// A connection on which nothing moves for so long is closed.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// These are for one hop. The agent's token is in one of them.
const HOP_HEADERS: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Joins the two connections, once the answer to `CONNECT` has gone out.
pub(super) fn tunnel(request: Request<Incoming>, server: TcpStream, slot: Arc<Slot>) -> Response {
    tokio::spawn(join(hyper::upgrade::on(request), server, slot));
    Response::default()
}

async fn join(client: OnUpgrade, server: impl AsyncRead + AsyncWrite, slot: Arc<Slot>) {
    let Ok(client) = client.await else { return };
    let ((from_client, to_client), (from_server, to_server)) =
        (tokio::io::split(TokioIo::new(client)), tokio::io::split(server));
    let moved = Notify::new();
    let upload = async {
        let sent = pump(from_client, to_server, &moved).await;
        // The client may still be reading, or may have gone: TCP does not say. So the tunnel stays until its slot is needed.
        slot.set_expendable(true);
        sent
    };
    tokio::select! {
        _ = async { tokio::try_join!(upload, pump(from_server, to_client, &moved)) } => {}
        () = async { while tokio::time::timeout(IDLE_TIMEOUT, moved.notified()).await.is_ok() {} } => {}
        () = slot.must_close() => {}
    }
}

/// A plain copy could not tell a long download, which is silent one way, from a tunnel that is idle.
async fn pump(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    moved: &Notify,
) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    while let length @ 1.. = from.read(&mut buffer).await? {
        to.write_all(&buffer[..length]).await?;
        moved.notify_one();
    }
    to.shutdown().await
}

/// Sends one request, on a connection of its own. The client's next one is judged anew.
pub(super) async fn forward(
    mut request: Request<Incoming>,
    server: TcpStream,
    slot: Arc<Slot>,
) -> Result<Response, Refusal> {
    let failed =
        |error: hyper::Error| Refusal::new(StatusCode::BAD_GATEWAY, format!("the server failed: {error}"));
    // A server with many sites picks one by this header, so it must name the host that was judged.
    let host = request.uri().authority().and_then(|authority| HeaderValue::from_str(authority.as_str()).ok());
    let host = host.ok_or_else(|| Refusal::invalid("the URL has no host"))?;
    *request.uri_mut() =
        request.uri().path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/")).into();
    *request.version_mut() = Version::HTTP_11;
    let (is_chunked, wants_websocket) =
        (request.headers().contains_key(TRANSFER_ENCODING), names_websocket(request.headers()));
    let client = wants_websocket.then(|| hyper::upgrade::on(&mut request));
    pass_on(request.headers_mut(), wants_websocket);
    request.headers_mut().insert(HOST, host);
    // Unless told, the library takes a `GET` to have no body.
    if is_chunked {
        request.headers_mut().insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
    }

    let mut server = TimeoutStream::new(server);
    // A WebSocket may be silent one way for long, and gets a tunnel's timeout instead.
    server.set_read_timeout((!wants_websocket).then_some(IDLE_TIMEOUT));
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(Box::pin(server))).await.map_err(failed)?;
    tokio::spawn(connection.with_upgrades());
    let answer = sender.send_request(request);
    let answer = if wants_websocket {
        tokio::time::timeout(IDLE_TIMEOUT, answer).await.ok()
    } else {
        Some(answer.await)
    };
    let mut response = answer
        .ok_or_else(|| Refusal::new(StatusCode::BAD_GATEWAY, "the server does not answer"))?
        .map_err(failed)?;
    let has_switched = response.status() == StatusCode::SWITCHING_PROTOCOLS;
    if has_switched {
        let (Some(client), true) = (client, names_websocket(response.headers())) else {
            return Err(Refusal::new(StatusCode::BAD_GATEWAY, "the server switched protocols unasked"));
        };
        let server = hyper::upgrade::on(&mut response).await.map_err(failed)?;
        tokio::spawn(join(client, TokioIo::new(server), slot));
    }
    let (mut head, body) = response.into_parts();
    head.version = Version::HTTP_11;
    pass_on(&mut head.headers, has_switched);
    Ok(Response::from_parts(head, Body::new(body)))
}

/// No other upgrade is passed on: after `h2c`, requests would reach the server unjudged.
fn names_websocket(headers: &HeaderMap) -> bool {
    headers.get(UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

fn pass_on(headers: &mut HeaderMap, is_websocket: bool) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    // With both, the length is not that of the body that we pass on.
    let stale_length = headers.contains_key("transfer-encoding").then_some("content-length");
    for name in listed.iter().map(String::as_str).chain(HOP_HEADERS).chain(stale_length) {
        headers.remove(name);
    }
    if is_websocket {
        headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
        headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
    }
    headers.append(VIA, HeaderValue::from_static("1.1 meld"));
}
