//! The words for each form and operator.

use meld_author::{Glossary, Wording};
use meld_compile::program::Operator;
use meld_compile::{FORMS, RuleBase, compile};

use crate::compiled;

const AROUND: &str = "(genls intern nurse) (actionParameter pay amount Number)
    (define (big ?n) (> ?n 9)) (define (twice ?n) (* ?n 2))";

/// `form`, and after each `=>` what it says.
const TOP_LEVEL: &str = r#"
(permittedToDo-WRT Care nurse read) => An agent acting as “nurse” (or anything under it) may do “read”
(forbiddenToDo-WRT Care * (pay 5)) => Any agent must not do “pay” when the argument “amount” is 5
(oughtToDo-WRT Care kim *) => An agent acting as “kim” must do any action
(permittedToDo ?who (edit (profile ?who))) => Any agent may do “edit” when all of these hold: (the first argument is a list; the first item of the first argument is “profile”; the second item of the first argument is the agent's name)
(forbiddenToDo * (move ?a ?a)) => Any agent must not do “move” when the second argument is the first argument
(oughtToDo * (glob "log_*")) => Any agent must do any action whose name fits the pattern “log_*”
(permittedToBe (read * (glob "docs/**"))) => Any agent may do “read” when the second argument fits the pattern “docs/**”
(forbiddenToBe (* nurse)) => Any agent must not do any action when the first argument is “nurse” (or anything under it)
(oughtToBe rest) => Any agent must do “rest”
(testimony-optional kim open Top monday) => An agent acting as “kim” may do “open”
(testimony-forbidden * open Rain monday) => Any agent must not do “open” when the situation (the context's “ddic_context”) is “Rain”
(testimony-obligatory * open Top monday) => Any agent must do “open”
(belief-optional * open Top monday) => Any agent may do “open”
(belief-forbidden * open Top monday) => Any agent must not do “open”
(belief-obligatory * open Top monday) => Any agent must do “open”
(requireApproval * (pay ?n) :when (> ?n 100)) => A person must approve first when any agent does “pay” and the argument “amount” is more than 100
(limitRate * pay :max 20 :per 3600) => The number of calls is limited to 20 in any period of 1 hour, for each agent, when any agent does “pay”
(limitBudget * (pay ?n) :max 50 :cost ?n :key (session)) => The total of the argument “amount” is limited to 50 for all time, for each value of the session's id and across all agents, when any agent does “pay”
(screenContent * pay :pii (iban card)) => A call whose arguments hold an IBAN or a payment card's number is denied when any agent does “pay”
(styleGate * say :profile "style.md" :mode warn) => A long text that is far from the style profile “style.md” gets a warning when any agent does “say”
(define (small ?n) (not (big ?n))) => The test “small” holds for ‹n› when the test “big” does not hold for ‹n›
(define (fee) (twice 3)) => The value “fee” is (the value “twice” for 3)
(isa a b) => “a” is under “b”
(genls a b) => “a” is under “b”
(genlPreds a b) => “a” is under “b”
(narrowerThan a b) => “a” is under “b”
(behavior-subsumes a b) => “a” is under “b”
(context-subsumes a b) => “a” is under “b”
(broaderThan a b) => “b” is under “a”
(behavior-intersects a b c) => “c” is under both “a” and “b”
(context-intersects a b c) => “c” is under both “a” and “b”
(actionParameter send to Address) => “send” (or anything under it) takes as its next argument “to”, of the type “Address”
(requiredContext pay ticket) => “pay” (or anything under it) cannot be permitted without the context's “ticket”
(codePrevalence Law Care) => The codes rank in this order, the highest first, and above all others: “Law”, “Care”
(before monday tuesday) => The time “monday” comes before “tuesday”
(obligateSequence test ship) => In a plan, each step of “ship” must come after a step of “test”
(obligate-sequence test ship) => In a plan, each step of “ship” must come after a step of “test”
(forbidAggregate ship 1) => In a plan, the number of steps of “ship” is limited to 1
(forbid-aggregate ship 2) => In a plan, the number of steps of “ship” is limited to 2
(obligateWithin ship 600) => In a plan that has steps of “ship”, the first of them must start within 10 minutes
(obligate-within ship immediate) => In a plan that has steps of “ship”, the first of them must be the plan's first step
(requirePrecondition ship (tests passed)) => In a plan, the state's “tests” must be “passed” at each step of “ship”
(require-precondition ship green) => In a plan, the state's “green” must be “true” at each step of “ship”
"#;

/// A test, what it says, and what its `not` says. `A` and `B` stand for two entries of the context.
const TESTS: &str = r#"
(= A B) => A is B => A is not B
(!= A B) => A is not B => A is B
(< A B) => A is less than B => A is at least B
(<= A B) => A is at most B => A is more than B
(> A B) => A is more than B => A is at most B
(>= A B) => A is at least B => A is less than B
(in A (list x 2)) => A is in the list [“x”, 2] => A is not in the list [“x”, 2]
(under A nurse) => A is “nurse” (or anything under it) => A is not “nurse” (or anything under it)
(= A nurse) => A is “nurse” => A is not “nurse”
(present A) => A is present => A is absent
(matches A "^x") => A has a match for the regular expression “^x” => A has no match for the regular expression “^x”
(matches A (glob "x*")) => A fits the pattern “x*” => A does not fit the pattern “x*”
(mentions A (list x y)) => A mentions any of the list [“x”, “y”] => A does not mention any of the list [“x”, “y”]
(in-network A "10.0.0.0/8") => A is an address within the network “10.0.0.0/8” => A is an address outside the network “10.0.0.0/8”
(and (present A) (present B)) => all of these hold: (A is present; B is present) => not all of these hold: (A is present; B is present)
(or (present A) (not (present B))) => at least one of these holds: (A is present; B is absent) => none of these holds: (A is present; B is absent)
(some (?x A ?y B) (= ?x ?y)) => for at least one ‹x› in A and ‹y› in B, taken side by side, the following holds: (‹x› is ‹y›) => for no ‹x› in A and ‹y› in B, taken side by side, the following holds: (‹x› is ‹y›)
(every (?x A) (big ?x)) => for every ‹x› in A, the following holds: (the test “big” holds for ‹x›) => not for every ‹x› in A, the following holds: (the test “big” holds for ‹x›)
(called login) => this session has an earlier call of “login” that succeeded => this session has no earlier call of “login” that succeeded
(called (pay 5) :within 60 :since edit :status any) => this session has an earlier call of “pay”, however it ended, where the following holds: (its argument “amount” is 5; it began at most 1 minute ago; after it came no call of “edit” that succeeded) => this session has no earlier call of “pay”, however it ended, where the following holds: (its argument “amount” is 5; it began at most 1 minute ago; after it came no call of “edit” that succeeded)
"#;

const VALUES: &str = r#"
(field A x.y) => the “x.y” of A
(count A) => the number of items in A
(at A x 0 -1) => the last item of the first item of the entry “x” of A
(keys A) => the keys of A
(+ A (- B 1)) => (A plus (B minus 1))
(* A 2) => (A times 2)
(min A 1 2) => (the least of A, 1 and 2)
(max A 1) => (the greatest of A and 1)
(sum (each (?x A) ?x :where (> ?x 0))) => the sum of (the list of ‹x› for each ‹x› in A where ‹x› is more than 0)
(length (lower A)) => the number of characters in the lower-case spelling of A
(seconds A) => (the moment of A, in seconds since 1970)
(if (present A) 1 2) => (if A is present, then 1, otherwise 2)
(now) => (the present moment, in seconds since 1970)
(session) => the session's id
(lookup orders (arg amount)) => (the record in “orders” for the argument “amount”)
(calls pay :args ((amount A)) :status (ok unknown)) => (the list, oldest first, of each earlier call in this session of “pay” that is known to have succeeded or has no known end, where the following holds: (its argument “amount” is A))
"#;

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.trim().lines().map(|line| line.split(" => ").collect())
}

fn word(form: &str) -> Wording {
    let rules = RuleBase::from_texts([("around.meld", AROUND), ("form.meld", form)]);
    let (glossary, bundle) =
        compiled(&rules).unwrap_or_else(|| panic!("{form}: {:?}", compile(&rules).diagnostics));
    glossary.word(form, &bundle).unwrap()
}

fn condition(test: &str) -> String {
    let test = test.replace('A', "(context a)").replace('B', "(context b)");
    let english = word(&format!("(permittedToDo * pay :when {test})")).english.to_string();
    let english = english.strip_prefix("Any agent may do “pay” when ").unwrap();
    english.replace("the context's “a”", "A").replace("the context's “b”", "B")
}

#[test]
fn each_form_has_its_words() {
    for row in rows(TOP_LEVEL) {
        assert_eq!(word(row[0]).english.to_string(), row[1]);
    }
    let silent = ["expect", "scenario", "case", "aegis-schema-version"];
    for form in FORMS.iter().filter(|form| !form.has_no_effect() && !silent.contains(&form.name)) {
        assert!(TOP_LEVEL.contains(&format!("\n({} ", form.name)), "{}", form.name);
    }
}

#[test]
fn each_operator_has_its_words() {
    for row in rows(TESTS) {
        assert_eq!(condition(row[0]), row[1]);
        assert_eq!(condition(&format!("(not {})", row[0])), row[2]);
    }
    for row in rows(VALUES) {
        assert_eq!(condition(&format!("(= B {})", row[0])), format!("B is {}", row[1]));
    }
    for name in Operator::ALL.iter().map(|operator| operator.definition().name) {
        let is_in =
            |table: &str| table.contains(&format!("({name} ")) || table.contains(&format!("({name})"));
        assert!(is_in(TESTS) || is_in(VALUES), "{name}");
    }
}

#[test]
fn the_options_are_worded_and_a_rules_own_text_cannot_pose_as_ours() {
    let rules = r#"(permittedToDo-WRT Care nurse (pay ?n) :id b :overrides a :because ("x” and “y " ?n))
        (forbiddenToDo-WRT Care * pay :id a)"#;
    assert_eq!(
        word(rules).to_string(),
        "An agent acting as “nurse” (or anything under it) may do “pay”. \
         The reason given is “x”” and “y ” + the argument “amount”. \
         It belongs to the code “Care”, so other rules can overrule it. It is called “b”. \
         It wins against the rule called “a”. Under “nurse”: “intern”."
    );
}

#[test]
fn a_bundle_alone_says_what_it_lacks() {
    let rule = "(permittedToDo nurse (pay ?n) :when (big ?n))";
    let (_, bundle) =
        compiled(&RuleBase::from_texts([("around.meld", AROUND), ("rule.meld", rule)])).unwrap();
    let wording = Glossary::default().word(&bundle.norms()[0].to_string(), &bundle).unwrap();
    assert!(!wording.is_whole);
    assert!(wording.to_string().contains("the test “big” holds for the first argument"), "{wording}");
    assert!(wording.to_string().contains("The definition of “big” is only in the rule files."), "{wording}");
}
