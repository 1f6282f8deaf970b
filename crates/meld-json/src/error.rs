//! Why JSON could not be read.

use std::fmt;

use ddic_engine::printable;

use crate::MAX_BYTES;

/// Why a text is not a request, a plan or a value. It displays as one line that is safe for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error that a caller found, to be answered like those found here.
    pub fn new(message: impl AsRef<str>) -> Error {
        Error(printable(message.as_ref()).into_owned())
    }

    /// The error for input over [`MAX_BYTES`], for a caller that stopped reading at the limit.
    pub fn too_large() -> Error {
        Error(format!("the JSON is larger than {} MiB", MAX_BYTES >> 20))
    }

    pub(crate) fn from_parser(error: &serde_json::Error) -> Error {
        if error.is_data() {
            Error::new(error.to_string())
        } else {
            Error::new(format!("not valid JSON: {error}"))
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The user's text, cut to a length that suits a message.
pub(crate) fn shown(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
