//! `meldc init` and `meldc doctor`.

use serde_json::{Value, json};

use super::Project;

#[test]
fn the_starter_rules_are_clean_and_each_hook_works() {
    let project = Project::bare();
    project.meldc(&["doctor"]).exits(2).says("meldc init");
    ["claude", "codex", "gemini"].into_iter().for_each(|host| _ = project.meldc(&["init", host]).exits(0));
    project.meldc(&["check", "--deny-warnings"]).exits(0);
    project.meldc(&["test"]).exits(0);
    assert_eq!(project.meldc(&["doctor"]).exits(0).stdout.matches("ok: ").count(), 3);
    project.write("meld.toml", &project.read("meld.toml").replace("\"enforce\"", "\"shadow\""));
    project.meldc(&["doctor"]).exits(1).says("shadow");
}

#[test]
fn existing_settings_are_kept_and_a_second_run_changes_nothing() {
    let project = Project::bare();
    let kept = [
        "\u{feff}{\r\n\t// Mine.\r\n\t\"zeta\": 1.10,\r\n\t\"alpha\": \"\\u00e9\",",
        "{\"matcher\": \"Bash\", \"hooks\": []}",
    ];
    project.write(
        ".gemini/settings.json",
        &format!("{}\r\n\t\"hooks\": {{\"BeforeTool\": [{}]}}\r\n}}\r\n", kept[0], kept[1]),
    );
    project.meldc(&["init", "gemini"]).exits(0);
    let once = project.read(".gemini/settings.json");
    assert!(once.starts_with(kept[0]) && once.contains(kept[1]), "{once}");
    project.meldc(&["doctor"]).exits(0);

    project.write("rules/starter.meld", "; Mine now.");
    project.meldc(&["init", "gemini"]).exits(0).says("nothing to do");
    assert_eq!(
        (project.read(".gemini/settings.json"), project.read("rules/starter.meld")),
        (once, "; Mine now.".to_owned())
    );
}

#[test]
fn uninstall_takes_out_only_our_lines() {
    let project = Project::bare();
    let own = "{
  // Mine.
  \"hooks\": {
    \"PreToolUse\": [
      { \"hooks\": [{ \"command\": \"lint\" }] }
    ]
  }
}
";
    project.write(".claude/settings.json", own);
    let hosts = ["claude", "codex", "gemini", "copilot", "opencode", "cursor"];
    hosts.into_iter().for_each(|host| _ = project.meldc(&["init", host]).exits(0));
    project.meldc(&["doctor"]).exits(0);

    project.meldc(&["uninstall", "codex"]).exits(0).says(".codex/hooks.json");
    assert!(!project.root.join(".codex/hooks.json").exists() && project.read(".claude/settings.json") != own);
    assert_eq!(
        project.meldc(&["uninstall", "--format", "json"]).json()["changed"].as_array().unwrap().len(),
        5
    );
    assert_eq!(project.read(".claude/settings.json"), own);
    assert!(project.root.join("rules/starter.meld").exists() && project.root.join(".meld/guard.db").exists());
    project.meldc(&["uninstall"]).exits(0).says("nothing to do");
    project.meldc(&["doctor"]).exits(1).says("no hook is installed");
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    for text in ["{\"a\": ", "[]", "{\"hooks\": {\"PreToolUse\": 5}}"] {
        let project = Project::bare();
        project.write(".claude/settings.json", text);
        project.meldc(&["init", "claude"]).exits(2).says(".claude/settings.json");
        assert!(project.read(".claude/settings.json") == text && !project.root.join("meld.toml").exists());
    }
}

#[test]
fn a_hook_for_calls_alone_works_until_the_rules_read_history() {
    for (host, file, before, event) in [
        ("claude", ".claude/settings.json", "PreToolUse", "PostToolUseFailure"),
        ("codex", ".codex/hooks.json", "PreToolUse", "UserPromptSubmit"),
        ("gemini", ".gemini/settings.json", "BeforeTool", "AfterTool"),
    ] {
        let project = Project::under(host);
        std::fs::remove_dir_all(project.root.join("rules/packs")).unwrap();
        project.write("rules/starter.meld", include_str!("../../../starter/0.1.0/starter.meld"));
        let settings = || project.read(file).parse::<Value>().unwrap();
        let whole = settings();
        assert!(whole["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap().ends_with(" || exit 1"));
        project.write(file, &json!({ "hooks": { before: whole["hooks"][before] } }).to_string());
        project.meldc(&["doctor"]).exits(0);

        project.write("rules/own.meld", "(forbiddenToDo * deploy :when (called deploy))");
        project.meldc(&["doctor"]).exits(1).says("read history").says(event);
        project.meldc(&["init", host]).exits(0).says(file);
        assert_eq!(settings(), whole);
        project.meldc(&["doctor"]).exits(0);
    }
}
