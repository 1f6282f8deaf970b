//! Whatever goes wrong, the installed line ends with status 2 and says why. No other status blocks the call.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Project, bash};
use crate::scratch::Run;

#[test]
fn input_that_cannot_be_read_blocks() {
    let (project, whole) = (Project::under("claude"), bash("ls").to_string());
    let with = |input: serde_json::Value| json!({ "tool_name": "Bash", "tool_input": input }).to_string();
    let twice = r#"{"tool_name": "Bash", "tool_input": {"command": "ls", "command": "rm x"}}"#;
    for input in
        ["", &whole[..whole.len() - 3], "[]", &with(json!({})), &with(json!({ "command": 5 })), twice]
    {
        Run::of(&mut project.hook("claude"), input.as_bytes()).exits(2).says("MELD denied this call");
    }
    let saved = format!("\u{feff}{}\r\n", whole.replacen('{', r#"{"new_field": [1], "#, 1));
    assert_eq!(Run::of(&mut project.hook("claude"), saved.as_bytes()).exits(0).stdout, "");
    assert_eq!(project.meldc(&["audit", "list"]).stdout.matches("deny").count(), 6);
}

#[test]
fn a_command_past_a_limit_blocks() {
    let project = Project::under("claude");
    let commands = [
        "(".repeat(100_000),
        "if ".repeat(100_000),
        "$(".repeat(100_000),
        format!("echo {}", "x".repeat(2 << 20)),
        format!("echo {}", "{a,b}".repeat(40)),
        "f() { f; }; f".to_owned(),
        format!("x=aaaa; {}", "x=$x$x$x$x; ".repeat(30)),
    ];
    for command in commands {
        project.send("claude", bash(&command)).exits(2).says("smaller steps");
    }
}

#[test]
fn a_missing_or_panicking_program_blocks() {
    let project = Project::under("claude");
    let stand_in = project.home.path("meldc");
    let settings =
        project.read(".claude/settings.json").replace("meldc hook", &format!("{} hook", stand_in.display()));
    project.write(".claude/settings.json", &settings);
    project.send("claude", bash("ls")).exits(2).says("meldc");
    project.meldc(&["doctor"]).exits(1).says("blocks every call");
    // How a Rust program ends when it panics, and when it aborts.
    for ending in ["exit 101", "kill -ABRT $$"] {
        project.home.write("meldc", format!("#!/bin/sh\necho panicked >&2; {ending}\n"));
        std::fs::set_permissions(&stand_in, PermissionsExt::from_mode(0o755)).unwrap();
        project.send("claude", bash("ls")).exits(2);
    }
}

#[test]
fn edited_rules_hold_at_once_and_broken_ones_block_and_say_where() {
    let project = Project::under("gemini");
    assert_eq!(project.outcome("gemini", bash("ls")).0, "allow");
    project.write("rules/own.meld", "(forbiddenToDo * (run ls))");
    assert_eq!(project.outcome("gemini", bash("ls")).0, "deny");
    project.write("rules/own.meld", "(forbiddenToDo * (run lt))");
    assert_eq!(project.outcome("gemini", bash("ls")).0, "allow");
    project.write(".meld/rules.cache", "damaged");
    assert_eq!(project.outcome("gemini", bash("lt")).0, "deny");
    project.write("rules/own.meld", "\n(forbidenToDo * (run ls))");
    project.send("gemini", bash("pwd")).exits(2).says("own.meld:2:2");
    std::fs::remove_file(project.root.join("meld.toml")).unwrap();
    project.send("gemini", bash("pwd")).exits(2).says("meld.toml");
}

#[test]
fn a_store_that_cannot_be_written_blocks() {
    let project = Project::under("claude");
    project.send("claude", bash("ls")).exits(0);
    std::fs::set_permissions(project.root.join(".meld/guard.db"), PermissionsExt::from_mode(0o444)).unwrap();
    project.send("claude", bash("ls")).exits(2).says("is read-only");
}

#[test]
fn the_hook_keeps_its_own_deadline() {
    let mut hook =
        Project::under("claude").hook("claude").env("MELD_HOOK_DEADLINE_MS", "50").spawn().unwrap();
    // The input never ends.
    let _input = hook.stdin.take();
    let output = hook.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("took over 50ms")
    );
}
