//! Where a call is made.

use std::io;
use std::path::Path;

use crate::effect::FilePath;
use crate::files::view::FileView;
use crate::text::below;

/// The project, the working folder and the part of the environment that is known.
#[derive(Clone, Debug)]
#[must_use]
pub struct Environment {
    pub(crate) root: String,
    pub(crate) cwd: String,
    pub(crate) home: Option<String>,
    pub(crate) temporary: Vec<String>,
    pub(crate) variables: Vec<(String, String)>,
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
        Ok(Environment { root, cwd, home: None, temporary: Vec::new(), variables: Vec::new() })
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
    folder.starts_with('/').then(|| FileView::at("/").resolve(folder, true)).flatten()
}
