//! Finding the rule files in a folder.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::disk::{Disk, Entry, Kind};
use crate::{LoadError, MANIFEST_NAME};

/// A rule file.
pub(crate) struct Found {
    pub(crate) entry: Entry,
    /// Its path from the folder or `meld.toml` that led to it.
    pub(crate) name: PathBuf,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) rules: Vec<Found>,
    /// Files that an editor saved as `x.meld.txt`.
    pub(crate) misnamed: Vec<PathBuf>,
    /// The real path of each folder that was listed.
    pub(crate) folders: Vec<PathBuf>,
}

/// Searches `root`, whose files are named under `name`. `own_manifest` is the real path of the
/// `meld.toml` that asked for it; any other is an error.
pub(crate) fn search(
    disk: &Disk,
    root: &Entry,
    name: &Path,
    own_manifest: Option<&Path>,
) -> Result<Findings, LoadError> {
    let mut findings = Findings::default();
    // Breadth first, so that what links make reachable twice gets its shortest name.
    let mut folders = VecDeque::from([(root.clone(), name.to_owned())]);
    let mut visited = HashSet::from([root.real.clone()]);
    while let Some((folder, folder_name)) = folders.pop_front() {
        findings.folders.push(folder.real.clone());
        for (file_name, child) in disk.list(&folder)? {
            if is_dropping(&file_name) {
                continue;
            }
            let is_manifest = file_name.eq_ignore_ascii_case(MANIFEST_NAME);
            let is_rule = ends_with(&file_name, ".meld");
            let name = folder_name.join(&file_name);
            let entry = match child {
                Ok(entry) => entry,
                // Without an extension, it may be a link to a folder of rules.
                Err(error) if is_rule || is_manifest || name.extension().is_none() => return Err(error),
                Err(LoadError::BrokenLink(_)) => continue,
                Err(error) if error.is_absent() => continue,
                Err(error) => return Err(error),
            };
            if entry.kind == Kind::Folder {
                if visited.insert(entry.real.clone()) {
                    folders.push_back((entry, name));
                }
            } else if is_rule {
                findings.rules.push(Found { entry, name });
            } else if is_manifest && own_manifest != Some(&entry.real) {
                return Err(LoadError::NestedManifest(entry.path));
            } else if ends_with(&file_name, ".meld.txt") {
                findings.misnamed.push(entry.path);
            }
        }
    }
    if findings.rules.is_empty() {
        return Err(LoadError::NoRules(root.path.clone()));
    }
    Ok(findings)
}

/// Emacs locks, macOS resource forks, and Git's own folder, where a branch may be named `x.meld`.
pub(crate) fn is_dropping(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".#") || name.starts_with(b"._") || name == b".git"
}

/// Whether `name` ends with `ending`, in any case.
pub(crate) fn ends_with(name: impl AsRef<OsStr>, ending: &str) -> bool {
    let name = name.as_ref().as_encoded_bytes();
    name.len()
        .checked_sub(ending.len())
        .is_some_and(|start| name[start..].eq_ignore_ascii_case(ending.as_bytes()))
}
