//! Claude Code has one event for a tool that has succeeded, and one for a tool that has not.

use ddic_engine::{Status, Value};
use meld_json::{read_tool_result, read_tool_text};
use serde_json::Value as Json;

use super::{Ending, of_exit_code};
use crate::tool::{Input, Kind};

pub(crate) const FAILURE_EVENT: &str = "PostToolUseFailure";

/// What it says in the place of an MCP tool's answer, or adds to one.
const STILL_RUNNING: &str = "moved to the background";
const CUT_SHORT: &str = "[OUTPUT TRUNCATED";

pub(crate) fn ending(input: &Input<'_>) -> Ending {
    if input.hook_event_name.as_deref() == Some(FAILURE_EVENT) {
        return (failure(input), None);
    }
    if input.kind() == Kind::Mcp {
        return mcp(input.response());
    }
    let Ok(response) = input.response().parse::<Json>() else { return (Status::Unknown, None) };
    let has = |key: &str| !response[key].is_null() && response[key] != false;
    let is_launched = response["status"].as_str().is_some_and(|status| status.ends_with("_launched"));
    let status = if has("interrupted") || has("backgroundTaskId") || has("backgroundedByUser") || is_launched
    {
        Status::Unknown
    } else if has("returnCodeInterpretation") || has("exitMeaning") {
        // It takes the status 1 for success if the command ends in `grep`, `diff` or the like, whichever part gave it.
        Status::Failed
    } else {
        Status::Ok
    };
    (status, None)
}

fn failure(input: &Input<'_>) -> Status {
    match input.kind() {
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
