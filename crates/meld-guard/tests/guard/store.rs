//! What every kind of store must do.

use std::time::Duration;

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, Call, ErrorKind, Guard, Store};

use crate::{Bench, act};

/// How many calls are allowed, when six guards that have never opened the store make ten each.
fn race(Bench { place, rules, now, .. }: &Bench) -> usize {
    let run = || {
        let mut guard = Guard::new(place.store().quick().wait(Duration::from_secs(60)));
        let judgements = (0..10).map(|_| guard.judge(Call::new(rules, &act()), *now));
        judgements.inspect(|it| assert!(it.record.is_some(), "{it}")).filter(|it| it.is_allowed()).count()
    };
    std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap()).iter().sum()
    })
}

#[test]
fn guards_that_race_share_one_limit_and_one_chain() {
    let mut bench = Bench::new("(limitRate * act :max 25 :per 3600)");
    assert!(!bench.place.store().exists().unwrap());
    assert_eq!(race(&bench), 25);
    assert!(bench.place.store().exists().unwrap());
    let verified = bench.guard.store().verify(None).unwrap();
    assert_eq!((verified.head.number(), verified.fault), (61, None));
}

#[test]
fn guards_that_race_use_an_approval_once() {
    let mut bench = Bench::new("(requireApproval * act)");
    assert_eq!(race(&bench), 0);
    let [held] = &bench.approvals()[..] else { panic!("it is held once") };
    bench.guard.store().answer(&held.id, Answer::Approve, "kim", None, bench.now).unwrap();
    assert_eq!(race(&bench), 1);
}

#[test]
fn any_text_can_be_an_agent() {
    let mut random = fastrand::Rng::with_seed(0);
    let long: String = (0..20_000).map(|_| random.alphanumeric()).collect();
    let mut bench = Bench::new("(limitBudget * act :max 1 :cost 1)");
    for agent in ["a\0b", "a\0c", "'; DROP TABLE meld_audit; --", "\\x00 😀", "", &long] {
        let request = Request::new(agent, "act").arg("\0");
        assert_eq!(
            [(); 2].map(|()| bench.judge(&request)).map(|it| (it.outcome, it.record.is_some())),
            [(Allow, true), (Deny, true)]
        );
        assert!(
            bench.guard.store().spending(&bench.rules, bench.now).unwrap().iter().any(|it| it.agent == agent)
        );
        bench.guard.store().reset_budget(agent, "kim", None, bench.now).unwrap();
        assert_eq!(bench.outcome(&request), Allow);
    }
    assert_eq!(bench.guard.store().verify(None).unwrap().fault, None);
}

#[test]
fn long_lists_come_whole_and_in_order() {
    let mut bench = Bench::new("(requireApproval * act)");
    (0..300).for_each(|number| assert_eq!(bench.outcome(&act().arg(number)), Hold));
    assert!(bench.records().iter().map(|record| record.number).eq(1..=301));
    assert!(bench.approvals().iter().map(|approval| approval.id.parse::<u64>().unwrap()).eq((2..=301).rev()));
}

#[test]
fn a_store_that_has_lost_a_table_denies_and_is_not_made_anew() {
    for table in ["@audit", "@documents", "@seal"] {
        let mut bench = Bench::new("");
        assert_eq!(bench.outcome(&act()), Allow);
        bench.place.sql(&format!("DROP TABLE {table}"));
        bench.guard = Guard::new(bench.place.store());
        for judgement in [(); 2].map(|()| bench.judge(&act())) {
            assert!(judgement.outcome == Deny && judgement.to_string().contains("is damaged"), "{judgement}");
        }
    }
}

#[test]
fn a_store_from_a_later_version_denies() {
    let mut bench = Bench::new("");
    assert_eq!(bench.outcome(&act()), Allow);
    bench.place.sql(if bench.place.is_postgres() {
        "UPDATE @seal SET version = 999"
    } else {
        "PRAGMA user_version = 999"
    });
    bench.guard = Guard::new(bench.place.store());
    assert!(bench.judge(&act()).to_string().contains("later version"));
}

#[test]
fn a_url_that_is_no_store_is_neither_taken_for_a_folder_nor_shown() {
    for url in [
        "mysql://me:hunter2@db/x",
        "postgres:/me:hunter2@db/x",
        "postgres://me:hunter2@db:port/x",
        "postgres://me:a@hunter2@db/x",
        "postgres://me:a@hunter2/b@db/x",
    ] {
        let error = Store::new(url).head().unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidLocation && !error.to_string().contains("hunter2"),
            "{error}"
        );
    }
}
