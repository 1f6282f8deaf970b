//! `meldc replay`.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use clap::Args;
use ddic_engine::{printable, seconds_of};
use meld_replay::{Example, Judge, Options, Problem, Refusals, Report};
use serde::Serialize;

use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_error, print_json};
use crate::rules::RulesOption;

#[derive(Args)]
pub(crate) struct Replay {
    /// Message lists, logs of Claude Code or Codex, or requests; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    rules: RulesOption,
    /// Who makes the calls in a message list
    #[arg(long, value_name = "NAME", default_value = "assistant")]
    agent: String,
    /// The time of the calls that have none, as a date or in RFC 3339
    #[arg(long, value_name = "TIME", value_parser = read_time)]
    time: Option<i64>,
    /// Take an answered call for a success where the format has no status, as with OpenAI's
    #[arg(long)]
    assume_ok: bool,
    #[command(flatten)]
    output: FormatOption,
}

/// A rule's refusals, with its `:id`.
#[derive(Serialize)]
struct Named<'a> {
    #[serde(flatten)]
    refusals: &'a Refusals,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
}

fn read_time(text: &str) -> Result<i64, &'static str> {
    seconds_of(text).ok_or("write it as 2026-01-31 or 2026-01-31T09:30:00Z")
}

impl Replay {
    pub(super) fn run(self) -> Outcome {
        let policy = self.rules.policy(self.output.format)?;
        let options = Options { agent: self.agent.clone(), time: self.time, assumes_ok: self.assume_ok };
        let mut judge = Judge::new(&policy, &self.rules.paths, options);
        for path in &self.files {
            if let Err(failure) = self.replay(&mut judge, path) {
                judge.report.totals.unreadable += 1;
                failure.report();
            }
        }

        let (report, norms) = (&judge.report, policy.bundle.norms());
        let ids: HashMap<String, &str> = norms
            .iter()
            .filter_map(|norm| Some((format!("{}:{}", norm.file(), norm.line()), norm.id()?)))
            .collect();
        let named =
            |refusals| Named { refusals, id: refusals.rule.as_ref().and_then(|rule| ids.get(rule).copied()) };
        let rules: Vec<Named<'_>> = report.refusals().into_iter().map(named).collect();
        if self.output.format == Format::Json {
            print_json(&rules)?;
            print_json(report.checks())?;
            print_json([&report.totals])?;
        } else {
            let lines = rules.iter().flat_map(describe).chain(self.summary(report));
            print(&lines.map(|line| format!("{}\n", printable(&line))).collect::<String>())?;
        }
        let counts = [
            (report.totals.unreadable, Status::Failed),
            (report.totals.forbidden, Status::No),
            (report.totals.undecidable, Status::Undecidable),
        ];
        Ok(counts.into_iter().find(|(count, _)| *count > 0).map_or(Status::Yes, |(_, status)| status))
    }

    fn replay(&self, judge: &mut Judge<'_>, path: &Path) -> Result<(), Failure> {
        let mut complain = |problem: Problem<'_>| match self.output.format {
            // If the reader has left, writing the report fails too.
            Format::Json => _ = print_json([problem]),
            Format::Text => {
                let Problem { file, line, error } = problem;
                print_error(&format!("error: {}:{line}: {}\n", printable(file), printable(&error)));
            }
        };
        let input = BufReader::new(input::open(path)?);
        judge.replay(&path.to_string_lossy(), input, &mut complain).map_err(Failure::cannot("read", path))
    }

    fn summary(&self, report: &Report) -> Vec<String> {
        let (totals, mut lines) = (&report.totals, Vec::new());
        for check in report.checks() {
            lines.push(format!("{}  {} matches {}", check.rule, check.check, counted(check.calls, "call")));
        }
        if !lines.is_empty() {
            lines.push(
                "note: checks such as approvals and limits are listed, but not carried out or counted"
                    .to_owned(),
            );
        }
        if totals.without_status > 0 && totals.undecidable > 0 && !self.assume_ok {
            let calls = counted(totals.without_status, "call");
            lines.push(format!(
                "note: nothing says how {calls} ended; `--assume-ok` takes an answer for a success"
            ));
        }
        if totals.elsewhere > 0 {
            let calls = counted(totals.elsewhere, "call");
            lines.push(format!("note: {calls} ran in a folder outside the project of these rules"));
        }
        let (permitted, forbidden, undecidable) = (totals.permitted, totals.forbidden, totals.undecidable);
        let calls = counted(totals.calls, "call");
        let errors = if totals.unreadable > 0 {
            format!("; {}", counted(totals.unreadable, "error"))
        } else {
            String::new()
        };
        lines.push(format!(
            "{calls}: {permitted} permitted, {forbidden} forbidden, {undecidable} undecidable{errors}"
        ));
        lines
    }
}

fn describe(Named { refusals, id }: &Named<'_>) -> Vec<String> {
    let id = id.map(|id| format!(" ({id})")).unwrap_or_default();
    let rule = refusals.rule.as_deref().unwrap_or("no one rule");
    let mut lines =
        vec![format!("{rule}{id}  {} for {}", refusals.decision, counted(refusals.calls, "call"))];
    for Example { file, line, call, message, because, .. } in &refusals.examples {
        lines.push(format!("  {file}:{line}  {call}"));
        lines.push(format!(
            "    {message}{}",
            because.as_ref().map(|text| format!(": {text}")).unwrap_or_default()
        ));
    }
    lines.push(String::new());
    lines
}
