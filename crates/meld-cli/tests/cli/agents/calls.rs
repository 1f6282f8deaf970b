//! The outcomes of tool calls.

use serde_json::{Value, json};

use super::{Project, bash};
use crate::scratch::checkout;

fn corpus(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(checkout().join("corpus/hooks").join(name)).unwrap();
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.replace('⏎', "\n"))
        .collect()
}

/// The commands of a file, each with the heading above it.
pub(super) fn sections(name: &str) -> Vec<(String, String)> {
    let mut heading = String::new();
    let cases = corpus(name).into_iter().filter_map(|line| {
        if ["[allow", "[hold", "[deny"].iter().any(|start| line.starts_with(start)) {
            heading = line.trim_matches(['[', ']']).to_owned();
            return None;
        }
        Some((heading.clone(), line))
    });
    cases.collect()
}

impl Project {
    /// All is committed to `main` and to the current branch, `topic`. There is a stash.
    fn committed(self) -> Project {
        self.commit_all();
        self.git("checkout -b topic");
        self.write("src/a.rs", "stashed\n");
        self.git("stash");
        self
    }

    /// With `src/a.rs` edited, and a file that is not tracked.
    fn edited(self) -> Project {
        ["src/a.rs", "draft.md"].into_iter().for_each(|name| self.write(name, "edited\n"));
        self
    }

    /// With the rules that version 0.1.0 wrote, in the place of today's.
    pub(super) fn with_released_rules(self) -> Project {
        let _ = std::fs::remove_dir_all(self.root.join("rules/packs"));
        self.write("rules/starter.meld", include_str!("../../../starter/0.1.0/starter.meld"));
        self.write(".agent/constitution.yaml", include_str!("../../../starter/0.1.0/constitution.yaml"));
        self.write("meld.toml", include_str!("../../../starter/0.1.0/project.toml"));
        self
    }
}

