//! What each token may and may not do.

use serde_json::{Value, json};

use super::{Server, project, token, wait_until};

const RULES: &str = "(permittedToDo-WRT Work * act) (forbiddenToDo intern (act risky))
(permittedToDo-WRT Work admin wipe) (permittedToDo-WRT Work root wipe) (requireApproval * (act held))";

/// With the tokens of the agent `bot`, a gateway and an approver.
fn start() -> (Server, [String; 3]) {
    let scratch = project(RULES);
    let holders =
        [&["--agent", "bot", "--role", "intern"][..], &["--gateway", "front"], &["--approver", "kim"]];
    let tokens = holders.map(|holder| token(&scratch, holder));
    (Server::start(scratch, &["--tokens", "tokens.toml"]), tokens)
}

/// Each route that takes a request, with a body that asks for `(action argument)`.
fn askings(agent: &str, roles: &[&str], action: &str, argument: &str) -> [(&'static str, Value); 6] {
    let own = json!({ "agent": agent, "roles": roles, "action": action, "args": [argument] });
    let authzen = json!({
        "subject": { "type": "agent", "id": agent, "properties": { "roles": roles } },
        "action": { "name": action },
        "resource": { "type": "thing", "id": argument },
    });
    [
        ("/v1/plan", json!({ "steps": [{ "agent": "bot", "action": "act", "args": ["safe"] }, own] })),
        (
            "/v1/check",
            json!({ "agent_id": agent, "roles": roles, "action_type": action, "proposition": [argument] }),
        ),
        ("/access/v1/evaluations", json!({ "evaluations": [authzen] })),
        ("/access/v1/evaluation", authzen),
        ("/v1/decide", own.clone()),
        ("/v1/guard", own),
    ]
}

fn is_yes(text: &str) -> bool {
    let answer: Value = text.parse().unwrap();
    let decisions = [&answer["decision"], &answer["evaluations"][0]["decision"]];
    answer["outcome"] == "allow" || decisions.iter().any(|it| **it == true || **it == "PERMITTED")
}

#[test]
fn an_agent_cannot_speak_as_another_claim_a_role_or_shed_one() {
    let (server, [bot, gateway, _]) = start();
    for (agent, roles, action, argument, is_refused) in [
        ("root", &[][..], "wipe", "all", true),
        ("bot", &["admin"], "wipe", "all", true),
        ("bot", &[], "act", "risky", false),
    ] {
        for (path, body) in askings(agent, roles, action, argument) {
            assert!(is_yes(&server.post(&gateway, path, &body).text), "a gateway may ask {path} {body}");
            let answer = server.post(&bot, path, &body);
            assert!(!is_yes(&answer.text), "{path} {body}");
            assert_eq!(answer.text.contains("the token"), is_refused, "{path}: {}", answer.text);
        }
    }
    for (path, body) in askings("bot", &["intern"], "act", "safe") {
        assert!(is_yes(&server.post(&bot, path, &body).text), "{path}");
    }
    server.post(&bot, "/v1/guard", json!({ "action": "act", "args": ["safe"] })).is(200);
    let records = server.records();
    assert_eq!(
        records.last().unwrap()["request"],
        json!({ "agent": "bot", "roles": ["intern"], "action": "act", "args": ["safe"] })
    );
    let attempt =
        records.iter().find(|record| record.to_string().contains("cannot speak as another agent")).unwrap();
    assert!(attempt["agent"] == "bot" && attempt["outcome"] == "deny");
}

#[test]
fn only_an_approver_answers_and_only_as_themselves() {
    let (server, [bot, gateway, kim]) = start();
    server.post(&bot, "/v1/guard", json!({ "action": "act", "args": ["held"] })).is(403);
    server
        .post(&gateway, "/v1/guard", json!({ "agent": "other", "action": "act", "args": ["held"] }))
        .is(403);
    for (token, status) in [(&*bot, 403), (&gateway, 403), ("", 401), ("meld-token-0", 401)] {
        for path in ["/v1/approvals/2/approve", "/v1/approvals/2/deny"] {
            server.post(token, path, json!({ "by": "kim" })).is(status);
        }
        for path in ["/v1/approvals", "/v1/audit", "/v1/status"] {
            server.get(token, path).is(status);
        }
    }
    for (path, body) in askings("bot", &[], "act", "safe") {
        assert!(server.post("", path, body).headers.contains_key("www-authenticate"), "{path}");
    }
    assert_eq!(server.get(&bot, "/v1/approvals/2").is(200)["state"], "pending");
    server.get(&bot, "/v1/approvals/3").is(404);
    server.post(&kim, "/v1/guard", json!({ "agent": "bot", "action": "act", "args": ["safe"] })).is(403);
    server.post(&kim, "/v1/approvals/2/approve", json!({ "by": "lee" })).is(403);
    assert_eq!(server.post(&kim, "/v1/approvals/2/approve", "").is(200)["by"], "kim");
}

#[test]
fn edits_of_the_tokens_hold_without_a_restart_and_a_faulty_file_admits_nobody() {
    let (server, [.., kim]) = start();
    let listed = String::from_utf8(server.scratch.read("tokens.toml")).unwrap();
    assert!(!listed.contains(&kim));
    server
        .scratch
        .run(&["token", "tokens.toml", "--agent", "new", "--role", "intern "])
        .exits(2)
        .says("a space");
    let lee = token(&server.scratch, &["--approver", "lee \"\n[[agent]]"]);
    wait_until(|| server.get(&lee, "/v1/status").status == 200);
    server.scratch.write("tokens.toml", format!("{listed}[[agent]]\nname = \"x\"\nroles = \"{kim}\"\n"));
    wait_until(|| server.get(&kim, "/v1/status").status == 503);
    assert!(server.log().contains("tokens.toml") && !server.log().contains(&kim), "{}", server.log());
    server.scratch.run(&["token", "tokens.toml", "--gateway", "more"]).exits(2);
    server.scratch.write("tokens.toml", format!("\u{feff}{}", listed.replace('\n', "\r\n")));
    wait_until(|| server.get(&kim, "/v1/status").status == 200);
    server.get(&lee, "/v1/status").is(401);
    server.scratch.write("tokens.toml", "");
    wait_until(|| server.get(&kim, "/v1/status").status == 401);
}

#[test]
fn it_does_not_start_open_to_the_network_or_with_what_cannot_work() {
    let scratch = project(RULES);
    let serve = |options: &[&str]| scratch.run(&[&["serve"], options].concat()).exits(2);
    // Both are refused before anything is bound.
    serve(&["--listen", "192.0.2.1:0"]).says("no tokens are set");
    serve(&["--listen", "0", "--proxy", "[2001:db8::1]:0"]).says("no tokens are set");
    serve(&["--listen", "0", "--tokens", "absent.toml"]).says("absent.toml");
    serve(&["--listen", "0", "--store", "redis://db"]).says("no store for a `redis:` URL");
    scratch.write("rules.meld", "(forbidenToDo a b)");
    serve(&["--listen", "0"]).says("rules.meld:1:2");
}
