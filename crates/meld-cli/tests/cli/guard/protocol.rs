//! What passes the proxy, and what does not.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::{SERVER, arrived, call, project, proxy, talk};

#[test]
fn other_messages_and_permitted_calls_pass_byte_for_byte() {
    let lines = r#"{"jsonrpc":"2.0","id":"é","method":"tools/list", "params":{"n":1e400}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}
[{"jsonrpc":"2.0","id":123456789012345678901234567890,"method":"ping"}]
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"act","arguments":{"n":0.10}}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"act"}}
"#;
    let scratch = project("");
    assert_eq!(talk(&scratch, lines).stdout.lines().count(), 4);
    assert_eq!(arrived(&scratch), lines);
}

#[test]
fn a_refusal_is_a_result_under_the_call_s_own_id() {
    let scratch = project("(forbiddenToDo * drop :because \"Archive it instead.\")");
    let line = r#"{"jsonrpc":"2.0","id":123456789012345678901234567890,"method":"tools/call","params":{"name":"drop"}}"#;
    let run = talk(&scratch, line)
        .says("\"id\":123456789012345678901234567890,")
        .says("Archive it instead.")
        .says("rules.meld:2");
    assert_eq!((&run.json()["result"]["isError"], arrived(&scratch)), (&json!(true), String::new()));
}

#[test]
fn no_spelling_gets_a_call_past_the_rules() {
    let scratch = project(
        "(forbiddenToDo * drop) (forbiddenToDo * act :when (and (present (arg bcc)) (= (arg bcc) x)))",
    );
    let lines = [
        r#"{"id":1,"method":"tools\/call","params":{"name":"dr\u006fp"}}"#,
        r#"{"id":1,"method":"ping","method":"tools/call","params":{"name":"drop"}}"#,
        r#"{"id":1,"Method":"tools/call","params":{"name":"drop"}}"#,
        r#"{"id":1,"method":"Tools/Call","params":{"name":"drop"}}"#,
        r#"{"id":1,"method":["tools/call"],"params":{"name":"drop"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"act"},"paramſ":{"name":"drop"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"act","NAME":"drop"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"act","arguments":{"bcc":"y","bcc":"x"}}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"act","arguments":{"BCC":"x"}}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"act","arguments":"{\"bcc\":\"x\"}"}}"#,
        r#"{"id":1,"method":"tools/call","params":["drop"]}"#,
        r#"{"method":"tools/call","params":{"name":"drop"}}"#,
        r#"[{"id":1,"method":"tools/call","params":{"name":"drop"}}]"#,
        r#"{"id":1,"method":"ping"} {"id":2,"method":"tools/call","params":{"name":"drop"}}"#,
        r#"{"id":1,"method":"tools/call","params":{"name":"drop","x":NaN}}"#,
        &format!(r#"{{"id":1,"method":"ping","params":"{}"}}"#, "x".repeat(17 << 20)),
    ];
    assert_eq!(talk(&scratch, lines.join("\n")).json_lines().len(), lines.len() - 1);
    assert_eq!(arrived(&scratch), "");
    let records = scratch.run(&["audit", "export"]).exits(0).json_lines();
    assert_eq!(records.iter().filter(|record| record["outcome"] == "deny").count(), lines.len());

    talk(
        &scratch,
        "{\"method\":\"note\",\"params\":\r{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"drop\"}}\r}\r\n",
    );
    assert!(arrived(&scratch).starts_with("{\"method\":\"note\"") && !arrived(&scratch).contains('\r'));
}

#[test]
fn a_server_that_dies_leaves_no_request_unanswered() {
    // The server's own request has the same id as the client's, and is no answer to it.
    let server = r#"read line; echo '{"jsonrpc":"2.0","id":1,"method":"roots/list"}'; exit 7"#;
    let scratch = project("");
    let mut child = scratch.command(&proxy(server)).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(call(1, "act", &json!({})).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let lines: Vec<Value> = output.stdout.lines().map(|line| line.unwrap().parse().unwrap()).collect();
    assert_eq!(
        (&lines[0]["method"], &lines[1]["id"], &lines[1]["error"]["code"]),
        (&json!("roots/list"), &json!(1), &json!(-32603))
    );
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("status: 7"));
}

#[test]
fn edited_rules_hold_from_the_next_call_and_broken_ones_block() {
    let scratch = project("");
    let mut child = scratch.command(&proxy(SERVER)).spawn().unwrap();
    let (mut input, mut answers) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (rules, expected) in [
        ("(permittedToDo * act)", "\"result\":{}"),
        ("(forbiddenToDo * act)", "is forbidden"),
        ("(permittedToDo * act)\n(oops)", "rules.meld:2:2"),
        ("(permittedToDo * act)", "\"result\":{}"),
    ] {
        scratch.write("rules.meld", rules);
        input.write_all(call(1, "act", &json!({})).as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        assert!(answer.contains(expected), "{answer}");
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn no_server_starts_under_rules_that_do_not_compile() {
    let scratch = project("(oops)");
    scratch.run(&proxy("touch started")).exits(2).says("unknown-form");
    assert!(!scratch.path("started").exists());
    project("").run(&["mcp", "--agent", "bot", "--", "./absent"]).exits(2).says("cannot run `./absent`");
}

#[test]
fn a_refused_call_that_asks_for_a_task_gets_an_error_with_the_reason() {
    let scratch = project("(forbiddenToDo * drop :because \"Archive it instead.\")");
    let line = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"drop","task":{"ttl":60}}}"#;
    let answer = talk(&scratch, line).json();
    assert_eq!(
        (answer.get("result"), &answer["id"], &answer["error"]["code"]),
        (None, &json!(1), &json!(-31000))
    );
    assert!(answer["error"]["message"].as_str().unwrap().contains("Archive it instead."));
    assert_eq!(arrived(&scratch), "");
}

#[test]
fn an_error_has_no_id_unless_the_request_has_a_valid_one() {
    let scratch = project("");
    let lines = [
        ("{", None),
        ("7", None),
        (r#"{"id":null,"method":7}"#, None),
        (r#"{"id":1,"ID":2,"method":"ping"}"#, None),
        (r#"{"id":{"a":1},"method":"tools/call","params":{"name":"act"}}"#, None),
        (r#"{"id":true,"method":"ping"}"#, None),
        (r#"{"id":"x","method":7}"#, Some(json!("x"))),
    ];
    let answers = talk(&scratch, lines.each_ref().map(|(line, _)| *line).join("\n")).json_lines();
    assert_eq!(answers.len(), lines.len());
    for (answer, (line, id)) in answers.iter().zip(lines) {
        assert_eq!((answer.get("id"), answer["error"].is_object()), (id.as_ref(), true), "{line}");
    }
    assert_eq!(arrived(&scratch), "");
}
