//! What a tool call does, in the words that rules use.

use std::fmt;

use ddic_engine::{Request, Value};

use crate::work::Work;

/// One thing that a call may do. `None` stands for what cannot be known, and becomes null in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'a> {
    /// `(read path)`, `(write path)`, `(delete path)` or `(discardChanges path)`.
    File(Access, Option<FilePath<'a>>),
    /// `(run program args)`.
    Run {
        /// The program's name, without its folder.
        program: Option<&'a str>,
        /// Its arguments, after expansion.
        args: &'a [Option<&'a str>],
    },
    /// `(command program words options)`.
    Command {
        /// The program's usual name.
        program: &'a str,
        /// The arguments that are no options, in one way of reading them, and then an empty text.
        words: &'a [Option<&'a str>],
        /// Each option alone, and again as `option=value` if it has one.
        options: &'a [Option<&'a str>],
    },
    /// `(runSql verb object name)`, as in `drop table orders`.
    Sql(Option<[&'a str; 3]>),
    /// `(gitPush remote branch)` or `(forcePush remote branch)`.
    Push {
        /// The remote's name or address.
        remote: Option<&'a str>,
        /// The branch that changes on the remote, without `refs/heads/`.
        branch: Option<&'a str>,
        /// Whether history there may be overwritten.
        force: bool,
        /// Whether that is only so while the remote is as it was last seen.
        lease: bool,
        /// Whether it may be removed from the remote.
        deletes: bool,
    },
    /// `(connect host)`, with the host in lower case and without a port.
    Connect(Option<&'a str>),
    /// One that only [`placed_effects`](crate::Environment::placed_effects) gives, after all others.
    Work(Work<'a>),
}

/// What is done to a file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Its content is read.
    Read,
    /// It is made or changed.
    Write,
    /// It is made a link. To the rules that is a write.
    Link,
    /// It is removed.
    Delete,
    /// Git throws away its uncommitted changes.
    DiscardChanges,
}

/// A path with no links, `.` or `..` left in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilePath<'a> {
    /// The path that rules see: relative to the project's root (itself `.`) inside it, and otherwise absolute.
    pub text: &'a str,
    /// The absolute path.
    pub absolute: &'a str,
    /// Whether it lies outside the project.
    pub outside: bool,
    /// Whether it lies outside the project and in a temporary folder.
    pub temporary: bool,
    /// Whether it goes with the whole of a linked worktree.
    pub whole_worktree: bool,
}

impl FilePath<'_> {
    /// Whether something is there before the call. `None` if that cannot be told.
    pub fn exists(&self) -> Option<bool> {
        match std::fs::symlink_metadata(self.absolute) {
            Ok(_) => Some(true),
            Err(error) => (error.kind() == std::io::ErrorKind::NotFound).then_some(false),
        }
    }
}

impl<'a> Effect<'a> {
    /// The name of the action.
    pub fn action(&self) -> &'static str {
        match self {
            Effect::File(Access::Read, _) => "read",
            Effect::File(Access::Write | Access::Link, _) => "write",
            Effect::File(Access::Delete, _) => "delete",
            Effect::File(Access::DiscardChanges, _) => "discardChanges",
            Effect::Run { .. } => "run",
            Effect::Command { .. } => "command",
            Effect::Sql(_) => "runSql",
            Effect::Push { force: false, .. } => "gitPush",
            Effect::Push { force: true, .. } => "forcePush",
            Effect::Connect(_) => "connect",
            Effect::Work(work) => work.action(),
        }
    }

    /// The request for it. An effect on a path has the context keys `outside` and `temporary`, which are
    /// null when the path is.
    #[inline(always)]
    pub fn request(&self, agent: &'a str) -> Request<'a> {
        let request = Request::new(agent, self.action());
        match *self {
            Effect::File(Access::Delete, Some(path)) if path.whole_worktree => request
                .arg(path.text)
                .context("outside", path.outside)
                .context("temporary", path.temporary)
                .context("wholeWorktree", true),
            Effect::File(_, path) => request
                .arg(path.map(|path| path.text))
                .context("outside", path.map(|path| path.outside))
                .context("temporary", path.map(|path| path.temporary)),
            Effect::Run { program, args } => request.arg(program).arg(Value::from(args.to_vec())),
            Effect::Push { remote, branch, lease, deletes, .. } => {
                let marks = [("lease", lease), ("deletes", deletes)].into_iter().filter(|(_, holds)| *holds);
                marks.fold(request.arg(remote).arg(branch), |request, (key, _)| request.context(key, true))
            }
            Effect::Work(work) => work.fill(request),
            Effect::Command { program, words, options } => {
                request.arg(program).arg(Value::from(words.to_vec())).arg(Value::from(options.to_vec()))
            }
            Effect::Sql(parts) => {
                (0..3).fold(request, |request, at| request.arg(parts.map(|parts| parts[at])))
            }
            Effect::Connect(host) => request.arg(host),
        }
    }
}

/// Writes the effect as an action in MELD, such as `(write src/a.rs)`.
impl fmt::Display for Effect<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "({}", self.action())?;
        self.request("").arguments().iter().try_for_each(|value| write!(formatter, " {value}"))?;
        formatter.write_str(")")
    }
}
