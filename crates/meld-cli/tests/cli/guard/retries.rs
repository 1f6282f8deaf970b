//! A call that the server puts off with the error -32042, until its user has been to a web page.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use super::{call, project, proxy};
use crate::scratch::Scratch;

/// For each line that it gets, it says what the file `next` holds.
const SCRIPTED: &str = r#"while read -r line; do echo "$(cat next)"; done"#;

struct Talk {
    scratch: Scratch,
    proxy: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

fn put_off(id: usize) -> Value {
    json!({ "id": id, "error": { "code": -32042, "message": "Sign in." } })
}

fn done(id: usize) -> Value {
    json!({ "id": id, "result": { "content": [{ "type": "text", "text": "done" }] } })
}

impl Talk {
    /// The call `act` with no arguments is approved, and a budget has room for two.
    fn approved(more_rules: &str) -> Talk {
        let scratch =
            project(&format!("(requireApproval * act) (limitBudget * act :max 2 :cost 1) {more_rules}"));
        let mut proxy = scratch.command(&proxy(SCRIPTED)).spawn().unwrap();
        let answers = BufReader::new(proxy.stdout.take().unwrap()).lines();
        let mut talk = Talk { scratch, proxy, answers };
        assert!(talk.is_held(0, &json!({})));
        talk.scratch.run(&["approvals", "approve", "2"]).exits(0);
        talk
    }

    fn write(&mut self, lines: &str) {
        self.proxy.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        self.answers.next().unwrap().unwrap().parse().unwrap()
    }

    fn passes(&mut self, id: usize, answer: &Value) -> bool {
        self.scratch.write("next", format!("{answer}\n"));
        self.write(&call(id, "act", &json!({})));
        self.read() == *answer
    }

    fn is_held(&mut self, id: usize, arguments: &Value) -> bool {
        self.scratch.write("next", format!("{}\n", done(id)));
        self.write(&call(id, "act", arguments));
        self.read().to_string().contains("meldc approvals show")
    }

    /// Ends the talk, and gives the status of each call in the session.
    fn statuses(mut self) -> Vec<Value> {
        self.proxy.wait().unwrap();
        let listed = self.scratch.run(&["session", "list", "--format", "json"]).json();
        let shown =
            self.scratch.run(&["session", "show", listed["id"].as_str().unwrap(), "--format", "json"]);
        shown.json()["history"].as_array().unwrap().iter().map(|call| call["status"].clone()).collect()
    }
}

#[test]
fn the_same_call_goes_on_under_its_approval_and_counts_once() {
    let mut talk = Talk::approved("");
    assert!(talk.passes(1, &put_off(1)));
    assert!(talk.is_held(2, &json!({ "other": 1 })));
    assert!(talk.passes(3, &done(3)));
    // With the budget spent, this would be denied and not held.
    assert!(talk.is_held(4, &json!({})));
    assert_eq!(talk.statuses(), ["ok"]);
}

#[test]
fn an_approval_is_never_given_back_twice() {
    let mut talk = Talk::approved("");
    assert!(talk.passes(1, &put_off(1)) && talk.passes(2, &put_off(2)));
    assert!(talk.is_held(3, &json!({})));
    assert_eq!(talk.statuses(), ["failed"]);
}

#[test]
fn no_other_error_gives_an_approval_back() {
    let mut with_result = put_off(1);
    with_result["result"] = json!({});
    for answer in [json!({ "id": 1, "error": { "code": -32603, "message": "Oops." } }), with_result] {
        let mut talk = Talk::approved("");
        assert!(talk.passes(1, &answer) && talk.is_held(2, &json!({})));
        assert_eq!(talk.statuses(), ["unknown"]);
    }
}

#[test]
fn an_error_that_may_be_another_request_s_gives_nothing_back() {
    let ping = |id: &str| format!("{{\"id\":{id},\"method\":\"ping\"}}\n");
    let cancelled = ping("1") + "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}\n";
    for before in [ping("1"), ping("1.0"), cancelled] {
        let mut talk = Talk::approved("");
        // The server stays silent on these, but for a note that it has read each.
        talk.scratch.write("next", "{\"method\":\"note\"}\n");
        talk.write(&before);
        before.lines().for_each(|_| assert_eq!(talk.read()["method"], "note"));
        assert!(talk.passes(1, &put_off(1)) && talk.is_held(2, &json!({})), "{before}");
        assert_eq!(talk.statuses(), ["unknown"]);
    }
}

#[test]
fn under_rules_about_earlier_calls_it_goes_on_only_as_the_next_call() {
    let rules = "(forbiddenToDo * other :when (called act))";
    let mut talk = Talk::approved(rules);
    assert!(talk.passes(1, &put_off(1)) && talk.passes(2, &done(2)));
    assert_eq!(talk.statuses(), ["ok"]);

    let mut talk = Talk::approved(rules);
    assert!(talk.passes(1, &put_off(1)));
    assert!(talk.is_held(2, &json!({ "other": 1 })) && talk.is_held(3, &json!({})));
    assert_eq!(talk.statuses(), ["failed"]);
}
