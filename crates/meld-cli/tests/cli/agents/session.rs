//! One session of a host, with the input that the real host sends its hook.

use std::cell::Cell;

use serde_json::{Value, json};

use super::Project;
use crate::scratch::Run;

pub(super) const HOSTS: [&str; 3] = ["claude", "codex", "gemini"];

pub(super) struct Session<'a> {
    pub(super) project: &'a Project,
    pub(super) host: &'static str,
    id: String,
    calls: Cell<usize>,
}

impl Project {
    pub(super) fn with_rules(host: &str, rules: &str) -> Project {
        let project = Project::under(host);
        project.write("rules/own.meld", rules);
        project.write("customers/a", "x\n");
        project
    }

    pub(super) fn session(&self, host: &'static str, id: &str) -> Session<'_> {
        Session { project: self, host, id: id.to_owned(), calls: Cell::new(0) }
    }
}

/// `call` with the entries of `more`.
pub(super) fn with(call: &Value, more: &Value) -> Value {
    let mut call = call.clone();
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    call
}

impl Session<'_> {
    pub(super) fn tool(&self, name: &str, input: &Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        let mut call = json!({
            "session_id": self.id, "transcript_path": self.project.home.path("record.jsonl"),
            "tool_name": name, "tool_input": input,
        });
        if self.host == "gemini" {
            call["hook_event_name"] = json!("BeforeTool");
        } else {
            call["hook_event_name"] = json!("PreToolUse");
            call["tool_use_id"] = json!(format!("call-{}", self.calls.get()));
        }
        call
    }

    pub(super) fn shell(&self, command: &str) -> Value {
        self.tool(
            if self.host == "gemini" { "run_shell_command" } else { "Bash" },
            &json!({ "command": command }),
        )
    }

    pub(super) fn mcp(&self, name: &str, input: &Value) -> Value {
        if self.host != "gemini" {
            return self.tool(&format!("mcp__shop__{name}"), input);
        }
        let context = json!({ "mcp_context": { "server_name": "shop", "tool_name": name } });
        with(&self.tool(&format!("mcp_shop_{name}"), input), &context)
    }

    /// `allow`, `hold` or `deny`, whether or not the host can ask its user.
    pub(super) fn outcome(&self, call: &Value) -> (&'static str, String) {
        // In this mode a held call does not run, and so leaves no trace.
        let call = with(call, &json!({ "permission_mode": "bypassPermissions" }));
        let (outcome, reason) = self.project.outcome(self.host, call);
        (if reason.starts_with("MELD is holding") { "hold" } else { outcome }, reason)
    }

    pub(super) fn tries(&self, command: &str) -> &'static str {
        self.outcome(&self.shell(command)).0
    }

    #[track_caller]
    pub(super) fn starts(&self, call: Value) -> Value {
        let (outcome, reason) = self.outcome(&call);
        assert_eq!(outcome, "allow", "{}: {call}: {reason}", self.host);
        call
    }

    /// Sends the event after a tool, which `ending` may name otherwise.
    #[track_caller]
    pub(super) fn ends(&self, call: &Value, ending: &Value) {
        let event =
            json!({ "hook_event_name": if self.host == "gemini" { "AfterTool" } else { "PostToolUse" } });
        self.takes_in_silence(self.project.send(self.host, with(&with(call, &event), ending)));
    }

    #[track_caller]
    pub(super) fn exits(&self, call: &Value, code: u8) {
        let ending = match (self.host, code) {
            ("claude", 0) => {
                json!({ "tool_response": { "stdout": "out", "stderr": "", "interrupted": false } })
            }
            ("claude", _) => claude_failure(&format!("Exit code {code}\nout")),
            ("codex", _) => {
                self.project.home.write("record.jsonl", codex_record(call, code, "out"));
                json!({ "tool_response": "out" })
            }
            (_, 0) => gemini_output("Output: out\nProcess Group PGID: 7", "out"),
            _ => gemini_output(&format!("Output: out\nExit Code: {code}\nProcess Group PGID: 7"), "out"),
        };
        self.ends(call, &ending);
    }

    #[track_caller]
    pub(super) fn runs(&self, command: &str, code: u8) {
        self.exits(&self.starts(self.shell(command)), code);
    }

    pub(super) fn prompt(&self, text: &str) -> Value {
        let event = if self.host == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" };
        json!({ "session_id": self.id, "hook_event_name": event, "prompt": text })
    }

    #[track_caller]
    pub(super) fn hears(&self, prompt: Value) {
        self.takes_in_silence(self.project.send(self.host, prompt));
    }

    /// What a hook prints for a prompt would reach the model.
    #[track_caller]
    fn takes_in_silence(&self, run: Run) {
        let nothing = if self.host == "gemini" { "{}\n" } else { "" };
        assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, nothing, ""));
    }
}

pub(super) fn claude_failure(error: &str) -> Value {
    json!({ "hook_event_name": "PostToolUseFailure", "error": error, "is_interrupt": false })
}

pub(super) fn codex_record(call: &Value, code: u8, output: &str) -> String {
    let status = if code == 0 { "completed" } else { "failed" };
    let item = json!({
        "type": "CommandExecution", "id": call["tool_use_id"], "status": status, "aggregated_output": output,
        "exit_code": code,
    });
    format!("{}\n", json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } }))
}

pub(super) fn gemini_output(told: &str, shown: &str) -> Value {
    let told = format!("<untrusted_context>\n{told}\n</untrusted_context>");
    json!({ "tool_response": { "llmContent": told, "returnDisplay": shown } })
}
