//! Why nothing was imported.

use std::io;
use std::path::PathBuf;

/// Why nothing was imported. Its text may quote a server, so it must be escaped before it is shown.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The list of tools or the OpenAPI document is faulty, or past a limit.
    #[error("{0}")]
    Input(String),
    /// The server did not give its tools.
    #[error("the server {0}")]
    Server(String),
    /// The rule file or the lock file cannot be read or written.
    #[error("cannot {0} `{path}`: {cause}", path = .1.display(), cause = .2.to_string().to_lowercase())]
    File(&'static str, PathBuf, io::Error),
    /// The lock file is damaged.
    #[error("cannot use `{path}`: {1}", path = .0.display())]
    Lock(PathBuf, String),
    /// The rule file was written for another server or document, it seems.
    #[error("none of the tools that `{path}` was written for is among these", path = .0.display())]
    OtherTools(PathBuf),
    /// The rules are faulty as they are, or would be after the import.
    #[error("{0}")]
    Rules(String),
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Error {
        Error::Input(message.into())
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            Error::Lock(..) => Some("restore it, or delete it and import again, which holds every tool"),
            Error::OtherTools(_) => {
                Some("each server or document needs a rule file of its own; name one with `-o`")
            }
            Error::Rules(_) => Some("nothing was written"),
            _ => None,
        }
    }
}

/// The start of a text from outside, short enough to quote in a message.
pub(crate) fn abridged(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
