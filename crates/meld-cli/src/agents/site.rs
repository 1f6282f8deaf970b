//! Where `init`, `uninstall` and `doctor` work: in a project, or among the user's own files.

use std::path::{Path, PathBuf};

use ddic_engine::printable;
use meld_hosts::{Host, HostSettings, line};
use meld_project::{MANIFEST_NAME, write_atomically};

use crate::outcome::Failure;

pub(super) struct Site {
    /// It holds the `meld.toml`, or will.
    pub(super) folder: PathBuf,
    pub(super) is_users: bool,
}

/// A file's new text.
pub(super) struct Edit {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

impl Edit {
    pub(super) fn apply(&self) -> Result<(), Failure> {
        let folder = self.path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| write_atomically(&self.path, self.text.as_bytes()));
        written.map_err(Failure::cannot("write", &self.path))
    }
}

pub(super) fn current_folder() -> Result<PathBuf, Failure> {
    Path::new(".").canonicalize().map_err(Failure::cannot("read", Path::new(".")))
}

fn user_manifest() -> Result<PathBuf, Failure> {
    meld_project::user_manifest()
        .ok_or_else(|| Failure::new("your home folder is unknown").help("set `HOME`"))
}

/// `None` if there is no such file.
pub(super) fn read_if_there(path: &Path) -> Result<Option<String>, Failure> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Failure::cannot("read", path)),
    }
}

impl Site {
    pub(super) fn of_user() -> Result<Site, Failure> {
        let mut folder = user_manifest()?;
        folder.pop();
        Ok(Site { folder, is_users: true })
    }

    pub(super) fn of_project(folder: &Path) -> Site {
        Site { folder: folder.to_owned(), is_users: false }
    }

    /// The user's, or else the nearest project.
    pub(super) fn existing(is_users: bool) -> Result<Site, Failure> {
        if is_users {
            return Site::of_user();
        }
        let here = current_folder()?;
        let manifest = meld_project::nearest_manifest(&here);
        Ok(Site::of_project(manifest.as_deref().and_then(Path::parent).unwrap_or(&here)))
    }

    pub(super) fn manifest(&self) -> PathBuf {
        self.folder.join(MANIFEST_NAME)
    }

    /// What a command needs to work on this site.
    pub(super) fn flag(&self) -> &'static str {
        if self.is_users { " --user" } else { "" }
    }

    /// A path as the user is told it.
    pub(super) fn name(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.folder).ok().filter(|_| !self.is_users);
        printable(&short.unwrap_or(path).to_string_lossy()).into_owned()
    }

    pub(super) fn settings_path(&self, host: &dyn Host) -> Option<PathBuf> {
        if self.is_users { host.user_settings_file() } else { Some(self.folder.join(host.settings_file())) }
    }

    pub(super) fn settings(&self, host: &'static dyn Host) -> Result<HostSettings, Failure> {
        let unknown = || Failure::new(format!("it is unknown where {} keeps your settings", host.name()));
        Ok(HostSettings::read(host, &self.settings_path(host).ok_or_else(unknown)?)?)
    }

    /// The settings, if they hold a hook of this site. In the home folder, a project's file is the user's too.
    pub(super) fn hooked_settings(&self, host: &'static dyn Host) -> Result<Option<HostSettings>, Failure> {
        let Some(path) = self.settings_path(host) else { return Ok(None) };
        // A fault in the user's settings for some other host is not ours to report.
        let names_hook = |text: String| text.contains(&format!(" hook {} ", host.name()));
        if self.is_users && !std::fs::read_to_string(&path).is_ok_and(names_hook) {
            return Ok(None);
        }
        let settings = HostSettings::read(host, &path)?;
        let is_hooked =
            settings.command().is_some_and(|it| line::user_manifest(&it).is_some() == self.is_users);
        Ok(is_hooked.then_some(settings))
    }

    /// The hook of a project in the home folder is started in other folders too, where only a path finds its rules.
    pub(super) fn is_home(&self, host: &dyn Host) -> bool {
        let real = |path: Option<PathBuf>| path?.canonicalize().ok();
        real(self.settings_path(host)).is_some_and(|file| Some(file) == real(host.user_settings_file()))
    }

    /// The line that the hook should have, and the edit that gives it that line for each event.
    pub(super) fn hook(&self, host: &'static dyn Host) -> Result<(String, Option<Edit>), Failure> {
        let settings = self.settings(host)?;
        let command = if self.is_users {
            line::for_user(host, &program()?, &self.manifest())?
        } else if let Some(line) = settings.command().filter(|_| self.is_home(host)) {
            line
        } else {
            line::upgraded(host, settings.command().as_deref())
        };
        if settings.events_without(&command).is_empty() {
            return Ok((command, None));
        }
        let edit = Edit { path: settings.path().to_owned(), text: settings.with_command(&command)? };
        Ok((command, Some(edit)))
    }
}

/// This program. A link to it on the `PATH` is preferred, since a package manager keeps that through an upgrade.
fn program() -> Result<PathBuf, Failure> {
    let own = std::env::current_exe().map_err(Failure::cannot("find", Path::new("meldc")))?;
    let is_own =
        |place: &PathBuf| place.is_absolute() && place.canonicalize().ok() == own.canonicalize().ok();
    Ok(line::program_places().into_iter().find(is_own).unwrap_or(own))
}

/// What is wrong, if a project's line would not find this program.
pub(super) fn missing_from_path() -> Option<String> {
    if line::program_places().iter().any(|place| place.is_file()) {
        return None;
    }
    let own = std::env::current_exe().unwrap_or_default();
    let folder = own.parent().unwrap_or(&own).display();
    Some(format!("`meldc` is not on the PATH, so the hook blocks every call; add `{folder}` to the PATH"))
}
