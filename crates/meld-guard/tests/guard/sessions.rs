//! How sessions are stored, dropped and mended.

use std::time::Duration;

use ddic_engine::{Request, Session, Status, Value};
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{ErrorKind, Event};

use crate::history::{bench, call, refund};
use crate::place::Place;

const ONCE: &str = "(forbiddenToDo * (refund ?order) :when (called (refund ?order)))";
const SIGNED: (&str, Option<&str>) = ("kim", Some("checked"));

#[test]
fn an_idle_session_is_unknown_and_not_empty_until_it_is_reset() {
    let mut bench = bench(ONCE);
    bench.guard.set_session_lifetime(Duration::from_secs(100));
    bench.run(&refund("A"));
    assert_eq!(bench.outcome(&refund("B").session("swept")), Allow);
    bench.pass(100.0);
    assert_eq!(bench.outcome(&refund("A")), Deny);
    bench.pass(1.0);
    assert_eq!([refund("B"), call("other"), refund("B")].map(|it| bench.outcome(&it)), [Hold, Allow, Hold]);

    bench.guard.store().sweep_sessions(usize::MAX, bench.now).unwrap();
    assert_eq!(
        bench.place.sql("SELECT count(*) FROM @documents WHERE shelf IN ('session-rows', 'running')"),
        Some(0)
    );
    assert_eq!(bench.outcome(&refund("C").session("swept")), Hold);
    assert!(bench.guard.store().sessions(bench.now).unwrap().iter().all(|session| session.dropped));

    bench.guard.store().reset_session("s1", SIGNED, bench.now).unwrap();
    assert_eq!(bench.records().pop().unwrap().event, Event::SessionReset);
    assert_eq!(bench.outcome(&refund("A")), Allow);
    assert_eq!(
        bench.guard.store().reset_session("none", SIGNED, bench.now).unwrap_err().kind(),
        ErrorKind::NotFound
    );
}

#[test]
fn a_guard_notices_a_session_that_was_reset_and_has_grown_as_long_again() {
    let mut bench = bench(ONCE);
    bench.run(&refund("A"));
    let first =
        std::mem::replace(&mut bench.guard, meld_guard::Guard::new(bench.place.store().with_given_times()));
    bench.guard.store().reset_session("s1", SIGNED, bench.now).unwrap();
    bench.run(&refund("B"));
    bench.guard = first;
    assert_eq!([refund("B"), refund("A")].map(|it| bench.outcome(&it)), [Deny, Allow]);
}

#[test]
fn a_person_can_say_how_a_call_ended_even_behind_a_snapshot() {
    let mut bench = bench(ONCE);
    let record = bench.judge(&refund("A")).record.unwrap();
    for _ in 0..40 {
        bench.restart();
        bench.run(&call("other"));
    }
    assert_eq!(bench.outcome(&refund("A")), Hold);
    assert_eq!(bench.guard.store().resolve_call(record, Status::Ok, SIGNED, bench.now).unwrap(), "s1");
    assert_eq!(bench.records().pop().unwrap().resolved, Some(format!("{record}: ok")));
    assert_eq!(bench.outcome(&refund("A")), Deny);
    let again = bench.guard.store().resolve_call(record, Status::Failed, SIGNED, bench.now);
    assert_eq!(again.unwrap_err().kind(), ErrorKind::Settled);
    assert!(bench.guard.report(&bench.rules, record, Status::Failed, None, bench.now).is_err());
}

#[test]
fn a_history_with_a_row_edited_or_gone_denies() {
    for damage in ["DELETE FROM @documents", "UPDATE @documents SET body = replace(body, 'refund', 'other')"]
    {
        let mut bench = bench(ONCE);
        bench.run(&refund("A"));
        bench.place.sql(&format!("{damage} WHERE shelf = 'session-rows'"));
        bench.restart();
        let judgement = bench.judge(&refund("A"));
        assert!(judgement.outcome == Deny && judgement.to_string().contains("damaged"), "{judgement}");
    }
}

