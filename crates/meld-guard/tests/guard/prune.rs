//! Removing what is old.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, Error, ErrorKind, Event, Pruning, Retention, verify_archives};

use crate::{Bench, act};

const DAY: f64 = 86_400.0;

fn prune(bench: &mut Bench, name: &str) -> Result<(Pruning, PathBuf), Error> {
    let path = bench.place.folder.path().join(name);
    Ok((bench.guard.store().prune(bench.now.into(), &path, ("kim", None), bench.now)?, path))
}

/// Makes so many calls, and lets a day pass.
fn day(bench: &mut Bench, calls: usize) {
    (0..calls).for_each(|_| assert_eq!(bench.outcome(&act()), Allow));
    bench.pass(DAY);
}

fn fault_of(paths: &[&Path]) -> Option<String> {
    verify_archives(&paths.iter().map(PathBuf::from).collect::<Vec<_>>(), None).unwrap().fault
}

#[test]
fn archives_and_the_rest_verify_and_join() {
    let mut bench = Bench::new("");
    let mut archives = Vec::new();
    day(&mut bench, 1);
    let early_head = bench.guard.store().head().unwrap();
    for name in ["a", "b", "c"] {
        day(&mut bench, 3);
        assert_eq!(bench.outcome(&act()), Allow);
        archives.push(prune(&mut bench, name).unwrap());
    }
    let [(_, a), (_, b), (last, c)] = &archives[..] else { unreachable!() };
    let rest = bench.guard.store().verify(Some(&last.head)).unwrap();
    assert_eq!((rest.start.number(), rest.head.number(), rest.fault), (15, 17, None));
    assert_eq!(
        bench.records().iter().map(|record| record.event).collect::<Vec<_>>(),
        [Event::Call, Event::Pruned]
    );
    assert_eq!(bench.place.sql("SELECT count(*) FROM @audit"), Some(2));

    let all = verify_archives(&[c.clone(), a.clone(), b.clone()], Some(&early_head)).unwrap();
    assert_eq!((&all.head, all.fault), (&last.head, None));
    assert_eq!([fault_of(&[b]), fault_of(&[a, c])], [None, Some("record 6 is missing".to_owned())]);
    assert_eq!(fault_of(&[a, b, b, c]), None);
    // A trail that was written anew could claim the same.
    assert!(
        bench.guard.store().verify(Some(&early_head)).unwrap().fault.unwrap().contains("cannot be checked")
    );
}

#[test]
fn an_archive_that_is_edited_or_cut_fails() {
    let mut bench = Bench::new("");
    day(&mut bench, 3);
    let (_, path) = prune(&mut bench, "old").unwrap();
    let text = fs::read_to_string(&path).unwrap();
    let without = |number: usize| text.replace(&format!("{}\n", text.lines().nth(number).unwrap()), "");
    for (edited, fault) in [
        (text.replacen("allow", "deny", 1), Some("record 2 has been changed")),
        (without(1), Some("record 1 is missing")),
        (without(4), Some("record 4 is missing")),
        (text[..text.len() - 9].to_owned(), Some("record 4 has been changed")),
        (format!("\u{feff}{}\n", text.replace('\n', "\r\n")), None),
    ] {
        fs::write(&path, edited).unwrap();
        assert_eq!(fault_of(&[&path]).as_deref(), fault);
    }
}

#[test]
fn nothing_is_pruned_past_a_fault_or_without_its_archive() {
    let mut bench = Bench::new("");
    day(&mut bench, 3);
    fs::write(bench.place.folder.path().join("taken"), "mine").unwrap();
    for name in ["taken", "no/folder"] {
        assert_eq!(prune(&mut bench, name).unwrap_err().kind(), ErrorKind::Archive);
    }
    assert_eq!(fs::read_to_string(bench.place.folder.path().join("taken")).unwrap(), "mine");
    bench.place.sql("UPDATE @audit SET body = replace(body, 'allow', 'deny') WHERE number = 3");
    assert!(prune(&mut bench, "old").unwrap_err().to_string().contains("record 3 has been changed"));
    assert_eq!(bench.records().len(), 4);
}

#[test]
fn old_records_that_are_removed_as_if_pruned_are_found() {
    let mut bench = Bench::new("");
    day(&mut bench, 3);
    assert_eq!([(); 2].map(|()| bench.outcome(&act())), [Allow; 2]);
    let (pruning, _) = prune(&mut bench, "old").unwrap();
    let start = serde_json::json!({ "number": 5, "hash": bench.records()[0].hash });
    let old_start = serde_json::to_string(&pruning.head).unwrap();
    bench.place.sql(&format!("UPDATE @documents SET body = '{start}' WHERE body = '{old_start}'"));
    assert!(bench.guard.store().verify(None).unwrap().fault.unwrap().contains("up to 5 are gone"));
}

#[test]
fn what_still_counts_stays_and_the_rest_goes() {
    let mut bench = Bench::new(
        "(permittedToDo * *) (requireApproval * mail) (limitRate * quick :max 1 :per 60)
         (limitRate * slow :max 1 :per 31536000) (limitBudget * pay :max 1 :cost 1)",
    );
    let call = |bench: &mut Bench, agent: &str, action: &str| bench.judge(&Request::new(agent, action));
    for (agent, action) in
        [("a", "quick"), ("a", "slow"), ("b", "pay"), ("c", "pay"), ("c", "pay"), ("expired", "mail")]
    {
        let _ = call(&mut bench, agent, action);
    }
    bench.guard.set_approval_lifetime(Duration::from_secs_f64(99.0 * DAY));
    for (agent, answer) in
        [("used", Answer::Approve), ("approved", Answer::Approve), ("denied", Answer::Deny)]
    {
        let id = call(&mut bench, agent, "mail").approval.unwrap();
        bench.guard.store().answer(&id, answer, "kim", None, bench.now).unwrap();
    }
    assert_eq!(["used", "waiting"].map(|agent| call(&mut bench, agent, "mail").outcome), [Allow, Hold]);
    bench.pass(9.0 * DAY);
    prune(&mut bench, "old").unwrap();

    assert_eq!(
        bench.approvals().iter().map(|it| &*it.agent).collect::<Vec<_>>(),
        ["waiting", "denied", "approved"]
    );
    // A denial has a second key, under which other rules find it.
    assert_eq!(bench.place.sql("SELECT count(*) FROM @documents WHERE shelf = 'held'"), Some(4));
    assert_eq!(bench.place.sql("SELECT count(*) FROM @usage"), Some(3));
    let calls = [
        ("a", "slow"),
        ("b", "pay"),
        ("c", "quick"),
        ("denied", "mail"),
        ("approved", "mail"),
        ("expired", "mail"),
    ];
    assert_eq!(
        calls.map(|(agent, action)| call(&mut bench, agent, action).outcome),
        [Deny, Deny, Deny, Deny, Allow, Hold]
    );
}

#[test]
fn a_guard_with_a_retention_prunes_by_itself() {
    let mut bench = Bench::new("");
    let folder = bench.place.folder.path().join("archives");
    bench.guard.set_retention(Some(Retention {
        age: Duration::from_secs_f64(2.0 * DAY),
        folder: Some(folder.clone()),
    }));
    (0..6).for_each(|_| day(&mut bench, 50));
    let archives: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let (old, rest) = (verify_archives(&archives, None).unwrap(), bench.guard.store().verify(None).unwrap());
    assert_eq!((old.head.number(), &old.head, old.fault, rest.fault), (151, &rest.start, None, None));
}
