//! Answers that name the call that was shown, and answers under edited rules.

use std::time::Duration;

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, Approval, ApprovalState, Call, Choice, Conflict, ErrorKind, Shown};

use crate::{Bench, act};

const HELD: &str = "(requireApproval * act)";
const EDITED: &str = "; A comment.\n(requireApproval * act)";

fn hold(bench: &mut Bench, request: &Request<'_>) -> Shown {
    let id = bench.judge(request).approval.unwrap();
    Shown { shown: bench.guard.store().approval(&id, bench.now).unwrap().digest(), id }
}

fn choose(bench: &mut Bench, shown: &Shown, choice: Choice, by: &str) -> Result<Approval, Conflict> {
    bench.guard.store().answer_shown(&bench.rules, shown, choice, (by, None), bench.now).unwrap()
}

#[test]
fn the_first_answer_stands_and_the_second_learns_who_gave_it() {
    let mut bench = Bench::new(HELD);
    for (number, first, outcome) in [(1, Choice::Approve, Allow), (2, Choice::Deny, Deny)] {
        let shown = hold(&mut bench, &act().arg(number));
        choose(&mut bench, &shown, first, "kim").unwrap();
        for second in [Choice::Approve, Choice::Deny] {
            let conflict = choose(&mut bench, &shown, second, "lee").unwrap_err();
            assert_eq!((conflict.kind, conflict.approval.unwrap().by.as_deref()), ("answered", Some("kim")));
        }
        assert_eq!(bench.outcome(&act().arg(number)), outcome);
    }
    assert!(bench.records().iter().all(|record| record.by.as_deref() != Some("lee")));
}

#[test]
fn of_answers_at_the_same_moment_one_is_taken() {
    let mut bench = Bench::new(HELD);
    for number in 0..10 {
        let shown = hold(&mut bench, &act().arg(number));
        let (place, rules, now, shown) = (&bench.place, &bench.rules, bench.now, &shown);
        let taken = std::thread::scope(|scope| {
            let threads = [Choice::Approve, Choice::Deny].map(|choice| {
                let mut store = place.store().quick().wait(Duration::from_secs(60)).with_given_times();
                scope.spawn(move || store.answer_shown(rules, shown, choice, ("kim", None), now).unwrap())
            });
            threads.map(|thread| thread.join().unwrap().is_ok())
        });
        assert_ne!(taken[0], taken[1]);
    }
}

#[test]
fn only_an_unused_approval_can_be_taken_back() {
    let mut bench = Bench::new(HELD);
    let [unused, used] = [1, 2].map(|number| hold(&mut bench, &act().arg(number)));
    assert_eq!(choose(&mut bench, &unused, Choice::Revoke, "lee").unwrap_err().kind, "waiting");
    let early = bench.guard.store().revoke(&unused.id, "lee", None, bench.now);
    assert_eq!(early.unwrap_err().kind(), ErrorKind::Settled);
    for shown in [&unused, &used] {
        choose(&mut bench, shown, Choice::Approve, "kim").unwrap();
    }
    assert_eq!(bench.outcome(&act().arg(2)), Allow);
    assert_eq!(choose(&mut bench, &used, Choice::Revoke, "lee").unwrap_err().kind, "answered");
    assert_eq!(choose(&mut bench, &unused, Choice::Revoke, "lee").unwrap().state, ApprovalState::Denied);
    assert_eq!(bench.records().pop().unwrap().findings[0].cause, "revoked");
    assert_eq!(bench.outcome(&act().arg(1)), Deny);
}

#[test]
fn a_stale_or_expired_card_takes_no_answer() {
    let mut bench = Bench::new(HELD);
    let old = hold(&mut bench, &act());
    bench.edit(EDITED);
    let new = hold(&mut bench, &act());
    for choice in [Choice::Approve, Choice::Deny] {
        assert_eq!(choose(&mut bench, &old, choice, "kim").unwrap_err().kind, "stale");
    }
    bench.pass(86_400.0);
    assert_eq!(choose(&mut bench, &new, Choice::Approve, "kim").unwrap_err().kind, "expired");
}

