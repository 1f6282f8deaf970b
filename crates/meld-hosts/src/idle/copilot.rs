//! Copilot CLI's switches for hooks, and its trust in folders.

use std::path::Path;

use meld_project::Checkout;

use super::{Idleness, Installed};
use crate::settings::read_json;

/// It reads Claude Code's too.
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
];

/// `own` is its folder in the user's home.
pub(crate) fn idleness(hook: &Installed<'_>, own: &Path) -> Idleness {
    let top = Checkout::top_of(hook.folder).unwrap_or(hook.folder);
    let files = PROJECT_SETTINGS.iter().map(|name| top.join(name)).chain([hook.settings.path().to_owned()]);
    for file in files.chain(hook.is_users.then(|| own.join("settings.json"))) {
        if read_json(&file)?["disableAllHooks"] == true {
            return Ok(Some(format!("`{}` turns hooks off; remove `disableAllHooks`", file.display())));
        }
    }
    if hook.is_users {
        return Ok(None);
    }
    if hook.settings.path().ancestors().nth(3) != Some(top) {
        let advice = "run `meldc init copilot` there, or with `--user`";
        return Ok(Some(format!("Copilot CLI loads hooks only from the top of the repository; {advice}")));
    }
    let config = read_json(&own.join("config.json"))?;
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(|it| it.as_str());
    let is_trusted =
        trusted.any(|it| Path::new(it).canonicalize().is_ok_and(|real| hook.folder.starts_with(real)));
    let is_idle = own.exists() && !is_trusted;
    Ok(is_idle.then(|| "Copilot CLI does not trust this folder; start it here, and trust it".to_owned()))
}
