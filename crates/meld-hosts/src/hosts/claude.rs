//! Claude Code.

use std::path::{Component, Path, PathBuf};

use ddic_engine::{Status, Value};
use meld_effects::{Access, Call, Search};
use meld_json::{read_tool_result, read_tool_text};
use serde_json::Value as Json;

use super::{Host, user_folder};
use crate::deny_list::{self, Converted, Origin};
use crate::ending::{Ending, of_exit_code};
use crate::error::Error;
use crate::idle::{self, Idleness, Installed};
use crate::input::Input;
use crate::own_files::OwnFile;
use crate::table::{Does, Keys, Kind, ToolTable, Visit};
use crate::tool::{COMMAND, Tool};

/// Copilot CLI has `path`, under Claude's names for the tools.
pub(super) const FILE: Keys = &["file_path", "notebook_path", "absolute_path", "path"];

const TOOLS: ToolTable = &[
    (&["Bash"], Does::Shell),
    (&["Monitor"], Does::Other(Kind::Shell, monitor)),
    (&["PowerShell"], Does::PowerShell),
    (&["Read", "NotebookRead"], Does::Read(FILE)),
    (&["Write"], Does::Write(FILE)),
    (&["Edit", "MultiEdit", "NotebookEdit"], Does::Edit(FILE)),
    (&["Grep"], Does::Other(Kind::Other, grep)),
    (&["WebFetch"], Does::Fetch(&["url"])),
    (&["WebSearch"], Does::WebSearch),
    (&["ExitWorktree"], Does::Other(Kind::Other, exit_worktree)),
];

/// There is one event for a tool that has succeeded, and this for one that has not.
const FAILURE_EVENT: &str = "PostToolUseFailure";

/// What it says in the place of an MCP tool's answer, or adds to one.
const STILL_RUNNING: &str = "moved to the background";
const CUT_SHORT: &str = "[OUTPUT TRUNCATED";

/// Claude Code.
pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn settings_file(&self) -> &'static str {
        ".claude/settings.json"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(self.data_folder()?.join("settings.json"))
    }

    fn activation(&self) -> &'static str {
        "start Claude Code anew"
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_PROJECT_DIR")
    }

    fn reads_settings_above(&self) -> bool {
        false
    }

    fn idleness(&self, hook: &Installed<'_>) -> Idleness {
        idle::claude::idleness(hook, &self.user_settings_file().unwrap_or_default())
    }

    fn deny_list(&self, settings: &Json, origin: &Origin<'_>) -> Vec<(String, Converted)> {
        deny_list::each(&settings["permissions"]["deny"], |entry| deny_list::claude(entry, origin))
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    fn has_own_grep(&self, input: &Input<'_>) -> bool {
        input.tool_name == "Bash" && input.may_be_from_claude()
    }

    fn prompting_tools(&self) -> &'static [&'static str] {
        &["CronCreate", "ScheduleWakeup"]
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["PostToolUse", FAILURE_EVENT]
    }

    fn ending(&self, tool: &Tool<'_>) -> Ending {
        if !tool.input.may_be_from_claude() {
            return (Status::Unknown, None);
        }
        if tool.input.hook_event_name.as_deref() == Some(FAILURE_EVENT) {
            return (failure(tool), None);
        }
        if tool.kind() == Kind::Mcp {
            return mcp(tool.input.response());
        }
        (success(tool.input.response()), None)
    }

    fn can_ask(&self, input: &Input<'_>) -> bool {
        let modes = ["default", "manual", "auto", "plan", "acceptEdits"];
        input.may_be_from_claude() && modes.contains(&input.reported_mode())
    }

    fn data_folder(&self) -> Option<PathBuf> {
        user_folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn own_files_in(&self, folder: &[&str]) -> Option<OwnFile> {
        match folder {
            ["plans"] => Some(OwnFile::Plan),
            ["projects", _, "memory", ..] => Some(OwnFile::Memory),
            _ => None,
        }
    }

    /// The first file that sets `plansDirectory` decides. Only a folder below the project's top counts.
    fn project_plans(&self, project: &Path, is_protected: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let own = [project.join(".claude/settings.local.json"), project.join(self.settings_file())];
        let (file, folder) = own.into_iter().chain(self.user_settings_file()).find_map(|file| {
            let text = file.is_file().then(|| std::fs::read_to_string(&file).ok())??;
            let settings: Json = text.trim_start_matches('\u{feff}').parse().ok()?;
            Some((file, project.join(settings["plansDirectory"].as_str()?)))
        })?;
        let goes_up = folder.components().any(|part| part == Component::ParentDir);
        (!goes_up && is_protected(&file)).then_some(folder)
    }
}

