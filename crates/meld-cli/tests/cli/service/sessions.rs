//! Sessions, reports, events and lookups over HTTP.

use std::io::Write;
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{MANIFEST, Server, head, project, token};

const RULES: &str = r#"(permittedToDo-WRT Shop * *) (actionParameter refund order Text)
    (forbiddenToDo * (refund ?order) :when (not (some (?c (calls userSays)) (mentions (field ?c args.text) ?order))))
    (forbiddenToDo * (refund ?order) :when (called (refund ?order)))
    (forbiddenToDo * (ship ?id) :when (not (present (lookup orders ?id))) :because ("There is no order " ?id "."))
    (forbiddenToDo * (ship ?id) :when (= (field (lookup orders ?id) state) sent))"#;

fn refund() -> Value {
    json!({ "agent": "bot", "action": "refund", "args": ["W1"], "session": "s1" })
}

fn says() -> Value {
    json!({ "agent": "user", "action": "userSays", "args": { "text": "Refund W1" }, "session": "s1" })
}

fn with(mut request: Value, key: &str, value: Value) -> Value {
    request[key] = value;
    request
}

fn ship(id: &str) -> Value {
    json!({ "agent": "bot", "action": "ship", "args": [id] })
}

#[test]
fn only_a_gateway_names_a_session_and_it_reports_only_its_own_calls() {
    let scratch = project(RULES);
    let [shop, other] = ["shop", "other"].map(|name| token(&scratch, &["--gateway", name]));
    let (bot, kim) = (token(&scratch, &["--agent", "bot"]), token(&scratch, &["--approver", "kim"]));
    let server = Server::start(scratch, &["--tokens", "tokens.toml"]);

    assert_eq!(server.post(&shop, "/v1/guard", refund()).is(403)["outcome"], "deny");
    server.post(&shop, "/v1/guard", says()).is(403);
    for token in [&bot, &kim] {
        server.post(token, "/v1/event", with(says(), "agent", json!("bot"))).is(403);
    }
    server.post(&shop, "/v1/event", json!({ "agent": "user", "action": "userSays" })).is(400);
    server.post(&shop, "/v1/event", says()).is(200);

    let own = json!({ "action": "refund", "args": ["W1"] });
    assert_eq!(server.post(&bot, "/v1/guard", &own).is(403)["outcome"], "hold");
    for (key, value) in
        [("session", json!("s1")), ("history", json!([])), ("lookups", json!({ "orders": { "W1": 1 } }))]
    {
        for route in ["/v1/guard", "/v1/decide"] {
            let refusal = server.post(&bot, route, with(own.clone(), key, value.clone())).is(403);
            assert!(refusal["error"].as_str().unwrap().contains("gateway"), "{refusal}");
        }
    }
    for (key, value) in [("history", json!([])), ("time", json!("2026-01-05")), ("session", json!(""))] {
        assert_eq!(server.post(&shop, "/v1/guard", with(refund(), key, value)).is(400)["outcome"], "deny");
    }

    let report =
        json!({ "record": server.post(&shop, "/v1/guard", refund()).is(200)["record"], "status": "ok" });
    assert_eq!(server.post(&shop, "/v1/guard", refund()).is(403)["outcome"], "hold");
    server.post(&shop, "/v1/result", with(report.clone(), "status", json!("fine"))).is(400);
    for (token, status) in [(&bot, 403), (&kim, 403), (&other, 404), (&shop, 200), (&shop, 409)] {
        server.post(token, "/v1/result", &report).is(status);
    }
    assert_eq!(server.post(&shop, "/v1/guard", refund()).is(403)["outcome"], "deny");
}

