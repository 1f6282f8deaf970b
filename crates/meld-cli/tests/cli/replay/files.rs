//! The ways in which conversations lie in a file, and what is wrong with one.

use serde_json::{Value, json};

use super::{found, lines, replay, request, shop, total};

/// It logs in and refunds, which is permitted only at the start of a conversation.
fn conversation() -> Value {
    json!([
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "logIn", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1"}]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "2", "name": "refund", "input": {"order": "A"}}]},
    ])
}

#[test]
fn each_list_is_a_conversation_of_its_own_however_the_file_is_laid_out() {
    for one in [conversation(), json!({"model": "m", "messages": conversation()})] {
        let both = json!([one, one]);
        let layouts = [
            lines(&[one.clone(), one.clone()]),
            format!("\u{feff}{one}\r\n\r\n\u{feff}{one}"),
            format!("{one}{one}"),
            format!("\n{one:#}\n{one:#}\n"),
            format!("{both}"),
            format!("\u{feff}{both:#}").replace('\n', "\r\n"),
        ];
        for layout in layouts {
            assert_eq!(total(&replay(&shop(), layout, &[]).exits(0), "permitted"), 4);
        }
    }
}

#[test]
fn in_a_document_a_message_has_its_own_line() {
    let text = format!("\n[\n{},\n\n  {{\"role\": 7}},\n{}\n]", conversation()[2], conversation()[0]);
    assert_eq!(found(&replay(&shop(), text, &[]).exits(2)), ["3 FORBIDDEN first", "5 error"]);
    let run =
        replay(&shop(), "[\n{\"role\": \"user\"},\n]", &[]).exits(2).says("the rest of the file is not read");
    assert_eq!(found(&run), ["3 error"]);
}

#[test]
fn a_line_that_cannot_be_read_is_named_and_the_others_are_still_judged() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let faulty: [(&[u8], &str); 18] = [
        (br#"{"agent": "bot", "act"#, "not valid JSON"),
        (b"{\"agent\": \"\xff\"}", "not valid JSON"),
        (br#"{"type": "agent", "sessionId": "s", "cwd": "/", "message": {}}"#, "unknown type of message"),
        (br#"{"type": "call", "payload": {"arguments": "{}"}}"#, "unknown type of line"),
        (b"7", "must be a JSON object"),
        (deep.as_bytes(), "too deep"),
        (br#"{"steps": []}"#, "no conversation"),
        (br#"{"number": 1, "event": "call"}"#, "meldc audit replay"),
        (br#"{"agent": "a", "action": "x", "action": "y"}"#, "given twice"),
        (br#"{"agent": "a", "action": "x", "arg": []}"#, "unknown key `arg`"),
        (br#"{"agent": "a", "action": "x", "status": "fine"}"#, "`status` must be"),
        (br#"{"agent": "a", "action": "x", "history": []}"#, "`history`"),
        (br#"{"agent": "a", "action": "x", "event": true}"#, "needs a `session`"),
        (br#"{"type": "item_reference", "id": "x"}"#, "unknown kind of item"),
        (br#"{"role": "assistant", "tool_calls": {}}"#, "must be a list"),
        (br#"{"role": "assistant", "content": "", "toolCalls": [{}]}"#, "`toolCalls` may hold calls"),
        (br#"{"role": "system", "agent": "a", "action": "x"}"#, "unknown key `role`"),
        (br#"{"role": "assistant", "content": [{"type": "tool-call"}]}"#, "unknown kind of content"),
    ];
    let wipe = request("a", "wipe", json!([])).to_string();
    for (line, message) in faulty {
        let run = replay(&shop(), [line, b"\n", wipe.as_bytes()].concat(), &[]).exits(2).says(message);
        assert_eq!(found(&run), ["1 error", "2 FORBIDDEN never"], "{message}");
    }
}

#[test]
fn a_file_that_cannot_be_read_does_not_stop_the_others() {
    let scratch = shop();
    scratch.write("good", conversation().to_string());
    scratch.write("wide", b"\xff\xfe[\0]\0");
    scratch.write("blank", "\n");
    let run = scratch.run(&["replay", "-r", ".", "missing", "blank", "wide", "good"]).exits(2);
    run.says("cannot read `missing`")
        .says("is empty")
        .says("utf-8")
        .says("2 permitted, 0 forbidden, 0 undecidable; 3 errors");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_conversations() {
    use std::io::Write;

    let scratch = shop();
    let mut child = scratch.command(&["replay", "-r", ".", "-"]).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let line = lines(&[json!([{"role": "user", "content": "x".repeat(20_000)}, conversation()[2]])]);
    let mut peak_after = |count: usize| {
        (0..count).for_each(|_| input.write_all(line.as_bytes()).unwrap());
        crate::scratch::peak_memory(&child)
    };
    let (early, late) = (peak_after(50), peak_after(500));
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(late < early + (2 << 20), "{early} bytes grew to {late}");
}