#[test]
fn a_denial_outlasts_edits_until_it_expires() {
    let mut bench = Bench::new(HELD);
    let shown = hold(&mut bench, &act().arg(1));
    choose(&mut bench, &shown, Choice::Deny, "kim").unwrap();
    for rules in [EDITED, "(requireApproval bot (act 1)) (requireApproval bot (act 2))", HELD] {
        bench.edit(rules);
        let again = bench.judge(&act().arg(1));
        assert_eq!((again.outcome, again.approval.as_ref()), (Deny, Some(&shown.id)));
        assert_eq!(bench.outcome(&act().arg(2)), Hold);
    }
    bench.edit(EDITED);
    bench.pass(86_400.0);
    assert_eq!(bench.outcome(&act().arg(1)), Hold);
}

#[test]
fn a_denial_in_one_session_leaves_other_sessions_alone_after_an_edit() {
    let mut bench = Bench::new(HELD);
    let shown = hold(&mut bench, &act().session("one"));
    choose(&mut bench, &shown, Choice::Deny, "kim").unwrap();
    bench.edit(EDITED);
    assert_eq!(["one", "two"].map(|id| bench.outcome(&act().session(id))), [Deny, Hold]);
}

#[test]
fn a_denial_of_the_older_card_stops_an_approval_of_the_newer() {
    let mut bench = Bench::new(HELD);
    let old = hold(&mut bench, &act());
    bench.edit(EDITED);
    let new = hold(&mut bench, &act());
    bench.guard.store().answer(&old.id, Answer::Deny, "kim", None, bench.now).unwrap();
    assert_eq!(choose(&mut bench, &new, Choice::Approve, "lee").unwrap_err().approval.unwrap().id, old.id);
    assert_eq!(bench.outcome(&act()), Deny);
}

#[test]
fn a_card_from_another_store_answers_nothing() {
    let (mut first, mut second) = (Bench::new(HELD), Bench::new(HELD));
    let (old, new) = (hold(&mut first, &act().arg(5)), hold(&mut second, &act().arg(9000)));
    assert_eq!(old.id, new.id);
    for shown in [old, Shown { id: "99".to_owned(), ..new }] {
        let conflict = choose(&mut second, &shown, Choice::Approve, "kim").unwrap_err();
        assert!(conflict.kind == "replaced" && conflict.approval.is_none());
    }
    assert_eq!(second.outcome(&act().arg(9000)), Hold);
}

#[test]
fn a_hold_links_to_the_page_only_while_that_is_announced() {
    let mut bench = Bench::new("(requireApproval * (act 1))");
    let (url, minute) = ("https://meld.example.org", Duration::from_secs(60));
    assert_eq!(bench.judge(&act().arg(1)).link, None);
    bench.guard.store().announce_page(url, minute, bench.now).unwrap();
    let held = bench.judge(&act().arg(1));
    assert!(held.to_string().ends_with("https://meld.example.org/#approval=2"), "{held}");
    assert!(!held.for_customers().contains(url));
    assert_eq!(bench.judge(&act().arg(2)).link, None);
    assert_eq!(bench.guard.dry_run(Call::new(&bench.rules, &act().arg(1)), bench.now).link, None);

    bench.guard.store().withdraw_page("https://other.example.org", bench.now).unwrap();
    assert!(bench.judge(&act().arg(1)).link.is_some());
    bench.pass(60.0);
    assert_eq!(bench.judge(&act().arg(1)).link, None);
}

#[test]
fn a_denial_does_not_bind_rules_that_ask_nobody() {
    let mut bench = Bench::new(HELD);
    let shown = hold(&mut bench, &act());
    choose(&mut bench, &shown, Choice::Deny, "kim").unwrap();
    bench.edit("");
    assert_eq!(bench.outcome(&act()), Allow);
    bench.edit(EDITED);
    assert_eq!(bench.outcome(&act()), Deny);
}
