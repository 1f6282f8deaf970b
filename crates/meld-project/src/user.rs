//! The user's own rules, which hold in every folder.

use std::path::{Path, PathBuf};

use crate::MANIFEST_NAME;

/// Beside the user's `meld.toml`. It lists, one a line, the projects whose rules may reach beyond their own folder.
pub const TRUST_LIST_NAME: &str = "trusted-projects.txt";

/// Where `meldc init --user` puts the user's `meld.toml`. It need not exist.
pub fn user_manifest() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".config")))?;
    Some(folder.join("meld").join(MANIFEST_NAME))
}

/// Whether the user whose `meld.toml` this is has listed the project with this real path.
pub fn is_trusted(user_manifest: &Path, project: &Path) -> bool {
    let list = std::fs::read_to_string(user_manifest.with_file_name(TRUST_LIST_NAME)).unwrap_or_default();
    let folders = list.trim_start_matches('\u{feff}').lines().map(|line| Path::new(line.trim()));
    folders.filter(|it| it.is_absolute()).any(|it| it.canonicalize().is_ok_and(|real| real == project))
}
