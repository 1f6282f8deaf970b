//! What each host says of a call's end, and what is made of it.

use serde_json::{Value, json};

use super::Project;
use super::session::{HOSTS, Session, claude_failure, codex_record, gemini_output, with};
use crate::scratch::Run;

const RULES: &str = "
(forbiddenToDo * (run status) :because (\"It is \" (field (at (calls * :status any) 0) status) \".\"))
(forbiddenToDo * (run result) :because (\"It is \" (field (at (calls findUser :status any) 0) result) \".\"))
(forbiddenToDo * (run id) :because (\"It is \" (field (at (calls findUser :status any) 0) result.id) \".\"))";

/// The `status`, the `result` or the result's `id` of the session's first call, as the rules see it.
fn seen(session: &Session<'_>, part: &str) -> String {
    let reason = session.outcome(&session.shell(part)).1;
    let rest = reason.split_once("It is ").unwrap_or_else(|| panic!("{reason}")).1;
    rest.split_once('.').unwrap().0.to_owned()
}

fn status_after(session: &Session<'_>, call: Value, ending: &Value) -> String {
    session.ends(&session.starts(call), ending);
    seen(session, "status")
}

fn check_commands(host: &'static str, cases: &[(Value, &str)]) {
    let project = Project::with_rules(host, RULES);
    for (number, (ending, expected)) in cases.iter().enumerate() {
        let session = project.session(host, &number.to_string());
        assert_eq!(status_after(&session, session.shell("make"), ending), *expected, "{ending}");
    }
}

#[test]
fn claude_tells_a_status_by_its_event() {
    let response =
        |more: Value| json!({ "tool_response": with(&json!({ "stdout": "", "interrupted": false }), &more) });
    check_commands(
        "claude",
        &[
            (response(json!({ "stdout": "Exit code 1" })), "ok"),
            (response(json!({ "interrupted": true })), "unknown"),
            (response(json!({ "backgroundTaskId": "b1", "timedOutAfterMs": 1000 })), "unknown"),
            (response(json!({ "returnCodeInterpretation": "No matches found" })), "failed"),
            (claude_failure("Exit code 2\nExit code 0"), "failed"),
            (claude_failure("Exit code 143\nCommand timed out after 1s"), "unknown"),
            (claude_failure("Shell was lost\nExit code 2"), "unknown"),
            (with(&claude_failure("Exit code 2"), &json!({ "is_interrupt": true })), "unknown"),
        ],
    );
}

#[test]
fn the_end_of_another_call_or_command_proves_nothing() {
    let project = Project::with_rules("claude", RULES);
    let session = project.session("claude", "one");
    let ending = json!({ "hook_event_name": "PostToolUse", "tool_response": { "interrupted": false } });
    let ending = with(&session.starts(session.shell("make")), &ending);
    for other in [json!({ "tool_input": { "command": "make | tail" } }), json!({ "tool_use_id": "another" })]
    {
        project.send("claude", with(&ending, &other)).exits(0).says("no running call");
    }
    assert_eq!(seen(&session, "status"), "unknown");
}

#[test]
fn gemini_tells_a_status_after_the_output() {
    let ended =
        |lines: &str, shown: &str| gemini_output(&format!("Output: {lines}\nProcess Group PGID: 7"), shown);
    let in_terminal = |lines: &str, shown: &str| {
        let mut ending = ended(lines, "");
        ending["tool_response"]["returnDisplay"] = json!([[{ "text": "out" }], [{ "text": shown }]]);
        ending
    };
    check_commands(
        "gemini",
        &[
            (in_terminal("out\nExit Code: 1", ""), "failed"),
            (in_terminal("out\nExit Code: 1", "Exit Code: 1"), "unknown"),
            (ended("(empty)", ""), "ok"),
            (ended("out\nBackground PIDs: 8", "out"), "ok"),
            (ended("(empty)\nExit Code: 1", "Command exited with code: 1"), "failed"),
            (
                ended(
                    "out\nProcess Group PGID: 6\nExit Code: 1\nBackground PIDs: 8",
                    "out\nProcess Group PGID: 6",
                ),
                "failed",
            ),
            (ended("out\nExit Code: 1", "out\nExit Code: 1"), "unknown"),
            (ended("(empty)\nSignal: 9", "Command terminated by signal: 9"), "unknown"),
            (
                gemini_output(
                    "Command was cancelled by user. Below:\nOutput: out\nProcess Group PGID: 7",
                    "",
                ),
                "unknown",
            ),
            (gemini_output("Command moved to background (PID: 7). Output hidden.", ""), "unknown"),
            (gemini_output("Output: a summary", "out"), "unknown"),
        ],
    );
}

#[test]
fn codex_tells_a_status_only_in_its_record() {
    let project = Project::with_rules("codex", RULES);
    let (own, other) = (json!({ "tool_use_id": "call-1" }), json!({ "tool_use_id": "call-10" }));
    for (number, (record, expected)) in [
        (codex_record(&own, 0, &"long\n".repeat(50_000)) + &codex_record(&other, 1, ""), "ok"),
        (codex_record(&own, 1, &codex_record(&own, 0, "")), "failed"),
        (codex_record(&own, 137, ""), "unknown"),
        (codex_record(&other, 0, &codex_record(&own, 0, "")), "unknown"),
    ]
    .into_iter()
    .enumerate()
    {
        project.home.write("record.jsonl", record);
        let (session, ending) =
            (project.session("codex", &number.to_string()), json!({ "tool_response": "Exit code: 0" }));
        assert_eq!(status_after(&session, session.shell("make"), &ending), expected, "{number}");
    }
}

#[test]
fn a_command_that_is_started_in_the_background_proves_nothing() {
    for (host, flag) in [("claude", "run_in_background"), ("gemini", "is_background")] {
        let project = Project::with_rules(host, RULES);
        let session = project.session(host, "one");
        let mut call = session.shell("make");
        call["tool_input"][flag] = json!(true);
        session.exits(&session.starts(call), 0);
        assert_eq!(seen(&session, "status"), "unknown");
    }
}

#[test]
fn a_file_tool_succeeds_or_fails() {
    let (file, patch) =
        (json!({ "file_path": "src/a.rs" }), "*** Begin Patch\n*** Add File: b\n+b\n*** End Patch\n");
    let patch = json!({ "command": patch });
    for (host, tool, input, ending, expected) in [
        ("claude", "Read", &file, json!({ "tool_response": { "type": "text" } }), "ok"),
        ("claude", "Read", &file, claude_failure("File does not exist."), "failed"),
        ("codex", "apply_patch", &patch, json!({ "tool_response": "Exit code: 0\nOutput:\nSuccess." }), "ok"),
        ("gemini", "read_file", &file, json!({ "tool_response": { "llmContent": "x" } }), "ok"),
        (
            "gemini",
            "read_file",
            &file,
            json!({ "tool_response": { "error": { "type": "file_not_found" } } }),
            "failed",
        ),
    ] {
        let project = Project::with_rules(host, RULES);
        let session = project.session(host, "one");
        assert_eq!(status_after(&session, session.tool(tool, input), &ending), expected, "{host}: {ending}");
    }
}

#[test]
fn an_mcp_tool_gives_its_result() {
    let (blocks, user) = (|text: &str| json!([{ "type": "text", "text": text }]), r#"{"id": "kim"}"#);
    let answer = |response: Value| json!({ "tool_response": response });
    let structured = json!({ "content": blocks(user), "structuredContent": { "id": "lee" } });
    for (host, ending, status, part, value) in [
        ("claude", answer(blocks(user)), "ok", "id", "kim"),
        ("claude", answer(blocks("kim")), "ok", "result", "kim"),
        ("claude", answer(json!(user)), "ok", "id", "kim"),
        ("claude", answer(json!("Error: result exceeds maximum allowed tokens")), "ok", "result", "?"),
        ("claude", answer(blocks("It was moved to the background as task 1")), "unknown", "result", "?"),
        ("claude", claude_failure("Connection closed"), "unknown", "result", "?"),
        ("codex", answer(json!({ "content": blocks(user) })), "ok", "id", "kim"),
        ("codex", answer(structured), "ok", "id", "lee"),
        ("codex", answer(json!({ "content": blocks("no"), "isError": true })), "failed", "id", "?"),
        ("gemini", answer(json!({ "llmContent": [], "returnDisplay": user })), "ok", "id", "kim"),
        ("gemini", answer(json!({ "returnDisplay": user, "error": {} })), "unknown", "id", "?"),
    ] {
        let project = Project::with_rules(host, RULES);
        let session = project.session(host, "one");
        assert_eq!(
            status_after(&session, session.mcp("findUser", &json!({})), &ending),
            status,
            "{host}: {ending}"
        );
        assert_eq!(seen(&session, part), value, "{host}: {ending}");
    }
}

#[test]
fn an_event_that_cannot_be_stored_blocks_nothing_and_says_so() {
    for host in HOSTS {
        let project = Project::with_rules(host, RULES);
        let session = project.session(host, "one");
        let event = if host == "gemini" { "AfterTool" } else { "PostToolUse" };
        let call = session.starts(session.tool("WebSearch", &json!({})));
        let ending = with(&call, &json!({ "hook_event_name": event, "tool_response": {} }));
        let cut_off = format!(r#"{{"hook_event_name": "{event}", "tool_response": "#);
        Run::of(&mut project.hook(host), cut_off.as_bytes()).exits(0).says("cannot be read");
        project.write("rules/own.meld", "(forbidenToDo * *)");
        assert_eq!(project.send(host, ending).exits(0).says("own.meld").stdout, "");
    }
}

#[test]
fn a_tool_cannot_pass_its_call_off_as_another_event() {
    let project = Project::under("claude");
    let input = r#"{"tool_name": "Bash", "tool_input": {"hook_event_name": "PostToolUse", "command": 5}}"#;
    Run::of(&mut project.hook("claude"), input.as_bytes()).exits(2).says("MELD denied this call");
}
