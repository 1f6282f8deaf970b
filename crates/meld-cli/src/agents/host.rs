//! What differs between the coding agents: their settings files and their answers.

use std::io::ErrorKind;
use std::path::Path;

use clap::ValueEnum;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode, CstStringLit};
use meld_guard::{Judgement, Outcome};
use serde_json::{Value, json};

use crate::outcome::Failure;

/// After this a host gives up on the hook and runs the call, so the hook's own deadline is well before it.
const HOST_SECONDS: u32 = 60;
/// All hosts run the call if a hook ends with any other failure.
const BLOCK_ON_FAILURE: &str = " || exit 2";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Host {
    Claude,
    Codex,
    Gemini,
}

impl Host {
    /// The name of the tool that runs a shell command.
    pub(crate) fn shell_tool(self) -> &'static str {
        if self == Host::Gemini { "run_shell_command" } else { "Bash" }
    }

    /// Also the agent of its requests.
    pub(super) fn name(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
            Host::Gemini => "gemini",
        }
    }

    pub(super) fn settings_file(self) -> &'static str {
        match self {
            Host::Claude => ".claude/settings.json",
            Host::Codex => ".codex/hooks.json",
            Host::Gemini => ".gemini/settings.json",
        }
    }

    pub(super) fn event(self) -> &'static str {
        if self == Host::Gemini { "BeforeTool" } else { "PreToolUse" }
    }

    /// Elsewhere `ask` would let the call run.
    pub(super) fn can_ask(self, mode: &str) -> bool {
        self == Host::Claude && ["default", "plan", "acceptEdits"].contains(&mode)
    }

    /// An allowed call gets no `allow`, which would skip the user's own prompts.
    pub(super) fn answer(self, judgement: &Judgement) -> Option<Value> {
        let decision = match judgement.outcome {
            Outcome::Allow => return (self == Host::Gemini).then(|| json!({})),
            Outcome::Ask => "ask",
            Outcome::Hold | Outcome::Deny => "deny",
        };
        let reason = judgement.to_string();
        Some(match self {
            Host::Gemini => json!({ "decision": decision, "reason": reason }),
            _ => json!({ "hookSpecificOutput": {
                "hookEventName": self.event(), "permissionDecision": decision, "permissionDecisionReason": reason,
            } }),
        })
    }

    /// The folder that holds the host's plans, at some depth in a folder `plans`.
    pub(super) fn plans(self) -> Option<String> {
        let home = std::env::home_dir();
        let folder = match self {
            Host::Claude => std::env::var_os("CLAUDE_CONFIG_DIR")
                .map(Into::into)
                .or(home.map(|home| home.join(".claude"))),
            Host::Gemini => home.map(|home| home.join(".gemini/tmp")),
            Host::Codex => None,
        }?;
        // The host may not have made it yet.
        let real = folder
            .ancestors()
            .find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)));
        Some(real?.to_str()?.trim_end_matches('/').to_owned())
    }

    pub(super) fn is_plan(self, plans: &str, path: &str) -> bool {
        let folder = path.strip_prefix(plans).filter(|rest| rest.starts_with('/') && rest.ends_with(".md"));
        let folder = folder.and_then(|rest| Some(rest.rsplit_once('/')?.0));
        folder.is_some_and(|folder| folder == "/plans" || self == Host::Gemini && folder.ends_with("/plans"))
    }

    /// The command line of the hook.
    pub(super) fn command(self, program: &Path, manifest: &Path) -> Result<String, Failure> {
        let words = program
            .to_str()
            .zip(manifest.to_str())
            .map(|(program, manifest)| [program, "hook", self.name(), "-r", manifest]);
        let line = words.and_then(|words| shlex::try_join(words).ok());
        Ok(line.ok_or_else(|| Failure::new("the path of the project, or of `meldc`, is not UTF-8"))?
            + BLOCK_ON_FAILURE)
    }
}

/// A host's settings file, with its layout and comments.
pub(super) struct HostSettings {
    host: Host,
    root: CstRootNode,
    /// A byte order mark, if the file has one.
    mark: &'static str,
}

impl HostSettings {
    pub(super) fn read(host: Host, project: &Path) -> Result<HostSettings, Failure> {
        let path = project.join(host.settings_file());
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(Failure::cannot("read", &path))?,
        };
        let (mark, text) =
            text.strip_prefix('\u{feff}').map_or(("", text.as_str()), |rest| ("\u{feff}", rest));
        let root = CstRootNode::parse(text, &Default::default());
        let root = root.map_err(|error| {
            Failure::new(format!("`{}` is not valid JSON: {error}", host.settings_file()))
        })?;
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

    pub(super) fn command(&self) -> Option<String> {
        self.entry()?.decoded_value().ok()
    }

    pub(super) fn turns_hooks_off(&self) -> bool {
        let settings = self.root.to_serde_value().unwrap_or_default();
        settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
    }

    /// The file's text with `command` as our entry.
    pub(super) fn with_command(self, command: &str) -> Result<String, Failure> {
        let host = self.host;
        if let Some(entry) = self.entry() {
            entry.replace_with(command.into());
        } else {
            let hooks = self
                .root
                .object_value_or_create()
                .and_then(|settings| settings.object_value_or_create("hooks"));
            let groups =
                hooks.and_then(|hooks| hooks.array_value_or_create(host.event())).ok_or_else(|| {
                    Failure::new(format!(
                        "in `{}`, `hooks.{}` is not a list within objects",
                        host.settings_file(),
                        host.event()
                    ))
                })?;
            let (matcher, timeout): (&str, u32) =
                if host == Host::Gemini { (".*", HOST_SECONDS * 1000) } else { ("*", HOST_SECONDS) };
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
