//! Whose rules these are, where a user's and a project's judge the same call.

use std::path::{Path, PathBuf};

use meld_project::{Inputs, LoadError, LookupSource, Rules};

/// How some rules stand to the others that judge a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// For a user's own rules: the folder that they guard, which is not the one in which they lie.
    pub guarded_folder: Option<PathBuf>,
    /// For a project that the user has not said to trust: its real path. It may be a stranger's, so nothing outside that
    /// folder is read or written for it, and no address is called.
    pub confined_to: Option<PathBuf>,
    /// Where none of their norms applies, the call is left to the user's rules.
    pub abstains: bool,
}

impl Standing {
    /// Takes from `rules` what they may not use, or refuses them. This comes before compiling, since an error or a
    /// reason could quote a file.
    pub(crate) fn confine(&self, rules: &mut Rules) -> Result<(), LoadError> {
        let Some(folder) = &self.confined_to else { return Ok(()) };
        if let Some(path) = Inputs::of(rules, []).file_outside(folder) {
            return Err(LoadError::NotTrusted(path));
        }
        if let Rules::Sources(project) = rules {
            project.lookups.retain(|lookup| stays_within(&lookup.source, folder));
            // Pruning writes archives to a folder of the project's choice.
            project.guard.retention = None;
        }
        Ok(())
    }
}

fn stays_within(source: &LookupSource, folder: &Path) -> bool {
    let LookupSource::File(path) = source else { return false };
    Inputs::of_files(vec![path.clone()]).file_outside(folder).is_none()
}
