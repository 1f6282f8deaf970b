//! Why the proxy stops, and why it refuses a message.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitStatus;

use meld_runtime::LoadFailure;

/// Why the proxy has stopped. None of these repeats a URL or a header's value, which may hold a secret.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error("cannot run `{}`: {}", .0.display(), .1.to_string().to_lowercase())]
    Start(PathBuf, io::Error),
    #[error("cannot wait for `{}`: {}", .0.display(), .1.to_string().to_lowercase())]
    Wait(PathBuf, io::Error),
    #[error("the server ended with {0}")]
    ServerEnded(ExitStatus),
    #[error("cannot start the proxy: {0}")]
    Setup(io::Error),
    #[error("`{0}` must be an address that starts with `http://` or `https://`, with no user or password")]
    Url(&'static str),
    #[error("write `--header-from-env HEADER=VARIABLE`, such as `Authorization=MAIL_AUTHORIZATION`")]
    HeaderOption,
    #[error("the header `{0}` cannot come from the environment, since the proxy sets it")]
    OwnHeader(String),
    #[error("the environment variable for the header `{0}` is not set, or is not one line of text")]
    HeaderValue(String),
    #[error("cannot use the system's certificates: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot listen on {}: {}", .0, .1.kind())]
    Listen(SocketAddr, io::Error),
    #[error("other machines can reach {0}, so `--public-url` must say by which address")]
    OpenWithoutUrl(SocketAddr),
    #[error("other machines can reach {0}, and `--header-from-env` would lend them your credentials")]
    OpenWithCredentials(SocketAddr),
    #[error("the server has ended the session")]
    SessionEnded,
    #[error("the server has not answered all requests")]
    Unanswered,
    #[error("cannot list the server's tools: {0}")]
    List(String),
}

/// Why a message cannot be put to the rules. It does not reach the server.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("not valid JSON: {0}")]
    NotJson(serde_json::Error),
    #[error(transparent)]
    Value(#[from] meld_json::Error),
    #[error("an object is expected")]
    NotAnObject,
    #[error("the key `{0}` must stand once, and in that spelling")]
    AmbiguousKey(&'static str),
    #[error("`{0}` must be text")]
    NotText(&'static str),
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("an id must be text or a number")]
    Id,
    #[error("the method must be spelt `{0}`")]
    MisspeltMethod(&'static str),
    #[error("a `{0}` must have an id, and must not be part of a batch")]
    UnanswerableCall(&'static str),
    #[error("`arguments` must be an object")]
    Arguments,
    #[error("the rules for `{0}` are about that method, so no tool may have its name")]
    ReservedName(&'static str),
    #[error("the path in `{0}` cannot be resolved")]
    UnresolvedPath(String),
    #[error("the header `{0}` must stand once, and agree with the body")]
    HeaderMismatch(String),
    #[error("{0}{help}", help = .0.help().map(|help| format!("; {help}")).unwrap_or_default())]
    Rules(#[from] LoadFailure),
}
