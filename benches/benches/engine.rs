//! Criterion benchmarks. Each is set up only if it is chosen, and checks its answers before it is timed.
//!
//! One iteration decides a whole set of requests, so read the throughput: an element is a decision or a norm.

use std::cell::LazyCell;
use std::time::Duration;

use anyhow::Result;
use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use ddic_engine::Bundle;
use meld_benches::{Meld, Meldc, POLICIES, REQUESTS, SCENARIOS, SIZES, Workload, compile_text};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for benchmarks in [policies, decide, scenarios, threads, compile_and_open, batch] {
        benchmarks(&mut criterion);
    }
    criterion.final_summary();
}

fn checked<T>(result: Result<T>) -> T {
    result.expect("a benchmark must give the right answers")
}

fn group<'a>(criterion: &'a mut Criterion, name: &str, elements: usize) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(elements as u64));
    group
}

fn decide(criterion: &mut Criterion) {
    let mut group = group(criterion, "decide", REQUESTS);
    let spread = SIZES.map(|size| (size.to_string(), Workload::new as fn(usize) -> Workload, size));
    let one_action =
        ("10000 on one action".to_owned(), Workload::on_one_action as fn(usize) -> Workload, 10_000);
    for (name, workload, size) in spread.into_iter().chain([one_action]) {
        let meld = LazyCell::new(|| checked(Meld::new(&workload(size), REQUESTS)));
        group.bench_function(name, |bencher| {
            let meld = &*meld;
            bencher.iter(|| meld.pass_from_strings());
        });
    }
}

fn policies(criterion: &mut Criterion) {
    for policy in POLICIES.map(|policy| policy()) {
        let compiled = LazyCell::new(|| checked(policy.compile()));
        group(criterion, "policy", policy.calls.len()).bench_function(policy.name, |bencher| {
            let compiled = &*compiled;
            bencher.iter(|| compiled.pass());
        });
    }
}

fn scenarios(criterion: &mut Criterion) {
    for scenario in &SCENARIOS {
        let prepared = LazyCell::new(|| checked(scenario.prepare(scenario.size)));
        let name = format!("{} {}", scenario.size, scenario.name);
        group(criterion, "scenario", scenario.requests).bench_function(name, |bencher| {
            let prepared = &*prepared;
            bencher.iter(|| prepared.pass());
        });
    }
}

fn threads(criterion: &mut Criterion) {
    let meld = LazyCell::new(|| checked(Meld::new(&Workload::new(100_000), REQUESTS)));
    for threads in [1, 2] {
        group(criterion, "threads", threads * REQUESTS).bench_function(threads.to_string(), |bencher| {
            bencher.iter_custom(|passes| checked(meld.time_on_threads(threads, passes)));
        });
    }
}

fn compile_and_open(criterion: &mut Criterion) {
    for size in [100, 10_000, 100_000] {
        let inputs = LazyCell::new(|| {
            let workload = Workload::new(size);
            (workload.meld(), checked(Meld::new(&workload, REQUESTS)).bundle)
        });
        group(criterion, "compile", size).bench_function(size.to_string(), |bencher| {
            let text = &inputs.0;
            bencher.iter(|| checked(compile_text(text)));
        });
        group(criterion, "open", size).bench_function(size.to_string(), |bencher| {
            let bytes = inputs.1.as_bytes();
            let open = |bytes| checked(Bundle::from_bytes(bytes).map_err(Into::into));
            bencher.iter_batched(|| bytes.to_vec(), open, BatchSize::PerIteration);
        });
    }
}

fn batch(criterion: &mut Criterion) {
    const LINES: usize = 20_000;
    let inputs = LazyCell::new(|| {
        let meld = checked(Meld::new(&Workload::new(10_000), LINES));
        (checked(Meldc::new(&meld)), meld.queries)
    });
    group(criterion, "batch", LINES).bench_function("10000", |bencher| {
        let (meldc, queries) = &*inputs;
        bencher.iter_custom(|runs| (0..runs).map(|_| checked(meldc.time_batch(queries))).sum());
    });
}
