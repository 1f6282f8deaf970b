//! Codex CLI's trust in projects and in hooks.

use std::path::{Path, PathBuf};

use meld_project::Checkout;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Idleness, Installed};
use crate::error::Error;
use crate::settings::read_text;

/// What Codex takes if a hook gives none.
const DEFAULT_TIMEOUT: u32 = 600;

fn read_toml(file: &Path) -> Result<Value, Error> {
    let parsed = toml::from_str(read_text(file)?.trim_start_matches('\u{feff}'));
    parsed
        .map_err(|error| Error::Settings(file.to_owned(), format!("is not valid TOML: {}", error.message())))
}

pub(crate) fn idleness(hook: &Installed<'_>, user_settings: &Path) -> Idleness {
    let (user_file, file) = (user_settings.with_file_name("config.toml"), hook.settings.path());
    let config = read_toml(&user_file)?;
    for path in [file.with_file_name("config.toml"), user_file] {
        let features = &read_toml(&path)?["features"];
        if features["hooks"] == false || features["codex_hooks"] == false {
            return Ok(Some(format!("`{}` turns all hooks off, under `[features]`", path.display())));
        }
    }
    if !hook.is_users && !user_settings.parent().is_some_and(Path::exists) {
        return Ok(None);
    }

    let project = file.ancestors().nth(2).unwrap_or(file);
    // Codex takes the trust in a worktree, and its hooks, from the main one.
    let main: PathBuf = meld_project::ruling_manifest(project).parent().unwrap_or(project).to_owned();
    let folders =
        [project, &main].into_iter().chain([project, &main].into_iter().filter_map(Checkout::top_of));
    let mut levels =
        folders.filter_map(|it| config["projects"][&*it.to_string_lossy()]["trust_level"].as_str());
    if !hook.is_users && levels.next() != Some("trusted") {
        return Ok(Some("Codex does not trust this project; start it here, and trust it".to_owned()));
    }
    let files = [file.to_owned(), file.canonicalize().unwrap_or_default(), main.join(".codex/hooks.json")];
    let is_trusted = |event: &str| {
        let Some((place, group, entry)) = hook.settings.place_of(event) else { return true };
        let label = snake_case(event);
        files.iter().any(|file| {
            let state =
                &config["hooks"]["state"][format!("{}:{label}:{}:{}", file.display(), place.0, place.1)];
            state["enabled"] != false && state["trusted_hash"] == hash(&label, &group, &entry)
        })
    };
    let untrusted: Vec<&str> = hook.events.iter().copied().filter(|event| !is_trusted(event)).collect();
    let events = untrusted.join(", ");
    Ok((!events.is_empty())
        .then(|| format!("Codex does not trust the hook for {events}; trust it under `/hooks`")))
}

fn snake_case(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

/// What Codex notes when it is told to trust a hook. An edit of the hook voids that.
fn hash(event: &str, group: &Value, entry: &Value) -> String {
    let mut hook = json!({ "async": false, "timeout": DEFAULT_TIMEOUT });
    for key in ["async", "command", "statusMessage", "timeout", "type"] {
        if let Some(value) = entry.get(key) {
            hook[key] = value.clone();
        }
    }
    let mut identity = json!({ "event_name": event, "hooks": [hook] });
    if let Some(matcher) = group.get("matcher").filter(|_| event != "user_prompt_submit") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    let digits: String =
        Sha256::digest(identity.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{digits}")
}
