//! The store, shared by processes that race, die or find no room.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use serde_json::{Value, json};

use super::{SERVER, arrived, call, project, proxy, talk};
use crate::scratch::{Run, Scratch};

/// How many calls arrive, when eight processes each make ten.
fn race(scratch: &Scratch) -> usize {
    let calls: String = (0..10).map(|id| call(id, "act", &json!({ "price": 0.1 }))).collect();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(!talk(scratch, &calls).stdout.contains("the store")));
        }
    });
    scratch.run(&["audit", "verify"]).exits(0);
    arrived(scratch).lines().count()
}

#[test]
fn eight_processes_share_one_rate() {
    assert_eq!(race(&project("(limitRate * act :max 25 :per 3600)")), 25);
}

#[test]
fn eight_processes_share_one_budget() {
    let scratch = project("(limitBudget * act :max 2.5 :cost (arg price))");
    assert_eq!(race(&scratch), 25);
    scratch.run(&["budget", "list"]).exits(0).says("2.5 of 2.5").says("paused");
    scratch.run(&["budget", "reset", "bot"]).exits(0);
    assert_eq!(race(&scratch), 50);
}

#[test]
fn eight_processes_share_one_approval() {
    let scratch = project("(requireApproval * act)");
    assert_eq!(race(&scratch), 0);
    let held = scratch.run(&["approvals", "list", "--format", "json"]).exits(0).json();
    scratch.run(&["approvals", "approve", held["id"].as_str().unwrap()]).exits(0);
    assert_eq!(race(&scratch), 1);
}

#[test]
fn an_approval_tells_true_from_the_text_true() {
    let scratch = project("(requireApproval * act)");
    talk(&scratch, call(1, "act", &json!({ "dry": true }))).says("approvals show 2");
    scratch.run(&["approvals", "approve", "2"]).exits(0);
    talk(&scratch, call(1, "act", &json!({ "dry": "true" }))).says("holding");
    assert_eq!(arrived(&scratch), "");
}

#[test]
fn every_call_that_arrived_has_its_record_after_kills_at_random_moments() {
    let (scratch, mut random) =
        (project("(limitRate * act :max 9999 :per 3600)"), fastrand::Rng::with_seed(0));
    for round in 0..15 {
        let mut child = scratch.command(&proxy(SERVER)).spawn().unwrap();
        let calls: String =
            (0..200).map(|id| call(id, "act", &json!({ "number": round * 1_000 + id }))).collect();
        child.stdin.as_mut().unwrap().write_all(calls.as_bytes()).unwrap();
        // The first rounds end while the store is being made.
        BufReader::new(child.stdout.as_mut().unwrap()).lines().take(round / 5).for_each(drop);
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..30_000)));
        child.kill().unwrap();
        // This waits for the server too, which shares the proxy's standard error.
        child.wait_with_output().unwrap();
    }
    scratch.run(&["audit", "verify"]).exits(0);
    let records = scratch.run(&["audit", "export"]).exits(0).json_lines();
    let arrived: Vec<Value> = arrived(&scratch).lines().map(|line| line.parse().unwrap()).collect();
    assert!(arrived.len() >= 15);
    for arguments in arrived.iter().map(|call| &call["params"]["arguments"]) {
        assert!(records.iter().any(|record| record["request"]["args"] == *arguments), "{arguments}");
    }
    let database = rusqlite::Connection::open(scratch.path(".meld/guard.db")).unwrap();
    database.execute("DELETE FROM audit WHERE number = 3", []).unwrap();
    scratch.run(&["audit", "verify"]).exits(1).says("record 3 is missing");
}

#[test]
fn a_full_store_denies_and_keeps_what_it_has() {
    let scratch = project("");
    talk(&scratch, call(0, "act", &json!({})));
    // A limit on the size of files stands in for a full disk.
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 200; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_meldc")])
        .args(proxy(SERVER));
    let piped = std::process::Stdio::piped;
    limited.current_dir(scratch.path("")).stdin(piped()).stdout(piped()).stderr(piped());
    let calls: String = (1..60).map(|id| call(id, "act", &json!({}))).collect();
    Run::of(&mut limited, calls.as_bytes()).exits(0).says("is full");
    let verified = scratch.run(&["audit", "verify", "--format", "json"]).exits(0).json();
    assert_eq!(verified["records"], arrived(&scratch).lines().count() + 1);
}

#[test]
fn a_screened_value_is_in_no_output() {
    let scratch = project("(screenContent * act :pii (iban))");
    let iban = "DE89370400440532013000";
    let lines =
        call(1, "act", &json!({ "body": iban })) + &call(2, "act", &json!([iban])) + &format!("{{\"{iban}");
    let runs = [talk(&scratch, lines), scratch.run(&["audit", "export"]), scratch.run(&["audit", "list"])];
    assert!(runs[1].stdout.contains("[iban]") && !format!("{runs:?}").contains("0532013"), "{runs:?}");
}

#[test]
fn no_command_but_the_guard_makes_a_store() {
    let scratch = project("");
    scratch.run(&["audit", "verify"]).exits(2).says("there is no store");
    assert!(!scratch.path(".meld").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_call_is_in_memory_about_once() {
    let (scratch, numbers) = (project(""), 1_000_000);
    let mut child = scratch.command(&proxy("head -c 1; cat > /dev/null")).spawn().unwrap();
    let line = call(1, "ban", &json!({ "list": vec![0; numbers] }));
    child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    // A parsed number takes 32 bytes.
    let peak = crate::scratch::peak_memory(&child);
    assert!(peak < (40 << 20) + 48 * numbers, "{peak}");
    drop(child.stdin.take());
    child.wait().unwrap();
}
