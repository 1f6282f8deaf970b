//! The names of MCP tools, and the files that they touch.

use serde_json::{Value, json};

use super::super::Project;
use super::{check, hook, tool, with};

#[test]
fn a_server_is_known_however_its_host_spells_it() {
    let (project, call) = (Project::under("codex"), |name: &str| tool(name, json!({})));
    for ban in
        ["* merge :when (= (context server) my-fs)", "* * :when (in (context server) (list my-fs other))"]
    {
        project.write("rules/own.meld", &format!("(forbiddenToDo {ban})"));
        check(&project, "codex", [("deny", call("mcp__my_fs__merge")), ("allow", call("mcp__myxfs__merge"))]);
        check(&project, "copilot", [("deny", call("my-fs-merge")), ("allow", call("fs-merge"))]);
        check(&project, "cursor", [("hold", call("MCP:merge"))]);
    }
    check(&project, "copilot", [("deny", call("my-fs-get-all"))]);
    project.write(
        "rules/own.meld",
        "(forbiddenToDo * get-all) (forbiddenToDo * merge :when (= (context server) my_fs))",
    );
    check(&project, "copilot", [("deny", call("my-fs-get-all"))]);
    check(&project, "codex", [("deny", call("mcp__my_fs__merge"))]);
    project.write("rules/own.meld", "(forbiddenToDo * merge :when (!= (context server) my-fs))");
    check(&project, "codex", [("allow", call("mcp__my_fs__merge")), ("deny", call("mcp__fs__merge"))]);
}

#[test]
fn the_file_server_keeps_to_the_rules_about_paths() {
    let project = Project::with_vendor("claude");
    let call = |name: &str, input: Value| tool(&format!("mcp__files__{name}"), input);
    let in_src = |call: Value| with(call, "cwd", json!(project.root.join("src")));
    let cases = [
        ("allow", call("read_text_file", json!({ "path": "src/a.rs" }))),
        ("deny", call("read_text_file", json!({ "path": project.root.join("src/../.env") }))),
        ("deny", call("read_text_file", json!({ "path": " '.env' " }))),
        ("deny", call("read_multiple_files", json!({ "paths": ["src/a.rs", ".env"] }))),
        ("allow", call("write_file", json!({ "path": "src/new.rs", "content": "x" }))),
        ("deny", call("write_file", json!({ "path": "lib/new.c", "content": "x" }))),
        ("deny", in_src(call("write_file", json!({ "path": "vendor/new.c", "content": "x" })))),
        ("ask", call("write_file", json!({ "path": 5 }))),
        ("deny", call("edit_file", json!({ "path": "rules/starter.meld", "edits": [] }))),
        ("deny", call("move_file", json!({ "source": "vendor/zlib", "destination": "zlib" }))),
        ("deny", call("move_file", json!({ "source": ".env", "destination": "plain.txt" }))),
        ("allow", call("list_directory", json!({ "path": "." }))),
    ];
    check(&project, "claude", cases);
    project.write("rules/own.meld", "(forbiddenToDo * read_text_file)");
    check(&project, "claude", [("deny", call("read_text_file", json!({ "path": "src/a.rs" })))]);
}

#[test]
fn a_setting_names_the_paths_of_any_tool_and_a_faulty_one_blocks_it() {
    let project = Project::under("claude");
    let convert = |input: &str| tool("mcp__images__convert", json!({ "input": input }));
    check(&project, "claude", [("allow", convert(".env"))]);
    let settings = project.read(".agent/constitution.yaml");
    let set = |uses: &str| {
        let more = format!("    convert: {uses}\n    read_file:");
        project.write(".agent/constitution.yaml", &settings.replacen("    read_file:", &more, 1));
    };
    set("{input: read}");
    check(&project, "claude", [("deny", convert(".env")), ("allow", convert("a.png"))]);
    for faulty in ["{input: reed}", "read"] {
        set(faulty);
        hook(&project, "claude", convert("a.png")).exits(2).says("mcp.paths");
    }
}
