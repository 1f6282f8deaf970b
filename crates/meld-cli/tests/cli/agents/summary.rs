//! `meldc audit summary`.

use serde_json::json;

use super::{Project, bash};

#[test]
fn it_counts_the_calls_that_each_rule_has_stopped() {
    let project = Project::under("codex");
    project.write(
        "rules/own.meld",
        "(forbiddenToDo * (run wipe) :because \"Never.\")\n(requireApproval * (run deploy))",
    );
    for command in ["ls", "deploy a", "wipe a; wipe b", "pwd", "wipe \u{1b}c"] {
        project.outcome("codex", bash(command));
    }
    let text = project.meldc(&["audit", "summary"]).exits(0).stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(
        lines[..2],
        ["5 calls: 2 allowed, 0 asked, 1 held, 2 denied", "2  deny  rules/own.meld:1: Never."]
    );
    assert!(lines[2].starts_with("   last, in record 6: Bash  wipe ") && !text.contains('\u{1b}'), "{text}");
    assert_eq!(
        lines[3..],
        ["1  hold  rules/own.meld:2: a person must approve this", "   last, in record 3: Bash  deploy a"]
    );

    let summary = project.meldc(&["audit", "summary", "--since", "2001-01-01", "--format", "json"]).json();
    let first = &summary["stops"][0];
    assert_eq!(
        json!([summary["calls"], first["rule"], first["outcome"], first["calls"], first["last"]["record"]]),
        json!([5, "rules/own.meld:1", "deny", 2, 6])
    );
    for period in [["--until", "2001-01-01"], ["--since", "2999-01-01"]] {
        let text = project.meldc(&[&["audit", "summary"], &period[..]].concat()).exits(0).stdout;
        assert_eq!(text, "0 calls: 0 allowed, 0 asked, 0 held, 0 denied\n");
    }
}

#[test]
fn it_tells_what_shadow_mode_would_have_stopped() {
    let project = Project::under("codex");
    project.write("meld.toml", &project.read("meld.toml").replace("mode = \"enforce\"", "mode = \"shadow\""));
    assert_eq!(project.outcome("codex", bash("cat .env")).0, "allow");
    project
        .meldc(&["audit", "summary"])
        .says("1 of them in shadow mode")
        .says("1  shadow deny  rules/starter.meld:");
}
