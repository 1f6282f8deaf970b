//! The secrets broker and its client.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use super::{MANIFEST, Server, project, token};
use crate::scratch::Run;

const MARKER: &str = "zebra7marker";
const RULES: &str = "(permittedToDo-WRT Keys bot useSecret) (permittedToDo-WRT Keys bot act)
(forbiddenToDo * (useSecret crm admin) :because \"Not for agents.\")
(requireApproval * (useSecret bank)) (requireApproval * act)
(limitRate * (useSecret mail) :max 1 :per 3600)";

/// With the tokens of `bot`, of an agent with no permission, of a gateway and of an approver.
fn start(mode: &str) -> (Server, [String; 4]) {
    let scratch = project(RULES);
    let mut manifest = format!(
        "{MANIFEST}[guard]\nmode = '{mode}'\n[[secret]]\nsystem = 'crm'\nscope = 'admin'\nenv = 'CRM'\n"
    );
    for system in ["crm", "unset", "binary"] {
        manifest += &format!("[[secret]]\nsystem = '{system}'\nenv = '{}'\n", system.to_uppercase());
    }
    for system in ["bank", "mail"] {
        manifest += &format!("[[secret]]\nsystem = '{system}'\nfile = 'keys/{system}'\n");
        scratch.write(&format!("keys/{system}"), format!("{MARKER}-{system}\n"));
    }
    scratch.write("meld.toml", manifest);
    let holders =
        [["--agent", "bot"], ["--agent", "stranger"], ["--gateway", "front"], ["--approver", "kim"]];
    let tokens = holders.map(|holder| token(&scratch, &holder));
    let server = Server::start_with(scratch, &["--tokens", "tokens.toml"], |command| {
        command
            .env("CRM", format!("{MARKER}-crm"))
            .env("BINARY", OsStr::from_bytes(&[MARKER.as_bytes(), b"\xff"].concat()));
    });
    (server, tokens)
}

fn get(server: &Server, token: &str, arguments: &[&str]) -> Run {
    let mut command = server.scratch.command(&[&["secret", "get"], arguments].concat());
    // Nothing listens there, so the client fails if it heeds this.
    command.env("ALL_PROXY", "http://127.0.0.1:0").env("MELD_URL", &server.url).env("MELD_TOKEN", token);
    Run::of(&mut command, b"")
}

#[test]
fn the_value_is_in_the_one_answer_and_nowhere_else() {
    let (mut server, [bot, stranger, gateway, kim]) = start("enforce");
    let mut seen = String::new();
    let mut refused = |token: &str, arguments: &[&str], status: i32, words: &str| {
        seen += &format!("{:?}", get(&server, token, arguments).exits(status).says(words));
        seen += &get(&server, token, &[arguments, &["--format", "json"]].concat()).exits(status).stdout;
    };
    let value = |system: &str| get(&server, &bot, &[system]).exits(0).stdout;

    assert_eq!([value("crm"), value("mail")], [format!("{MARKER}-crm\n"), format!("{MARKER}-mail\n")]);
    refused(&bot, &["mail"], 1, "try again in");
    refused(&bot, &["crm", "--scope", "admin"], 1, "Not for agents.");
    refused(&stranger, &["crm"], 3, "holding");
    refused(&gateway, &["crm"], 2, "an agent's own token");
    refused(&kim, &["crm"], 2, "an agent's own token");
    refused("wrong", &["crm"], 2, "401");
    refused("", &["crm"], 2, "MELD_TOKEN");
    refused(&bot, &["absent"], 2, "has none for this system");
    refused(&bot, &["unset"], 2, "is not set");
    refused(&bot, &["binary"], 2, "is not UTF-8");
    refused(&bot, &["bank"], 3, "holding");
    let held = server.get(&kim, "/v1/approvals?limit=1").is(200)["approvals"][0]["id"].clone();
    let approve = format!("/v1/approvals/{}/approve", held.as_str().unwrap());
    server.post(&kim, &approve, json!({ "because": format!("It is {MARKER}-bank.") })).is(200);

    // None of these uses the approval up.
    let utf16: Vec<u8> = MARKER.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, words) in
        [(&utf16[..], "not UTF-8"), (b"\r\n", "is empty"), (MARKER.repeat(9_000).as_bytes(), "larger than")]
    {
        server.scratch.write("keys/bank", content);
        refused(&bot, &["bank"], 2, words);
    }
    std::fs::remove_file(server.scratch.path("keys/bank")).unwrap();
    refused(&bot, &["bank"], 2, "cannot be read");
    server.scratch.write("keys/bank", format!("\u{feff}{MARKER}-new\r\n"));
    assert_eq!(value("bank"), format!("{MARKER}-new\n"));
    refused(&bot, &["bank"], 3, "holding");

    // The agent has these now, and may pass them on.
    refused(&bot, &[&format!("{MARKER}-crm")], 2, "has none");
    for value in ["crm", "bank", "new"].map(|end| format!("{MARKER}-{end}")) {
        server
            .post(&bot, "/v1/guard", json!({ "action": "act", "args": { "text": format!("use {value}!") } }))
            .is(403);
        server.post(&bot, "/v1/guard", json!({ "action": &value, &value: 1 })).is(400);
        server.post(&bot, "/v1/secret", json!({ &value: 1 })).is(400);
        server.get(&bot, &format!("/{value}")).is(404);
    }
    for path in ["/v1/audit?limit=500", "/v1/approvals?all=true", "/v1/status"] {
        seen += &server.get(&kim, path).is(200).to_string();
    }
    for entry in server.scratch.path(".meld").read_dir().unwrap() {
        seen += &String::from_utf8_lossy(&std::fs::read(entry.unwrap().path()).unwrap());
    }
    std::fs::remove_file(server.scratch.path(".meld/guard.db")).unwrap();
    seen += &server.post(&bot, "/v1/secret", json!({ "system": "crm" })).is(503).to_string();
    seen += &server.get("", "/metrics").text;
    server.terminate();
    seen += &std::io::read_to_string(server.process.stdout.take().unwrap()).unwrap();
    seen += &server.log();

    assert!(
        ["use [secret]!", "It is [secret].", "entrance=\"secret\"", "is damaged"]
            .iter()
            .all(|part| seen.contains(part))
    );
    assert!(!seen.contains(MARKER) && !seen.contains(&bot));
}