/// It follows a command's output, or a WebSocket.
fn monitor(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    if tool.has(COMMAND) {
        return tool.run(visit);
    }
    let socket = tool
        .values(&["ws"])
        .flat_map(|socket| if let Value::Map(entries) = socket { &entries[..] } else { &[] });
    let mut urls = socket.filter(|(key, _)| key == "url").filter_map(|(_, url)| url.as_text());
    urls.try_for_each(|url| visit(Call::Fetch(url)))
}

/// It opens hidden files. Only Claude itself parts a glob at spaces and commas.
pub(super) fn grep(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    let (mut globs, types) = (tool.globs(&["glob", "include"])?, tool.texts(&["type"])?);
    if tool.input.may_be_from_claude() {
        let words = globs.iter().flat_map(|text| text.split_whitespace());
        let parts = words.flat_map(|word| word.split(move |mark| mark == ',' && !word.contains('{')));
        globs = parts.map(str::to_owned).collect();
    }
    let search = Search { hidden: true, globs, types, ..Search::default() };
    tool.search(&["path", "paths", "file_path"], &search, visit)
}

/// Without the flag, Claude removes no worktree that has uncommitted files or unmerged commits. The call does not say
/// which worktree the session has entered.
fn exit_worktree(tool: &Tool<'_>, visit: &mut Visit<'_>) -> Result<(), Error> {
    if tool.is_set(&["discard_changes"]) && tool.texts(&["action"])? != ["keep"] {
        visit(Call::Unnamed(Access::DiscardChanges))?;
    }
    Ok(())
}

fn success(response: &str) -> Status {
    let Ok(response) = response.parse::<Json>() else { return Status::Unknown };
    let has = |key: &str| !response[key].is_null() && response[key] != false;
    let is_launched = response["status"].as_str().is_some_and(|status| status.ends_with("_launched"));
    if has("interrupted") || has("backgroundTaskId") || has("backgroundedByUser") || is_launched {
        Status::Unknown
    } else if has("returnCodeInterpretation") || has("exitMeaning") {
        // It takes the status 1 for success if the command ends in `grep`, `diff` or the like, whichever part gave it.
        Status::Failed
    } else {
        Status::Ok
    }
}

fn failure(tool: &Tool<'_>) -> Status {
    let input = tool.input;
    match tool.kind() {
        _ if input.is_interrupt == Some(true) => Status::Unknown,
        // The first line is the host's own, and the command's output follows it.
        Kind::Shell => {
            let first = input.error.as_ref().and_then(Json::as_str).and_then(|error| error.lines().next());
            let code = first.and_then(|line| line.strip_prefix("Exit code ")?.parse().ok());
            code.filter(|&code| code != 0).map_or(Status::Unknown, of_exit_code)
        }
        Kind::Files => Status::Failed,
        // A timeout and a lost connection look like a tool's own error.
        Kind::Mcp | Kind::Other => Status::Unknown,
    }
}

/// The answer is the list of its blocks, or a text: `structuredContent` in JSON, or a note by the host.
fn mcp(response: &str) -> Ending {
    let is_text = response.starts_with('"');
    let (status, result) = if is_text {
        (Status::Ok, serde_json::from_str::<String>(response).ok().and_then(|text| read_tool_text(&text)))
    } else if response.starts_with('[') {
        read_tool_result(format!(r#"{{"content": {response}}}"#).as_bytes())
    } else {
        read_tool_result(response.as_bytes())
    };
    match result.as_ref().and_then(Value::as_text) {
        Some(text) if text.contains(STILL_RUNNING) => (Status::Unknown, None),
        Some(text) if is_text || text.contains(CUT_SHORT) => (status, None),
        _ => (status, result),
    }
}
