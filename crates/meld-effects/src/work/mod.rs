//! What a call does to work that is saved nowhere else.
//!
//! While a call is followed, the [`ledger`] notes what it destroys, makes and moves. These effects are given last, and
//! only to rules that declare them. Git's state is read for what is destroyed, and for nothing else.

pub(crate) mod git;
mod ignores;
pub(crate) mod ledger;
mod report;
pub(crate) mod saved;
mod vast;

use ddic_engine::Request;

use crate::effect::FilePath;

/// An effect on work that may be saved nowhere else.
///
/// The last three name files by their absolute paths, since worktrees have other files under the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work<'a> {
    /// `(destroyFile path)`: what the file holds now is gone afterwards.
    Destroy(FilePath<'a>, Way, FileState),
    /// `(dropCommits name)`: a branch, tag, stash or reflog no longer leads to its commits.
    Drop {
        /// As the command has it.
        name: Option<&'a str>,
        /// Whether nothing else leads to some of them.
        unsaved: Option<bool>,
        /// Whether the repository lies outside the project and in a temporary folder.
        temporary: bool,
    },
    /// `(wipeFolder path)`: all is changed in a folder such as `/` or the home folder.
    Wipe(FilePath<'a>),
    /// `(makeFile file)`: a path is written at which there was nothing.
    Make(&'a str),
    /// `(relocateFile from to)`. `from` is null where `to` may still hold what it held.
    Relocate(Option<&'a str>, Option<&'a str>),
    /// `(viewFile file)`: the agent gets to see what a file holds.
    View(&'a str),
}

/// How a file is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// It is removed.
    Delete,
    /// A command writes something else in its place.
    Overwrite,
    /// Git throws its changes away.
    Discard,
    /// A file tool gives it a whole new text.
    Replace,
}

/// How a file stands with git. `None` is what cannot be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileState {
    /// The last commit has a file at this path.
    pub committed: Option<bool>,
    /// It is not committed, and git ignores it.
    pub ignored: Option<bool>,
    /// It is not ignored, and the last commit does not have what it holds.
    pub unsaved: Option<bool>,
}

impl<'a> Work<'a> {
    pub(crate) const ACTIONS: [&'static str; 6] =
        ["destroyFile", "dropCommits", "wipeFolder", "makeFile", "relocateFile", "viewFile"];

    /// Whether an action only tells the history more of another effect.
    pub fn is_note(action: &str) -> bool {
        Work::ACTIONS[3..].contains(&action)
    }

    pub(crate) fn action(&self) -> &'static str {
        match self {
            Work::Destroy(..) => "destroyFile",
            Work::Drop { .. } => "dropCommits",
            Work::Wipe(_) => "wipeFolder",
            Work::Make(_) => "makeFile",
            Work::Relocate(..) => "relocateFile",
            Work::View(_) => "viewFile",
        }
    }

    pub(crate) fn fill(self, request: Request<'a>) -> Request<'a> {
        match self {
            Work::Destroy(path, way, state) => request
                .arg(path.text)
                .context("outside", path.outside)
                .context("temporary", path.temporary)
                .context("file", path.absolute)
                .context("by", way.name())
                .context("committed", state.committed)
                .context("ignored", state.ignored)
                .context("unsaved", state.unsaved),
            Work::Drop { name, unsaved, temporary } => {
                request.arg(name).context("temporary", temporary).context("unsaved", unsaved)
            }
            Work::Wipe(path) => request.arg(path.text),
            Work::Make(file) | Work::View(file) => request.arg(file),
            Work::Relocate(from, to) => request.arg(from).arg(to),
        }
    }
}

impl Way {
    fn name(self) -> &'static str {
        match self {
            Way::Delete => "delete",
            Way::Overwrite => "overwrite",
            Way::Discard => "discard",
            Way::Replace => "replace",
        }
    }
}
