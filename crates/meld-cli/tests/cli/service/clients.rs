//! What AuthZEN's certification scenario and AEGIS's OpenCode plugin send.

use serde_json::{Value, json};

use super::{Answer, Server, project, token};

const ONE: &str = "/access/v1/evaluation";
const MANY: &str = "/access/v1/evaluations";

/// The policy that the scenario demands.
const RECORDS: &str = "(define (has ?entity ?key ?wanted)
      (and (present (at (field ?entity properties) ?key)) (= (at (field ?entity properties) ?key) ?wanted)))
    (permittedToDo-WRT Records * read)
    (permittedToDo-WRT Records alice write :when (not (has (context resource) status archived)))
    (permittedToDo-WRT Records * write :when (has (context subject) role admin))
    (permittedToDo-WRT Records alice delete :when (has (context action) soft true))";

fn evaluation(subject: &str, action: &str) -> Value {
    json!({
        "subject": { "type": "user", "id": subject },
        "action": { "name": action },
        "resource": { "type": "record", "id": "record-1" },
    })
}

fn with(mut request: Value, part: &str, properties: Value) -> Value {
    request[part]["properties"] = properties;
    request
}

fn send_json(server: &Server, path: &str, body: impl ToString) -> Answer {
    server.send(path, &[("content-type", "application/json")], Some(&body.to_string()))
}

fn decisions(server: &Server, batch: &Value) -> Value {
    let answer = send_json(server, MANY, batch).is(200);
    answer["evaluations"].as_array().unwrap().iter().map(|it| it["decision"].clone()).collect()
}

#[test]
fn strict_authzen_passes_the_basic_and_batch_levels_of_the_certification() {
    let server = Server::start(project(RECORDS), &["--strict-authzen"]);
    let archived = || json!({ "status": "archived" });
    let mut newer = evaluation("alice", "read");
    (newer["context"], newer["later"]) = (json!({ "time": "2026-01-31T09:30-07:00" }), json!({ "a": true }));
    let admin = with(evaluation("bob", "write"), "subject", json!({ "role": "admin" }));
    let cases = [
        (evaluation("alice", "read"), true),
        (evaluation("alice", "write"), true),
        (evaluation("bob", "read"), true),
        (evaluation("bob", "write"), false),
        (with(evaluation("alice", "write"), "resource", archived()), false),
        (with(admin, "resource", archived()), true),
        (with(evaluation("alice", "delete"), "action", json!({ "soft": true })), true),
        (with(evaluation("alice", "delete"), "action", json!({ "soft": false })), false),
        (newer, true),
    ];
    for ((request, expected), path) in cases.iter().flat_map(|case| [(case, ONE), (case, MANY)]) {
        let answer = send_json(&server, path, request);
        assert_eq!(answer.headers["content-type"], "application/json");
        assert_eq!(answer.is(200)["decision"], *expected, "{request}");
    }
    let (requests, expected): (Vec<Value>, Vec<bool>) = cases.into_iter().unzip();
    assert_eq!(decisions(&server, &json!({ "evaluations": requests })), json!(expected));

    let mut batch = evaluation("alice", "write");
    batch["evaluations"] = json!([]);
    assert_eq!(send_json(&server, MANY, &batch).is(200)["decision"], true);
    batch["resource"] = json!({ "type": "record" });
    batch["evaluations"] =
        json!([{ "resource": { "id": "a" } }, { "resource": { "id": "b", "properties": archived() } }, {}]);
    assert_eq!(decisions(&server, &batch), json!([true, false, false]));

    for (owner, key) in [("", "subject"), ("", "action"), ("", "resource"), ("/action", "name")]
        .into_iter()
        .chain(["/subject", "/resource"].into_iter().flat_map(|part| [(part, "type"), (part, "id")]))
    {
        let mut faulty = evaluation("alice", "read");
        faulty.pointer_mut(owner).unwrap().as_object_mut().unwrap().remove(key);
        send_json(&server, ONE, faulty).is(400);
    }
    for body in ["", "{", "[]"] {
        send_json(&server, ONE, body).is(400);
    }
}

#[test]
fn only_strict_authzen_minds_the_content_type_and_fills_in_an_entity() {
    let rules = "(permittedToDo-WRT Records * read)
        (forbiddenToDo * read :when (and (present (field (context resource) type))
                                         (= (field (context resource) type) secret)))";
    let [strict, plain] =
        [&["--strict-authzen"][..], &[]].map(|options| Server::start(project(rules), options));
    let body = evaluation("alice", "read").to_string();
    for (headers, status) in [
        (&[("content-type", "Application/JSON; charset=utf-8")][..], 200),
        (&[("content-type", "text/plain")], 400),
        (&[("content-type", "application/json-patch+json")], 400),
        (&[], 400),
    ] {
        for path in [ONE, MANY] {
            strict.send(path, headers, Some(&body)).is(status);
            plain.send(path, headers, Some(&body)).is(200);
        }
    }
    let mut batch = evaluation("alice", "read");
    batch["evaluations"] = json!([{ "resource": { "id": "a" } }]);
    assert_eq!([&strict, &plain].map(|server| decisions(server, &batch)), [json!([true]), json!([false])]);
    batch["resource"]["type"] = json!("secret");
    assert_eq!(decisions(&strict, &batch), json!([false]));
}

