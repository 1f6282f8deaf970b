//! The limits of `docs/diagnostics.md`, and large inputs below them.

#![allow(clippy::panic)]

mod large;
mod refusals;
mod steps;

use ddic_engine::Bundle;
use meld_compile::{RuleBase, compile};

fn rules(text: &str) -> RuleBase {
    RuleBase::from_texts([("rules.meld", text)])
}

/// The texts that `item` gives for 0 to `count - 1`, each on a line.
fn lines(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| item(number) + "\n").collect()
}

#[track_caller]
fn bundle(rule_base: &RuleBase) -> Bundle {
    let compiled = compile(rule_base);
    let written = compiled.bundle.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics.first()));
    Bundle::from_bytes(written.as_bytes().to_vec()).expect("what compiles loads")
}

/// The codes of the errors, each of which must be short when it is drawn.
#[track_caller]
fn errors(rule_base: &RuleBase) -> Vec<&'static str> {
    let compiled = compile(rule_base);
    assert!(compiled.bundle.is_none(), "the rules compile");
    let errors = || compiled.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    for error in errors().take(3) {
        assert!(error.render(&rule_base.sources, false).len() < 10_000, "`{}` fills the screen", error.code);
    }
    errors().map(|error| error.code).collect()
}
