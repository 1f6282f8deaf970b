//! Putting one value into an overlay, with its comments and its other keys left as they are.

use std::io::ErrorKind;
use std::path::PathBuf;

use ddic_engine::Value;
use meld_compile::SettingsFiles;
use meld_compile::settings::Settings;
use meld_json::Json;
use meld_project::{Project, Rules, load_with};
use meld_syntax::{Diagnostic, Sources};

use crate::outcome::Failure;

/// A project as it would be with one setting changed.
pub(super) struct Corrected {
    pub(super) project: Project,
    pub(super) overlay: PathBuf,
    pub(super) text: String,
}

/// A value in YAML, as JSON. That is YAML too, and cannot reach beyond its own line.
pub(super) fn to_json(yaml: &str) -> Result<String, Failure> {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let files = SettingsFiles {
        files: vec![sources.add("VALUE", format!("value: {yaml}"))],
        ..SettingsFiles::default()
    };
    let settings = Settings::merge(&sources, &files, &mut diagnostics).to_value();
    match (&settings, diagnostics.iter().find(|fault| fault.is_error())) {
        (_, Some(Diagnostic { message, .. })) => {
            Err(Failure::new(format!("the value is not YAML: {message}")))
        }
        (Value::Map(entries), _) if entries.len() == 1 => {
            meld_json::to_string(&Json(&entries[0].1)).map_err(Failure::new)
        }
        _ => Err(Failure::new("the value is more than one value")),
    }
}

pub(super) fn correct(old: &Project, key: &str, json: &str) -> Result<Corrected, Failure> {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if let Some((locked, _)) = old
        .rule_base
        .settings
        .locked
        .iter()
        .find(|(locked, _)| is_within(key, locked) || is_within(locked, key))
    {
        return Err(Failure::new(format!("`{locked}` is locked, and no correction can change it")));
    }
    let before = old.compile().settings;
    if before.get(key).is_none() {
        return Err(Failure::new(format!("there is no setting `{key}`")).help("`meldc settings` lists them"));
    }
    let (manifest, overlay) = old.manifest.clone().zip(old.overlays.last().cloned()).ok_or_else(|| {
        Failure::new("the project has no overlay")
            .help("list one in `meld.toml`, under `[settings]`, as `overlays`")
    })?;
    let existing = match std::fs::read_to_string(&overlay) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(Failure::cannot("read", &overlay))?,
    };
    let text = with_value(&existing, key, json);
    let Rules::Sources(project) = load_with(&[manifest], [(overlay.as_path(), text.as_str())])? else {
        return Err(Failure::new("the project has become a bundle"));
    };

    // The edit goes by lines, so the real reader must confirm that it did just what was meant.
    let after = project.compile().settings;
    let others = |settings: &Settings| -> Vec<(String, Value<'static>)> {
        let leaves = settings.leaves().into_iter().filter(|(leaf, _)| !is_within(leaf, key));
        leaves.map(|(leaf, setting)| (leaf, setting.to_value())).collect()
    };
    let value = after.get(key).and_then(|setting| meld_json::to_string(&Json(&setting.to_value())).ok());
    if !after.is_complete() || value.as_deref() != Some(json) || others(&before) != others(&after) {
        return Err(Failure::new(format!("`{key}` cannot be set to just that in `{}`", overlay.display()))
            .help("propose one key at a time, or have the overlay's maps written in block style"));
    }
    project.bundle()?;
    Ok(Corrected { project, overlay, text })
}

fn with_value(existing: &str, key: &str, json: &str) -> String {
    let (mark, existing) =
        existing.strip_prefix('\u{feff}').map_or(("", existing), |rest| ("\u{feff}", rest));
    let mut lines: Vec<String> = existing.lines().map(str::to_owned).collect();
    let indent_of = |line: &str| {
        Some(line.len() - line.trim_start().len())
            .filter(|_| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    };
    let (mut block, mut indent) = (0..lines.len(), 0);
    let mut parts = key.split('.').peekable();
    while let Some(part) = parts.next() {
        indent = lines[block.clone()].iter().find_map(|line| indent_of(line)).unwrap_or(indent);
        let name = if part.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            part.to_owned()
        } else {
            serde_json::json!(part).to_string()
        };
        let names_it = |line: &str| {
            line.split_once(':').is_some_and(|(written, _)| written.trim().trim_matches(['"', '\'']) == part)
        };
        let found = block.clone().find(|&at| indent_of(&lines[at]) == Some(indent) && names_it(&lines[at]));
        let start = found.unwrap_or_else(|| {
            lines.insert(block.end, format!("{:indent$}{name}:", ""));
            block.end
        });
        // A list's items may stand as far left as its key.
        let is_inner = |line: &str| {
            indent_of(line).map(|own| own > indent || own == indent && line.trim_start().starts_with("- "))
        };
        let inner = (start + 1..lines.len()).take_while(|&at| is_inner(&lines[at]) != Some(false));
        let end = inner.filter(|&at| is_inner(&lines[at]).is_some()).last().unwrap_or(start) + 1;
        if parts.peek().is_none() {
            lines.splice(start..end, [format!("{:indent$}{name}: {json}", "")]);
        }
        (block, indent) = (start + 1..end, indent + 2);
    }
    let ending = if existing.contains("\r\n") { "\r\n" } else { "\n" };
    format!("{mark}{}{ending}", lines.join(ending))
}
