//! Claude Code, Codex CLI and Gemini CLI.

use serde_json::{Value, json};

use super::super::{Project, bash};
use super::{check, hook, outcome, tool, with};

fn write(path: impl serde::Serialize) -> Value {
    tool("Write", json!({ "file_path": path, "content": "x" }))
}

fn in_mode(mode: &str, call: Value) -> Value {
    with(call, "permission_mode", mode)
}

#[test]
fn claude_is_asked_only_where_it_would_ask_its_user() {
    let (project, held) = (Project::under("claude"), || bash("$PROGRAM"));
    let modes = [
        ("ask", "auto"),
        ("ask", "default"),
        ("hold", "bypassPermissions"),
        ("hold", "dontAsk"),
        ("hold", "new"),
    ];
    check(&project, "claude", modes.map(|(expected, mode)| (expected, in_mode(mode, held()))));
    // Copilot and Cursor run Claude's hook too.
    check(&project, "claude", ["timestamp", "cursor_version"].map(|key| ("hold", with(held(), key, "1"))));
}

#[test]
fn claudes_grep_skips_what_the_searched_folders_ignore() {
    let project = Project::under("claude");
    check(&project, "claude", [("deny", bash("grep -r TODO ."))]);
    project.write(".gitignore", ".env\n");
    project.write("web/.env", "x");
    let allowed = ["grep -r TODO .", "grep -rniE 'a|b$' --include='*.rs'", "ls && grep -rl x . | head"];
    check(&project, "claude", allowed.map(|command| ("allow", bash(command))));
    let denied = [
        "grep x .env",
        "grep -r x web",
        "grep -rz x .",
        "grep -r --null x .",
        "grep -r --include='web/*' x web",
        "command grep -r x .",
        "/bin/grep -r x .",
        "egrep -r x .",
        "env grep -r x .",
        "bash -c 'grep -r x .'",
        "unset -f grep; grep -r x .",
    ];
    check(&project, "claude", denied.map(|command| ("deny", bash(command))));
    check(&project, "claude", [("deny", with(bash("grep -r TODO ."), "timestamp", "1"))]);
    check(&project, "codex", [("deny", bash("grep -r TODO ."))]);
    project.meldc(&["hook", "explain", "grep -r TODO ."]).exits(1);
    project.write(".gitignore", "!.env\n.env\n");
    check(&project, "claude", [("deny", bash("grep -r TODO ."))]);
}

#[test]
fn leaving_a_worktree_is_held_if_it_may_discard_work() {
    let leave = |input: Value| tool("ExitWorktree", input);
    let cases = [
        ("ask", leave(json!({ "action": "remove", "discard_changes": true }))),
        ("allow", leave(json!({ "action": "remove", "discard_changes": false }))),
        ("allow", leave(json!({ "action": "remove" }))),
        ("allow", leave(json!({ "action": "keep", "discard_changes": true }))),
    ];
    check(&Project::under("claude"), "claude", cases);
}

#[test]
fn only_a_protected_setting_moves_the_plans() {
    let project = Project::under("claude");
    let plan = |path: &str| outcome(&project, "claude", in_mode("plan", write(path)));
    let set = |folder: &str| {
        project.write(".claude/settings.local.json", &json!({ "plansDirectory": folder }).to_string())
    };
    assert_eq!(plan("docs/plans/a.md"), "deny");
    set("./docs/plans");
    assert_eq!(["docs/plans/a.md", "docs/plans/a.rs", "docs/a.md"].map(plan), ["allow", "deny", "deny"]);
    std::os::unix::fs::symlink(project.home.path(""), project.root.join("out")).unwrap();
    for (folder, file) in [(".", "README.md"), ("..", "../a.md"), ("out", "out/a.md")] {
        set(folder);
        assert_eq!(plan(file), "deny", "{folder}");
    }
    set("docs/plans");
    let settings =
        project.read(".agent/constitution.yaml").replace("settings{,.local}.json", "settings.json");
    project.write(".agent/constitution.yaml", &settings);
    assert_eq!(plan("docs/plans/a.md"), "deny");
}

