//! Context that no rule reads stays out of the store.

use meld_guard::Outcome::{Allow, Hold};
use meld_guard::{Answer, Call, Judgement};
use serde_json::{Value, json};

use crate::{Bench, rules};

fn context() -> Value {
    json!({"customer": {"tier": "gold", "born": "1970-01-02", "home": {"street": "Elm", "zip": 7}}, "cost": 1})
}

fn judge(bench: &mut Bench, context: &Value) -> Judgement {
    let json = json!({"agent": "bot", "action": "act", "context": context}).to_string();
    let request = meld_json::read_request(json.as_bytes()).unwrap();
    bench.guard.judge(Call::new(&bench.rules, &request).omit_unread_context(true), bench.now)
}

fn stored(request: &serde_json::value::RawValue) -> Value {
    serde_json::from_str::<Value>(request.get()).unwrap()["context"].take()
}

#[test]
fn a_record_has_the_parts_that_rules_read() {
    let out = "[left out]";
    let tier = json!({"customer": {"tier": "gold", "born": out, "home": out}, "cost": out});
    let whole = json!({"customer": context()["customer"], "cost": out});
    let cases = [
        ("", json!({"customer": out, "cost": out})),
        ("(limitBudget * act :max 5)", json!({"customer": out, "cost": 1})),
        ("(forbiddenToDo * act :when (!= (field (context customer) tier) gold))", tier.clone()),
        ("(forbiddenToDo * act :when (!= (at (context customer) \"tier\") gold))", tier.clone()),
        ("(define (who) (context customer)) (forbiddenToDo * act :when (!= (field (who) tier) gold))", tier),
        (
            "(forbiddenToDo * act :when (> (field (context customer) home.zip) 9))",
            json!({"customer": {"tier": out, "born": out, "home": {"street": out, "zip": 7}}, "cost": out}),
        ),
        ("(forbiddenToDo * act :when (not (present (context customer))))", whole.clone()),
        (
            "(define (tier ?of) (field ?of tier)) (forbiddenToDo * act :when (!= (tier (context customer)) gold))",
            whole.clone(),
        ),
        ("(isa act ActionType) (requiredContext act customer)", whole),
    ];
    for (text, expected) in cases {
        let mut bench = Bench::new(text);
        assert_eq!(judge(&mut bench, &context()).outcome, Allow, "{text}");
        let record = bench.records().pop().unwrap();
        assert_eq!(stored(record.request.as_ref().unwrap()), expected, "{text}");
        assert!(record.replay(&bench.rules)[0].is_none(), "{text}");
    }
}

#[test]
fn a_replay_cannot_tell_where_a_rule_for_the_call_reads_what_is_left_out() {
    let mut bench = Bench::new("(forbiddenToDo * act :when (!= (field (context customer) tier) gold))");
    assert_eq!(judge(&mut bench, &context()).outcome, Allow);
    let record = bench.records().pop().unwrap();
    let cannot_tell = |text: &str| {
        let other = rules(&format!("(permittedToDo-WRT Work * act) {text}"));
        record.replay(&other)[0].as_ref().map(|change| change.cannot_tell)
    };
    for test in ["(= (field (context customer) born) x)", "(present (field (context customer) home.zip))"] {
        assert_eq!(cannot_tell(&format!("(forbiddenToDo * act :when {test})")), Some(true), "{test}");
        assert_eq!(cannot_tell(&format!("(requireApproval * act :when {test})")), Some(true), "{test}");
        assert_eq!(cannot_tell(&format!("(forbiddenToDo * other :when {test})")), None, "{test}");
    }
    assert_eq!(cannot_tell("(limitBudget * act :max 5)"), Some(true));
    assert_eq!(
        cannot_tell("(forbiddenToDo * act :when (= (field (context customer) tier) gold))"),
        Some(false)
    );
}

#[test]
fn a_hold_does_not_store_it_and_is_still_bound_to_it() {
    let mut bench = Bench::new("(requireApproval * act)");
    let id = judge(&mut bench, &context()).approval.unwrap();
    assert_eq!(
        stored(&bench.approvals()[0].request),
        json!({"customer": "[left out]", "cost": "[left out]"})
    );
    bench.guard.store().answer(&id, Answer::Approve, "ann", None, bench.now).unwrap();
    let mut other = context();
    other["customer"]["born"] = "1999-09-09".into();
    assert_eq!(judge(&mut bench, &other).outcome, Hold);
    assert_eq!(judge(&mut bench, &context()).outcome, Allow);
}
