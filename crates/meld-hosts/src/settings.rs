//! Our hook's entries in a host's settings file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode, CstStringLit};
use serde_json::Value;

use crate::error::Error;
use crate::line::{self, BLOCK_ON_FAILURE, WARN_ON_FAILURE, without_ending};
use crate::{Host, Layout};

const MARK: &str = "\u{feff}";
/// What stands before the line in a plugin.
const PLUGIN_LINE: &str = "const HOOK = ";

/// A host's settings file, with its layout and comments.
pub struct HostSettings {
    host: &'static dyn Host,
    path: PathBuf,
    root: CstRootNode,
    /// A byte order mark, if the file has one.
    mark: &'static str,
    /// The text of a plugin. `root` is then empty.
    plugin: Option<String>,
}

/// One of our entries.
struct Entry {
    /// The index of its group, and its own within that. Where there are no groups, it is its own.
    place: (usize, usize),
    group: CstObject,
    hook: CstObject,
    command: CstStringLit,
    line: String,
}

/// A file that is not there counts as an empty one.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(|error| Error::Unreadable(path.to_owned(), error)),
    }
}

fn parse(path: &Path, text: &str) -> Result<CstRootNode, Error> {
    let root = CstRootNode::parse(text.strip_prefix(MARK).unwrap_or(text), &Default::default());
    root.map_err(|error| Error::Settings(path.to_owned(), format!("is not valid JSON: {error}")))
}

/// Null for a file that is empty or not there.
pub(crate) fn read_json(path: &Path) -> Result<Value, Error> {
    Ok(parse(path, &read_text(path)?)?.to_serde_value().unwrap_or_default())
}

/// The objects in a list, each with its index.
fn objects(holder: &CstObject, key: &str) -> Vec<(usize, CstObject)> {
    let items = holder.array_value(key).into_iter().flat_map(|list| list.elements()).enumerate();
    items.filter_map(|(index, item)| Some((index, item.as_object()?))).collect()
}

/// A plugin's script, with `command` as its line.
fn plugin_with(script: &str, command: &str) -> String {
    script.replacen(&format!("{PLUGIN_LINE}\"\""), &format!("{PLUGIN_LINE}{}", Value::from(command)), 1)
}

impl HostSettings {
    /// A file that is not there counts as an empty one.
    pub fn read(host: &'static dyn Host, path: &Path) -> Result<HostSettings, Error> {
        let text = read_text(path)?;
        let mark = if text.starts_with(MARK) { MARK } else { "" };
        if !matches!(host.layout(), Layout::Plugin(_)) {
            return Ok(HostSettings {
                host,
                path: path.to_owned(),
                root: parse(path, &text)?,
                mark,
                plugin: None,
            });
        }
        if !text.is_empty() && !line::is_ours(host, &text) {
            return Err(Error::Settings(
                path.to_owned(),
                "is not the plugin that `meldc init` writes".to_owned(),
            ));
        }
        Ok(HostSettings { host, path: path.to_owned(), root: parse(path, "")?, mark, plugin: Some(text) })
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its content.
    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// The events for which the hook is set. The first is the one before a call.
    pub fn events(&self) -> Vec<&'static str> {
        [&[self.host.event()], self.host.ending_events(), &[self.host.prompt_event()]].concat()
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    fn entries(&self, event: &str) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (group_index, group) in self.hooks().map(|hooks| objects(&hooks, event)).unwrap_or_default() {
            let is_grouped = self.host.layout() == Layout::Grouped;
            for (index, hook) in if is_grouped { objects(&group, "hooks") } else { vec![(0, group.clone())] }
            {
                let Some(command) = hook.get("command").and_then(|it| it.value()?.as_string_lit()) else {
                    continue;
                };
                let line = command.decoded_value().unwrap_or_default();
                if line::is_ours(self.host, &line) {
                    entries.push(Entry {
                        place: (group_index, index),
                        group: group.clone(),
                        hook,
                        command,
                        line,
                    });
                }
            }
        }
        entries
    }

    /// One that would let a call run when it fails does not count.
    fn entry(&self, event: &str) -> Option<Entry> {
        let is_safe = |entry: &Entry| event != self.host.event() || entry.line.ends_with(BLOCK_ON_FAILURE);
        self.entries(event).into_iter().find(is_safe)
    }