#[test]
fn neither_shadow_mode_nor_the_lack_of_tokens_opens_a_secret() {
    let (server, [bot, ..]) = start("shadow");
    get(&server, &bot, &["crm", "--scope", "admin"]).exits(1);
    get(&server, &bot, &["bank"]).exits(3);
    server.post(&bot, "/v1/guard", json!({ "action": "act" })).is(200);
    let open = Server::start(project(""), &["-r", server.scratch.path("meld.toml").to_str().unwrap()]);
    get(&open, &bot, &["mail"]).exits(2).says("an agent's own token");
}

#[test]
fn it_answers_git_in_its_own_words() {
    let (server, [bot, ..]) = start("enforce");
    let git = |operation: &str| get(&server, &bot, &["mail", "--git", "me", operation]);
    assert_eq!(git("store").exits(0).stdout, "");
    assert_eq!(git("get").exits(0).stdout, format!("username=me\npassword={MARKER}-mail\n"));
    get(&server, &bot, &["crm", "--git", "me\nhost=other", "get"]).exits(2).says("line break");
}

#[test]
fn a_faulty_table_is_an_error_of_the_project() {
    for (table, words) in [
        ("system = 'a'", "neither `env` nor `file`"),
        ("system = 'a'\nenv = 'A'\nfile = 'a'", "just one"),
        ("env = 'A'", "no `system`"),
        ("system = 'a'\nenv = 'A'\nscope = 1", "must be a string"),
        ("system = 'a'\nenv = 'A'\nscoep = 'b'", "did you mean `scope`"),
        (
            "system = 'a'\nenv = 'A'\n[[secret]]\nsystem = 'a'\nscope = 'default'\nenv = 'B'",
            "duplicate-secret",
        ),
    ] {
        let scratch = project(RULES);
        scratch.write("meld.toml", format!("{MANIFEST}[[secret]]\n{table}\n"));
        scratch.run(&["check"]).exits(1).says(words);
    }
}

#[test]
fn git_neither_saves_the_secret_nor_goes_on_to_another_helper() {
    let (server, [bot, stranger, ..]) = start("enforce");
    let ask = |token: &str, helpers: &[&str]| {
        let lines: String = helpers.iter().map(|helper| format!("helper = {helper}\n")).collect();
        server.scratch.write("gitconfig", format!("[credential]\n{lines}"));
        let mut command = server.scratch.command(&["secret", "get", "mail", "--git", "me", "get"]);
        command.env("GIT_CONFIG_GLOBAL", server.scratch.path("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        Run::of(
            command.env("MELD_URL", &server.url).env("MELD_TOKEN", token),
            b"protocol=https\nhost=git.example\n\n",
        )
    };
    let own = "!meldc secret get mail --git me";
    assert_eq!(ask(&bot, &["store", own]).exits(2).says("another credential helper").stdout, "quit=1\n");
    assert_eq!(ask(&stranger, &[own]).stdout, "quit=1\n");
    ask(&bot, &["store", "", own]).exits(0).says(MARKER);
}

#[test]
fn a_right_guess_at_a_secret_reads_back_like_a_wrong_one() {
    let (server, [_, stranger, _, kim]) = start("enforce");
    let (right, wrong) = (format!("{MARKER}-crm"), format!("{MARKER}-xyz"));
    let read_back = |guess: &str| {
        let held = server.post(&stranger, "/v1/guard", json!({ "action": guess, "args": [guess] })).is(403);
        let path = format!("/v1/approvals/{}", held["approval"].as_str().unwrap());
        let shown = server.get(&stranger, &path).is(200);
        assert_eq!(server.get(&kim, &path).text.contains("[secret]"), guess == right);
        let refused = server.post(&stranger, "/v1/guard", json!({ "action": "act", guess: 1 })).is(400);
        let parts = [
            &held["findings"],
            &shown["action"],
            &shown["request"],
            &shown["findings"],
            &refused["findings"],
            &refused["error"],
        ];
        json!(parts).to_string().replace(guess, "GUESS")
    };
    assert_eq!(read_back(&right), read_back(&wrong));
}
