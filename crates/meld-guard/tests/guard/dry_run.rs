//! Asking what would become of a call.

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, Call, Judgement};

use crate::{Bench, act};

fn ask(bench: &mut Bench, request: &Request<'_>) -> Judgement {
    let judgement = bench.guard.dry_run(Call::new(&bench.rules, request), bench.now);
    assert!(judgement.dry_run && judgement.record.is_none(), "{judgement:?}");
    judgement
}

#[test]
fn it_counts_nothing_and_pauses_nobody() {
    let mut bench = Bench::new("(limitBudget * act :max 10)");
    let (small, large) = (act().context("cost", 6), act().context("cost", 11));
    assert_eq!([&small, &small, &large].map(|call| ask(&mut bench, call).outcome), [Allow, Allow, Deny]);
    assert!(bench.records().is_empty());

    // No record number has been drawn either: the rules take the first.
    let allowed = bench.judge(&small);
    assert_eq!((allowed.outcome, allowed.record), (Allow, Some(2)));
    let denied = ask(&mut bench, &small);
    assert!(denied.to_string().starts_with("MELD would deny this call.\n- the call would pass"), "{denied}");
    assert_eq!(bench.outcome(&act().context("cost", 4)), Allow);
}

#[test]
fn it_files_no_approval_and_uses_none() {
    let mut bench = Bench::new("(requireApproval * act)");
    let asked = ask(&mut bench, &act());
    assert_eq!((asked.outcome, asked.approval), (Hold, None));
    assert!(bench.approvals().is_empty());

    let id = bench.judge(&act()).approval.unwrap();
    assert_eq!(id, "2");
    assert_eq!(ask(&mut bench, &act()).approval.as_ref(), Some(&id));
    bench.guard.store().answer(&id, Answer::Approve, "ann", None, bench.now).unwrap();
    assert_eq!([(); 2].map(|()| ask(&mut bench, &act()).outcome), [Allow, Allow]);
    assert_eq!([(); 2].map(|()| bench.outcome(&act())), [Allow, Hold]);
}

#[test]
fn it_reads_a_session_and_does_not_join_it() {
    let mut bench = Bench::new("(forbiddenToDo * act :when (called act :status any))");
    let call = act().session("one");
    assert_eq!([(); 2].map(|()| ask(&mut bench, &call).outcome), [Allow, Allow]);
    assert_eq!(bench.outcome(&call), Allow);
    assert_eq!(ask(&mut bench, &call).outcome, Deny);
    assert_eq!(ask(&mut bench, &act().session("two")).outcome, Allow);
}
