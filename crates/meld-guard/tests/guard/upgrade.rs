//! Stores that version 0.1.0 wrote.

use std::sync::Barrier;
use std::time::{Duration, SystemTime};

use ddic_engine::{Bundle, Request};
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Call, Filter, Guard, Head, Outcome};

use crate::place::Place;
use crate::{Bench, act};

/// It holds an approved call of `(act 1)` and a denied one of `(act 2)`.
const STORE: &[u8] = include_bytes!("../../../../corpus/stores/schema-1.db");
const WRITTEN: Duration = Duration::from_secs(1_798_580_220);
const RULES_THEN: &str = "(requireApproval * act)";

fn upgraded(rules: &str) -> Bench {
    let place = Place::sqlite();
    std::fs::write(place.file(), STORE).unwrap();
    let mut bench = Bench::at(place, rules);
    bench.now = SystemTime::UNIX_EPOCH + WRITTEN + Duration::from_secs(60);
    bench
}

/// Makes the call as the service did.
fn as_served(rules: &Bundle, argument: i64) -> Call<'_> {
    let body = format!(r#"{{"action":"act","agent":"bot","args":[{argument}]}}"#);
    Call::new(rules, &act().arg(argument)).bind(body)
}

fn call(bench: &mut Bench, argument: i64) -> Outcome {
    bench.guard.judge(as_served(&bench.rules, argument), bench.now).outcome
}

#[test]
fn its_answers_stand_under_the_same_sources() {
    let mut bench = upgraded(RULES_THEN);
    assert_eq!([2, 1, 1, 3].map(|argument| call(&mut bench, argument)), [Deny, Allow, Hold, Hold]);
}

#[test]
fn its_approval_does_not_cover_a_hold_that_the_person_never_saw() {
    let mut bench = upgraded(&format!("{RULES_THEN}\n(requireApproval bot (act 1))"));
    assert_eq!([1, 2].map(|argument| call(&mut bench, argument)), [Hold, Deny]);
}

#[test]
fn its_approval_is_void_once_the_rules_change_after_the_upgrade() {
    let mut bench = upgraded(RULES_THEN);
    assert_eq!(call(&mut bench, 3), Hold);
    bench.edit(&format!("{RULES_THEN}\n(forbiddenToDo * other)"));
    assert_eq!(call(&mut bench, 1), Hold);
}

#[test]
fn its_denial_outlasts_edits_after_the_upgrade() {
    let mut bench = upgraded(RULES_THEN);
    assert_eq!(call(&mut bench, 3), Hold);
    for other in ["one", "two"] {
        bench.edit(&format!("{RULES_THEN}\n(forbiddenToDo * {other})"));
        assert_eq!([2, 3].map(|argument| call(&mut bench, argument)), [Deny, Hold]);
    }
}

/// The calls of `bot` for 1 to 4 are approved, denied, waiting and used. `eager` has made two calls, and `spender` is
/// paused at 9.5.
fn with_counts() -> (Bench, Head) {
    let place = Place::new();
    let head = if place.is_postgres() {
        place.psql(include_str!("../../../../corpus/stores/schema-1-counts.sql"));
        "14:2e5a96c5c764e3a0ba10ff2faf8c10d1142e3c516d5f40edd1c86478bae329d5"
    } else {
        std::fs::write(place.file(), include_bytes!("../../../../corpus/stores/schema-1-counts.db")).unwrap();
        "14:25182d737515ec213e52b28000d5879101dae713973b4bb3904024fe6c0234f8"
    };
    let rules = "(requireApproval bot act)\n(limitRate eager act :max 3 :per 3600)\n(limitBudget * (act ?cost) :max 10 :cost ?cost)";
    let mut bench = Bench::at(place, rules);
    bench.now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_607_480);
    (bench, head.parse().unwrap())
}

#[test]
fn its_chain_holds_and_counts_are_all_kept() {
    let (mut bench, head) = with_counts();
    let verified = bench.guard.store().verify(Some(&head)).unwrap();
    assert_eq!((&verified.head, verified.fault), (&head, None));
    let states: Vec<&str> = bench.approvals().iter().map(|approval| approval.state.as_str()).collect();
    assert_eq!(states, ["used", "pending", "denied", "approved"]);
    for (filter, count) in
        [(r#"{"agent": "nul\u0000é"}"#, 1), (r#"{"outcome": "hold"}"#, 4), (r#"{"action": "act"}"#, 10)]
    {
        let page = bench.guard.store().search(&serde_json::from_str::<Filter>(filter).unwrap()).unwrap();
        assert_eq!(page.records.len(), count, "{filter}");
    }

    assert_eq!([1, 1, 2, 3, 4].map(|argument| call(&mut bench, argument)), [Allow, Hold, Deny, Hold, Hold]);
    assert_eq!(bench.approvals().len(), 6);
    assert_eq!([(); 2].map(|()| bench.outcome(&Request::new("eager", "act").arg(1))), [Allow, Deny]);
    assert_eq!(bench.judge(&Request::new("spender", "act").arg(0)).findings[0].cause, "paused");
    let spending = bench.guard.store().spending(&bench.rules, bench.now).unwrap();
    let spent: Vec<(&str, &str)> = spending.iter().map(|it| (&*it.agent, &*it.spent)).collect();
    assert_eq!(spent, [("bot", "5"), ("eager", "3"), ("eager", "3"), ("nul\0é", "1"), ("spender", "9.5")]);
    let verified = bench.guard.store().verify(Some(&head)).unwrap();
    assert_eq!((verified.head.number(), verified.fault), (23, None));
}

#[test]
fn guards_that_race_to_migrate_keep_its_counts_and_its_approval_exact() {
    const GUARDS: usize = 8;
    let (mut bench, head) = with_counts();
    let (rules, now, start) = (&bench.rules, bench.now, &Barrier::new(GUARDS));
    let outcomes = std::thread::scope(|scope| {
        let racers = [(); GUARDS].map(|()| {
            let mut guard = Guard::new(bench.place.store().quick().with_given_times());
            scope.spawn(move || {
                start.wait();
                [Call::new(rules, &Request::new("eager", "act").arg(1)), as_served(rules, 1)]
                    .map(|call| guard.judge(call, now).outcome)
            })
        });
        racers.map(|racer| racer.join().unwrap())
    });
    let allowed = |call: usize| outcomes.iter().filter(|outcomes| outcomes[call] == Allow).count();
    assert_eq!([0, 1].map(allowed), [1, 1]);
    let verified = bench.guard.store().verify(Some(&head)).unwrap();
    assert_eq!(verified.fault, None);
    // The old store has 14 records, and no call may have been lost to the race.
    assert_eq!(bench.records().iter().skip(14).filter(|record| record.request.is_some()).count(), 2 * GUARDS);
}

#[test]
fn a_record_that_was_edited_before_the_migration_is_still_found() {
    for body in ["replace(body, 'deny', 'allow')", "'no record'"] {
        let (mut bench, _) = with_counts();
        bench.place.sql(&format!("UPDATE @audit SET body = {body} WHERE number = 13"));
        assert_eq!(
            bench.guard.store().verify(None).unwrap().fault.as_deref(),
            Some("record 13 has been changed")
        );
    }
}
