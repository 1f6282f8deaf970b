//! Stores generated bundles with the reference evaluator's answers, for `crates/ddic-engine/tests/recorded.rs`.
//!
//! That test needs nothing but the engine, so a mutant of the engine is built and judged in seconds.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use ddic_engine::{EarlierCall, Entry, Known, Value};
use serde_json::{Value as Json, json};

use crate::differential::load;
use crate::{Generator, Options, RequestParts, rare_cases};

/// Writes `NUMBER.meldb` and `NUMBER.jsonl` into `folder` for each rare case, and each of `rule_bases` more.
pub fn record(
    folder: &Path,
    seed: u64,
    rule_bases: u64,
    requests: u64,
) -> Result<(), Box<dyn std::error::Error>> {
    fs::create_dir_all(folder)?;
    let mut seeds = fastrand::Rng::with_seed(seed);
    let generated = (0..rule_bases).map(|number| {
        let seed = seeds.u64(..);
        let options = Options::from_seed(seed);
        let mut generator =
            Generator::with_options(seed, if number % 2 == 1 { options.with_facts() } else { options });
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
            let facts = facts(&(&request).into());
            let asked =
                json!([request.agent(), request.action(), request.roles(), arguments, named, context, facts]);
            let verdict = format!("{} {} {}", outcome.decision, outcome.reason, outcome.obligatory);
            writeln!(lines, "{}", json!([asked, verdict, outcome.layer, outcome.winning, outcome.checks]))?;
        }
        fs::write(folder.join(format!("{number}.meldb")), bundle.as_bytes())?;
        fs::write(folder.join(format!("{number}.jsonl")), lines)?;
    }
    Ok(())
}

fn facts(request: &RequestParts) -> Json {
    let known = |known: &Known| if let Known::Whole(whole) = known { vec![value(whole)] } else { Vec::new() };
    let call = |call: &EarlierCall| {
        let (arguments, result) = (known(&call.arguments), known(&call.result));
        json!([call.agent, call.action, call.status.as_str(), call.time, call.end, arguments, result])
    };
    let history: Option<Json> = request.history.as_ref().map(|calls| calls.iter().map(call).collect());
    let records: Json =
        request.records.iter().map(|(table, key, record)| json!([table, key, value(record)])).collect();
    json!([request.time, request.session, history, records])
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
