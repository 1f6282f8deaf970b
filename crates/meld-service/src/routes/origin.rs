//! Keeping other sites from using a visitor's browser against the service.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::Method;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;

use crate::reply::Refusal;

pub(super) fn check(request: &Request, has_tokens: bool) -> Result<(), Refusal> {
    let text = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(HOST.as_str());
    // A site can make its own name lead to loopback, and is then of the same origin. It still has no token.
    if !has_tokens && !host.is_none_or(is_loopback) {
        return Err(Refusal::forbidden(
            "without tokens, the service answers only as `localhost` or a loopback address",
        ));
    }
    let is_foreign = match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        // Anyone may link to the page.
        _ if request.method() == Method::GET && request.uri().path() == "/" => false,
        (Some(site), _) => !["same-origin", "none"].contains(&site),
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, origin)| Some(origin) != host),
        (None, None) => false,
    };
    if is_foreign { Err(Refusal::forbidden("requests from other sites are refused")) } else { Ok(()) }
}

fn is_loopback(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}
