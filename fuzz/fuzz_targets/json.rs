//! Any bytes give an error, or a request or plan that the sample bundles decide.

#![no_main]

use std::sync::LazyLock;

use ddic_engine::Bundle;
use meld_fuzz::{assert_safe_for_a_terminal, decide, judge, rule_base};
use meld_json::{Error, Json, read_plan, read_report, read_request, read_value, to_string};

const RULES: &str = concat!(
    include_str!("../../corpus/bundles/sources/clinic.meld"),
    "\n;--layer\n",
    include_str!("../../corpus/bundles/sources/ward.meld"),
    "\n;--settings\n",
    include_str!("../../corpus/bundles/sources/settings.yaml"),
);

const RULES_WITH_HISTORY: &str = include_str!("../../corpus/bundles/history/shop.meld");

static BUNDLES: LazyLock<[Bundle; 2]> = LazyLock::new(|| {
    [RULES, RULES_WITH_HISTORY]
        .map(|rules| meld_compile::compile(&rule_base(rules)).bundle.expect("the samples compile"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    match read_request(bytes) {
        Ok(request) => {
            for bundle in &*BUNDLES {
                let _ = decide(bundle, &request, meld_fuzz::Origin::Compiled);
            }
            let written = to_string(&Json(&request)).expect("a request is JSON");
            assert_safe_for_a_terminal(&written);
            let again = read_request(written.as_bytes()).map(|again| again.into_owned());
            assert_eq!(again.ok(), Some(request.into_owned()), "{written}");
        }
        Err(error) => refuse(&error),
    }
    match read_plan(bytes) {
        Ok(plan) => BUNDLES.iter().for_each(|bundle| judge(bundle, &plan)),
        Err(error) => refuse(&error),
    }
    if let Err(error) = read_report(bytes) {
        refuse(&error);
    }
    match read_value(bytes) {
        Ok(value) => {
            let written = to_string(&Json(&value)).expect("a value is JSON");
            assert_eq!(read_value(written.as_bytes()).ok(), Some(value), "{written}");
        }
        Err(error) => refuse(&error),
    }
}

fn refuse(error: &Error) {
    let answer = to_string(&Json(error)).expect("an error is JSON");
    assert!(answer.starts_with(r#"{"decision":"UNDECIDABLE","reason":"invalid_request""#), "{answer}");
    assert_safe_for_a_terminal(&answer);
    assert_safe_for_a_terminal(&error.to_string());
}
