//! Holding calls for a person.

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, ErrorKind, Event};

use crate::{Bench, act};

const HELD: &str = "(requireApproval * act)";

fn answer(bench: &mut Bench, request: &Request<'_>, answer: Answer) -> String {
    let id = bench.judge(request).approval.unwrap();
    bench.guard.store().answer(&id, answer, "kim", Some("Seen."), bench.now).unwrap();
    id
}

#[test]
fn undecidable_is_held_once_and_forbidden_never() {
    let mut bench = Bench::new("(forbiddenToDo * ban) (requireApproval * ban)");
    let unknown = Request::new("bot", "unknown");
    let [first, second] = [(); 2].map(|()| bench.judge(&unknown));
    assert_eq!((first.outcome, &first.approval), (Hold, &second.approval));
    for refused in [Request::new("bot", "ban"), act().arg(1).named("mixed", 2)] {
        let judgement = bench.judge(&refused);
        assert_eq!((judgement.outcome, judgement.approval), (Deny, None));
    }
    assert_eq!(bench.approvals().len(), 1);
}

#[test]
fn an_approval_is_used_once_and_only_by_the_whole_same_request() {
    let mut bench = Bench::new(HELD);
    let request = || act().named("a", 1).named("b", "x");
    let id = answer(&mut bench, &request(), Answer::Approve);
    let others = [
        act().named("a", 1).named("b", "y"),
        act().named("a", "1").named("b", "x"),
        request().role("admin"),
        request().context("night", true),
        Request::new("other", "act").named("a", 1).named("b", "x"),
    ];
    assert_eq!(others.map(|other| bench.outcome(&other)), [Hold; 5]);
    assert_eq!(bench.outcome(&act().named("b", "x").named("a", 1)), Allow);
    assert_eq!(bench.outcome(&request()), Hold);
    let again = bench.guard.store().answer(&id, Answer::Approve, "kim", None, bench.now);
    assert_eq!(again.unwrap_err().kind(), ErrorKind::Settled);
    let approved = bench.records().into_iter().find(|record| record.event == Event::Approved).unwrap();
    assert_eq!((approved.by.as_deref(), approved.because.as_deref()), (Some("kim"), Some("Seen.")));
}

#[test]
fn an_approval_ends_with_its_time_and_with_its_rules() {
    let mut bench = Bench::new(HELD);
    answer(&mut bench, &act(), Answer::Approve);
    bench.pass(86_400.0);
    assert_eq!(bench.outcome(&act()), Hold);
    answer(&mut bench, &act(), Answer::Approve);
    bench.edit(&format!("{HELD} (forbiddenToDo * other)"));
    assert_eq!(bench.outcome(&act()), Hold);
}

#[test]
fn an_approval_waives_no_other_check() {
    let mut bench = Bench::new(&format!("{HELD} (limitRate * act :max 1 :per 60)"));
    [1, 2].into_iter().for_each(|number| _ = answer(&mut bench, &act().arg(number), Answer::Approve));
    assert_eq!([1, 2].map(|number| bench.outcome(&act().arg(number))), [Allow, Deny]);
    bench.pass(60.0);
    assert_eq!(bench.outcome(&act().arg(2)), Allow);
}

#[test]
fn a_refusal_is_given_to_the_caller_with_its_reason() {
    let mut bench = Bench::new(HELD);
    answer(&mut bench, &act(), Answer::Deny);
    let judgement = bench.judge(&act());
    assert!(judgement.outcome == Deny && judgement.to_string().contains("Seen."), "{judgement}");
}

#[test]
fn an_approval_quotes_the_norms_behind_it() {
    let mut bench = Bench::new(HELD);
    assert_eq!(bench.outcome(&act()), Hold);
    let norms = bench.approvals().remove(0).norms;
    assert_eq!(
        norms.iter().map(|norm| (&*norm.rule, &*norm.source)).collect::<Vec<_>>(),
        [("rules.meld:1", "(permittedToDo-WRT Work * act)"), ("rules.meld:2", HELD)]
    );
}

#[test]
fn leaving_required_context_out_does_not_make_a_ban_approvable() {
    let mut bench = Bench::new("(requiredContext act ticket) (forbiddenToDo * (act vault))");
    assert_eq!([bench.outcome(&act().arg("vault")), bench.outcome(&act().arg("desk"))], [Deny, Hold]);
}

#[test]
fn an_approver_sees_every_ban_in_doubt() {
    let mut bench = Bench::new(
        "(forbiddenToDo * (act ?size) :when (> ?size 10) :because \"Too large.\")
         (forbiddenToDo * (act ?size) :when (< ?size 0) :because \"Negative.\")",
    );
    assert_eq!(bench.outcome(&act()), Hold);
    let shown = serde_json::to_string(&bench.approvals()).unwrap();
    assert!(shown.contains("Too large.") && shown.contains("Negative."), "{shown}");
}

#[test]
fn a_clock_that_is_set_back_revives_no_approval() {
    let mut bench = Bench::new(HELD);
    let start = bench.now;
    answer(&mut bench, &act(), Answer::Approve);
    bench.pass(2.0 * 86_400.0);
    assert_eq!(bench.outcome(&Request::new("bot", "other")), Hold);
    bench.now = start;
    assert_eq!(bench.outcome(&act()), Hold);
}
