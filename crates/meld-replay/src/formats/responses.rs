//! The items of OpenAI's Responses, other than messages.

use std::collections::BTreeMap;

use ddic_engine::Status;

use super::messages::{custom, function};
use crate::json::{self, Object, Result};
use crate::step::{Call, Step, Tool, ok_if};

/// These hold no call that ran.
const OTHERS: &[&str] = &[
    "additional_tools",
    "agent_message",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "context_compaction",
    "ghost_snapshot",
    "mcp_approval_request",
    "mcp_approval_response",
    "mcp_list_tools",
    "reasoning",
];

/// The service runs these itself, and one item has both the call and its end.
const HOSTED: &[&str] = &["code_interpreter", "file_search", "image_generation", "mcp", "web_search"];

pub(super) fn steps(item: &Object<'_>) -> Result<Vec<Step>> {
    let kind = item.text("type")?;
    let id = item.find("call_id").unwrap_or_else(|| item.word("id"));
    if OTHERS.contains(&&*kind) {
        return Ok(Vec::new());
    }
    if kind.ends_with("_call_output") || kind == "tool_search_output" {
        let result = item.get("output").and_then(json::result);
        return Ok(vec![Step::End { id, status: output_status(&kind, item), result }]);
    }
    let Some(name) = kind.strip_suffix("_call") else {
        return Err(format!("unknown kind of item `{kind}`"));
    };
    let tool = match name {
        "function" => function(item)?,
        "custom_tool" => custom(item)?,
        "mcp" => Tool { server: item.find("server_label"), ..function(item)? },
        _ => Tool::new(name, built_in_arguments(item)?),
    };
    let mut steps = vec![Step::Call { id: id.clone(), call: Call::Tool(tool) }];
    if HOSTED.contains(&name) {
        let status = match &*item.word("status") {
            _ if item.has("error") => ok_if(false),
            "" if item.has("output") => ok_if(true),
            status => status_of(status),
        };
        steps.push(Step::End { id, status: Some(status), result: item.get("output").and_then(json::result) });
    }
    Ok(steps)
}

fn built_in_arguments(item: &Object<'_>) -> Result<String> {
    if let Some(arguments) = ["action", "operation", "arguments"].iter().find_map(|key| item.get(key)) {
        return Ok(arguments.get().to_owned());
    }
    let asked = ["actions", "code", "queries"].iter().filter_map(|key| Some((key, item.get(key)?)));
    serde_json::to_string(&asked.collect::<BTreeMap<_, _>>()).map_err(|error| error.to_string())
}

pub(super) fn status_of(status: &str) -> Status {
    match status {
        "completed" => ok_if(true),
        "failed" | "declined" => ok_if(false),
        _ => Status::Unknown,
    }
}

/// For most outputs, `completed` only says that the item is whole.
fn output_status(kind: &str, item: &Object<'_>) -> Option<Status> {
    let status = item.word("status");
    if kind == "apply_patch_call_output" || ["failed", "in_progress", "incomplete"].contains(&&*status) {
        return Some(status_of(&status));
    }
    if kind != "shell_call_output" {
        return None;
    }
    let code = |chunk: &Object<'_>| chunk.find::<Object<'_>>("outcome")?.find::<i64>("exit_code");
    let chunks: Vec<Object<'_>> = item.find("output").unwrap_or_default();
    let codes = chunks.iter().map(code).collect::<Option<Vec<i64>>>().filter(|codes| !codes.is_empty());
    Some(codes.map_or(Status::Unknown, |codes| ok_if(codes.iter().all(|&code| code == 0))))
}
