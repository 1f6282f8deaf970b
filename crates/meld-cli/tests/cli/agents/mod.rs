//! The hooks of coding agents, through the command line that `meldc init` installs. Calls are judged, never run.

#![cfg(unix)]

mod always;
mod calls;
mod clones;
mod corrections;
mod doctor;
mod endings;
mod failures;
mod history;
mod hosts;
mod import;
mod init;
mod labelled;
mod protection;
mod session;
mod summary;
mod update;
mod user;
mod words;
mod work;
mod workplace;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, path_with_meldc};

/// Its name would break a command line that did not quote it.
const FOLDER: &str = "my \"new\" project's $HOME";
const OWN_RULES: &str = "(forbiddenToDo * (write (glob \"vendor/**\")))
(forbiddenToDo * (delete (glob \"vendor/**\")))
(forbiddenToDo * (gitPush * main))";

/// A git project on the branch `topic`, within a home folder.
struct Project {
    home: Scratch,
    root: PathBuf,
}

impl Project {
    fn bare() -> Project {
        let home = Scratch::with(&[]);
        let project = Project { root: home.path(FOLDER), home };
        project.write(".git/HEAD", "ref: refs/heads/topic\n");
        for name in ["src/a.rs", ".env", ".env.example", ".git/refs/heads/main", ".git/refs/heads/topic"] {
            project.write(name, "x\n");
        }
        project
    }

    fn under(host: &str) -> Project {
        let project = Project::bare();
        project.meldc(&["init", host]).exits(0);
        project
    }

    /// With what `corpus/hooks/calls.jsonl` assumes.
    fn with_vendor(host: &str) -> Project {
        let project = Project::under(host);
        ["vendor/a.c", "vendor/zlib/z.c"].into_iter().for_each(|name| project.write(name, "x\n"));
        std::os::unix::fs::symlink("vendor", project.root.join("lib")).unwrap();
        project.write("rules/own.meld", OWN_RULES);
        project
    }

    fn write(&self, name: &str, text: &str) {
        self.home.write(&format!("{FOLDER}/{name}"), text);
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap()
    }

    fn meldc(&self, arguments: &[&str]) -> Run {
        Run::of(self.home.command(arguments).current_dir(&self.root), b"")
    }

    /// The installed command line, started away from the project.
    fn hook(&self, host: &str) -> Command {
        let (file, event) = match host {
            "claude" => (".claude/settings.json", "PreToolUse"),
            "codex" => (".codex/hooks.json", "PreToolUse"),
            _ => (".gemini/settings.json", "BeforeTool"),
        };
        let settings: Value = self.read(file).parse().unwrap();
        let mut hook = Command::new("/bin/sh");
        hook.args(["-c", settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()]);
        hook.current_dir("/").env_clear().env("HOME", self.home.path("")).env("PATH", path_with_meldc());
        hook.env("CLAUDE_PROJECT_DIR", &self.root);
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        hook
    }

    fn send(&self, host: &str, mut call: Value) -> Run {
        call["cwd"] = json!(self.root.join(call["cwd"].as_str().unwrap_or_default()));
        Run::of(&mut self.hook(host), call.to_string().as_bytes())
    }

    /// `allow`, `hold`, or `deny`, which a hold becomes where the host cannot ask.
    fn outcome(&self, host: &str, call: Value) -> (&'static str, String) {
        let run = self.send(host, call).exits(0);
        if run.stdout == if host == "gemini" { "{}\n" } else { "" } {
            return ("allow", run.stderr);
        }
        let answer = run.json();
        let [decision, reason] = match (host, &answer["hookSpecificOutput"]) {
            ("gemini", _) => [&answer["decision"], &answer["reason"]],
            (_, output) => {
                assert_eq!(output["hookEventName"], "PreToolUse");
                [&output["permissionDecision"], &output["permissionDecisionReason"]]
            }
        };
        assert!(decision == "deny" || decision == "ask" && host == "claude", "{answer}");
        (if decision == "ask" { "hold" } else { "deny" }, reason.as_str().unwrap().to_owned())
    }
}

fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}
