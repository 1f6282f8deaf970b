//! MELD's own lines, and the report.

use serde_json::{Value, json};

use super::{MANIFEST, found, lines, replay, request, shop, total};
use crate::scratch::Scratch;

fn with(mut line: Value, key: &str, value: Value) -> Value {
    line[key] = value;
    line
}

#[test]
fn sessions_may_stand_in_any_mix_and_a_line_without_one_has_no_history() {
    let log = lines(&[
        with(request("a", "logIn", json!([])), "result", json!({"tier": "gold"})),
        with(request("b", "logIn", json!([])), "status", json!("failed")),
        with(request("a", "userSays", json!(["close"])), "event", json!(true)),
        request("b", "refund", json!(["A"])),
        request("a", "refund", json!(["A"])),
        request("a", "upgrade", json!([])),
        request("a", "close", json!([])),
        request("b", "close", json!([])),
        json!({"agent": "bot", "action": "close"}),
    ]);
    let run = replay(&shop(), log, &[]).exits(1);
    assert_eq!(found(&run), ["4 FORBIDDEN first", "8 FORBIDDEN asked", "9 UNDECIDABLE asked"]);
    assert_eq!(total(&run, "calls"), 8);
}

#[test]
fn each_line_has_its_own_time() {
    let rules = "(permittedToDo-WRT Shop * *) (forbiddenToDo * ping :id slow :when (called ping :within 60))";
    let ping =
        |time: &str| with(request("a", "ping", json!([])), "time", json!(format!("2030-01-01T10:{time}Z")));
    let log = lines(&[ping("00:00"), ping("01:01"), ping("02:01"), request("a", "ping", json!([]))]);
    let run = replay(&Scratch::with(&[("rules.meld", rules)]), log, &[]);
    assert_eq!(found(&run), ["3 FORBIDDEN slow", "4 UNDECIDABLE slow"]);
}

#[test]
fn records_come_from_the_line_and_from_files_but_never_from_a_url() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let manifest = format!(
        "[[layer]]\nname = 'shop'\nrules = ['rules.meld']\n[[lookup]]\ntable = 'orders'\nfile = 'orders.json'\n\
         [[lookup]]\ntable = 'users'\nurl = 'http://{}/{{key}}'\n",
        server.local_addr().unwrap()
    );
    let rules = "(permittedToDo-WRT Shop * *)
        (forbiddenToDo * (cancel ?id) :id open :when (!= (lookup orders ?id) open))
        (forbiddenToDo * (greet ?id) :id known :when (not (present (lookup users ?id))))";
    let orders = r#"{"A": "open", "B": "sent"}"#;
    let scratch = Scratch::with(&[("meld.toml", &manifest), ("rules.meld", rules), ("orders.json", orders)]);
    let log = lines(&[
        request("a", "cancel", json!(["A"])),
        request("a", "cancel", json!(["B"])),
        with(request("a", "cancel", json!(["B"])), "lookups", json!({"orders": {"B": "open"}})),
        request("a", "greet", json!(["ada"])),
    ]);
    assert_eq!(found(&replay(&scratch, &log, &[])), ["2 FORBIDDEN open", "4 UNDECIDABLE known"]);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());

    scratch.write("orders.json", "{");
    let run = replay(&scratch, &log, &[]).exits(2).says("orders.json");
    assert_eq!(found(&run), ["1 error", "2 error", "4 UNDECIDABLE known"]);
}

#[test]
fn checks_are_listed_but_not_counted_and_no_store_is_made() {
    let rules = "(permittedToDo-WRT Shop * *)\n(requireApproval * pay)\n(limitRate * pay :max 1 :per 60)";
    let scratch = Scratch::with(&[MANIFEST, ("rules.meld", rules)]);
    let run = replay(&scratch, lines(&vec![request("a", "pay", json!([])); 2]), &[]).exits(0);
    assert_eq!(run.json_lines()[0], json!({"check": "requireApproval", "rule": "rules.meld:2", "calls": 2}));
    scratch
        .run(&["replay", "-r", ".", "log"])
        .says("limitRate matches 2 calls")
        .says("not carried out or counted");
    assert!(!scratch.path(".meld").exists());
}

#[test]
fn a_rule_counts_all_its_calls_and_shows_three() {
    let run = replay(&shop(), lines(&vec![request("a", "wipe", json!([])); 5]), &[]);
    let rule = &run.json_lines()[0];
    assert_eq!((&rule["rule"], &rule["calls"]), (&json!("rules.meld:7"), &json!(5)));
    assert_eq!(found(&run), ["1 FORBIDDEN never", "2 FORBIDDEN never", "3 FORBIDDEN never"]);
}

#[test]
fn text_from_a_log_is_masked_and_printable() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let log = lines(&[
        request("a", "logIn", json!([])),
        request("a", "refund", json!([token])),
        request("a", "refund", json!([token])),
        request("a", "wipe", json!({"password": "hunter2", "note": "\u{1b}[2J"})),
        json!({"role": format!("\u{1b}[2J {token}")}),
    ]);
    for format in ["text", "json"] {
        let run = shop().run_with_input(&["replay", "-r", ".", "-", "--format", format], &log).exits(2);
        let output = run.stdout + &run.stderr;
        assert!(output.contains("is refunded") && output.contains("unknown role"), "{output}");
        assert!(![&token, "hunter2", "\u{1b}"].iter().any(|text| output.contains(text)), "{output}");
    }
}

#[test]
fn a_session_that_comes_back_after_it_was_dropped_is_not_taken_for_a_new_one() {
    let mut log = vec![request("a", "logIn", json!([])), request("b", "logIn", json!([]))];
    for number in 0..4_100 {
        log.push(request(&number.to_string(), "look", json!([])));
        log.extend((number % 1_900 == 0).then(|| request("b", "look", json!([]))));
    }
    log.extend([request("b", "refund", json!(["A"])), request("a", "refund", json!(["A"]))]);
    let run = replay(&shop(), lines(&log), &[]).exits(2).says("sort the lines by session");
    assert_eq!(found(&run), ["4107 UNDECIDABLE first", "4107 UNDECIDABLE once", "4107 error"]);
}
