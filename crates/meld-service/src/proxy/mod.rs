//! The egress proxy: `CONNECT`, and plain HTTP with an absolute URL. It never looks inside TLS.

mod host;
mod network;
mod relay;
mod route;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::header::PROXY_AUTHENTICATE;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::Response;
use ddic_engine::{Request, normalize};
use headers::authorization::Basic;
use headers::{HeaderMapExt, ProxyAuthorization};
use hyper::body::Incoming;
use hyper::ext::ReasonPhrase;

pub(crate) use host::check_spellings;

use crate::caller::Caller;
use crate::listen::Seat;
use crate::reply::{Refusal, typed};
use crate::service::{Entrance, Service};
use host::Host;

/// A connection on which nothing moves for so long is closed.
pub(crate) const IDLE: Duration = Duration::from_secs(300);

const ACTION: &str = "connect";

pub(crate) async fn answer(service: Arc<Service>, request: hyper::Request<Incoming>, seat: Seat) -> Response {
    let start = Instant::now();
    let response = pass(&service, request, seat).await.unwrap_or_else(refuse);
    service.metrics.answered("proxy", response.status(), start.elapsed());
    response
}

async fn pass(service: &Service, request: hyper::Request<Incoming>, seat: Seat) -> Result<Response, Refusal> {
    let agent = identify(service, &request)?;
    let (host, port) = match target(&request) {
        Ok(target) => target,
        Err(cause) => {
            let _ = service.refuse(Entrance::Proxy, agent, cause.to_owned()).await;
            return Err(Refusal::invalid(cause));
        }
    };
    let server = route::open(service, &network::System, &agent, &host, port).await?;
    if request.method() == Method::CONNECT {
        Ok(relay::tunnel(request, server, seat))
    } else {
        relay::forward(request, server).await
    }
}

/// A request to connect, which so far has only its agent and roles.
fn identify(service: &Service, request: &hyper::Request<Incoming>) -> Result<Request<'static>, Refusal> {
    let unknown = || {
        let cause = "the proxy needs the agent's name and token, as in `http://NAME:TOKEN@HOST:PORT`";
        Refusal::new(StatusCode::PROXY_AUTHENTICATION_REQUIRED, cause)
    };
    let ProxyAuthorization::<Basic>(credentials) = request.headers().typed_get().ok_or_else(unknown)?;
    let name = credentials.username();
    let is_named = |caller: &Arc<Caller>| match caller.agent() {
        Some(agent) => normalize(agent) == normalize(name),
        None => **caller == Caller::Anyone && !name.is_empty(),
    };
    let caller = service.identify(Some(credentials.password()))?.filter(is_named).ok_or_else(unknown)?;
    caller.vouch(Request::new(name.to_owned(), ACTION))
}

/// Only the request line counts, never the header `Host`.
fn target(request: &hyper::Request<Incoming>) -> Result<(Host, u16), &'static str> {
    let (uri, is_tunnel) = (request.uri(), request.method() == Method::CONNECT);
    let authority =
        uri.authority().filter(|_| uri.scheme_str() == if is_tunnel { None } else { Some("http") });
    let authority =
        authority.ok_or("this port is a proxy, for `CONNECT HOST:PORT` and for `http://` URLs")?;
    let port = match authority.as_str().strip_prefix(authority.host()) {
        Some("" | ":") if !is_tunnel => Some(80),
        Some(_) => authority.port_u16().filter(|&port| port != 0),
        None => None,
    };
    let port = port.filter(|_| !authority.as_str().contains('@'));
    let port = port.ok_or("the target must be a host and a port from 1 to 65535, with no user")?;
    Ok((Host::parse(authority.host()).ok_or("the target's host is not a valid name or address")?, port))
}

/// Clients show only the status line of a refused `CONNECT`, so the reason stands there too.
fn refuse(Refusal { status, message }: Refusal) -> Response {
    let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let phrase: String =
        words.chars().map(|c| if matches!(c, ' '..='~') { c } else { '?' }).take(400).collect();
    let mut response = typed("text/plain; charset=utf-8", message + "\n");
    *response.status_mut() = status;
    if let Ok(phrase) = ReasonPhrase::try_from(phrase) {
        response.extensions_mut().insert(phrase);
    }
    if status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
        response.headers_mut().insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"meld\""));
    }
    response
}
