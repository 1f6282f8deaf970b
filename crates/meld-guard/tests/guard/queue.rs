//! The queue that a service keeps, and its cards.

use std::time::Duration;

use ddic_engine::{Request, Status};
use meld_guard::{Answer, Call, Queue, Reported};
use serde_json::{Value, json};

use crate::{Bench, act};

const RULES: &str = "(requireApproval * act)
(permittedToDo-WRT Work * pay) (requireApproval * pay)";

fn page(bench: &mut Bench, queue: &mut Queue, filter: Value) -> Value {
    let filter = serde_json::from_value(filter).unwrap();
    serde_json::to_value(queue.page(bench.guard.store(), &filter, &bench.rules, bench.now).unwrap()).unwrap()
}

fn ids(page: &Value) -> Vec<u64> {
    page["cards"]
        .as_array()
        .unwrap()
        .iter()
        .map(|card| card["id"].as_str().unwrap().parse().unwrap())
        .collect()
}

fn card(bench: &mut Bench, request: &Request<'_>) -> Value {
    let id = bench.judge(request).approval.unwrap();
    serde_json::to_value(bench.guard.store().card(&id, &bench.rules, bench.now).unwrap()).unwrap()
}

#[test]
fn it_is_counted_whole_and_paged_from_the_oldest() {
    let (mut bench, mut queue) = (Bench::new(RULES), Queue::default());
    (0..300).for_each(|number| _ = bench.judge(&act().arg(number)));
    let (mut seen, mut after) = (Vec::new(), json!(0));
    while !after.is_null() {
        let page = page(&mut bench, &mut queue, json!({ "after": after, "limit": 50 }));
        assert_eq!([&page["total"], &page["matching"]], [300, 300]);
        seen.extend(ids(&page));
        after = page["next"].clone();
    }
    assert_eq!(seen, Vec::from_iter(2..302));

    // More answers than one update reads, and none of them on the page that is asked for.
    for id in 30..300 {
        bench.guard.store().answer(&id.to_string(), Answer::Deny, "kim", None, bench.now).unwrap();
    }
    assert_eq!(page(&mut bench, &mut queue, json!({ "limit": 1 }))["total"], 30);
    bench.guard.store().answer("301", Answer::Approve, "kim", None, bench.now).unwrap();
    bench.pass(10.0);
    (1000..1003).for_each(|number| _ = bench.judge(&act().arg(number)));
    assert_eq!(page(&mut bench, &mut queue, json!({ "limit": 1 }))["total"], 32);
    bench.pass(86_390.0);
    assert_eq!(page(&mut bench, &mut queue, json!({ "limit": 1 }))["total"], 3);
}

#[test]
fn filters_and_search_narrow_it_and_the_counts_follow() {
    let (mut bench, mut queue) = (Bench::new(RULES), Queue::default());
    let long = "x ".repeat(3_000) + "Zebra";
    for request in [
        act().named("note", "Say \"Ünïcode\"\nnow"),
        Request::new("ada", "pay").named("note", long),
        Request::new("bot", "pay").named("note", "a zebra"),
    ] {
        _ = bench.judge(&request);
    }
    for (filter, expected) in [
        (json!({ "agent": "bot" }), vec![2, 4]),
        (json!({ "action": "pay" }), vec![3, 4]),
        (json!({ "rule": "rules.meld:2" }), vec![2]),
        (json!({ "text": "ZEBRA" }), vec![3, 4]),
        (json!({ "text": "zebra", "agent": "ada" }), vec![3]),
        (json!({ "text": "\"ünïcode\"\n" }), vec![2]),
        (json!({ "agent": "nobody" }), vec![]),
        (json!({ "stale": true }), vec![]),
    ] {
        let page = page(&mut bench, &mut queue, filter.clone());
        assert_eq!((ids(&page), &page["total"]), (expected.clone(), &json!(3)), "{filter}");
        assert_eq!(page["matching"], expected.len(), "{filter}");
        assert_eq!(page["agents"], json!([{ "name": "ada", "count": 1 }, { "name": "bot", "count": 2 }]));
    }

    bench.edit(&format!("{RULES} (forbiddenToDo * other)"));
    _ = bench.judge(&act());
    let all = page(&mut bench, &mut queue, json!({}));
    assert_eq!([&all["stale"], &all["total"]], [3, 4]);
    assert_eq!([&all["cards"][0]["stale"], &all["cards"][3]["stale"]], [true, false]);
    assert_eq!(ids(&page(&mut bench, &mut queue, json!({ "stale": false }))), [6]);
}

