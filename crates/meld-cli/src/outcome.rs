//! How a command ends.

use std::fmt::Display;
use std::io;
use std::path::Path;

use ddic_engine::{Decision, printable};
use meld_project::LoadError;

use crate::output::print_error;

/// What a command returns. A [`Failure`] ends the process with [`Status::Failed`].
pub(crate) type Outcome = Result<Status, Failure>;

/// An exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Done, clean or permitted.
    Yes = 0,
    /// Faults were found, or the request is forbidden.
    No = 1,
    /// The command could not do its job.
    Failed = 2,
    /// The request is undecidable.
    Undecidable = 3,
}

impl Status {
    pub(crate) fn yes_if(holds: bool) -> Status {
        if holds { Status::Yes } else { Status::No }
    }
}

impl From<Decision> for Status {
    fn from(decision: Decision) -> Status {
        match decision {
            Decision::Permitted => Status::Yes,
            Decision::Forbidden => Status::No,
            Decision::Undecidable => Status::Undecidable,
        }
    }
}

/// Why a command could not do its job. Its texts are escaped when they are shown.
#[derive(Debug)]
pub(crate) struct Failure {
    /// Empty when there is nothing to say.
    message: String,
    help: Option<String>,
}

impl Failure {
    pub(crate) fn new(message: impl Display) -> Failure {
        Failure { message: message.to_string(), help: None }
    }

    /// For `map_err`: ``cannot VERB `PATH`: cause``.
    pub(crate) fn cannot(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Failure {
        move |error| {
            Failure::new(format!("cannot {verb} `{}`: {}", path.display(), error.to_string().to_lowercase()))
        }
    }

    /// For `map_err` on a write to standard output. A reader that has left needs no message, but the
    /// status still says that the answer was not delivered.
    pub(crate) fn output(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::new(""),
            _ => Failure::new(format!("cannot write the output: {}", error.to_string().to_lowercase())),
        }
    }

    #[must_use]
    pub(crate) fn help(self, help: impl Into<String>) -> Failure {
        Failure { help: Some(help.into()), ..self }
    }

    /// Writes it to standard error.
    pub(crate) fn report(&self) {
        if !self.message.is_empty() {
            let help = self.help.as_ref().map(|help| format!("help: {}\n", printable(help)));
            print_error(&format!("error: {}\n{}", printable(&self.message), help.unwrap_or_default()));
        }
    }
}

/// On one line.
impl Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&printable(&self.message))?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {}", printable(help)))
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        Failure { message: error.to_string(), help: error.help().map(str::to_owned) }
    }
}
