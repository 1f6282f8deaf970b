//! Stores generated bundles with the reference evaluator's answers, for `crates/ddic-engine/tests/recorded.rs`.
//!
//! That test needs nothing but the engine, so a mutant of the engine is built and judged in seconds.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use ddic_engine::{Entry, Value};
use serde_json::{Value as Json, json};

use crate::differential::load;
use crate::{Generator, rare_cases};

/// Writes `NUMBER.meldb` and `NUMBER.jsonl` into `folder` for each rare case, and each of `rule_bases` more.
pub fn record(
    folder: &Path,
    seed: u64,
    rule_bases: u64,
    requests: u64,
) -> Result<(), Box<dyn std::error::Error>> {
    fs::create_dir_all(folder)?;
    let mut seeds = fastrand::Rng::with_seed(seed);
    let generated = (0..rule_bases).map(|_| {
        let mut generator = Generator::new(seeds.u64(..));
        (generator.rules(), (0..requests).map(|_| generator.request()).collect())
    });
    let rare = rare_cases().into_iter().map(|(rules, request)| (rules, vec![request]));
    for (number, (rules, requests)) in rare.chain(generated).enumerate() {
        let (bundle, reference) = load(&rules)?;
        let mut lines = String::new();
        for request in requests {
            let outcome = reference.decide(&request);
            let arguments: Vec<Json> = request.arguments().iter().map(value).collect();
            let (named, context) = (entries(request.named_arguments()), entries(request.context_entries()));
            let asked =
                json!([request.agent(), request.action(), request.roles(), arguments, named, context]);
            let verdict = format!("{} {} {}", outcome.decision, outcome.reason, outcome.obligatory);
            writeln!(lines, "{}", json!([asked, verdict, outcome.layer, outcome.winning, outcome.checks]))?;
        }
        fs::write(folder.join(format!("{number}.meldb")), bundle.as_bytes())?;
        fs::write(folder.join(format!("{number}.jsonl")), lines)?;
    }
    Ok(())
}

/// Unlike a request in JSON, this keeps repeated keys.
fn value(given: &Value<'_>) -> Json {
    match given {
        Value::Null => Json::Null,
        Value::Text(text) => json!(text),
        Value::Number(number) => json!({ "number": number.to_string() }),
        Value::List(items) => items.iter().map(value).collect(),
        Value::Map(pairs) => json!({ "map": entries(pairs) }),
    }
}

fn entries(pairs: &[Entry<'_>]) -> Json {
    pairs.iter().map(|(key, given)| json!([key, value(given)])).collect()
}
