//! `meldc lsp` on definitions, loops, queries and scenarios. In each text, `|` marks the cursor.

use serde_json::{Value, json};

use super::lsp::session;

fn ask(method: &str, marked: &str, new_name: &str) -> Value {
    let (before, after) = marked.split_once('|').unwrap();
    let position = json!({ "line": 0, "character": before.len() });
    let question = json!({ "position": position, "newName": new_name });
    session(&format!("{before}{after}"), &[(method, question)]).answers.remove(0)
}

/// The text after the rename, or why it is refused.
fn renamed(marked: &str, new_name: &str) -> String {
    let (answer, mut text) = (ask("rename", marked, new_name), marked.replace('|', ""));
    let Some(edits) = answer["changes"]["a.meld"].as_array() else { return answer["message"].to_string() };
    for edit in edits.iter().rev() {
        let [start, end] =
            ["start", "end"].map(|it| edit["range"][it]["character"].as_u64().unwrap() as usize);
        text.replace_range(start..end, edit["newText"].as_str().unwrap());
    }
    text
}

fn offers(marked: &str) -> Vec<String> {
    let answer = ask("completion", marked, "");
    answer["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["label"].as_str().unwrap().to_owned())
        .collect()
}

/// Renames from each `@` in turn, and expects just those places to change.
fn assert_renames(template: &str, old: &str, new: &str) {
    for (cursor, _) in template.match_indices('@') {
        let marked = format!("{}|{}", &template[..cursor], &template[cursor..]).replace('@', old);
        assert_eq!(renamed(&marked, new), template.replace('@', new), "{marked}");
    }
}

#[test]
fn a_rename_reaches_names_in_queries_and_scenarios() {
    assert_renames(
        "(define (seen) (called @ :since (@ a))) (forbiddenToDo * @ :when (> (count (calls (@ b))) 1) \
         :because (\"edit\" (count (calls @)))) (limitRate * a :max 1 :per 1 :key (count (calls @))) \
         (forbiddenToDo * a :when (present (at (arg x) edit (if (called @) 0 1)))) \
         (scenario \"edit\" (given bot (@ b)) (given bot @) (expect forbidden bot @))",
        "edit",
        "change",
    );
    assert_renames(
        "(genls payroll @) (forbiddenToDo * a :when (called (b @ (@)) :args ((secret @)) :since (c @))) \
         (scenario \"s\" (stub secret @ (map (secret @))) (given bot (b @) :result (@)) (expect forbidden bot (a @)))",
        "secret",
        "private",
    );
}

#[test]
fn a_rename_keeps_variables_loops_and_definitions_apart() {
    assert_renames(
        "(limitRate * (a @) :max 1 :per 1 :key @ :because (\"?x\" @) \
         :when (called (b @) :args ((n @)) :within @ :since (c (@)))) (define (d ?x) ?x)",
        "?x",
        "?order",
    );
    assert_renames(
        "(forbiddenToDo * (a ?l) :when (or (some (?x ?l) (= ?x 1)) (every (?y ?l @ ?l) (called (b @ ?y)))))",
        "?x",
        "?item",
    );
    assert_renames(
        "(define (@ ?x) (called (paid ?x))) (define (other) (@ 1)) (forbiddenToDo * (paid ?x) :when (not (@ ?x)))",
        "paid",
        "settled",
    );
}

#[test]
fn a_rename_that_could_switch_a_ban_off_is_refused() {
    for (marked, new_name, cause) in [
        (
            "(permittedToDo * |edit) (forbiddenToDo * a :when (called b :since (glob \"ed*\")))",
            "change",
            "tells",
        ),
        ("(isa |src Folder) (forbiddenToDo * a :when (called (b (glob \"s*\"))))", "lib", "tells"),
        (
            "(permittedToDo * |edit) (define (d ?c) (matches (field ?c action) \"^ed\")) (forbiddenToDo * a :when (some (?c (calls *)) (d ?c)))",
            "change",
            "tells",
        ),
        ("(forbiddenToDo * (a ?x) :when (= (lower ?x) |main))", "Main", "tells"),
        ("(forbiddenToDo * a :when (= (field (at (calls b) 0) status) |ok))", "fine", "status"),
        ("(forbiddenToDo * a :when (present (lookup |orders 1)))", "sales", "host"),
        ("(define (|one) 1) (define (two) 2)", "two", "already used"),
        ("(define (|one) 1)", "now", "something else"),
        ("(forbiddenToDo * (a ?l) :when (some (|?x ?l) (= ?x 1)))", "?l", "already used"),
    ] {
        let answer = renamed(marked, new_name);
        assert!(answer.contains(cause), "{marked}: {answer}");
    }
}

#[test]
fn a_use_leads_to_its_definition_or_its_own_loop() {
    let start = |marked: &str| ask("definition", marked, "")[0]["range"]["start"]["character"].clone();
    let loops = "(define (d ?l) (or (some (?x ?l) (= ?x 1)) (some (?x ?l) (= |?x 2))))";
    assert_eq!(start(loops), loops.rfind("?x ?l").unwrap());
    let used = "(forbiddenToDo * a :when (|big 1)) (define (big ?n) (> ?n 5))";
    assert_eq!(start(used), used.rfind("big").unwrap() - 1);
    assert_eq!(ask("references", used, "").as_array().unwrap().len(), 2);
    let hover = |marked: &str| ask("hover", marked, "")["contents"]["value"].as_str().unwrap().to_owned();
    assert!(hover(used).contains("(define (big ?n) (> ?n 5))"));
    assert!(hover("(forbiddenToDo * a :when (called b |:within 5))").starts_with("(called action"));
    assert!(hover("(scenario \"s\" (|stub a b))").starts_with("(stub table"));
}

#[test]
fn completion_and_signatures_follow_the_innermost_form() {
    let known = "(actionParameter pay amount N) (actionParameter ship parcel P) (define (big ?n) (> ?n 5)) \
                 (define (order) (lookup orders 1))";
    for (typed, offered, not_offered) in [
        ("(forbiddenToDo * pay :when (", "big", "order"),
        ("(forbiddenToDo * pay :when (= (", "order", "big"),
        ("(define (d) (", "called", "scenario"),
        ("(forbiddenToDo * pay :when (called ", "ship", ":when"),
        ("(forbiddenToDo * pay :when (called ship :within 5 :", ":since", ":within"),
        ("(forbiddenToDo * pay :when (called ship :status ", "any", "ship"),
        ("(forbiddenToDo * pay :when (called ship :args ((", "parcel", "amount"),
        ("(forbiddenToDo * pay :when (called ship :args ((parcel (arg ", "amount", "parcel"),
        ("(forbiddenToDo * (pay ?n) :when (called (ship ", "?n", "pay"),
        ("(define (d ?l) (or (some (?a ?l) (big ?a)) (some (?b ?l) (= ", "?b", "?a"),
        ("(define (d) (lookup ", "orders", "pay"),
        ("(scenario \"s\" (", "given", "isa"),
        ("(scenario \"s\" (given bot pay :result 1) (given bot pay :", ":result", ":roles"),
        ("(scenario \"s\" (given bot pay :status ", "failed", "any"),
        ("(scenario \"s\" (expect permitted bot pay :", ":time", ":result"),
    ] {
        let all = offers(&format!("{typed}|\n{known}"));
        assert!(
            all.iter().any(|it| it == offered) && all.iter().all(|it| it != not_offered),
            "{typed}: {all:?}"
        );
    }
    let label = |typed: &str| {
        ask("signatureHelp", &format!("{typed}|\n{known}"), "")["signatures"][0]["label"].clone()
    };
    assert_eq!(label("(forbiddenToDo * pay :when (big "), "(big ?n)");
    assert_eq!(label("(forbiddenToDo * pay :when (big (lookup a "), "(lookup table key)");
    assert_eq!(label("(forbiddenToDo * (count "), "(forbiddenToDo agent action)");
}
