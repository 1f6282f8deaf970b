//! A SQLite store that cannot be used denies, says why, and is left as it is.

use std::fs;
use std::ops::ControlFlow;

use meld_guard::{Guard, Outcome};
use rusqlite::Connection;

use crate::place::Place;
use crate::{Bench, act};

/// One record is stored, and the store is closed.
fn used() -> Bench {
    let mut bench = Bench::at(Place::sqlite(), "");
    bench.guard = Guard::new(bench.place.store());
    assert!(bench.judge(&act()).is_allowed());
    bench.guard = Guard::new(bench.place.store().wait(std::time::Duration::ZERO));
    bench
}

#[track_caller]
fn assert_denies(bench: &mut Bench, cause: &str) {
    let before = fs::read(bench.place.file()).ok();
    for is_shadow in [false, true] {
        bench.guard.set_shadow(is_shadow);
        let judgement = bench.judge(&act());
        assert!(judgement.outcome == Outcome::Deny && judgement.to_string().contains(cause), "{judgement}");
    }
    assert!(fs::read(bench.place.file()).ok() == before);
}

#[test]
fn a_damaged_store_is_never_replaced() {
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    let damages: [Damage; 5] = [
        |_| None,
        |_| Some(Vec::new()),
        |bytes| Some(bytes[..5_000].to_vec()),
        |bytes| Some(vec![b'x'; bytes.len()]),
        |bytes| Some([&bytes[..4_096], &vec![0xff; bytes.len() - 4_096]].concat()),
    ];
    for (damage, is_open) in damages.into_iter().flat_map(|damage| [(damage, false), (damage, true)]) {
        let mut bench = used();
        if is_open {
            assert!(bench.judge(&act()).is_allowed());
        }
        match damage(fs::read(bench.place.file()).unwrap()) {
            Some(bytes) => fs::write(bench.place.file(), bytes).unwrap(),
            None => fs::remove_file(bench.place.file()).unwrap(),
        }
        assert_denies(&mut bench, "is damaged");
    }
}

#[test]
fn a_locked_store_denies_until_it_is_free() {
    let mut bench = used();
    let other = Connection::open(bench.place.file()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_denies(&mut bench, "is locked");
    other.execute_batch("ROLLBACK").unwrap();
    assert!(bench.judge(&act()).is_allowed());
}

#[test]
fn a_read_only_store_denies() {
    let mut bench = used();
    let mut permissions = fs::metadata(bench.place.file()).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(bench.place.file(), permissions).unwrap();
    assert_denies(&mut bench, "is read-only");
}

#[test]
fn a_store_from_a_later_version_is_not_touched() {
    let mut bench = used();
    Connection::open(bench.place.file()).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    assert_denies(&mut bench, "later version");
}

#[test]
fn a_call_that_waits_for_the_store_is_timed_after_the_wait() {
    let mut bench = used();
    bench.edit("(limitRate * act :max 1 :per 1)");
    bench.guard = Guard::new(bench.place.store().wait(std::time::Duration::from_secs(60)));
    bench.guard.note_rules(&bench.rules, bench.now).unwrap();
    let other = Connection::open(bench.place.file()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(std::time::Duration::from_secs(2));
            other.execute_batch("ROLLBACK").unwrap();
        });
        assert!(bench.judge(&act()).is_allowed());
    });
    // By its old time, the first call would have left the window.
    bench.pass(1.1);
    assert_eq!(bench.outcome(&act()), Outcome::Deny);
}

#[test]
fn a_reader_that_pauses_does_not_keep_the_log_from_being_folded_in() {
    let mut bench = used();
    bench.edit("(requireApproval * act)");
    let (mut reader, file) = (bench.place.store(), bench.place.file());
    let mut number = 0;
    let mut write_and_fold = |bench: &mut Bench| {
        number += 1;
        assert_eq!(bench.outcome(&act().arg(number)), Outcome::Hold);
        let fold = Connection::open(&file).unwrap();
        fold.busy_timeout(std::time::Duration::ZERO).unwrap();
        fold.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        assert_eq!(fs::metadata(file.with_extension("db-wal")).unwrap().len(), 0);
        ControlFlow::Break(())
    };
    reader.records(|_| write_and_fold(&mut bench)).unwrap();
    reader.approvals(bench.now, |_| write_and_fold(&mut bench)).unwrap();
    assert_eq!(bench.approvals().len(), 2);
}
