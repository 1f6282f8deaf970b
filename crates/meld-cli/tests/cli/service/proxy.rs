//! The egress proxy, between raw sockets on loopback. The crate `meld-service` tests all other addresses.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use serde_json::json;

use super::{Server, head, open, project, rest, token};

/// `bot:` in Base64.
const BOT: &str = "Proxy-Authorization: Basic Ym90Og==\r\n";

/// A service whose rules permit one local server, that server's port, and another server.
fn start() -> (Server, TcpListener, u16, TcpListener) {
    let [allowed, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let port = allowed.local_addr().unwrap().port();
    let rules = format!(
        "(actionParameter connect host Host)
         (permittedToDo-WRT Net bot (connect \"127.0.0.1\") :when (= (context port) {port}))"
    );
    (Server::start(project(&rules), &["--proxy", "0"]), allowed, port, other)
}

#[track_caller]
fn assert_untouched(listener: &TcpListener) {
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

fn refusal(server: &Server, line: &str, headers: &str) -> String {
    rest(open(&server.proxy, &format!("{line} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n")))
}

#[test]
fn a_request_arrives_for_the_judged_host_without_the_credentials_and_the_next_is_judged_anew() {
    let (server, allowed, port, other) = start();
    let more = "Host: other.example\r\nConnection: x-hop\r\nX-Hop: 1\r\nX-Own: 2\r\nContent-Length: 4";
    let mut client =
        open(&server.proxy, &format!("POST http://127.0.0.1:{port}/a?b HTTP/1.1\r\n{BOT}{more}\r\n\r\nping"));
    let (mut far, mut body) = (allowed.accept().unwrap().0, [0; 4]);
    let arrived = head(&mut far).to_lowercase();
    far.read_exact(&mut body).unwrap();
    assert!(arrived.starts_with("post /a?b http/1.1\r\n") && &body == b"ping", "{arrived}");
    assert!(
        arrived.contains(&format!("host: 127.0.0.1:{port}\r\n")) && arrived.contains("x-own: 2"),
        "{arrived}"
    );
    assert!(
        ["other.example", "x-hop", "authorization"].iter().all(|part| !arrived.contains(part)),
        "{arrived}"
    );
    far.write_all(b"HTTP/1.1 302 Found\r\nLocation: /else\r\nContent-Length: 0\r\n\r\n").unwrap();
    assert!(head(&mut client).starts_with("HTTP/1.1 302"));

    write!(
        client,
        "GET http://{}/ HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n{BOT}\r\n",
        other.local_addr().unwrap()
    )
    .unwrap();
    assert!(head(&mut client).starts_with("HTTP/1.1 403 MELD denied this call."));
    assert_untouched(&other);
    let records = server.records();
    assert_eq!(
        records[1]["request"],
        json!({ "agent": "bot", "action": "connect", "args": ["127.0.0.1"], "context": { "port": port, "private": "true" } })
    );
    assert_eq!([&records[1]["outcome"], &records[2]["outcome"]], ["allow", "deny"]);
}

fn tunnel(server: &Server, target: &str, listener: &TcpListener) -> (TcpStream, TcpStream) {
    let mut client = open(&server.proxy, &format!("CONNECT {target} HTTP/1.1\r\n{BOT}\r\nearly "));
    assert!(head(&mut client).starts_with("HTTP/1.1 200"), "{target}");
    (client, listener.accept().unwrap().0)
}

#[test]
fn a_tunnel_carries_both_ways_under_any_spelling_and_outlives_sigterm() {
    let (mut server, allowed, port, _) = start();
    let tunnels = ["127.0.0.1", "0x7f.1", "2130706433.", "[::ffff:127.0.0.1]"]
        .map(|host| tunnel(&server, &format!("{host}:{port}"), &allowed));
    server.terminate();
    for (mut client, mut far) in tunnels {
        client.write_all(b"late").unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        assert_eq!(rest(far.try_clone().unwrap()), "early late");
        far.write_all(b"answer").unwrap();
        drop(far);
        assert_eq!(rest(client), "answer");
    }
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
}

#[test]
fn what_is_not_a_plain_target_from_a_named_agent_goes_nowhere() {
    let (server, allowed, port, _) = start();
    for line in [
        "GET /".to_owned(),
        "CONNECT 127.0.0.1".to_owned(),
        "CONNECT 127.0.0.1:0".to_owned(),
        format!("GET http://127.0.0.1:{}/", u32::from(port) + 65_536),
        format!("GET https://127.0.0.1:{port}/"),
        format!("GET http://user@127.0.0.1:{port}/"),
        format!("CONNECT 127.0.0.1..:{port}"),
    ] {
        assert!(refusal(&server, &line, BOT).starts_with("HTTP/1.1 400"), "{line}");
    }
    for credentials in ["", "Proxy-Authorization: Basic Og==\r\n", "Authorization: Basic Ym90Og==\r\n"] {
        let answer = refusal(&server, &format!("CONNECT 127.0.0.1:{port}"), credentials);
        assert!(
            answer.starts_with("HTTP/1.1 407") && answer.contains("proxy-authenticate: Basic"),
            "{answer}"
        );
    }
    assert_untouched(&allowed);
    assert_eq!(server.records().iter().filter(|record| record["outcome"] == "deny").count(), 7);
}

#[test]
fn with_tokens_the_name_alone_is_not_enough() {
    let scratch = project("");
    token(&scratch, &["--agent", "bot"]);
    let server = Server::start(scratch, &["--proxy", "0", "--tokens", "tokens.toml"]);
    assert!(refusal(&server, &format!("GET {}/healthz", server.url), BOT).starts_with("HTTP/1.1 407"));
}

#[test]
fn a_get_keeps_its_chunked_body() {
    let (server, allowed, port, _) = start();
    let request = format!(
        "GET http://127.0.0.1:{port}/ HTTP/1.1\r\n{BOT}Transfer-Encoding: chunked\r\n\r\n4\r\nping\r\n0\r\n\r\n"
    );
    let _client = open(&server.proxy, &request);
    let mut far = allowed.accept().unwrap().0;
    assert!(head(&mut far).contains("transfer-encoding: chunked"));
    assert_eq!(head(&mut far), "4\r\nping\r\n0\r\n\r\n");
}

#[test]
fn a_websocket_is_passed_on_and_no_other_upgrade() {
    let (server, allowed, port, _) = start();
    for (protocol, is_passed) in [("WebSocket", true), ("h2c", false)] {
        let upgrade = format!("Connection: Upgrade\r\nUpgrade: {protocol}\r\n\r\n");
        let mut client =
            open(&server.proxy, &format!("GET http://127.0.0.1:{port}/ HTTP/1.1\r\n{BOT}{upgrade}"));
        let mut far = allowed.accept().unwrap().0;
        assert_eq!(head(&mut far).contains("upgrade:"), is_passed);
        write!(far, "HTTP/1.1 101 Switching Protocols\r\n{upgrade}from afar").unwrap();
        let answer = head(&mut client);
        assert_eq!(&answer[9..12], if is_passed { "101" } else { "502" });
        if is_passed {
            assert!(
                answer.contains("connection: upgrade") && answer.contains("upgrade: websocket"),
                "{answer}"
            );
            client.write_all(b"from here").unwrap();
            client.shutdown(Shutdown::Write).unwrap();
            assert_eq!([rest(far), rest(client)], ["from here", "from afar"]);
        }
    }
}
