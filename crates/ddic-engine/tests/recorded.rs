//! Holds the engine to recorded answers of the reference evaluator. `cargo mutants` runs it; see `docs/trust.md`.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::PathBuf;

use ddic_engine::{Bundle, EarlierCall, Entry, History, Known, Request, Status, Value};
use serde_json::{Value as Json, json};

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().unwrap().iter()
}

fn entries(json: &Json) -> impl Iterator<Item = Entry<'_>> {
    items(json).map(|pair| (pair[0].as_str().unwrap().into(), value(&pair[1])))
}

fn value(json: &Json) -> Value<'_> {
    match (json, json["number"].as_str()) {
        (Json::String(text), _) => text.into(),
        (Json::Array(items), _) => Value::List(items.iter().map(value).collect()),
        (_, Some(number)) => Value::Number(number.parse().unwrap()),
        (Json::Object(_), _) => Value::Map(entries(&json["map"]).collect()),
        _ => Value::Null,
    }
}

fn request(json: &Json) -> Request<'_> {
    let request = Request::new(json[0].as_str().unwrap(), json[1].as_str().unwrap());
    let request = items(&json[2]).map(|role| role.as_str().unwrap()).fold(request, Request::role);
    let request = items(&json[3]).map(value).fold(request, Request::arg);
    let request = entries(&json[4]).fold(request, |request, (name, value)| request.named(name, value));
    let request = entries(&json[5]).fold(request, |request, (key, value)| request.context(key, value));
    let facts = &json[6];
    let request = facts[0].as_i64().into_iter().fold(request, Request::time);
    let request = facts[1].as_str().into_iter().fold(request, Request::session);
    let history = facts[2].as_array().map(|calls| calls.iter().map(call).collect::<History>());
    let request = history.into_iter().fold(request, Request::history);
    items(&facts[3]).fold(request, |request, record| {
        request.lookup(record[0].as_str().unwrap(), record[1].as_str().unwrap(), value(&record[2]))
    })
}

fn call(json: &Json) -> EarlierCall {
    let known =
        |json: &Json| json.get(0).map_or(Known::Nothing, |whole| Known::Whole(value(whole).into_owned()));
    let mut call = EarlierCall::of(json[0].as_str().unwrap(), json[1].as_str().unwrap());
    call.status = Status::named(json[2].as_str().unwrap()).unwrap();
    (call.time, call.end) = (json[3].as_i64(), json[4].as_u64().unwrap() as u32);
    (call.arguments, call.result) = (known(&json[5]), known(&json[6]));
    call
}

fn check(bundle: &Bundle, case: &Json) {
    let request = request(&case[0]);
    let (verdict, explanation) = (bundle.decide(&request), bundle.explain(&request));
    assert_eq!(verdict, explanation.verdict, "{request}");
    let mut indexed = request.clone();
    indexed.facts_mut().history.iter_mut().for_each(|history| history.to_mut().prepare(bundle));
    assert_eq!(bundle.decide(&indexed), verdict, "{request}");
    let winning: Vec<_> = explanation.winning.iter().map(|norm| (norm.file(), norm.line())).collect();
    let checks: Vec<_> = explanation.checks.iter().map(|check| (check.file(), check.line())).collect();
    let said = format!("{} {} {}", verdict.decision(), verdict.reason(), verdict.is_obligatory());
    assert_eq!(
        json!([said, explanation.layer, winning, checks]).as_array().unwrap()[..],
        case.as_array().unwrap()[1..]
    );

    let names: Option<Vec<_>> =
        request.arguments().iter().map(|value| Some(bundle.name(value.as_text()?))).collect();
    let plain = request
        .arguments()
        .iter()
        .cloned()
        .fold(Request::new(request.agent(), request.action()), Request::arg);
    if let Some(names) = names {
        let by_names =
            bundle.decide_names(bundle.name(request.agent()), bundle.name(request.action()), &names);
        assert_eq!([by_names], bundle.decide_candidates(std::slice::from_ref(&plain))[..], "{plain}");
    }
}

#[test]
#[ignore = "needs a recording in MELD_RECORDING"]
fn the_engine_gives_the_recorded_answers() {
    let folder = PathBuf::from(std::env::var_os("MELD_RECORDING").expect("MELD_RECORDING names a folder"));
    let count = fs::read_dir(&folder).unwrap().count() / 2;
    assert!(count > 0);
    for number in 0..count {
        let bundle = Bundle::from_bytes(fs::read(folder.join(format!("{number}.meldb"))).unwrap()).unwrap();
        for line in fs::read_to_string(folder.join(format!("{number}.jsonl"))).unwrap().lines() {
            check(&bundle, &line.parse().unwrap());
        }
    }
}
