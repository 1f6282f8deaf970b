//! Carrying bytes to a server that has been allowed and dialled.

use std::io;

use axum::body::Body;
use axum::http::header::{CONNECTION, HOST, VIA};
use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Version};
use axum::response::Response;
use hyper::Request;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio_io_timeout::TimeoutStream;

use super::IDLE;
use crate::listen::Seat;
use crate::reply::Refusal;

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
pub(super) fn tunnel(request: Request<Incoming>, mut server: TcpStream, seat: Seat) -> Response {
    tokio::spawn(async move {
        let _seat = seat;
        let Ok(client) = hyper::upgrade::on(request).await else { return };
        let ((from_client, to_client), (from_server, to_server)) =
            (tokio::io::split(TokioIo::new(client)), server.split());
        let moved = Notify::new();
        tokio::select! {
            _ = async { tokio::try_join!(pump(from_client, to_server, &moved), pump(from_server, to_client, &moved)) } => {}
            () = async { while tokio::time::timeout(IDLE, moved.notified()).await.is_ok() {} } => {}
        }
    });
    Response::default()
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
pub(super) async fn forward(mut request: Request<Incoming>, server: TcpStream) -> Result<Response, Refusal> {
    let failed =
        |error: hyper::Error| Refusal::new(StatusCode::BAD_GATEWAY, format!("the server failed: {error}"));
    // A server with many sites picks one by this header, so it must name the host that was judged.
    let host = request.uri().authority().and_then(|authority| HeaderValue::from_str(authority.as_str()).ok());
    let host = host.ok_or_else(|| Refusal::invalid("the URL has no host"))?;
    *request.uri_mut() =
        request.uri().path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/")).into();
    *request.version_mut() = Version::HTTP_11;
    pass_on(request.headers_mut());
    request.headers_mut().insert(HOST, host);

    let mut server = TimeoutStream::new(server);
    server.set_read_timeout(Some(IDLE));
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(Box::pin(server))).await.map_err(failed)?;
    tokio::spawn(connection);
    let (mut head, body) = sender.send_request(request).await.map_err(failed)?.into_parts();
    if head.status == StatusCode::SWITCHING_PROTOCOLS {
        return Err(Refusal::new(StatusCode::BAD_GATEWAY, "the server switched protocols unasked"));
    }
    head.version = Version::HTTP_11;
    pass_on(&mut head.headers);
    Ok(Response::from_parts(head, Body::new(body)))
}

fn pass_on(headers: &mut HeaderMap) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    // With both, the length is not that of the body that we pass on.
    let stale_length = headers.contains_key("transfer-encoding").then_some("content-length");
    for name in listed.iter().map(String::as_str).chain(HOP_HEADERS).chain(stale_length) {
        headers.remove(name);
    }
    headers.append(VIA, HeaderValue::from_static("1.1 meld"));
}