    /// Where our entry for an event stands, its group, and itself.
    pub(crate) fn place_of(&self, event: &str) -> Option<((usize, usize), Value, Value)> {
        let entry = self.entry(event)?;
        Some((entry.place, entry.group.to_serde_value()?, entry.hook.to_serde_value()?))
    }

    /// The command line that the hook has.
    pub fn command(&self) -> Option<String> {
        let Some(text) = &self.plugin else { return self.entry(self.host.event()).map(|entry| entry.line) };
        let literal = text.lines().find_map(|line| line.strip_prefix(PLUGIN_LINE)?.strip_suffix(';'))?;
        serde_json::from_str(literal).ok()
    }

    /// The events whose entry is missing, or does not run what `command` runs.
    pub fn events_without(&self, command: &str) -> Vec<&'static str> {
        let mut events = self.events();
        if let (Layout::Plugin(script), Some(text)) = (self.host.layout(), &self.plugin) {
            return if *text == plugin_with(script, command) { Vec::new() } else { events };
        }
        events.retain(|event| {
            self.entry(event).is_none_or(|it| without_ending(&it.line) != without_ending(command))
        });
        events
    }

    /// The file's text with `command` as our entry for each event.
    pub fn with_command(self, command: &str) -> Result<String, Error> {
        if let Layout::Plugin(script) = self.host.layout() {
            return Ok(plugin_with(script, command));
        }
        for event in self.events_without(command) {
            let ending = if event == self.host.event() { BLOCK_ON_FAILURE } else { WARN_ON_FAILURE };
            let line = [without_ending(command), ending].concat();
            match self.entry(event).or_else(|| self.entries(event).pop()) {
                Some(entry) => _ = entry.command.replace_with(line.into()),
                None => self.append(event, line)?,
            }
        }
        Ok(format!("{}{}", self.mark, self.root))
    }

    /// The file's text without our entries, and without what held only them. It is empty if nothing else is left, and
    /// `None` if there are no such entries.
    pub fn without_hook(self) -> Option<String> {
        if let Some(text) = &self.plugin {
            return (!text.is_empty()).then(String::new);
        }
        let (hooks, mut has_removed) = (self.hooks()?, false);
        let is_empty = |holder: &CstObject, key: &str| {
            holder.array_value(key).is_some_and(|it| it.elements().is_empty())
        };
        for event in self.events() {
            for Entry { group, hook, .. } in self.entries(event) {
                has_removed = true;
                hook.remove();
                if is_empty(&group, "hooks") {
                    group.remove();
                }
                hooks.get(event).filter(|_| is_empty(&hooks, event)).into_iter().for_each(|it| it.remove());
            }
        }
        if hooks.properties().is_empty() {
            self.root.object_value()?.get("hooks")?.remove();
        }
        let text = self.root.to_string();
        let is_bare =
            ["{}", r#"{"version":1}"#].contains(&text.split_whitespace().collect::<String>().as_str());
        has_removed.then(|| if is_bare { String::new() } else { format!("{}{text}", self.mark) })
    }

    fn append(&self, event: &'static str, command: String) -> Result<(), Error> {
        let (settings, layout) = (self.root.object_value_or_create(), self.host.layout());
        if let Some(settings) = &settings
            && layout != Layout::Grouped
            && settings.get("version").is_none()
        {
            settings.insert(0, "version", 1.into());
        }
        let hooks = settings.and_then(|settings| settings.object_value_or_create("hooks"));
        let misshapen = || Error::Settings(self.path.clone(), format!("must have a list at `hooks.{event}`"));
        let groups = hooks.and_then(|hooks| hooks.array_value_or_create(event)).ok_or_else(misshapen)?;
        let (matcher, timeout) = self.host.hook_options();
        let object = |entries: Vec<(&str, CstInputValue)>| {
            CstInputValue::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
        };
        let mut hook = vec![("type", "command".into()), ("command", command.into())];
        if let Layout::Flat { timeout_key, fail_closed_key } = layout {
            hook.push((timeout_key, timeout.into()));
            hook.extend(fail_closed_key.filter(|_| event == self.host.event()).map(|key| (key, true.into())));
            groups.append(object(hook));
            return Ok(());
        }
        hook.push(("timeout", timeout.into()));
        let mut group = vec![("hooks", CstInputValue::Array(vec![object(hook)]))];
        if event != self.host.prompt_event() {
            group.insert(0, ("matcher", matcher.into()));
        }
        groups.append(object(group));
        Ok(())
    }
}
