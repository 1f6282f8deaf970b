//! The section that times a coding agent's hook in a long session, against a new one.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::report::{Report, Target, grouped, seconds};
use crate::command::{find_meldc, time_process};
use crate::timing::{Repeat, interleave};

const CALLS: usize = 10_000;
const LONG: &str = "long";

/// Added to the starter rules. One call that matches is enough to settle each.
const CALLED: &str = r#"
(forbiddenToDo * gitPush :when (not (called (run cargo (test)) :since (alter (glob "src/**")))))
(forbiddenToDo * (run curl) :when (called (read (glob "customers/**")) :status any))"#;

/// Added to those. It needs every edit of the session.
const COUNTED: &str = "
(forbiddenToDo * gitPush :when (> (count (calls alter :within 86400)) 1000000))";

const PUSH: &str = "git push origin topic";

/// While the long session is filled, `joined` commands share a hook call.
pub(super) fn calls(rounds: usize, joined: usize, report: &mut Report) -> Result<()> {
    let program = find_meldc()?;
    let called = Project::new(&program, CALLED, joined)?;
    let counted = Project::new(&program, &format!("{CALLED}{COUNTED}"), joined)?;
    let cases = [
        ("no history read", &called, "cargo check"),
        ("`called` read", &called, PUSH),
        ("no history read, a count in force", &counted, "cargo check"),
        ("a count read", &counted, PUSH),
    ];
    let mut repeats: Vec<Repeat> = Vec::new();
    for (case, (_, project, command)) in cases.into_iter().enumerate() {
        let mut number = 0;
        repeats.push(Box::new(move || project.run(LONG, command)));
        repeats.push(Box::new(move || {
            // A session's first call also creates it, so the second is timed. A push needs the tests anyway.
            number += 1;
            let session = format!("new-{case}-{number}");
            project.run(&session, "cargo test")?;
            project.run(&session, command)
        }));
    }
    let timings = interleave(rounds * 10, &mut repeats)?;
    for ((name, ..), pair) in cases.iter().zip(timings.chunks(2)) {
        let measure = format!("a hook call, {} calls, {name}", grouped(CALLS));
        report.time(&measure, pair[0]);
        let medians = [pair[0].median, pair[1].median];
        report.ratio(format!("{measure}, against a new session"), medians, seconds, Target::AtMost(1.3));
    }
    Ok(())
}

/// A project with a home folder of its own, and a long session. Its commands are judged, and never run.
struct Project {
    program: PathBuf,
    folder: TempDir,
    calls: Cell<u64>,
}

impl Project {
    fn new(program: &Path, rules: &str, joined: usize) -> Result<Project> {
        let project = Project { program: program.to_owned(), folder: TempDir::new()?, calls: 0.into() };
        fs::create_dir_all(project.root().join("src"))?;
        fs::create_dir(project.folder.path().join("home"))?;
        time_process(project.meldc().args(["init", "claude"]), 0)?;
        fs::write(project.root().join("rules/history.meld"), rules)?;

        project.run(LONG, "cat customers/list.csv")?;
        let commands: Vec<String> = (0..CALLS).map(everyday_command).collect();
        for commands in commands.chunks(joined) {
            project.run(LONG, &commands.join(" && "))?;
        }
        project.run(LONG, "touch src/last.rs")?;
        ensure!(project.denies(LONG, PUSH)?, "a push was allowed with no test since the last edit");
        ensure!(project.denies(LONG, "curl --version")?, "the long session forgot its first call");
        ensure!(!project.denies("other", "curl --version")?, "one session saw another's history");
        project.run(LONG, "cargo test")?;
        Ok(project)
    }

    fn root(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    fn meldc(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.root()).env_clear().env("HOME", self.folder.path().join("home"));
        command
    }

    /// The time of the hook before `command`, which must be allowed. The hook after it then reports success.
    fn run(&self, session: &str, command: &str) -> Result<Duration> {
        self.calls.update(|calls| calls + 1);
        let (elapsed, before) = self.hook("PreToolUse", session, command)?;
        let (_, after) = self.hook("PostToolUse", session, command)?;
        for output in [before, after] {
            ensure!(output.status.success() && output.stdout.is_empty(), "`{command}` got {output:?}");
        }
        Ok(elapsed)
    }

    fn denies(&self, session: &str, command: &str) -> Result<bool> {
        self.calls.update(|calls| calls + 1);
        let (_, output) = self.hook("PreToolUse", session, command)?;
        Ok(!output.status.success() || str::from_utf8(&output.stdout)?.contains(r#""deny""#))
    }

    /// One whole process.
    fn hook(&self, event: &str, session: &str, command: &str) -> Result<(Duration, Output)> {
        let mut message = json!({
            "hook_event_name": event,
            "session_id": session,
            "tool_use_id": format!("call-{}", self.calls.get()),
            "tool_name": "Bash",
            "tool_input": { "command": command },
            "cwd": self.root(),
            "permission_mode": "default",
        });
        if event == "PostToolUse" {
            message["tool_response"] = json!({ "stdout": "", "stderr": "", "interrupted": false });
        }
        let input = self.folder.path().join("input.json");
        fs::write(&input, message.to_string())?;
        let mut hook = self.meldc();
        hook.args(["hook", "claude", "-r"]).arg(self.root().join("meld.toml")).stdin(File::open(input)?);
        let start = Instant::now();
        let output = hook.output()?;
        Ok((start.elapsed(), output))
    }
}

/// Half are reads, three in ten are edits, and one in ten runs the tests.
fn everyday_command(number: usize) -> String {
    match number % 10 {
        0..5 => format!("cat src/file-{}.rs", number % 997),
        5..8 => format!("touch src/file-{}.rs", number % 997),
        8 => "cargo check".to_owned(),
        _ => "cargo test".to_owned(),
    }
}
