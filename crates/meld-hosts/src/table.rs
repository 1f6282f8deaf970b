//! The words in which a host's tool table says what each tool does.

use meld_effects::Call;

use crate::error::Error;
use crate::tool::Tool;

/// Each row has the names of some tools, and what they do.
pub type ToolTable = &'static [(&'static [&'static str], Does)];

/// The arguments that may hold a value. Those that a call has all count.
pub(crate) type Keys = &'static [&'static str];

/// Is shown each thing that a tool is asked to do.
pub(crate) type Visit<'v> = dyn FnMut(Call<'_>) -> Result<(), Error> + 'v;

/// What a tool does. One that is in no table is an action of its own name.
#[derive(Clone, Copy)]
pub enum Does {
    /// Runs the shell text, or the list of words, in `command` or `cmd`.
    Shell,
    /// Runs text in a language that is not parsed.
    PowerShell,
    /// Reads a file.
    Read(Keys),
    /// Makes a file, or replaces all of it.
    Write(Keys),
    /// Changes a part of a file.
    Edit(Keys),
    /// Removes a file or a folder.
    Delete(Keys),
    /// Applies a patch in the format of Codex.
    Patch(Keys),
    /// Fetches a URL.
    Fetch(Keys),
    /// Has a search engine look something up.
    WebSearch,
    /// What the function shows. If that is nothing, the tool is an action of its own name.
    Other(Kind, fn(&Tool<'_>, &mut Visit<'_>) -> Result<(), Error>),
}

/// The kinds of tool whose ends a host tells in different ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It runs a command.
    Shell,
    /// The host itself reads or changes files.
    Files,
    /// An MCP server has it.
    Mcp,
    /// Any other.
    Other,
}

impl Does {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Does::Shell | Does::PowerShell => Kind::Shell,
            Does::Read(_) | Does::Write(_) | Does::Edit(_) | Does::Delete(_) | Does::Patch(_) => Kind::Files,
            Does::Fetch(_) | Does::WebSearch => Kind::Other,
            Does::Other(kind, _) => kind,
        }
    }
}