#[test]
fn a_snapshot_stays_small_and_other_rules_do_not_use_it() {
    let mut bench = bench("(forbiddenToDo * push :when (not (called test :since edit)))");
    for action in ["logIn"].into_iter().chain(["edit", "test"].repeat(50)) {
        bench.restart();
        bench.run(&call(action));
    }
    let size =
        bench.place.sql("SELECT length(body) FROM @documents WHERE body LIKE '{\"rules\"%\"running\"%'");
    assert!(size.is_some_and(|size| size < 1_000), "{size:?}");
    assert_eq!(bench.outcome(&call("push")), Allow);
    bench.edit("(forbiddenToDo * act :when (or (not (called logIn)) (!= (count (calls edit)) 50)))");
    assert_eq!(bench.outcome(&call("act")), Allow);
}

#[test]
fn a_value_that_is_too_large_to_keep_is_unknown() {
    let mut bench = bench(
        "(forbiddenToDo * send :when (some (?c (calls read)) (mentions (field ?c result) classified)))",
    );
    for (session, size, outcome) in [("small", 1 << 20, Allow), ("large", 5 << 20, Hold)] {
        let record = bench.judge(&call("read").session(session)).record.unwrap();
        bench
            .guard
            .report(&bench.rules, record, Status::Ok, Some("x".repeat(size).into()), bench.now)
            .unwrap();
        assert_eq!(bench.outcome(&call("send").session(session)), outcome);
    }
}

/// The engine's session keeps everything and has no store, so it shows what logs, snapshots and caches must not change.
#[test]
fn guards_that_come_and_go_agree_with_a_session_in_memory() {
    const RULES: &str = "(forbiddenToDo * (refund ?order) :when (called (refund ?order) :within 40))
        (forbiddenToDo * push :when (not (called test :since edit)))
        (forbiddenToDo * deploy :when (not (called push :since push :status (ok unknown))))
        (forbiddenToDo * (pay ?amount) :when (> (+ ?amount (sum (each (?c (calls pay :within 9)) (field ?c result.fee)))) 6))";
    // The first seeds start a new guard for most calls, and connecting to PostgreSQL is slow.
    for seed in if Place::new().is_postgres() { 3..4 } else { 0..4 } {
        let (mut bench, mut random) = (bench(RULES), fastrand::Rng::with_seed(seed));
        bench.guard.set_deny_undecidable(true);
        let (mut model, mut running, mut allowed) = (Session::new("s1"), Vec::new(), 0);
        for step in 0..250 {
            bench.pass(1.0);
            if random.u8(..seed as u8 * 3 + 1) == 0 {
                bench.restart();
                bench.guard.set_deny_undecidable(true);
            }
            let action =
                random.choice(["refund", "push", "deploy", "test", "test", "edit", "pay", "other"]).unwrap();
            let request = Request::new("bot", action).arg(random.i32(0..4));
            let judgement = bench.judge(&request.clone().session("s1"));
            let admitted = model.admit(&bench.rules, &request.time(1_800_000_001 + step));
            assert_eq!(judgement.is_allowed(), admitted.is_ok(), "seed {seed}, step {step}: {judgement}");
            allowed += usize::from(admitted.is_ok());
            running.extend(admitted.ok().zip(judgement.record));
            while !running.is_empty() && random.u8(..4) > 0 {
                let (call, record) = running.swap_remove(random.usize(..running.len()));
                let status = if random.u8(..5) == 0 { Status::Failed } else { Status::Ok };
                let result = Value::Map(vec![("fee".into(), (f64::from(random.u8(..40)) / 10.0).into())]);
                bench.guard.report(&bench.rules, record, status, Some(result.clone()), bench.now).unwrap();
                model.report(call, status, Some(result));
            }
        }
        assert!((130..230).contains(&allowed), "{allowed}");
    }
}
