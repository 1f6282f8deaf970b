//! The trail.

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Call, Event};
use rusqlite::Connection;

use crate::{Bench, act, rules};

fn with_five_records() -> Bench {
    let mut bench = Bench::new("");
    (0..4).for_each(|number| assert_eq!(bench.outcome(&act().arg(number)), Allow));
    bench
}

#[test]
fn an_edited_moved_or_removed_record_is_found() {
    for (edit, fault) in [
        (
            "UPDATE audit SET body = replace(body, 'allow', 'deny') WHERE number = 3",
            "record 3 has been changed",
        ),
        ("UPDATE audit SET hash = 'x' WHERE number = 5", "record 5 has been changed"),
        ("UPDATE audit SET number = 9 WHERE number = 2", "record 2 is missing"),
        ("DELETE FROM audit WHERE number = 1", "record 1 is missing"),
        ("DELETE FROM audit WHERE number = 5", "record 5 is missing"),
        ("DELETE FROM audit", "record 1 is missing"),
    ] {
        let mut bench = with_five_records();
        assert_eq!(bench.guard.store().verify(None).unwrap().fault, None);
        Connection::open(bench.database()).unwrap().execute(edit, []).unwrap();
        assert_eq!(bench.guard.store().verify(None).unwrap().fault.as_deref(), Some(fault), "{edit}");
    }
}

#[test]
fn a_trail_that_was_written_anew_is_found_by_an_earlier_head() {
    let mut bench = with_five_records();
    let head = bench.guard.store().verify(None).unwrap().head.to_string().parse().unwrap();
    let _ = bench.judge(&act());
    assert_eq!(bench.guard.store().verify(Some(&head)).unwrap().fault, None);
    Connection::open(bench.database())
        .unwrap()
        .execute_batch("DELETE FROM audit; DELETE FROM documents")
        .unwrap();
    for _ in 0..6 {
        let _ = bench.judge(&act());
        assert!(bench.guard.store().verify(Some(&head)).unwrap().fault.is_some());
    }
}

#[test]
fn refusals_and_each_change_of_rules_are_recorded() {
    let mut bench = Bench::new("");
    let _ = [(); 2].map(|()| bench.judge(&act()));
    bench.edit("(forbiddenToDo * act)");
    let _ = bench.judge(&act());
    let records = bench.records();
    let events: Vec<Event> = records.iter().map(|record| record.event).collect();
    assert_eq!(events, [Event::Rules, Event::Call, Event::Call, Event::Rules, Event::Call]);
    assert_eq!((records[4].outcome, &records[4].rules), (Some(Deny), &Some(bench.rules.digest())));
    assert_eq!(records[4].verdict.as_ref().unwrap().norms, ["rules.meld:2"]);
}

#[test]
fn shadow_mode_records_all_and_blocks_nothing() {
    let mut bench = Bench::new("(forbiddenToDo * ban) (limitBudget * act :max 1 :cost 1)");
    bench.guard.set_shadow(true);
    for action in ["ban", "unknown", "act", "act"] {
        assert_eq!(bench.outcome(&Request::new("bot", action)), Allow);
    }
    let outcomes: Vec<_> = bench.records().iter().filter_map(|record| record.outcome).collect();
    assert_eq!(outcomes, [Deny, Hold, Allow, Deny]);
    bench.guard.set_shadow(false);
    assert_eq!(bench.outcome(&act()), Allow);
    assert!(bench.guard.store().approvals(bench.now).unwrap().is_empty());
}

#[test]
fn a_replay_shows_only_the_verdicts_that_would_change() {
    let other = rules("(permittedToDo-WRT A * act) (forbiddenToDo * (act 2))");
    let records = with_five_records().records();
    let changes: Vec<_> = records.iter().flat_map(|record| record.replay(&other)).flatten().collect();
    assert_eq!(
        changes.iter().map(|change| (change.record, &*change.after.decision)).collect::<Vec<_>>(),
        [(4, "FORBIDDEN")]
    );
}

#[test]
fn one_forbidden_effect_among_many_denies_the_call_and_is_on_record() {
    let mut bench = Bench::new("(forbiddenToDo * (act 500))");
    let mut call = Call::with_effects(&bench.rules, &Request::new("bot", "tool"));
    (0..1_000).for_each(|number| call.effect(&act().arg(number)));
    assert_eq!(bench.guard.judge(call, bench.now).outcome, Deny);
    let record = bench.records().pop().unwrap();
    assert!(record.effect_count == Some(1_000) && record.effects[0].request.get().contains("500"));
}
