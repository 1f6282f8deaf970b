//! What is read, what is refused, and what is written.

use std::borrow::Cow;

use ddic_engine::{Number, Request, Value};
use meld_json::{Json, MAX_BYTES, MAX_DEPTH, read_plan, read_request, read_value, to_string};

fn number(text: &str) -> Number {
    text.parse().expect("a number")
}

#[track_caller]
fn assert_refused(json: impl AsRef<[u8]>, cause: &str) {
    let message = read_request(json.as_ref()).expect_err("an invalid request").to_string();
    assert!(message.contains(cause), "{message}");
}

fn with(rest: &str) -> String {
    format!(r#"{{"agent": "ada", "action": "read", {rest}}}"#)
}

#[test]
fn every_part_is_read_in_any_order_and_written_back() {
    let json = r#"{"context": {"night": true, "ward": null}, "args": ["chart", 5, [-1], {"a": "b"}],
        "action": "read", "roles": ["nurse"], "agent": "ada"}"#;
    let expected = Request::new("ada", "read").role("nurse").arg("chart").arg(5).arg(vec![-1]);
    let expected = expected.arg(Value::Map(vec![("a".into(), "b".into())]));
    let expected = expected.context("night", "true").context("ward", Value::Null);
    assert_eq!(read_request(json.as_bytes()), Ok(expected.clone()));
    let written = to_string(&Json(&expected)).unwrap();
    assert_eq!(read_request(written.as_bytes()).unwrap().into_owned(), expected.into_owned());
}

