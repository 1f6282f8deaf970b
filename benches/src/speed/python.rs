//! The Python package beside cedarpy, in one interpreter.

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

pub(super) fn decisions(rounds: usize, report: &mut Report) -> Result<()> {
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
        let mut command = Command::new("python3");
        command.arg(checkout().join("benches/python/decide.py")).arg(folder.path());
        let mut python = Running::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (input, output) =
            python.0.stdin.take().zip(python.0.stdout.take()).context("there are no pipes")?;
        let lines = RefCell::new(BufReader::new(output).lines());
        let line =
            || lines.borrow_mut().next().context("the script ended; it needs `meld-rules` and `cedarpy`");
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
        let timings = interleave(rounds, &mut [repeat("cedarpy"), repeat("meld")])?;
        let measure = format!("`decide` in Python, {} norms", grouped(norms));
        let figures = [timings[0].fastest, timings[1].fastest];
        report.ratio(format!("{measure}, against cedarpy"), figures, seconds, Target::AtLeast(10.0));
        report.time(format!("{measure}: MELD"), timings[1]);
        report.time(format!("{measure}: cedarpy"), timings[0]);
    }
    Ok(())
}
