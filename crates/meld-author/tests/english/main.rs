//! Rules in English.

// A helper that cannot set up a test should stop it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod corpus;
mod sentences;

use ddic_engine::Bundle;
use meld_author::Glossary;
use meld_compile::{RuleBase, compile_program};

fn compiled(rules: &RuleBase) -> Option<(Glossary, Bundle)> {
    let (compiled, program) = compile_program(rules);
    Some((Glossary::new(&program), compiled.bundle?))
}
