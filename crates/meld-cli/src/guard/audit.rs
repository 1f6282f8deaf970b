//! `meldc audit`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::{Args, Subcommand};
use ddic_engine::printable;
use meld_guard::{
    ErrorKind, Event, Filter, Head, Pruning, Record, Store, Time, Verification, verify_archives,
};
use serde_json::json;

use super::store::{ProjectStore, Signature};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, counted, print, print_json};
use crate::rules::bundle_of;

const EXAMPLES: &str = "\
Examples:
  meldc audit list -n 50
  meldc audit summary --since 2026-01-01
  meldc audit export --since 2026-01-01 > trail.jsonl
  meldc audit verify --head \"$(cat head.txt)\"
  meldc audit replay -r ../stricter/
  meldc audit prune --before 2026-01-01 --archive 2025.jsonl

For replay, -r names the other rules; the store is the nearest one, or that of --store.

Exit status: 0 done, 1 verify found a fault, 2 the store cannot be read.";

/// So many characters of a request stand in a list.
const MAX_SHOWN_CHARS: usize = 160;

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
    /// Show what was stopped, and by which rule
    Summary(Period),
    /// Write every record as JSON Lines
    Export(Period),
    /// Check that no record has been edited or removed
    Verify {
        /// A head that verify printed earlier. With it, a trail that was cut or written anew is found too
        #[arg(long)]
        head: Option<Head>,
        /// Check these archives, as one chain, in place of the store
        #[arg(long, value_name = "FILE", num_args = 1..)]
        archive: Vec<PathBuf>,
    },
    /// Show which recorded verdicts other rules would change
    Replay(Period),
    /// Move old records to a file, and remove holds and counts that have run out
    Prune {
        /// Records from before this go: a date in UTC, or a time in RFC 3339
        #[arg(long, value_name = "TIME")]
        before: Time,
        /// The new file that takes them
        #[arg(long, value_name = "FILE")]
        archive: PathBuf,
        #[command(flatten)]
        signature: Signature,
    },
}

#[derive(Args)]
struct Period {
    /// Only records from this time on: a date in UTC, or a time in RFC 3339
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,
    /// Only records from before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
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
    #[arg(long, value_parser = ["call", "rules", "approved", "denied", "budget_reset", "proposed", "accepted", "rejected", "pruned", "skipped", "seen", "resolved", "session_reset"])]
    event: Option<String>,
    /// Only those that hold this text, in any case
    #[arg(long)]
    text: Option<String>,
    #[command(flatten)]
    period: Period,
}

impl Audit {
    pub(crate) fn run(self) -> Outcome {
        let format = self.output.format;
        match &self.action {
            Action::List(search) => list(self.store.open()?, search, format),
            Action::Summary(Period { since, until }) => {
                super::summary::run(self.store.open()?, (*since, *until), format).map(|()| Status::Yes)
            }
            Action::Export(period) => each_record(self.store.open()?, period, |output, record| {
                meld_json::write_line(output, &record)
            }),
            Action::Verify { head, archive } if archive.is_empty() => {
                report(self.store.open()?.verify(head.as_ref()), format)
            }
            Action::Verify { head, archive } => report(verify_archives(archive, head.as_ref()), format),
            Action::Replay(period) => self.replay(period, format),
            Action::Prune { before, archive, signature } => {
                prune(self.store.open()?, *before, archive, signature, format)
            }
        }
    }

    fn replay(&self, period: &Period, format: Format) -> Outcome {
        let rules = bundle_of(meld_project::load(&self.store.rules)?, format)?;
        let store = self.store.store.open(&[]).or_else(|_| self.store.open())?;
        let (mut replayed, mut changed, mut untold) = (0, 0, 0);
        each_record(store, period, |output, record| {
            let results = record.replay(&rules);
            replayed += results.len();
            results.iter().flatten().try_for_each(|change| {
                *(if change.cannot_tell { &mut untold } else { &mut changed }) += 1;
                if format == Format::Json {
                    return meld_json::write_line(&mut *output, change);
                }
                let masked = if change.redacted { " (masked or cut)" } else { "" };
                let (request, before, after) = (shown(change.request.get()), change.before, &change.after);
                let after = if change.cannot_tell { "cannot be told".to_owned() } else { after.to_string() };
                writeln!(output, "{}  {before} → {after}  {request}{masked}", change.record)
            })
        })?;
        if format == Format::Text {
            print(&format!("{changed} of {} would change\n", counted(replayed, "verdict")))?;
            if untold > 0 {
                print(&format!(
                    "{untold} cannot be told, since the trail lacks the history, records or context that the rules read\n"
                ))?;
            }
        }
        Ok(Status::Yes)
    }
}

