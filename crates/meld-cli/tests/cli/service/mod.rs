//! `meldc serve` on loopback. `tests/service` adds real clients, a browser and PostgreSQL.

#![cfg(unix)]

mod client;
mod clients;
mod connections;
mod load;
mod proxy;
mod reload;
mod routes;
mod secrets;
mod sessions;
mod standards;
mod tokens;
mod tunnels;
mod upkeep;
mod views;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Agent;

use crate::scratch::Scratch;

const SERVE: [&str; 5] = ["serve", "--listen", "0", "--format", "json"];
const MANIFEST: &str = "[[layer]]\nname = \"all\"\nrules = [\"rules.meld\"]\n";
/// Far more than anything takes, so that a fault fails a test and does not hang it.
const TIMEOUT: Duration = Duration::from_secs(60);

fn project(rules: &str) -> Scratch {
    Scratch::with(&[("meld.toml", MANIFEST), ("rules.meld", rules)])
}

fn token(scratch: &Scratch, holder: &[&str]) -> String {
    scratch.run(&[&["token", "tokens.toml"], holder].concat()).exits(0).stdout.trim().to_owned()
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < TIMEOUT, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

struct Server {
    scratch: Scratch,
    process: Child,
    url: String,
    proxy: String,
    client: Agent,
}

#[derive(Debug)]
struct Answer {
    status: u16,
    headers: ureq::http::HeaderMap,
    text: String,
}

impl Answer {
    /// Asserts the status, and gives the body.
    #[track_caller]
    fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.text.parse().unwrap()
    }
}

impl Server {
    fn start(scratch: Scratch, options: &[&str]) -> Server {
        Server::start_with(scratch, options, |_| {})
    }

    fn start_with(scratch: Scratch, options: &[&str], prepare: impl FnOnce(&mut Command)) -> Server {
        let command = scratch.command(&[&SERVE, options].concat());
        Server::spawn(scratch, command, prepare)
    }

    fn spawn(scratch: Scratch, mut command: Command, prepare: impl FnOnce(&mut Command)) -> Server {
        prepare(command.stderr(File::create(scratch.path("log")).unwrap()));
        let mut process = command.spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&scratch.read("log"))));
        let ready: Value = line.unwrap().parse().unwrap();
        let [url, proxy] = ["url", "proxy"].map(|key| ready[key].as_str().unwrap_or_default().to_owned());
        let config =
            Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(TIMEOUT));
        Server { scratch, process, url, proxy, client: config.build().into() }
    }

    /// Starts it under the limits that the shell command `limits` sets.
    fn start_limited(scratch: Scratch, limits: &str, options: &[&str]) -> Server {
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{limits}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_meldc")])
            .args(SERVE)
            .args(options);
        command.current_dir(scratch.path("")).stdout(Stdio::piped());
        Server::spawn(scratch, command, |_| {})
    }

    fn send(&self, path: &str, headers: &[(&str, &str)], body: Option<&str>) -> Answer {
        let method = if body.is_some() { "POST" } else { "GET" };
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) =
            self.client.run(request.body(body.unwrap_or_default()).unwrap()).unwrap().into_parts();
        Answer { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
    }

    fn get(&self, token: &str, path: &str) -> Answer {
        self.send(path, &[("authorization", &format!("Bearer {token}"))], None)
    }

    fn post(&self, token: &str, path: &str, body: impl ToString) -> Answer {
        self.send(path, &[("authorization", &format!("Bearer {token}"))], Some(&body.to_string()))
    }

    fn log(&self) -> String {
        String::from_utf8(self.scratch.read("log")).unwrap()
    }

    fn records(&self) -> Vec<Value> {
        self.scratch.run(&["audit", "export"]).exits(0).json_lines()
    }

    fn terminate(&self) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -TERM {}", self.process.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A connection on which `start` has been sent.
fn open(url: &str, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.write_all(start.as_bytes()).unwrap();
    stream
}

/// All that comes until the other side closes.
fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

/// What comes up to the first empty line.
fn head(stream: &mut TcpStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    String::from_utf8(head).unwrap()
}
