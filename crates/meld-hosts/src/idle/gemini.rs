//! Gemini CLI's switches for hooks, and its trust in folders.

use std::path::{Path, PathBuf};

use super::{Idleness, Installed, strongest};
use crate::error::Error;
use crate::settings::read_json;

pub(crate) fn idleness(hook: &Installed<'_>, user_settings: &Path) -> Idleness {
    let files = [&*hook.folder.join(".gemini/settings.json"), user_settings];
    if let Some((file, _)) = strongest(&files, "/hooksConfig/enabled")?.filter(|(_, value)| *value == false) {
        return Ok(Some(format!("`{}` turns all hooks off; remove `hooksConfig.enabled`", file.display())));
    }
    let command = hook.settings.command().unwrap_or_default();
    for file in files {
        if read_json(file)?["hooksConfig"]["disabled"]
            .as_array()
            .is_some_and(|it| it.iter().any(|it| *it == *command))
        {
            return Ok(Some(format!("`{}` lists the hook in `hooksConfig.disabled`", file.display())));
        }
    }
    // In a folder that is not trusted, the user's own hooks are left out too.
    let is_idle =
        user_settings.parent().is_some_and(Path::exists) && !is_trusted(hook.folder, user_settings)?;
    Ok(is_idle.then(|| "Gemini CLI does not trust this folder; start it here, and trust it".to_owned()))
}

fn is_trusted(folder: &Path, user_settings: &Path) -> Result<bool, Error> {
    if let Some(is_trusted) = std::env::var("GEMINI_CLI_TRUST_WORKSPACE").ok().and_then(|it| it.parse().ok())
    {
        return Ok(is_trusted);
    }
    if read_json(user_settings)?["security"]["folderTrust"]["enabled"] == false {
        return Ok(true);
    }
    let named = std::env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let list = read_json(&named.unwrap_or_else(|| user_settings.with_file_name("trustedFolders.json")))?;
    let covers = |(path, level): &(&String, &serde_json::Value)| {
        let path = Path::new(path);
        let covered = if **level == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path };
        covered.canonicalize().is_ok_and(|real| folder.starts_with(real))
    };
    let longest = list.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    Ok(longest.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT"))
}
