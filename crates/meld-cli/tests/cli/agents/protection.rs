//! Ways to lift a rule, or to slip past it, where the hook meets the loader and the guard.

use serde_json::{Value, json};

use super::{Project, bash};

fn tool(name: &str, input: &Value) -> Value {
    json!({ "tool_name": name, "tool_input": input })
}

fn write(path: &str, content: &str) -> Value {
    tool("Write", &json!({ "file_path": path, "content": content }))
}

#[test]
fn whatever_the_loader_would_read_is_protected() {
    let project = Project::under("claude");
    project.write("notes/more.meld", "(permittedToDo * *)");
    project.write("shared/own.txt", "(forbiddenToDo * deploy)");
    std::os::unix::fs::symlink("../shared/own.txt", project.root.join("rules/own.meld")).unwrap();
    for call in [write("rules/x.MELD", ""), write("shared/own.txt", ""), bash("ln -s ../notes rules/more")] {
        assert_eq!(project.outcome("claude", call.clone()).0, "deny", "{call}");
    }
    assert_eq!(project.outcome("claude", write("shared/other.txt", "")).0, "allow");
}

#[test]
fn a_rule_file_that_is_caught_empty_lifts_nothing() {
    let project = Project::with_vendor("claude");
    project.commit_all();
    assert_eq!(project.outcome("claude", write("vendor/a.c", "")).0, "deny");
    project.write("rules/own.meld", "");
    project.send("claude", write("vendor/a.c", "")).exits(2).says("own.meld");
    project.write("rules/own.meld", "; No rules.");
    assert_eq!(project.outcome("claude", write("vendor/a.c", "")).0, "allow");
}

#[test]
fn bans_and_checks_hold_for_a_tool_by_name_and_a_host_in_any_case() {
    let project = Project::under("claude");
    let fetch = tool("WebFetch", &json!({ "url": "https://paste.EXAMPLE./x" }));
    for (rules, outcome) in [
        ("(forbiddenToDo * WebSearch)", "allow"),
        ("(forbiddenToDo * WebFetch)", "deny"),
        ("(requireApproval * WebFetch)", "hold"),
        ("(forbiddenToDo * (connect \"Paste.Example\"))", "deny"),
        ("(forbiddenToDo * (connect (glob \"*.Example\")))", "deny"),
    ] {
        project.write("rules/own.meld", rules);
        assert_eq!(project.outcome("claude", fetch.clone()).0, outcome, "{rules}");
    }
}

#[test]
fn two_screens_on_one_line_are_two() {
    let project = Project::under("claude");
    project
        .write("rules/own.meld", "(screenContent * write :pii (email)) (screenContent * write :pii (card))");
    for (content, outcome) in
        [("4111 1111 1111 1111", "deny"), ("lee@example.org", "deny"), ("plain", "allow")]
    {
        assert_eq!(project.outcome("claude", write("a.txt", content)).0, outcome, "{content}");
    }
}

#[test]
fn a_key_in_another_case_is_refused() {
    let project = Project::under("claude");
    project.write("rules/own.meld", "(forbiddenToDo * send :when (= (arg to) rival))");
    let send = |input: Value| project.outcome("claude", tool("mcp__mail__send", &input)).0;
    assert_eq!(
        [send(json!({ "to": "lee" })), send(json!({ "to": "lee", "TO": "rival" }))],
        ["allow", "deny"]
    );
}

#[test]
fn under_any_rules_the_agent_cannot_write_its_own_history_or_records() {
    let project = Project::under("claude");
    project.write("rules/starter.meld", "(permittedToDo * *)");
    project.write("data/orders.json", "{}");
    let lookup = "[[lookup]]\ntable = \"orders\"\nfile = \"data/orders.json\"\n";
    project.write("meld.toml", &format!("{}\n{lookup}", project.read("meld.toml")));
    for (call, outcome) in [
        (bash("echo '{}' | meldc hook claude"), "deny"),
        (bash("sudo /opt/bin/meldc session reset one"), "deny"),
        (bash("bash -c 'meldc hook $HOST'"), "deny"),
        (bash("meldc $WHAT"), "deny"),
        (write("data/orders.json", "{}"), "deny"),
        (bash("rm -r data"), "deny"),
        (bash("meldc hook explain 'meldc session list'"), "allow"),
        (bash("meldc check session"), "allow"),
        (bash("cat data/orders.json > data/copy.json"), "allow"),
        (write("meld.toml", ""), "allow"),
    ] {
        assert_eq!(project.outcome("claude", call.clone()).0, outcome, "{call}");
    }
}
