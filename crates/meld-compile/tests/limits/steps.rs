//! Loops and definitions, whose work can grow faster than the request.

use ddic_engine::{Request, Value};

use crate::{bundle, errors, lines, rules};

const OUT_OF_STEPS: &str = "UNDECIDABLE (too_many_steps)";
const PERMITTED: &str = "PERMITTED (uncontested)";

/// The verdict on `(act ?a ?b)` with two lists of distinct numbers.
fn verdict(text: &str, length: i64) -> String {
    let bundle = bundle(&rules(text));
    let numbers = |from: i64| Value::from((from..from + length).collect::<Vec<i64>>());
    let request = Request::new("bot", "act").arg(numbers(0)).arg(numbers(length));
    let explanation = bundle.explain(&request);
    assert_eq!(explanation.verdict, bundle.decide(&request));
    assert!(explanation.describe(&request).len() < 10_000);
    explanation.verdict.to_string()
}

fn ban(test: &str) -> String {
    format!("(permittedToDo-WRT Work * act) (forbiddenToDo * (act ?a ?b) :when {test})")
}

#[test]
fn the_sizes_that_the_manual_names_fit() {
    assert_eq!(verdict(&ban("(some (?x ?a) (< ?x 0))"), 300_000), PERMITTED);
    assert_eq!(verdict(&ban("(some (?x ?a) (some (?y ?b) (= ?x ?y)))"), 500), PERMITTED);
}

#[test]
fn work_past_the_limit_ends_and_permits_nothing() {
    let pairs = "(some (?x ?a) (some (?y ?b) (= ?x ?y)))";
    for text in [
        ban(pairs),
        ban("(some (?x ?a) (in ?x ?b))"),
        ban("(some (?x ?a) (< (sum ?b) 0))"),
        ban("(some (?x ?a) (= ?b (each (?y ?b) 0)))"),
        format!("(permittedToDo * (act ?a ?b) :when (not {pairs}))"),
        format!("(permittedToDo * act) (requireApproval * (act ?a ?b) :when {pairs})"),
    ] {
        assert_eq!(verdict(&text, 50_000), OUT_OF_STEPS, "{text}");
    }
}

#[test]
fn definitions_that_double_their_work_end() {
    let doubling = |body: &str| {
        let level = |n: usize| format!("(define (d{} ?x) {})", n + 1, body.replace('@', &format!("d{n}")));
        format!("(define (d0 ?x) ?x) {} {}", lines(28, level), ban("(= (d28 (at ?a 0)) -1)"))
    };
    assert_eq!(verdict(&doubling("(+ (@ ?x) (@ ?x))"), 1), PERMITTED);
    assert_eq!(verdict(&doubling("(+ (@ (+ ?x ?x)) (@ (+ ?x ?x 1)))"), 1), OUT_OF_STEPS);
    // A list of 2^28 items, which is built in few steps since its halves are shared.
    assert_eq!(verdict(&doubling("(list (@ ?x) (@ ?x))").replace("-1", "?b"), 1), OUT_OF_STEPS);
}

#[test]
fn a_long_chain_of_definitions_is_refused_in_either_order() {
    for (own, used) in [(1, 0), (0, 1)] {
        let chain = lines(5_000, |n| format!("(define (d{}) (+ (d{}) 1))", n + own, n + used));
        let text = format!("(define (d{}) 0) {chain}", used * 5_000);
        assert!(errors(&rules(&text)).contains(&"too-deep"));
    }
}

#[test]
fn define_stays_a_predicate_where_the_rules_have_introduced_it() {
    let own = "(define term \"its meaning\") (define (most) 1) (isa define Predicate)";
    assert_eq!(verdict(&format!("{own} (permittedToDo-WRT Work * act)"), 1), PERMITTED);
    assert_eq!(errors(&rules(&format!("{own} {}", ban("(> (most) 0)")))), ["unknown-function"]);
}
