//! A long differential run.

use std::num::{NonZeroU64, NonZeroUsize};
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
    /// How many threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
}

fn main() -> ExitCode {
    let Arguments { decisions, seed, requests, threads } = Arguments::parse();
    let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    match meld_evidence::differential::run(seed, decisions.div_ceil(requests.get()), requests.get(), threads)
    {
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