/// Streams, since a trail may be larger than memory.
fn each_record(
    mut store: Store,
    period: &Period,
    mut write: impl FnMut(&mut BufWriter<io::StdoutLock<'static>>, Record) -> io::Result<()>,
) -> Outcome {
    let (mut output, mut written) = (BufWriter::new(io::stdout().lock()), Ok(()));
    store.records_between(period.since, period.until, |record| {
        written = write(&mut output, record);
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    written.and_then(|()| output.flush()).map_err(Failure::output)?;
    Ok(Status::Yes)
}

fn list(mut store: Store, search: &Search, format: Format) -> Outcome {
    let Search { limit, agent, action, outcome, event, text, period } = search;
    let filter =
        json!({ "agent": agent, "action": action, "outcome": outcome, "event": event, "text": text });
    let mut filter: Filter = serde_json::from_value(filter).map_err(Failure::new)?;
    (filter.since, filter.until) = (period.since, period.until);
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

pub(super) fn shown(text: &str) -> String {
    let cut = if text.chars().nth(MAX_SHOWN_CHARS).is_some() { "…" } else { "" };
    printable(&format!("{text:.MAX_SHOWN_CHARS$}{cut}")).into_owned()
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
        (Event::Pruned, ..) => {
            format!("pruned  up to record {}", record.pruned.as_ref().map_or(0, Head::number))
        }
        (Event::Seen, ..) => format!(
            "seen  {} in {}",
            record.request.as_ref().map_or("", |it| it.get()),
            text(&record.session)
        ),
        (Event::Resolved, ..) => format!("resolved  {} by {by}", text(&record.resolved)),
        (Event::SessionReset, ..) => format!("session reset  {} by {by}", text(&record.session)),
        (Event::Skipped, ..) => "skipped".to_owned(),
        (event, ..) => format!("{}  {} {by}", event.as_str(), text(&record.correction)),
    };
    let mode = if record.shadow { "shadow " } else { "" };
    format!("{}  {}  {mode}{}\n", record.number, record.time, shown(&what))
}

fn report(verified: Result<Verification, meld_guard::Error>, format: Format) -> Outcome {
    let (start, head, fault) = match verified {
        Ok(verification) => (verification.start, verification.head, verification.fault),
        Err(error) if error.kind() == ErrorKind::Damaged => {
            (Head::default(), Head::default(), Some(error.to_string()))
        }
        Err(error) => return Err(error.into()),
    };
    let records = head.number() - start.number();
    match (format, &fault) {
        (Format::Json, _) => print_json([
            json!({ "records": records, "start": start.to_string(), "head": head.to_string(), "fault": fault }),
        ])?,
        (_, Some(fault)) => print(&format!("failed: {fault}\n"))?,
        (_, None) => {
            let start = if start.number() == 0 { String::new() } else { format!("after: {start}\n") };
            print(&format!("ok: {}\n{start}head: {head}\n", counted(records as usize, "record")))?
        }
    }
    Ok(Status::yes_if(fault.is_none()))
}

fn prune(mut store: Store, before: Time, archive: &Path, signature: &Signature, format: Format) -> Outcome {
    let signed = (&*signature.by()?, signature.because.as_deref());
    let Pruning { start, head } = store.prune(before, archive, signed, SystemTime::now())?;
    let records = head.number() - start.number();
    match format {
        Format::Json => {
            print_json([json!({ "records": records, "start": start.to_string(), "head": head.to_string() })])?
        }
        Format::Text if records == 0 => print("no record is that old, so no archive is written\n")?,
        Format::Text => {
            let (records, name) = (counted(records as usize, "record"), archive.to_string_lossy());
            print(&format!("moved {records} to `{}`\nhead: {head}\n", printable(&name)))?
        }
    }
    Ok(Status::Yes)
}
