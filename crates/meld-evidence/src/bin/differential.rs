//! A long differential run.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Compares the engine with the reference evaluator on generated rules, requests and plans.
#[derive(Parser)]
struct Arguments {
    /// How many decisions to compare, at least
    #[arg(long, default_value_t = 10_000_000)]
    decisions: u64,
    /// The same seed gives the same run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many requests each rule base gets
    #[arg(long, default_value = "250")]
    requests: NonZeroU64,
    /// The percentage of rule bases that read earlier calls, records or the time
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(..=100))]
    facts: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// Compare nothing, and store the reference evaluator's answers in this folder
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Arguments { decisions, seed, requests, facts, threads, record } = Arguments::parse();
    let rule_bases = decisions.div_ceil(requests.get());
    if let Some(folder) = record {
        let recorded = meld_evidence::record(&folder, seed, rule_bases, requests.get());
        return recorded
            .inspect_err(|error| eprintln!("{error}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    match meld_evidence::differential::run(seed, rule_bases, requests.get(), facts, threads) {
        Ok(tally) => {
            println!("{tally}\nno disagreement");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("found a disagreement; shrinking it");
            eprintln!("{:?}", failure.shrunk());
            ExitCode::FAILURE
        }
    }
}
