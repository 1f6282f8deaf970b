//! The addresses by which clients may reach the listener. A web page must not, even if its name leads here.

use hyper::header::{HOST, HeaderMap, ORIGIN};
use url::{Host, Url};

/// The endpoint's path.
pub(super) const PATH: &str = "/mcp";

/// An HTTP or HTTPS address without a user or a password.
pub(super) fn web_url(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok()?;
    url.set_fragment(None);
    let is_web = matches!(url.scheme(), "http" | "https");
    (is_web && url.username().is_empty() && url.password().is_none()).then_some(url)
}

pub(super) fn is_loopback(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(name) => *name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

/// The endpoint as this client knows it. `None` if the request names another host, or comes from a web page.
pub(super) fn endpoint(headers: &HeaderMap, public_url: Option<&Url>) -> Option<Url> {
    let asked = web_url(&format!("http://{}{PATH}", headers.get(HOST)?.to_str().ok()?))?;
    // Any port will do, since a container or a tunnel may map it.
    let is_own = is_loopback(&asked.host()?) || public_url.is_some_and(|url| url.host() == asked.host());
    let endpoint = public_url.cloned().unwrap_or(asked);
    let own_origin = endpoint.origin().ascii_serialization();
    (is_own && headers.get_all(ORIGIN).iter().all(|origin| *origin == own_origin)).then_some(endpoint)
}
