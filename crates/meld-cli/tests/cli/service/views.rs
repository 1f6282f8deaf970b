//! The routes of the approvers' page, and waiting for an answer.

use serde_json::{Value, json};

use super::{Server, project, token, wait_until};

const RULES: &str = "(permittedToDo-WRT Work * pay)
(requireApproval * pay :when (> (arg amount) 100))
(forbiddenToDo * pay :when (> (arg amount) 500))";
const VIEWS: [&str; 8] = [
    "/v1/queue",
    "/v1/cards?ids=2",
    "/v1/cards/2",
    "/v1/answers",
    "/v1/trail",
    "/v1/names",
    "/v1/overview",
    "/v1/rule-counts",
];

fn pay(amount: u32) -> Value {
    json!({ "agent": "bot", "action": "pay", "args": { "amount": amount } })
}

/// Holds a call, and gives what an answer must name.
fn hold(server: &Server, amount: u32) -> Value {
    let held = server.post("", "/v1/guard", pay(amount)).is(403);
    let card = server.get("", &format!("/v1/cards/{}", held["approval"].as_str().unwrap())).is(200);
    json!({ "id": card["id"], "shown": card["shown"] })
}

fn each(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn only_an_approver_reads_the_views_or_answers_and_an_agent_waits_only_for_its_own() {
    let scratch = project(RULES);
    let [bot, other, app, kim] =
        [["--agent", "bot"], ["--agent", "other"], ["--gateway", "app"], ["--approver", "kim"]]
            .map(|holder| token(&scratch, &holder));
    let server = Server::start(scratch, &["--tokens", "tokens.toml"]);
    server.post(&bot, "/v1/guard", pay(250)).is(403);
    let shown = server.get(&kim, "/v1/cards/2").is(200)["shown"].take();
    for (token, status) in [("", 401), (&bot, 403), (&app, 403)] {
        VIEWS.iter().for_each(|route| _ = server.get(token, route).is(status));
        let all = json!({ "answer": "approve", "items": [{ "id": "2", "shown": shown }] });
        server.post(token, "/v1/answers", all).is(status);
        server.post(token, "/v1/approvals/2/revoke", json!({ "shown": shown })).is(status);
    }
    VIEWS.iter().for_each(|route| _ = server.get(&kim, route).is(200));
    server.get(&other, "/v1/approvals/2?wait=60").is(404);
    let own = server.get(&bot, "/v1/approvals/2?wait=0.05").is(200);
    assert_eq!(json!([own["state"], own["filing"], own["shown"]]), json!(["pending", null, null]));
}

#[test]
fn bad_parameters_are_refused() {
    let server = Server::start(project(RULES), &[]);
    let many = format!("/v1/cards?ids={}2", "2,".repeat(50));
    for route in [
        "/v1/queue?limit=51",
        "/v1/queue?agnet=bot",
        "/v1/queue?after=x",
        "/v1/cards?ids=",
        &many,
        "/v1/answers?limit=0",
        "/v1/trail?limit=501",
        "/v1/trail?since=yesterday",
        "/v1/overview?range=year",
        "/v1/approvals/2?wait=61",
        "/v1/approvals/2?wait=NaN",
    ] {
        assert!(server.get("", route).is(400)["error"].is_string(), "{route}");
    }
    server.get("", "/v1/cards/2").is(404);
    for route in ["/v1/queue?after=", "/v1/trail?action=pay&after=", "/v1/trail?session=s&before="] {
        server.get("", &format!("{route}{}", u64::MAX)).is(200);
    }
    server.post("", "/v1/answers", json!({ "answer": "deny", "items": [], "by": "kim" })).is(400);
    server.post("", "/v1/approvals/2/revoke", json!({ "by": "kim" })).is(400);
}

#[test]
fn a_selection_takes_one_reason_and_each_conflict_is_told() {
    let server = Server::start(project(RULES), &[]);
    let [first, second, mut third] = [201, 202, 203].map(|amount| hold(&server, amount));
    server.post("", "/v1/approvals/3/deny", json!({ "shown": second["shown"], "by": "lee" })).is(200);
    third["shown"] = first["shown"].clone();
    let all =
        json!({ "answer": "approve", "items": [first, second, third], "by": "kim", "because": "Fine." });
    let results = server.post("", "/v1/answers", all).is(200)["results"].take();
    assert_eq!(each(&results, "status"), json!([200, 409, 409]));
    assert_eq!(each(&results, "conflict"), json!([null, "answered", "replaced"]));
    assert_eq!(each(&each(&results, "approval"), "by"), json!(["kim", "lee", null]));
    assert_eq!(results[0]["approval"]["because"], "Fine.");
    assert_eq!(each(&server.get("", "/v1/queue").is(200)["cards"], "id"), json!(["4"]));
    assert_eq!(each(&server.get("", "/v1/answers").is(200)["cards"], "state"), json!(["approved", "denied"]));
    assert_eq!(server.get("", "/v1/answers?limit=1").is(200)["complete"], false);

    let late = json!({ "shown": first["shown"], "by": "lee" });
    assert_eq!(server.post("", "/v1/approvals/2/deny", &late).is(409)["approval"]["by"], "kim");
    server.post("", "/v1/approvals/2/revoke", &late).is(200);
    let cards = server.get("", "/v1/cards?ids=2,99,4").is(200);
    assert_eq!(each(&cards["cards"], "state"), json!(["denied", "pending"]));
}

#[test]
fn an_edit_makes_cards_stale_and_leaves_a_denial() {
    let server = Server::start(project(RULES), &[]);
    let [_, waiting] = [201, 202].map(|amount| hold(&server, amount));
    server.scratch.run(&["approvals", "deny", "2", "--by", "kim"]).exits(0);
    server.scratch.write("rules.meld", format!("; A comment.\n{RULES}"));
    wait_until(|| server.get("", "/v1/queue").is(200)["stale"] == 1);
    let answer = json!({ "shown": waiting["shown"], "by": "kim" });
    assert_eq!(server.post("", "/v1/approvals/3/approve", answer).is(409)["conflict"], "stale");
    assert_eq!(server.post("", "/v1/guard", pay(201)).is(403)["outcome"], "deny");
}

#[test]
fn a_caller_that_waits_learns_of_an_answer_from_the_command_line() {
    let server = Server::start(project(RULES), &[]);
    hold(&server, 250);
    server.scratch.run(&["approvals", "revoke", "2", "--by", "lee"]).exits(2).says("nothing to take back");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| server.get("", "/v1/approvals/2?wait=60").is(200));
        server.scratch.run(&["approvals", "approve", "2", "--by", "kim"]).exits(0);
        assert_eq!(waiting.join().unwrap()["by"], "kim");
    });
    server.scratch.run(&["approvals", "revoke", "2", "--by", "lee"]).exits(0).says("denied");
    assert_eq!(server.post("", "/v1/guard", pay(250)).is(403)["outcome"], "deny");
}

