//! `meldc import`. `tests/mcp/test_import.py` adds real servers.

mod again;
mod formats;
mod server;
mod text;

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

/// An MCP tool.
fn tool(name: &str, is_read_only: bool, properties: Value) -> Value {
    json!({
        "name": name,
        "description": format!("Does {name}."),
        "inputSchema": { "type": "object", "properties": properties },
        "annotations": { "readOnlyHint": is_read_only },
    })
}

fn import(scratch: &Scratch, tools: &Value, options: &[&str]) -> Run {
    scratch.run_with_input(&[&["import", "-"], options].concat(), tools.to_string())
}

fn rules(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("tools.meld")).unwrap()
}

fn append(scratch: &Scratch, text: &str) {
    scratch.write("tools.meld", rules(scratch) + text);
}

#[track_caller]
fn assert_clean(scratch: &Scratch) {
    scratch.run(&["check", "tools.meld", "--deny-warnings"]).exits(0);
    scratch.run(&["fmt", "--check", "tools.meld"]).exits(0);
}

/// What a guard would do about each call: `allow`, `hold` (by a check), `doubt` or `deny`.
#[track_caller]
fn outcomes(scratch: &Scratch, calls: &[(&str, Value)]) -> Vec<&'static str> {
    let line = |(tool, args): &(&str, Value)| {
        format!("{}\n", json!({ "agent": "bot", "action": tool, "args": args }))
    };
    let requests: String = calls.iter().map(line).collect();
    let verdicts = scratch.run_with_input(&["decide", "-r", "tools.meld", "--batch", "-"], requests).exits(0);
    let outcome = |verdict: &Value| match (verdict["decision"].as_str(), verdict["reason"].as_str()) {
        (Some("PERMITTED"), _) => "allow",
        (Some("FORBIDDEN"), _) => "deny",
        (_, Some("check_required")) => "hold",
        (_, Some("invalid_request")) => "invalid",
        _ => "doubt",
    };
    verdicts.json_lines().iter().map(outcome).collect()
}

/// The parameters of an action, as `name Type`, in order.
fn parameters(scratch: &Scratch, action: &str) -> Vec<String> {
    let start = format!("(actionParameter {action} ");
    let text = rules(scratch);
    text.lines().filter_map(|line| line.strip_prefix(&start)?.strip_suffix(')')).map(str::to_owned).collect()
}
