//! The tests that all peers have.

use super::{Call, Field};

/// A test of a call. The first text of a variant names a field.
#[derive(Clone, Debug)]
pub enum Condition {
    /// The agent has this role.
    Role(&'static str),
    /// The number is at least this.
    AtLeast(&'static str, i64),
    /// The number is at most this.
    AtMost(&'static str, i64),
    /// The text is this one.
    Is(&'static str, &'static str),
    /// The text is one of these.
    OneOf(&'static str, Vec<&'static str>),
    /// The text starts with this.
    StartsWith(&'static str, String),
    /// The text ends with this.
    EndsWith(&'static str, String),
    /// The text holds this.
    Contains(&'static str, String),
    /// The list has this item.
    Has(&'static str, &'static str),
    /// All of these hold. With none, it is true.
    All(Vec<Condition>),
    /// One of these holds. With none, it is false.
    Any(Vec<Condition>),
    /// This does not hold.
    Not(Box<Condition>),
}

pub(super) fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

impl Condition {
    pub(super) fn holds(&self, call: &Call, roles: &[&str]) -> bool {
        let field = |name: &str| call.fields.iter().find(|field| field.0 == name).map(|field| &field.1);
        let text = |name: &str| if let Some(Field::Text(text)) = field(name) { text.as_str() } else { "" };
        match self {
            Condition::Role(role) => roles.contains(role),
            Condition::AtLeast(name, limit) => {
                matches!(field(name), Some(Field::Number(number)) if number >= limit)
            }
            Condition::AtMost(name, limit) => {
                matches!(field(name), Some(Field::Number(number)) if number <= limit)
            }
            Condition::Is(name, wanted) => text(name) == *wanted,
            Condition::OneOf(name, choices) => choices.contains(&text(name)),
            Condition::StartsWith(name, start) => text(name).starts_with(start),
            Condition::EndsWith(name, end) => text(name).ends_with(end),
            Condition::Contains(name, part) => text(name).contains(part),
            Condition::Has(name, item) => {
                matches!(field(name), Some(Field::List(items)) if items.iter().any(|own| own == item))
            }
            Condition::All(all) => all.iter().all(|condition| condition.holds(call, roles)),
            Condition::Any(any) => any.iter().any(|condition| condition.holds(call, roles)),
            Condition::Not(condition) => !condition.holds(call, roles),
        }
    }
}
