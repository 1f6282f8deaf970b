//! `meldc author`.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

const WARD: &str = "(genls intern nurse)\r\n(actionParameter give dose Number)\r\n(permittedToDo-WRT Care nurse give) ; no end";

fn author(scratch: &Scratch, form: &Value, options: &[&str]) -> Run {
    scratch
        .run_with_input(&[&["author", "-r", "rules", "--format", "json"], options].concat(), form.to_string())
}

fn ban() -> Value {
    let when = json!([{ "left": { "arg": "dose" }, "test": ">", "right": 5 }]);
    json!({ "modality": "forbidden", "code": "Care", "agent": "intern", "action": "give", "when": when })
}

#[test]
fn nothing_is_written_without_append() {
    let scratch = Scratch::with(&[("rules/ward.meld", WARD)]);
    let tried = author(&scratch, &ban(), &[]).exits(0).json();
    assert_eq!(tried["changes"][0]["request"], json!({ "agent": "intern", "action": "give", "args": [6] }));
    assert_eq!(scratch.read("rules/ward.meld"), WARD.as_bytes());

    let added = author(&scratch, &ban(), &["--append", "rules/ward.meld"]).exits(0).json();
    assert_eq!((&added["meld"], &added["reading"]), (&tried["meld"], &tried["reading"]));
    let norm = tried["meld"].as_str().unwrap().replace('\n', "\r\n");
    assert_eq!(scratch.read("rules/ward.meld"), format!("{WARD}\r\n{norm}").as_bytes());
    scratch.run(&["decide", "-r", "rules", "intern", "(give 6)"]).exits(1);
}

#[test]
fn only_new_conflicts_are_shown() {
    let scratch = Scratch::with(&[
        ("rules/ward.meld", WARD),
        ("rules/old.meld", "(permittedToBe x) (forbiddenToBe x)"),
    ]);
    let form = json!({ "modality": "forbidden", "code": "Law", "agent": "nurse", "action": "give" });
    let warnings =
        author(&scratch, &form, &["--new-names", "--append", "rules/new.meld"]).exits(0).json()["warnings"]
            .take();
    assert_eq!(warnings.as_array().unwrap().len(), 1, "{warnings}");
    assert_eq!(warnings[0]["code"], "unresolved-conflict");
    assert!(scratch.path("rules/new.meld").exists());
}

#[test]
fn a_refused_form_writes_nothing() {
    let scratch = Scratch::with(&[("rules/ward.meld", WARD)]);
    for (field, value, cause) in [
        ("agent", json!("itern"), "did you mean `intern`"),
        ("overrides", json!(["nobody"]), "unknown-id"),
        ("because", json!("one\n(permittedToBe *)"), "U+000A"),
        ("becuase", json!("x"), "did you mean `because`"),
    ] {
        let mut form = ban();
        form[field] = value;
        author(&scratch, &form, &["--append", "rules/ward.meld"]).exits(1).says(cause);
    }
    author(&scratch, &ban(), &["--append", "elsewhere.meld"]).exits(2).says("not one of the rule files");
    assert_eq!(scratch.read("rules/ward.meld"), WARD.as_bytes());
}

#[test]
fn the_schema_offers_the_rules_own_names() {
    let scratch = Scratch::with(&[("rules/ward.meld", WARD)]);
    let properties = scratch.run(&["author", "-r", "rules", "--schema"]).exits(0).json()["properties"].take();
    assert_eq!(properties["agent"]["anyOf"][0]["enum"], json!(["intern", "nurse"]));
    assert_eq!(properties["action"]["anyOf"][0]["enum"], json!(["give"]));
    assert_eq!(properties["code"]["enum"], json!(["Care"]));
}
