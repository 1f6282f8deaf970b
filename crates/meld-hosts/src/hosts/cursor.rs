//! Cursor, from its documentation. It has not been tried.

use std::path::PathBuf;

use ddic_engine::Status;
use meld_guard::Judgement;
use serde_json::{Value as Json, json};

use super::claude::grep;
use super::{Host, Layout, decision};
use crate::ending::{Ending, of_exit_code};
use crate::input::Input;
use crate::mcp::{self, McpName};
use crate::table::{Does, Keys, Kind, ToolTable};
use crate::tool::Tool;

/// The documentation names the tools, but not their arguments. A call with none of these is denied.
const FILE: Keys = &["file_path", "path", "target_file", "target_notebook"];

const TOOLS: ToolTable = &[
    (&["Shell"], Does::Shell),
    (&["Read"], Does::Read(FILE)),
    // It reports each edit under this name.
    (&["Write", "StrReplace", "EditNotebook"], Does::Edit(FILE)),
    (&["Delete"], Does::Delete(FILE)),
    (&["Grep"], Does::Other(Kind::Other, grep)),
];

const FAILURE_EVENT: &str = "postToolUseFailure";

/// Cursor.
pub struct Cursor;

impl Host for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn settings_file(&self) -> &'static str {
        ".cursor/hooks.json"
    }

    fn user_settings_file(&self) -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(self.settings_file()))
    }

    fn layout(&self) -> Layout {
        Layout::Flat { timeout_key: "timeout", fail_closed_key: Some("failClosed") }
    }

    fn activation(&self) -> &'static str {
        "this hook has not been tried with Cursor itself: start Cursor anew, see that it cannot edit meld.toml"
    }

    fn project_variable(&self) -> Option<&'static str> {
        Some("CURSOR_PROJECT_DIR")
    }

    fn reads_settings_above(&self) -> bool {
        false
    }

    fn tools(&self) -> ToolTable {
        TOOLS
    }

    /// It does not name the server.
    fn mcp_names<'a>(&self, input: &'a Input<'_>) -> Vec<McpName<'a>> {
        match input.tool_name.strip_prefix("MCP:") {
            Some(tool) => vec![McpName { server: None, tool }],
            None => mcp::usual_names(input),
        }
    }

    fn event(&self) -> &'static str {
        "preToolUse"
    }

    fn ending_events(&self) -> &'static [&'static str] {
        &["postToolUse", FAILURE_EVENT]
    }

    /// The result is JSON within a string. A failure may be a timeout.
    fn ending(&self, tool: &Tool<'_>) -> Ending {
        let output = serde_json::from_str::<String>(tool.input.response()).unwrap_or_default();
        let status = match tool.kind() {
            _ if tool.input.hook_event_name.as_deref() == Some(FAILURE_EVENT) => Status::Unknown,
            Kind::Mcp => return meld_json::read_tool_result(output.as_bytes()),
            Kind::Shell => {
                let code = output.parse::<Json>().unwrap_or_default()["exitCode"].as_i64();
                code.map_or(Status::Unknown, of_exit_code)
            }
            Kind::Files | Kind::Other => Status::Ok,
        };
        (status, None)
    }

    fn prompt_event(&self) -> &'static str {
        "beforeSubmitPrompt"
    }

    fn empty_answer(&self) -> Option<Json> {
        Some(json!({}))
    }

    /// To a hook that fails closed, no answer is a failure.
    fn answer(&self, judgement: &Judgement) -> Option<Json> {
        if decision(judgement).is_none() {
            return Some(json!({ "permission": "allow" }));
        }
        let reason = judgement.to_string();
        Some(json!({ "permission": "deny", "user_message": reason, "agent_message": reason }))
    }

    fn reason_in<'a>(&self, answer: &'a Json) -> Option<&'a str> {
        answer["agent_message"].as_str()
    }

    fn prompt_refusal(&self, reason: &str) -> Json {
        json!({ "continue": false, "user_message": reason })
    }
}
