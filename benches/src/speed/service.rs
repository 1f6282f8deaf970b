//! `meldc serve` under `wrk` on loopback, beside its own `/healthz` and OPA's server.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;

use super::report::{Report, Target, grouped};
use crate::command::{Running, find_meldc};
use crate::timing::{Repeat, interleave};
use crate::workload::{Answer, Query, REGO_POLICY, REQUESTS, Workload};

const NORMS: usize = 10_000;

/// Sends the lines of a file in turn: as bodies, or an empty one as a GET. Every route costs `wrk` the same.
const SCRIPT: &str = r#"
local requests, last = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = body == "" and wrk.format("GET") or wrk.format("POST", nil, nil, body)
  end
end
function request()
  last = last % #requests + 1
  return requests[last]
end
function done(summary)
  local errors = summary.errors
  print(summary.duration, summary.requests, errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
"#;

struct Route<'a> {
    url: String,
    token: &'a str,
    bodies: Vec<String>,
}

pub(super) fn throughput(rounds: usize, report: &mut Report) -> Result<()> {
    let (workload, folder, meldc) = (Workload::new(NORMS), TempDir::new()?, find_meldc()?);
    let (queries, folder) = (workload.queries(REQUESTS), folder.path());
    for (name, text) in [
        ("rules.meld", &*workload.meld()),
        ("data.json", &workload.rego_data()),
        ("guard.rego", REGO_POLICY),
        ("load.lua", SCRIPT),
    ] {
        fs::write(folder.join(name), text)?;
    }
    let token =
        output(Command::new(&meldc).args(["token", "tokens.toml", "--gateway", "load"]).current_dir(folder))?;
    report.note(format!(
        "OPA {}.",
        output(Command::new("opa").arg("version"))?.split_whitespace().nth(1).unwrap_or("?")
    ));

    let client: Agent = Agent::config_builder().proxy(None).build().into();
    let start = |program: &Path, arguments: &str, health: &str| -> Result<(Running, String)> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).arg(address.to_string()).current_dir(folder).stdout(Stdio::null());
        let server = Running::start(&mut command)?;
        wait_until(|| client.get(format!("http://{address}{health}")).call().is_ok())?;
        Ok((server, format!("http://{address}")))
    };
    let (_open, open) = start(&meldc, "serve -r rules.meld --listen", "/healthz")?;
    let (_closed, closed) = start(&meldc, "serve -r rules.meld --tokens tokens.toml --listen", "/healthz")?;
    let opa = "run --server --skip-version-check --log-level error guard.rego data.json --addr";
    let (_opa, opa) = start(Path::new("opa"), opa, "/health")?;

    let bodies =
        |body: fn(&Query) -> Value| queries.iter().map(|query| body(query).to_string()).collect::<Vec<_>>();
    let ours = bodies(|it| json!({ "agent": it.agent, "action": it.action, "args": [it.argument] }));
    let theirs = bodies(|it| json!({ "input": [it.agent, it.action, it.argument] }));
    let routes = [
        Route { url: format!("{open}/healthz"), token: "", bodies: vec![String::new()] },
        Route { url: format!("{open}/v1/decide"), token: "", bodies: ours.clone() },
        Route { url: format!("{closed}/v1/decide"), token: token.trim(), bodies: ours },
        Route { url: format!("{opa}/v1/data/guard/allow"), token: "", bodies: theirs },
    ];
    for Route { url, token, bodies } in &routes[1..] {
        for (body, query) in bodies.iter().zip(&queries) {
            let mut response =
                client.post(url).header("authorization", format!("Bearer {token}")).send(body)?;
            let answer: Value = response.body_mut().read_to_string()?.parse()?;
            let permits = answer["decision"] == "PERMITTED" || answer["result"] == true;
            ensure!(permits == (query.answer == Answer::Permitted), "{url} answered {body} with {answer}");
        }
    }

    let mut repeats: Vec<Repeat<'_>> =
        routes.iter().map(|route| Box::new(move || load(route, folder)) as Repeat<'_>).collect();
    let rates: Vec<f64> =
        interleave(rounds, &mut repeats)?.iter().map(|timing| 1.0 / timing.median).collect();
    let unit = |rate: f64| format!("{}/s", grouped(rate as usize));
    report.ratio("`/v1/decide`, against `/healthz`", [rates[1], rates[0]], unit, Target::AtLeast(0.7));
    report.ratio(
        "`/v1/decide` with a token, against `/healthz`",
        [rates[2], rates[0]],
        unit,
        Target::AtLeast(0.7),
    );
    report.ratio("`/v1/decide`, against OPA's server", [rates[1], rates[3]], unit, Target::AtLeast(1.0));

    let (rules, mut edits) = (workload.meld(), 0);
    let health = || Some(client.get(&routes[0].url).call().ok()?.body_mut().read_to_string().ok()).flatten();
    let edit: Repeat<'_> = Box::new(|| {
        let (before, start) = (health(), Instant::now());
        edits += 1;
        fs::write(folder.join("rules.meld"), format!("{rules}(forbiddenToDo * edit{edits})"))?;
        wait_until(|| health() != before).map(|()| start.elapsed())
    });
    report.time(
        format!("from an edit of {} norms until they are in force", grouped(NORMS)),
        interleave(rounds, &mut [edit])?[0],
    );
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn wait_until(holds: impl Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !holds() {
        ensure!(start.elapsed() < Duration::from_secs(30), "a server did not get ready");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// The time for each request, over one second of load.
fn load(Route { url, token, bodies }: &Route<'_>, folder: &Path) -> Result<Duration> {
    fs::write(folder.join("bodies"), bodies.join("\n") + "\n")?;
    let mut command = Command::new("wrk");
    command.args(["--threads", "1", "--connections", "32", "--duration", "1s", "--script", "load.lua"]);
    if !token.is_empty() {
        command.args(["--header", &format!("Authorization: Bearer {token}")]);
    }
    let text = output(command.args([url, "bodies"]).current_dir(folder))?;
    let figures = text.lines().last().unwrap_or_default().split_whitespace().map(str::parse::<f64>);
    match figures.collect::<Result<Vec<_>, _>>()?[..] {
        [microseconds, requests, 0.0] => Ok(Duration::from_secs_f64(microseconds / 1e6 / requests)),
        _ => anyhow::bail!("requests to {url} failed:\n{text}"),
    }
}
