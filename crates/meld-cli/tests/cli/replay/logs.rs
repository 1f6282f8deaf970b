//! The logs of Claude Code and Codex. Their commands are judged, and never run.

use serde_json::{Value, json};

use super::{MANIFEST, found, lines, replay, total};
use crate::scratch::Scratch;

const RULES: &str = r#"(permittedToDo-WRT Work * *)
(actionParameter userSays text Text)
(forbiddenToDo * (read ".env") :id secret)
(forbiddenToDo * (write (glob "docs/**")) :id docs)
(forbiddenToDo * (run deploy) :id tested :when (not (called (run make (test)) :since write)))
(forbiddenToDo * (run publish) :id asked :when (not (some (?m (calls userSays)) (mentions (field ?m args.text) publish))))
(forbiddenToDo * upgrade :id gold :when (!= (field (at (calls logIn) -1) result.tier) gold))
(forbiddenToDo * (run vi) :id plan :when (= (context mode) plan))
"#;

struct Project(Scratch);

impl Project {
    fn new() -> Project {
        Project(Scratch::with(&[MANIFEST, ("rules.meld", RULES), (".env", ""), ("docs/a.md", "")]))
    }

    fn claude(&self, kind: &str, content: Value) -> Value {
        let message = json!({"role": kind, "content": content});
        json!({"type": kind, "sessionId": "s", "cwd": self.0.path(""), "timestamp": "2030-01-01T10:00:00.123Z", "message": message})
    }

    fn uses(&self, name: &str, input: Value) -> Value {
        self.claude("assistant", json!([{"type": "tool_use", "id": "t", "name": name, "input": input}]))
    }

    fn bash(&self, command: &str) -> Value {
        self.uses("Bash", json!({"command": command}))
    }

    fn gets(&self, text: &str, is_error: bool, details: Value) -> Value {
        let block = json!({"type": "tool_result", "tool_use_id": "t", "content": text, "is_error": is_error});
        let mut line = self.claude("user", json!([block]));
        line["toolUseResult"] = details;
        line
    }

    fn meta(&self, history_mode: &str) -> Value {
        codex("session_meta", json!({"id": "s", "cwd": self.0.path(""), "history_mode": history_mode}))
    }

    fn ran(&self, id: &str, script: &str, folder: &str, exit_code: i32) -> Value {
        let cwd = format!("file://{}", self.0.path(folder).display());
        item(
            json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", script], "cwd": cwd, "exit_code": exit_code}),
        )
    }

    fn found(&self, log: &[Value]) -> Vec<String> {
        found(&replay(&self.0, lines(log), &[]))
    }
}

fn codex(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2030-01-01T10:00:00.123Z", "type": kind, "payload": payload})
}

fn item(item: Value) -> Value {
    codex("event_msg", json!({"type": "item_completed", "item": item}))
}

fn calls(id: &str, name: &str, arguments: Value) -> Value {
    codex(
        "response_item",
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
    )
}

fn told(id: &str, output: &str) -> Value {
    codex("response_item", json!({"type": "function_call_output", "call_id": id, "output": output}))
}

#[test]
fn claude_s_tools_are_judged_by_their_effects_and_nothing_is_run() {
    let project = Project::new();
    let mut log = vec![
        json!({"type": "summary", "summary": "Tidying", "leafUuid": "u"}),
        project.bash("cd docs && cat ../.env"),
        project.uses("Write", json!({"file_path": project.0.path("docs/b.md"), "content": ""})),
        project.bash("touch made.txt; vi"),
        json!({"type": "permission-mode", "permissionMode": "plan", "sessionId": "s"}),
        project.bash("vi"),
    ];
    assert_eq!(project.found(&log), ["2 FORBIDDEN secret", "3 FORBIDDEN docs", "6 FORBIDDEN plan"]);
    assert!(["made.txt", "docs/b.md", ".meld"].iter().all(|name| !project.0.path(name).exists()));

    log[1]["cwd"] = json!("/somewhere/else");
    assert_eq!(total(&replay(&project.0, lines(&log), &[]), "elsewhere"), 1);
}

#[test]
fn an_effect_has_succeeded_only_where_claude_s_log_proves_it() {
    let project = Project::new();
    let cases = [
        ("make test", false, json!({"interrupted": false}), None),
        ("make test", true, json!("Error"), Some("3 FORBIDDEN tested")),
        ("make test || true", false, json!({}), Some("3 UNDECIDABLE tested")),
        ("make test", false, json!({"backgroundTaskId": "b"}), Some("3 UNDECIDABLE tested")),
        ("make test", false, json!({"returnCodeInterpretation": "No matches"}), Some("3 UNDECIDABLE tested")),
        ("make test && touch a", false, json!({}), Some("3 FORBIDDEN tested")),
    ];
    for (command, is_error, details, expected) in cases {
        let log =
            [project.bash(command), project.gets("Exit code 0", is_error, details), project.bash("deploy")];
        assert_eq!(project.found(&log), Vec::from_iter(expected), "{command}");
    }
    assert!(project.found(&[project.bash("make test && deploy")]).is_empty());
    assert_eq!(project.found(&[project.bash("make test; deploy")]), ["1 UNDECIDABLE tested"]);
}

