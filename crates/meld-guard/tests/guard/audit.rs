//! The trail.

use std::ops::ControlFlow;

use ddic_engine::Request;
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Call, Event, Filter, Guard, Record, Secrets, Time};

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
            "UPDATE @audit SET body = replace(body, 'allow', 'deny') WHERE number = 3",
            "record 3 has been changed",
        ),
        ("UPDATE @audit SET hash = 'x' WHERE number = 5", "record 5 has been changed"),
        ("UPDATE @audit SET number = 9 WHERE number = 2", "record 2 is missing"),
        ("DELETE FROM @audit WHERE number = 1", "record 1 is missing"),
        ("DELETE FROM @audit WHERE number = 5", "record 5 is missing"),
        ("DELETE FROM @audit", "record 1 is missing"),
    ] {
        // In PostgreSQL, it is `verify` that adds these records to the chain.
        for is_chained in [true, false] {
            let mut bench = with_five_records();
            if is_chained {
                assert_eq!(bench.guard.store().verify(None).unwrap().fault, None);
            }
            bench.place.sql(edit);
            for _ in 0..2 {
                assert_eq!(bench.guard.store().verify(None).unwrap().fault.as_deref(), Some(fault), "{edit}");
                assert_eq!(bench.outcome(&act()), Allow);
            }
        }
    }
}

#[test]
fn a_record_that_no_call_wrote_is_found() {
    let mut bench = with_five_records();
    bench
        .place
        .sql("INSERT INTO @audit (number, body, hash) SELECT 6, body, hash FROM @audit WHERE number = 5");
    assert_eq!(
        bench.guard.store().verify(None).unwrap().fault.as_deref(),
        Some("record 6 lies past the end of the trail")
    );
}

#[test]
fn in_postgres_a_lost_number_is_filled_and_an_edited_column_is_found() {
    let mut bench = with_five_records();
    if !bench.place.is_postgres() {
        return;
    }
    assert_eq!(bench.place.sql("SELECT nextval('@numbers')"), Some(6));
    assert_eq!(bench.judge(&act()).record, Some(7));
    assert_eq!(bench.records()[5].event, Event::Skipped);
    let verified = bench.guard.store().verify(None).unwrap();
    assert_eq!((verified.head.number(), verified.fault), (7, None));
    assert_eq!(bench.place.sql("SELECT count(*) FROM @receipts"), Some(0));
    // It would hide the record from a search.
    bench.place.sql("UPDATE @audit SET agent = 'other' WHERE number = 4");
    assert_eq!(bench.guard.store().verify(None).unwrap().fault.as_deref(), Some("record 4 has been changed"));
}

#[test]
fn guards_that_differ_in_mode_or_rules_each_record_that_once() {
    let mut bench = Bench::new("");
    let (mut shadow, other_rules) =
        (Guard::new(bench.place.store().with_given_times()), rules("(permittedToDo * act)"));
    shadow.set_shadow(true);
    for _ in 0..3 {
        assert!(
            bench.judge(&act()).is_allowed()
                && shadow.judge(Call::new(&other_rules, &act()), bench.now).is_allowed()
        );
    }
    assert_eq!(bench.records().iter().filter(|record| record.event == Event::Rules).count(), 2);
}

#[test]
fn records_are_found_by_time() {
    let mut bench = Bench::new("");
    for _ in 0..4 {
        assert_eq!(bench.outcome(&act()), Allow);
        bench.pass(86_400.0);
    }
    // The first call is at 08:00 on 15 January.
    for (filter, numbers) in [
        (r#"{"since": "2027-01-17"}"#, &[5, 4][..]),
        (r#"{"until": "2027-01-16T08:00:00Z"}"#, &[2, 1]),
        (r#"{"since": "2027-01-16T09:00+01:00", "until": "2027-01-18", "agent": "bot"}"#, &[4, 3]),
        (r#"{"since": "2028-01-01"}"#, &[]),
    ] {
        let filter: Filter = serde_json::from_str(filter).unwrap();
        let found: Vec<u64> =
            bench.guard.store().search(&filter).unwrap().records.iter().map(|it| it.number).collect();
        let mut exported = Vec::new();
        let note = |record: Record| {
            exported.insert(0, record.number);
            ControlFlow::Continue(())
        };
        bench.guard.store().records_between(filter.since, filter.until, note).unwrap();
        assert_eq!((&found[..], &exported[..]), (numbers, numbers));
    }
    assert!(["yesterday", "2027-02-30", "01/02/2027"].iter().all(|text| text.parse::<Time>().is_err()));
}

#[test]
fn a_trail_that_was_written_anew_is_found_by_an_earlier_head() {
    let mut bench = with_five_records();
    let head = bench.guard.store().verify(None).unwrap().head.to_string().parse().unwrap();
    let _ = bench.judge(&act());
    assert_eq!(bench.guard.store().verify(Some(&head)).unwrap().fault, None);
    bench.place.sql("DELETE FROM @audit");
    bench.place.sql("DELETE FROM @documents");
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
    assert!(bench.approvals().is_empty());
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

#[test]
fn a_search_gives_what_fits_a_page_at_a_time() {
    let mut bench = Bench::new("(forbiddenToDo * ban)");
    for request in [act().arg("Say \"Hi\""), Request::new("bot", "ban"), Request::new("other", "act"), act()]
    {
        let _ = bench.judge(&request);
    }
    for (filter, numbers, next) in [
        (r#"{"agent": "bot"}"#, &[5, 3, 2][..], None),
        (r#"{"action": "act", "limit": 2}"#, &[5, 4], Some(4)),
        (r#"{"action": "act", "before": 4}"#, &[2], None),
        (r#"{"outcome": "deny"}"#, &[3], None),
        (r#"{"event": "rules"}"#, &[1], None),
        (r#"{"text": "say \"hi"}"#, &[2], None),
        (r#"{"agent": "other", "outcome": "deny"}"#, &[], None),
    ] {
        let page = bench.guard.store().search(&serde_json::from_str::<Filter>(filter).unwrap()).unwrap();
        let found: Vec<u64> = page.records.iter().map(|record| record.number).collect();
        assert_eq!((&found[..], page.next), (numbers, next), "{filter}");
    }
}

#[test]
fn no_piece_of_a_known_secret_is_stored_wherever_a_call_has_it() {
    let secret = format!("{}\"\n", "Zq7x".repeat(30));
    let mut bench = Bench::new(
        "(forbiddenToDo * ban) (screenContent * act :pii (email)) (isa known Kind) (actionParameter pick one Kind)
         (permittedToDo-WRT Work * pick) (forbiddenToDo * (pick known))",
    );
    bench.guard.set_secrets(Secrets::new([&*secret, "Zq7xZq", "90817263"]).unwrap());
    let across_the_cut = format!("{}{secret}", " ".repeat(1_000));
    for action in ["act", "ban", "pick", "unknown", &secret] {
        let request = || Request::new("bot", action);
        for request in [
            request()
                .arg(&secret)
                .arg(&across_the_cut)
                .context("note", secret.to_lowercase())
                .arg(90_817_263),
            request().named(&secret, "kim@example.org").named("Zq7xZq", vec!["lee@example.org"]),
        ] {
            assert!(!bench.judge(&request).to_string().contains("Zq7x"));
            let _ = bench.guard.refuse(&request, &secret, bench.now);
        }
    }
    let stored = bench.place.content().to_lowercase();
    assert!(stored.contains("[secret]") && !stored.contains("zq7x") && !stored.contains("90817263"));
}
