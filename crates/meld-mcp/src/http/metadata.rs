//! OAuth's protected resource metadata (RFC 9728), which tells a client where to sign in.
//!
//! A client takes no document that names another resource than the address that it has connected to. So the
//! listener serves the server's document under its own address, and points challenges there.

use std::sync::Mutex;

use hyper::StatusCode;
use hyper::header::HeaderValue;
use serde_json::{Map, Value};
use url::Url;

use super::failure::Failure;
use super::remote::{Remote, whole};
use crate::lock;

pub(super) const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
const PARAMETER: &str = "resource_metadata=";

#[derive(Default)]
pub(super) struct Metadata {
    /// Where the server's last challenge said the document is. The host is dropped: the proxy asks no other.
    path: Mutex<Option<String>>,
}

/// The path of the document for an endpoint.
pub(super) fn path_for(endpoint: &Url) -> String {
    format!("{WELL_KNOWN}{}", endpoint.path().trim_end_matches('/'))
}

impl Metadata {
    /// A value of `WWW-Authenticate` that points at the listener's document, if it points at one at all.
    pub(super) fn redirect(&self, challenge: &HeaderValue, endpoint: &Url) -> Option<HeaderValue> {
        let (before, rest) = challenge.to_str().ok()?.split_once(PARAMETER)?;
        let (address, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_at(rest.find([',', ' ']).unwrap_or(rest.len())),
        };
        *lock(&self.path) = Url::parse(address).ok().map(|url| url.path().to_owned());
        let origin = endpoint.origin().ascii_serialization();
        format!("{before}{PARAMETER}\"{origin}{}\"{after}", path_for(endpoint)).parse().ok()
    }

    /// The server's document, with `endpoint` as its resource. `None` if it has none.
    pub(super) async fn document(&self, remote: &Remote, endpoint: &Url) -> Result<Option<String>, Failure> {
        let named = lock(&self.path).clone();
        for path in named.into_iter().chain([path_for(&remote.url), WELL_KNOWN.to_owned()]) {
            let response = match remote.get(&path).await {
                Ok(response) if response.status() == StatusCode::OK => response,
                Ok(_) | Err(Failure::Redirect(_)) => continue,
                Err(failure) => return Err(failure),
            };
            let body = whole(response.into_body()).await?;
            if let Ok(mut document) = serde_json::from_slice::<Map<String, Value>>(&body)
                && document.contains_key("resource")
            {
                document.insert("resource".to_owned(), endpoint.as_str().into());
                // Its signature is for the old name, and its claims would outrank the new one.
                document.remove("signed_metadata");
                return Ok(Some(Value::from(document).to_string()));
            }
        }
        Ok(None)
    }
}
