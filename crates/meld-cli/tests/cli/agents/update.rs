//! A project that version 0.1.0 set up, and `meldc init --update`.

use serde_json::json;

use super::workplace::Workplace;

const RULES: &str = "shop/rules/starter.meld";
const SETTINGS: &str = "shop/.agent/constitution.yaml";
const RELEASED: [(&str, &str); 3] = [
    (RULES, include_str!("../../../starter/0.1.0/starter.meld")),
    (SETTINGS, include_str!("../../../starter/0.1.0/constitution.yaml")),
    ("shop/meld.toml", include_str!("../../../starter/0.1.0/project.toml")),
];

fn released_with(options: &str) -> Workplace {
    let place = Workplace::new();
    RELEASED.into_iter().for_each(|(name, text)| place.home.write(name, text));
    let (program, manifest) = (env!("CARGO_BIN_EXE_meldc"), place.home.path("shop/meld.toml"));
    let command = format!("{program} hook claude -r {}{options} || exit 2", manifest.display());
    let group =
        json!({ "matcher": "*", "hooks": [{ "type": "command", "command": command, "timeout": 60 }] });
    place.home.write("shop/.claude/settings.json", json!({ "hooks": { "PreToolUse": [group] } }).to_string());
    place
}

fn edit(place: &Workplace, name: &str, old: &str, new: &str) {
    assert!(place.read(name).contains(old));
    place.home.write(name, place.read(name).replacen(old, new, 1));
}

#[test]
fn a_released_project_works_as_it_is_and_init_mends_only_its_line() {
    let place = released_with("");
    place.commit("shop");
    place.git("shop", &["worktree", "add", "-q", "../beside"]);
    let cases = [("touch made", "allow"), ("cat .env", "deny"), ("echo >> meld.toml", "deny")];
    ["shop", "beside"].into_iter().for_each(|folder| place.expect(folder, &cases));
    place.meldc("shop", &["doctor"]).exits(0).says("init --update");

    place.meldc("shop", &["init", "claude"]).exits(0);
    assert_eq!(place.line("shop").unwrap(), "meldc hook claude --project || exit 2");
    assert_eq!(place.read("shop/.claude/settings.json").matches("|| exit 2").count(), 1);
    assert!(RELEASED.iter().all(|(name, text)| place.read(name) == *text));
}

#[test]
fn a_line_that_the_user_has_added_to_stays() {
    let place = released_with(" --store /srv/store");
    let line = place.line("shop");
    place.meldc("shop", &["init", "--update"]).exits(0);
    assert_eq!(place.line("shop"), line);
}

#[test]
fn a_line_in_the_home_folder_keeps_its_path() {
    let place = released_with("");
    place.home.write(".claude/settings.json", place.read("shop/.claude/settings.json"));
    let line = place.line("");
    place.meldc("", &["init", "claude"]).exits(0);
    assert_eq!(place.line(""), line);
}

#[test]
fn an_update_of_untouched_files_gives_todays_starter() {
    let place = released_with("");
    place.commit("shop");
    place
        .meldc("shop", &["init", "--update", "--dry-run"])
        .exits(0)
        .says("+++ rules/starter.meld")
        .says("would write");
    place.git("shop", &["add", "-A"]);
    place.git("shop", &["diff", "--cached", "--exit-code"]);

    place.meldc("shop/src", &["init", "--update"]).exits(0).says("wrote `.claude/settings.json`");
    place.home.write("new/a", "");
    let written = place.meldc("new", &["init", "claude", "--format", "json"]).json()["written"].take();
    for name in
        written.as_array().unwrap().iter().filter_map(|it| it.as_str()).filter(|it| !it.ends_with(".json"))
    {
        assert_eq!(place.read(&format!("shop/{name}")), place.read(&format!("new/{name}")), "{name}");
    }
    place.meldc("shop", &["init", "--update"]).exits(0).says("nothing to do");
}

#[test]
fn edits_are_kept_however_the_files_were_saved() {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let place = released_with("");
        place.append(RULES, "\n(forbiddenToDo * (run deploy))");
        edit(&place, RULES, "; Secrets.\n", "(forbiddenToDo * (run ship))\n\n; Secrets.\n");
        edit(&place, SETTINGS, "read_only: []", "read_only: [\"vendor/**\"]");
        edit(&place, SETTINGS, "protected_branches: []", "protected_branches: [main]");
        edit(&place, SETTINGS, "  # Exceptions.", "    - \"**/vault/**\"\n  # Exceptions.");
        place.append(SETTINGS, "    - \"ci/**\"\n");
        for name in [RULES, SETTINGS] {
            place.home.write(name, format!("{mark}{}", place.read(name).replace('\n', line_end)));
        }
        place.meldc("shop", &["init", "--update"]).exits(0).says("wrote `rules/starter.meld`");
        let kept = ["deploy", "ship", "touch vendor/a", "git push origin main", "cat vault/a", "touch ci/a"];
        place.expect("shop", &kept.map(|command| (command, "deny")));
        place.expect("shop", &[("touch made", "allow")]);
        place.meldc("shop", &["test"]).exits(0);
        let text = place.read(RULES);
        assert!(text.starts_with(mark) && text.matches('\n').count() == text.matches(line_end).count());
        place.meldc("shop", &["init", "--update"]).exits(0).says("nothing to do");
    }
}

#[test]
fn a_conflict_changes_no_rules_until_it_is_settled() {
    let place = released_with("");
    let today = include_str!("../../../starter/starter.meld");
    let changed = RELEASED[0].1.lines().find(|line| !today.lines().any(|it| it == *line)).unwrap();
    edit(&place, RULES, changed, &format!("{changed} ; Mine."));
    let before = place.read(RULES);
    for _ in 0..2 {
        place.meldc("shop", &["init", "--update"]).exits(1).says("conflict").says(".merge");
        assert_eq!((place.read(RULES), place.read(SETTINGS)), (before.clone(), RELEASED[1].1.to_owned()));
    }
    place.meldc("shop", &["check"]).exits(0);
    let marked = format!("{RULES}.merge");
    assert!(place.read(&marked).contains("<<<<<<< yours\n") && place.read(&marked).contains("; Mine."));

    place.home.write(&marked, format!("{today}; Settled.\n"));
    place.meldc("shop", &["init", "--update"]).exits(0);
    assert!(place.read(RULES).ends_with("; Settled.\n") && !place.home.path(&marked).exists());
    place.meldc("shop", &["test"]).exits(0);
}

#[test]
fn rules_that_would_not_compile_are_not_written() {
    let place = released_with("");
    place.home.write("shop/rules/own.meld", "(forbiddenToDo * deploy :id read-secret)");
    place.meldc("shop", &["check"]).exits(0);
    place.meldc("shop", &["init", "--update"]).exits(1).says("do not compile");
    assert!(RELEASED.iter().all(|(name, text)| place.read(name) == *text));
    place.meldc("shop", &["check"]).exits(0);
}
