//! Codex's log of a thread.
//!
//! A `response_item` is what the model asked for or was told. An `event_msg` is what Codex did, and only there are the
//! user's own words, the exit statuses, and the calls that a script of the model has made.

use std::collections::HashMap;
use std::fmt::Write;

use ddic_engine::{Status, Value};
use meld_hosts::{Codex, Host, of_exit_code};
use serde_json::json;
use serde_json::value::RawValue;
use url::Url;

use super::responses::{self, status_of};
use crate::json::{self, Object, Result};
use crate::step::{Call, Step, Surroundings, Tool, ok_if, user_says};

const SHELLS: &[&str] = &["exec_command", "local_shell", "shell", "shell_command"];

/// What earlier lines have said.
#[derive(Default)]
pub(super) struct Log {
    pub(super) thread: String,
    folder: String,
    mode: Option<String>,
    role: Option<String>,
    is_subagent: bool,
    /// Whether each thing that was done has an `item_completed`.
    has_items: bool,
    /// By id, the calls that the model itself has made. An ended one has no name.
    calls: HashMap<String, Option<String>>,
}

impl Log {
    pub(super) fn steps(&mut self, line: &Object<'_>) -> Result<Vec<Step>> {
        match &*line.text("type")? {
            "response_item" => return self.response(&line.object("payload")?),
            "event_msg" => return self.event(&line.object("payload")?),
            "session_meta" => {
                let meta = line.object("payload")?;
                *self = Log {
                    thread: meta.word("id"),
                    folder: meta.word("cwd"),
                    role: meta.find("agent_role"),
                    is_subagent: meta
                        .find::<Object<'_>>("source")
                        .is_some_and(|source| source.has("subagent")),
                    has_items: meta.word("history_mode") == "paginated",
                    ..Log::default()
                };
            }
            "turn_context" => {
                let context = line.object("payload")?;
                self.folder = context.text("cwd")?;
                self.mode =
                    (context.word("approval_policy") == "never").then(|| "bypassPermissions".to_owned());
                if context
                    .find::<Object<'_>>("collaboration_mode")
                    .is_some_and(|it| it.word("mode") == "plan")
                {
                    self.mode = Some("plan".to_owned());
                }
            }
            other if line.find("payload").is_some_and(|payload| looks_like_call(&payload)) => {
                return Err(format!("unknown type of line `{other}`"));
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn hosted(&self, tool: Tool) -> Call {
        let (folder, mode, role) = (self.folder.clone(), self.mode.clone(), self.role.clone());
        Call::Hosted(tool, Surroundings { folder, mode, role, ..Surroundings::of(&Codex) })
    }

    fn response(&mut self, item: &Object<'_>) -> Result<Vec<Step>> {
        let kind = item.word("type");
        // A hook never hears of the searches that the service runs.
        if ["message", "web_search_call", "image_generation_call"].contains(&&*kind)
            || kind.starts_with("tool_search")
        {
            return Ok(Vec::new());
        }
        if kind == "custom_tool_call" && item.word("name") == "exec" {
            self.calls.insert(item.word("call_id"), None);
            if !self.has_items {
                return Err("this log does not say which commands the script ran".to_owned());
            }
            return Ok(Vec::new());
        }
        let mut steps = Vec::new();
        for step in responses::steps(item)? {
            match step {
                Step::Call { id, call: Call::Tool(tool) } => {
                    self.calls.insert(id.clone(), Some(tool.name.clone()));
                    steps.push(Step::Call {
                        id,
                        call: self.hosted(as_hook_sees(tool, &item.word("namespace"))),
                    });
                }
                Step::End { id, status, result } => steps.extend(self.output(id, status, result)),
                other => steps.push(other),
            }
        }
        Ok(steps)
    }

    /// What the model was told of a call. It is the end, unless an event has been or will be.
    fn output(
        &mut self,
        id: String,
        mut status: Option<Status>,
        result: Option<Value<'static>>,
    ) -> Option<Step> {
        if let Some(call) = self.calls.get_mut(&id) {
            let is_shell = SHELLS.contains(&call.as_deref()?);
            if is_shell && self.has_items {
                return None;
            }
            let name = call.take()?;
            if is_shell || name == "apply_patch" {
                status = Some(result.as_ref().and_then(exit_code).map_or(Status::Unknown, of_exit_code));
            }
        }
        Some(Step::End { id, status, result })
    }

    fn event(&mut self, event: &Object<'_>) -> Result<Vec<Step>> {
        match &*event.word("type") {
            "user_message" if !self.is_subagent => Ok(says(event.text("message")?)),
            "item_completed" => self.item(&event.object("item")?),
            "patch_apply_end" => {
                let status = ok_if(event.flag("success")? == Some(true));
                self.done(event.text("call_id")?, || patch(event), status, None)
            }
            "mcp_tool_call_end" => {
                let (status, result) = mcp_answer(event.object("result")?.get("Ok"));
                self.done(event.text("call_id")?, || mcp(&event.object("invocation")?), status, result)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn item(&mut self, item: &Object<'_>) -> Result<Vec<Step>> {
        let (id, status) = (item.word("id"), status_of(&item.word("status")));
        match &*item.word("type") {
            "UserMessage" if !self.is_subagent => Ok(says(json::texts(item.require("content")?)?.join("\n"))),
            "CommandExecution" if item.word("source") != "user_shell" => {
                let status = item.find::<i64>("exit_code").map_or(status, of_exit_code);
                self.done(id, || command(item), status, None)
            }
            "FileChange" => self.done(id, || patch(item), status, None),
            "ImageView" => {
                let view = || Ok(Tool::new("view_image", json!({ "path": path(item.text("path")?) })));
                self.done(id, view, ok_if(true), None)
            }
            "McpToolCall" => {
                let (status, result) = mcp_answer(item.get("result"));
                self.done(id, || mcp(item), status, result)
            }
            "DynamicToolCall" => {
                self.done(id, || Ok(Tool::new(item.text("tool")?, item.require("arguments")?)), status, None)
            }
            other if other != "CommandExecution" && looks_like_call(item) => {
                Err(format!("unknown kind of item `{other}`"))
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Something is over. If the model did not ask for it by itself, this is the first word of it.
    fn done(
        &mut self,
        id: String,
        tool: impl FnOnce() -> Result<Tool>,
        status: Status,
        result: Option<Value<'static>>,
    ) -> Result<Vec<Step>> {
        let end = Step::End { id: id.clone(), status: Some(status), result };
        Ok(match self.calls.get_mut(&id).map(Option::take) {
            Some(Some(_)) => vec![end],
            Some(None) => Vec::new(),
            None => vec![Step::Call { id, call: self.hosted(tool()?) }, end],
        })
    }
}

/// Each version brings new kinds of entry. Only those that hold no call may be passed over.
fn looks_like_call(entry: &Object<'_>) -> bool {
    ["arguments", "changes", "command", "input"].iter().any(|key| entry.has(key))
}

fn says(text: String) -> Vec<Step> {
    vec![Step::Event(user_says(Codex.name(), text))]
}

/// To a hook, Codex calls each of its shells `Bash`.
fn as_hook_sees(tool: Tool, namespace: &str) -> Tool {
    if namespace.starts_with("mcp__") {
        return Tool { name: format!("{}__{}", namespace.trim_end_matches("__"), tool.name), ..tool };
    }
    if !SHELLS.contains(&&*tool.name) {
        return tool;
    }
    let Ok(arguments) = serde_json::from_str::<Object<'_>>(&tool.arguments) else { return tool };
    let either = |first, second| arguments.get(first).or(arguments.get(second));
    Tool::new(
        "Bash",
        json!({ "command": either("cmd", "command"), "workdir": either("workdir", "working_directory") }),
    )
}

/// Older versions wrap a command's output in an object of their own.
fn exit_code(result: &Value<'_>) -> Option<i64> {
    fn entry<'a>(value: &'a Value<'a>, key: &str) -> Option<&'a Value<'a>> {
        let Value::Map(entries) = value else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }
    entry(entry(result, "metadata")?, "exit_code")?.as_number()?.to_i64()
}

fn path(text: String) -> String {
    let path = Url::parse(&text).ok().and_then(|url| url.to_file_path().ok());
    path.map_or(text, |path| path.to_string_lossy().into_owned())
}

fn command(item: &Object<'_>) -> Result<Tool> {
    let words: Vec<String> = item.find("command").ok_or("`command` must be a list of texts")?;
    let is_shell =
        |program: &str| ["bash", "zsh", "sh"].contains(&program.rsplit('/').next().unwrap_or(program));
    // Codex has put its shell around what the model wrote.
    let command = match &words[..] {
        [program, option, script] if is_shell(program) && (option == "-lc" || option == "-c") => {
            json!(script)
        }
        _ => json!(words),
    };
    Ok(Tool::new("Bash", json!({ "command": command, "workdir": path(item.text("cwd")?) })))
}

/// The outline of a patch that makes these changes.
fn patch(item: &Object<'_>) -> Result<Tool> {
    let mut text = "*** Begin Patch\n".to_owned();
    for (file, change) in item.object("changes")?.0 {
        let change = Object::read(change)?;
        let verb = match &*change.word("type") {
            "add" => "Add",
            "delete" => "Delete",
            "update" => "Update",
            other => return Err(format!("unknown kind of change `{other}`")),
        };
        let _ = writeln!(text, "*** {verb} File: {file}");
        if let Some(target) = change.find::<String>("move_path") {
            let _ = writeln!(text, "*** Move to: {target}");
        }
    }
    Ok(Tool::new("apply_patch", json!({ "command": text + "*** End Patch\n" })))
}

fn mcp(call: &Object<'_>) -> Result<Tool> {
    let name = format!("mcp__{}__{}", call.text("server")?, call.text("tool")?);
    Ok(Tool::new(name, call.get("arguments").map_or("{}", |arguments| arguments.get())))
}

/// With no answer, the server may have been cut off and be at work still.
fn mcp_answer(answer: Option<&RawValue>) -> (Status, Option<Value<'static>>) {
    answer.map_or((Status::Unknown, None), |answer| meld_json::read_tool_result(answer.get().as_bytes()))
}
