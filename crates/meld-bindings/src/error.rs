//! What can go wrong, by the exception that it becomes.

use meld_guard::ErrorKind;
use meld_syntax::{Diagnostic, Sources};

/// A failure of anything but judging, which denies instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The rules have errors.
    #[error("{message}")]
    Compile {
        /// The diagnostics, as a terminal shows them.
        message: String,
        /// The same as a JSON list.
        diagnostics: String,
    },
    /// The rules cannot be read.
    #[error("{0}")]
    Load(String),
    /// The caller asked for what cannot be done, such as a second answer.
    #[error("{0}")]
    Invalid(String),
    /// The store or the service failed, or does not take the token.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// The error for rules or settings that have these diagnostics.
    pub fn compile(sources: &Sources, diagnostics: &[Diagnostic]) -> Error {
        let rendered: Vec<String> = diagnostics.iter().map(|it| it.render(sources, false)).collect();
        let reports: Vec<_> = diagnostics.iter().map(|it| it.report(sources)).collect();
        let diagnostics = meld_json::to_string(&reports).unwrap_or_else(|_| "[]".to_owned());
        Error::Compile { message: rendered.join("\n"), diagnostics }
    }

    pub(crate) fn invalid(cause: impl ToString) -> Error {
        Error::Invalid(cause.to_string())
    }
}

impl From<meld_project::LoadError> for Error {
    fn from(error: meld_project::LoadError) -> Error {
        let help = error.help().map_or(String::new(), |help| format!("; {help}"));
        Error::Load(format!("{error}{help}"))
    }
}

impl From<meld_guard::Error> for Error {
    fn from(error: meld_guard::Error) -> Error {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::Settled | ErrorKind::InvalidEvent => Error::invalid(error),
            _ => Error::Unavailable(error.to_string()),
        }
    }
}
