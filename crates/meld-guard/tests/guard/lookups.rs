//! Fetching the records that rules look up.

use std::sync::{Arc, Mutex};

use ddic_engine::{Request, Value};
use meld_guard::Guard;
use meld_guard::Outcome::{Allow, Deny, Hold};

use crate::Bench;
use crate::history::{bench, call, refund};

type Keys = Arc<Mutex<Vec<String>>>;

/// Gives the keys that `table` is asked for.
fn serve(bench: &mut Bench, table: &str, record: fn(&str) -> Result<Value<'static>, String>) -> Keys {
    let keys = Keys::default();
    let shared = keys.clone();
    bench.guard.set_lookup(table, move |key| {
        shared.lock().unwrap().push(key.to_owned());
        record(key)
    });
    keys
}

fn order(key: &str) -> Result<Value<'static>, String> {
    match key {
        "gone" => Ok(Value::Null),
        "broken" => Err("the shop is down".to_owned()),
        _ => Ok(Value::Map(vec![("owner".into(), 7.5.into()), ("total".into(), 60.into())])),
    }
}

#[test]
fn records_come_in_rounds_and_anew_for_each_call() {
    let mut bench = bench(
        "(forbiddenToDo * (refund ?id) :when (not (present (lookup orders ?id))))
         (forbiddenToDo * (refund ?id) :when (= (lookup users (field (lookup orders ?id) owner)) blocked))",
    );
    assert_eq!(bench.outcome(&refund("A")), Hold);
    let (orders, users) =
        (serve(&mut bench, "orders", order), serve(&mut bench, "users", |_| Ok("good".into())));
    assert_eq!(["A", "A", "gone"].map(|id| bench.outcome(&refund(id))), [Allow, Allow, Deny]);
    assert_eq!(bench.outcome(&refund("A").lookup("users", "7.5", "blocked")), Deny);
    assert_eq!(bench.outcome(&call("other")), Allow);
    assert_eq!(*orders.lock().unwrap(), ["A", "A", "gone", "A"]);
    assert_eq!(*users.lock().unwrap(), ["7.5", "7.5"]);

    let record = bench.records().into_iter().find(|record| record.outcome == Some(Allow)).unwrap();
    let read: Vec<(&str, &str)> = record.lookups.iter().map(|it| (&*it.table, &*it.key)).collect();
    assert_eq!(read, [("orders", "A"), ("users", "7.5")]);
    assert!(record.replay(&bench.rules)[0].as_ref().unwrap().cannot_tell);
}

#[test]
fn a_fetch_that_fails_denies_and_is_never_absent() {
    let mut bench = bench("(forbiddenToDo * (refund ?id) :when (present (lookup orders ?id)))");
    serve(&mut bench, "orders", order);
    let denied = bench.judge(&refund("broken"));
    assert_eq!((denied.outcome, &*denied.findings[0].cause), (Deny, "lookup"));
    assert!(denied.record.is_some() && denied.to_string().contains("the shop is down"), "{denied}");
}

#[test]
fn checks_costs_keys_and_reasons_get_their_records() {
    let mut bench = bench(
        r#"(limitBudget * (refund ?id) :max 100 :cost (field (lookup orders ?id) total) :key (field (lookup orders ?id) owner))
           (requireApproval * (ship ?id) :when (> (field (lookup orders ?id) total) 100))
           (forbiddenToDo * (erase ?id) :because ("It is worth " (field (lookup orders ?id) total) "."))"#,
    );
    serve(&mut bench, "orders", order);
    assert_eq!(
        [refund("A"), refund("B"), call("ship").arg("A")].map(|it| bench.outcome(&it)),
        [Allow, Deny, Allow]
    );
    assert_eq!(bench.judge(&call("erase").arg("A")).findings[0].because.as_deref(), Some("It is worth 60."));
}

#[test]
fn too_many_records_deny_before_any_is_fetched() {
    let mut bench =
        bench("(forbiddenToDo * (ship ?ids) :when (some (?id ?ids) (not (present (lookup orders ?id)))))");
    let keys = serve(&mut bench, "orders", order);
    let ship = |count: i32| Request::new("bot", "ship").arg((0..count).collect::<Vec<_>>());
    assert_eq!([ship(257), ship(256)].map(|it| bench.outcome(&it)), [Deny, Allow]);
    assert_eq!(keys.lock().unwrap().len(), 256);
}

#[test]
fn a_record_is_fetched_outside_any_lock_and_again_if_the_session_has_changed() {
    const RULES: &str = "(forbiddenToDo * (refund ?id) :when (= (lookup orders ?id) refunded))";
    let mut bench = bench(RULES);
    let other = Guard::new(bench.place.store().quick().with_given_times());
    let (state, rules, now) = (Mutex::new((other, "open")), crate::rules(RULES), bench.now);
    bench.guard.set_lookup("orders", move |_| {
        let (other, order) = &mut *state.lock().unwrap();
        if *order == "open" {
            other.event(&rules, &call("refunded"), now).unwrap();
        }
        Ok(std::mem::replace(order, "refunded").into())
    });
    assert_eq!(bench.outcome(&refund("A")), Deny);
}
