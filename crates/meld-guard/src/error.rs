//! Why the store could not do what was asked.

use std::fmt;

use ddic_engine::printable;

/// A failure of the store, or a wish that it must turn down. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no room for another record.
    Full,
    /// The store may not be written.
    ReadOnly,
    /// Another process held the store for longer than we wait.
    Locked,
    /// The store is cut, overwritten or gone.
    Damaged,
    /// A later version of MELD wrote the store.
    TooNew,
    /// The store cannot be reached for another reason.
    Unavailable,
    /// The store's URL is not one that can be used.
    InvalidLocation,
    /// Nothing has that id or name.
    NotFound,
    /// It has been decided already.
    Settled,
    /// An archive of records cannot be written or read.
    Archive,
    /// An event names no session, or has what only the guard may supply.
    InvalidEvent,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl AsRef<str>) -> Error {
        Error { kind, message: printable(message.as_ref()).into_owned() }
    }

    /// Says what state the store `name` is in.
    pub(crate) fn of_store(kind: ErrorKind, name: &str, detail: &str) -> Error {
        let state = match kind {
            ErrorKind::Full => "is full",
            ErrorKind::ReadOnly => "is read-only",
            ErrorKind::Locked => "is locked",
            ErrorKind::Damaged => "is damaged",
            ErrorKind::TooNew => "was written by a later version",
            _ => "cannot be used",
        };
        Error::new(kind, format!("the store `{name}` {state}: {detail}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the operator can do about it.
    pub fn help(&self) -> Option<&'static str> {
        match self.kind {
            ErrorKind::Full => Some("free some space on its disk"),
            ErrorKind::ReadOnly => Some("make the store writable for this user"),
            ErrorKind::Locked => Some("end the process that holds a transaction open"),
            ErrorKind::Damaged => {
                Some("restore it from a backup, or move all of it aside to start a new store")
            }
            ErrorKind::TooNew => Some("upgrade MELD"),
            ErrorKind::InvalidLocation => Some("name a folder, or write `postgres://USER@HOST/DATABASE`"),
            ErrorKind::Unavailable
            | ErrorKind::NotFound
            | ErrorKind::Settled
            | ErrorKind::Archive
            | ErrorKind::InvalidEvent => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Error {
        Error::new(ErrorKind::Damaged, format!("the store is damaged: an entry cannot be read: {error}"))
    }
}
