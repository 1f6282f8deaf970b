//! Where the guard keeps its store for some rules.

use std::path::{Path, PathBuf};

use crate::{Checkout, LoadError, nearest_manifest};

const STORE_FOLDER: &str = ".meld";

/// The folder `.meld` beside the `meld.toml` that the rules at `paths` lie under, or else beside the first of
/// them. With no paths, it is the nearest one to the current folder. All worktrees of a git repository share that of
/// the main one.
///
/// # Errors
///
/// When the first path does not exist.
pub fn store_folder(paths: &[PathBuf]) -> Result<PathBuf, LoadError> {
    let folder = project_folder(paths)?;
    Ok(Checkout::around(&folder).map_or(folder, |checkout| checkout.shared_folder()).join(STORE_FOLDER))
}

/// The real path of the project that the rules at `paths` belong to.
pub fn project_folder(paths: &[PathBuf]) -> Result<PathBuf, LoadError> {
    let start = paths.first().map_or(Path::new("."), PathBuf::as_path);
    let start = std::fs::canonicalize(start).map_err(LoadError::unreadable(start))?;
    let is_manifest = start.is_file() && start.extension().is_some_and(|ending| ending == "toml");
    let manifest = nearest_manifest(&start).filter(|_| !is_manifest);
    let folder = match (&manifest, paths) {
        (Some(manifest), _) => manifest.parent(),
        (None, []) => start.ancestors().find(|folder| folder.join(STORE_FOLDER).is_dir()),
        (None, _) => start.parent(),
    };
    Ok(folder.unwrap_or(&start).to_owned())
}
