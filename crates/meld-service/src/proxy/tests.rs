//! With a resolver and a dialler that only take notes, so nothing is ever sent.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Mutex;
use std::time::Duration;

use ddic_engine::Request;
use meld_guard::{Answer, Filter};
use meld_runtime::Loader;
use tempfile::TempDir;

use super::network::Network;
use super::route;
use crate::host::Host;
use crate::service::Service;
use crate::{Error, Options};

/// Every name leads to `addresses` the first time, and to loopback after that.
struct FakeNetwork {
    addresses: Vec<IpAddr>,
    notes: Mutex<Vec<String>>,
}

impl Network for FakeNetwork {
    type Stream = SocketAddr;

    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        let mut notes = self.notes.lock().unwrap();
        notes.push(format!("look up {name}"));
        Ok(if notes.len() == 1 { self.addresses.clone() } else { vec![[127, 0, 0, 1].into()] })
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.notes.lock().unwrap().push(format!("dial {address}"));
        if address.is_ipv6() { Err(io::ErrorKind::ConnectionRefused.into()) } else { Ok(address) }
    }
}

struct Bench {
    service: Service,
    _folder: TempDir,
}

impl Bench {
    fn new(rules: &str) -> Bench {
        Bench::open(rules, "enforce").unwrap()
    }