#[test]
fn aegis_spellings_and_a_byte_order_mark_are_accepted() {
    let json =
        "\u{feff}{\"agent_id\": \"ada\", \"action_type\": \"read\", \"proposition\": {\"what\": \"x\"}}\r\n";
    assert_eq!(read_request(json.as_bytes()), Ok(Request::new("ada", "read").named("what", "x")));
    assert_eq!(read_request(with(r#""args": {}"#).as_bytes()), Ok(Request::new("ada", "read")));
}

#[test]
fn text_without_escapes_is_borrowed() {
    assert!(matches!(read_value(br#""chart""#), Ok(Value::Text(Cow::Borrowed("chart")))));
    assert_eq!(read_value(br#""\u0063hart""#), Ok("chart".into()));
}

#[test]
fn numbers_are_exact_wherever_they_stand() {
    let texts =
        ["1000.0000000000000000001", "7", "0.1", "-0", "18446744073709551615", "1e30", "-2.5E-3", "1e-390"];
    let inner = Value::from(texts.map(number).to_vec());
    let expected =
        Value::List(vec![Value::List(vec![]), Value::Map(vec![("a".into(), inner.clone())]), inner]);
    let json = format!(r#"[[], {{"a": [{0}]}}, [{0}]]"#, texts.join(", "));
    assert_eq!(read_value(json.as_bytes()), Ok(expected.clone()));
    assert_eq!(read_value(to_string(&Json(&expected)).unwrap().as_bytes()), Ok(expected));
}

#[test]
fn a_number_that_cannot_be_held_is_refused() {
    let digits = format!("1.{}1", "0".repeat(40));
    for text in ["18446744073709551616", "-9223372036854775809", "1e-999", "1e999", &digits] {
        assert_refused(with(&format!(r#""args": [{text}]"#)), "number");
    }
}

#[test]
fn a_repeated_key_is_refused_at_every_level() {
    let many: String = (0..50).map(|index| format!(r#""key{index}": 1, "#)).collect();
    for rest in [
        r#""agent": "ada""#,
        r#""agent_id": "ada""#,
        r#""\u0061ction_type": "read""#,
        r#""args": [], "proposition": {}"#,
        r#""roles": [], "roles": []"#,
        r#""args": {"a": 1, "a": 1}"#,
        r#""args": [[{"a": 1, "b": 2, "\u0061": 3}]]"#,
        r#""context": {"\u00e4": 1, "a\u0308": 2}"#,
        r#""context": {"K": 1, "\u212a": 2}"#,
        &format!(r#""context": {{{many} "key7": 2}}"#),
    ] {
        assert_refused(with(rest), "is given twice");
    }
}

#[test]
fn each_refusal_names_its_cause() {
    assert_refused(with(r#""contxt": {}"#), "unknown key `contxt`");
    assert_refused(with(r#""duration_s": 1"#), "unknown key `duration_s`");
    assert_refused(with(r#""\u001b[2J": 1"#), r"unknown key `\u{1b}[2J`");
    assert_refused(with(r#""roles": "nurse""#), "`roles` must be a list, not text");
    assert_refused(with(r#""roles": [1.5]"#), "a role must be text, not a number");
    assert_refused(with(r#""args": null"#), "`args` must be a list or a map, not null");
    assert_refused(with(r#""context": []"#), "`context` must be a map, not a list");
    assert_refused(r#"{"agent": true, "action": "read"}"#, "`agent` must be text, not a boolean");
    assert_refused(r#"{"agent": "ada"}"#, "the key `action` is missing");
    assert_refused(r#"["ada", "read"]"#, "a request must be a map, not a list");
    assert_refused(with(r#""args": []"#) + "{}", "not valid JSON: trailing characters");
    assert_refused(with(r#""args": ["\ud800"]"#), "not valid JSON");
    assert_refused("", "not valid JSON");
    assert_refused(b"{\"agent\": \"\xe4\"}", "not UTF-8: byte 12");
    assert_refused(b"\xff\xfe{\0}\0", "UTF-16");
}

#[test]
fn limits_are_exact() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(read_value(nested(MAX_DEPTH).as_bytes()).is_ok());
    assert_refused(with(&format!(r#""args": {}"#, nested(MAX_DEPTH))), "nested more than 64 deep");
    assert_refused(with(&format!(r#""args": {}"#, "[".repeat(1_000_000))), "nested more than 64 deep");

    let mut json = with(r#""args": []"#).into_bytes();
    json.resize(MAX_BYTES, b' ');
    assert!(read_request(&json).is_ok());
    json.push(b' ');
    assert_refused(json, "larger than 16 MiB");
}

#[test]
fn a_plan_has_states_and_durations() {
    let json = br#"{"initial_state": {"clean": true}, "steps": [
        {"agent": "bot", "action": "test", "duration_s": 0.3, "post_state": {"tests": "passed"}},
        {"agent": "bot", "action": "deploy", "pre_state": {"load": 0.5}}]}"#;
    let plan = read_plan(json).unwrap();
    assert_eq!(plan.initial_state, [("clean".into(), "true".into())]);
    assert_eq!([plan.steps[0].duration, plan.steps[1].duration], [number("0.3"), Number::ZERO]);
    assert_eq!(plan.steps[0].post_state, [("tests".into(), "passed".into())]);
    assert_eq!(plan.steps[1].pre_state, [("load".into(), number("0.5").into())]);
    assert_eq!(plan.steps[1].request, Request::new("bot", "deploy"));

    for (json, cause) in [
        ("{}", "the key `steps` is missing"),
        (r#"{"steps": [], "step": []}"#, "unknown key `step`"),
        (r#"{"steps": [], "steps": []}"#, "the key `steps` is given twice"),
        (r#"{"steps": [{"duration": 1}]}"#, "unknown key `duration`"),
        (r#"{"steps": [{"duration_s": "1"}]}"#, "`duration_s` must be a number, not text"),
    ] {
        let message = read_plan(json.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn whatever_the_engine_calls_unprintable_is_escaped_and_reads_back() {
    let text: String = ('\0'..='\u{2fff}').collect();
    let value = Value::from(&text);
    let json = to_string(&Json(&value)).unwrap();
    assert_eq!(ddic_engine::printable(&json), json);
    assert!(json.contains('ä'));
    assert_eq!(read_value(json.as_bytes()), Ok(value));
}

#[test]
fn a_request_with_mixed_arguments_stays_invalid_when_written() {
    let request = Request::new("ada", "read").arg("chart").named("where", "ward");
    assert_refused(to_string(&Json(&request)).unwrap(), "unknown key `named_args`");
}
