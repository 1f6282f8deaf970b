//! The trail as rows, and its counts.

use ddic_engine::Request;
use meld_guard::{Answer, Filter, Range, Tally, Time};
use serde_json::{Value, json, to_value};

use crate::{Bench, act};

const RULES: &str = r#"(permittedToDo-WRT Work * pay) (actionParameter pay sum Number)
(requireApproval * (pay ?sum) :when (> ?sum 100) :because "Large sums need a person.")
(forbiddenToDo * (pay ?sum) :when (> ?sum 500))"#;

fn pay(agent: &str, sum: i64) -> Request<'_> {
    Request::new(agent, "pay").arg(sum)
}

fn catch_up(bench: &mut Bench, tally: &mut Tally) {
    while tally.update(bench.guard.store(), bench.now).unwrap() {}
}

fn trail(bench: &mut Bench, tally: &Tally, filter: &Value) -> Value {
    let filter: Filter = serde_json::from_value(filter.clone()).unwrap();
    let span = filter.session.as_ref().and_then(|session| tally.span_of(session));
    to_value(bench.guard.store().trail(&filter, span, &bench.rules).unwrap()).unwrap()
}

/// Goes through all pages.
fn numbers(bench: &mut Bench, tally: &Tally, mut filter: Value) -> Vec<u64> {
    let mut numbers = Vec::new();
    loop {
        let page = trail(bench, tally, &filter);
        numbers.extend(page["rows"].as_array().unwrap().iter().map(|row| row["number"].as_u64().unwrap()));
        if page["next"].is_null() {
            return numbers;
        }
        filter["before"] = page["next"].clone();
    }
}

#[test]
fn a_row_has_the_main_arguments_and_a_reason_and_an_answer_has_its_calls() {
    let mut bench = Bench::new(RULES);
    let id = bench.judge(&pay("bot", 250).session("s")).approval.unwrap();
    bench.guard.store().answer(&id, Answer::Approve, "kim", Some("Checked."), bench.now).unwrap();
    let wide =
        ["b", "c", "d", "e"].into_iter().fold(act().named("a", "é".repeat(200)), |it, key| it.named(key, 1));
    _ = bench.judge(&wide);
    let page = trail(&mut bench, &Tally::default(), &json!({}));
    let [wide, answer, held] = [0, 1, 2].map(|place| &page["rows"][place]);
    assert_eq!(page["latest"], 4);
    assert_eq!(wide["arguments"][0], json!({ "name": "a", "text": "é".repeat(120), "cut": true }));
    assert_eq!(json!([wide["more_arguments"], wide["rule"]]), json!([1, "rules.meld:1"]));
    assert!(held["reason"].as_str().unwrap().ends_with(". Large sums need a person."), "{held}");
    assert_eq!(held["rule"], "rules.meld:3");
    assert_eq!(answer["reason"], "`kim` approved the call. Checked.");
    assert_eq!(json!([answer["call"], answer["action"], answer["session"]]), json!([2, "pay", "s"]));
    assert_eq!(answer["arguments"], json!([{ "name": "sum", "text": "250", "cut": false }]));
}

