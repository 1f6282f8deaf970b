//! `meldc check` and `meldc test`, and how every command finds its rules.

use serde_json::json;

use super::{ONE_LAYER, WARD, texts, ward};
use crate::scratch::{Run, Scratch};

const NEAR_MISS: &str = "(genls pharmacist staff)\n(isa ada pharmacist)\n(forbiddenToDo pharmacsit smoke)\n";

#[test]
fn sound_rules_pass_and_say_nothing_in_json() {
    ward().run(&["check", "rules"]).exits(0).says("ok: 2 rules in 1 file");
    assert_eq!(ward().run(&["check", "rules", "--format", "json"]).exits(0).stdout, "");
}

#[test]
fn a_json_diagnostic_counts_characters_from_one() {
    let scratch = Scratch::with(&[("a.meld", "\u{feff}; x\r\n(isa ä ö) (forbidenToDo a b)")]);
    let found = scratch.run(&["check", "a.meld", "--format", "json"]).exits(1).json();
    let expected = json!({
        "severity": "error", "code": "unknown-form", "file": "a.meld", "line": 2, "column": 12,
        "message": "unknown form `forbidenToDo`", "help": "did you mean `forbiddenToDo`?",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&found[key], value, "{key}");
    }
    assert!(found["labels"].is_array());
}

#[test]
fn one_run_reports_the_errors_of_every_file_and_stage() {
    let scratch = Scratch::with(&[
        ("a.meld", "(genls a b\n(permittedToDo a)\n(genls x y)\n"),
        ("b.meld", "(genls y x)\n(forbiddenToDo a b :becuase \"c\")\n"),
    ]);
    let found = scratch.run(&["check", ".", "--format", "json"]).exits(1).json_lines();
    let mut codes = texts(&found, "code");
    codes.sort_unstable();
    assert_eq!(codes, ["hierarchy-cycle", "unclosed-list", "unknown-option", "wrong-argument-count"]);
}

#[test]
fn a_warning_fails_only_when_warnings_are_denied() {
    let scratch = Scratch::with(&[("a.meld", NEAR_MISS)]);
    scratch.run(&["check", "a.meld"]).exits(0).says("did you mean `pharmacist`?");
    scratch.run(&["check", "a.meld", "--deny-warnings"]).exits(1);
    scratch.run(&["build", "a.meld", "-o", "a.meldb", "--deny-warnings"]).exits(1);
    assert!(!scratch.path("a.meldb").exists());
}

#[test]
fn a_command_that_cannot_do_its_job_exits_with_two() {
    let scratch = Scratch::with(&[("bad.meld", "(nonsense)"), ("empty/notes.txt", ""), ("plan.json", "{}")]);
    for (arguments, cause) in [
        (&["check", "absent.meld"][..], "absent.meld"),
        (&["check", "empty"], "empty"),
        (&["check"], "meld.toml"),
        (&["check", "--nonsense"], "--nonsense"),
        (&["build", "bad.meld"], "--output"),
        (&["decide", "-r", "bad.meld", "ada"], "ACTION"),
        (&["decide", "-r", "bad.meld", "ada", "read"], "do not compile"),
        (&["decide", "-r", "bad.meld", "--batch", "-"], "do not compile"),
        (&["plan", "-r", "bad.meld", "plan.json"], "do not compile"),
        (&["test", "bad.meld"], "do not compile"),
    ] {
        assert_eq!(scratch.run(arguments).exits(2).says(cause).stdout, "", "{arguments:?}");
    }
}

#[test]
fn the_nearest_manifest_is_the_default() {
    let scratch = Scratch::with(&[
        ("meld.toml", ONE_LAYER),
        ("rules/all.meld", "(permittedToDo * *)"),
        ("inner/meld.toml", ONE_LAYER),
        ("inner/rules/ward.meld", WARD),
        ("inner/deep/down/notes.txt", ""),
    ]);
    let arguments = ["decide", "nurse", "(read chart)", "--format", "json"];
    scratch.run(&arguments).exits(0);
    let inner = Run::of(scratch.command(&arguments).current_dir(scratch.path("inner/deep/down")), b"");
    let verdict = inner.exits(1).json();
    assert_eq!(
        (&verdict["layer"], &verdict["winning"][0]["file"]),
        (&json!("ward"), &json!("rules/ward.meld"))
    );
}

#[test]
fn several_paths_make_one_rule_base_and_none_is_read_twice() {
    let scratch = ward();
    scratch.write("more/deep/staff.meld", "(isa bo night-nurse)");
    scratch.run(&["decide", "-r", "rules", "bo", "(read chart)"]).exits(1);
    scratch.run(&["decide", "-r", "rules", "-r", "more", "bo", "(read chart)"]).exits(0);
    scratch.run(&["check", "rules", "rules/ward.meld", "./rules"]).exits(0).says("2 rules in 1 file");
}

#[test]
fn tests_pass_only_if_there_are_some_and_all_hold() {
    let scratch = ward();
    scratch.run(&["test", "rules"]).exits(0).says("1 passed, 0 failed");

    scratch.write("more.meld", "\n(expect permitted ada (read chart) :reason override)");
    scratch.run(&["test", "rules", "more.meld"]).exits(1).says("more.meld:2").says("1 passed, 1 failed");
    let lines = scratch.run(&["test", "rules", "more.meld", "--format", "json"]).exits(1).json_lines();
    assert_eq!((&lines[0]["code"], &lines[0]["line"]), (&json!("failed-expectation"), &json!(2)));
    assert_eq!((&lines[1]["passed"], &lines[1]["failed"]), (&json!(1), &json!(1)));

    scratch.write("none.meld", "(isa a b)");
    scratch.run(&["test", "none.meld"]).exits(1).says("there are no tests");
    scratch.run(&["build", "rules", "-o", "a.meldb"]).exits(0);
    scratch.run(&["test", "a.meldb"]).exits(1).says("a bundle holds no `expect` forms");
}
