//! The command line that starts our hook.

use std::path::{Path, PathBuf};

use crate::Host;
use crate::error::Error;

/// All hosts run the call if a hook ends with any other failure.
pub(crate) const BLOCK_ON_FAILURE: &str = " || exit 2";
/// The status 2 would drop a user's prompt, or a tool's answer.
pub(crate) const WARN_ON_FAILURE: &str = " || exit 1";

const PROJECT: &str = "--project";
/// Version 0.1.0 named the project's `meld.toml` by its absolute path.
const FIXED_PROJECT: &str = "-r ";
const USER: &str = "--user-rules ";

/// A project's line. It is committed, so it holds no path.
pub fn for_project(host: &dyn Host) -> String {
    format!("meldc hook {} {PROJECT}{BLOCK_ON_FAILURE}", host.name())
}

/// The user's line. A project's settings can set variables for hooks, so it depends on none.
pub fn for_user(host: &dyn Host, program: &Path, manifest: &Path) -> Result<String, Error> {
    let (program, manifest) = program.to_str().zip(manifest.to_str()).ok_or(Error::PathNotText)?;
    let line = shlex::try_join([program, "hook", host.name(), USER.trim_end(), manifest]);
    Ok(line.map_err(|_| Error::PathNotText)? + BLOCK_ON_FAILURE)
}

fn has_option(host: &dyn Host, text: &str, option: &str) -> bool {
    text.contains(&format!(" hook {} {option}", host.name()))
}

/// Whether `text`, which may be a whole file, holds a project's line.
pub(crate) fn is_of_project(host: &dyn Host, text: &str) -> bool {
    has_option(host, text, PROJECT) || has_option(host, text, FIXED_PROJECT)
}

/// The same for the user's line.
pub(crate) fn is_of_user(host: &dyn Host, text: &str) -> bool {
    has_option(host, text, USER)
}

pub(crate) fn is_ours(host: &dyn Host, line: &str) -> bool {
    is_of_project(host, line) || is_of_user(host, line)
}

/// The `meld.toml` that a user's line names.
pub fn user_manifest(line: &str) -> Option<PathBuf> {
    let words = shlex::split(without_ending(line))?;
    words.into_iter().skip_while(|word| word != USER.trim_end()).nth(1).map(PathBuf::from)
}

/// Whether a line names its project by an absolute path, and so fails in a clone.
pub fn is_fixed(host: &dyn Host, line: &str) -> bool {
    has_option(host, line, FIXED_PROJECT)
}

/// What takes the place of a project's line. One to which the user has added, such as `--store`, is theirs and stays.
pub fn upgraded(host: &dyn Host, line: Option<&str>) -> String {
    let word_count = |line: &str| shlex::split(without_ending(line)).map_or(0, |words| words.len());
    let is_as_written = |line: &str| is_fixed(host, line) && word_count(line) == 5 && line.contains(".toml");
    line.filter(|line| is_of_project(host, line) && !is_as_written(line))
        .map_or_else(|| for_project(host), str::to_owned)
}

pub(crate) fn without_ending(line: &str) -> &str {
    line.strip_suffix(BLOCK_ON_FAILURE).or_else(|| line.strip_suffix(WARN_ON_FAILURE)).unwrap_or(line)
}

/// Each place in which a shell would look for `meldc`.
pub fn program_places() -> Vec<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).map(|folder| folder.join("meldc")).collect()
}
