//! Where the guard keeps its store for some rules.

use std::path::{Path, PathBuf};

use crate::{LoadError, nearest_manifest};

const STORE_FOLDER: &str = ".meld";

/// The folder `.meld` beside the `meld.toml` that the rules at `paths` lie under, or else beside the first of
/// them. With no paths, it is the nearest one to the current folder.
///
/// # Errors
///
/// When the first path does not exist.
pub fn store_folder(paths: &[PathBuf]) -> Result<PathBuf, LoadError> {
    let start = paths.first().map_or(Path::new("."), PathBuf::as_path);
    let start = std::fs::canonicalize(start).map_err(LoadError::unreadable(start))?;
    let is_manifest = start.is_file() && start.extension().is_some_and(|ending| ending == "toml");
    Ok(match (nearest_manifest(&start).filter(|_| !is_manifest), paths) {
        (Some(manifest), _) => manifest.with_file_name(STORE_FOLDER),
        (None, []) => {
            let mut folders = start.ancestors().map(|folder| folder.join(STORE_FOLDER));
            folders.find(|folder| folder.is_dir()).unwrap_or_else(|| start.join(STORE_FOLDER))
        }
        (None, _) => start.with_file_name(STORE_FOLDER),
    })
}
