//! One attempt to deliver a message.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ureq::Agent;
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};

use super::endpoint::Endpoint;

pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_PAUSE: Duration = Duration::from_secs(300);
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

pub(super) enum Delivery {
    Done,
    /// The receiver wants no more.
    Gone,
    /// With the cause, which never quotes the URL, and how long to leave the receiver alone.
    Failed(String, Duration),
}

pub(super) fn client() -> Agent {
    let name = concat!("meld/", env!("CARGO_PKG_VERSION"));
    meld_runtime::http_client().timeout_global(Some(TIMEOUT)).user_agent(name).build().into()
}

pub(super) fn post(client: &Agent, endpoint: &Endpoint, id: &str, body: &str) -> Delivery {
    let timestamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let mut request = client.post(endpoint.url.as_str()).header(CONTENT_TYPE, "application/json");
    request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
    if let Some(signature) = endpoint.signature(id, timestamp, body) {
        request = request.header("webhook-signature", signature);
    }
    let response = match request.send(body) {
        Ok(response) => response,
        Err(error) => return Delivery::Failed(cause(&error), DEFAULT_PAUSE),
    };
    let status = response.status().as_u16();
    let asked = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    let pause = match status {
        200..300 => return Delivery::Done,
        410 => return Delivery::Gone,
        429 | 502..=504 => asked.map_or(DEFAULT_PAUSE, Duration::from_secs).min(MAX_PAUSE),
        _ => Duration::ZERO,
    };
    Delivery::Failed(format!("the status was {status}"), pause)
}

fn cause(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => format!("there was no answer within {TIMEOUT:?}"),
        ureq::Error::HostNotFound => "its host is unknown".to_owned(),
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            "its certificate is not trusted, or TLS failed in another way".to_owned()
        }
        ureq::Error::Io(error) => format!("the connection failed: {}", error.kind()),
        _ => "the connection failed".to_owned(),
    }
}
