//! Clients that send too much or too slowly, and the end of the service.

use std::io::Write;
use std::net::TcpStream;

use super::{Server, head, open, project, rest, token, wait_until};

const RULES: &str = "(permittedToDo * act)";
const BODY: &str = r#"{"agent": "bot", "action": "act"}"#;

fn start_of_post(more: &str) -> String {
    format!("POST /v1/guard HTTP/1.1\r\nHost: localhost\r\n{more}\r\n\r\n")
}

#[test]
fn a_body_and_a_head_have_their_limits() {
    let server = Server::start(project(RULES), &[]);
    server.post("", "/v1/decide", format!("{BODY}{}", " ".repeat((1 << 20) - BODY.len()))).is(200);
    assert!(rest(open(&server.url, &start_of_post("Content-Length: 1048577"))).starts_with("HTTP/1.1 413"));
    let endless_head = format!("GET / HTTP/1.1\r\nX-Long: {}", "x".repeat(64 << 10));
    assert!(head(&mut open(&server.url, &endless_head)).starts_with("HTTP/1.1 431"));
    for (length, status) in [(65_000, "200"), (66_000, "431"), (100_000, "431")] {
        // The server may close before it has all of it.
        let mut client = open(&server.url, "");
        let _ = client
            .write_all(format!("GET /healthz HTTP/1.1\r\nX-Long: {}\r\n\r\n", "x".repeat(length)).as_bytes());
        assert_eq!(&head(&mut client)[9..12], status, "{length}");
    }
    let chunked = start_of_post("Transfer-Encoding: chunked") + "100001\r\n" + &" ".repeat(0x10_0001);
    assert!(head(&mut open(&server.url, &chunked)).starts_with("HTTP/1.1 413"));
}

#[test]
fn a_refusal_that_leaves_the_body_unread_says_that_the_connection_ends() {
    let server = Server::start(project(RULES), &[]);
    assert_eq!(server.post("", "/v1/nowhere", BODY).headers["connection"], "close");
    assert!(!server.post("", "/v1/decide", BODY).headers.contains_key("connection"));
    assert!(!server.get("", "/v1/nowhere").headers.contains_key("connection"));
}

#[test]
fn slow_clients_are_cut_off_and_hold_up_nobody() {
    let server = Server::start(project(RULES), &["--timeout", "1"]);
    let starts = [String::new(), "POST /v1/guard HT".to_owned(), start_of_post("Content-Length: 9") + "{"];
    let [silent, half_a_head, half_a_body] = starts.map(|start| open(&server.url, &start));
    // It asks for far more than the buffers hold, and reads none of it.
    let mut deaf = open(&server.url, &"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1_000));
    server.post("", "/v1/decide", BODY).is(200);
    assert_eq!([rest(silent), rest(half_a_head)], ["", ""]);
    assert!(rest(half_a_body).starts_with("HTTP/1.1 408"));
    wait_until(|| deaf.write_all(b"\r\n").is_err());
}

#[test]
fn on_sigterm_an_open_request_is_answered_and_no_new_one_is_taken() {
    let mut server = Server::start(project(RULES), &[]);
    let mut idle = open(&server.url, "HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let mut busy =
        open(&server.url, &start_of_post(&format!("Expect: 100-continue\r\nContent-Length: {}", BODY.len())));
    assert!(head(&mut idle).starts_with("HTTP/1.1 200") && head(&mut busy).starts_with("HTTP/1.1 100"));
    server.terminate();
    assert_eq!(rest(idle), "");
    wait_until(|| TcpStream::connect(server.url.trim_start_matches("http://")).is_err());
    busy.write_all(BODY.as_bytes()).unwrap();
    assert!(rest(busy).contains(r#""outcome":"allow""#));
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
    assert!(!server.log().contains("are cut"));
    server.scratch.run(&["audit", "verify"]).exits(0).says("2 records");
}

#[test]
fn idle_strangers_keep_out_neither_a_token_nor_an_edit() {
    let scratch = project(RULES);
    let first = token(&scratch, &["--agent", "bot"]);
    let server =
        Server::start_limited(scratch, "ulimit -n 200", &["--tokens", "tokens.toml", "--timeout", "999"]);
    let call = format!(
        "{}{BODY}",
        start_of_post(&format!("Authorization: Bearer {first}\r\nContent-Length: {}", BODY.len()))
    );
    let mut known = open(&server.url, &call);
    assert!(head(&mut known).starts_with("HTTP/1.1 200"));
    let _strangers: Vec<TcpStream> = (0..250).map(|_| open(&server.url, "")).collect();

    server.post(&first, "/v1/guard", BODY).is(200);
    let second = token(&server.scratch, &["--agent", "bot"]);
    server.scratch.write("rules.meld", "(forbiddenToDo * act)");
    wait_until(|| server.post(&second, "/v1/guard", BODY).status == 403);
    known.write_all(call.as_bytes()).unwrap();
    assert!(head(&mut known).contains("HTTP/1.1 403"));
    assert!(!server.log().contains("error"), "{}", server.log());
}

#[test]
fn one_caller_s_large_bodies_wait_for_each_other_and_for_nobody_else() {
    let scratch = project(RULES);
    let [greedy, other] = ["greedy", "bot"].map(|agent| token(&scratch, &["--agent", agent]));
    let server = Server::start(scratch, &["--tokens", "tokens.toml", "--timeout", "999"]);
    // The server asks for a body only when it has room for it.
    let start = start_of_post(&format!(
        "Authorization: Bearer {greedy}\r\nExpect: 100-continue\r\nContent-Length: 1048576"
    ));
    let mut uploads: Vec<TcpStream> = Vec::new();
    for _ in 0..8 {
        uploads.push(open(&server.url, &start));
        assert!(head(uploads.last_mut().unwrap()).starts_with("HTTP/1.1 100"));
    }
    let mut waiting = open(&server.url, &start);
    server.post(&other, "/v1/guard", format!("{BODY}{}", " ".repeat(1_000_000))).is(200);
    server.post(&greedy, "/v1/guard", r#"{"action": "act"}"#).is(200);
    waiting.set_nonblocking(true).unwrap();
    assert_eq!(waiting.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    waiting.set_nonblocking(false).unwrap();
    uploads.pop();
    assert!(head(&mut waiting).starts_with("HTTP/1.1 100"));
}
