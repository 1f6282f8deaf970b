//! Codex CLI. It tells a hook neither of plan mode nor a command's exit status, so both are taken from its own record
//! of the session.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use ddic_engine::Status;
use serde_json::Value as Json;

use super::{Host, user_folder};
use crate::ending::{Ending, of_exit_code};
use crate::idle::{self, Idleness, Installed};
use crate::input::Input;
use crate::table::{Does, Kind, ToolTable};
use crate::tool::Tool;

const TOOLS: ToolTable = &[
    (&["Bash", "shell", "shell_command", "exec_command", "local_shell"], Does::Shell),
    (&["apply_patch"], Does::Patch(&["command", "input", "patch"])),
    (&["view_image"], Does::Read(&["path", "file_path"])),
    (&["web_search"], Does::WebSearch),
];

/// So much of the record's end is searched, first for the usual case. A command's line holds its output.
const SEARCHED_BYTES: [u64; 3] = [64 << 10, 1 << 20, 16 << 20];

/// Codex CLI.
pub struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn settings_file(&self) -> &'static str {
        ".codex/hooks.json"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(user_folder("CODEX_HOME", ".codex")?.join("hooks.json"))
    }

    fn activation(&self) -> &'static str {
        "start Codex anew, trust the hook under `/hooks`"
    }

    fn idleness(&self, hook: &Installed<'_>) -> Idleness {
        idle::codex::idleness(hook, &self.user_settings_file().unwrap_or_default())
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["PostToolUse"]
    }

    /// It calls the hook after a tool that has succeeded, and after any command.
    fn ending(&self, tool: &Tool<'_>) -> Ending {
        let input = tool.input;
        let status = match tool.kind() {
            Kind::Mcp => return meld_json::read_tool_result(input.response().as_bytes()),
            Kind::Shell => input
                .tool_use_id
                .as_ref()
                .and_then(|id| last_recorded(input, id, &|entry| status_in(entry, id))),
            // The first line is the host's own.
            Kind::Files if tool.name() == "apply_patch" => {
                let response = serde_json::from_str::<String>(input.response()).unwrap_or_default();
                response
                    .lines()
                    .next()
                    .and_then(|line| line.strip_prefix("Exit code: ")?.parse().ok())
                    .map(of_exit_code)
            }
            Kind::Files | Kind::Other => Some(Status::Ok),
        };
        (status.unwrap_or(Status::Unknown), None)
    }

    fn mode<'a>(&self, input: &'a Input<'_>) -> &'a str {
        let is_planning = |entry: &Json| {
            (entry["type"] == "turn_context")
                .then(|| entry["payload"]["collaboration_mode"]["mode"] == "plan")
        };
        if last_recorded(input, "\"turn_context\"", &is_planning) == Some(true) {
            "plan"
        } else {
            input.reported_mode()
        }
    }
}

/// What `read` finds in the last entry where it finds anything. Only lines that hold `word` are parsed.
fn last_recorded<T>(input: &Input<'_>, word: &str, read: &dyn Fn(&Json) -> Option<T>) -> Option<T> {
    let path = Path::new(input.transcript_path.as_ref()?);
    // Opening a pipe would wait.
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut file = File::open(path).ok()?;
    for bytes in SEARCHED_BYTES {
        let mut end = Vec::with_capacity(bytes.min(length) as usize);
        file.seek(SeekFrom::Start(length.saturating_sub(bytes))).ok()?;
        file.by_ref().take(bytes).read_to_end(&mut end).ok()?;
        let found = memchr::memmem::rfind_iter(&end, word).find_map(|at| {
            let start = memchr::memrchr(b'\n', &end[..at]).map_or(0, |before| before + 1);
            let stop = memchr::memchr(b'\n', &end[at..]).map_or(end.len(), |rest| at + rest);
            read(&serde_json::from_slice(&end[start..stop]).ok()?)
        });
        if found.is_some() || bytes >= length {
            return found;
        }
    }
    None
}

fn status_in(entry: &Json, id: &str) -> Option<Status> {
    let item = &entry["payload"]["item"];
    let is_its_end = entry["type"] == "event_msg"
        && entry["payload"]["type"] == "item_completed"
        && item["type"] == "CommandExecution"
        && item["id"] == id;
    is_its_end.then(|| match (item["status"].as_str(), item["exit_code"].as_i64()) {
        (Some("completed"), Some(0)) => Status::Ok,
        (Some("failed"), Some(code @ 1..)) => of_exit_code(code),
        _ => Status::Unknown,
    })
}
