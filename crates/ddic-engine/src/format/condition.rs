//! Conditions as they are stored. Variables are known by position, so equal conditions are equal values.

use super::codec::codec;

/// A three-valued test.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// `and`.
    All(Vec<Test>),
    /// `or`.
    Any(Vec<Test>),
    /// `not`.
    Not(Box<Test>),
    /// `=`, `!=`, `<`, `<=`, `>` or `>=`.
    Compare(Comparison, Operand, Operand),
    /// `in`.
    In(Operand, Operand),
    /// `under`, with the name.
    Under(Operand, String),
    /// `present`.
    Present(Operand),
    /// `matches`, with the index of the matcher.
    Matches(Operand, u32),
    /// `mentions`.
    Mentions(Operand, Operand),
}

/// How two values are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `=`.
    Equal,
    /// `!=`.
    Unequal,
    /// `<`.
    Less,
    /// `<=`.
    AtMost,
    /// `>`.
    Greater,
    /// `>=`.
    AtLeast,
}

/// A value in a condition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A literal or a setting, by its index among the constants.
    Constant(u32),
    /// The variable in the agent's place.
    Agent,
    /// A variable in the action: its argument, then its position in each nested list.
    Position(u32, Vec<u32>),
    /// `(arg name)`.
    Argument(String),
    /// `(context key)`.
    Context(String),
    /// `(field value a.b)`.
    Field(Box<Operand>, Vec<String>),
    /// `(count list)`.
    Count(Box<Operand>),
    /// `(list …)` with an item that is not a literal.
    List(Vec<Operand>),
}

codec!(enum Test {
    0 => All(tests), 1 => Any(tests), 2 => Not(test), 3 => Compare(comparison, left, right), 4 => In(item, list),
    5 => Under(value, name), 6 => Present(value), 7 => Matches(text, matcher), 8 => Mentions(text, terms),
});
codec!(enum Comparison { 0 => Equal, 1 => Unequal, 2 => Less, 3 => AtMost, 4 => Greater, 5 => AtLeast });
codec!(enum Option<Operand> { 0 => None, 1 => Some(operand) });
codec!(enum Operand {
    0 => Constant(index), 1 => Agent, 2 => Position(argument, items), 3 => Argument(name), 4 => Context(key),
    5 => Field(map, path), 6 => Count(list), 7 => List(items),
});
