//! Where a call is made, and the ways in.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use crate::files::View;
use crate::limit::Stop;
use crate::shell::Shell;
use crate::text::{UNKNOWN, below};
use crate::tracer::Tracer;
use crate::{Access, Effect, FilePath, Limit, Search};

/// What an agent asks a tool to do. Paths may be relative to the place's working folder, or start with `~/`.
#[derive(Clone, Copy, Debug)]
pub enum Call<'a> {
    /// Run shell text.
    Shell(&'a str),
    /// Run a program, given with its arguments, with no shell.
    Program(&'a [String]),
    /// Read one file.
    Read(&'a str),
    /// Make or change one file.
    Write(&'a str),
    /// Remove a file, or a folder with what it holds.
    Delete(&'a str),
    /// Search a file or a tree.
    Search(&'a Search),
    /// Apply a patch in the format of Codex's `apply_patch`.
    Patch(&'a str),
    /// Fetch a URL.
    Fetch(&'a str),
}

/// The project, the working folder and the part of the environment that is known.
#[derive(Clone, Debug)]
#[must_use]
pub struct Place {
    pub(crate) root: String,
    pub(crate) cwd: String,
    pub(crate) home: Option<String>,
    pub(crate) temporary: Vec<String>,
    pub(crate) variables: Vec<(String, String)>,
}

impl Place {
    /// A place with no home, no temporary folder and no variables. `cwd` may be relative to `root`.
    ///
    /// # Errors
    /// If `root` does not exist, or either path is not UTF-8.
    pub fn new(root: &Path, cwd: &Path) -> io::Result<Place> {
        let root = root.canonicalize()?;
        let text = |path: &Path| {
            let problem = || format!("the path `{}` is not UTF-8", path.display());
            path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other(problem()))
        };
        let (root, cwd) = (text(&root)?, text(&root.join(cwd))?);
        Ok(Place { root, cwd, home: None, temporary: Vec::new(), variables: Vec::new() })
    }

    /// Takes the home, the temporary folders (`$TMPDIR`, `/tmp`, `/var/tmp`) and a few settled variables from
    /// this process. Other variables stay unknown, since the agent's shell may hold other values.
    pub fn with_process_environment(mut self) -> Place {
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

    /// Sets the folder that `~` and `$HOME` stand for.
    fn with_home(mut self, folder: &str) -> Place {
        self.home = real_folder(folder);
        self.with_variable("HOME", folder)
    }

    /// Adds a temporary folder. `mktemp` is taken to use the first.
    fn with_temporary(mut self, folder: &str) -> Place {
        self.temporary.extend(real_folder(folder).filter(|folder| folder != "/"));
        self
    }

    /// Adds a variable whose value in the agent's shell is certain.
    fn with_variable(mut self, name: &str, value: &str) -> Place {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Hands each effect of a call to `sink`, until that breaks. An effect may come more than once.
    ///
    /// Shell text that cannot be parsed is a run of an unknown program.
    ///
    /// # Errors
    /// If the call is past a limit. The effects given so far are then not all of them.
    pub fn effects(
        &self,
        call: Call<'_>,
        sink: &mut dyn FnMut(&Effect<'_>) -> ControlFlow<()>,
    ) -> Result<(), Limit> {
        let mut tracer = Tracer::new(self, sink);
        let mut view = View::new(self);
        let result = match call {
            Call::Shell(text) => tracer.script(Shell::new(self), text, UNKNOWN).map(drop),
            Call::Program(words) => tracer.program(&mut Shell::new(self), words, UNKNOWN).map(drop),
            Call::Read(path) => tracer.file(&view, Access::Read, &self.expand_home(path)),
            Call::Write(path) => tracer.file(&view, Access::Write, &self.expand_home(path)),
            Call::Delete(path) => tracer.remove(&mut view, &self.expand_home(path)),
            Call::Search(search) => tracer.search(&view, &self.expand_home(&search.path), search, &[]),
            Call::Patch(text) => tracer.codex_patch(&view, text),
            Call::Fetch(url) => tracer.fetch(&view, url),
        };
        match result {
            Ok(()) | Err(Stop::Enough) => Ok(()),
            Err(Stop::Limit(limit)) => Err(limit),
        }
    }

    /// The names under which the rules see a path: where it leads, and then the link by which it is reached, if
    /// that counts too. `None` is a path that cannot be resolved.
    pub fn names_of(&self, path: &str) -> Vec<Option<String>> {
        let mut names = Vec::new();
        let _ = self.effects(Call::Read(path), &mut |effect| {
            if let Effect::File(_, path) = effect {
                names.push(path.map(|path| path.text.to_owned()));
            }
            ControlFlow::Continue(())
        });
        names
    }

    fn expand_home(&self, path: &str) -> String {
        match (below("~", path), &self.home) {
            (Some(rest), Some(home)) => format!("{home}/{rest}"),
            (Some(_), None) => crate::text::GAP.into(),
            (None, _) => path.to_owned(),
        }
    }

    #[inline]
    pub(crate) fn locate<'a>(&self, absolute: &'a str) -> FilePath<'a> {
        if let Some(text) = below(&self.root, absolute) {
            let text = if text.is_empty() { "." } else { text };
            return FilePath { text, absolute, outside: false, temporary: false };
        }
        // A home that lies in a temporary folder, as in some containers, is still no scratch space.
        let home = self.home.as_deref().filter(|home| below(home, absolute).is_some());
        let temporary = self.temporary.iter().any(|folder| {
            below(folder, absolute).is_some() && home.is_none_or(|home| home.len() <= folder.len())
        });
        FilePath { text: absolute, absolute, outside: true, temporary }
    }
}

fn real_folder(folder: &str) -> Option<String> {
    folder.starts_with('/').then(|| View::at("/").resolve(folder, true)).flatten()
}
