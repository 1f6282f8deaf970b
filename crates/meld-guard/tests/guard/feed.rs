//! Following holds and answers.

use std::time::Duration;

use meld_guard::{Answer, FeedPosition, Lease};

use crate::{Bench, act};

fn lease(holder: &str) -> Lease {
    Lease { name: "reader".to_owned(), holder: holder.to_owned(), lifetime: Duration::from_secs(40) }
}

fn claim(bench: &mut Bench, holder: &str) -> Option<u64> {
    bench
        .guard
        .store()
        .claim_feed(&lease(holder), bench.now, bench.now)
        .unwrap()
        .map(|position| position.after)
}

fn save(bench: &mut Bench, holder: &str, after: u64) -> bool {
    bench
        .guard
        .store()
        .save_feed(&lease(holder), &FeedPosition { after, retries: Vec::new() }, bench.now)
        .unwrap()
}

#[test]
fn another_reader_goes_on_once_the_lease_has_run_out() {
    let mut bench = Bench::new("");
    assert_eq!((claim(&mut bench, "a"), claim(&mut bench, "b")), (Some(0), None));
    assert!(save(&mut bench, "a", 7));
    bench.pass(30.0);
    assert_eq!(claim(&mut bench, "a"), Some(7));
    bench.pass(39.0);
    assert_eq!(claim(&mut bench, "b"), None);
    bench.pass(2.0);
    assert_eq!(claim(&mut bench, "b"), Some(7));
    assert!(!save(&mut bench, "a", 9));

    bench.now -= Duration::from_secs(3600);
    assert_eq!(claim(&mut bench, "a"), Some(7));
}

#[test]
fn each_hold_and_answer_is_found_once_however_far_apart() {
    let mut bench = Bench::new("(requireApproval * act :when (present (context held)))");
    let held = act().context("held", 1);
    let first = bench.judge(&held);
    assert_eq!(bench.judge(&held).approval, first.approval);
    let last_call = (0..FeedPosition::WINDOW).filter_map(|_| bench.judge(&act()).record).last().unwrap();
    let store = bench.guard.store();
    store.answer(&first.approval.unwrap(), Answer::Deny, "ann", None, bench.now).unwrap();

    assert_eq!(store.approval_events(0).unwrap(), (vec![first.record.unwrap()], FeedPosition::WINDOW));
    assert_eq!(store.approval_events(FeedPosition::WINDOW).unwrap(), (vec![last_call + 1], last_call + 1));
    let answer = store.approval_event(last_call + 1, bench.now).unwrap().unwrap();
    assert_eq!(answer.call.map(|call| call.number), first.record);
}
