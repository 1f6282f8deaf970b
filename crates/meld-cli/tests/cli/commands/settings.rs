//! `meldc settings`, and what settings do to verdicts.

use std::fs;

use serde_json::json;

use super::texts;
use crate::scratch::Scratch;

fn project() -> Scratch {
    Scratch::with(&[
        (
            "meld.toml",
            "[[layer]]\nname = 'a'\nrules = ['a.meld']\n\
             [settings]\nfiles = ['base.yaml']\noverlays = ['now.yaml']\nlocked = ['firm.country']\n",
        ),
        ("a.meld", "(permittedToDo * (buy ?count) :when (<= ?count (setting limits.most)))"),
        ("base.yaml", "firm:\n  country: NO\nlimits:\n  most: 3\n  shops: [a]\n"),
        ("now.yaml", "limits:\n  most: 5\n  shops: !append [b]\n"),
    ])
}

#[test]
fn each_value_comes_with_the_place_that_set_it() {
    let rows = project().run(&["settings", "--format", "json"]).exits(0).json_lines();
    assert_eq!(rows[0], json!({"key": "firm.country", "value": "NO", "file": "base.yaml", "line": 2}));
    assert_eq!(rows[1], json!({"key": "limits.most", "value": 5, "file": "now.yaml", "line": 2}));
    assert_eq!(rows[2]["value"], json!(["a", "b"]));
    assert_eq!(texts(rows[2]["items"].as_array().unwrap(), "file"), ["base.yaml", "now.yaml"]);
}

#[test]
fn a_key_selects_itself_and_what_is_under_it() {
    let scratch = project();
    assert_eq!(scratch.run(&["settings", "limits.most"]).exits(0).stdout, "limits.most = 5  ; now.yaml:2\n");
    let rows = scratch.run(&["settings", "limits", "--format", "json"]).json_lines();
    assert_eq!(texts(&rows, "key"), ["limits.most", "limits.shops"]);
    scratch.run(&["settings", "limit"]).exits(2).says("did you mean `limits`?");
}

#[test]
fn a_bundle_keeps_the_values() {
    let scratch = project();
    scratch.run(&["build", "-o", "a.meldb"]).exits(0);
    let listing = scratch.run(&["settings", "-r", "a.meldb"]).exits(0).stdout;
    assert_eq!(listing, "firm.country = NO\nlimits.most = 5\nlimits.shops = (a b)\n");
}

#[test]
fn an_overlay_may_be_empty_or_absent_but_a_base_file_must_exist() {
    let scratch = project();
    let buy = || scratch.run(&["decide", "kim", "(buy 4)"]);
    buy().exits(0);
    scratch.write("now.yaml", "# nothing for now\n");
    buy().exits(3);
    fs::remove_file(scratch.path("now.yaml")).unwrap();
    buy().exits(3);
    fs::remove_file(scratch.path("base.yaml")).unwrap();
    buy().exits(2).says("`base.yaml` does not exist");
}

#[test]
fn an_overlay_cannot_change_a_locked_key_in_any_way() {
    let scratch = project();
    for overlay in ["firm:\n  country: SE\n", "firm:\n  country:\n", "firm: none\n", "firm:\n", "firm: []\n"]
    {
        scratch.write("now.yaml", overlay);
        let found = scratch.run(&["check", "--format", "json"]).exits(1).json_lines();
        assert!(
            found.iter().any(|error| error["code"] == "settings-locked-key" && error["file"] == "now.yaml")
        );
        scratch.run(&["settings"]).exits(2);
    }
    scratch.write("now.yaml", "firm:\n  country: \"NO\"\n");
    scratch.run(&["check", "--deny-warnings"]).exits(0);
}
