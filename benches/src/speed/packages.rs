//! The packages for Python and Node.js, each beside Cedar's in one interpreter.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::report::{Report, Target, grouped, seconds};
use crate::command::{Running, checkout};
use crate::timing::{Repeat, interleave};
use crate::workload::{Answer, REQUESTS, Workload};

/// A package, and the script that times it.
pub(super) struct Package {
    language: &'static str,
    interpreter: &'static str,
    script: &'static str,
    peer: &'static str,
    target: f64,
}

pub(super) const PYTHON: Package = Package {
    language: "Python",
    interpreter: "python3",
    script: "benches/python/decide.py",
    peer: "cedarpy",
    target: 10.0,
};

pub(super) const NODE: Package = Package {
    language: "Node.js",
    interpreter: "node",
    script: "benches/node/decide.mts",
    peer: "cedar-wasm",
    target: 20.0,
};

pub(super) fn decisions(package: &Package, rounds: usize, report: &mut Report) -> Result<()> {
    let &Package { language, interpreter, script, peer, target } = package;
    for (index, norms) in [3, 10_000].into_iter().enumerate() {
        let (workload, folder) = (Workload::new(norms), TempDir::new()?);
        let queries = workload.queries(REQUESTS).into_iter();
        let queries =
            queries.map(|it| json!([it.agent, it.action, it.argument, it.answer == Answer::Permitted]));
        for (name, text) in [
            ("rules.meld", workload.meld()),
            ("policies.cedar", workload.cedar_policies()),
            ("entities.json", workload.cedar_entities()),
            ("queries.json", Value::from_iter(queries).to_string()),
        ] {
            fs::write(folder.path().join(name), text)?;
        }
        let mut command = Command::new(interpreter);
        command.arg(checkout().join(script)).arg(folder.path());
        let mut child = Running::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) =
            child.0.stdin.take().zip(child.0.stdout.take()).context("there are no pipes")?;
        let lines = RefCell::new(BufReader::new(output).lines());
        let line = || {
            lines
                .borrow_mut()
                .next()
                .with_context(|| format!("the script ended; it needs `meld-rules` and `{peer}`"))
        };
        let versions = line()??;
        if index == 0 {
            report.note(versions);
        }
        let repeat = |engine: &'static str| -> Repeat<'_> {
            let (mut input, line) = (&input, &line);
            Box::new(move || {
                writeln!(input, "{engine}")?;
                Ok(Duration::from_secs_f64(line()??.parse()?))
            })
        };
        let timings = interleave(rounds, &mut [repeat(peer), repeat("meld")])?;
        let measure = format!("`decide` in {language}, {} rules", grouped(norms));
        let figures = [timings[0].fastest, timings[1].fastest];
        report.ratio(format!("{measure}, against {peer}"), figures, seconds, Target::AtLeast(target));
        report.time(format!("{measure}: MELD"), timings[1]);
        report.time(format!("{measure}: {peer}"), timings[0]);
    }
    Ok(())
}
