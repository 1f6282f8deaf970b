//! The commands that check, compile and ask rules.

mod batch;
mod build;
mod check;
mod decide;
mod fmt;
mod history;
mod outside;
mod plan;
mod settings;
mod signing;
mod terminal;

use serde_json::Value;

use crate::scratch::Scratch;

/// Line 4 is a ban, and line 5 an exception to it.
const WARD: &str = "\
(genls night-nurse nurse)
(isa ada night-nurse)
(actionParameter read record Record)
(forbiddenToDo-WRT House nurse (read chart) :because \"Ask the doctor.\")
(permittedToDo-WRT Emergency night-nurse (read chart))
(expect permitted ada (read chart))
";

const ONE_LAYER: &str = "[[layer]]\nname = \"ward\"\nrules = [\"rules\"]\n";

fn ward() -> Scratch {
    Scratch::with(&[("rules/ward.meld", WARD)])
}

/// The text under `key` in each of `values`.
fn texts<'a>(values: &'a [Value], key: &str) -> Vec<&'a str> {
    values.iter().map(|value| value[key].as_str().unwrap_or_else(|| panic!("no {key} in {value}"))).collect()
}
