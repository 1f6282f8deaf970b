//! `meldc decide --batch`.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use super::{texts, ward};

const BATCH: [&str; 5] = ["decide", "-r", "rules", "--batch", "-"];
const PERMITTED: &str = r#"{"agent": "ada", "action": "read", "args": ["chart"]}"#;
const FORBIDDEN: &str = r#"{"agent_id": "nurse", "action_type": "read", "proposition": {"record": "chart"}}"#;

fn answers(input: impl AsRef<[u8]>) -> Vec<Value> {
    ward().run_with_input(&BATCH, input).exits(0).json_lines()
}

#[test]
fn each_line_is_answered_in_order_however_the_file_was_saved() {
    let scratch = ward();
    scratch.write("in.jsonl", format!("\u{feff}{PERMITTED}\r\n\r\n \t\n{FORBIDDEN}\n\n{PERMITTED}"));
    let found = scratch.run(&["decide", "-r", "rules", "--batch", "in.jsonl"]).exits(0).json_lines();
    assert_eq!(texts(&found, "decision"), ["PERMITTED", "FORBIDDEN", "PERMITTED"]);
    assert!(answers("").is_empty());
    scratch.run(&["decide", "-r", "rules", "--batch", "absent.jsonl"]).exits(2).says("absent.jsonl");
}

#[test]
fn lines_that_straddle_reads_stay_whole() {
    let found = answers(format!("{PERMITTED}\n{FORBIDDEN}\n").repeat(1500));
    assert_eq!(texts(&found, "decision"), ["PERMITTED", "FORBIDDEN"].repeat(1500));
}

#[test]
fn a_broken_line_is_answered_in_its_place() {
    let deep = format!(r#"{{"agent": "ada", "action": "read", "args": {}}}"#, "[".repeat(100_000));
    let long = " ".repeat(meld_json::MAX_BYTES + 1) + PERMITTED;
    let broken: [(&[u8], &str); 11] = [
        (br#"{"agent": "ada", "action": "read""#, "JSON"),
        (br#"{"agent": "ada"}"#, "`action` is missing"),
        (br#"{"agent": 7, "action": "read"}"#, "`agent` must be text"),
        (br#"{"agent": "ada", "action": "read", "arg": ["chart"]}"#, "unknown key `arg`"),
        (br#"{"agent": "nurse", "agent_id": "ada", "action": "read"}"#, "twice"),
        (br#"{"agent": "ada", "action": "read", "args": {"record": "a", "record": "chart"}}"#, "twice"),
        (br#"{"agent": "ada", "action": "read", "args": ["chart", 99999999999999999999]}"#, "64 bits"),
        (b"{\"agent\": \"\xfc\", \"action\": \"read\"}", "UTF-8"),
        (b"[]", "must be a map"),
        (deep.as_bytes(), "nested"),
        (long.as_bytes(), "16 MiB"),
    ];
    let lines = broken.map(|(line, _)| [line, b"\n", PERMITTED.as_bytes(), b"\n"].concat());
    let found = answers(lines.concat());
    assert_eq!(texts(&found, "decision"), ["UNDECIDABLE", "PERMITTED"].repeat(broken.len()));
    for (answer, (_, cause)) in found.iter().step_by(2).zip(broken) {
        assert_eq!(answer["reason"], "invalid_request");
        assert!(answer["error"].as_str().unwrap().contains(cause), "no {cause:?} in {answer}");
    }
}

#[test]
fn an_answer_comes_before_the_next_line_is_sent() {
    let scratch = ward();
    let mut child = scratch.command(&BATCH).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    for (request, decision) in [(PERMITTED, "PERMITTED"), ("?", "UNDECIDABLE"), (FORBIDDEN, "FORBIDDEN")] {
        writeln!(input, "{request}").unwrap();
        // The limit only keeps a failure from hanging.
        let answer: Value =
            serde_json::from_str(&answers.recv_timeout(Duration::from_secs(60)).unwrap()).unwrap();
        assert_eq!(answer["decision"], decision);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_reader_that_leaves_ends_the_command_quietly_but_not_with_success() {
    let scratch = ward();
    let mut child = scratch.command(&BATCH).spawn().unwrap();
    drop(child.stdout.take());
    // More than a pipe holds, so the write fails even if another test's child briefly has the pipe open.
    let _ = child.stdin.take().unwrap().write_all(format!("{PERMITTED}\n").repeat(2000).as_bytes());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(2), 0));
}
