//! Why a call cannot be judged, or a hook cannot be installed.

use std::io;
use std::path::PathBuf;

use meld_project::LoadError;
use meld_runtime::LoadFailure;

/// For a call, each of these is a denial.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error(transparent)]
    Rules(#[from] LoadFailure),
    #[error("cannot read `{}`: {}", .0.display(), .1.to_string().to_lowercase())]
    Unreadable(PathBuf, io::Error),
    #[error("the hook's input cannot be read: {0}")]
    Input(serde_json::Error),
    #[error(transparent)]
    Json(#[from] meld_json::Error),
    #[error(transparent)]
    Store(#[from] meld_guard::Error),
    #[error("`{key}` of `{tool}` is not text")]
    NotText { tool: String, key: &'static str },
    #[error("`{tool}` has no `{key}`")]
    MissingArgument { tool: String, key: &'static str },
    #[error("the setting `mcp.paths` must give, by tool and argument, `read`, `write`, `edit` or `delete`")]
    McpPaths,
    #[error("{0}")]
    TooMuch(meld_effects::Limit),
    #[error("the path of the project, or of `meldc`, is not UTF-8")]
    PathNotText,
    #[error("`{}` {}", .0.display(), .1)]
    Settings(PathBuf, String),
}

impl Error {
    /// What can be done about it.
    pub fn help(&self) -> Option<&str> {
        match self {
            Error::Rules(error) => error.help(),
            Error::TooMuch(_) => Some("do it in smaller steps"),
            _ => None,
        }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        Error::Rules(error.into())
    }
}
