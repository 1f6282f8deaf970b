//! `/v1/guard` under load, on SQLite and on a PostgreSQL that is a millisecond away.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::http::{self, Route, load, output, per_second};
use super::report::{Report, Target};
use crate::command::{checkout, find_meldc};
use crate::timing::{Repeat, interleave};

const RULES: &str = "
(permittedToDo * ping)
(limitRate * ping :max 999999999 :per 3600)
(limitBudget * ping :max 999999999 :per 86400)";
const CONNECTIONS: usize = 64;
const SECONDS: u32 = 2;
const DISTANCE: Duration = Duration::from_millis(1);
/// At this distance, and with so few connections for each instance, the processors are mostly idle.
const LONG_DISTANCE: Duration = Duration::from_millis(5);
const FEW_CONNECTIONS: usize = 4;

/// Calls by these agents, in turn.
fn route(url: &str, path: &str, agents: impl Iterator<Item = usize>) -> Route<'static> {
    let body = |agent: usize| {
        json!({ "agent": format!("agent{agent}"), "action": "ping", "context": { "cost": 1 } }).to_string()
    };
    Route { url: format!("{url}{path}"), token: "", bodies: agents.map(body).collect() }
}

/// Loads all routes at once, each through `connections`.
fn loaded(routes: Vec<Route<'static>>, connections: usize) -> Repeat<'static> {
    Box::new(move || {
        let rate: Result<f64> = thread::scope(|scope| {
            let loads: Vec<_> =
                routes.iter().map(|route| scope.spawn(move || load(route, connections, SECONDS))).collect();
            loads.into_iter().map(|load| load.join().map_err(|_| anyhow!("a load failed"))?).sum()
        });
        Ok(Duration::from_secs_f64(1.0 / rate?))
    })
}

fn rates(rounds: usize, repeats: &mut [Repeat<'_>]) -> Result<Vec<f64>> {
    Ok(interleave(rounds, repeats)?.iter().map(|timing| 1.0 / timing.median).collect())
}

/// On the checkout's disk, since a temporary folder may be in memory.
fn project() -> Result<TempDir> {
    let folder = TempDir::new_in(checkout().join("target"))?;
    fs::write(folder.path().join("rules.meld"), RULES)?;
    Ok(folder)
}

pub(super) fn on_sqlite(rounds: usize, report: &mut Report) -> Result<()> {
    let (folder, meldc) = (project()?, find_meldc()?);
    let (_server, url) =
        http::start(&meldc, "serve -r rules.meld --store store --listen", "/healthz", folder.path())?;
    let routes = [("/v1/decide", CONNECTIONS), ("/v1/guard", CONNECTIONS), ("/v1/guard", 1)]
        .map(|(path, agents)| route(&url, path, 0..agents));
    let rates = rates(rounds, &mut routes.map(|route| loaded(vec![route], CONNECTIONS)))?;
    for (agents, rate) in [("64 agents", rates[1]), ("one agent", rates[2])] {
        let name = format!("`/v1/guard` on SQLite, {agents}, against `/v1/decide`");
        report.ratio(&name, [rate, rates[0]], per_second, Target::AtLeast(0.25));
    }
    output(Command::new(&meldc).args(["audit", "verify", "--store", "store"]).current_dir(&folder)).map(drop)
}

pub(super) fn on_postgres(rounds: usize, report: &mut Report) -> Result<()> {
    let near =
        std::env::var("MELD_TEST_POSTGRES").context("MELD_TEST_POSTGRES must name an empty database")?;
    let (user, place) = near.split_once('@').context("the URL has no user")?;
    let (address, database) = place.split_once('/').context("the URL has no database")?;
    let at = |distance: Duration| -> Result<String> {
        Ok(format!("{user}@{}/{database}", start_relay(address.parse()?, distance)?))
    };
    let (far, farther) = (at(DISTANCE)?, at(LONG_DISTANCE)?);
    let sql = |statements: &str| output(Command::new("psql").args(["-XAtq", "-c", statements, &near]));
    ensure!(
        sql("SHOW fsync")? == "on" && sql("SHOW synchronous_commit")? == "on",
        "the server must flush its commits"
    );
    sql("CREATE TABLE bare (body text)")?;
    report.note(format!("PostgreSQL {}.", sql("SHOW server_version")?.split(' ').next().unwrap_or("?")));

    let (folder, meldc) = (project()?, find_meldc()?);
    fs::write(folder.path().join("insert.sql"), "INSERT INTO bare VALUES (repeat('x', 400));")?;
    let serve = |store: &str| {
        http::start(
            &meldc,
            &format!("serve -r rules.meld --store {store} --listen"),
            "/healthz",
            folder.path(),
        )
    };
    let servers = [serve(&far)?, serve(&far)?, serve(&farther)?, serve(&farther)?];
    let to = |server: usize, agents: Range<usize>| route(&servers[server].1, "/v1/guard", agents);
    let bare: Repeat<'_> = Box::new(|| {
        let options = format!("--no-vacuum --file insert.sql --client {CONNECTIONS} --time {SECONDS} {far}");
        let text = output(Command::new("pgbench").args(options.split(' ')).current_dir(&folder))?;
        let rate = text.split("tps = ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
        Ok(Duration::from_secs_f64(1.0 / rate.context("pgbench gave no rate")?))
    });
    let half = CONNECTIONS / 2;
    let mut repeats = [
        bare,
        loaded(vec![to(0, 0..half), to(1, half..CONNECTIONS)], half),
        loaded(vec![to(0, 0..CONNECTIONS), to(1, 0..CONNECTIONS)], half),
        loaded(vec![to(0, 0..1), to(1, 0..1)], half),
        loaded(vec![to(2, 0..half), to(3, half..CONNECTIONS)], FEW_CONNECTIONS),
        loaded(vec![to(2, 0..half)], FEW_CONNECTIONS),
    ];
    let [bare, apart, mixed, one_agent, two, one] = rates(rounds, &mut repeats)?[..] else { unreachable!() };
    for (name, rates, target) in [
        ("two instances on PostgreSQL, 64 agents, against bare inserts", [apart, bare], 0.5),
        ("the same, with each agent calling both instances", [mixed, bare], 0.5),
        ("the same, with one agent", [one_agent, bare], 0.25),
        ("two instances against one, 5 ms from the database", [two, one], 1.7),
    ] {
        report.ratio(name, rates, per_second, Target::AtLeast(target));
    }
    output(Command::new(&meldc).args(["audit", "verify", "--store", &near])).map(drop)
}

/// Passes connections on to `server`, and holds back what goes there for `distance`.
fn start_relay(server: SocketAddr, distance: Duration) -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    thread::spawn(move || -> io::Result<()> {
        loop {
            let (client, server) = (listener.accept()?.0, TcpStream::connect(server)?);
            for (from, to, delay) in [(&client, &server, distance), (&server, &client, Duration::ZERO)] {
                let (from, to) = (from.try_clone()?, to.try_clone()?);
                thread::spawn(move || pump(from, to, delay));
            }
        }
    });
    Ok(address)
}

fn pump(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = vec![0; 256 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        thread::sleep(delay);
        to.write_all(&buffer[..length])?;
    }
    to.shutdown(Shutdown::Both)
}
