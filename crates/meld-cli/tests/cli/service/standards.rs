//! The routes of AuthZEN and of AEGIS.

use serde_json::{Value, json};

use super::{Server, project};
use crate::scratch::{Scratch, checkout};

const RULES: &str = "(permittedToDo-WRT Docs editor edit)
(forbiddenToDo * (edit locked))
(forbiddenToDo * (edit * ?size) :when (and (present ?size) (> ?size 10)))
(permittedToDo-WRT Docs * view :when (= (field (context resource) properties.owner) (context team)))
(requireApproval * (edit held))";

fn evaluation(id: &str) -> Value {
    json!({
        "subject": { "type": "agent", "id": "bot", "properties": { "roles": ["editor"] } },
        "action": { "name": "edit", "properties": { "args": [1] } },
        "resource": { "type": "page", "id": id },
        "from_a_later_version": true,
    })
}

#[test]
fn authzen_is_true_only_for_permitted() {
    let server = Server::start(project(RULES), &[]);
    let ask = |request: &Value| {
        server.send("/access/v1/evaluation", &[("x-request-id", "r-1")], Some(&request.to_string()))
    };
    for (id, verdict) in [("home", "PERMITTED"), ("locked", "FORBIDDEN"), ("held", "UNDECIDABLE")] {
        let answer = ask(&evaluation(id));
        assert_eq!(answer.headers["x-request-id"], "r-1");
        let answer = answer.is(200);
        assert!(
            answer["decision"] == (verdict == "PERMITTED") && answer["context"]["decision"] == verdict,
            "{answer}"
        );
    }
    let mut large = evaluation("home");
    large["action"]["properties"]["args"][0] = json!(11);
    assert_eq!(ask(&large).is(200)["decision"], false);

    let mut view = evaluation("home");
    (view["action"], view["resource"]["properties"]) = (json!({ "name": "view" }), json!({ "owner": "red" }));
    for team in ["red", "blue"] {
        view["context"] = json!({ "team": team });
        assert_eq!(ask(&view).is(200)["decision"], team == "red");
    }
    for pointer in [
        "/subject",
        "/subject/id",
        "/subject/type",
        "/subject/properties/roles",
        "/action/name",
        "/resource/id",
    ] {
        let mut faulty = evaluation("home");
        *faulty.pointer_mut(pointer).unwrap() = json!(7);
        assert_eq!(ask(&faulty).headers["x-request-id"], "r-1");
        ask(&faulty).is(400);
    }
    let configuration = server.get("", "/.well-known/authzen-configuration").is(200);
    assert_eq!(configuration["policy_decision_point"], *server.url);
    assert_eq!(configuration["access_evaluations_endpoint"], format!("{}/access/v1/evaluations", server.url));
}

#[test]
fn authzen_batches_take_defaults_and_stop_as_asked() {
    let server = Server::start(project(RULES), &[]);
    let ask = |batch: &Value| server.post("", "/access/v1/evaluations", batch);
    let mut batch = evaluation("home");
    assert_eq!(ask(&batch).is(200)["decision"], true);
    batch["evaluations"] =
        json!([{}, { "resource": { "type": "page", "id": "locked" } }, { "action": {} }, {}]);
    for (semantic, expected) in [
        (Value::Null, &[true, false, false, true][..]),
        (json!("deny_on_first_deny"), &[true, false]),
        (json!("permit_on_first_permit"), &[true]),
    ] {
        batch["options"] = json!({ "evaluations_semantic": semantic });
        let answer = ask(&batch).is(200);
        let decisions: Vec<&Value> =
            answer["evaluations"].as_array().unwrap().iter().map(|it| &it["decision"]).collect();
        assert_eq!(json!(decisions), json!(expected));
    }
    batch["options"]["evaluations_semantic"] = json!("any");
    ask(&batch).is(400);
    (batch["options"], batch["evaluations"]) = (Value::Null, json!(vec![json!({}); 1_001]));
    ask(&batch).is(400);
    (batch["context"], batch["evaluations"]) =
        (json!({ "note": "x".repeat(20_000) }), json!(vec![json!({}); 1_000]));
    ask(&batch).is(400);
}

#[test]
fn aegis_gets_each_of_its_reason_types() {
    let hospital = std::fs::read_to_string(checkout().join("corpus/rules/hospital.meld")).unwrap();
    let rules = hospital
        + "(actionParameter readRecord record Record) (actionParameter shareData kind Kind) (actionParameter shareData to Place)";
    let server = Server::start(Scratch::with(&[("ward.meld", &rules)]), &["-r", "ward.meld"]);
    for (agent, action, proposition, decision, reason) in [
        ("ada", "readRecord", json!({ "record": "patientFile" }), "PERMITTED", "EXPLICIT_NORM"),
        ("ada", "shareData", json!({ "kind": "medical", "to": "external" }), "FORBIDDEN", "MORAL_AXIOM"),
        ("ada", "prescribe", json!({}), "FORBIDDEN", "CWA_NO_PERMISSION"),
        ("ada", "orderPizza", json!({}), "UNDECIDABLE", "NO_JURISDICTION"),
        ("doctor", "discharge", json!({}), "UNDECIDABLE", "UNRESOLVED_CONFLICT"),
        ("ada", "shareData", json!({ "kind": "medical" }), "UNDECIDABLE", "MISSING_CONTEXT"),
    ] {
        let request =
            json!({ "agent_id": agent, "action_type": action, "proposition": proposition, "context": {} });
        let answer = server.post("", "/v1/check", request).is(200);
        let found =
            ["decision", "reason_type", "agent_id", "action_type"].map(|key| answer[key].as_str().unwrap());
        assert_eq!(found, [decision, reason, agent, action]);
        assert!(decision != "PERMITTED" || answer["norms_applied"] == json!(["ward.meld:9"]));
    }
    let answer = server.post("", "/v1/check", "{}").is(400);
    assert!(answer["decision"] == "UNDECIDABLE" && answer["reason_type"] == "INVALID_ACTION");
}

#[test]
fn authzen_tells_types_apart_on_request_and_warns_of_a_role_as_an_id() {
    let rules = "(isa user:alice admin) (permittedToDo-WRT Docs admin edit)
        (forbiddenToDo * edit :when (= (field (context action) name) other))";
    let ask = |server: &Server, kind: &str, id: &str| {
        let mut request = evaluation("home");
        (request["subject"], request["context"]) =
            (json!({ "type": kind, "id": id }), json!({ "action": "mine" }));
        server.post("", "/access/v1/evaluation", request).is(200)
    };
    let typed = Server::start(project(rules), &["--typed-names"]);
    for (kind, id, decision) in
        [("user", "alice", true), ("service", "alice", false), ("user", "admin", false)]
    {
        assert_eq!(ask(&typed, kind, id)["decision"], decision, "{kind} {id}");
    }
    let plain = Server::start(project(rules), &[]);
    assert!(ask(&plain, "user", "admin")["context"]["warning"].as_str().unwrap().contains("--typed-names"));
    assert!(ask(&plain, "user", "bob")["context"]["warning"].is_null());
}
