//! The program that prints the table of targets, with or without the peers.

mod decisions;
mod fleet;
mod guard;
mod history;
mod history_hook;
mod hook;
mod http;
mod loads;
mod packages;
mod plot;
mod report;
mod service;
mod views;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};

use crate::command::checkout;
use crate::contender::Peers;
use crate::history::HistoryPeer;
use loads::Load;
use report::Report;

/// The size that the targets for compiling, opening and the whole process name.
const LARGE: usize = 100_000;

/// Measures MELD and prints each ratio beside its target. `meldc` is built when a section needs it, unless the
/// variable MELDC names one.
#[derive(Parser)]
struct Options {
    /// The sections to run [default: all that need no other program; beside Dogwood, those on history]
    sections: Vec<Section>,
    /// Repeats of each timing. Slow ones get a third as many, and whole processes ten or twenty times as many
    #[arg(long, default_value_t = 15)]
    rounds: usize,
    /// Where `decide` draws its plot, when there are peers [default: docs/speed.svg]
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The commands that share a hook call while `history-hook` fills its long sessions. With 1 that takes minutes
    #[arg(long, value_name = "N", default_value = "10")]
    joined: NonZeroUsize,
    /// The records in the large store of `views`. One in a hundred is a hold that waits
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    records: usize,
    /// Be the child process that makes one load
    #[arg(long, hide = true, requires = "input")]
    child: Option<Load>,
    #[arg(long, hide = true)]
    input: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Section {
    /// Decisions under three realistic policies
    Policies,
    /// A decision on names alone, at each size
    Decide,
    /// Compiling 100,000 rules
    Compile,
    /// Compile time and peak memory, from 10,000 to 1,000,000 rules
    Scaling,
    /// Opening a bundle
    Open,
    /// `meldc decide` as a whole process, and `--batch`
    Process,
    /// Two threads against one
    Threads,
    /// Many globs, deep hierarchies and other rules that strain one part of the engine
    Scenarios,
    /// Compiling and analysing, at 10,000 and 100,000 rules
    Check,
    /// A guarded call, beside a bare SQLite commit
    Guard,
    /// A coding agent's hook as a whole process, and its search of a large tree
    Hook,
    /// Five rules about history, in a session in memory
    History,
    /// The same through the guard, on a RAM disk and on disk
    HistoryGuard,
    /// A hook call in a long session, against a new one
    HistoryHook,
    /// The routes of the approvers' page, on a large store against a small one
    Views,
    /// The Python package beside cedarpy. It needs both in `python3`, and runs only when named
    Python,
    /// The npm package beside cedar-wasm. It needs both where `node` finds them, and runs only when named
    Node,
    /// `meldc serve` beside OPA's server. It needs `wrk` and `opa`, and runs only when named
    Service,
    /// `/v1/guard` on SQLite beside `/v1/decide`. It needs `wrk`, and runs only when named
    Sqlite,
    /// Two instances beside bare inserts. It needs `wrk`, `pgbench` and MELD_TEST_POSTGRES, and runs only when named
    Fleet,
}

/// Runs the sections that the command line names. Without `peers`, the ratios against them are left out.
pub fn run(peers: Option<&Peers>) -> Result<()> {
    let options = Options::parse();
    if let (Some(load), Some(input)) = (options.child, &options.input) {
        return load.run_as_child(input, peers);
    }
    let chosen = |section: &Section| match &options.sections[..] {
        [] => !matches!(
            section,
            Section::Python | Section::Node | Section::Service | Section::Sqlite | Section::Fleet
        ),
        named => named.contains(section),
    };
    let engines = peers.iter().flat_map(|peers| &peers.engines);
    let versions: Vec<_> = engines.map(|peer| (peer.name, peer.version)).collect();
    print_report(&versions, chosen, |section, report| measure(section, &options, peers, report))
}

/// Runs the sections on history, or those of them that the command line names, beside `peer`.
pub fn run_on_history(peer: &HistoryPeer) -> Result<()> {
    let options = Options::parse();
    let chosen = |section: &Section| match &options.sections[..] {
        [] => matches!(section, Section::History | Section::HistoryGuard | Section::HistoryHook),
        named => named.contains(section),
    };
    print_report(&[(peer.name, peer.version)], chosen, |section, report| match section {
        Section::History => history::in_memory(options.rounds, Some(peer), report),
        Section::HistoryGuard => history::guarded(options.rounds, Some(peer), report),
        Section::HistoryHook => history_hook::calls(options.rounds, options.joined.get(), report),
        _ => bail!("this program has only the sections on history"),
    })
}

fn print_report(
    versions: &[(&str, &str)],
    is_chosen: impl Fn(&Section) -> bool,
    measure: impl Fn(Section, &mut Report) -> Result<()>,
) -> Result<()> {
    let mut report = Report::new(versions);
    let mut failed = Vec::new();
    for section in Section::value_variants().iter().copied().filter(is_chosen) {
        eprintln!("measuring: {section:?}");
        // One section's failure should not cost the minutes spent on the others.
        if let Err(error) = measure(section, &mut report) {
            eprintln!("error: {error:#}");
            failed.push(section);
        }
    }
    print!("{report}");
    ensure!(failed.is_empty(), "these sections failed: {failed:?}");
    Ok(())
}

fn measure(section: Section, options: &Options, peers: Option<&Peers>, report: &mut Report) -> Result<()> {
    let (rounds, slow_rounds) = (options.rounds, options.rounds / 3);
    match section {
        Section::Decide => {
            let curves = decisions::by_size(rounds, peers.map_or(&[], |peers| &peers.engines), report)?;
            if peers.is_some() {
                let path = options.plot.clone().unwrap_or_else(|| checkout().join("docs/speed.svg"));
                fs::write(&path, plot::draw(&curves))
                    .with_context(|| format!("cannot write `{}`", path.display()))?;
            }
            Ok(())
        }
        Section::Policies => decisions::policies(rounds, peers.map_or(&[], |peers| &peers.engines), report),
        Section::Compile => loads::compile(slow_rounds, peers.is_some(), report),
        Section::Scaling => loads::scaling(slow_rounds, report),
        Section::Check => loads::check(slow_rounds, report),
        Section::Guard => guard::calls(rounds, report),
        Section::Hook => hook::calls(rounds, report),
        Section::History => history::in_memory(rounds, None, report),
        Section::HistoryGuard => history::guarded(rounds, None, report),
        Section::HistoryHook => history_hook::calls(rounds, options.joined.get(), report),
        Section::Views => views::first_answers(rounds, options.records, report),
        Section::Python => packages::decisions(&packages::PYTHON, rounds, report),
        Section::Node => packages::decisions(&packages::NODE, rounds, report),
        Section::Service => service::throughput(rounds, report),
        Section::Sqlite => fleet::on_sqlite(slow_rounds, report),
        Section::Fleet => fleet::on_postgres(slow_rounds, report),
        Section::Open => loads::open(rounds, peers.is_some(), report),
        Section::Process => decisions::whole_process(rounds, report),
        Section::Threads => decisions::threads(rounds, report),
        Section::Scenarios => decisions::scenarios(rounds, report),
    }
}