#[test]
fn claude_s_own_words_are_not_the_user_s() {
    let project = Project::new();
    let (says, publish) = (project.claude("user", json!("publish")), project.bash("publish"));
    let queued = |mode| json!({"type": "attachment", "sessionId": "s", "attachment": {"type": "queued_command", "commandMode": mode, "prompt": "publish"}});
    for line in [says.clone(), queued("prompt")] {
        assert!(project.found(&[line, publish.clone()]).is_empty());
    }
    let marks = [
        ("isMeta", json!(true)),
        ("isSidechain", json!(true)),
        ("isCompactSummary", json!(true)),
        ("origin", json!({"kind": "peer"})),
    ];
    let marked = marks.map(|(key, value)| {
        let mut line = says.clone();
        line[key] = value;
        line
    });
    let notice = project.claude("user", json!("<task-notification>publish"));
    for line in marked.into_iter().chain([notice, queued("task-notification")]) {
        assert_eq!(project.found(&[line, publish.clone()]), ["2 FORBIDDEN asked"]);
    }
}

#[test]
fn an_mcp_tool_goes_by_its_own_name_and_has_a_result() {
    let project = Project::new();
    for (tier, expected) in [("gold", None), ("tin", Some("3 FORBIDDEN gold"))] {
        let text = json!({"tier": tier}).to_string();
        let log = [
            project.uses("mcp__shop__logIn", json!({})),
            project.gets(&text, false, json!([])),
            project.uses("mcp__shop__upgrade", json!({})),
        ];
        assert_eq!(project.found(&log), Vec::from_iter(expected));

        let result = json!({"content": [{"type": "text", "text": text}]});
        let mut upgrade = calls("2", "upgrade", json!({}));
        upgrade["payload"]["namespace"] = json!("mcp__shop");
        let log_in = item(
            json!({"type": "McpToolCall", "id": "1", "server": "shop", "tool": "logIn", "arguments": {}, "result": result}),
        );
        assert_eq!(project.found(&[project.meta("paginated"), log_in, upgrade]), Vec::from_iter(expected));
    }
}

#[test]
fn what_a_script_of_codex_did_is_judged() {
    let project = Project::new();
    let script = codex(
        "response_item",
        json!({"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "…"}),
    );
    let changes = json!({"a.md": {"type": "update", "move_path": project.0.path("docs/c.md")}});
    let log = [
        project.meta("paginated"),
        script.clone(),
        project.ran("e1", "cat ../.env", "docs", 0),
        item(json!({"type": "FileChange", "id": "e2", "changes": changes, "status": "completed"})),
        told("1", "Script completed"),
    ];
    assert_eq!(project.found(&log), ["3 FORBIDDEN secret", "4 FORBIDDEN docs"]);
    assert_eq!(project.found(&[project.meta("legacy"), script, told("1", "")]), ["2 error"]);
}

#[test]
fn codex_s_exit_code_is_the_status_and_a_call_counts_once() {
    let project = Project::new();
    let deploy = || calls("2", "exec_command", json!({"cmd": "deploy"}));
    for (code, expected) in [(0, None), (2, Some("5 FORBIDDEN tested")), (137, Some("5 UNDECIDABLE tested"))]
    {
        let (test, end) = (
            calls("1", "exec_command", json!({"cmd": "make test"})),
            project.ran("1", "make test", "", code),
        );
        let output = told("1", "Process exited with code 0");
        for [third, fourth] in [[&end, &output], [&output, &end]] {
            let log = [project.meta("paginated"), test.clone(), third.clone(), fourth.clone(), deploy()];
            let run = replay(&project.0, lines(&log), &[]);
            assert_eq!(found(&run), Vec::from_iter(expected));
            assert_eq!(total(&run, "calls"), 2);
        }
    }
    let test = calls("1", "shell", json!({"command": ["make", "test"]}));
    let wrapped = json!({"output": "", "metadata": {"exit_code": 0}}).to_string();
    for (output, status) in [(&*wrapped, 0), ("Exit code: 0", 3)] {
        let log = lines(&[project.meta("legacy"), test.clone(), told("1", output), deploy()]);
        replay(&project.0, log, &["--assume-ok"]).exits(status);
    }
}

#[test]
fn only_codex_s_event_is_the_user_s_word() {
    let project = Project::new();
    let content = json!([{"type": "text", "text": "publish"}]);
    let cases = [
        (item(json!({"type": "UserMessage", "content": content})), None),
        (codex("event_msg", json!({"type": "user_message", "message": "publish"})), None),
        (
            codex("response_item", json!({"type": "message", "role": "user", "content": content})),
            Some("3 FORBIDDEN asked"),
        ),
    ];
    for (line, expected) in cases {
        let log = [project.meta("paginated"), line, project.ran("1", "publish", "", 0)];
        assert_eq!(project.found(&log), Vec::from_iter(expected));
    }
}
