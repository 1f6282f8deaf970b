//! How the proxy and its server end.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::json;

use super::{call, project, proxy};

const LISTEN: &str = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"subscriptions/listen\",\"params\":{}}\n";

fn kill(signal: &str, process: &str) -> bool {
    Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]).output().unwrap().status.success()
}

#[test]
fn a_signal_ends_the_server_too() {
    let heeds = "trap 'touch heard; exit' TERM; echo $$; while :; do sleep 0.05; done";
    let ignores = "trap '' TERM; echo $$; exec sleep 100";
    for (server, signal, closes_input) in
        [(heeds, "TERM", true), (ignores, "TERM", true), (heeds, "INT", false)]
    {
        let scratch = project("");
        let mut child = scratch.command(&proxy(server)).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let server_id = output.next().unwrap().unwrap();
        let _input = child.stdin.take().filter(|_| !closes_input);
        assert!(kill(signal, &child.id().to_string()));
        let status = child.wait().unwrap();
        assert!(!kill("KILL", &server_id), "the server was left behind: {server}");
        assert_eq!((status.code(), scratch.path("heard").exists()), (Some(0), server == heeds));
    }
}

#[test]
fn a_client_ends_its_subscriptions_by_leaving() {
    let (scratch, silent) = (project(""), proxy("cat > /dev/null"));
    assert_eq!(scratch.run_with_input(&silent, LISTEN).exits(0).stdout, "");
    let with_a_call = format!("{LISTEN}{}", call(2, "act", &json!({})));
    assert_eq!(scratch.run_with_input(&silent, with_a_call).exits(2).json()["id"], 2);
}
