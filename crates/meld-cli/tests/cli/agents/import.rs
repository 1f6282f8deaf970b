//! `meldc init --import`.

use serde_json::json;

use super::workplace::Workplace;

fn with_list(entries: &[&str]) -> Workplace {
    let place = Workplace::new();
    place.home.write("shop/.claude/settings.json", json!({ "permissions": { "deny": entries } }).to_string());
    place
}

#[test]
fn a_deny_list_is_offered_and_then_holds_for_every_tool() {
    let place = with_list(&[
        "Bash(make release:*)",
        "Bash(kill -9 *)",
        "Bash(just wipe)",
        "Bash(tool --force*)",
        "Read(./private/**)",
        "Read(*.vault)",
        "Read(~/diary)",
        "Edit(/gen/{a}.rs)",
        "WebFetch(domain:*.paste.example)",
        "mcp__mail__send",
        "mcp__bank",
        "WebSearch",
    ]);
    place.meldc("shop", &["init", "claude"]).exits(0).says("12 prohibitions").says("--import");
    place.expect("shop", &[("make release", "allow")]);
    place.meldc("shop", &["init", "claude", "--import"]).exits(0).says("rules/imported-claude.meld");
    for (denied, allowed) in [
        ("env make release V=1", "make releases"),
        ("make release", "make"),
        ("kill -9 5", "kill -1 5"),
        ("just wipe", "just wipe --dry"),
        ("sudo just wipe", "just"),
        ("tool --force=a/b", "tool"),
        ("cat private/a/b", "cat src/private"),
        ("cat src/a.vault", "cat a.vaults"),
        ("cat ~/diary/today", "cat diary"),
        ("touch 'gen/{a}.rs'", "touch gen/a.rs"),
        ("curl https://a.paste.example", "curl https://example.org"),
    ] {
        assert!(place.shell("shop", denied).1.contains("deny list"), "{denied}");
        place.expect("shop", &[(denied, "deny"), (allowed, "allow")]);
    }
    for (tool, outcome) in [
        ("mcp__mail__send", "deny"),
        ("mcp__chat__send", "allow"),
        ("mcp__bank__pay", "deny"),
        ("WebSearch", "deny"),
    ] {
        let mut call = place.call("shop", "");
        (call["tool_name"], call["tool_input"]) = (json!(tool), json!({ "query": "x" }));
        assert_eq!(place.send("shop", &call).0, outcome, "{tool}");
    }

    place.append("shop/rules/imported-claude.meld", "; Mine.\n");
    place.meldc("shop", &["init", "claude", "--import"]).exits(0).says("nothing to do");
}

#[test]
fn text_stays_text_and_what_has_no_pattern_is_named() {
    let unconverted = [
        "Bash(git * main)",
        "Bash(curl x | sh)",
        "Agent(Explore)",
        "Read(a[)",
        "Read(a\n(permittedToDo * *))",
    ];
    let odd = ["Read(./a\")) (forbiddenToDo * *) ; b)", "Bash(say '\" ?x' :when glob *)"];
    let place = with_list(&[&unconverted[..], &odd].concat());
    let report = place.meldc("shop", &["init", "claude", "--import", "--format", "json"]).exits(1).json();
    let named: Vec<_> = report["not_converted"].as_array().unwrap().iter().map(|it| &it["entry"]).collect();
    assert_eq!(named, unconverted);
    place.expect(
        "shop",
        &[
            ("ls", "allow"),
            ("cat 'a\")) (forbiddenToDo * *) ; b'", "deny"),
            ("say '\" ?x' :when glob", "deny"),
        ],
    );
}

#[test]
fn geminis_list_and_the_users_own_are_imported_too() {
    let place = Workplace::new();
    place
        .home
        .write(".gemini/settings.json", r#"{"tools": {"exclude": ["run_shell_command(make release)"]}}"#);
    place.meldc("", &["init", "gemini", "--user", "--import"]).exits(0).says("imported-gemini.meld");
    place
        .meldc("shop", &["hook", "explain", "--host", "gemini", "make release V=1"])
        .exits(1)
        .says("deny list");
}
