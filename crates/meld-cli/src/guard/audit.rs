//! `meldc audit`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{ErrorKind, Event, Filter, Head, Record, Store};
use serde_json::json;

use super::store::ProjectStore;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_json};
use crate::rules::bundle_of;

const EXAMPLES: &str = "\
Examples:
  meldc audit list -n 50
  meldc audit export > trail.jsonl
  meldc audit verify --head \"$(cat head.txt)\"
  meldc audit replay -r ../stricter/

For replay, -r names the other rules; the store is the nearest one, or that of --store.

Exit status: 0 done, 1 verify found a fault, 2 the store cannot be read.";

/// So many characters of a request stand in a list.
const LONGEST_SHOWN: usize = 160;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Audit {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: ProjectStore,
    #[command(flatten)]
    output: FormatOption,
}

#[derive(Subcommand)]
enum Action {
    /// Show the latest records
    List(Search),
    /// Write every record as JSON Lines
    Export,
    /// Check that no record has been edited or removed
    Verify {
        /// A head that verify printed earlier. With it, a trail that was cut or written anew is found too
        #[arg(long)]
        head: Option<Head>,
    },
    /// Show which recorded verdicts other rules would change
    Replay,
}

#[derive(Args)]
struct Search {
    /// How many
    #[arg(short = 'n', long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,
    /// Only those about this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only calls of this action
    #[arg(long, value_name = "NAME")]
    action: Option<String>,
    /// Only calls that ended so
    #[arg(long, value_parser = ["allow", "ask", "hold", "deny"])]
    outcome: Option<String>,
    /// Only records of this kind
    #[arg(long, value_parser = ["call", "rules", "approved", "denied", "budget_reset", "proposed", "accepted", "rejected"])]
    event: Option<String>,
    /// Only those that hold this text, in any case
    #[arg(long)]
    text: Option<String>,
}

impl Audit {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        match &self.action {
            Action::List(search) => list(self.store.open()?, search, format),
            Action::Export => {
                each_record(self.store.open()?, |output, record| meld_json::write_line(output, &record))
            }
            Action::Verify { head } => verify(self.store.open()?, head.as_ref(), format),
            Action::Replay => self.replay(format),
        }
    }

    fn replay(&self, format: Format) -> Outcome {
        let rules = bundle_of(meld_project::load(&self.store.rules)?, format)?;
        let store = self.store.store.open(&[]).or_else(|_| self.store.open())?;
        let (mut replayed, mut changed) = (0, 0);
        each_record(store, |output, record| {
            let results = record.replay(&rules);
            replayed += results.len();
            results.iter().flatten().try_for_each(|change| {
                changed += 1;
                if format == Format::Json {
                    return meld_json::write_line(&mut *output, change);
                }
                let masked = if change.redacted { " (masked or cut)" } else { "" };
                let (request, before, after) = (shown(change.request.get()), change.before, &change.after);
                writeln!(output, "{}  {before} → {after}  {request}{masked}", change.record)
            })
        })?;
        if format == Format::Text {
            print(&format!("{changed} of {} would change\n", counted(replayed, "verdict")))?;
        }
        Ok(Status::Yes)
    }
}

/// Streams, since a trail may be larger than memory.
fn each_record(
    mut store: Store,
    mut write: impl FnMut(&mut BufWriter<io::StdoutLock<'static>>, Record) -> io::Result<()>,
) -> Outcome {
    let (mut output, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    store.records(|record| {
        written = write(&mut output, record);
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    written.and_then(|()| output.flush()).map_err(Failure::output)?;
    Ok(Status::Yes)
}

fn list(mut store: Store, search: &Search, format: Format) -> Outcome {
    let Search { limit, agent, action, outcome, event, text } = search;
    let filter =
        json!({ "agent": agent, "action": action, "outcome": outcome, "event": event, "text": text });
    let mut filter: Filter = serde_json::from_value(filter).map_err(Failure::new)?;
    let mut records: Vec<Record> = Vec::new();
    while records.len() < *limit {
        filter.limit = Some(limit - records.len());
        let page = store.search(&filter)?;
        records.extend(page.records);
        filter.before = page.next;
        if page.next.is_none() {
            break;
        }
    }
    match format {
        Format::Text => print(&records.iter().rev().map(summary).collect::<String>())?,
        Format::Json => print_json(records.iter().rev())?,
    }
    Ok(Status::Yes)
}

fn shown(text: &str) -> String {
    let cut = if text.chars().nth(LONGEST_SHOWN).is_some() { "…" } else { "" };
    printable(&format!("{text:.LONGEST_SHOWN$}{cut}")).into_owned()
}

fn summary(record: &Record) -> String {
    let text = |part: &Option<String>| part.clone().unwrap_or_default();
    let (approval, by) = (text(&record.approval), text(&record.by));
    let what = match (record.event, record.outcome, &record.request) {
        (_, Some(outcome), Some(request)) => format!("{}  {request}", outcome.as_str()),
        (Event::Rules, ..) => format!("rules  {}", text(&record.rules)),
        (Event::Approved, ..) => format!("approved  {approval} by {by}"),
        (Event::Denied, ..) => format!("denied  {approval} by {by}"),
        (Event::BudgetReset, ..) => format!("budget reset  {} by {by}", text(&record.agent)),
        (event, ..) => {
            format!("{}  {} {by}", json!(event).as_str().unwrap_or_default(), text(&record.correction))
        }
    };
    let mode = if record.shadow { "shadow " } else { "" };
    format!("{}  {}  {mode}{}\n", record.number, record.time, shown(&what))
}

fn verify(mut store: Store, earlier: Option<&Head>, format: Format) -> Outcome {
    let (head, fault) = match store.verify(earlier) {
        Ok(verification) => (verification.head, verification.fault),
        Err(error) if error.kind() == ErrorKind::Damaged => (Head::default(), Some(error.to_string())),
        Err(error) => return Err(error.into()),
    };
    match (format, &fault) {
        (Format::Json, _) => {
            print_json([json!({ "records": head.number(), "head": head.to_string(), "fault": fault })])?
        }
        (_, Some(fault)) => print(&format!("failed: {fault}\n"))?,
        (_, None) => print(&format!("ok: {}\nhead: {head}\n", counted(head.number() as usize, "record")))?,
    }
    Ok(Status::yes_if(fault.is_none()))
}
