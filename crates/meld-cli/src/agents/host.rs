//! The coding agents, as the command line names them.

use clap::ValueEnum;
use meld_hosts::{Claude, Codex, Copilot, Cursor, Gemini, Host, Opencode};

use crate::outcome::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum HostName {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Opencode,
    Cursor,
}

impl HostName {
    pub(super) fn host(self) -> &'static dyn Host {
        match self {
            HostName::Claude => &Claude,
            HostName::Codex => &Codex,
            HostName::Gemini => &Gemini,
            HostName::Copilot => &Copilot,
            HostName::Opencode => &Opencode,
            HostName::Cursor => &Cursor,
        }
    }
}

impl From<meld_hosts::Error> for Failure {
    fn from(error: meld_hosts::Error) -> Failure {
        error.help().into_iter().fold(Failure::new(&error), Failure::help)
    }
}
