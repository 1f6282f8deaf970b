//! A filled form, after it has been checked.

use ddic_engine::{Modality, Number};

/// One norm, as fields. It displays as MELD.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub(crate) modality: Modality,
    /// An axiom has none.
    pub(crate) code: Option<String>,
    pub(crate) agent: Pattern,
    pub(crate) action: Pattern,
    pub(crate) arguments: Vec<Pattern>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) id: Option<String>,
    pub(crate) overrides: Vec<String>,
    pub(crate) because: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pattern {
    Any,
    /// Accepts anything, and a condition tests it.
    Tested,
    Name(String),
    Number(Number),
    Glob(String),
    List(Vec<Pattern>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// Only `present` has no second operand.
    Test(&'static str, Operand, Option<Operand>),
}

pub(crate) const PRESENT: &str = "present";

/// Each has the same word in MELD and in the form.
pub(crate) const TESTS: [&str; 11] =
    ["=", "!=", "<", "<=", ">", ">=", "in", "under", "matches", "mentions", PRESENT];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    Text(String),
    Number(Number),
    List(Vec<Operand>),
    /// The argument at this position, counted from 0.
    Position(usize),
    Argument(String),
    Context(String),
    Setting(String),
    Glob(String),
    Count(Box<Operand>),
    Field(Box<Operand>, String),
}

pub(crate) const MODALITIES: [Modality; 3] = [Modality::Permitted, Modality::Obligatory, Modality::Forbidden];

/// The highest position that a form may give for an argument.
pub(crate) const MAX_POSITION: usize = 1024;
