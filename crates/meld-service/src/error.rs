//! Why the service cannot start, or cannot take up an edit.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use meld_runtime::LoadFailure;

/// It displays as one line, which never quotes a token or a key.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error(transparent)]
    Rules(#[from] LoadFailure),
    #[error(transparent)]
    Store(#[from] meld_guard::Error),
    #[error("{place}: the proxy sees no host spelled like `{written}`")]
    MisspeltHost { place: String, written: String, meant: Option<String> },
    #[error("the tokens in `{}` cannot be used: {cause}", path.display())]
    Tokens { path: PathBuf, cause: String },
    #[error("the webhooks in `{}` cannot be used: {cause}", path.display())]
    Webhooks { path: PathBuf, cause: String },
    #[error("a token is for an agent, a gateway or an approver")]
    TokenForAnyone,
    #[error("there is no randomness: {0}")]
    Randomness(getrandom::Error),
    #[error("`{}` cannot be used for TLS: {cause}", path.display())]
    Tls { path: PathBuf, cause: String },
    #[error("`{0}` is not a loopback address, and no tokens are set")]
    OpenWithoutTokens(SocketAddr),
    #[error("cannot listen on `{0}`: {1}")]
    Listen(SocketAddr, io::ErrorKind),
    #[error("cannot start: {0}")]
    Start(io::ErrorKind),
    #[error("there was an internal fault")]
    Internal,
}

impl Error {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Error::Rules(error) => error.help()?,
            Error::Store(error) => error.help()?,
            Error::MisspeltHost { meant: Some(host), .. } => return Some(format!("write `{host}`")),
            Error::MisspeltHost { .. } => {
                "write hosts in lower case and ASCII (`xn--`), with no scheme, port, mask or last dot"
            }
            Error::OpenWithoutTokens(_) => {
                "make some with `meldc token`, and name their file with `--tokens`"
            }
            _ => return None,
        };
        Some(help.to_owned())
    }

    /// The message and the help, on one line.
    pub(crate) fn in_full(&self) -> String {
        self.help().map_or_else(|| self.to_string(), |help| format!("{self}; {help}"))
    }
}
