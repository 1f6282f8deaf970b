//! The client that the packages for Python and Node.js share, and dry runs.

use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use meld_bindings::{Attempt, Error, Gate};
use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Answer, ApprovalState, Judgement};
use serde_json::{Value, json};

use super::{MANIFEST, Server, TIMEOUT, head, project, token};

const RULES: &str = "(permittedToDo-WRT Work * pay) (permittedToDo-WRT Work * check)
    (requireApproval * pay :when (> (arg amount) 100))
    (limitBudget * pay :max 300 :per 3600 :cost (arg amount))
    (forbiddenToDo * pay :when (and (present (arg risky)) (not (some (?c (calls check)) (= (field ?c result) fine)))))";

fn pay(amount: u32) -> Value {
    json!({"agent": "bot", "action": "pay", "args": {"amount": amount}, "context": {"born": "1970-01-02"}})
}

fn judge(gate: &Gate, request: &Value, is_dry_run: bool) -> Judgement {
    let request = &Ok(request.to_string().into_bytes());
    gate.judge(Attempt { agent: "bot", action: "pay", request, lookups: Vec::new(), is_dry_run })
}

#[test]
fn a_gateway_asks_first_waits_for_an_answer_and_reports() {
    let scratch = project(RULES);
    let tokens = [token(&scratch, &["--gateway", "app"]), token(&scratch, &["--approver", "ann"])];
    let server = Server::start(scratch, &["--tokens", "tokens.toml"]);
    let [app, ann] = tokens.map(|it| Gate::connect(&format!("{}/", server.url), Some(&it), TIMEOUT).unwrap());

    assert_eq!([40, 250, 900].map(|amount| judge(&ann, &pay(amount), true).outcome), [Allow, Hold, Deny]);
    assert_eq!(judge(&ann, &pay(40), false).outcome, Deny);
    assert!(ann.approvals().unwrap().is_empty());

    let ids = [250, 260].map(|amount| judge(&app, &pay(amount), false).approval.unwrap());
    assert_eq!(ann.approvals().unwrap().into_iter().map(|it| it.id).collect::<Vec<_>>(), ids);
    assert_eq!(app.wait(&ids[0], Duration::from_millis(50)).unwrap().state, ApprovalState::Pending);
    assert!(matches!(app.answer(&ids[0], Answer::Approve, None, None), Err(Error::Unavailable(_))));
    assert!(matches!(ann.answer("1/../2", Answer::Approve, None, None), Err(Error::Invalid(_))));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| app.wait(&ids[0], TIMEOUT).unwrap());
        ann.answer(&ids[0], Answer::Approve, None, Some("fine")).unwrap();
        assert_eq!(waiting.join().unwrap().by.as_deref(), Some("ann"));
    });
    assert_eq!([true, true, false].map(|is_dry| judge(&app, &pay(250), is_dry).outcome), [Allow; 3]);

    let risky = json!({"agent": "bot", "action": "pay", "args": {"amount": 1, "risky": 1}, "session": "s"});
    assert_eq!(judge(&app, &risky, false).outcome, Deny);
    let check = judge(&app, &json!({"agent": "bot", "action": "check", "session": "s"}), false);
    app.report(check.record.unwrap(), "ok", Some(&Ok(b"\"fine\"".to_vec()))).unwrap();
    assert!(matches!(app.report(check.record.unwrap(), "ok", None), Err(Error::Invalid(_))));
    assert_eq!(judge(&app, &risky, false).outcome, Allow);
    assert!(!Value::from(server.records()).to_string().contains("1970"));
}

#[test]
fn a_plain_request_keeps_its_whole_context_on_record() {
    let server = Server::start(project(RULES), &[]);
    server.post("", "/v1/guard?other=1", pay(1)).is(200);
    assert_eq!(server.records().pop().unwrap()["request"]["context"]["born"], "1970-01-02");
}

#[test]
fn an_agent_cannot_read_records_through_dry_runs() {
    let scratch = project("(permittedToDo-WRT Work * pay :when (present (lookup orders (arg amount))))");
    scratch.write("meld.toml", format!("{MANIFEST}[[lookup]]\ntable = \"orders\"\nfile = \"orders.json\"\n"));
    scratch.write("orders.json", r#"{"1": {}}"#);
    let [bot, app] = [token(&scratch, &["--agent", "bot"]), token(&scratch, &["--gateway", "app"])];
    let server = Server::start(scratch, &["--tokens", "tokens.toml"]);
    server.post(&bot, "/v1/dry-run", pay(1)).is(403);
    assert_eq!(server.post(&app, "/v1/dry-run", pay(1)).is(200)["outcome"], "allow");
    server.post(&app, "/v1/dry-run", r#"{"agent": "bot""#).is(400);
}

#[test]
fn whatever_is_not_the_services_yes_denies() {
    let allow = r#"{"outcome": "allow", "findings": [], "approval": null, "record": 2}"#;
    let answers = [
        ("200 OK", allow, Allow),
        ("200 OK", "<html>Log in</html>", Deny),
        ("200 OK", r#"{"outcome": "allow", "findings": [], "dry_run": true}"#, Deny),
        ("200 OK", &allow[..40], Deny),
        ("502 Bad Gateway", allow, Deny),
        ("307 Temporary Redirect\r\nlocation: /v1/guard", allow, Deny),
    ];
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    for (status, body, expected) in answers {
        std::thread::scope(|scope| {
            let judged = scope.spawn(|| judge(&Gate::connect(&url, None, TIMEOUT).unwrap(), &pay(1), false));
            let (mut stream, _) = listener.accept().unwrap();
            head(&mut stream);
            write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
            assert_eq!(judged.join().unwrap().outcome, expected, "{status} {body}");
        });
    }

    let gate = Gate::connect(&url, None, Duration::from_millis(100)).unwrap();
    assert!(judge(&gate, &pay(1), false).to_string().contains("did not answer in time"));
    drop(listener);
    let denied = judge(&gate, &pay(1), false);
    assert!(denied.outcome == Deny && denied.to_string().contains("cannot be reached"), "{denied}");
}
