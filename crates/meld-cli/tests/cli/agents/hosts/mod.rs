//! What each host does its own way. `tests/hosts` tries the same under the real ones.

mod mcp;
mod others;
mod quirks;

use serde_json::{Value, json};

use super::Project;
use crate::scratch::Run;

fn tool(name: &str, input: Value) -> Value {
    let mut call = json!({ "tool_name": name });
    call["tool_input"] = input;
    call
}

fn with(mut call: Value, key: &str, value: impl Into<Value>) -> Value {
    call[key] = value.into();
    call
}

fn hook(project: &Project, host: &str, mut call: Value) -> Run {
    if call["cwd"].is_null() {
        call["cwd"] = json!(project.root);
    }
    let mut hook = project.home.command(&["hook", host]);
    hook.current_dir(&project.root).env_clear().env("HOME", project.home.path(""));
    Run::of(&mut hook, call.to_string().as_bytes())
}

/// `allow`, `ask`, `hold` or `deny`, from the fields that the host reads.
#[track_caller]
fn outcome(project: &Project, host: &str, call: Value) -> &'static str {
    let run = hook(project, host, call).exits(0);
    let answer = if run.stdout.is_empty() { Value::Null } else { run.json() };
    let (answer, decision, reason) = match host {
        "claude" | "codex" => {
            (&answer["hookSpecificOutput"], "permissionDecision", "permissionDecisionReason")
        }
        "copilot" => (&answer, "permissionDecision", "permissionDecisionReason"),
        "cursor" => (&answer, "permission", "agent_message"),
        _ => (&answer, "decision", "reason"),
    };
    match (answer[decision].as_str(), answer[reason].as_str()) {
        (None, None) if host != "cursor" => "allow",
        (Some("allow"), None) if host == "cursor" => "allow",
        (Some("ask"), Some(_)) => "ask",
        (Some("deny"), Some(reason)) if reason.contains("meldc approvals show") => "hold",
        (Some("deny"), Some(_)) => "deny",
        _ => panic!("{host} does not take {answer}"),
    }
}

#[track_caller]
fn check(project: &Project, host: &str, cases: impl IntoIterator<Item = (&'static str, Value)>) {
    for (expected, call) in cases {
        assert_eq!(outcome(project, host, call.clone()), expected, "{host}: {call}");
    }
}
