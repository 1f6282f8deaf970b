//! `meldc serve` under `wrk` on loopback, beside its own `/healthz` and OPA's server.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::http::{self, Route, load, output, per_second, wait_until};
use super::report::{Report, Target, grouped};
use crate::command::find_meldc;
use crate::timing::{Repeat, interleave};
use crate::workload::{Answer, Query, REGO_POLICY, REQUESTS, Workload};

const NORMS: usize = 10_000;

pub(super) fn throughput(rounds: usize, report: &mut Report) -> Result<()> {
    let (workload, folder, meldc) = (Workload::new(NORMS), TempDir::new()?, find_meldc()?);
    let (queries, folder) = (workload.queries(REQUESTS), folder.path());
    for (name, text) in
        [("rules.meld", &*workload.meld()), ("data.json", &workload.rego_data()), ("guard.rego", REGO_POLICY)]
    {
        fs::write(folder.join(name), text)?;
    }
    let token =
        output(Command::new(&meldc).args(["token", "tokens.toml", "--gateway", "load"]).current_dir(folder))?;
    report.note(format!(
        "OPA {}.",
        output(Command::new("opa").arg("version"))?.split_whitespace().nth(1).unwrap_or("?")
    ));

    let client = http::client();
    let start =
        |program: &Path, arguments: &str, health: &str| http::start(program, arguments, health, folder);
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
        Route { url: format!("{closed}/v1/decide"), token: &token, bodies: ours },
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

    let mut repeats: Vec<Repeat<'_>> = routes
        .iter()
        .map(|route| Box::new(move || Ok(Duration::from_secs_f64(1.0 / load(route, 32, 1)?))) as Repeat<'_>)
        .collect();
    let rates: Vec<f64> =
        interleave(rounds, &mut repeats)?.iter().map(|timing| 1.0 / timing.median).collect();
    report.ratio("`/v1/decide`, against `/healthz`", [rates[1], rates[0]], per_second, Target::AtLeast(0.7));
    report.ratio(
        "`/v1/decide` with a token, against `/healthz`",
        [rates[2], rates[0]],
        per_second,
        Target::AtLeast(0.7),
    );
    report.ratio(
        "`/v1/decide`, against OPA's server",
        [rates[1], rates[3]],
        per_second,
        Target::AtLeast(1.0),
    );

    let (rules, mut edits) = (workload.meld(), 0);
    let health = || Some(client.get(&routes[0].url).call().ok()?.body_mut().read_to_string().ok()).flatten();
    let edit: Repeat<'_> = Box::new(|| {
        let (before, start) = (health(), Instant::now());
        edits += 1;
        fs::write(folder.join("rules.meld"), format!("{rules}(forbiddenToDo * edit{edits})"))?;
        wait_until(|| health() != before).map(|()| start.elapsed())
    });
    report.time(
        format!("from an edit of {} rules until they are in force", grouped(NORMS)),
        interleave(rounds, &mut [edit])?[0],
    );
    Ok(())
}
