//! The egress proxy: `CONNECT`, and plain HTTP with an absolute URL. It never looks inside TLS.

mod network;
mod relay;
mod route;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Instant;

use axum::http::header::PROXY_AUTHENTICATE;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::Response;
use ddic_engine::{Request, normalize};
use headers::authorization::Basic;
use headers::{HeaderMapExt, ProxyAuthorization};
use hyper::body::Incoming;
use hyper::ext::ReasonPhrase;

pub(crate) use relay::IDLE_TIMEOUT;

use crate::caller::Caller;
use crate::connections::Slot;
use crate::grant::Grant;
use crate::host::{ACTION, Host};
use crate::metrics::Entrance;
use crate::reply::{Refusal, typed};
use crate::service::Service;

pub(crate) async fn answer(
    service: Arc<Service>,
    request: hyper::Request<Incoming>,
    slot: Arc<Slot>,
) -> Response {
    let start = Instant::now();
    let response = pass(&service, request, slot).await.unwrap_or_else(refuse);
    service.metrics.answered("proxy", response.status(), start.elapsed());
    response
}

async fn pass(
    service: &Service,
    request: hyper::Request<Incoming>,
    slot: Arc<Slot>,
) -> Result<Response, Refusal> {
    let (caller, token, agent) = identify(service, &request)?;
    let name = normalize(agent.agent()).into_owned();
    if !slot.claim(&name) {
        let cause = format!("`{name}` has its whole share of the proxy's connections open; close some");
        return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, cause));
    }
    let (host, port) = match target(&request) {
        Ok(target) => target,
        Err(cause) => {
            let _ = service.judge(service.assess_unreadable(Entrance::Proxy, &agent, cause)).await;
            return Err(Refusal::invalid(cause));
        }
    };
    let policy = service.policy();
    let (server, requests) = route::open(service, &policy, &network::System, &agent, &host, port).await?;
    let grant = Arc::new(Grant { token, caller, policy, requests });
    slot.set_grant(grant.clone());
    // An edit that came while the server was dialled has not seen this grant.
    if !service.upholds(&grant) {
        return Err(Refusal::forbidden("the rules or the token changed while the connection was made"));
    }
    if request.method() == Method::CONNECT {
        Ok(relay::tunnel(request, server, slot))
    } else {
        relay::forward(request, server, slot).await
    }
}

/// The caller, its token, and a request to connect that so far has only its agent and roles.
fn identify(
    service: &Service,
    request: &hyper::Request<Incoming>,
) -> Result<(Arc<Caller>, String, Request<'static>), Refusal> {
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
    let agent = caller.vouch(Request::new(name.to_owned(), ACTION))?;
    Ok((caller, credentials.password().to_owned(), agent))
}

/// Only the request line counts, never the header `Host`.
fn target(request: &hyper::Request<Incoming>) -> Result<(Host, u16), &'static str> {
    let (uri, is_tunnel) = (request.uri(), request.method() == Method::CONNECT);
    let authority =
        if uri.scheme_str() == if is_tunnel { None } else { Some("http") } { uri.authority() } else { None };
    let authority =
        authority.ok_or("this port is a proxy, for `CONNECT HOST:PORT` and for `http://` URLs")?;
    let port = match authority.as_str().strip_prefix(authority.host()) {
        Some("" | ":") if !is_tunnel => Some(80),
        Some(_) => authority.port_u16().filter(|&port| port != 0),
        None => None,
    };
    let port = if !authority.as_str().contains('@') { port } else { None };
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
