//! Our own routes.

use serde_json::json;

use super::{Server, project};

const RULES: &str = "(permittedToDo-WRT Shop * refund)
(forbiddenToDo * (refund ?amount) :when (> ?amount 1000))
(permittedToDo * ping) (limitRate * ping :max 1 :per 3600)
(permittedToDo * mail) (requireApproval * mail)
(forbidAggregate refund 1)";

#[test]
fn a_verdict_is_that_of_the_command_line_with_the_digest() {
    let server = Server::start(project(RULES), &[]);
    let digest = server.get("", "/healthz").is(200)["rules"].clone();
    for (status, request) in [
        (200, r#"{"agent": "bot", "action": "refund", "args": [1000]}"#),
        (200, r#"{"agent": "bot", "action": "refund", "args": [1000.000000000000000001]}"#),
        (200, r#"{"agent": "bot", "action": "refund"}"#),
        (200, "\u{feff}{\"agent\": \"bot\", \"action\": \"mail\"}"),
        (400, r#"{"agent": "bot", "action": "ping", "action": "refund"}"#),
        (400, r#"{"action": "refund"}"#),
    ] {
        let mut expected = server.scratch.run_with_input(&["decide", "--batch", "-"], request).json();
        expected["rules"] = digest.clone();
        assert_eq!(server.post("", "/v1/decide", request).is(status), expected);
    }
    let step = json!({ "agent": "bot", "action": "refund", "args": [1] });
    assert!(
        server.post("", "/v1/decide?explain=true", &step).is(200)["explanation"]
            .to_string()
            .contains("winning:")
    );
    assert_eq!(server.post("", "/v1/plan", json!({ "steps": [step] })).is(200)["decision"], "PERMITTED");
    assert_eq!(
        server.post("", "/v1/plan", json!({ "steps": [step, step] })).is(200)["violations"][0]["step"],
        2
    );
    server.post("", "/v1/plan", "{}").is(400);
    assert_eq!(server.records().iter().map(|record| &record["event"]).collect::<Vec<_>>(), ["rules"]);
}

#[test]
fn only_an_allowed_call_has_a_status_of_success() {
    let server = Server::start(project(RULES), &[]);
    let call = |action: &str| {
        server.post("", "/v1/guard", json!({ "agent": "bot", "action": action, "args": [2000] }))
    };
    assert_eq!(call("ping").is(200)["outcome"], "allow");
    let limited = call("ping");
    assert!(limited.is(429)["outcome"] == "deny" && limited.headers.contains_key("retry-after"));
    assert_eq!(call("refund").is(403)["outcome"], "deny");
    assert_eq!(call("mail").is(403)["outcome"], "hold");
    assert_eq!(server.post("", "/v1/guard", "{").is(400)["outcome"], "deny");
    assert_eq!(server.get("", "/v1/audit?outcome=deny").is(200)["records"].as_array().unwrap().len(), 3);

    std::fs::remove_file(server.scratch.path(".meld/guard.db")).unwrap();
    assert_eq!(call("mail").is(503)["outcome"], "deny");
    assert!(
        server.log().contains("is damaged")
            && server.get("", "/v1/status").is(200)["store_fault"].is_string()
    );

    let metrics = server.get("", "/metrics").text;
    for line in [
        "meld_calls_total{entrance=\"guard\",outcome=\"deny\"} 4",
        "meld_requests_total{route=\"/v1/guard\",status=\"403\"} 2",
        "meld_unrecorded_calls_total 1",
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in\n{metrics}");
    }
}

#[test]
fn an_approval_lets_the_same_call_through_once() {
    let server = Server::start(project(RULES), &[]);
    let call = |arguments: &str| {
        server.post("", "/v1/guard", format!(r#"{{"agent":"bot","action":"mail","args":{arguments}}}"#))
    };
    assert_eq!(call(r#"{"dry": true, "to": "a"}"#).is(403)["approval"], "2");
    assert_eq!(call(r#"{"dry": "true", "to": "a"}"#).is(403)["approval"], "3");
    let page = server.get("", "/v1/approvals?limit=1").is(200);
    assert_eq!((&page["approvals"][0]["id"], &page["next"]), (&json!("3"), &json!(3)));
    assert_eq!(
        server.get("", "/v1/approvals?before=3").is(200)["approvals"][0]["norms"][1]["source"],
        "(requireApproval * mail)"
    );

    server.post("", "/v1/approvals/2/approve", "{}").is(400);
    server.post("", "/v1/approvals/9/approve", json!({ "by": "kim" })).is(404);
    server.post("", "/v1/approvals/2/approve", json!({ "by": "kim" })).is(200);
    server.post("", "/v1/approvals/2/approve", json!({ "by": "kim" })).is(409);
    server.post("", "/v1/approvals/3/deny", json!({ "by": "kim", "because": "Not now." })).is(200);
    assert_eq!(call(r#"{"dry": "true", "to": "a"}"#).is(403)["findings"][0]["because"], "Not now.");
    call(r#"{ "to": "a", "dry": true }"#).is(200);
    call(r#"{"dry": true, "to": "a"}"#).is(403);
    server
        .scratch
        .run(&["audit", "list", "--outcome", "allow", "--action", "mail", "--format", "json"])
        .exits(0)
        .json();
}

#[test]
fn another_site_can_neither_act_nor_read() {
    let server = Server::start(project(RULES), &[]);
    server.post("", "/v1/guard", json!({ "agent": "bot", "action": "mail" })).is(403);
    let approve =
        |headers: &[(&str, &str)]| server.send("/v1/approvals/2/approve", headers, Some(r#"{"by": "kim"}"#));
    for headers in [
        &[("sec-fetch-site", "cross-site")][..],
        &[("sec-fetch-site", "same-site"), ("origin", &server.url)],
        &[("origin", "http://other.example")],
        &[("origin", "http://127.0.0.1:1")],
        &[("origin", "null")],
        &[("host", "other.example"), ("origin", "http://other.example"), ("sec-fetch-site", "same-origin")],
    ] {
        approve(headers).is(403);
        server.send("/v1/audit", headers, None).is(403);
    }
    approve(&[("origin", &server.url)]).is(200);
    let page = server.send("/", &[("sec-fetch-site", "cross-site")], None);
    assert!(
        page.status == 200
            && page.headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'")
    );
}

#[test]
fn a_wrong_route_or_query_is_named_in_json() {
    let server = Server::start(project(RULES), &[]);
    for (path, status) in [
        ("/v1/none", 404),
        ("/v1/decide", 405),
        ("/v1/audit?agnet=x", 400),
        ("/v1/audit?limit=0", 400),
        ("/v1/approvals/%ff", 400),
    ] {
        assert!(server.get("", path).is(status)["error"].is_string(), "{path}");
    }
    assert!(!server.get("", "/metrics").text.contains("none"));
}
