//! Many callers at once, on SQLite. `tests/service/test_crashes.py` kills instances and databases under such load.

use std::thread;

use serde_json::{Value, json};

use super::{Answer, Server, project};

/// The answers, when 16 threads each make `calls` calls.
fn race(server: &Server, calls: usize, body: impl Fn(usize) -> Value + Sync) -> Vec<Answer> {
    let run =
        |thread: usize| (0..calls).map(|_| server.post("", "/v1/guard", body(thread))).collect::<Vec<_>>();
    thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || run(thread))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn on_a_full_disk_just_the_calls_that_are_on_record_are_allowed_and_counted() {
    let scratch = project("(permittedToDo * act) (limitBudget * act :max 99999 :cost 1)");
    // A limit on the size of files stands in for a full disk.
    let server = Server::start_limited(scratch, "trap '' XFSZ; ulimit -f 600", &[]);
    let answers = race(&server, 60, |_| json!({ "agent": "bot", "action": "act" }));
    let (allowed, denied): (Vec<&Answer>, Vec<&Answer>) =
        answers.iter().partition(|answer| answer.status == 200);
    assert!(
        !allowed.is_empty()
            && !denied.is_empty()
            && denied.iter().all(|answer| answer.text.contains("is full"))
    );
    server.scratch.run(&["audit", "verify"]).exits(0).says(&format!("ok: {} records", allowed.len() + 1));
    server.scratch.run(&["budget", "list"]).exits(0).says(&format!("bot  {} of", allowed.len()));
}

#[cfg(target_os = "linux")]
#[test]
fn large_bodies_are_not_all_parsed_at_once() {
    let server = Server::start(project("(permittedToDo * act)"), &["--timeout", "999"]);
    let body = json!({ "agent": "bot", "action": "act", "args": [vec![0; 200_000]] });
    server.post("", "/v1/guard", &body).is(200);
    let for_one = crate::scratch::peak_memory(&server.process);
    assert!(race(&server, 1, |_| body.clone()).iter().all(|answer| answer.status == 200));
    // Parsed, one takes 6 MiB, and all take 100.
    let more = crate::scratch::peak_memory(&server.process) - for_one;
    assert!(more < 64 << 20, "{more}");
}
