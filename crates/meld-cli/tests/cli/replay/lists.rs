//! OpenAI's and Anthropic's messages.

use serde_json::{Value, json};

use super::{found, lines, replay, shop, total};
use crate::scratch::Scratch;

fn asks(calls: &[(&str, &str, &str)]) -> Value {
    let call = |(id, name, arguments): &(&str, &str, &str)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
    json!({"role": "assistant", "content": null, "function_call": null, "tool_calls": calls.iter().map(call).collect::<Vec<_>>()})
}

fn answers(id: &str, content: &str) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn uses(id: &str, name: &str, input: Value) -> Value {
    json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]})
}

fn gets(id: &str, content: Value, is_error: bool) -> Value {
    json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}]})
}

const ORDER: &str = r#"{"order": "A"}"#;

#[test]
fn a_chat_s_answer_has_no_status_unless_one_is_assumed() {
    let log =
        lines(&[asks(&[("1", "logIn", "")]), answers("1", "Error: no"), asks(&[("2", "refund", ORDER)])]);
    assert_eq!(found(&replay(&shop(), &log, &[]).exits(3)), ["3 UNDECIDABLE first"]);
    shop().run_with_input(&["replay", "-r", ".", "-"], &log).says("`--assume-ok`");
    assert_eq!(total(&replay(&shop(), &log, &["--assume-ok"]).exits(0), "permitted"), 2);
}

#[test]
fn a_refused_call_joins_the_history_and_one_beside_it_is_in_doubt() {
    let log = lines(&[
        asks(&[("1", "refund", ORDER)]),
        answers("1", "done"),
        asks(&[("2", "logIn", "{}"), ("3", "refund", r#"{"order": "B"}"#)]),
        answers("3", "done"),
        answers("2", "hello"),
        asks(&[("4", "refund", ORDER)]),
    ]);
    let run = replay(&shop(), log, &["--assume-ok"]).exits(1).says("Order A is refunded.");
    assert_eq!(found(&run), ["1 FORBIDDEN first", "3 UNDECIDABLE first", "6 FORBIDDEN once"]);
}

#[test]
fn only_the_user_s_own_message_is_user_says() {
    let close = || uses("9", "close", json!({}));
    let others = [
        json!({"role": "system", "content": "close"}),
        json!({"role": "assistant", "content": "close"}),
        uses("1", "userSays", json!({"text": "close"})),
        gets("1", json!("close"), false),
        close(),
    ];
    assert_eq!(found(&replay(&shop(), lines(&others), &[])), ["3 FORBIDDEN -", "5 FORBIDDEN asked"]);
    for content in [json!("Close it"), json!([{"type": "image"}, {"type": "text", "text": "close"}])] {
        replay(&shop(), lines(&[json!({"role": "user", "content": content}), close()]), &[]).exits(0);
    }
}

#[test]
fn is_error_is_the_status_and_an_object_s_text_is_the_result() {
    let log = lines(&[
        uses("1", "logIn", json!({})),
        gets("1", json!(r#"{"tier": "tin"}"#), true),
        uses("2", "refund", json!({"order": "A"})),
        uses("3", "upgrade", json!({})),
        uses("4", "logIn", json!({})),
        gets("4", json!([{"type": "text", "text": r#"{"tier": "gold", "error": true}"#}]), false),
        uses("5", "refund", json!({"order": "B"})),
        uses("6", "upgrade", json!({})),
    ]);
    assert_eq!(found(&replay(&shop(), log, &[])), ["3 FORBIDDEN first", "4 FORBIDDEN gold"]);
}

#[test]
fn the_items_of_responses_are_read() {
    let body = json!({"input": "close it", "output": [
        {"type": "reasoning", "summary": []},
        {"type": "mcp_call", "id": "m", "server_label": "shop", "name": "logIn", "arguments": "{}", "error": "no", "output": null},
        {"type": "function_call", "call_id": "1", "name": "refund", "arguments": ORDER},
        {"type": "function_call_output", "call_id": "1", "output": "done"},
        {"type": "custom_tool_call", "call_id": "2", "name": "close", "input": "now"},
        {"type": "mcp_call", "id": "n", "server_label": "shop", "name": "logIn", "arguments": "{}", "output": "{\"tier\": \"gold\"}"},
        {"type": "function_call", "call_id": "3", "name": "upgrade", "arguments": "{}"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]});
    let run = replay(&shop(), body.to_string(), &[]);
    assert_eq!((found(&run), total(&run, "calls")), (vec!["1 FORBIDDEN first".to_owned()], 5));
}

#[test]
fn a_shell_s_exit_code_is_its_status() {
    let scratch = Scratch::with(&[(
        "rules.meld",
        "(permittedToDo * shell) (permittedToDo * push :when (called shell))",
    )]);
    let outcomes =
        [(json!({"exit_code": 0}), 0), (json!({"exit_code": 1}), 3), (json!({"type": "timeout"}), 3)];
    for (outcome, status) in outcomes {
        let log = lines(&[
            json!({"type": "shell_call", "call_id": "1", "action": {"commands": ["make"]}}),
            json!({"type": "shell_call_output", "call_id": "1", "output": [{"stdout": "ok", "outcome": outcome}]}),
            json!({"type": "function_call", "call_id": "2", "name": "push", "arguments": "{}"}),
        ]);
        replay(&scratch, log, &["--assume-ok"]).exits(status);
    }
}

#[test]
fn older_function_calls_and_the_first_choice_are_read() {
    let body = json!({
        "messages": [
            {"role": "assistant", "function_call": {"name": "logIn", "arguments": "{}"}},
            {"role": "function", "name": "logIn", "content": r#"{"tier": "tin"}"#},
        ],
        "choices": [{"message": asks(&[("1", "upgrade", "{}")])}, {"message": asks(&[("1", "wipe", "{}")])}],
    });
    assert_eq!(found(&replay(&shop(), body.to_string(), &["--assume-ok"])), ["1 FORBIDDEN gold"]);
}

#[test]
fn a_call_with_broken_arguments_is_named_and_is_in_doubt_afterwards() {
    let log = lines(&[
        asks(&[("1", "logIn", "{}")]),
        answers("1", ""),
        asks(&[("2", "refund", r#"{"order": "#)]),
        answers("2", ""),
        asks(&[("3", "refund", ORDER)]),
        answers("4", ""),
    ]);
    let run = replay(&shop(), log, &["--assume-ok"]).exits(2).says("the arguments of `refund`");
    assert_eq!(found(&run), ["3 error", "5 UNDECIDABLE once", "6 error"]);
}

#[test]
fn the_agent_and_the_time_can_be_given_and_numbers_stay_exact() {
    let rules = r#"(permittedToDo clerk pay :when (and (< (now) (seconds "2030-01-01")) (<= (arg sum) 0.1)))
                   (isa pay ActionType)"#;
    let scratch = Scratch::with(&[("rules.meld", rules)]);
    let pay = |sum: &str| asks(&[("1", "pay", &format!(r#"{{"sum": {sum}}}"#))]).to_string();
    replay(&scratch, pay("0.1"), &["--time", "2029-01-01"]).exits(1);
    replay(&scratch, pay("0.1"), &["--agent", "clerk"]).exits(3);
    let both = ["--agent", "clerk", "--time", "2029-01-01"];
    replay(&scratch, pay("0.1"), &both).exits(0);
    replay(&scratch, pay("0.10000000000000000001"), &both).exits(1);
}
