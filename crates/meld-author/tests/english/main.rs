//! Rules in English.

mod corpus;
mod sentences;

use ddic_engine::Bundle;
use meld_author::Glossary;
use meld_compile::{RuleBase, compile_program};

fn compiled(rules: &RuleBase) -> Option<(Glossary, Bundle)> {
    let (compiled, program) = compile_program(rules);
    Some((Glossary::new(&program), compiled.bundle?))
}
