//! Our hook's entry in a host's settings file.

use std::io::ErrorKind;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode, CstStringLit};

use crate::error::Error;
use crate::host::Host;

/// All hosts run the call if a hook ends with any other failure.
const BLOCK_ON_FAILURE: &str = " || exit 2";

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

    /// The command of our own entry.
    fn entry(&self) -> Option<CstStringLit> {
        let objects = |holder: &CstObject, key: &str| {
            holder
                .array_value(key)
                .into_iter()
                .flat_map(|list| list.elements())
                .filter_map(|item| item.as_object())
        };
        let groups = objects(&self.root.object_value()?.object_value("hooks")?, self.host.event());
        let mut commands = groups
            .flat_map(|group| objects(&group, "hooks"))
            .filter_map(|hook| hook.get("command")?.value()?.as_string_lit());
        let ours = format!(" hook {} -r ", self.host.name());
        commands.find(|command| {
            command.decoded_value().is_ok_and(|line| line.contains(&ours) && line.ends_with(BLOCK_ON_FAILURE))
        })
    }

    /// The command line that the hook should have.
    pub fn command_for(&self, program: &Path, manifest: &Path) -> Result<String, Error> {
        let (program, manifest) = program.to_str().zip(manifest.to_str()).ok_or(Error::PathNotText)?;
        let line = shlex::try_join([program, "hook", self.host.name(), "-r", manifest]);
        Ok(line.map_err(|_| Error::PathNotText)? + BLOCK_ON_FAILURE)
    }

    /// The command line that it has.
    pub fn command(&self) -> Option<String> {
        self.entry()?.decoded_value().ok()
    }

    /// Whether the file turns all hooks off.
    pub fn turns_hooks_off(&self) -> bool {
        let settings = self.root.to_serde_value().unwrap_or_default();
        settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
    }

    /// The file's text with `command` as our entry.
    pub fn with_command(self, command: &str) -> Result<String, Error> {
        let host = self.host;
        if let Some(entry) = self.entry() {
            entry.replace_with(command.into());
        } else {
            let hooks = self
                .root
                .object_value_or_create()
                .and_then(|settings| settings.object_value_or_create("hooks"));
            let groups = hooks
                .and_then(|hooks| hooks.array_value_or_create(host.event()))
                .ok_or(Error::SettingsShape { file: host.settings_file(), event: host.event() })?;
            let (matcher, timeout) = host.hook_options();
            let object = |entries: Vec<(&str, CstInputValue)>| {
                CstInputValue::Object(
                    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
                )
            };
            let hook = object(vec![
                ("type", "command".into()),
                ("command", command.into()),
                ("timeout", timeout.into()),
            ]);
            let group =
                object(vec![("matcher", matcher.into()), ("hooks", CstInputValue::Array(vec![hook]))]);
            groups.append(group);
        }
        Ok(format!("{}{}", self.mark, self.root))
    }
}
