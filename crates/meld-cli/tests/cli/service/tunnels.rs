//! How long a tunnel lasts, and how many an agent can have.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Server, head, open, project, rest, token, wait_until};

const RULES: &str = "(actionParameter connect host Host) (permittedToDo-WRT Net * (connect \"127.0.0.1\"))";

/// Gives the status, and the client's end.
fn connect(server: &Server, far: &TcpListener, credentials: &str) -> (u16, TcpStream) {
    let (target, credentials) = (far.local_addr().unwrap(), BASE64_STANDARD.encode(credentials));
    let mut client = open(
        &server.proxy,
        &format!("CONNECT {target} HTTP/1.1\r\nProxy-Authorization: Basic {credentials}\r\n\r\n"),
    );
    (head(&mut client)[9..12].parse().unwrap(), client)
}

fn tunnel(server: &Server, far: &TcpListener, credentials: &str) -> (TcpStream, TcpStream) {
    let (status, client) = connect(server, far, credentials);
    assert_eq!(status, 200);
    (client, far.accept().unwrap().0)
}

#[test]
fn an_agent_has_half_of_the_port_and_its_closed_tunnels_do_not_count() {
    // That leaves 24 connections for each port.
    let server = Server::start_limited(project(RULES), "ulimit -n 200", &["--proxy", "0"]);
    let far = TcpListener::bind("127.0.0.1:0").unwrap();
    // The far side never closes. It reads the end only to know that the proxy has seen it.
    let abandon = |credentials: &str| {
        let (_, mut far_end) = tunnel(&server, &far, credentials);
        assert_eq!(far_end.read(&mut [0]).unwrap(), 0);
        far_end
    };
    let _abandoned: Vec<TcpStream> = (0..90).map(|number| abandon(["a:", "b:", "c:"][number / 30])).collect();
    let _open: Vec<_> = (0..12).map(|_| tunnel(&server, &far, "a:")).collect();
    assert_eq!(connect(&server, &far, "a:").0, 429);
    tunnel(&server, &far, "b:");
}

#[test]
fn a_tunnel_ends_with_its_token_or_its_permission_and_no_sooner() {
    let scratch = project(RULES);
    let [kept, banned, held] =
        ["kept", "banned", "held"].map(|agent| format!("{agent}:{}", token(&scratch, &["--agent", agent])));
    let other_tokens = scratch.read("tokens.toml");
    let revoked = format!("revoked:{}", token(&scratch, &["--agent", "revoked"]));
    let server = Server::start(scratch, &["--proxy", "0", "--tokens", "tokens.toml"]);
    let far = TcpListener::bind("127.0.0.1:0").unwrap();
    let [mut kept, banned, held, revoked] =
        [kept, banned, held, revoked].map(|it| tunnel(&server, &far, &it));

    server.scratch.write("new.toml", other_tokens);
    std::fs::rename(server.scratch.path("new.toml"), server.scratch.path("tokens.toml")).unwrap();
    assert_eq!(rest(revoked.0), "");
    server.scratch.write(
        "rules.meld",
        format!("{RULES} (forbiddenToDo banned connect) (requireApproval held connect)"),
    );
    assert_eq!([rest(banned.0), rest(held.1)], ["", ""]);
    wait_until(|| server.log().contains("the rules"));
    kept.0.write_all(b"still here").unwrap();
    drop(kept.0);
    assert_eq!(rest(kept.1), "still here");
}
