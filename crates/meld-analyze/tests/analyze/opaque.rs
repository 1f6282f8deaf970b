//! Conditions that the analysis does not see through: history, records, loops and definitions.

use meld_compile::compile;

use crate::{layered, with_rules};

const BASE: &str =
    "(permittedToDo-WRT A * *) (isa pay ActionType) (genls edit change) (genls payroll secret)";

/// Whether the diff finds anything at all, and whether it fails the gate.
fn judge(old: &str, new: &str) -> (bool, bool) {
    let [old, new] = [old, new].map(|text| layered(&format!("{BASE}\n{text}")));
    with_rules(&old, |old, _| {
        with_rules(&new, |new, _| {
            let diff = old.diff(new);
            (diff.changes.len() + diff.weakened.len() + diff.uncertainties.len() > 0, diff.may_widen())
        })
    })
}

fn codes(text: &str) -> Vec<&'static str> {
    with_rules(&layered(text), |rules, _| {
        rules.findings().iter().map(|found| found.diagnostic.code).collect()
    })
}

#[test]
fn no_edit_of_an_opaque_condition_passes_the_gate() {
    let tests = [
        "(called read)",
        "(called write)",
        "(called (read a))",
        "(called (read b))",
        "(called (read (b)))",
        "(called (read 1))",
        "(called (read 2))",
        "(called (read (glob \"a/*\")))",
        "(called (read (glob \"b/*\")))",
        "(called (glob \"r*\"))",
        "(called read :args ((file a)))",
        "(called read :args ((file b)))",
        "(called read :args ((path a)))",
        "(called read :status any)",
        "(called read :status ok)",
        "(called read :within 60)",
        "(called read :within 61)",
        "(called read :since write)",
        "(called read :since (write a))",
        "(> (count (calls read)) 0)",
        "(> (count (calls write)) 0)",
        "(present (lookup orders a))",
        "(present (lookup users a))",
        "(> (now) 5)",
        "(> (now) 6)",
        "(= (session) a)",
    ];
    let forms = [
        "(forbiddenToDo * * :when TEST)",
        "(define (inner) TEST) (define (outer) (not (inner))) (forbiddenToDo * pay :when (outer))",
        "(requireApproval * * :when TEST)",
        "(limitRate * pay :max 1 :per 60 :key (shared)) (define (shared) (if TEST a b))",
        "(limitBudget * pay :max 1 :cost (price)) (define (price) (if TEST 1 0))",
    ];
    for form in forms {
        for pair in tests.windows(2) {
            let [old, new] = [0, 1].map(|side| form.replace("TEST", pair[side]));
            assert_eq!(judge(&old, &new), (true, true), "{old} becomes {new}");
            assert_eq!(judge(&old, &old), (false, false), "{old}");
        }
    }
    let compared = |action: &str| format!("(forbiddenToDo * (pay ?a ?b) :when (called {action}))");
    for new in ["(read ?b)", "(read * ?a)", "(read (?a))"] {
        assert_eq!(judge(&compared("(read ?a)"), &compared(new)), (true, true), "{new}");
    }
}

#[test]
fn the_order_of_forms_and_the_names_of_variables_and_definitions_do_not_count() {
    let forms = [
        "(define (seen ?x) (called (read ?x secret) :since change))",
        "(define (owner) (field (lookup orders (arg id)) user))",
        "(forbiddenToDo * (pay ?x) :when (seen ?x))",
        "(forbiddenToDo * ship :when (some (?c (calls (login (glob \"a*\") 5))) (!= (field ?c result) (owner))))",
        "(limitRate * pay :max 1 :per 60 :key (owner) :when (called ship))",
    ];
    let reversed: Vec<&str> = forms.into_iter().rev().collect();
    let new = reversed.join("\n").replace("seen", "was-read").replace("?c", "?call");
    assert_eq!(judge(&forms.join("\n"), &new), (false, false));
}

#[test]
fn a_definition_with_the_body_of_another_is_not_the_same_condition() {
    let rules = |used: &str| {
        format!(
            "(define (a) (called x)) (define (b) (called x)) (forbiddenToDo-WRT A * pay :when (a))
             (permittedToDo-WRT A * (pay 1) :when ({used}))"
        )
    };
    assert_eq!(judge(&rules("b"), &rules("a")), (true, true));
}