#[test]
fn holds_of_the_service_and_of_other_processes_link_to_the_page_while_it_runs() {
    let mut server = Server::start(project(RULES), &["--public-url", "https://example.org/meld/"]);
    let held = server.post("", "/v1/guard", pay(250)).is(403);
    assert_eq!(held["link"], "https://example.org/meld/#approval=2");
    assert!(held["message"].as_str().unwrap().ends_with("https://example.org/meld/#approval=2"));

    let rules = server.scratch.path("rules.meldb");
    server.scratch.run(&["build", "-o", rules.to_str().unwrap()]).exits(0);
    let rules = ddic_engine::Bundle::from_bytes(std::fs::read(rules).unwrap()).unwrap();
    let mut guard = meld_guard::Guard::new(meld_guard::Store::new(server.scratch.path(".meld")));
    let request = ddic_engine::Request::new("ada", "pay").named("amount", 300);
    let mut link = || guard.judge(meld_guard::Call::new(&rules, &request), std::time::SystemTime::now()).link;
    wait_until(|| link().is_some_and(|link| link.starts_with("https://example.org/meld/#approval=")));
    server.terminate();
    server.process.wait().unwrap();
    assert_eq!(link(), None);
    server.scratch.run(&["serve", "--public-url", "https://kim:word@example.org"]).exits(2);
}

#[test]
fn cursors_and_counts_survive_a_restart() {
    let mut server = Server::start(project(RULES), &[]);
    for amount in [1, 250, 900] {
        server.post("", "/v1/guard", pay(amount));
    }
    let page = server.get("", "/v1/trail?action=pay&limit=2").is(200);
    assert_eq!(each(&page["rows"], "outcome"), json!(["deny", "hold"]));
    server.terminate();
    server.process.wait().unwrap();

    let server = Server::start(std::mem::replace(&mut server.scratch, project("")), &[]);
    server.post("", "/v1/guard", pay(2)).is(200);
    let numbers = |query: String| {
        each(&server.get("", &format!("/v1/trail?action=pay&{query}")).is(200)["rows"], "number")
    };
    assert_eq!(numbers(format!("before={}", page["next"])), json!([2]));
    assert_eq!(numbers(format!("after={}", page["latest"])), json!([5]));
    assert_eq!(
        server.get("", "/v1/overview").is(200)["totals"],
        json!({ "allow": 2, "ask": 0, "hold": 1, "deny": 1 })
    );
    assert_eq!(server.get("", "/v1/rule-counts").is(200)["counts"]["rules.meld:3"]["denied"], 1);
    assert_eq!(server.get("", "/v1/queue").is(200)["total"], 1);
}
