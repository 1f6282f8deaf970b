//! The sections that time compiling and loading.
//!
//! Each repeat is a new process. It pays for its own page faults, inherits no heap that another engine has
//! fragmented, and has a peak memory of its own.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use ddic_engine::Bundle;
use meld_compile::{RuleBase, compile_program};
use tempfile::NamedTempFile;

use super::LARGE;
use super::report::{Report, Target, grouped, megabytes, seconds};
use crate::contender::Peers;
use crate::meld::compile_text;
use crate::timing::{Repeat, Timing, interleave, time};
use crate::workload::Workload;

/// A way from bytes in memory to rules that are ready.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Load {
    Compile,
    Check,
    Open,
    Cedar,
    Regorus,
}

/// What one load cost.
struct Cost {
    timing: Timing,
    /// How far the process's peak resident memory rose, the input included.
    bytes: f64,
}

impl Load {
    /// Makes the load, and prints its seconds and bytes as a JSON array.
    pub(super) fn run_as_child(self, input: &Path, peers: Option<&Peers>) -> Result<()> {
        let before = peak_memory()?;
        let bytes = fs::read(input)?;
        let peers = peers.context("this program has no peers");
        let elapsed = match self {
            Load::Compile => time(|| compile_text(str::from_utf8(&bytes)?)),
            Load::Check => time(|| analyse(str::from_utf8(&bytes)?)),
            Load::Open => time(|| Ok(Bundle::from_bytes(bytes)?)),
            Load::Cedar => (peers?.cedar_parse)(str::from_utf8(&bytes)?),
            Load::Regorus => (peers?.regorus_load)(str::from_utf8(&bytes)?),
        }?;
        println!("[{}, {}]", elapsed.as_secs_f64(), peak_memory()? - before);
        Ok(())
    }

    fn spawn(self, input: &Path) -> Result<(f64, f64)> {
        let name = self.to_possible_value().context("a load has no name")?;
        let output = Command::new(std::env::current_exe()?)
            .args(["--child", name.get_name(), "--input"])
            .arg(input)
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(output.status.success(), "`{}` ended with {}", name.get_name(), output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

/// The most memory that this process has had resident, in bytes.
fn peak_memory() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status").context("peak memory can be read on Linux only")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(kibibytes.context("`/proc/self/status` has no `VmHWM`")?.trim().parse::<f64>()? * 1024.0)
}

/// Makes each named load of its input, interleaved, and reports the times.
fn measure(rounds: usize, loads: Vec<(String, Load, Vec<u8>)>, report: &mut Report) -> Result<Vec<Cost>> {
    let peaks = vec![Cell::new(0.0_f64); loads.len()];
    let mut repeats: Vec<Repeat> = Vec::new();
    for ((_, load, input), peak) in loads.iter().zip(&peaks) {
        let file = NamedTempFile::new()?;
        fs::write(&file, input)?;
        repeats.push(Box::new(move || {
            let (seconds, bytes) = load.spawn(file.path())?;
            peak.set(peak.get().max(bytes));
            Ok(Duration::from_secs_f64(seconds))
        }));
    }
    let mut costs = Vec::new();
    for ((timing, (name, _, input)), peak) in
        interleave(rounds, &mut repeats)?.into_iter().zip(&loads).zip(&peaks)
    {
        report.time(
            format!("{name} ({} in, {} peak)", megabytes(input.len() as f64), megabytes(peak.get())),
            timing,
        );
        costs.push(Cost { timing, bytes: peak.get() });
    }
    Ok(costs)
}

/// Compiling, against Cedar's parse.
pub(super) fn compile(rounds: usize, has_peers: bool, report: &mut Report) -> Result<()> {
    let workload = Workload::new(LARGE);
    let mut loads = vec![("MELD compiles 100,000 rules".to_owned(), Load::Compile, workload.meld().into())];
    if has_peers {
        loads.push((
            "Cedar parses 100,000 policies".to_owned(),
            Load::Cedar,
            workload.cedar_policies().into(),
        ));
    }
    if let [ours, theirs] = &measure(rounds, loads, report)?[..] {
        let times = [theirs.timing.fastest, ours.timing.fastest];
        report.ratio("compiling 100,000 rules, against Cedar's parse", times, seconds, Target::AtLeast(8.0));
    }
    Ok(())
}

/// How the compiler's time and memory grow with each tenfold.
pub(super) fn scaling(rounds: usize, report: &mut Report) -> Result<()> {
    let sizes = [10_000, 100_000, 1_000_000];
    let load = |size| {
        (format!("scaling: {} rules", grouped(size)), Load::Compile, Workload::new(size).meld().into())
    };
    let costs = measure(rounds, sizes.map(load).into(), report)?;
    for (sizes, costs) in sizes.windows(2).zip(costs.windows(2)) {
        let step = format!("{} rules against {}", grouped(sizes[1]), grouped(sizes[0]));
        let (times, peaks) =
            ([costs[1].timing.fastest, costs[0].timing.fastest], [costs[1].bytes, costs[0].bytes]);
        report.ratio(format!("compile time, {step}"), times, seconds, Target::AtMost(13.0));
        report.ratio(format!("compile peak memory, {step}"), peaks, megabytes, Target::AtMost(13.0));
    }
    Ok(())
}

/// Opening and validating a bundle, against regorus's load.
pub(super) fn open(rounds: usize, has_peers: bool, report: &mut Report) -> Result<()> {
    let workload = Workload::new(LARGE);
    let bundle = compile_text(&workload.meld())?.as_bytes().to_vec();
    let mut loads = vec![("MELD opens 100,000 rules".to_owned(), Load::Open, bundle)];
    if has_peers {
        loads.push(("regorus loads 100,000 rules".to_owned(), Load::Regorus, workload.rego_data().into()));
    }
    if let [ours, theirs] = &measure(rounds, loads, report)?[..] {
        let times = [theirs.timing.fastest, ours.timing.fastest];
        report.ratio("opening 100,000 rules, against regorus's load", times, seconds, Target::AtLeast(50.0));
    }
    Ok(())
}

/// What `meldc check` does, short of reading and printing. A search that was cut short would prove nothing.
fn analyse(text: &str) -> Result<()> {
    let rule_base = RuleBase::from_texts([("rules.meld", text)]);
    let (compiled, program) = compile_program(&rule_base);
    let bundle = compiled.bundle.context("the rules gave no bundle")?;
    let findings = meld_analyze::Rules::new(&rule_base, &program, &bundle).findings();
    ensure!(findings.is_empty(), "the rules are not clean: {:?}", findings.first());
    Ok(())
}

/// How the time of a check grows.
pub(super) fn check(rounds: usize, report: &mut Report) -> Result<()> {
    let load = |size| {
        (format!("checking {} rules", grouped(size)), Load::Check, Workload::new(size).unranked().into())
    };
    let costs = measure(rounds, [10_000, LARGE].map(load).into(), report)?;
    let times = [costs[1].timing.fastest, costs[0].timing.fastest];
    report.ratio("checking 100,000 rules against 10,000", times, seconds, Target::AtMost(13.0));
    Ok(())
}
