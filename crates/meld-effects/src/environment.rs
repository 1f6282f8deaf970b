//! Where a call is made.

use std::io;
use std::path::Path;

use crate::effect::FilePath;
use crate::files::view::FileView;
use crate::text::below;
use crate::work::Work;

/// The project, the working folder and the part of the environment that is known.
#[derive(Clone, Debug)]
#[must_use]
pub struct Environment {
    pub(crate) root: String,
    /// The same folder in the repository's other worktrees.
    pub(crate) worktrees: Vec<String>,
    pub(crate) cwd: String,
    pub(crate) home: Option<String>,
    pub(crate) temporary: Vec<String>,
    pub(crate) variables: Vec<(String, String)>,
    /// The actions of [`Work`] that the rules declare.
    pub(crate) work_actions: Vec<&'static str>,
    pub(crate) has_own_grep: bool,
    pub(crate) has_commands: bool,
}

impl Environment {
    /// One with no home, no temporary folder and no variables. `cwd` may be relative to `root`.
    ///
    /// # Errors
    /// If `root` does not exist, or either path is not UTF-8.
    pub fn new(root: &Path, cwd: &Path) -> io::Result<Environment> {
        let root = root.canonicalize()?;
        let text = |path: &Path| {
            let problem = || format!("the path `{}` is not UTF-8", path.display());
            path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other(problem()))
        };
        let (root, cwd) = (text(&root)?, text(&root.join(cwd))?);
        Ok(Environment {
            root,
            worktrees: Vec::new(),
            cwd,
            home: None,
            temporary: Vec::new(),
            variables: Vec::new(),
            work_actions: Vec::new(),
            has_own_grep: false,
            has_commands: false,
        })
    }

    /// Takes the home, the temporary folders (`$TMPDIR`, `/tmp`, `/var/tmp`) and a few settled variables from
    /// this process. Other variables stay unknown, since the agent's shell may hold other values.
    pub fn with_process_environment(mut self) -> Environment {
        for name in ["HOME", "TMPDIR", "USER", "CDPATH", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"] {
            match std::env::var(name) {
                Ok(value) if name == "HOME" => self = self.with_home(&value),
                Ok(value) if name == "TMPDIR" => {
                    self = self.with_temporary(&value).with_variable(name, &value)
                }
                Ok(value) => self = self.with_variable(name, &value),
                Err(_) if name == "TMPDIR" => self = self.with_variable(name, ""),
                Err(_) => {}
            }
        }
        self.with_temporary("/tmp").with_temporary("/var/tmp")
    }

    /// Says whether the shell has Claude Code's function `grep`, which leaves out what a `.gitignore` names.
    pub fn with_own_grep(mut self, has_own_grep: bool) -> Environment {
        self.has_own_grep = has_own_grep;
        self
    }

    /// Gives the real paths of the project in the repository's other worktrees. A path means the same in each, and the
    /// one that holds the working folder becomes the project's top.
    pub fn with_worktrees(mut self, folders: Vec<String>) -> Environment {
        self.worktrees = folders;
        let cwd = (!self.worktrees.is_empty()).then(|| self.view().resolve(".", true)).flatten();
        let top = cwd.and_then(|cwd| Some(self.top_of(&cwd)?.to_owned()));
        if let Some(index) = self.worktrees.iter().position(|folder| Some(folder) == top.as_ref()) {
            std::mem::swap(&mut self.root, &mut self.worktrees[index]);
        }
        self
    }

    /// The project's top in the worktree that holds a resolved path. One worktree may lie within another.
    #[inline]
    pub(crate) fn top_of(&self, absolute: &str) -> Option<&str> {
        let tops = self.worktrees.iter().chain([&self.root]).filter(|top| below(top, absolute).is_some());
        tops.max_by_key(|top| top.len()).map(String::as_str)
    }

    /// The real path of the project's top.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// Has calls give those effects on [`Work`] whose actions are declared.
    pub fn with_work(mut self, is_declared: impl Fn(&str) -> bool) -> Environment {
        self.work_actions = Work::ACTIONS.into_iter().filter(|action| is_declared(action)).collect();
        self
    }

    /// Has calls give `command` and `runSql`, if both are declared. One alone may be the name of some tool.
    pub fn with_commands(mut self, is_declared: impl Fn(&str) -> bool) -> Environment {
        self.has_commands = is_declared("command") && is_declared("runSql");
        self
    }

    /// Sets the folder that `~` and `$HOME` stand for.
    fn with_home(mut self, folder: &str) -> Environment {
        self.home = real_folder(folder);
        self.with_variable("HOME", folder)
    }

    /// Adds a temporary folder. `mktemp` is taken to use the first.
    fn with_temporary(mut self, folder: &str) -> Environment {
        self.temporary.extend(real_folder(folder).filter(|folder| folder != "/"));
        self
    }

    /// Adds a variable whose value in the agent's shell is certain.
    fn with_variable(mut self, name: &str, value: &str) -> Environment {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// The files as they are before the call, seen from its working folder.
    pub(crate) fn view(&self) -> FileView {
        let cwd = self.cwd.trim_end_matches("/.").trim_end_matches('/');
        FileView::at(if cwd.is_empty() { "/" } else { cwd })
    }

    #[inline]
    pub(crate) fn locate<'a>(&self, absolute: &'a str) -> FilePath<'a> {
        if let Some(text) = self.top_of(absolute).and_then(|top| below(top, absolute)) {
            let text = if text.is_empty() { "." } else { text };
            return FilePath { text, absolute, outside: false, temporary: false, whole_worktree: false };
        }
        // A home that lies in a temporary folder, as in some containers, is still no scratch space.
        let home = self.home.as_deref().filter(|home| below(home, absolute).is_some());
        let temporary = self.temporary.iter().any(|folder| {
            below(folder, absolute).is_some() && home.is_none_or(|home| home.len() <= folder.len())
        });
        FilePath { text: absolute, absolute, outside: true, temporary, whole_worktree: false }
    }
}

fn real_folder(folder: &str) -> Option<String> {
    folder.starts_with('/').then(|| FileView::at("/").resolve(folder, true)).flatten()
}