#[test]
fn a_proposition_goes_by_sorted_key_only_where_no_rule_needs_its_names() {
    let rules = "(permittedToDo-WRT Work * (copy draft public)) (forbiddenToDo * (copy secret))
        (actionParameter move to Place) (actionParameter move from Place) (permittedToDo * (move attic))
        (permittedToDo-WRT Work * (pay ?who)) (forbiddenToDo * pay :when (present (arg abroad)))
        (forbiddenToDo intern *)";
    let server = Server::start(project(rules), &[]);
    let ask = |action: &str, rest: &str| {
        server.post("", "/v1/check", format!(r#"{{"agent_id": "bot", "action_type": "{action}", {rest}}}"#))
    };
    for (action, rest, expected) in [
        ("copy", r#""proposition": {"to": "public", "from": "draft"}"#, "PERMITTED"),
        ("copy", r#""proposition": {"to": "draft", "from": "secret"}"#, "FORBIDDEN"),
        ("copy", r#""args": {"to": "public", "from": "draft"}"#, "UNDECIDABLE"),
        ("move", r#""proposition": {"to": "attic", "from": "hall"}"#, "PERMITTED"),
        ("move", r#""proposition": {"to": "hall", "from": "attic"}"#, "FORBIDDEN"),
        ("pay", r#""proposition": {"abroad": 1}"#, "FORBIDDEN"),
        (
            "pay",
            r#""trace": {"a": [1e999, 0.1]}, "proposition": {"sum": 0.5}, "user_intent": "x""#,
            "PERMITTED",
        ),
    ] {
        assert_eq!(ask(action, rest).is(200)["decision"], expected, "{action} {rest}");
    }
    for slip in ["role", "Roles", "propositon"] {
        assert_eq!(ask("pay", &format!(r#""{slip}": ["intern"]"#)).is(400)["decision"], "UNDECIDABLE");
    }
    server.post("", "/v1/decide", r#"{"agent": "bot", "action": "pay", "trace": 1}"#).is(400);
}

fn step(action: &str, path: &str, seconds: f64) -> Value {
    json!({
        "action_type": action, "agent_id": "coder", "proposition": { "path": path }, "context": { "tool": "edit" },
        "step_id": "step:0", "scheduled_duration_s": seconds, "post_state": {},
    })
}

#[test]
fn aegis_gets_a_plans_verdict_in_its_own_fields() {
    let scratch = project(
        "(permittedToDo-WRT Work coder readFile) (permittedToDo-WRT Work coder modifyFile)
        (forbiddenToDo * (modifyFile locked))
        (obligateSequence readFile modifyFile) (forbid-aggregate modifyFile 1) (obligateWithin modifyFile 60)
        (requirePrecondition modifyFile clean)",
    );
    let [coder, other] = ["coder", "other"].map(|agent| token(&scratch, &["--agent", agent]));
    let server = Server::start(scratch, &["--tokens", "tokens.toml"]);
    assert_eq!(server.get("", "/v1/health").is(200)["status"], "ok");
    let plan = |is_clean: bool, steps: &[&Value]| json!({ "plan_id": "p", "initial_state": { "clean": is_clean }, "steps": steps });
    let (read, edit) = (step("readFile", "a", 1.5), step("modifyFile", "a", 0.0));
    for (plan, decision, summary) in [
        (plan(true, &[&read, &edit]), "PERMITTED", ""),
        (plan(true, &[&read, &step("modifyFile", "locked", 0.0)]), "FORBIDDEN", "step_forbidden:modifyFile"),
        (plan(true, &[&read, &step("bash", "a", 0.0)]), "UNDECIDABLE", "step_undecidable:NO_JURISDICTION"),
        (plan(true, &[&edit]), "FORBIDDEN", "sequence_violation"),
        (plan(true, &[&read, &edit, &edit]), "FORBIDDEN", "aggregate_violation"),
        (plan(true, &[&step("readFile", "a", 60.5), &edit]), "FORBIDDEN", "timing_violation"),
        (plan(false, &[&read, &edit]), "FORBIDDEN", "precondition_violation"),
        (plan(true, &[]), "FORBIDDEN", "empty_plan"),
    ] {
        let answer = server.post(&coder, "/v1/plan_check", &plan).is(200);
        assert_eq!([&answer["plan_decision"], &answer["reason_summary"]], [decision, summary], "{answer}");
    }
    let answer = server.post(&coder, "/v1/plan_check", plan(true, &[&edit])).is(200);
    assert_eq!(
        answer["per_step_verdicts"],
        json!([{ "decision": "PERMITTED", "reason_type": "EXPLICIT_NORM", "action_type": "modifyFile", "agent_id": "coder" }])
    );
    assert_eq!(answer["violations"][0]["step_index"], 0);
    assert_eq!(answer["violations"][0]["constraint_id"], "rules.meld:3");
    server.post(&other, "/v1/plan_check", plan(true, &[&read])).is(403);
    server.post("", "/v1/plan_check", plan(true, &[&read])).is(401);
}

#[test]
fn a_step_keeps_its_names_where_a_later_step_may_read_them() {
    let rules = "(permittedToDo-WRT Work * *)
        (forbiddenToDo * modifyFile :when (some (?call (calls readFile)) (present (field ?call args.path))))";
    let plan = json!({ "steps": [step("readFile", "a", 0.0), step("modifyFile", "a", 0.0)] });
    let answer = Server::start(project(rules), &[]).post("", "/v1/plan_check", plan).is(200);
    assert_eq!(answer["plan_decision"], "FORBIDDEN");
}
