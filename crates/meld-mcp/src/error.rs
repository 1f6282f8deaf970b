//! Why the proxy stops, and why it refuses a message.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use meld_runtime::LoadFailure;

/// Why the proxy has stopped.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error("cannot run `{}`: {}", .0.display(), .1.to_string().to_lowercase())]
    Start(PathBuf, io::Error),
    #[error("cannot wait for `{}`: {}", .0.display(), .1.to_string().to_lowercase())]
    Wait(PathBuf, io::Error),
    #[error("the server ended with {0}")]
    ServerEnded(ExitStatus),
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
    #[error("the method must be spelt `tools/call`")]
    MisspeltMethod,
    #[error("a `tools/call` must have an id, and must not be part of a batch")]
    UnanswerableCall,
    #[error("`arguments` must be an object")]
    Arguments,
    #[error("the path in `{0}` cannot be resolved")]
    UnresolvedPath(String),
    #[error("{0}{help}", help = .0.help().map(|help| format!("; {help}")).unwrap_or_default())]
    Rules(#[from] LoadFailure),
}
