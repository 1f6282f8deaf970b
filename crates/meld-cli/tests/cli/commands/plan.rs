//! `meldc plan`.

use serde_json::{Value, json};

use super::texts;
use crate::scratch::{Run, Scratch};

const RULES: &str = "\
(genls unitTest test)
(permittedToDo ci test) (permittedToDo ci deploy) (permittedToDo ci undo) (forbiddenToDo ci erase)
(obligate-sequence test deploy)
(forbid-aggregate deploy 2)
(obligate-within deploy 0.3)
(require-precondition deploy green)
(obligateWithin undo immediate)
(obligateWithin test end-of-plan)
";

fn run(plan: &str, format: &str) -> Run {
    Scratch::with(&[("a.meld", RULES)])
        .run_with_input(&["plan", "-r", "a.meld", "-", "--format", format], plan)
}

/// A plan of steps by `ci`, each given as its action and its other keys.
fn plan(is_green: bool, steps: &[(&str, Value)]) -> String {
    let step = |(action, more): &(&str, Value)| {
        let mut step = more.clone();
        (step["agent"], step["action"]) = (json!("ci"), json!(action));
        step
    };
    let state = if is_green { json!({"green": true}) } else { json!({}) };
    json!({"initial_state": state, "steps": steps.iter().map(step).collect::<Vec<_>>()}).to_string()
}

fn bare(action: &str) -> (&str, Value) {
    (action, json!({}))
}

#[test]
fn each_violation_has_its_step_and_its_line() {
    let lasting = |seconds: f64| ("test", json!({"duration_s": seconds}));
    let assuming = |green: bool| ("deploy", json!({"pre_state": {"green": green}}));
    let reporting = |green: bool| ("test", json!({"post_state": {"green": green}}));
    let deploy = || bare("deploy");
    for (is_green, steps, expected) in [
        (true, vec![bare("unitTest"), deploy(), deploy()], json!([])),
        (true, vec![deploy(), bare("test")], json!([[1, 3]])),
        (true, vec![bare("test"), deploy(), deploy(), deploy()], json!([[4, 4]])),
        (true, vec![lasting(0.1), lasting(0.2), deploy(), lasting(9.0), deploy()], json!([])),
        (true, vec![lasting(0.1), lasting(0.21), deploy()], json!([[3, 5]])),
        (false, vec![bare("test"), deploy()], json!([[2, 6]])),
        (false, vec![reporting(true), deploy()], json!([])),
        (true, vec![reporting(false), deploy()], json!([[2, 6]])),
        (false, vec![bare("test"), assuming(true), deploy()], json!([[3, 6]])),
        (false, vec![reporting(false), assuming(true)], json!([[2, null], [2, 6]])),
        (true, vec![bare("undo"), bare("test")], json!([])),
        (true, vec![bare("test"), bare("undo")], json!([[2, 7]])),
        (true, vec![], json!([[null, null]])),
    ] {
        let plan = plan(is_green, &steps);
        let verdict = run(&plan, "json").exits(i32::from(expected != json!([]))).json();
        let violations = verdict["violations"].as_array().unwrap();
        let found: Value = violations.iter().map(|found| json!([found["step"], found["line"]])).collect();
        assert_eq!(found, expected, "{plan}");
    }
}

#[test]
fn the_strictest_step_decides() {
    run(&plan(true, &[bare("test"), bare("juggle")]), "text").exits(3).says("2. ci (juggle): UNDECIDABLE");
    let verdict = run(&plan(true, &[bare("erase"), bare("juggle"), bare("test")]), "json").exits(1).json();
    assert_eq!(verdict["decision"], "FORBIDDEN");
    assert_eq!(
        texts(verdict["steps"].as_array().unwrap(), "decision"),
        ["FORBIDDEN", "UNDECIDABLE", "PERMITTED"]
    );
}

#[test]
fn a_person_is_shown_the_broken_constraint() {
    run(&plan(true, &[bare("deploy")]), "text")
        .says("step 1: ")
        .says("a.meld:3  (obligate-sequence test deploy)");
}

#[test]
fn a_plan_that_cannot_be_read_gets_no_verdict() {
    for (plan, cause) in [
        (plan(true, &[("test", json!({"duration_s": -1}))]), "negative duration"),
        (plan(true, &[("test", json!({"duration_s": "1"}))]), "must be a number"),
        (plan(true, &[("test", json!({"duration": 1}))]), "unknown key `duration`"),
        (r#"{"steps": [{"action": "test"}]}"#.to_owned(), "`agent` is missing"),
        ("{}".to_owned(), "`steps` is missing"),
        (String::new(), "not a valid plan"),
    ] {
        assert_eq!(run(&plan, "json").exits(2).says(cause).stdout, "");
    }
}
