//! The commands on rules about the time, earlier calls, records and lists.

use crate::scratch::Scratch;

const RULES: &str = "(permittedToDo-WRT Shop * *)
(actionParameter pay parts List)
(define (total ?parts) (sum (each (?part ?parts) (field ?part amount))))
(forbiddenToDo * (pay ?parts) :when (> (total ?parts) 100))
(forbiddenToDo * sell :when (> (now) (seconds \"2027-01-01\")))
(forbiddenToDo * (refund ?order) :when (called (refund ?order)) :because (\"Order \" ?order \" is refunded.\"))
(forbiddenToDo * (ship ?order) :when (not (present (lookup orders ?order))))
";

fn scratch() -> Scratch {
    Scratch::with(&[("a.meld", RULES)])
}

#[test]
fn decide_knows_the_time_only_if_it_is_given() {
    let scratch = scratch();
    let sell = |time: &[&str]| scratch.run(&[&["decide", "-r", "a.meld", "bot", "sell"], time].concat());
    sell(&[]).exits(3).says("the request's `time`");
    sell(&["--time", "2027-01-01"]).exits(0);
    sell(&["--time", "2027-01-01T00:00:01Z"]).exits(1);
    sell(&["--time", "tomorrow"]).exits(2).says("write a date or a time");
}

#[test]
fn decide_names_the_record_that_it_needs_and_the_list_of_an_item_in_doubt() {
    let scratch = scratch();
    let decide = |action: &str| scratch.run(&["decide", "-r", "a.meld", "bot", action]).exits(3);
    decide("(ship W1)").says("needs:\n  the record `W1` in `orders`");
    decide("(pay ((map (amount 5)) (map)))").says("field `amount` of an item of argument `parts` is missing");
}

#[test]
fn a_plan_s_step_is_explained_by_the_steps_before_it() {
    let step = r#"{"agent": "bot", "action": "refund", "args": ["W1"]}"#;
    let run =
        scratch().run_with_input(&["plan", "-r", "a.meld", "-"], format!(r#"{{"steps": [{step}, {step}]}}"#));
    let run = run.exits(1).says("1. bot (refund W1): PERMITTED").says("2. bot (refund W1): FORBIDDEN");
    run.says("found earlier call 1 (`refund`, ok)").says("because: Order W1 is refunded.");
}

#[test]
fn inspect_and_graph_show_conditions_as_they_are_written() {
    let scratch = scratch();
    scratch.run(&["build", "a.meld", "-o", "a.meldb", "--deny-warnings"]).exits(0);
    let listed = scratch.run(&["inspect", "a.meldb"]).exits(0).stdout;
    assert!(RULES.lines().skip(3).all(|norm| listed.contains(norm)), "{listed}");
    assert_eq!(scratch.run(&["graph", "a.meld"]).exits(0).stdout.matches("defeats by").count(), 4);
}
