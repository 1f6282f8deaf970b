//! Any bytes give an error, or a request or plan that the sample bundle decides.

#![no_main]

use std::sync::LazyLock;

use ddic_engine::Bundle;
use meld_fuzz::{assert_safe_for_a_terminal, decide, judge, rule_base};
use meld_json::{Error, Json, read_plan, read_request, read_value, to_string};

const RULES: &str = concat!(
    include_str!("../../corpus/bundles/sources/clinic.meld"),
    "\n;--layer\n",
    include_str!("../../corpus/bundles/sources/ward.meld"),
    "\n;--settings\n",
    include_str!("../../corpus/bundles/sources/settings.yaml"),
);

static BUNDLE: LazyLock<Bundle> =
    LazyLock::new(|| meld_compile::compile(&rule_base(RULES)).bundle.expect("the sample compiles"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    match read_request(bytes) {
        Ok(request) => {
            let _ = decide(&BUNDLE, &request, meld_fuzz::Origin::Compiled);
            let written = to_string(&Json(&request)).expect("a request is JSON");
            assert_safe_for_a_terminal(&written);
            let again = read_request(written.as_bytes()).map(|again| again.into_owned());
            assert_eq!(again.ok(), Some(request.into_owned()), "{written}");
        }
        Err(error) => refuse(&error),
    }
    match read_plan(bytes) {
        Ok(plan) => judge(&BUNDLE, &plan),
        Err(error) => refuse(&error),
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
