//! The words that start a list, each with what follows it.

use meld_compile::program::Operator;
use meld_compile::{FORMS, Form};

/// A word that starts a list, and its operands.
pub(crate) type Shape = (&'static str, &'static str);

const QUERY: &str = "action [:args ((name value) …)] [:within seconds] [:since action] [:status (status …)]";

/// Those that are not in the operator table.
const OTHER_FUNCTIONS: [Shape; 5] =
    [("arg", "name"), ("context", "key"), ("setting", "a.b"), ("glob", "\"pattern\""), ("calls", QUERY)];

/// The steps of a scenario.
pub(crate) const STEPS: [Shape; 3] = [
    ("expect", "verdict agent action"),
    ("given", "agent action [:args ((name value) …)] [:result value] [:status status] [:time \"…\"]"),
    ("stub", "table key [value]"),
];

const NORM_OPTIONS: [&str; 4] = [":when", ":because", ":id", ":overrides"];
const EXPECT_OPTIONS: [&str; 5] = [":roles", ":context", ":args", ":reason", ":time"];

fn of_operator(operator: Operator) -> Shape {
    (operator.definition().name, operator.definition().usage)
}

pub(crate) fn forms() -> impl Iterator<Item = Shape> {
    FORMS.iter().map(|form| (form.name, form.arguments))
}

pub(crate) fn tests() -> impl Iterator<Item = Shape> {
    Operator::tests().map(of_operator).chain([("called", QUERY)])
}

pub(crate) fn functions() -> impl Iterator<Item = Shape> {
    OTHER_FUNCTIONS.into_iter().chain(Operator::functions().map(of_operator))
}

/// The test or the function of the language that has this name.
pub(crate) fn built_in(name: &str) -> Option<Shape> {
    tests().chain(functions()).find(|shape| shape.0 == name)
}

pub(crate) fn named(name: &str) -> Option<Shape> {
    forms().chain(STEPS).find(|shape| shape.0 == name).or_else(|| built_in(name))
}

pub(crate) fn written((name, operands): Shape) -> String {
    if operands.is_empty() { format!("({name})") } else { format!("({name} {operands})") }
}

pub(crate) fn form_named(name: &str) -> Option<&'static Form> {
    FORMS.iter().find(|form| form.name == name)
}

/// Whether a form is a norm or a check: it binds agents, and may take a condition.
pub(crate) fn is_rule(form: &Form) -> bool {
    form.name != "expect" && (form.arguments.contains("agent action") || form.arguments == "action")
}

/// The options of the list that starts with `name`.
pub(crate) fn options(name: &str) -> impl Iterator<Item = &'static str> {
    let common: &[&str] = match form_named(name) {
        Some(form) if form.name == "expect" => &EXPECT_OPTIONS,
        // A check has no id, and overrides nothing.
        Some(form) if form.arguments.contains(':') || form.name == "requireApproval" => &NORM_OPTIONS[..2],
        Some(form) if is_rule(form) => &NORM_OPTIONS,
        _ => &[],
    };
    let words = named(name).map_or("", |shape| shape.1).split([' ', '[']);
    words.filter(|word| word.starts_with(':')).chain(common.iter().copied())
}
