//! A home folder with real git repositories in it, and a host that starts every hook that it finds.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, path_with_meldc};

pub(super) struct Workplace {
    pub(super) home: Scratch,
}

/// The first of `deny`, `ask` and `allow` that a hook has said, or `block` for status 2; and all their words.
pub(super) type Answer = (&'static str, String);

impl Workplace {
    /// With a repository `shop` that has one commit.
    pub(super) fn new() -> Workplace {
        let git = "[user]\nname = T\nemail = t@example.invalid\n[init]\ndefaultBranch = main\n";
        let place = Workplace { home: Scratch::with(&[(".gitconfig", git), ("shop/src/a.rs", "a\n")]) };
        place.git("shop", &["init", "-q"]);
        place.commit("shop");
        place
    }

    pub(super) fn git(&self, folder: &str, arguments: &[&str]) {
        Run::of(self.command("git", folder).args(arguments), b"").exits(0);
    }

    pub(super) fn commit(&self, folder: &str) {
        self.git(folder, &["add", "-A"]);
        self.git(folder, &["commit", "-qm", "Work"]);
    }

    pub(super) fn command(&self, program: &str, folder: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.home.path("")).env("PATH", path_with_meldc());
        command.current_dir(self.home.path(folder));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(super) fn meldc(&self, folder: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(env!("CARGO_BIN_EXE_meldc"), folder).args(arguments), b"")
    }

    pub(super) fn read(&self, name: &str) -> String {
        String::from_utf8(self.home.read(name)).unwrap()
    }

    pub(super) fn append(&self, name: &str, text: &str) {
        self.home.write(name, self.read(name) + text);
    }

    /// Claude Code's line in the settings of `folder`, which is empty for the user's.
    pub(super) fn line(&self, folder: &str) -> Option<String> {
        let text = std::fs::read(self.home.path(folder).join(".claude/settings.json")).ok()?;
        let settings: Value = serde_json::from_slice(&text).unwrap();
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().map(str::to_owned)
    }

    /// A shell command of Claude Code, started in `folder`, in a mode in which it cannot ask.
    pub(super) fn shell(&self, folder: &str, command: &str) -> Answer {
        self.send(folder, &self.call(folder, command))
    }

    pub(super) fn call(&self, cwd: &str, command: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": command },
            "cwd": self.home.path(cwd), "permission_mode": "bypassPermissions", "session_id": "one",
        })
    }

    /// Starts the user's hook and that of `folder` at once.
    pub(super) fn send(&self, folder: &str, call: &Value) -> Answer {
        let lines: Vec<String> = [self.line(""), self.line(folder)].into_iter().flatten().collect();
        self.send_to(&lines, folder, call)
    }

    pub(super) fn send_to(&self, lines: &[String], folder: &str, call: &Value) -> Answer {
        assert!(!lines.is_empty(), "no hook is installed");
        let run = |line: &String| {
            let mut hook = self.command("/bin/sh", folder);
            hook.args(["-c", line]).env("CLAUDE_PROJECT_DIR", self.home.path(folder));
            hook.current_dir(Path::new(call["cwd"].as_str().unwrap()));
            Run::of(&mut hook, call.to_string().as_bytes())
        };
        let runs: Vec<Run> = std::thread::scope(|scope| {
            let threads: Vec<_> = lines.iter().map(|line| scope.spawn(|| run(line))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let words: String = runs.iter().map(|run| format!("{}{}", run.stdout, run.stderr)).collect();
        if runs.iter().any(|run| run.status != 0) {
            return ("block", words);
        }
        let is_said = |word: &&str| words.contains(&format!("\"permissionDecision\":\"{word}\""));
        (["deny", "ask"].into_iter().find(is_said).unwrap_or("allow"), words)
    }

    #[track_caller]
    pub(super) fn expect(&self, folder: &str, cases: &[(&str, &str)]) {
        for (command, outcome) in cases {
            let (found, words) = self.shell(folder, command);
            assert_eq!(found, *outcome, "`{command}` in `{folder}`: {words}");
        }
    }
}

/// The id in the answer to a call that is held.
#[track_caller]
pub(super) fn approval((_, words): Answer) -> String {
    let rest = words.split("review approval ").nth(1).unwrap_or_else(|| panic!("not held: {words}"));
    rest.split(' ').next().unwrap().to_owned()
}
