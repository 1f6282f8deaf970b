//! Edits of the rules while the service runs.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{Server, project, wait_until};

fn health(server: &Server) -> Value {
    server.get("", "/healthz").is(200)
}

/// Each version has a code of its own, and says the opposite of the one before.
fn version(number: usize) -> String {
    let form = ["permittedToDo", "forbiddenToDo"][number % 2];
    format!("({form}-WRT Version{number} * first)\n({form}-WRT Version{number} * second)\n")
}

#[test]
fn a_hundred_swaps_under_load_fail_no_request_and_mix_no_verdict() {
    let (server, is_over) = (Server::start(project(&version(0)), &[]), AtomicBool::new(false));
    let plan = json!({ "steps": (["first", "second"].repeat(5).iter().map(|action| json!({ "agent": "bot", "action": action })).collect::<Vec<_>>()) });
    let load = |path: &str, body: Value| {
        let mut seen: HashMap<String, (u16, Value)> = HashMap::new();
        while !is_over.load(Ordering::Relaxed) {
            let answer = server.post("", path, &body);
            let mut json: Value = answer.text.parse().unwrap();
            json["record"] = json["record"].is_u64().into();
            let digest = json["rules"].as_str().unwrap().to_owned();
            assert_eq!(
                seen.entry(digest).or_insert_with(|| (answer.status, json.clone())),
                &(answer.status, json)
            );
            // Leaves the other tests their share of the processor.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        seen
    };
    let request = json!({ "agent": "bot", "action": "first" });
    let mut digests = vec![health(&server)["rules"].clone()];
    let [decided, planned, guarded] = std::thread::scope(|scope| {
        let askings = [("/v1/decide", request.clone()), ("/v1/plan", plan), ("/v1/guard", request)];
        let clients = askings.map(|(path, body)| scope.spawn(move || load(path, body)));
        let swapping = scope.spawn(|| {
            for number in 1..=100 {
                // In place, as an editor does, and not by a rename.
                server.scratch.write("rules.meld", version(number));
                wait_until(|| digests.last() != Some(&health(&server)["rules"]));
                digests.push(health(&server)["rules"].clone());
            }
        });
        let swapped = swapping.join();
        is_over.store(true, Ordering::Relaxed);
        swapped.unwrap();
        clients.map(|client| client.join().unwrap())
    });

    let number_of =
        |digest: &String| digests.iter().position(|known| known == digest).expect("a whole version");
    assert!([&decided, &planned, &guarded].iter().all(|seen| seen.len() > 50), "the load saw few versions");
    for (digest, (status, answer)) in decided.iter().chain(&planned) {
        let number = number_of(digest);
        assert_eq!(*status, 200);
        for verdict in answer["steps"].as_array().map_or(std::slice::from_ref(answer), Vec::as_slice) {
            assert_eq!(verdict["decision"], ["PERMITTED", "FORBIDDEN"][number % 2]);
            assert_eq!(verdict["winning"][0]["code"], format!("Version{number}"));
        }
    }
    for (digest, (status, answer)) in &guarded {
        assert_eq!((*status, &answer["record"]), ([200, 403][number_of(digest) % 2], &json!(true)));
    }
}

#[test]
fn rules_that_are_broken_or_gone_leave_the_old_ones_in_force_and_say_so() {
    let server = Server::start(project(&version(1)), &[]);
    let decision = || {
        server.post("", "/v1/decide", json!({ "agent": "bot", "action": "first" })).is(200)["decision"]
            .clone()
    };
    let fault = || server.get("", "/v1/status").is(200)["rules_fault"].to_string();
    server.scratch.write("rules.meld", version(0) + "(");
    wait_until(|| fault().contains("rules.meld:3:1"));
    assert!(health(&server)["status"] == "stale" && decision() == "FORBIDDEN");
    assert!(
        server.log().contains("the old rules stay in force")
            && server.get("", "/metrics").text.contains("meld_rules_stale 1")
    );
    std::fs::remove_file(server.scratch.path("meld.toml")).unwrap();
    wait_until(|| fault().contains("does not exist"));
    assert_eq!(decision(), "FORBIDDEN");
    server.scratch.write("rules.meld", version(0));
    server.scratch.write("meld.toml", super::MANIFEST);
    wait_until(|| health(&server)["status"] == "ok");
    assert_eq!(decision(), "PERMITTED");
}

#[test]
fn a_bundle_without_the_signature_is_not_taken_up() {
    let scratch = project(&version(1));
    scratch.run(&["keygen", "key"]).exits(0);
    scratch.run(&["build", "-o", "rules.meldb", "--sign", "key"]).exits(0);
    let server = Server::start(scratch, &["-r", "rules.meldb", "--trust", "key.pub"]);
    let first = health(&server)["rules"].clone();
    server.scratch.write("rules.meld", version(0));
    server.scratch.run(&["build", "-o", "rules.meldb"]).exits(0);
    wait_until(|| server.log().contains("is not signed"));
    assert_eq!(health(&server)["rules"], first);
    server.scratch.run(&["build", "-o", "rules.meldb", "--sign", "key"]).exits(0);
    wait_until(|| server.records().len() == 2);
    assert!(server.records()[1]["rules"] == health(&server)["rules"] && health(&server)["rules"] != first);
}

#[test]
#[cfg(target_os = "linux")]
fn a_save_in_place_lifts_no_ban() {
    use std::io::Write;
    let (allow, ban) = ("(permittedToDo-WRT Work * *)\n", "(forbiddenToDo * drop)\n");
    let server = Server::start(project(&[allow, ban].concat()), &[]);
    let before = health(&server)["rules"].clone();
    let is_banned = || {
        server.post("", "/v1/decide", json!({ "agent": "bot", "action": "drop" })).is(200)["decision"]
            == "FORBIDDEN"
    };
    let mut file = std::fs::File::create(server.scratch.path("rules.meld")).unwrap();
    for part in ["; Edited.\n", allow] {
        file.write_all(part.as_bytes()).unwrap();
        for _ in 0..10 {
            std::thread::sleep(std::time::Duration::from_millis(100));
            assert!(is_banned());
        }
    }
    file.write_all(ban.as_bytes()).unwrap();
    drop(file);
    wait_until(|| health(&server)["rules"] != before);
    assert!(is_banned());
}
