//! Corners that the generator found or seldom reaches. Both evaluators must give the stated verdict.

use ddic_engine::{Decision, Reason, Request, Value};
use meld_evidence::RuleText;
use meld_evidence::differential::{compare, load};

#[track_caller]
fn assert_verdict(rules: &str, request: Request<'_>, decision: Decision, reason: Reason) {
    let (bundle, reference) = load(&RuleText::from_forms(rules.lines().map(String::from).collect())).unwrap();
    let (verdict, _) = compare(&bundle, &reference, &request).unwrap();
    assert_eq!((verdict.decision(), verdict.reason()), (decision, reason), "{request}");
}

fn act() -> Request<'static> {
    Request::new("ada", "act")
}

fn map(entries: &[(&'static str, i32)]) -> Value<'static> {
    Value::Map(entries.iter().map(|&(key, number)| (key.into(), number.into())).collect())
}

#[test]
fn a_map_that_repeats_a_key_cannot_be_compared() {
    let rules = "(permittedToDo * (act ?left ?right) :when (!= ?left ?right))";
    let with = |right| act().arg(map(&[("a", 1), ("b", 1)])).arg(map(right));
    assert_verdict(rules, with(&[("a", 2), ("b", 1)]), Decision::Permitted, Reason::MoralAxiom);
    assert_verdict(
        rules,
        with(&[("a", 2), ("b", 1), ("b", 1)]),
        Decision::Undecidable,
        Reason::IncompleteRequest,
    );
}

#[test]
fn a_lone_text_is_one_term_for_mentions() {
    let rules = "(permittedToDo * (act ?text ?terms) :when (mentions ?text ?terms))";
    assert_verdict(rules, act().arg("Straße").arg("SS"), Decision::Permitted, Reason::MoralAxiom);
    assert_verdict(rules, act().arg("Straße").arg("x"), Decision::Undecidable, Reason::NoApplicableNorm);
    assert_verdict(rules, act().arg("Straße").arg(5), Decision::Undecidable, Reason::IncompleteRequest);
}

#[test]
fn an_item_of_an_absent_list_is_not_present() {
    let rules = "(forbiddenToDo * (act (push ?target)) :when (present ?target))";
    assert_verdict(rules, act(), Decision::Undecidable, Reason::NoApplicableNorm);
    assert_verdict(rules, act().arg(vec!["push", "main"]), Decision::Forbidden, Reason::MoralAxiom);
}

#[test]
fn a_computed_kind_may_be_one_that_no_rule_names() {
    let rules = "(genls payroll secret) (forbiddenToDo * (act ?file ?kind) :when (under ?file ?kind))";
    assert_verdict(rules, act().arg("payroll").arg("secret"), Decision::Forbidden, Reason::MoralAxiom);
    assert_verdict(rules, act().arg("menu").arg("menu"), Decision::Forbidden, Reason::MoralAxiom);
    assert_verdict(
        rules,
        act().arg("secret").arg("payroll"),
        Decision::Undecidable,
        Reason::NoApplicableNorm,
    );
}

#[test]
fn a_computed_kind_that_is_a_path_counts_in_any_spelling() {
    let rules = "(genls payroll books/2026) (actionParameter act file Text) (actionParameter act folder Path)
        (permittedToDo-WRT Law * act) (forbiddenToDo * (act ?file ?folder) :when (under ?file ?folder))";
    let within = |folder| act().arg("payroll").arg(folder);
    assert_verdict(rules, within("./books//2026/"), Decision::Forbidden, Reason::MoralAxiom);
    assert_verdict(rules, within("books/x/../2026"), Decision::Undecidable, Reason::IncompleteRequest);
    assert_verdict(rules, within("./books"), Decision::Permitted, Reason::Uncontested);
}

#[test]
fn a_whole_number_past_64_bits_is_a_key_without_a_fraction() {
    let rules = "(forbiddenToDo * (act ?id) :when (present (lookup orders ?id)))";
    let request =
        act().arg(Value::Number("2e19".parse().unwrap())).lookup("orders", "20000000000000000000", 1);
    assert_verdict(rules, request, Decision::Forbidden, Reason::MoralAxiom);
}
