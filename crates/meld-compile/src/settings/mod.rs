//! Settings: YAML 1.2 files, merged left to right at compile time.

mod merge;
mod read;
mod scalar;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use ddic_engine::{Number, Value};
use meld_syntax::{Diagnostic, Sources, Span};

use crate::SettingsFiles;

/// The largest settings file, in bytes.
const MAX_FILE_BYTES: usize = 4 << 20;

/// The deepest nesting of maps and lists, counting the file's own map and what aliases bring in.
const MAX_DEPTH: usize = 32;

/// The most values that the aliases of one file may stand for. Every 64 bytes of text count as one more.
const MAX_ALIASED_VALUES: usize = 100_000;

/// The merged settings.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    entries: Entries,
    has_errors: bool,
}

/// One value, and where it was written.
#[derive(Clone, Debug)]
pub struct Setting {
    data: Data,
    span: Span,
}

/// Contents are shared, so that an anchor or an alias costs no copy.
#[derive(Clone, Debug)]
enum Data {
    Null,
    /// To the engine, it is the text `true` or `false`.
    Boolean(bool),
    Text(Arc<str>),
    Number(Number),
    List {
        items: Arc<Vec<Setting>>,
        appends: bool,
    },
    Map(Arc<Entries>),
}

type Entries = BTreeMap<String, Entry>;

#[derive(Clone, Debug)]
struct Entry {
    key_span: Span,
    setting: Setting,
}

impl Settings {
    /// Reads the base files and then the overlays, and merges them in that order.
    pub fn merge(sources: &Sources, files: &SettingsFiles, diagnostics: &mut Vec<Diagnostic>) -> Settings {
        merge::merge(sources, files, diagnostics)
    }

    /// The value at a dotted key, such as `limits.max_files`.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        let mut parts = key.split('.');
        let top = &self.entries.get(parts.next()?)?.setting;
        parts.try_fold(top, |setting, part| Some(&setting.entries()?.get(part)?.setting))
    }

    /// All settings as one map. The keys of every map are sorted by their bytes.
    pub fn to_value(&self) -> Value<'static> {
        map_value(&self.entries)
    }

    /// Every dotted key that [`Settings::get`] finds, those of maps included.
    pub fn keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        walk(&self.entries, &mut Vec::new(), &mut |path, _, _| {
            if !path.iter().any(|part| part.contains('.')) {
                keys.push(path.join("."));
            }
        });
        keys
    }

    /// Every value but the maps that hold others, with its dotted key. A part with a dot of its own is quoted.
    pub fn leaves(&self) -> Vec<(String, &Setting)> {
        let mut leaves = Vec::new();
        walk(&self.entries, &mut Vec::new(), &mut |path, entry, _| {
            if entry.setting.entries().is_none_or(Entries::is_empty) {
                leaves.push((dotted(path), &entry.setting));
            }
        });
        leaves
    }

    /// The keys at the top, sorted, with their values.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Setting)> {
        fields(&self.entries)
    }

    /// Whether every file was read and merged without error. If not, a key may be missing for that reason.
    pub fn is_complete(&self) -> bool {
        !self.has_errors
    }
}

impl Setting {
    /// Where the value was last set. For a map that several files add to, its first place.
    pub fn span(&self) -> Span {
        self.span
    }

    /// `null`, `text`, `number`, `list` or `map`. Booleans are text.
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Boolean(_) | Data::Text(_) => "text",
            Data::Number(_) => "number",
            Data::List { .. } => "list",
            Data::Map(_) => "map",
        }
    }

    /// The items of a list, each with its own place.
    pub fn items(&self) -> Option<&[Setting]> {
        match &self.data {
            Data::List { items, .. } => Some(items),
            _ => None,
        }
    }

    /// The keys of a map, sorted, with their values.
    pub fn fields(&self) -> Option<impl Iterator<Item = (&str, &Setting)>> {
        self.entries().map(fields)
    }

    /// The value of `true` or `false` without quotes.
    pub fn as_boolean(&self) -> Option<bool> {
        if let Data::Boolean(value) = self.data { Some(value) } else { None }
    }

    /// The value as the engine takes it.
    pub fn to_value(&self) -> Value<'static> {
        match &self.data {
            Data::Null => Value::Null,
            Data::Boolean(value) => Value::from(*value),
            Data::Text(text) => Value::from(text.to_string()),
            Data::Number(number) => Value::Number(*number),
            Data::List { items, .. } => Value::List(items.iter().map(Setting::to_value).collect()),
            Data::Map(entries) => map_value(entries),
        }
    }

    fn entries(&self) -> Option<&Entries> {
        match &self.data {
            Data::Map(entries) => Some(entries),
            _ => None,
        }
    }
}

fn fields(entries: &Entries) -> impl Iterator<Item = (&str, &Setting)> {
    entries.iter().map(|(key, entry)| (key.as_str(), &entry.setting))
}

fn map_value(entries: &Entries) -> Value<'static> {
    Value::Map(
        entries.iter().map(|(key, entry)| (Cow::Owned(key.clone()), entry.setting.to_value())).collect(),
    )
}

/// Visits every entry outside lists, with its path and the map that holds it.
fn walk<'a>(
    entries: &'a Entries,
    path: &mut Vec<&'a str>,
    visit: &mut impl FnMut(&[&str], &'a Entry, &Entries),
) {
    for (key, entry) in entries {
        path.push(key);
        visit(path, entry, entries);
        if let Some(children) = entry.setting.entries() {
            walk(children, path, visit);
        }
        path.pop();
    }
}

fn dotted(path: &[&str]) -> String {
    let part = |part: &&str| if part.contains('.') { format!("\"{part}\"") } else { (*part).to_owned() };
    path.iter().map(part).collect::<Vec<_>>().join(".")
}

/// The author's text, fit for a one-line message.
fn shown(text: &str) -> String {
    const LONGEST: usize = 100;
    let mut shown = String::new();
    for character in text.chars().take(LONGEST) {
        if character.is_control() || read::is_hidden(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    if text.chars().nth(LONGEST).is_some() {
        shown.push('…');
    }
    shown
}
