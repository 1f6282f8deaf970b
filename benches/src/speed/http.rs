//! Starting servers on loopback, and loading them with `wrk`.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use ureq::Agent;

use super::report::grouped;
use crate::command::Running;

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

pub(super) struct Route<'a> {
    pub(super) url: String,
    pub(super) token: &'a str,
    pub(super) bodies: Vec<String>,
}

pub(super) fn client() -> Agent {
    Agent::config_builder().proxy(None).build().into()
}

pub(super) fn per_second(rate: f64) -> String {
    format!("{}/s", grouped(rate as usize))
}

/// Runs `program` in `folder`, with a free address after its `arguments`. Gives its URL once `health` answers.
pub(super) fn start(
    program: &Path,
    arguments: &str,
    health: &str,
    folder: &Path,
) -> Result<(Running, String)> {
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).arg(address.to_string()).current_dir(folder).stdout(Stdio::null());
    let server = Running::start(&mut command)?;
    wait_until(|| client().get(format!("http://{address}{health}")).call().is_ok())?;
    Ok((server, format!("http://{address}")))
}

pub(super) fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

pub(super) fn wait_until(holds: impl Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !holds() {
        ensure!(start.elapsed() < Duration::from_secs(30), "a server did not get ready");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// The requests a second, over so many seconds of load. Every answer must have a status of success.
pub(super) fn load(
    Route { url, token, bodies }: &Route<'_>,
    connections: usize,
    seconds: u32,
) -> Result<f64> {
    let (mut script, lines) = (NamedTempFile::new()?, NamedTempFile::new()?);
    script.write_all(SCRIPT.as_bytes())?;
    fs::write(&lines, bodies.join("\n") + "\n")?;
    let mut command = Command::new("wrk");
    command
        .args(format!("--threads 1 --connections {connections} --duration {seconds}s --script").split(' '))
        .arg(script.path());
    if !token.is_empty() {
        command.args(["--header", &format!("Authorization: Bearer {token}")]);
    }
    let text = output(command.arg(url).arg(lines.path()))?;
    let figures = text.lines().last().unwrap_or_default().split_whitespace().map(str::parse::<f64>);
    match figures.collect::<Result<Vec<_>, _>>()?[..] {
        [microseconds, requests, 0.0] => Ok(requests * 1e6 / microseconds),
        _ => anyhow::bail!("requests to {url} failed:\n{text}"),
    }
}