#[test]
fn a_vocabulary_that_bears_only_on_earlier_calls_counts() {
    let cases = [
        ("(not (called test))", "(genls lint test)"),
        ("(not (called test :since change))", "(genls rename edit)"),
        ("(not (called (open (secret))))", "(genls menu secret)"),
        ("(called (open a))", "(actionParameter open file Path)"),
        ("(called change :args ((file a)))", "(actionParameter edit file Text)"),
        ("(some (?c (calls *)) (= (field ?c args.file) a))", "(actionParameter open file Text)"),
        ("(some (?c (calls open)) (under (field ?c agent) staff))", "(isa kim staff)"),
        ("(under (lookup a b) (lookup a c))", "(isa kim staff)"),
    ];
    for (test, vocabulary) in cases {
        for form in ["(forbiddenToDo * pay :when TEST)", "(limitBudget * pay :max 1 :cost (if TEST 1 0))"] {
            let rule = form.replace("TEST", test);
            let more = format!("{rule} {vocabulary}");
            assert_eq!([judge(&rule, &more), judge(&more, &rule)], [(true, true); 2], "{more}");
        }
    }
    let keyed = |kind: &str| {
        format!("(actionParameter open file {kind}) (limitRate * (open ?f) :max 1 :per 9 :key ?f)")
    };
    assert_eq!(judge(&keyed("Path"), &keyed("Text")), (true, true));
}

#[test]
fn only_an_edit_that_meets_an_opaque_condition_is_in_doubt() {
    let rule = "(forbiddenToDo * pay :when (called read))";
    assert_eq!(judge(rule, &format!("{rule} (isa kim staff)")), (false, false));
    let with_ban =
        |action: &str, most: u32| format!("{rule} (forbiddenToDo * ({action} ?x) :when (> ?x {most}))");
    assert_eq!(judge(&with_ban("ship", 6), &with_ban("ship", 5)), (true, false));
    assert_eq!(judge("", rule), (true, false));
    // Without a history, each side leaves every request undecidable.
    let hidden = "(forbiddenToDo * * :when (called read)) (forbiddenToDo * pay :when (not (called login)))";
    assert_eq!(judge(hidden, "(forbiddenToDo * * :when (called read))"), (true, true));
}

#[test]
fn check_says_where_an_opaque_condition_may_hide_a_tie() {
    let pair = |allowed: &str, banned: &str| {
        codes(&format!(
            "(permittedToDo-WRT A * (pay ?x) {allowed})\n(forbiddenToDo-WRT B * (pay ?x) {banned})"
        ))
    };
    assert_eq!(pair("", ":when (called pay)"), ["possible-conflict"]);
    assert_eq!(pair(":when (> ?x 5)", ":when (= (+ ?x 1) 77)"), ["possible-conflict"]);
    assert_eq!(pair("", ":when (> (+ ?x 1) 0)"), ["unresolved-conflict"]);
    assert_eq!(pair("", ") (forbiddenToDo * pay :when (called pay)"), ["possible-conflict"]);
    for (allowed, banned) in [
        (":when (called login)", ":when (not (called login))"),
        (":when (<= (now) ?x)", ":when (> (now) ?x)"),
        (":when (< ?x 3)", ":when (and (> ?x 5) (called (pay ?x)))"),
        ("", ":when (called pay)) (codePrevalence B A"),
        ("", ":when (called pay) ; allow: possible-conflict\n"),
    ] {
        assert!(pair(allowed, banned).is_empty(), "{allowed} {banned}");
    }
}

#[test]
fn a_norm_is_idle_only_under_the_very_same_query() {
    let beaten = |test: &str| {
        codes(&format!("(forbiddenToDo * pay :when (called a)) (permittedToDo-WRT A * pay :when {test})"))
    };
    let doubled = |test: &str| {
        codes(&format!("(forbiddenToDo * pay :when (called a)) (forbiddenToDo * pay :when {test})"))
    };
    assert_eq!((beaten("(called a)"), doubled("(called a)")), (vec!["never-wins"], vec!["duplicate-norm"]));
    for test in ["(called b)", "(called a :status any)", "(called a :within 5)", "(called a :since b)"] {
        assert!(beaten(test).is_empty() && doubled(test).is_empty(), "{test}");
    }
}

#[test]
fn scenarios_count_for_coverage_and_the_graph_joins_opaque_norms() {
    let rule_base = layered(
        "(permittedToDo-WRT A * pay)
         (forbiddenToDo * pay :when (called read))
         (forbiddenToDo * pay :when (called write))
         (scenario \"read\" (given bot read) (expect forbidden bot pay))",
    );
    with_rules(&rule_base, |rules, _| {
        let idle = rules.unexercised(&compile(&rule_base).expectations);
        assert_eq!(idle.iter().map(|norm| norm.line()).collect::<Vec<_>>(), [3]);
        assert_eq!(rules.graph().matches("defeats by moral_axiom").count(), 2);
    });
}
