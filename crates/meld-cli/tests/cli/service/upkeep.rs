//! What an operator needs over the years: logs, a clean stop, and pruning.

use serde_json::{Value, json};

use super::{MANIFEST, Server, open, project, rest, wait_until};
use crate::scratch::{Scratch, checkout};

const RULES: &str = "(permittedToDo * act)";
const BODY: &str = r#"{"agent": "bot", "action": "act"}"#;

#[test]
fn a_clean_stop_leaves_the_store_whole_in_one_file() {
    let mut server = Server::start(project(RULES), &[]);
    server.post("", "/v1/guard", BODY).is(200);
    ["/v1/status", "/v1/audit"].iter().for_each(|path| _ = server.get("", path).is(200));
    server.terminate();
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
    assert!(!server.scratch.path(".meld/guard.db-wal").exists());
    server.scratch.write("copy/guard.db", server.scratch.read(".meld/guard.db"));
    server.scratch.run(&["audit", "verify", "--store", "copy"]).exits(0).says("2 records");
}

#[test]
fn the_log_can_be_json() {
    let server = Server::start(project(RULES), &["--log", "json"]);
    server.scratch.write("rules.meld", "(permittedToDo");
    wait_until(|| server.log().contains("old rules"));
    let lines: Vec<Value> = server.log().lines().map(|line| line.parse().unwrap()).collect();
    let last = lines.last().unwrap();
    assert_eq!([&lines[0]["level"], &last["level"]], ["WARN", "ERROR"]);
    assert!(
        last["timestamp"].is_string() && last["message"].as_str().unwrap().starts_with("the old rules stay")
    );
}

#[test]
fn calls_that_shadow_mode_still_enforces_are_no_change_of_rules() {
    let scratch = project(RULES);
    scratch.write("meld.toml", format!("{MANIFEST}[guard]\nmode = 'shadow'"));
    let server = Server::start(scratch, &["--proxy", "0"]);
    let private =
        "CONNECT 127.0.0.1:1 HTTP/1.1\r\nProxy-Authorization: Basic Ym90Og==\r\nConnection: close\r\n\r\n";
    for _ in 0..2 {
        server.post("", "/v1/guard", BODY).is(200);
        assert!(rest(open(&server.proxy, private)).starts_with("HTTP/1.1 403"));
    }
    let records: Vec<Value> =
        server.records().iter().map(|record| json!([record["event"], record["shadow"]])).collect();
    let [rules, shadowed, enforced] = [json!(["rules", true]), json!(["call", true]), json!(["call", null])];
    assert_eq!(records, [rules, shadowed.clone(), enforced.clone(), shadowed, enforced]);
}

#[test]
fn the_service_prunes_what_is_past_its_retention() {
    let scratch = project(RULES);
    let mut guard = meld_guard::Guard::new(meld_guard::Store::new(scratch.path(".meld")));
    let _ = guard.refuse(&ddic_engine::Request::new("bot", "act"), "long ago", std::time::UNIX_EPOCH);
    scratch.write("meld.toml", format!("{MANIFEST}[guard]\nretention_days = 30\narchive_folder = 'old'"));
    let server = Server::start(scratch, &[]);
    wait_until(|| server.log().contains("are pruned"));
    let archive = server.scratch.path("old").read_dir().unwrap().next().unwrap().unwrap().path();
    server
        .scratch
        .run(&["audit", "verify", "--archive", archive.to_str().unwrap()])
        .exits(0)
        .says("ok: 1 record");
    server.scratch.run(&["audit", "verify"]).exits(0).says("ok: 2 records\nafter: 1:");
}

#[test]
fn a_released_store_is_filtered_and_pruned_by_time() {
    let scratch = Scratch::with(&[]);
    scratch
        .write(".meld/guard.db", std::fs::read(checkout().join("corpus/stores/schema-1-counts.db")).unwrap());
    let records = scratch.run(&["audit", "export"]).exits(0).json_lines();
    let time = records[5]["time"].as_str().unwrap();
    assert_eq!(scratch.run(&["audit", "export", "--until", time]).exits(0).json_lines(), records[..5]);
    assert_eq!(
        scratch.run(&["audit", "list", "--since", time, "--format", "json"]).exits(0).json_lines(),
        records[5..]
    );
    scratch.run(&["audit", "prune", "--before", "soon", "--archive", "old"]).exits(2).says("2026-01-31");
    scratch
        .run(&["audit", "prune", "--before", "2020-01-01", "--archive", "old"])
        .exits(0)
        .says("no record is that old");
    scratch.run(&["audit", "prune", "--before", time, "--archive", "old"]).exits(0).says("moved 5 records");
    let archive = String::from_utf8(scratch.read("old")).unwrap();
    assert_eq!(
        archive.lines().skip(1).map(|line| line.parse().unwrap()).collect::<Vec<Value>>(),
        records[..5]
    );
    scratch.run(&["audit", "verify", "--archive", "old"]).exits(0).says("ok: 5 records");
    scratch.run(&["audit", "verify"]).exits(0).says("ok: 10 records");
}