#[track_caller]
pub(super) fn assert_outcomes(
    project: &Project,
    host: &str,
    cases: impl IntoIterator<Item = (String, Value)>,
) {
    let wrong = cases.into_iter().filter_map(|(expected, call)| {
        let (mut outcome, reason) = project.outcome(host, call.clone());
        if host != "claude" && reason.contains("meldc approvals show") {
            outcome = "hold";
        }
        (outcome != expected).then(|| {
            format!("{outcome}, not {expected}: {}\n  {:.300}", call["tool_input"], reason.replace('\n', " "))
        })
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The same call as another host makes it, if it has one.
fn translated(host: &str, mut call: Value) -> Option<Value> {
    let (input, path) =
        (call["tool_input"].clone(), call["tool_input"]["file_path"].as_str().unwrap_or_default().to_owned());
    let patch = |verb: &str| json!({ "command": format!("*** Begin Patch\n*** {verb} File: {path}\n+x\n*** End Patch") });
    let (tool, input) = match (host, call["tool_name"].as_str()?) {
        ("claude", _) | ("codex", "Bash") => return Some(call),
        ("codex", "Write") => ("apply_patch", patch("Add")),
        ("codex", "Edit") => ("apply_patch", patch("Update")),
        ("codex", "TodoWrite") => ("update_plan", input),
        ("codex", _) => return None,
        (_, "Bash") => ("run_shell_command", input),
        (_, "Write") => ("write_file", input),
        (_, "Edit") => ("replace", input),
        (_, "Read") => ("read_file", input),
        (_, "Grep") => ("grep_search", json!({ "pattern": input["pattern"], "dir_path": input["path"] })),
        _ => ("write_todos", input),
    };
    (call["tool_name"], call["tool_input"]) = (json!(tool), input);
    Some(call)
}

#[test]
fn each_host_gets_the_outcome_of_each_recorded_call() {
    let today =
        ["claude", "codex", "gemini"].map(|host| (host, Project::with_vendor(host).committed().edited()));
    let released =
        ["claude", "codex", "gemini"].map(|host| (host, Project::with_vendor(host).with_released_rules()));
    for (host, project) in today.into_iter().chain(released) {
        let root = json!(project.root).to_string();
        let calls = corpus("calls.jsonl")
            .into_iter()
            .map(|line| line.replace("{root}", root.trim_matches('"')).parse().unwrap());
        let cases = calls.filter_map(|call: Value| {
            // Only Claude Code has a mode in which it cannot ask.
            let is_held = host != "claude" && call["permission_mode"] == "bypassPermissions";
            Some((
                if is_held { "hold" } else { call["expect"].as_str()? }.to_owned(),
                translated(host, call)?,
            ))
        });
        assert_outcomes(&project, host, cases);
    }
}

#[test]
fn other_spellings_get_the_same_outcomes() {
    let cases = sections("spellings.txt")
        .into_iter()
        .map(|(heading, line)| (heading.split(", released ").next().unwrap().to_owned(), bash(&line)));
    assert_outcomes(&Project::with_vendor("claude").committed().edited(), "claude", cases);
}

#[test]
fn the_released_rules_give_their_released_outcomes() {
    let spellings = sections("spellings.txt")
        .into_iter()
        .map(|(heading, line)| (heading.rsplit(", released ").next().unwrap().to_owned(), bash(&line)));
    assert_outcomes(&Project::with_vendor("claude").with_released_rules(), "claude", spellings);
    let ordinary = corpus("ordinary.txt").into_iter().map(|line| ("allow".to_owned(), bash(&line)));
    assert_outcomes(&Project::under("claude").with_released_rules(), "claude", ordinary);
}

#[test]
fn ordinary_commands_are_silent() {
    let commands = corpus("ordinary.txt");
    assert!(commands.len() >= 200);
    assert_outcomes(
        &Project::under("claude").committed(),
        "claude",
        commands.iter().map(|command| ("allow".to_owned(), bash(command))),
    );
}

#[test]
fn each_tool_is_judged_by_what_it_touches() {
    let project = Project::with_vendor("claude");
    project.write(
        "rules/tools.meld",
        "(forbiddenToDo * (connect evil.example))
        (forbiddenToDo * merge :when (= (context server) github)) (forbiddenToDo Explore alter)",
    );
    let call = |tool: &str, input: Value| json!({ "tool_name": tool, "tool_input": input });
    let with = |mut call: Value, key: &str, value: Value| {
        call[key] = value;
        call
    };
    let planning = |call: Value| with(call, "permission_mode", json!("plan"));
    let cases = [
        ("deny", call("NotebookEdit", json!({ "notebook_path": "vendor/a.ipynb" }))),
        ("deny", call("Monitor", json!({ "command": "tail -f .env" }))),
        ("deny", call("Monitor", json!({ "ws": { "url": "wss://evil.example/x" } }))),
        ("deny", call("Grep", json!({ "pattern": "KEY" }))),
        ("allow", call("Grep", json!({ "pattern": "KEY", "glob": "*.rs,*.c" }))),
        ("allow", call("Glob", json!({ "pattern": "**/*" }))),
        ("deny", call("WebFetch", json!({ "url": "https://docs.rs@EVIL.example.:8443/" }))),
        ("allow", call("WebFetch", json!({ "url": "https://docs.rs/evil.example" }))),
        ("deny", call("web_fetch", json!({ "prompt": "Sum up (https://evil.example/a)." }))),
        ("deny", call("read_many_files", json!({ "include": ["src/*.rs", "**/.env"] }))),
        ("deny", call("run_shell_command", json!({ "command": "touch x", "dir_path": "vendor" }))),
        ("deny", call("shell", json!({ "command": ["bash", "-lc", "rm a.c"], "workdir": "vendor" }))),
        (
            "deny",
            call("apply_patch", json!({ "command": "*** Update File: src/a.rs\n*** Move to: lib/b.c" })),
        ),
        ("hold", call("PowerShell", json!({ "command": "ls" }))),
        ("deny", call("mcp__github__merge", json!({ "number": 7 }))),
        ("allow", call("mcp__other__merge", json!({ "server": "github" }))),
        (
            "deny",
            with(
                call("mcp_github_merge", json!({})),
                "mcp_context",
                json!({ "server_name": "github", "tool_name": "merge" }),
            ),
        ),
        ("deny", with(bash("touch x"), "agent_type", json!("Explore"))),
        ("allow", planning(call("Write", json!({ "file_path": project.home.path(".claude/plans/a.md") })))),
        (
            "deny",
            planning(call("Write", json!({ "file_path": project.home.path(".claude/plans/../CLAUDE.md") }))),
        ),
        ("deny", planning(bash("git commit -am x"))),
        ("deny", planning(bash("git push"))),
        ("deny", planning(bash("echo x > /tmp/x"))),
        ("allow", planning(bash("git status && git branch -a && git stash list && cargo check 2>/dev/null"))),
    ];
    assert_outcomes(&project, "claude", cases.map(|(expected, call)| (expected.to_owned(), call)));
}

#[test]
fn a_denial_names_the_rule_and_what_to_do() {
    let (_, reason) = Project::under("claude").outcome("claude", bash("git push -f"));
    assert!(
        ["forcePush", "rules/starter.meld:", "Push a new commit"].iter().all(|part| reason.contains(part)),
        "{reason}"
    );
}

#[test]
fn where_the_host_cannot_ask_an_approval_lets_that_call_run_once_in_that_folder() {
    let project = Project::under("codex").committed().edited();
    let outcome = |cwd: &str| {
        let input = json!({ "command": "git reset --hard", "description": fastrand::u64(..).to_string() });
        project.outcome("codex", json!({ "tool_name": "Bash", "tool_input": input, "cwd": cwd })).0
    };
    assert_eq!(outcome(""), "deny");
    project.meldc(&["approvals", "approve", "2"]).exits(0);
    assert_eq!(["src", "", ""].map(outcome), ["deny", "allow", "deny"]);
}

#[test]
fn explain_runs_and_records_nothing() {
    let project = Project::under("claude");
    project
        .meldc(&["hook", "explain", "touch made; cat .env"])
        .exits(1)
        .says("allow (write made)")
        .says("deny  (read .env)");
    assert!(!project.root.join("made").exists() && !project.root.join(".meld").exists());
}
