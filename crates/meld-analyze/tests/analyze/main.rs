//! The analyser against brute force, and on cases made by hand.

#![allow(clippy::unwrap_used)]

mod diff;
mod findings;
mod opaque;
mod small;

use ddic_engine::Bundle;
use meld_analyze::Rules;
use meld_compile::{RuleBase, compile_program};

/// Runs `work` on rules that compile.
fn with_rules<T>(rule_base: &RuleBase, work: impl FnOnce(&Rules<'_>, &Bundle) -> T) -> T {
    let (compiled, program) = compile_program(rule_base);
    assert!(compiled.bundle.is_some(), "{:?}", compiled.diagnostics);
    let bundle = compiled.bundle.as_ref().unwrap();
    work(&Rules::new(rule_base, &program, bundle), bundle)
}

/// A layer for each part of `text` between `;--`.
fn layered(text: &str) -> RuleBase {
    let mut rule_base = RuleBase::default();
    for (number, layer) in text.split(";--").enumerate() {
        rule_base.add_layer(&format!("layer{number}"), [(format!("{number}.meld").as_str(), layer)]);
    }
    rule_base
}