#[test]
fn decide_takes_a_history_and_says_what_it_needs() {
    let server = Server::start(project(RULES), &[]);
    assert_eq!(
        server.post("", "/v1/decide", ship("W1")).is(200)["needs"],
        json!([{ "table": "orders", "key": "W1" }])
    );
    let absent = server
        .post("", "/v1/decide", with(ship("W1"), "lookups", json!({ "orders": { "W1": null } })))
        .is(200);
    assert_eq!(absent["winning"][0]["because"], "There is no order W1.");
    assert_eq!(absent["evidence"][0]["found"], "no record `W1` in `orders`");

    let said = json!([{ "agent": "user", "action": "userSays", "args": { "text": "W1, please" } }]);
    let plan = json!({ "steps": [with(refund(), "history", said.clone()), refund()] });
    let steps = &server.post("", "/v1/plan", plan).is(200)["steps"];
    assert_eq!([&steps[0]["decision"], &steps[1]["decision"]], ["PERMITTED", "FORBIDDEN"]);
    server.post("", "/v1/plan", json!({ "steps": [refund(), with(refund(), "history", said)] })).is(400);
}

/// A shop that answers by the last part of the path. Gives its address, and the paths that it is asked for.
fn shop() -> (String, Receiver<String>) {
    let (listener, (sender, paths)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let path = head(&mut stream).split(' ').nth(1).unwrap().to_owned();
            let (status, body) = match path.rsplit('/').next().unwrap() {
                "open" => ("200 OK", r#"{"state": "open"}"#),
                "moved" => ("302 Found\r\nlocation: /orders/open", ""),
                "broken" => ("500 Oh", r#"{"state": "open"}"#),
                "page" => ("200 OK", "<html>"),
                _ => ("404 Not Found", ""),
            };
            let _ = sender.send(path);
            let _ = write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        }
    });
    (address, paths)
}

#[test]
fn a_url_gets_its_key_escaped_and_only_404_is_absent() {
    let ((address, paths), scratch) = (shop(), project(RULES));
    let lookup = format!("[[lookup]]\ntable = \"orders\"\nurl = \"http://{address}/orders/{{key}}\"");
    scratch.write("meld.toml", format!("{MANIFEST}{lookup}"));
    let server = Server::start(scratch, &[]);
    let cause = |id: &str| server.post("", "/v1/guard", ship(id)).is(403)["findings"][0]["cause"].clone();
    server.post("", "/v1/guard", ship("open")).is(200);
    assert_eq!(cause("../x/open?a#é %2F"), "forbidden");
    assert_eq!(["moved", "broken", "page", "", ".", ".."].map(cause), ["lookup"; 6]);
    let asked: Vec<String> = paths.try_iter().map(|path| path.replace("/orders/", "")).collect();
    assert_eq!(asked, ["open", "..%2Fx%2Fopen%3Fa%23%C3%A9%20%252F", "moved", "broken", "page"]);
}

#[test]
fn a_file_is_read_for_each_call_and_a_faulty_one_denies() {
    let scratch = project(RULES);
    scratch.write("meld.toml", format!("{MANIFEST}[[lookup]]\ntable = \"orders\"\nfile = \"orders.json\""));
    let server = Server::start(scratch, &[]);
    let finding = || server.post("", "/v1/guard", ship("W1")).is(403)["findings"][0].clone();
    assert!(finding()["message"].as_str().unwrap().contains("`orders.json` cannot be read"));
    server.scratch.write("orders.json", "\u{feff}{\r\n\"W1\": {\"state\": \"open\"}}");
    server.post("", "/v1/guard", ship("W1")).is(200);
    server.scratch.write("orders.json", "\u{feff}{\r\n\"W1\": {\"state\": \"sent\"}}");
    assert_eq!(finding()["evidence"], json!(["the record `W1` in `orders`"]));
    for faulty in
        ["", "[]", r#"{"W1": {"state": "open"}"#, r#"{"W1": {"state": "sent"}, "W1": {"state": "open"}}"#]
    {
        server.scratch.write("orders.json", faulty);
        assert_eq!(finding()["cause"], "lookup", "{faulty}");
    }
    let replayed = server.scratch.run(&["audit", "replay"]).exits(0).stdout;
    assert!(replayed.contains("0 of 7 verdicts would change\n7 cannot be told"), "{replayed}");
}
