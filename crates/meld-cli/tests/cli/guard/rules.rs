//! That the rules reach a call however it is spelt, and while they are edited.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};

use super::{SERVER, arrived, call, project, talk};
use crate::scratch::Scratch;

fn arrives(scratch: &Scratch, options: &[&str], arguments: &Value) -> bool {
    scratch.write("arrived.jsonl", "");
    let command = [&["mcp", "--agent", "bot"], options, &["--", "sh", "-c", SERVER]].concat();
    scratch.run_with_input(&command, call(1, "act", arguments)).exits(0);
    !arrived(scratch).is_empty()
}

#[test]
fn with_a_root_every_way_to_a_file_meets_its_ban() {
    let scratch = project(
        "(actionParameter act path Path) (forbiddenToDo * (act (glob \"secrets/**\")))
         (forbiddenToDo * (act alias.txt)) (limitRate * (act (glob \"*.md\")) :max 1 :per 3600)",
    );
    ["secrets/key", "notes.txt", "a.md"]
        .into_iter()
        .for_each(|name| scratch.write(&format!("data/{name}"), "x"));
    for (target, link) in [("secrets", "open"), ("notes.txt", "alias.txt"), ("a.md", "b.md")] {
        std::os::unix::fs::symlink(target, scratch.path(&format!("data/{link}"))).unwrap();
    }
    let absolute = |name: &str| scratch.path(&format!("data/{name}")).to_str().unwrap().to_owned();
    let arrives = |path: &str| arrives(&scratch, &["--root", "data"], &json!({ "path": path }));
    for path in [&absolute("secrets/key"), "../data/secrets/key", "open/key", "secrets//new", "alias.txt"] {
        assert!(!arrives(path), "{path}");
    }
    assert!(arrives("secrets/../notes.txt") && arrives(&absolute("notes.txt")));
    assert!(arrived(&scratch).contains(&absolute("notes.txt")), "the server gets the call as it was made");
    // A link and its target are one call.
    assert_eq!([arrives("b.md"), arrives("a.md")], [true, false]);
    scratch.run(&["mcp", "--agent", "bot", "--root", "nowhere", "--", "cat"]).exits(2).says("nowhere");
}

#[test]
fn keys_in_another_case_are_refused_just_where_the_rules_read_them() {
    let scratch = project(
        "(actionParameter act items List) (actionParameter other to Text)
         (forbiddenToDo * (act (?first)) :when (= (field ?first to) rival))",
    );
    assert!(!arrives(&scratch, &[], &json!({ "items": [{ "to": "lee", "TO": "rival" }] })));
    assert!(arrives(&scratch, &[], &json!({ "items": [{ "to": "lee" }], "headers": { "To": "lee" } })));
}

#[test]
fn keys_in_another_case_are_refused_within_loops_and_definitions() {
    for rule in [
        "(forbiddenToDo * (act ?items) :when (some (?item ?items) (= (field ?item to) rival)))",
        "(forbiddenToDo * (act ?items) :when (= (at ?items -1 to) rival))",
        "(define (to ?item) (field ?item to)) (requireApproval * (act ?items) :when (= (to (at ?items 1)) rival))",
        "(limitBudget * (act ?items) :cost (sum (each (?item ?items) (length (field ?item to)))) :max 99 :per 60)",
    ] {
        let scratch = project(&format!("(actionParameter act items List) {rule}"));
        let call = |key: &str| json!({ "items": [{ "to": "lee" }, { "to": "lee", key: "rival" }] });
        assert!(!arrives(&scratch, &[], &call("TO")), "{rule}");
        assert!(arrives(&scratch, &[], &call("note")), "{rule}");
    }
}

#[test]
fn answers_to_a_tools_questions_are_screened_and_recorded() {
    let scratch = project("(screenContent * act :pii (card))");
    let answer = |text: &str| {
        let parameters = json!({ "name": "act", "inputResponses": { "q": { "content": text } } });
        format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters }))
    };
    talk(&scratch, answer("4111 1111 1111 1111")).says("MELD denied");
    assert_eq!(arrived(&scratch), "");
    talk(&scratch, answer("by invoice"));
    assert!(arrived(&scratch).contains("by invoice"));
    assert!(!scratch.run(&["audit", "export"]).says("by invoice").stdout.contains("4111 1111"));
}

#[test]
fn plan_constraints_are_said_not_to_be_enforced() {
    talk(&project("(obligateSequence test act)"), "").says("does not enforce");
    assert!(!talk(&project(""), "").stderr.contains("does not enforce"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_half_written_file_is_waited_for() {
    let scratch = project("");
    let mut file = File::create(scratch.path("rules.meld")).unwrap();
    file.write_all(b"(permittedToDo-WRT Work * act)\n").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(Duration::from_millis(700));
            file.write_all(b"(forbiddenToDo * act)\n").unwrap();
        });
        assert!(!arrives(&scratch, &[], &json!({})));
    });
}

#[test]
fn another_way_to_name_a_database_is_not_taken_for_a_folder() {
    let scratch = project("");
    for store in ["host=db.example dbname=meld password=hush", "jdbc:postgresql://db.example/meld"] {
        let run = scratch.run_with_input(
            &["mcp", "--agent", "bot", "--store", store, "--", "cat"],
            call(1, "act", &json!({})),
        );
        assert!(!run.stdout.contains("tools/call") && !(run.stdout + &run.stderr).contains("hush"));
        assert!(!scratch.path(store.split('/').next().unwrap()).exists());
    }
}
