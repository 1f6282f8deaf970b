//! `meldc decide`, for one request.

use serde_json::json;

use super::ward;
use crate::scratch::{Scratch, checkout};

#[test]
fn the_status_is_the_decision() {
    let scratch = ward();
    for (agent, action, status, first_line) in [
        ("ada", "(read chart)", 0, "PERMITTED (specificity)"),
        ("nurse", "(read chart)", 1, "FORBIDDEN (uncontested)"),
        ("ada", "(read diary)", 1, "FORBIDDEN (closed_world)"),
        ("ada", "juggle", 3, "UNDECIDABLE (no_applicable_norm)"),
        ("ada", "read", 3, "UNDECIDABLE (incomplete_request)"),
    ] {
        let run = scratch.run(&["decide", "-r", "rules", agent, action]).exits(status);
        assert_eq!(run.stdout.lines().next(), Some(first_line));
        scratch.run(&["decide", "-r", "rules", agent, action, "--format", "json"]).exits(status);
    }
}

#[test]
fn the_explanation_gives_norms_places_paths_and_reasons() {
    ward()
        .run(&["decide", "-r", "rules", "ada", "(read chart)"])
        .says("ward.meld:5  (permittedToDo-WRT Emergency night-nurse (read chart))")
        .says("ward.meld:4  (forbiddenToDo-WRT House nurse (read chart)")
        .says("ada → night-nurse → nurse")
        .says("because: Ask the doctor.");
    let unsettled = ward().run(&["decide", "-r", "rules", "ada", "read"]);
    assert!(
        unsettled.stdout.lines().any(|line| line.starts_with("to settle it:") && line.contains("`record`"))
    );
}

#[test]
fn the_json_verdict_has_the_documented_fields() {
    let verdict = ward().run(&["decide", "-r", "rules", "ada", "(read chart)", "--format", "json"]).json();
    let expected = json!({
        "decision": "PERMITTED", "reason": "specificity", "obligatory": false, "layer": null,
        "winning": [{"file": "ward.meld", "line": 5, "modality": "permitted", "code": "Emergency"}],
        "defeated": [
            {"file": "ward.meld", "line": 4, "modality": "forbidden", "code": "House", "because": "Ask the doctor."}
        ],
    });
    assert_eq!(verdict, expected);
}

#[test]
fn roles_context_and_named_arguments_reach_the_engine() {
    let scratch = Scratch::with(&[(
        "a.meld",
        "(actionParameter pay amount Number) (actionParameter pay payee Payee)
         (permittedToDo clerk (pay ?amount \"ACME Ltd\") :when (and (< ?amount 9.5) (in a (context tags))))",
    )]);
    let pay = |amount: &str, more: &[&str]| {
        let start = ["decide", "-r", "a.meld", "kim", "pay", "--arg", "payee=ACME Ltd", "--arg", amount];
        scratch.run(&[&start, more].concat())
    };
    let whole = ["--role", "guest", "--role", "clerk", "--context", "tags=(a b)"];
    pay("amount=9.25", &whole).exits(0);
    pay("amount=9.5", &whole).exits(1);
    pay("amount=\"9\"", &whole).exits(3);
    pay("amount=9", &whole[..4]).exits(3);
    pay("amount=9", &whole[4..]).exits(1);
    pay("payee=twice", &whole).exits(2).says("twice");
    pay("amount", &whole).exits(2).says("KEY=VALUE");
}

#[test]
fn a_variable_in_a_request_is_plain_text() {
    let scratch =
        Scratch::with(&[("a.meld", "(permittedToDo ada (read chart)) (permittedToDo ada (read \"?x\"))")]);
    for (agent, action, status) in [("*", "(read chart)", 3), ("ada", "(read *)", 3), ("ada", "(read ?x)", 0)]
    {
        scratch.run(&["decide", "-r", "a.meld", agent, action]).exits(status);
    }
}

#[test]
fn a_request_that_cannot_be_read_gets_no_verdict() {
    for action in ["(read chart", "read chart", "(read chart) (read chart)", "()", ""] {
        let run = ward().run(&["decide", "-r", "rules", "ada", action]).exits(2);
        assert_eq!(run.says("the request cannot be read").stdout, "");
    }
}

#[test]
fn the_verdict_names_the_layer_that_decided() {
    let desk = checkout().join("corpus/support-desk");
    for (amount, layer) in [("501", "organisation"), ("101", "team"), ("21", "agent")] {
        let action = format!("(refund {amount})");
        let rules = ["decide", "-r", desk.to_str().unwrap()];
        let request = ["night-bot", &action, "--context", "order=A-1", "--format", "json"];
        assert_eq!(ward().run(&[&rules[..], &request].concat()).exits(1).json()["layer"], layer);
    }
}

#[test]
fn a_check_withholds_permission_and_is_listed() {
    let scratch = ward();
    scratch.write("rules/checks.meld", "(requireApproval nurse read :because \"Two pairs of eyes.\")");
    scratch.run(&["decide", "-r", "rules", "ada", "(read chart)"]).exits(3).says("checks.meld:1");
    let ask =
        |agent: &str| scratch.run(&["decide", "-r", "rules", agent, "(read chart)", "--format", "json"]);
    let held = ask("ada").exits(3).json();
    assert_eq!(held["reason"], "check_required");
    let check = json!({
        "file": "checks.meld", "line": 1, "layer": null, "check": "requireApproval", "because": "Two pairs of eyes.",
    });
    assert_eq!(held["checks"], json!([check]));
    assert_eq!(ask("nurse").exits(1).json().get("checks"), None);
}
