//! Claude Code's switches for hooks.

use std::path::Path;

use super::{Idleness, Installed, strongest};

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub(crate) fn idleness(hook: &Installed<'_>, user_settings: &Path) -> Idleness {
    let managed = Path::new(MANAGED);
    if strongest(&[managed], "/allowManagedHooksOnly")?.is_some_and(|(_, value)| value == true) {
        return Ok(Some(format!("`{MANAGED}` allows only managed hooks; ask your administrator")));
    }
    let [local, shared] =
        ["settings.local.json", "settings.json"].map(|it| hook.folder.join(".claude").join(it));
    let switch = strongest(&[managed, &local, &shared, user_settings], "/disableAllHooks")?;
    let turned_off = switch.filter(|(_, value)| *value == true);
    Ok(turned_off
        .map(|(file, _)| format!("`{}` turns all hooks off; remove `disableAllHooks`", file.display())))
}