#[test]
fn it_follows_a_replaced_store_a_host_that_asks_and_a_clock_that_goes_back() {
    let (mut first, mut queue) = (Bench::new(RULES), Queue::default());
    _ = first.judge(&act());
    assert_eq!(page(&mut first, &mut queue, json!({}))["total"], 1);
    let mut bench = Bench::new(RULES);
    (1..4).for_each(|number| _ = bench.judge(&Request::new("ada", "pay").arg(number)));
    assert_eq!(page(&mut bench, &mut queue, json!({}))["agents"], json!([{ "name": "ada", "count": 3 }]));

    let asked = Call::new(&bench.rules, &Request::new("ada", "pay").arg(3)).host_asks(true);
    _ = bench.guard.judge(asked, bench.now);
    queue.update(bench.guard.store(), bench.now).unwrap();
    queue.compare(bench.guard.store(), bench.now).unwrap();
    assert_eq!(page(&mut bench, &mut queue, json!({ "limit": 1 }))["total"], 2);

    bench.pass(90_000.0);
    assert_eq!(page(&mut bench, &mut queue, json!({}))["total"], 0);
    bench.now -= Duration::from_secs(90_000);
    assert_eq!(page(&mut bench, &mut queue, json!({}))["total"], 2);
}

#[test]
fn a_card_has_named_arguments_doubts_records_and_budgets() {
    let rules =
        "(permittedToDo-WRT Work * pay) (actionParameter pay order Text) (actionParameter pay sum Number)
(forbiddenToDo * (pay ?order ?sum) :when (and (present (lookup orders ?order)) (> ?sum (context limit))))
(limitBudget * (pay ?order ?sum) :max 500 :per 3600 :cost ?sum :key ?order)
(limitRate * pay :max 9 :per 60)";
    let mut bench = Bench::new(rules);
    bench.guard.set_lookup("orders", |_| Ok("open".into()));
    let pay = |order: &'static str, sum: f64| Request::new("bot", "pay").arg(order).arg(sum);
    for (order, sum) in [("W1", 120.5), ("W2", 7.0)] {
        assert!(bench.judge(&pay(order, sum).context("limit", 200)).is_allowed());
    }
    let card = card(&mut bench, &pay("W1", 250.0));
    assert_eq!(
        card["arguments"],
        json!([{ "name": "order", "value": "W1" }, { "name": "sum", "value": 250 }])
    );
    assert_eq!(card["doubts"][0]["rule"], "rules.meld:3");
    assert_eq!(card["lookups"], json!([{ "table": "orders", "key": "W1", "found": true }]));
    let budgets = json!([
        { "check": "limitBudget", "rule": "rules.meld:4", "max": "500", "spent": "120.5", "left": "379.5", "cost": "250", "per": 3600 },
        { "check": "limitRate", "rule": "rules.meld:5", "max": "9", "spent": "2", "left": "7", "cost": "1", "per": 60 },
    ]);
    assert_eq!((&card["budgets"], &card["earlier_calls"]), (&budgets, &Value::Null));

    // Under other rules, the first parameter may be another.
    bench.edit("(actionParameter pay sum Number) (actionParameter pay order Text)");
    let stale = bench.guard.store().card(card["id"].as_str().unwrap(), &bench.rules, bench.now).unwrap();
    assert_eq!(serde_json::to_value(stale).unwrap()["arguments"][0], json!({ "name": null, "value": "W1" }));
}

#[test]
fn a_card_has_the_last_calls_of_its_session_before_the_hold() {
    let mut bench = Bench::new("(requireApproval * pay)");
    let run = |bench: &mut Bench, session: &'static str, number: i64| {
        bench.judge(&act().arg(number).session(session)).record.unwrap()
    };
    let failed = run(&mut bench, "s", 0);
    let report = (Status::Failed, None);
    bench.guard.store().report(&bench.rules, Reported::Record(failed, None), report, bench.now).unwrap();
    run(&mut bench, "other", 50);
    run(&mut bench, "s", 1);
    let earlier = |bench: &mut Bench, agent: &'static str| {
        let earlier = card(bench, &Request::new(agent, "pay").session("s"))["earlier_calls"].take();
        let calls = earlier["calls"].as_array().unwrap().iter();
        let calls = calls.map(|call| json!([call["arguments"][0]["text"], call["status"]]));
        (calls.collect::<Vec<_>>(), earlier["complete"] == true)
    };
    let expected = (vec![json!(["0", "failed"]), json!(["1", "unknown"])], true);
    assert_eq!(earlier(&mut bench, "bot"), expected);
    (2..50).for_each(|number| _ = run(&mut bench, "s", number));
    assert_eq!(earlier(&mut bench, "bot"), expected);
    assert_eq!(
        earlier(&mut bench, "ada"),
        ((40..50).map(|number| json!([number.to_string(), "unknown"])).collect(), false)
    );
}