    fn open(rules: &str, mode: &str) -> Result<Bench, Error> {
        let folder = TempDir::new().unwrap();
        let manifest = "[[layer]]\nname = 'all'\nrules = ['rules.meld']\n[settings]\nfiles = ['hosts.yaml']";
        for (name, text) in [
            ("meld.toml", format!("{manifest}\n[guard]\nmode = '{mode}'")),
            ("rules.meld", format!("(actionParameter connect host Host)\n{rules}")),
            ("hosts.yaml", "odd: [a.example, Big.example]".to_owned()),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let address = ([127, 0, 0, 1], 0).into();
        let service = Service::open(
            Loader::new(&[folder.path().to_owned()], &[]).load()?,
            &Options {
                tls: None,
                public_url: None,
                has_typed_names: false,
                is_authzen_strict: false,
                rules: vec![folder.path().to_owned()],
                trust: Vec::new(),
                store: folder.path().join(".meld"),
                tokens: None,
                webhooks: None,
                listen: address,
                proxy: Some(address),
                timeout: Duration::from_secs(1),
            },
        )?;
        Ok(Bench { service, _folder: folder })
    }

    /// What was done to the network, and the status of a refusal.
    async fn connect(&self, host: &str, addresses: &[&str]) -> String {
        let addresses = addresses.iter().map(|address| address.parse().unwrap()).collect();
        let network = FakeNetwork { addresses, notes: Mutex::default() };
        let (agent, host) = (Request::new("bot", "connect"), Host::parse(host).unwrap());
        let refusal =
            route::open(&self.service, &self.service.policy(), &network, &agent, &host, 443).await.err();
        let mut notes = network.notes.into_inner().unwrap();
        notes.extend(refusal.map(|refusal| refusal.status.as_str().to_owned()));
        notes.join(", ")
    }
}

const API: &str = "(permittedToDo-WRT Net bot (connect \"api.example\"))";

#[tokio::test]
async fn a_refused_name_is_not_even_looked_up() {
    assert_eq!(Bench::new(API).connect("other.example", &["192.0.2.1"]).await, "403");
    let other_port = Bench::new(&format!("{API} (forbiddenToDo * connect :when (!= (context port) 80))"));
    assert_eq!(other_port.connect("api.example", &["192.0.2.1"]).await, "403");
}

#[tokio::test]
async fn the_address_that_was_checked_is_the_one_that_is_dialled() {
    let notes = Bench::new(API)
        .connect("API.Example.", &["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8::4", "192.0.2.1"])
        .await;
    assert_eq!(notes, "look up api.example, dial [2001:db8::1]:443, dial 192.0.2.1:443");
}

#[tokio::test]
async fn a_permitted_name_does_not_open_a_private_address() {
    let addresses = "127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.7 100.64.0.1 0.1.2.3 \
        224.0.0.1 255.255.255.255 ::1 fe80::1 fc00::1 fd12::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ff02::1";
    for mode in ["enforce", "shadow"] {
        let bench = Bench::open(API, mode).unwrap();
        for address in addresses.split(' ') {
            let notes = bench.connect("api.example", &["192.0.2.1", address]).await;
            assert_eq!(notes, "look up api.example, 403", "{address} in mode {mode}");
        }
        assert_eq!(bench.connect("10.0.0.1", &[]).await, "403");
        assert_eq!(bench.connect("api.example", &["0.0.0.0", "::"]).await, "look up api.example, 502");
    }
}

#[tokio::test]
async fn shadow_mode_lets_a_public_host_through() {
    let notes = Bench::open(API, "shadow").unwrap().connect("other.example", &["192.0.2.1"]).await;
    assert_eq!(notes, "look up other.example, dial 192.0.2.1:443");
}

#[tokio::test]
async fn shadow_mode_waives_no_check_of_a_private_address() {
    let bench =
        Bench::open("(permittedToDo-WRT Net * connect) (requireApproval * connect)", "shadow").unwrap();
    assert_eq!(bench.connect("api.example", &["10.0.0.1"]).await, "look up api.example, 403");
}

#[tokio::test]
async fn only_the_private_address_that_the_rules_permit_is_dialled_and_it_counts_once() {
    let bench = Bench::new(&format!(
        "{API} (permittedToDo-WRT Net bot (connect \"10.0.0.2\")) (limitRate * connect :max 2 :per 60)"
    ));
    for expected in
        ["look up api.example, dial 10.0.0.2:443", "look up api.example, dial 10.0.0.2:443", "403"]
    {
        assert_eq!(bench.connect("api.example", &["10.0.0.1", "::ffff:10.0.0.2"]).await, expected);
    }
}

#[tokio::test]
async fn a_check_on_the_address_alone_is_carried_out() {
    let bench = Bench::new(
        "(permittedToDo-WRT Net * connect) (requireApproval * connect :when (= (context private) true))",
    );
    assert_eq!(bench.connect("api.example", &["10.0.0.1"]).await, "look up api.example, 403");
    let approve = |store: &mut meld_guard::Store| {
        let id = store.search(&Filter::default())?.records[0].approval.clone().unwrap();
        store.answer(&id, Answer::Approve, "kim", None, std::time::SystemTime::now())
    };
    bench.service.store.run(&crate::Caller::Anyone, approve).await.unwrap();
    assert_eq!(bench.connect("api.example", &["10.0.0.1"]).await, "look up api.example, dial 10.0.0.1:443");
}

#[test]
fn all_spellings_of_a_host_have_one_form() {
    for (form, spellings) in [
        ("example.com", "EXAMPLE.com example.com. ex%61mple.com ｅxample。com"),
        ("xn--bcher-kva.example", "bücher.example BÜCHER.example. XN--BCHER-KVA.example"),
        ("127.0.0.1", "127.1 2130706433 0x7f.0.0.1 0177.0.0.1 127.0.0.1. [::ffff:127.0.0.1] [::FFFF:7f00:1]"),
        ("::1", "[::1] [0:0:0:0:0:0:0:1]"),
    ] {
        for spelling in spellings.split(' ') {
            assert_eq!(Host::parse(spelling).unwrap().to_string(), form, "{spelling}");
        }
    }
    for nonsense in [
        "",
        ".",
        "a..b",
        "example.com..",
        "127.0.0.1..",
        "a b",
        "a*b",
        "256.0.0.1",
        "0",
        "[::]",
        "[fe80::1%25a]",
    ] {
        assert_eq!(Host::parse(nonsense), None, "{nonsense}");
    }
}

#[test]
fn rules_with_a_host_in_another_form_are_refused() {
    for (rules, help) in [
        ("(forbiddenToDo * (connect \"Evil.example\"))", "write `evil.example`"),
        ("(forbiddenToDo * (connect \"bücher.example.\"))", "write `xn--bcher-kva.example`"),
        ("(isa \"127.1\" near) (genls near bad) (forbiddenToDo * (connect bad))", "write `127.0.0.1`"),
        ("(genls connect reach) (requireApproval * (reach \"[::1]\"))", "write `::1`"),
        ("(forbiddenToDo * (connect ?host) :when (in ?host (setting odd)))", "write `big.example`"),
        ("(forbiddenToDo * connect :when (not (!= LocalHost (arg host))))", "write `localhost`"),
        ("(forbiddenToDo * (connect \"a.example:443\"))", "no scheme, port"),
        ("(forbiddenToDo * (connect \"10.0.0.0/8\"))", "mask"),
        ("(forbiddenToDo * (connect (glob (setting odd))))", "lower case"),
        ("(forbiddenToDo * (connect ?host) :when (matches ?host (glob \"*.bücher.example\")))", "ASCII"),
    ] {
        let error = Bench::open(rules, "enforce").err().expect(rules).in_full();
        assert!(error.starts_with("rules.meld:2") && error.contains(help), "{rules}: {error}");
    }
    Bench::new(
        "(forbiddenToDo * (read \"README.md\")) (forbiddenToDo * (connect Blocked))
         (forbiddenToDo * (connect (glob \"[!a]*.example\"))) (permittedToDo-WRT Net * (connect \"::1\"))
         (forbiddenToDo * connect :when (= (context file) \"README.md\"))",
    );
}
