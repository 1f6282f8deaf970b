//! `meldc audit summary`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use meld_guard::{Finding, Outcome, Record, Store, Time};
use serde::Serialize;

use super::audit::shown;
use super::subject::subject;
use crate::outcome::Failure;
use crate::output::{Format, counted, print, print_json};

/// Each edit of the rules may move a rule to another line, so there is no other bound on their number.
const MAX_GROUNDS: usize = 1000;
/// The cause under which all past that number are counted.
const OTHER: &str = "other";

#[derive(Default, Serialize)]
struct Summary {
    calls: usize,
    allow: usize,
    ask: usize,
    hold: usize,
    deny: usize,
    /// Those that were judged in shadow mode, and so ran whatever their outcome.
    shadow: usize,
    /// The most frequent first.
    stops: Vec<Stop>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Ground {
    outcome: &'static str,
    shadow: bool,
    rule: Option<String>,
    cause: String,
}

#[derive(Serialize)]
struct Stop {
    #[serde(flatten)]
    ground: Ground,
    calls: usize,
    last: Example,
}

/// The latest call that was stopped on one ground.
#[derive(Serialize)]
struct Example {
    record: u64,
    time: Time,
    call: String,
    reason: String,
}

#[derive(Default)]
struct Tally {
    summary: Summary,
    stops: BTreeMap<Ground, (usize, Example)>,
}

impl Tally {
    fn add(&mut self, record: &Record) {
        let Some(outcome) = record.outcome else { return };
        self.summary.calls += 1;
        self.summary.shadow += usize::from(record.shadow);
        match outcome {
            Outcome::Allow => {
                self.summary.allow += 1;
                return;
            }
            Outcome::Ask => self.summary.ask += 1,
            Outcome::Hold => self.summary.hold += 1,
            Outcome::Deny => self.summary.deny += 1,
        }
        let call = record.request.as_ref().map(|request| subject(request.get())).unwrap_or_default();
        // A rule that stops several effects of one call has stopped one call.
        let mut counted = BTreeSet::new();
        for Finding { rule, cause, because, message, .. } in &record.findings {
            let (rule, cause) = (rule.clone(), cause.clone());
            let mut ground = Ground { outcome: outcome.as_str(), shadow: record.shadow, rule, cause };
            if self.stops.len() >= MAX_GROUNDS && !self.stops.contains_key(&ground) {
                (ground.rule, ground.cause) = (None, OTHER.to_owned());
            }
            if counted.insert(ground.clone()) {
                let reason = because.as_ref().unwrap_or(message).clone();
                let last = Example { record: record.number, time: record.time, call: call.clone(), reason };
                let before = self.stops.get(&ground).map_or(0, |(calls, _)| *calls);
                self.stops.insert(ground, (before + 1, last));
            }
        }
    }

    fn finish(self) -> Summary {
        let stops = self.stops.into_iter().map(|(ground, (calls, last))| Stop { ground, calls, last });
        let mut stops: Vec<Stop> = stops.collect();
        stops.sort_by_key(|stop| std::cmp::Reverse(stop.calls));
        Summary { stops, ..self.summary }
    }
}

pub(super) fn run(
    mut store: Store,
    (since, until): (Option<Time>, Option<Time>),
    format: Format,
) -> Result<(), Failure> {
    let mut tally = Tally::default();
    store.records_between(since, until, |record| {
        tally.add(&record);
        ControlFlow::Continue(())
    })?;
    match format {
        Format::Json => print_json([tally.finish()]),
        Format::Text => print(&text(&tally.finish())),
    }
}

fn text(Summary { calls, allow, ask, hold, deny, shadow, stops }: &Summary) -> String {
    let mut text =
        format!("{}: {allow} allowed, {ask} asked, {hold} held, {deny} denied\n", counted(*calls, "call"));
    if *shadow > 0 {
        text += &format!("{shadow} of them in shadow mode, which stops nothing\n");
    }
    let width = stops.first().map_or(0, |stop| stop.calls.to_string().len());
    for Stop { ground, calls, last } in stops {
        let (mode, outcome) = (if ground.shadow { "shadow " } else { "" }, ground.outcome);
        let by = shown(ground.rule.as_ref().unwrap_or(&ground.cause));
        text += &format!("{calls:>width$}  {mode}{outcome}  {by}: {}\n", shown(&last.reason));
        text += &format!("{:width$}  last, in record {}: {}\n", "", last.record, shown(&last.call));
    }
    text
}
