//! A store that version 0.1.0 wrote. It holds an approved call of `(act 1)` and a denied one of `(act 2)`.

use std::time::{Duration, SystemTime};

use meld_guard::Outcome::{Allow, Deny, Hold};
use meld_guard::{Call, Outcome};

use crate::place::Place;
use crate::{Bench, act};

const STORE: &[u8] = include_bytes!("../../../../corpus/stores/schema-1.db");
const WRITTEN: Duration = Duration::from_secs(1_798_580_220);
const RULES_THEN: &str = "(requireApproval * act)";

fn upgraded(rules: &str) -> Bench {
    let place = Place::sqlite();
    std::fs::write(place.file(), STORE).unwrap();
    let mut bench = Bench::at(place, rules);
    bench.now = SystemTime::UNIX_EPOCH + WRITTEN + Duration::from_secs(60);
    bench
}

/// Makes the call as the service did.
fn call(bench: &mut Bench, argument: i64) -> Outcome {
    let body = format!(r#"{{"action":"act","agent":"bot","args":[{argument}]}}"#);
    bench.guard.judge(Call::new(&bench.rules, &act().arg(argument)).bind(body), bench.now).outcome
}

#[test]
fn its_answers_stand_under_the_same_sources() {
    let mut bench = upgraded(RULES_THEN);
    assert_eq!([2, 1, 1, 3].map(|argument| call(&mut bench, argument)), [Deny, Allow, Hold, Hold]);
}

#[test]
fn its_approval_does_not_cover_a_hold_that_the_person_never_saw() {
    let mut bench = upgraded(&format!("{RULES_THEN}\n(requireApproval bot (act 1))"));
    assert_eq!([1, 2].map(|argument| call(&mut bench, argument)), [Hold, Deny]);
}

#[test]
fn its_approval_is_void_once_the_rules_change_after_the_upgrade() {
    let mut bench = upgraded(RULES_THEN);
    assert_eq!(call(&mut bench, 3), Hold);
    bench.edit(&format!("{RULES_THEN}\n(forbiddenToDo * other)"));
    assert_eq!(call(&mut bench, 1), Hold);
}