#[test]
fn every_filter_finds_on_pages_of_any_size_what_a_plain_reading_finds() {
    let (mut bench, mut tally) =
        (Bench::new(&format!("{RULES} (requireApproval * (act 250))")), Tally::default());
    let (mut random, mut held) = (fastrand::Rng::with_seed(7), Vec::new());
    for step in 0..120 {
        // So the last records are newer than the tally.
        if step == 90 {
            catch_up(&mut bench, &mut tally);
        }
        let (agent, action) = (["ada", "bot"][random.usize(..2)], ["act", "pay"][random.usize(..2)]);
        let request = Request::new(agent, action).arg([1, 250, 900][random.usize(..3)]).context("step", step);
        held.extend(bench.judge(&request.session(format!("s{}", step / 25))).approval);
        if !held.is_empty() && random.u8(..4) == 0 {
            let (id, answer) = (held.remove(0), [Answer::Approve, Answer::Deny][random.usize(..2)]);
            bench.guard.store().answer(&id, answer, "kim", None, bench.now).unwrap();
        }
        bench.pass(1.0);
    }
    let records: Vec<Value> = bench.records().iter().map(|record| to_value(record).unwrap()).collect();
    let fits = |record: &Value, key: &str, wanted: &Value| {
        let call =
            record["approval"].as_str().map_or(record, |id| &records[id.parse::<usize>().unwrap() - 1]);
        match key {
            "action" => call["request"]["action"] == *wanted,
            "session" => call["session"] == *wanted,
            "after" => record["number"].as_u64() > wanted.as_u64(),
            "since" => record["time"].as_str() >= wanted.as_str(),
            "until" => record["time"].as_str() < wanted.as_str(),
            _ => record[key] == *wanted,
        }
    };
    for filter in [
        json!({ "action": "pay" }),
        json!({ "action": "act", "agent": "ada" }),
        json!({ "action": "pay", "event": "approved" }),
        json!({ "action": "pay", "event": "call" }),
        json!({ "action": "pay", "outcome": "hold" }),
        json!({ "action": "act", "after": 100 }),
        json!({ "action": "act", "since": records[30]["time"], "until": records[99]["time"] }),
        json!({ "session": "s0" }),
        json!({ "session": "s3" }),
        json!({ "session": "s4" }),
        json!({ "session": "s1", "event": "denied" }),
    ] {
        let wanted =
            |record: &&Value| filter.as_object().unwrap().iter().all(|(key, it)| fits(record, key, it));
        let expected: Vec<u64> =
            records.iter().rev().filter(wanted).map(|it| it["number"].as_u64().unwrap()).collect();
        assert!(!expected.is_empty(), "{filter}");
        for (limit, tally) in [(1, &tally), (7, &tally), (7, &Tally::default()), (500, &tally)] {
            let mut paged = filter.clone();
            paged["limit"] = limit.into();
            assert_eq!(numbers(&mut bench, tally, paged), expected, "{filter} by {limit}");
        }
    }
}

#[test]
fn an_old_call_is_on_the_first_page_however_many_answers_came_since() {
    let (mut bench, mut tally) = (Bench::new(&format!("{RULES} (requireApproval * act)")), Tally::default());
    let others = (0..210).map(|number| act().arg(number));
    for request in [pay("bot", 250).session("s")].into_iter().chain(others) {
        let id = bench.judge(&request).approval.unwrap();
        bench.guard.store().answer(&id, Answer::Deny, "kim", None, bench.now).unwrap();
    }
    catch_up(&mut bench, &mut tally);
    for filter in [json!({ "action": "pay" }), json!({ "session": "s", "since": "2020-01-01" })] {
        let page = trail(&mut bench, &tally, &filter);
        assert_eq!(
            json!([page["rows"][0]["call"], page["rows"][1]["number"], page["next"]]),
            json!([2, 2, null])
        );
    }
    // This one must look up each answer's call, and so takes more than one page.
    assert_eq!(numbers(&mut bench, &tally, json!({ "action": "pay", "event": "denied" })), [3]);
}

