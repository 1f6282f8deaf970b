//! What one call can leave in the store.

use std::ops::ControlFlow;

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Ask, Deny, Hold};
use meld_guard::{Answer, Approval, Call, Filter};

use crate::{Bench, act};

#[test]
fn a_record_stays_small_wherever_the_call_is_large() {
    let mut bench = Bench::new("(permittedToDo * ping) (limitRate * ping :max 9 :per 60)");
    let large = "x".repeat(100_000);
    let many_roles = (0..10_000).fold(act(), |request, number| request.role(format!("role{number}")));
    let requests = [
        Request::new(&large, "act"),
        Request::new(&large, "ping"),
        act().role(&large),
        many_roles,
        Request::new("bot", &large),
    ];
    assert_eq!(requests.each_ref().map(|request| bench.outcome(request)), [Allow, Deny, Allow, Allow, Deny]);
    let _ = bench.guard.refuse(&requests[0], &large, bench.now);
    let mut call = Call::with_effects(&bench.rules, &act());
    (0..100).for_each(|_| call.effect(&(0..10).fold(act(), |request, _| request.arg(&large[..1_000]))));
    assert!(bench.guard.judge(call, bench.now).is_allowed());
    for record in bench.records() {
        let size = serde_json::to_string(&record).unwrap().len();
        assert!(size < 24 << 10, "record {} has {size} bytes", record.number);
    }
    assert_eq!(bench.place.sql("SELECT count(*) FROM @usage"), Some(0));
    let filter: Filter = serde_json::from_value(serde_json::json!({ "agent": large })).unwrap();
    assert_eq!(bench.guard.store().search(&filter).unwrap().records.len(), 3);
}

#[test]
fn a_call_that_takes_too_many_steps_is_denied_and_not_held() {
    let mut bench = Bench::new("(forbiddenToDo * (act ?a) :when (some (?x ?a) (some (?y ?a) (< ?x ?y))))");
    assert_eq!(bench.outcome(&act().arg(vec![0; 10])), Allow);
    assert_eq!(bench.outcome(&act().arg(vec![0; 2_000])), Deny);
    assert!(bench.approvals().is_empty());
}

#[test]
fn a_hold_is_whole_or_the_call_is_denied() {
    let mut bench = Bench::new("(requireApproval * act)");
    let (fitting, large) = ("x".repeat(65_000), "x".repeat(66_000));
    assert_eq!(bench.outcome(&act().arg(&fitting)), Hold);
    assert!(bench.approvals()[0].request.get().contains(&fitting));
    let denied = bench.judge(&act().arg(&large));
    assert_eq!((denied.outcome, &*denied.findings[0].cause), (Deny, "hold_limit"));
    // The host shows its user the call itself.
    assert_eq!(
        bench.guard.judge(Call::new(&bench.rules, &act().arg(&large)).host_asks(true), bench.now).outcome,
        Ask
    );

    for (count, outcome) in [(100, Hold), (5_000, Deny)] {
        let mut call = Call::with_effects(&bench.rules, &Request::new("bot", "shell"));
        (0..count).for_each(|number| call.effect(&act().arg(number)));
        assert_eq!(bench.guard.judge(call, bench.now).outcome, outcome);
    }
    assert_eq!(bench.approvals().iter().map(|approval| approval.effects.len()).collect::<Vec<_>>(), [100, 0]);
}

#[test]
fn an_agent_can_have_only_so_many_calls_waiting() {
    let mut bench = Bench::new("(requireApproval * act)");
    (0..1_000).for_each(|number| assert_eq!(bench.outcome(&act().arg(number)), Hold));
    let requests = [act().arg("more"), act().arg(7), Request::new("other", "act")];
    assert_eq!(requests.map(|request| bench.outcome(&request)), [Deny, Hold, Hold]);
    bench.guard.store().answer("2", Answer::Deny, "kim", None, bench.now).unwrap();
    assert_eq!(["more", "still more"].map(|text| bench.outcome(&act().arg(text))), [Hold, Deny]);
    bench.pass(86_400.0);
    assert_eq!(bench.outcome(&act().arg("still more")), Hold);
}

#[test]
fn listing_the_queue_reads_no_hold_that_is_over() {
    let mut bench = Bench::new("(requireApproval * act)");
    assert_eq!(bench.outcome(&act().arg("expired")), Hold);
    bench.pass(86_400.0);
    let ids = [1, 2, 3].map(|number| bench.judge(&act().arg(number)).approval.unwrap());
    bench.guard.store().answer(&ids[1], Answer::Deny, "kim", None, bench.now).unwrap();
    // Reading either of these is now an error.
    let (table, condition) = bench.place.approvals();
    bench.place.sql(&format!(
        "UPDATE {table} SET body = replace(body, 'seconds', 'gone') WHERE {condition} AND number IN (2, 4)"
    ));
    for (before, wanted) in [(u64::MAX, &["5", "3"][..]), (5, &["3"])] {
        let mut listed = Vec::new();
        let note = |approval: Approval| {
            listed.push(approval.id);
            ControlFlow::Continue(())
        };
        bench.guard.store().approvals_before(before, true, bench.now, note).unwrap();
        assert_eq!(listed, wanted);
    }
    assert!(bench.guard.store().approvals(bench.now, |_| ControlFlow::Continue(())).is_err());
}
