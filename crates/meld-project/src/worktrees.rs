//! The same folder in each of a repository's worktrees. This reads git's files, and never runs git.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::MANIFEST_NAME;

/// A file that holds one path is no longer.
const MAX_BYTES: u64 = 8 << 10;

/// A folder within a git repository.
pub struct Checkout {
    /// The top of the worktree that holds it.
    top: PathBuf,
    /// Its path from there.
    inner: PathBuf,
    /// The git folder that all worktrees share.
    common: PathBuf,
}

impl Checkout {
    /// `folder` is a real path. `None` outside a repository, and in a worktree that its repository does not list.
    pub fn around(folder: &Path) -> Option<Checkout> {
        let top = Checkout::top_of(folder)?;
        let marker = top.join(".git");
        let common = if marker.is_dir() { marker } else { common_folder(top)? };
        Some(Checkout { top: top.to_owned(), inner: folder.strip_prefix(top).ok()?.to_owned(), common })
    }

    /// The nearest folder at or above `folder` that has a `.git`.
    pub fn top_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|above| above.join(".git").exists())
    }

    fn main_top(&self) -> Option<&Path> {
        self.common.parent().filter(|_| self.common.ends_with(".git"))
    }

    fn within(&self, top: &Path) -> PathBuf {
        top.components().chain(self.inner.components()).collect()
    }

    /// The folder in the main worktree; or, where the repository is bare, in the repository. It need not exist.
    pub(crate) fn shared_folder(&self) -> PathBuf {
        self.within(self.main_top().unwrap_or(&self.common))
    }

    /// The folder in each of the other worktrees.
    pub fn others(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        let linked = entries.filter_map(|entry| linked_top(&entry.path()));
        let tops = linked.chain(self.main_top().map(Path::to_owned));
        tops.filter(|top| *top != self.top).map(|top| self.within(&top)).collect()
    }
}

/// The `meld.toml` that rules the real path `folder`: that of the main worktree, if there is one in the same place. So
/// an old branch in a worktree does not bring its old rules.
pub fn ruling_manifest(folder: &Path) -> PathBuf {
    let shared = Checkout::around(folder).map(|checkout| checkout.shared_folder().join(MANIFEST_NAME));
    shared.filter(|it| it.symlink_metadata().is_ok()).unwrap_or_else(|| folder.join(MANIFEST_NAME))
}

/// Anyone can write a `.git` file, so the repository must point back to it.
fn common_folder(top: &Path) -> Option<PathBuf> {
    let marker = top.join(".git");
    let own = read_path(&marker, "gitdir: ")?.canonicalize().ok()?;
    let list = own.parent().filter(|list| list.ends_with("worktrees"))?;
    (read_path(&own.join("gitdir"), "")? == marker).then_some(list.parent()?.to_owned())
}

/// The worktree for an entry of the repository's list. It must point back, since git goes on listing one that was
/// deleted, and a list that came in an archive may name any folder.
fn linked_top(entry: &Path) -> Option<PathBuf> {
    let marker = read_path(&entry.join("gitdir"), "").filter(|marker| marker.ends_with(".git"))?;
    (read_path(&marker, "gitdir: ")? == entry).then_some(marker.parent()?.to_owned())
}

/// The path that a file holds after `prefix`. A relative one starts beside the file. Links are not followed, since git
/// writes real paths.
fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    // Opening a pipe would wait for its writer.
    if !file.is_file() {
        return None;
    }
    let mut text = String::new();
    File::open(file).ok()?.take(MAX_BYTES).read_to_string(&mut text).ok()?;
    let mut path = PathBuf::new();
    for part in file.parent()?.join(text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n'])).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    Some(path)
}