#[test]
fn outcomes_are_counted_by_time_rule_and_agent() {
    let (mut bench, mut tally) = (Bench::new(RULES), Tally::default());
    for (agent, sum) in [("ada", 1), ("ada", 250), ("bot", 900)] {
        _ = bench.judge(&pay(agent, sum));
    }
    catch_up(&mut bench, &mut tally);
    bench.pass(7_200.0);
    _ = bench.judge(&pay("bot", 901));
    catch_up(&mut bench, &mut tally);
    let overview = |bench: &Bench, tally: &Tally, range| {
        to_value(tally.overview(range, &bench.rules, bench.now)).unwrap()
    };

    let day = overview(&bench, &tally, Range::Day);
    assert_eq!(day["totals"], json!({ "allow": 1, "ask": 0, "hold": 1, "deny": 2 }));
    let denials: Vec<&Value> = day["steps"].as_array().unwrap().iter().map(|step| &step["deny"]).collect();
    assert_eq!((denials.len(), json!(denials[20..])), (24, json!([0, 1, 0, 1])));
    assert_eq!(day["steps"][23]["time"], Time::from(bench.now).to_string());
    let agents =
        json!([{ "agent": "bot", "held": 0, "denied": 2 }, { "agent": "ada", "held": 1, "denied": 0 }]);
    assert_eq!((&day["agents"], day["rules"].as_array().unwrap().len()), (&agents, 2));
    assert!(day["rules"][0]["source"].as_str().unwrap().contains("500"), "{day}");
    assert_eq!(
        overview(&bench, &tally, Range::Hour)["totals"],
        json!({ "allow": 0, "ask": 0, "hold": 0, "deny": 1 })
    );
    assert_eq!(
        to_value(tally.rule_counts(Range::Month, &bench.rules, bench.now)).unwrap()["counts"],
        json!({
            "rules.meld:2": { "decided": 2, "held": 0, "denied": 0 },
            "rules.meld:3": { "decided": 1, "held": 1, "denied": 0 },
            "rules.meld:4": { "decided": 2, "held": 0, "denied": 2 },
        })
    );
    let names = json!({ "agents": ["ada", "bot"], "actions": ["pay"], "complete": true });
    assert_eq!(to_value(tally.names()).unwrap(), names);

    // Another rule is now on each line.
    bench.edit(&format!("\n{RULES}"));
    assert_eq!(overview(&bench, &tally, Range::Day)["rules"][0]["source"], Value::Null);
    assert_eq!(
        to_value(tally.rule_counts(Range::Month, &bench.rules, bench.now)).unwrap()["counts"],
        json!({})
    );
}

#[test]
fn counts_say_what_they_lack_and_follow_a_replaced_or_pruned_store() {
    let (mut bench, mut tally) = (Bench::new(RULES), Tally::default());
    let state = |bench: &Bench, tally: &Tally| {
        let day = to_value(tally.overview(Range::Day, &bench.rules, bench.now)).unwrap();
        let coverage = &day["coverage"];
        json!([day["totals"]["allow"], coverage["complete"], coverage["counting"], coverage["behind"]])
    };
    (0..600).for_each(|_| _ = bench.judge(&act()));
    assert!(tally.update(bench.guard.store(), bench.now).unwrap());
    assert_eq!(state(&bench, &tally), json!([512, false, true, 0]));
    assert!(tally.span_of("s").is_none() && to_value(tally.names()).unwrap()["complete"] == false);
    bench.pass(60.0);
    (0..600).for_each(|_| _ = bench.judge(&act()));
    assert!(tally.update(bench.guard.store(), bench.now).unwrap());
    assert_eq!(state(&bench, &tally), json!([1112, true, false, 88]));
    catch_up(&mut bench, &mut tally);
    assert_eq!(state(&bench, &tally), json!([1200, true, false, 0]));

    let archive = bench.place.folder.path().join("old.jsonl");
    bench.guard.store().prune(bench.now.into(), &archive, ("kim", None), bench.now).unwrap();
    catch_up(&mut bench, &mut tally);
    assert_eq!(state(&bench, &tally), json!([600, false, false, 0]));

    for calls in [2, 3] {
        let mut other = Bench::new(RULES);
        (0..calls).for_each(|_| _ = other.judge(&act().arg(calls)));
        catch_up(&mut other, &mut tally);
        assert_eq!(state(&other, &tally), json!([calls, true, false, 0]));
        assert_eq!(to_value(tally.names()).unwrap()["actions"], json!(["act"]));
        _ = other.judge(&pay("bot", 900));
        catch_up(&mut other, &mut tally);
    }
}
