//! GitHub Copilot CLI. For events that are spelt as Claude Code's, it sends Claude's fields and names of tools.

use std::path::PathBuf;

use ddic_engine::Status;
use meld_effects::Call;
use meld_guard::Judgement;
use serde_json::{Value as Json, json};

use super::claude::{FILE, grep};
use super::{Claude, Host, Layout, decision, user_folder};
use crate::ending::{Ending, of_exit_code};
use crate::error::Error;
use crate::idle::{self, Idleness, Installed};
use crate::input::Input;
use crate::layers::{hooked_folders, session_folder};
use crate::mcp::{self, McpName};
use crate::own_files::OwnFile;
use crate::table::{Does, Keys, Kind, ToolTable, Visit};
use crate::tool::Tool;

const PATCH: Keys = &["input", "patch"];

const TOOLS: ToolTable = &[
    (&["Bash", "bash"], Does::Shell),
    (&["powershell"], Does::PowerShell),
    (&["Read", "view"], Does::Read(FILE)),
    (&["Write", "create"], Does::Write(FILE)),
    (&["Edit", "edit", "str_replace", "str_replace_editor", "apply_patch"], Does::Other(Kind::Files, edit)),
    (&["Grep", "grep", "rg"], Does::Other(Kind::Other, grep)),
    (&["WebFetch", "web_fetch"], Does::Fetch(&["url"])),
    (&["WebSearch", "web_search"], Does::WebSearch),
];

const FAILURE_EVENT: &str = "PostToolUseFailure";

/// GitHub Copilot CLI.
pub struct Copilot;

impl Copilot {
    /// Whether it starts two hooks for each event in this folder: its own, and the one that is set for Claude Code.
    pub fn starts_two_hooks(cwd: &str) -> bool {
        session_folder(&Copilot, cwd).is_ok_and(|start| {
            let own = hooked_folders(&Copilot, &start);
            !own.is_empty() && own == hooked_folders(&Claude, &start)
        })
    }

    /// Whether it has sent this to the hook that is set for Claude Code.
    pub fn has_sent(input: &Input<'_>) -> bool {
        !input.may_be_from_claude() && std::env::var_os("COPILOT_CLI").is_some()
    }
}

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn settings_file(&self) -> &'static str {
        ".github/hooks/meld.json"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(self.data_folder()?.join("hooks/meld.json"))
    }

    fn layout(&self) -> Layout {
        Layout::Flat { timeout_key: "timeoutSec", fail_closed_key: None }
    }

    fn activation(&self) -> &'static str {
        "start Copilot CLI anew, trust this folder"
    }

    fn idleness(&self, hook: &Installed<'_>) -> Idleness {
        idle::copilot::idleness(hook, &self.data_folder().unwrap_or_default())
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    /// It joins the server and the tool with a `-`, which either may hold too. Its own tools have none.
    fn mcp_names<'a>(&self, input: &'a Input<'_>) -> Vec<McpName<'a>> {
        let name = &input.tool_name;
        let mut names = mcp::usual_names(input);
        let parted = |(at, _)| McpName { server: Some(&name[..at]), tool: &name[at + 1..] };
        names.extend(name.rmatch_indices('-').map(parted));
        names
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["PostToolUse", FAILURE_EVENT]
    }

    fn ending(&self, tool: &Tool<'_>) -> Ending {
        let response: Json = tool.input.response().parse().unwrap_or_default();
        let text = response["text_result_for_llm"].as_str().unwrap_or_default();
        let has_failed = tool.input.hook_event_name.as_deref() == Some(FAILURE_EVENT);
        let status = match (tool.kind(), response["result_type"] == "success") {
            (Kind::Files, _) if has_failed => Status::Failed,
            (Kind::Mcp, true) => return (Status::Ok, meld_json::read_tool_text(text)),
            (Kind::Shell, true) => exit_code(text).map_or(Status::Unknown, of_exit_code),
            (Kind::Files | Kind::Other, true) => Status::Ok,
            (_, false) => Status::Unknown,
        };
        (status, None)
    }

    fn answer(&self, judgement: &Judgement) -> Option<Json> {
        let (decision, reason) = (decision(judgement)?, judgement.to_string());
        Some(json!({ "permissionDecision": decision, "permissionDecisionReason": reason }))
    }

    fn failure_answer(&self, reason: &str) -> Option<Json> {
        Some(json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }))
    }

    fn reason_in<'a>(&self, answer: &'a Json) -> Option<&'a str> {
        answer["permissionDecisionReason"].as_str()
    }

    fn data_folder(&self) -> Option<PathBuf> {
        user_folder("COPILOT_HOME", ".copilot")
    }

    fn own_files_in(&self, folder: &[&str]) -> Option<OwnFile> {
        matches!(folder, ["session-state", _]).then_some(OwnFile::Plan)
    }
}

/// Its editors share a name. One takes a patch, and one a `command` that may also view or make the file.
fn edit(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    if !tool.has(FILE) {
        return tool.required(PATCH)?.iter().try_for_each(|text| visit(Call::Patch(text)));
    }
    let command = tool.texts(&["command"])?.pop().unwrap_or_default();
    tool.each_path(FILE, &mut |path| match command.as_str() {
        "view" => visit(Call::Read(path)),
        "create" => visit(Call::Replace(path)),
        _ => visit(Call::Write(path)),
    })
}

/// The last line is the host's own. For a command that still runs, it has other words.
fn exit_code(text: &str) -> Option<i64> {
    let line = text.lines().next_back()?.strip_prefix('<')?.strip_suffix('>')?;
    line.rsplit_once(" with exit code ")?.1.parse().ok()
}
