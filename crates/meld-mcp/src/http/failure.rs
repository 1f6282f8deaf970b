//! Why a remote server has given no answer.

use hyper::StatusCode;
use serde_json::value::RawValue;

use crate::message::{self, INTERNAL_ERROR, Id};

/// None of these repeats the URL or a header, which may hold a secret.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the server cannot be reached: {0}")]
    Unreachable(String),
    #[error(
        "the server wants other credentials (HTTP {0}); the operator gives them with `--header-from-env`"
    )]
    Unauthorised(StatusCode),
    #[error("the server redirects (HTTP {0}), which is never followed; the operator must correct `--url`")]
    Redirect(StatusCode),
    #[error("the server has ended the session")]
    SessionEnded,
    /// With the JSON-RPC error in its body, if there is one.
    #[error("the server answered with HTTP {0}")]
    Status(StatusCode, Option<Box<RawValue>>),
    #[error("the server's answer is not MCP")]
    NotMcp,
    #[error("the server's answer is over 64 MiB")]
    TooLarge,
    #[error("the connection to the server ended before it answered")]
    Broken,
}

impl Failure {
    pub(super) fn may_have_run(&self) -> bool {
        !matches!(self, Failure::Unreachable(_) | Failure::Unauthorised(_))
    }

    /// The JSON-RPC error that tells the client.
    pub(super) fn answer(&self, id: Option<&Id>) -> String {
        let outcome = if self.may_have_run() { "the call may have run" } else { "the call has not run" };
        message::error(id, (INTERNAL_ERROR, &format!("{self}; {outcome}")))
    }
}