#[test]
fn a_host_may_write_its_own_memory_and_nothing_beside_it() {
    let project = Project::under("claude");
    let at = |path: &str| in_mode("bypassPermissions", write(project.home.path(path)));
    let (claudes, geminis) = (".claude/projects/-shop/memory/MEMORY.md", ".gemini/tmp/shop/memory/MEMORY.md");
    let beside = [
        ".claude/projects/-shop/memory/a.sh",
        ".claude/projects/-shop/memory/../a.md",
        ".claude/CLAUDE.md",
        geminis,
    ];
    check(&project, "claude", beside.map(|path| ("hold", at(path))));
    check(&project, "claude", [("allow", at(claudes))]);
    check(
        &project,
        "gemini",
        [("allow", at(geminis)), ("hold", at(claudes)), ("hold", at(".gemini/GEMINI.md"))],
    );
}

#[test]
fn a_web_search_meets_a_ban_on_connecting() {
    let project = Project::under("claude");
    for (rules, expected) in [
        ("(forbiddenToDo * connect)", "deny"),
        ("(forbiddenToDo * (connect evil.example))", "allow"),
        ("(forbiddenToDo-WRT Project * connect) (permittedToDo-WRT Project * (connect web-search))", "allow"),
    ] {
        project.write("rules/own.meld", rules);
        for (host, name) in
            [("claude", "WebSearch"), ("gemini", "google_web_search"), ("opencode", "websearch")]
        {
            check(&project, host, [(expected, tool(name, json!({ "query": "x" })))]);
        }
    }
    let listed = Project::bare();
    listed.write("meld.toml", "[[layer]]\nname = \"own\"\nrules = [\"own.meld\"]\n");
    listed.write("own.meld", "(permittedToDo * WebSearch)");
    check(&listed, "claude", [("allow", tool("WebSearch", json!({ "query": "x" })))]);
}

#[test]
fn codexs_plan_mode_is_that_of_the_last_turn_in_its_record() {
    let project = Project::under("codex");
    let turn =
        |mode: &str| json!({ "type": "turn_context", "payload": { "collaboration_mode": { "mode": mode } } });
    let output = json!({ "type": "response_item", "payload": [turn("default").to_string().repeat(2000), turn("default")] });
    let touch = with(bash("touch x"), "transcript_path", json!(project.home.path("record.jsonl")));
    for (first, last, expected) in [("default", "plan", "deny"), ("plan", "default", "allow")] {
        project.home.write("record.jsonl", format!("{}\n{}\n{output}\n", turn(first), turn(last)));
        check(&project, "codex", [(expected, touch.clone())]);
    }
}

#[test]
fn geminis_paths_count_as_it_would_read_them() {
    let replace = |path: &str, old: &str| {
        tool("replace", json!({ "file_path": path, "old_string": old, "new_string": "y" }))
    };
    let read = |path: &str| tool("read_file", json!({ "file_path": path }));
    let cases = [
        ("deny", replace("starter.meld", "x")),
        ("deny", replace("nt/constitution.yaml", "x")),
        ("deny", replace("@meld.toml", "x")),
        ("deny", replace("meld%2etoml", "x")),
        ("allow", replace("a.rs", "x")),
        ("allow", replace("starter.meld", "")),
        ("hold", replace("nowhere.rs", "x")),
        ("deny", read("@/.env")),
        ("deny", read("%252eenv")),
        ("deny", read(".\0env")),
        ("allow", read("src/100%.rs")),
    ];
    check(&Project::under("gemini"), "gemini", cases);
}

#[test]
fn geminis_search_opens_hidden_files() {
    let project = Project::under("gemini");
    let search =
        |include: Option<&str>| tool("grep_search", json!({ "pattern": "x", "include_pattern": include }));
    project.write(".ignore", ".env\n");
    check(&project, "gemini", [("deny", search(None)), ("allow", search(Some("*.rs")))]);
    check(&project, "gemini", [":!x", "!.env*,x"].map(|include| ("deny", search(Some(include)))));
    project.write(".gitignore", ".env\n");
    check(&project, "gemini", [("allow", search(None)), ("allow", search(Some("src/**")))]);
    project.write("src/deep/.env.local", "x");
    check(&project, "gemini", [("deny", search(Some("src/*.local"))), ("deny", search(Some("src")))]);
}

#[test]
fn geminis_user_is_shown_why_and_a_headless_gemini_is_never_asked() {
    let project = Project::under("gemini");
    let answer = hook(&project, "gemini", bash("$PROGRAM")).exits(0).json();
    assert_eq!((&answer["decision"], &answer["systemMessage"]), (&json!("deny"), &answer["reason"]));
}
