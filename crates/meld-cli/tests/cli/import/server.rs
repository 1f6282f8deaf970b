//! Servers that page, talk aside, fail or stall. Each is a shell script.

#![cfg(unix)]

use serde_json::json;

use super::outcomes;
use crate::scratch::{Run, Scratch};

/// `say ID MEMBER` answers a request. `hear` notes what the client sent.
const PRELUDE: &str = r#"say() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$1" "$2"; }
    hear() { read -r line && printf '%s\n' "$line" >> heard; }"#;
const OPENING: &str = r#"hear; say 1 '"result":{}'; hear; hear"#;

fn import_from(scratch: &Scratch, script: &str, seconds: &str) -> Run {
    scratch.run(&["import", "--timeout", seconds, "--", "sh", "-c", &format!("{PRELUDE}\n{script}")])
}

#[test]
fn every_page_is_read_and_the_server_is_stopped() {
    let scratch = Scratch::with(&[]);
    let script = format!(
        r#"echo $$ > pid; echo Starting; {OPENING}
        say '"p"' '"method":"ping"'; hear; say 2 '"method":"roots/list"'; hear
        say 2 '"result":{{"tools":[{{"name":"a","annotations":{{"readOnlyHint":true}}}}],"nextCursor":""}}'; hear
        say 3 '"result":{{"tools":[{{"name":"b"}}]}}'; exec sleep 600"#
    );
    import_from(&scratch, &script, "60").exits(0);
    assert_eq!(outcomes(&scratch, &[("a", json!({})), ("b", json!({}))]), ["allow", "hold"]);
    let heard = String::from_utf8(scratch.read("heard")).unwrap();
    let heard: Vec<serde_json::Value> = heard.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!([&heard[1]["method"], &heard[2]["method"]], ["notifications/initialized", "tools/list"]);
    assert!(heard[3]["result"] == json!({}) && heard[4]["error"]["code"] == -32601, "{heard:?}");
    assert_eq!(heard[5]["params"], json!({ "cursor": "" }));
    let mut probe = std::process::Command::new("sh");
    assert!(
        !probe
            .args(["-c", "kill -0 $(cat pid)"])
            .current_dir(scratch.path(""))
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn a_server_that_fails_leaves_no_file() {
    let scratch = Scratch::with(&[]);
    let page = r#"'"result":{"tools":[{"name":"a"}],"nextCursor":"x"}'"#;
    for (script, seconds, cause) in [
        (
            r"printf 'Set \033[2JTOKEN\n' >&2".to_owned(),
            "60",
            r"answered `initialize`. It wrote: Set \u{1b}[2JTOKEN",
        ),
        ("cat > /dev/null".to_owned(), "1", "did not answer `initialize` within 1 s"),
        (format!("{OPENING}; say 2 {page}"), "60", "ended before it answered `tools/list`"),
        (format!("{OPENING}; say 2 {page}; say 3 {page}"), "60", "the same page"),
        (
            format!(r#"{OPENING}; say 2 '"error":{{"code":1,"message":"Log in."}}'"#),
            "60",
            "`tools/list`: Log in.",
        ),
        (format!(r#"{OPENING}; say 2 '"result":7'"#), "60", "without a list `tools`"),
        ("head -c 70000000 /dev/zero".to_owned(), "60", "sent over 64 MiB"),
    ] {
        import_from(&scratch, &script, seconds).exits(2).says(cause);
    }
    scratch.run(&["import", "--", "./absent"]).exits(2).says("cannot start `./absent`");
    assert!(!scratch.path("tools.meld").exists());
}
