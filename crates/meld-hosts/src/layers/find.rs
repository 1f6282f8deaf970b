//! Which rules judge the calls of a session.

use std::path::{Path, PathBuf};

use meld_project::{Checkout, LoadError, MANIFEST_NAME, is_trusted, ruling_manifest};
use meld_runtime::Standing;

use crate::error::Error;
use crate::{Host, HostSettings, line};

/// The rules for a session, which depend only on the folder in which it began.
#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    /// The user's `meld.toml` first, if there is one, and then those of the projects.
    pub layers: Vec<(PathBuf, Standing)>,
    /// Whether both the user's hook and a project's are installed.
    pub has_two_hooks: bool,
}

/// The real path of the folder in which a session began. A host's `cwd` may follow the agent's `cd`.
pub fn session_folder(host: &dyn Host, cwd: &str) -> Result<PathBuf, Error> {
    let named = host.project_variable().and_then(std::env::var_os).filter(|folder| !folder.is_empty());
    let folder = named.map_or_else(|| PathBuf::from(if cwd.is_empty() { "." } else { cwd }), PathBuf::from);
    // The session's worktree may have been removed under it.
    let real = folder.ancestors().find_map(|above| above.canonicalize().ok());
    real.ok_or_else(|| Error::Unreadable(folder, std::io::ErrorKind::NotFound.into()))
}

/// The `meld.toml` that the user's own hook for this host names, if there is such a hook.
pub fn installed_user_manifest(host: &'static dyn Host) -> Option<PathBuf> {
    // Most users have none, and the file may be long to parse.
    let file = host.user_settings_file().filter(|file| line::is_of_user(host, &text_of(file)))?;
    line::user_manifest(&HostSettings::read(host, &file).ok()?.command()?)
}

/// Empty for anything but a file that can be read.
fn text_of(file: &Path) -> String {
    let bytes = file.is_file().then(|| std::fs::read(file).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The folders at or above `start` that pass `test`: all within its repository, or else the nearest one.
fn folders(start: &Path, test: impl Fn(&Path) -> bool) -> Vec<&Path> {
    let top = Checkout::top_of(start).unwrap_or(start);
    let mut found: Vec<&Path> = start.ancestors().filter(|it| it.starts_with(top) && test(it)).collect();
    if found.is_empty() {
        found.extend(top.ancestors().skip(1).find(|it| test(it)));
    }
    found
}

/// The folders at or above `start` whose settings hold a project's line. The agent cannot make one, as it can make a
/// `meld.toml`.
pub fn hooked_folders<'a>(host: &dyn Host, start: &'a Path) -> Vec<&'a Path> {
    folders(start, |folder| line::is_of_project(host, &text_of(&folder.join(host.settings_file()))))
}

/// What the user's rules take for the project. A home is none, even if it is a repository of dotfiles: its credentials
/// and settings must stay outside. For a session that begins there or above, the rules' own folder stands in.
fn guarded_folder(start: &Path, user: &Path) -> PathBuf {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_project = |folder: &&Path| home.as_ref().is_none_or(|home| !home.starts_with(folder));
    let project = [Checkout::top_of(start), Some(start)].into_iter().flatten().find(is_project);
    project.or(user.parent()).unwrap_or(user).to_owned()
}

impl Found {
    /// `start` is the [`session_folder`], and `user` the user's `meld.toml`.
    pub fn around(host: &dyn Host, start: &Path, user: Option<&Path>) -> Result<Found, Error> {
        let hooked = hooked_folders(host, start);
        let has_hook = !hooked.is_empty();
        let projects = if has_hook {
            hooked
        } else {
            folders(start, |it| it.join(MANIFEST_NAME).symlink_metadata().is_ok())
        };
        let manifests: Vec<PathBuf> = projects.into_iter().map(ruling_manifest).collect();
        let Some(user) = user else {
            if manifests.is_empty() {
                return Err(LoadError::NoManifest(start.to_owned()).into());
            }
            let layers = manifests.into_iter().map(|manifest| (manifest, Standing::default())).collect();
            return Ok(Found { layers, has_two_hooks: false });
        };

        let own = Standing { guarded_folder: Some(guarded_folder(start, user)), ..Standing::default() };
        let (mut layers, real_user) = (vec![(user.to_owned(), own)], user.canonicalize().ok());
        for manifest in manifests.into_iter().filter(|it| Some(it) != real_user.as_ref()) {
            let folder = manifest.parent().filter(|folder| !is_trusted(user, folder));
            let confined_to = folder.map(Path::to_owned);
            layers.push((manifest, Standing { guarded_folder: None, confined_to, abstains: !has_hook }));
        }
        Ok(Found { layers, has_two_hooks: has_hook })
    }

    /// Whether `rules` is the one project's `meld.toml`.
    pub fn is_project(&self, rules: &Path) -> bool {
        let mut projects = self.layers.iter().filter(|(_, standing)| standing.guarded_folder.is_none());
        let is_same = |(manifest, _): &(PathBuf, _)| rules.canonicalize().is_ok_and(|real| real == *manifest);
        projects.next().is_some_and(is_same) && projects.next().is_none()
    }
}
