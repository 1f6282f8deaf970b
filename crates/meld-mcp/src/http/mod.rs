//! The Streamable HTTP transport, in the revisions with sessions (2025) and without (2026).
//!
//! `bridge` is the server's client on behalf of one on standard input and output. `listener` relays the requests
//! of HTTP clients.

mod address;
mod bridge;
mod events;
mod failure;
mod link;
mod listener;
mod metadata;
mod mirrors;
mod relay;
mod remote;
mod reply;
mod routing;
mod sessions;
mod tools;

use hyper::header::HeaderName;
use tokio::runtime::Builder;

pub use self::bridge::serve_remote;
pub use self::listener::listen;
pub use self::remote::Remote;
pub use self::tools::list_tools;
use crate::error::Error;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

/// Of one message from the server.
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// Runs `work`, and then waits for no thread, since one may be reading standard input.
fn run<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(Error::Setup)?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

/// Runs `work` on a thread that may block. A panic there is one here.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Whether a message's `Content-Type` is `wanted`, with any parameters.
fn has_type(headers: &hyper::HeaderMap, wanted: &str) -> bool {
    let given = headers.get(hyper::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    given
        .and_then(|given| given.parse::<mime::Mime>().ok())
        .is_some_and(|given| given.essence_str() == wanted)
}
