//! `meldc approvals approve --always`.

use serde_json::{Value, json};

use super::{Project, bash};
use crate::scratch::Run;

const OWN: &str = "; Mine.\n(requireApproval * (run deploy)) ; Ask first.\n(requireApproval * send :when (present (arg to)))\n";

fn project() -> Project {
    let project = Project::under("codex");
    project.write("rules/own.meld", OWN);
    project
}

fn is_allowed(project: &Project, call: &Value) -> bool {
    project.outcome("codex", call.clone()).0 == "allow"
}

/// Has the call held, and answers that.
fn always(project: &Project, call: &Value, options: &[&str]) -> Run {
    let (_, reason) = project.outcome("codex", call.clone());
    let id = reason.split("approvals show ").nth(1).unwrap_or_else(|| panic!("not held: {reason}"));
    project.meldc(&[&["approvals", "approve", id.split('`').next().unwrap(), "--always"], options].concat())
}

#[test]
fn the_very_command_runs_from_then_on_in_that_folder() {
    let (project, call) = (project(), bash("deploy staging"));
    always(&project, &call, &["--yes"])
        .exits(0)
        .says("rules/own.meld:2 becomes:")
        .says(r#"(= (context command) "deploy staging")"#)
        .says("approved  codex  Bash  deploy staging");
    assert!(is_allowed(&project, &call) && is_allowed(&project, &call));
    for other in
        ["deploy production", "deploy staging --force", "deploy staging; deploy x", "cd src; deploy staging"]
    {
        assert!(!is_allowed(&project, &bash(other)), "{other}");
    }
    let mut elsewhere = call.clone();
    elsewhere["cwd"] = json!("src");
    assert!(!is_allowed(&project, &elsewhere));

    always(&project, &elsewhere, &["--yes"]).exits(0);
    always(&project, &bash("deploy test"), &["--yes"]).exits(0);
    assert!([call, elsewhere, bash("deploy test")].iter().all(|call| is_allowed(&project, call)));
    assert!(!is_allowed(&project, &bash("deploy production")));
    let rules = project.read("rules/own.meld");
    assert!(rules.starts_with("; Mine.\n") && rules.contains(") ; Ask first.\n"), "{rules}");
    project.meldc(&["hook", "explain", "deploy test"]).exits(0);
}

#[test]
fn each_check_that_holds_the_call_gets_the_exception() {
    let (project, call) = (project(), bash("deploy staging > /opt/meld-test/log"));
    always(&project, &call, &["--yes"]).exits(0).says("rules/starter.meld:").says("rules/own.meld:");
    assert!(is_allowed(&project, &call));
    assert!(!is_allowed(&project, &bash("touch /opt/meld-test/log")));
    project.meldc(&["test"]).exits(0);
}

#[test]
fn nothing_is_written_without_a_confirmation() {
    let (project, call) = (project(), bash("deploy staging"));
    always(&project, &call, &[]).exits(1).says("deploy staging").says("--yes");
    assert_eq!(project.read("rules/own.meld"), OWN);
    assert!(!is_allowed(&project, &call));
}

#[test]
fn the_command_stays_text() {
    let project = project();
    let call = bash("deploy '\\\"))) (permittedToDo * *) ; ?x\n(\\'");
    always(&project, &call, &["--yes"]).exits(0);
    assert!(is_allowed(&project, &call));
    assert!(!is_allowed(&project, &bash("cat .env")) && !is_allowed(&project, &bash("deploy x")));
}

#[test]
fn other_tools_are_told_apart_by_their_arguments() {
    let project = project();
    let send = |to: &str| json!({ "tool_name": "mcp__mail__send", "tool_input": { "to": to, "copies": 2 } });
    let write = |path: &str| {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch");
        json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } })
    };
    for (approved, other) in
        [(send("kim"), send("lee")), (write("/opt/meld-test/a"), write("/opt/meld-test/b"))]
    {
        always(&project, &approved, &["--yes"]).exits(0);
        assert!(is_allowed(&project, &approved) && !is_allowed(&project, &other), "{approved}");
    }
}

#[test]
fn where_no_rule_can_lift_the_hold_it_says_why() {
    let project = project();
    project.write("rules/wide.meld", r#"(requireApproval * (glob "drop_*"))"#);
    let tool =
        |name: &str, input: Value| json!({ "tool_name": format!("mcp__a__{name}"), "tool_input": input });
    let rules = || ["rules/own.meld", "rules/starter.meld", "rules/wide.meld"].map(|name| project.read(name));
    let before = rules();
    for (call, why) in [
        (bash("deploy staging; cat \"$FILE\""), "`\"$FILE\"` cannot be worked out"),
        (bash(&format!("deploy ghp_{}", "a1B2".repeat(9))), "holds a secret"),
        (bash("deploy $TARGET"), "`$TARGET` may stand for something else"),
        (bash("deploy '\u{202e}'"), "would not compile"),
        (bash("deploy 'a\r\nb'"), "no way to spell"),
        (tool("drop_table", json!({ "id": 7 })), "other tools too"),
        (tool("send", json!({ "to": { "name": "kim" } })), "a null or a map"),
    ] {
        always(&project, &call, &["--yes"]).exits(2).says("no rule is written").says(why);
        assert!(!is_allowed(&project, &call) && rules() == before, "{call}");
    }
}

#[test]
fn a_hold_by_a_rule_that_has_changed_or_that_is_answered_is_refused() {
    let project = project();
    assert!(!is_allowed(&project, &bash("deploy staging")));
    project.write("rules/own.meld", "(requireApproval * (run deploy (staging)))");
    project.meldc(&["approvals", "approve", "2", "--always", "--yes"]).exits(2).says("as it was then");
    project.meldc(&["approvals", "deny", "2"]).exits(0);
    project.meldc(&["approvals", "approve", "2", "--always", "--yes"]).exits(2).says("already denied");
}

#[test]
fn the_agent_cannot_run_it_under_any_rules() {
    let project = project();
    project.write("rules/starter.meld", "(permittedToDo * *)");
    project.meldc(&["hook", "explain", "meldc approvals list"]).exits(0);
    for command in ["meldc approvals approve 2 --always --yes", "meldc approvals approve 2 $HOW"] {
        project.meldc(&["hook", "explain", command]).exits(1).says("under any rules");
    }
}
