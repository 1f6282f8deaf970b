//! Our hook's entries in a host's settings file.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode, CstStringLit};

use crate::error::Error;
use crate::host::Host;

/// All hosts run the call if a hook ends with any other failure.
const BLOCK_ON_FAILURE: &str = " || exit 2";
/// The status 2 would drop a user's prompt, or a tool's answer.
const WARN_ON_FAILURE: &str = " || exit 1";

/// A host's settings file, with its layout and comments.
pub struct HostSettings {
    host: &'static dyn Host,
    root: CstRootNode,
    /// A byte order mark, if the file has one.
    mark: &'static str,
}

impl HostSettings {
    /// A file that is not there counts as an empty one.
    pub fn read(host: &'static dyn Host, project: &Path) -> Result<HostSettings, Error> {
        let path = project.join(host.settings_file());
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Error::Unreadable(path, error))?,
        };
        let (mark, text) =
            text.strip_prefix('\u{feff}').map_or(("", text.as_str()), |rest| ("\u{feff}", rest));
        let root = CstRootNode::parse(text, &Default::default());
        let root = root.map_err(|error| Error::Settings(host.settings_file(), error))?;
        Ok(HostSettings { host, root, mark })
    }

    /// The command of our own entry for an event.
    fn entry(&self, event: &str) -> Option<CstStringLit> {
        let objects = |holder: &CstObject, key: &str| {
            holder
                .array_value(key)
                .into_iter()
                .flat_map(|list| list.elements())
                .filter_map(|item| item.as_object())
        };
        let groups = objects(&self.root.object_value()?.object_value("hooks")?, event);
        let mut commands = groups
            .flat_map(|group| objects(&group, "hooks"))
            .filter_map(|hook| hook.get("command")?.value()?.as_string_lit());
        let ours = format!(" hook {} -r ", self.host.name());
        let is_safe = |line: &str| event != self.host.event() || line.ends_with(BLOCK_ON_FAILURE);
        commands
            .find(|command| command.decoded_value().is_ok_and(|line| line.contains(&ours) && is_safe(&line)))
    }

    /// The command line that the hook should have.
    pub fn command_for(&self, program: &Path, manifest: &Path) -> Result<String, Error> {
        let (program, manifest) = program.to_str().zip(manifest.to_str()).ok_or(Error::PathNotText)?;
        let line = shlex::try_join([program, "hook", self.host.name(), "-r", manifest]);
        Ok(line.map_err(|_| Error::PathNotText)? + BLOCK_ON_FAILURE)
    }

    /// The command line that it has.
    pub fn command(&self) -> Option<String> {
        self.entry(self.host.event())?.decoded_value().ok()
    }

    /// The events whose entry is missing, or does not run what `command` runs.
    pub fn events_without(&self, command: &str) -> Vec<&'static str> {
        let host = self.host;
        let mut events = [&[host.event()], host.ending_events(), &[host.prompt_event()]].concat();
        events.retain(|event| {
            let line = self.entry(event).and_then(|entry| entry.decoded_value().ok());
            line.is_none_or(|line| without_ending(&line) != without_ending(command))
        });
        events
    }

    /// Whether the file turns all hooks off.
    pub fn turns_hooks_off(&self) -> bool {
        let settings = self.root.to_serde_value().unwrap_or_default();
        settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
    }

    /// The file's text with `command` as our entry for each event.
    pub fn with_command(self, command: &str) -> Result<String, Error> {
        for event in self.events_without(command) {
            let ending = if event == self.host.event() { BLOCK_ON_FAILURE } else { WARN_ON_FAILURE };
            let line = [without_ending(command), ending].concat();
            match self.entry(event) {
                Some(entry) => _ = entry.replace_with(line.into()),
                None => self.append(event, line)?,
            }
        }
        Ok(format!("{}{}", self.mark, self.root))
    }

    fn append(&self, event: &'static str, command: String) -> Result<(), Error> {
        let hooks =
            self.root.object_value_or_create().and_then(|settings| settings.object_value_or_create("hooks"));
        let groups = hooks
            .and_then(|hooks| hooks.array_value_or_create(event))
            .ok_or(Error::SettingsShape { file: self.host.settings_file(), event })?;
        let (matcher, timeout) = self.host.hook_options();
        let object = |entries: Vec<(&str, CstInputValue)>| {
            CstInputValue::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
        };
        let hook = object(vec![
            ("type", "command".into()),
            ("command", command.into()),
            ("timeout", timeout.into()),
        ]);
        let mut group = vec![("hooks", CstInputValue::Array(vec![hook]))];
        if event != self.host.prompt_event() {
            group.insert(0, ("matcher", matcher.into()));
        }
        groups.append(object(group));
        Ok(())
    }
}

fn without_ending(line: &str) -> &str {
    line.strip_suffix(BLOCK_ON_FAILURE).or_else(|| line.strip_suffix(WARN_ON_FAILURE)).unwrap_or(line)
}
