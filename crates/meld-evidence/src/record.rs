//! Stores generated bundles with the reference evaluator's answers, for `crates/ddic-engine/tests/recorded.rs`.
//!
//! That test needs nothing but the engine, so a mutant of the engine is built and judged in seconds.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use ddic_engine::{Entry, Value};
use serde_json::{Value as Json, json};

use crate::Generator;
use crate::differential::load;

/// Writes `NUMBER.meldb` and `NUMBER.jsonl` into `folder` for each of `rule_bases` rule bases.
pub fn record(
    folder: &Path,
    seed: u64,
    rule_bases: u64,
    requests: u64,
) -> Result<(), Box<dyn std::error::Error>> {
    fs::create_dir_all(folder)?;
    let mut seeds = fastrand::Rng::with_seed(seed);
    for number in 0..rule_bases {
        let seed = seeds.u64(..);
        let mut generator = Generator::new(seed);
        let (bundle, reference) = load(&generator.rules())?;
        let mut lines = String::new();
        for request in (0..requests).map(|_| generator.request()) {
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
