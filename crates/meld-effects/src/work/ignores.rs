//! Git's rules for what it ignores.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::disk::read_text;
use crate::text::join;

/// The patterns in force in one folder: those of one file, and then those that yield to them.
#[derive(Clone, Default)]
pub(super) struct Ignores(Option<Rc<(Gitignore, Ignores)>>);

impl Ignores {
    /// What holds throughout a working tree, before any `.gitignore`.
    pub(super) fn of_repository(repository: &git2::Repository, top: &str) -> Ignores {
        let usual = || {
            let variable = |name: &str| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
            let folder = variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")?.join(".config")));
            Some(folder?.join("git/ignore"))
        };
        let configured = repository.config().and_then(|config| config.get_path("core.excludesfile"));
        let files =
            configured.ok().or_else(usual).into_iter().chain([repository.commondir().join("info/exclude")]);
        files.fold(Ignores::default(), |outer, file| {
            outer.with(top, &Path::new(top).join(file).to_string_lossy())
        })
    }

    pub(super) fn within(&self, folder: &str) -> Ignores {
        let file = join(folder, ".gitignore");
        // Git does not follow a link here.
        if Path::new(&file).is_symlink() { self.clone() } else { self.with(folder, &file) }
    }

    fn with(&self, folder: &str, file: &str) -> Ignores {
        let Some(text) = read_text(file) else { return self.clone() };
        let mut builder = GitignoreBuilder::new(folder);
        for line in text.lines() {
            // To git, braces are plain characters; and it skips a pattern that is not valid.
            let _ = builder.add_line(None, &line.replace('{', "\\{").replace('}', "\\}"));
        }
        // If a file's exceptions were lost, more would count as ignored.
        builder.build().map_or(Ignores::default(), |own| Ignores(Some(Rc::new((own, self.clone())))))
    }

    /// For a path directly in the folder.
    pub(super) fn has(&self, path: &str, is_folder: bool) -> bool {
        let files = std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref());
        let mut answers = files.map(|(own, _)| own.matched(path, is_folder));
        answers.find(|answer| !answer.is_none()).is_some_and(|answer| answer.is_ignore())
    }
}
