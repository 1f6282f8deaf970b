//! `meldc lsp`, over its protocol. `editors/neovim/test.lua` drives it from a real editor.

use serde_json::{Value, json};

use crate::scratch::Scratch;

const ROLES: &str = "(genls nurse staff)\n(isa ada nurse)\n";

/// A session in which `a.meld` is open with `text`, beside a saved `roles.meld`.
pub(super) struct Session {
    pub(super) answers: Vec<Value>,
    diagnostics: Vec<Value>,
}

pub(super) fn session(text: &str, requests: &[(&str, Value)]) -> Session {
    let scratch = Scratch::with(&[("roles.meld", ROLES), ("a.meld", "")]);
    let [root, uri] = ["", "a.meld"].map(|name| meld_lsp::uri_of(&scratch.path(name)));
    let document = json!({ "uri": uri, "languageId": "meld", "version": 1, "text": text });
    let mut messages = vec![
        json!({ "id": "start", "method": "initialize", "params": { "rootUri": root, "capabilities": {} } }),
        json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
    ];
    for (id, (method, parameters)) in requests.iter().enumerate() {
        let mut parameters = parameters.clone();
        parameters["textDocument"] = json!({ "uri": uri });
        messages.push(json!({ "id": id, "method": format!("textDocument/{method}"), "params": parameters }));
    }
    messages.extend([json!({ "id": "end", "method": "shutdown" }), json!({ "method": "exit" })]);
    let frame = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    };
    let output =
        scratch.run_with_input(&["lsp"], messages.into_iter().map(frame).collect::<String>()).exits(0).stdout;
    let bodies =
        output.split("Content-Length: ").skip(1).map(|frame| frame.split_once("\r\n\r\n").unwrap().1);
    let received: Vec<Value> = bodies.map(|body| body.replace(&root, "").parse().unwrap()).collect();
    let answers = received.iter().filter(|message| message["id"].is_number());
    let published = received.iter().filter(|message| message["params"]["uri"] == "a.meld");
    Session {
        answers: answers.map(|answer| answer.get("result").unwrap_or(&answer["error"]).clone()).collect(),
        diagnostics: published
            .flat_map(|message| message["params"]["diagnostics"].as_array().unwrap().clone())
            .collect(),
    }
}

fn at(line: u32, character: u32) -> Value {
    json!({ "position": { "line": line, "character": character }, "newName": "carer" })
}

#[test]
fn unsaved_text_gets_ties_and_failing_tests_in_utf_16_columns() {
    let text = "(permittedToDo-WRT A nurse 😀)\n(forbiddenToDo-WRT B nurse 😀) (expect permitted ada (😀))";
    let found = session(text, &[]).diagnostics;
    let brief: Vec<_> =
        found.iter().map(|one| (one["code"].clone(), one["range"]["start"].clone())).collect();
    let start = |character: u32| json!({ "line": 1, "character": character });
    assert_eq!(brief, [(json!("unresolved-conflict"), start(0)), (json!("failed-expectation"), start(31))]);
}

#[test]
fn an_editor_may_name_its_process() {
    let frame = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let input =
        frame(r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}"#)
            + &frame(r#"{"jsonrpc": "2.0", "id": 2, "method": "shutdown"}"#)
            + &frame(r#"{"jsonrpc": "2.0", "method": "exit"}"#);
    for arguments in [["lsp", "--stdio", "--clientProcessId=4711"], ["lsp", "--clientProcessId", "4711"]] {
        Scratch::with(&[]).run_with_input(&arguments, &input).exits(0).says("capabilities");
    }
}

#[test]
fn a_name_is_known_across_files() {
    let questions = ["hover", "definition", "references", "rename"].map(|method| (method, at(0, 17)));
    let answers = session("(permittedToDo nurse read)", &questions).answers;
    let hover = answers[0]["contents"]["value"].as_str().unwrap();
    for part in ["depth 2", "ancestors: staff", "(permittedToDo nurse read)"] {
        assert!(hover.contains(part), "{hover}");
    }
    assert_eq!(
        (&answers[1][0]["uri"], &answers[1][0]["range"]["start"]["character"]),
        (&json!("roles.meld"), &json!(7))
    );
    assert_eq!(answers[2].as_array().unwrap().len(), 3);
    let edits = |file: &str| answers[3]["changes"][file].as_array().unwrap().len();
    assert_eq!((edits("a.meld"), edits("roles.meld")), (1, 2));
}

#[test]
fn a_rename_that_would_join_two_names_is_refused() {
    let mut parameters = at(0, 17);
    parameters["newName"] = json!("staff");
    let answer = &session("(permittedToDo nurse read)", &[("rename", parameters)]).answers[0];
    assert!(answer["message"].as_str().unwrap().contains("staff"), "{answer}");
}

#[test]
fn completion_knows_the_place_in_a_form_that_is_still_open() {
    let labels = |text: &str| -> Vec<Value> {
        let answer = session(text, &[("completion", at(0, text.len() as u32))]).answers.remove(0);
        answer
            .get("items")
            .unwrap_or(&answer)
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["label"].clone())
            .collect()
    };
    assert!(labels("(forb").contains(&json!("forbiddenToDo-WRT")));
    let agents = labels("(forbiddenToDo ");
    assert!(agents.contains(&json!("nurse")) && !agents.contains(&json!("forbiddenToDo")), "{agents:?}");
    assert!(labels("(forbiddenToDo nurse read :").contains(&json!(":when")));
}

#[test]
fn symbols_and_formatting_are_served_and_broken_text_is_left_alone() {
    let questions = [("documentSymbol", json!({})), ("formatting", json!({}))];
    let answers = session("( permittedToDo  nurse read )", &questions).answers;
    assert_eq!(answers[0].as_array().unwrap().len(), 1);
    assert_eq!(answers[1][0]["newText"], "(permittedToDo nurse read)\n");
    assert_eq!(session("( permittedToDo  nurse", &questions).answers[1], json!([]));
}

#[test]
fn every_place_in_a_broken_file_can_be_asked_about() {
    let text =
        "\u{feff}(forbiddenToDo é😀 (a ?x (glob \"*\")) :when (> (setting a) ?x) :overrides (b\r\n)) ) \"";
    let places = (0..2).flat_map(|line| (0..80).map(move |character| at(line, character)));
    let questions: Vec<_> = places
        .flat_map(|place| {
            ["hover", "definition", "completion", "rename"].map(|method| (method, place.clone()))
        })
        .collect();
    let answers = session(text, &questions).answers;
    assert_eq!(answers.len(), questions.len());
    assert!(answers.iter().all(|answer| answer["message"] != "internal fault"));
}
