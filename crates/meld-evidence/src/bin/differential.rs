//! A long differential run.

use std::process::ExitCode;

use clap::Parser;

/// Compares the engine with the reference evaluator on generated rules and requests.
#[derive(Parser)]
struct Arguments {
    /// How many decisions to compare
    #[arg(long, default_value_t = 1_000_000)]
    decisions: u64,
    /// The same seed gives the same run
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many requests each rule base gets
    #[arg(long, default_value_t = 250, value_parser = clap::value_parser!(u64).range(1..))]
    requests: u64,
}

fn main() -> ExitCode {
    let Arguments { decisions, seed, requests } = Arguments::parse();
    match meld_evidence::differential::run(seed, decisions, requests) {
        Ok(tally) => {
            println!("{tally}\nno disagreement");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}
