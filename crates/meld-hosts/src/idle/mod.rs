//! Why a host would not start a hook that is installed.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
pub(crate) mod gemini;

use std::path::Path;

use serde_json::Value;

use crate::HostSettings;
use crate::error::Error;

/// A hook that is installed, and where a session would begin.
pub struct Installed<'a> {
    /// The file that holds the hook.
    pub settings: &'a HostSettings,
    /// Whether that is the user's file, and not a project's.
    pub is_users: bool,
    /// The real path of the folder in which the host would be started.
    pub folder: &'a Path,
    /// The events that the rules need.
    pub events: &'a [&'static str],
}

/// What the user should do about it, if the hook is idle.
pub type Idleness = Result<Option<String>, Error>;

/// The first of `files`, which go from the strongest to the weakest, that has a value at `pointer`; and that value.
fn strongest<'a>(files: &[&'a Path], pointer: &str) -> Result<Option<(&'a Path, Value)>, Error> {
    for &file in files {
        if let Some(value) = crate::settings::read_json(file)?.pointer(pointer) {
            return Ok(Some((file, value.clone())));
        }
    }
    Ok(None)
}
