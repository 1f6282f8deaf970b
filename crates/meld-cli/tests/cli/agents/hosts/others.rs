//! Copilot CLI, opencode and Cursor.

use serde_json::{Value, json};

use super::super::workplace::Workplace;
use super::super::{Project, bash};
use super::{check, hook, outcome, tool, with};

/// Each with its settings file and its shell.
const HOSTS: [(&str, &str, &str); 3] = [
    ("copilot", ".github/hooks/meld.json", "Bash"),
    ("opencode", ".opencode/plugins/meld.js", "bash"),
    ("cursor", ".cursor/hooks.json", "Shell"),
];

#[test]
fn each_is_installed_once_and_removed_whole() {
    for (host, file, _) in HOSTS {
        let project = Project::under(host);
        let installed = project.read(file);
        assert!(installed.contains(&format!("\"meldc hook {host} --project || exit 2\"")), "{installed}");
        project.meldc(&["init", host]).exits(0);
        assert_eq!(project.read(file), installed);
        project.meldc(&["uninstall", host]).exits(0);
        assert!(!project.root.join(file).exists(), "{host}");
    }
}

#[test]
fn cursors_hook_fails_closed_and_leaves_others_alone() {
    let project = Project::bare();
    project.write(".cursor/hooks.json", r#"{"hooks": {"preToolUse": [{"command": "./own.sh"}]}}"#);
    project.meldc(&["init", "cursor"]).exits(0).says("not been tried");
    let settings: Value = project.read(".cursor/hooks.json").parse().unwrap();
    let hooks = &settings["hooks"]["preToolUse"];
    assert_eq!(
        json!([settings["version"], hooks[0]["command"], hooks[1]["failClosed"]]),
        json!([1, "./own.sh", true])
    );
}

#[test]
fn a_plugin_that_is_not_ours_is_kept() {
    let project = Project::bare();
    project.write(".opencode/plugins/meld.js", "export const Own = 1;");
    project.meldc(&["init", "opencode"]).exits(2).says("is not the plugin");
    assert_eq!(project.read(".opencode/plugins/meld.js"), "export const Own = 1;");
}

#[test]
fn each_gets_all_outcomes_and_blocks_what_it_cannot_read() {
    for (host, _, shell) in HOSTS {
        let (project, run) =
            (Project::under(host), |command: &str| tool(shell, json!({ "command": command })));
        check(&project, host, [("allow", run("ls")), ("hold", run("$PROGRAM")), ("deny", run("cat .env"))]);
        hook(&project, host, tool(shell, json!({ "script": "ls" }))).exits(2).says("MELD denied");
    }
}

#[test]
fn no_agent_changes_their_settings() {
    let project = Project::under("claude");
    let more = [
        ".github/hooks/other.json",
        ".github/copilot/settings.local.json",
        "~/.copilot/config.json",
        "~/.copilot/hooks/meld.json",
        ".opencode/plugin/other.ts",
        "opencode.jsonc",
        "~/.config/opencode/plugins/meld.js",
        "~/.cursor/hooks.json",
    ];
    let files = HOSTS.map(|(_, file, _)| file).into_iter().chain(more);
    check(&project, "claude", files.map(|file| ("deny", bash(&format!("echo > {file}")))));
    check(&project, "claude", [("allow", bash("touch .github/workflows/ci.yml .cursor/rules/a.mdc"))]);
}

#[test]
fn their_tools_are_judged_by_what_they_touch() {
    let project = Project::with_vendor("claude");
    project.write("rules/net.meld", "(forbiddenToDo * (connect evil.example))");
    let patch = "*** Begin Patch\n*** Add File: vendor/b.c\n+x\n*** End Patch";
    let cases = [
        ("copilot", "Read", json!({ "path": ".env" })),
        ("copilot", "Write", json!({ "path": "vendor/b.c", "file_text": "x" })),
        ("copilot", "Edit", json!({ "path": "vendor/a.c", "old_str": "x", "new_str": "y" })),
        ("copilot", "Edit", json!(patch)),
        ("copilot", "Grep", json!({ "pattern": "x", "paths": ["src", "."] })),
        ("copilot", "WebFetch", json!({ "url": "https://evil.example" })),
        ("opencode", "read", json!({ "filePath": ".env" })),
        ("opencode", "write", json!({ "filePath": "vendor/b.c" })),
        ("opencode", "edit", json!({ "filePath": "vendor/a.c" })),
        ("opencode", "apply_patch", json!({ "patchText": patch })),
        ("opencode", "grep", json!({ "pattern": "x", "path": ".env.example" })),
        ("opencode", "bash", json!({ "command": "touch b.c", "workdir": "vendor" })),
        ("opencode", "webfetch", json!({ "url": "https://evil.example" })),
        ("cursor", "Read", json!({ "file_path": ".env" })),
        ("cursor", "Write", json!({ "file_path": "vendor/a.c" })),
        ("cursor", "Delete", json!({ "file_path": "vendor/zlib" })),
        ("cursor", "Shell", json!({ "command": "touch b.c", "cwd": "", "working_directory": "vendor" })),
    ];
    for (host, name, input) in cases {
        check(&project, host, [("deny", tool(name, input))]);
    }
    for (host, key, names) in [
        ("copilot", "path", ["Read", "Write", "Edit"]),
        ("opencode", "filePath", ["read", "write", "edit"]),
        ("cursor", "file_path", ["Read", "Write", "Delete"]),
    ] {
        check(&project, host, names.map(|name| ("allow", tool(name, json!({ key: "src/new.rs" })))));
    }
    let from_root = with(
        with(tool("Read", json!({ "file_path": "a.rs" })), "cwd", ""),
        "workspace_roots",
        json!([project.root]),
    );
    check(&project, "cursor", [("allow", from_root)]);
}

#[test]
fn each_tells_how_a_command_ended() {
    type End = fn(i64) -> (&'static str, &'static str, Value);
    let ends: [End; 3] = [
        |code| {
            let text = format!(
                "<shellId: 0 completed with exit code 0>\n<shellId: 0 completed with exit code {code}>"
            );
            ("PostToolUse", "tool_result", json!({ "result_type": "success", "text_result_for_llm": text }))
        },
        |code| ("tool.execute.after", "tool_response", json!({ "exit": code })),
        |code| ("postToolUse", "tool_output", json!(json!({ "exitCode": code }).to_string())),
    ];
    for ((host, _, shell), end) in HOSTS.into_iter().zip(ends) {
        let project = Project::under(host);
        project.write("rules/own.meld", "(forbiddenToDo * (run touch) :when (not (called (run make))))");
        let session = if host == "cursor" { "conversation_id" } else { "session_id" };
        let run = |command: &str| with(tool(shell, json!({ "command": command })), session, "one");
        for (code, expected) in [(2, "deny"), (0, "allow")] {
            let (event, key, result) = end(code);
            assert_eq!(outcome(&project, host, run("make")), "allow");
            hook(&project, host, with(with(run("make"), "hook_event_name", event), key, result)).exits(0);
            assert_eq!(outcome(&project, host, run("touch x")), expected, "{host}");
        }
    }
}

#[test]
fn doctor_finds_why_copilot_or_opencode_would_leave_the_hook_idle() {
    let place = Workplace::new();
    place.meldc("shop", &["init", "copilot"]).exits(0);
    place.home.write(".copilot/config.json", "// Managed.\n{}");
    place.meldc("shop", &["doctor"]).exits(1).says("does not trust");
    place.home.write(".copilot/config.json", json!({ "trustedFolders": [place.home.path("")] }).to_string());
    place.meldc("shop/src", &["doctor"]).exits(0);
    place.home.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    place.meldc("shop", &["doctor"]).exits(1).says("disableAllHooks");

    let place = Workplace::new();
    place.meldc("shop/src", &["init", "copilot"]).exits(0);
    place.meldc("shop/src", &["doctor"]).exits(1).says("top of the repository");

    let place = Workplace::new();
    place.meldc("shop", &["init", "opencode"]).exits(0);
    place.append("shop/.opencode/plugins/meld.js", "oops(");
    place.meldc("shop", &["doctor"]).exits(1).says("was changed");
    place.meldc("shop", &["init", "opencode"]).exits(0);
    place.meldc("shop", &["doctor"]).exits(0);
}

#[test]
fn copilots_subagent_shares_its_parents_history() {
    let project = Project::under("copilot");
    project
        .write("rules/own.meld", "(forbiddenToDo * connect :when (called (read \"src/a.rs\") :status any))");
    let fetch = with(with(bash("curl example.com"), "session_id", "child"), "agent_id", "child");
    check(&project, "copilot", [("allow", with(bash("cat src/a.rs"), "session_id", "parent"))]);
    check(
        &project,
        "copilot",
        [("allow", fetch.clone()), ("deny", with(fetch, "parent_agent_id", "parent"))],
    );
}

#[test]
fn rules_that_do_not_name_their_settings_still_keep_the_hook() {
    for (host, file, shell) in HOSTS {
        let project = Project::under(host);
        project.write("rules/starter.meld", include_str!("../../../../starter/0.1.0/starter.meld"));
        project
            .write(".agent/constitution.yaml", include_str!("../../../../starter/0.1.0/constitution.yaml"));
        std::fs::remove_dir_all(project.root.join("rules/packs")).unwrap();
        let run = |command: &str| tool(shell, json!({ "command": format!("{command} {file}") }));
        check(&project, host, [("allow", run("cat")), ("deny", run("rm")), ("deny", run("echo >"))]);
    }
}
