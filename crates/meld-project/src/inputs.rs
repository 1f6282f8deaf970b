//! What the loader reads. Whoever changes any of it changes the rules.

use std::path::{Path, PathBuf};

use crate::disk::{folder_of, real_path};
use crate::search::{ends_with, is_dropping};
use crate::{MANIFEST_NAME, Rules};

/// The files that some rules came from, and the places where new ones would be found.
#[derive(Clone, Default)]
pub struct Inputs {
    /// As they were reached. Overlays are among them even while they do not exist.
    pub(crate) files: Vec<PathBuf>,
    /// The real paths of the folders that were searched.
    pub(crate) folders: Vec<PathBuf>,
}

/// What is done at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// A file's content is made or replaced.
    Content,
    /// A link is made, which may lead to a folder.
    Link,
    /// It is removed.
    Removal,
}

impl Inputs {
    /// `paths` are those that gave the rules, with those of any trusted keys.
    pub fn of<'a>(rules: &Rules, paths: impl IntoIterator<Item = &'a PathBuf>) -> Inputs {
        let mut files: Vec<PathBuf> = paths.into_iter().filter(|path| !path.is_dir()).cloned().collect();
        let mut folders = Vec::new();
        if let Rules::Sources(project) = rules {
            files.extend(project.paths.values().chain(&project.overlays).cloned());
            folders.clone_from(&project.folders);
        }
        Inputs { files, folders }
    }

    /// Just these files.
    pub fn of_files(files: Vec<PathBuf>) -> Inputs {
        Inputs { files, folders: Vec::new() }
    }

    /// A file that does not really lie in `folder`, which is a real path.
    pub fn file_outside(self, folder: &Path) -> Option<PathBuf> {
        self.files.into_iter().find(|file| !real_path_when_made(file).starts_with(folder))
    }

    /// Resolves the paths, for questions about many changes.
    pub fn resolve(self) -> ResolvedInputs {
        let mut ways: Vec<PathBuf> = Vec::new();
        for file in &self.files {
            let absolute = std::path::absolute(file).unwrap_or_else(|_| file.clone());
            let links = absolute.ancestors().filter(|path| path.is_symlink());
            ways.extend(links.filter_map(|link| Some(real_path(folder_of(link)).join(link.file_name()?))));
        }
        let files = self.files.iter().map(|file| real_path_when_made(file)).collect();
        ResolvedInputs { files, ways, folders: self.folders }
    }
}

/// The real path that a file will have, once it and the folders above it are made.
fn real_path_when_made(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.file_name()) {
        (Ok(real), _) => real,
        (Err(_), Some(name)) => real_path_when_made(folder_of(path)).join(name),
        (Err(_), None) => path.to_owned(),
    }
}

/// [`Inputs`] by their real paths.
pub struct ResolvedInputs {
    files: Vec<PathBuf>,
    /// The links through which the files were reached.
    ways: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl ResolvedInputs {
    /// Whether a change at `path`, which is absolute and has no links above it, could change the rules.
    pub fn are_changed_by(&self, change: Change, path: &Path) -> bool {
        // Some file systems ignore case.
        let is_same = |known: &PathBuf| known.as_os_str().eq_ignore_ascii_case(path);
        if self.files.iter().chain(&self.ways).any(is_same) {
            return true;
        }
        // A link in the place of a missing folder could bring an overlay with it.
        if change == Change::Link && self.files.iter().any(|file| file.starts_with(path)) {
            return true;
        }
        let Some(name) = path.file_name() else { return false };
        let is_searched = self.folders.iter().any(|folder| {
            let below = path.strip_prefix(folder);
            below.is_ok_and(|below| !below.iter().any(is_dropping))
        });
        is_searched
            && (change == Change::Link
                || ends_with(name, ".meld")
                || name.eq_ignore_ascii_case(MANIFEST_NAME))
    }
}
