//! `meldc` as a whole process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::meld::Meld;
use crate::workload::{Answer, Query};

/// The root of the checkout that this crate was built in.
pub(crate) fn checkout() -> &'static Path {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    benches.parent().unwrap_or(benches)
}

/// The program that `MELDC` names, or else the release `meldc`, built now.
pub(crate) fn find_meldc() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("MELDC") {
        return Ok(path.into());
    }
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "meld-cli", "--message-format", "json-render-diagnostics"])
        .current_dir(checkout())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run `cargo`")?;
    ensure!(output.status.success(), "`meldc` did not build");
    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        if let (Some(path), true) = (message["executable"].as_str(), message["target"]["name"] == "meldc") {
            return Ok(path.into());
        }
    }
    anyhow::bail!("`cargo` built no program called `meldc`")
}

/// The time from starting `command` to its exit, which must have `status`.
pub(crate) fn time_process(command: &mut Command, status: i32) -> Result<Duration> {
    // `cargo run` sets a library path, and searching it would add the same time to both sides of a ratio.
    command.env_remove("LD_LIBRARY_PATH").stdin(Stdio::null()).stdout(Stdio::null());
    let start = Instant::now();
    let exit = command.status().with_context(|| format!("cannot run {command:?}"))?;
    let elapsed = start.elapsed();
    ensure!(exit.code() == Some(status), "{command:?} ended with {exit}, not status {status}");
    Ok(elapsed)
}

/// A process that ends with this.
pub(crate) struct Running(pub(crate) Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Result<Running> {
        command.spawn().map(Running).with_context(|| format!("cannot run {command:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// `meldc`, with a bundle and a batch of requests on disk.
pub struct Meldc {
    program: PathBuf,
    folder: TempDir,
}

impl Meldc {
    const BUNDLE: &str = "rules.meldb";
    const BATCH: &str = "requests.jsonl";

    /// Builds `meldc`, and writes the bundle and the requests of `meld`.
    pub fn new(meld: &Meld) -> Result<Meldc> {
        let folder = TempDir::new()?;
        let line = |query: &Query| {
            format!("{}\n", json!({"agent": query.agent, "action": query.action, "args": [query.argument]}))
        };
        fs::write(folder.path().join(Meldc::BUNDLE), meld.bundle.as_bytes())?;
        fs::write(folder.path().join(Meldc::BATCH), meld.queries.iter().map(line).collect::<String>())?;
        Ok(Meldc { program: find_meldc()?, folder })
    }

    /// Times one `meldc decide`, and checks its exit status.
    pub fn time_decide(&self, query: &Query) -> Result<Duration> {
        let action = format!("({} {})", query.action, query.argument);
        time_process(
            self.decide().args([&query.agent, &action]),
            i32::from(query.answer != Answer::Permitted),
        )
    }

    /// Times `meldc decide --batch` until its last line is read, then checks the lines against `queries`.
    pub fn time_batch(&self, queries: &[Query]) -> Result<Duration> {
        let start = Instant::now();
        let output = self.decide().arg("--batch").arg(self.folder.path().join(Meldc::BATCH)).output()?;
        let elapsed = start.elapsed();
        ensure!(output.status.success(), "the batch failed: {}", String::from_utf8_lossy(&output.stderr));
        check_batch_output(str::from_utf8(&output.stdout)?, queries)?;
        Ok(elapsed)
    }

    fn decide(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["decide", "-r"]).arg(self.folder.path().join(Meldc::BUNDLE));
        command
    }
}

/// Fails unless line n answers request n. The answers are shuffled, so lines out of order do not match.
fn check_batch_output(output: &str, queries: &[Query]) -> Result<()> {
    let lines = output.lines().count();
    ensure!(lines == queries.len(), "{} requests got {lines} lines", queries.len());
    for (line, query) in output.lines().zip(queries) {
        let verdict: Value = serde_json::from_str(line)?;
        let answer = match (verdict["decision"].as_str(), verdict["reason"].as_str()) {
            (Some("PERMITTED"), _) => Answer::Permitted,
            (Some("FORBIDDEN"), Some("closed_world")) => Answer::Unmatched,
            (Some("FORBIDDEN"), _) => Answer::Forbidden,
            _ => Answer::Undecidable,
        };
        ensure!(answer == query.answer, "{query:?} got the line `{line}`");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::Workload;

    #[test]
    fn a_batch_that_is_out_of_order_or_short_is_refused() {
        let queries = Workload::new(100).queries(40);
        let line = |query: &Query| match query.answer {
            Answer::Permitted => r#"{"decision": "PERMITTED", "reason": "uncontested"}"#,
            Answer::Forbidden => r#"{"decision": "FORBIDDEN", "reason": "prevalence"}"#,
            _ => r#"{"decision": "FORBIDDEN", "reason": "closed_world"}"#,
        };
        let mut lines: Vec<&str> = queries.iter().map(line).collect();
        check_batch_output(&lines.join("\n"), &queries).unwrap();
        assert!(check_batch_output(&lines[..39].join("\n"), &queries).is_err());
        lines.rotate_left(1);
        assert!(check_batch_output(&lines.join("\n"), &queries).is_err());
    }
}
