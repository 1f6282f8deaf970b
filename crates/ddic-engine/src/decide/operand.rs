//! What an expression gives: a value, or a gap where one is absent or unknown.

use std::borrow::Cow;
use std::rc::Rc;

use super::context::{Given, NoValue};
use super::fault::Problem;
use super::record::Record;
use crate::expr::Expr;
use crate::{Number, TextType, Value};

pub(super) type Found<'a> = Result<Operand<'a>, Gap<'a>>;

/// Why an expression has no value, and which expression is to blame.
#[derive(Clone, Copy)]
pub(super) struct Gap<'a> {
    pub(super) source: &'a Expr,
    pub(super) problem: Problem<'static>,
    /// If not, the value is *absent*: it is known not to be there. Only `present` and `at` tell the two apart.
    pub(super) is_unknown: bool,
}

impl<'a> Gap<'a> {
    pub(super) fn unknown(source: &'a Expr, problem: Problem<'static>) -> Gap<'a> {
        Gap { source, problem, is_unknown: true }
    }

    pub(super) fn absent(source: &'a Expr) -> Gap<'a> {
        Gap { source, problem: Problem::Missing, is_unknown: false }
    }

    /// For a tree that the operator table does not allow. The loader refuses those.
    pub(super) fn malformed(source: &'a Expr) -> Gap<'a> {
        Gap::unknown(source, Problem::Untestable)
    }

    /// The gap in what is computed from this one.
    pub(super) fn into_unknown(self) -> Gap<'a> {
        Gap { is_unknown: true, ..self }
    }
}

/// A value, which is never null.
#[derive(Clone)]
pub(super) enum Operand<'a> {
    /// It is borrowed from the request or the bundle, or is a computed text or number. A path or a host keeps its
    /// type wherever it is passed, so that no spelling of it escapes a ban.
    Plain(Cow<'a, Value<'a>>, TextType),
    /// A list that a condition has built.
    Built(Rc<[Item<'a>]>),
    Record(Record<'a>),
}

#[derive(Clone)]
pub(super) struct Item<'a> {
    pub(super) found: Found<'a>,
    /// Whether it is in doubt that the list has this item at all.
    pub(super) is_doubtful: bool,
}

impl<'a> Item<'a> {
    pub(super) fn certain(found: Found<'a>) -> Item<'a> {
        Item { found, is_doubtful: false }
    }
}

impl<'a> Operand<'a> {
    /// What the request or the bundle has at the place that `source` names.
    pub(super) fn given(source: &'a Expr, given: Given<'a>, text_type: TextType) -> Found<'a> {
        match given {
            Ok(Value::Null) | Err(_) => Err(Gap {
                source,
                problem: Problem::of(given, "a value"),
                is_unknown: given == Err(NoValue::Ambiguous),
            }),
            Ok(value) => Ok(Operand::Plain(Cow::Borrowed(value), text_type)),
        }
    }

    pub(super) fn number(number: impl Into<Number>) -> Operand<'a> {
        Operand::Plain(Cow::Owned(Value::Number(number.into())), TextType::Plain)
    }

    pub(super) fn text(text: Cow<'a, str>, text_type: TextType) -> Operand<'a> {
        Operand::Plain(Cow::Owned(Value::Text(text)), text_type)
    }

    pub(super) fn text_type(&self) -> TextType {
        if let Operand::Plain(_, text_type) = self { *text_type } else { TextType::Plain }
    }

    /// The gap where `source` gave this, and another kind is needed.
    pub(super) fn mismatch(&self, source: &'a Expr, expected: &'static str) -> Gap<'a> {
        let found = match self {
            Operand::Plain(value, _) => value.kind(),
            Operand::Built(_) => "a list",
            Operand::Record(_) => "a map",
        };
        Gap::unknown(source, Problem::WrongKind { found, expected })
    }

    pub(super) fn as_number(&self, source: &'a Expr) -> Result<Number, Gap<'a>> {
        let number = if let Operand::Plain(value, _) = self { value.as_number() } else { None };
        number.ok_or_else(|| self.mismatch(source, "a number"))
    }

    pub(super) fn as_text(&self, source: &'a Expr) -> Result<&str, Gap<'a>> {
        let text = if let Operand::Plain(value, _) = self { value.as_text() } else { None };
        text.ok_or_else(|| self.mismatch(source, "text"))
    }

    /// Its one spelling as the key of a record or a limit.
    pub(super) fn as_key(&self, source: &'a Expr) -> Result<Cow<'_, str>, Gap<'a>> {
        if let Ok(number) = self.as_number(source) {
            // A whole number past 64 bits is displayed with a fraction.
            let mut digits = number.to_string();
            digits.truncate(digits.strip_suffix(".0").unwrap_or(&digits).len());
            return Ok(digits.into());
        }
        let text = self.as_text(source).map_err(|_| self.mismatch(source, "text or a number"))?;
        self.text_type().canonical(text).ok_or(Gap::unknown(source, Problem::Unresolved(self.text_type())))
    }

    /// Its text, if that lives as long as the request.
    pub(super) fn lasting_text(&self) -> Option<&'a str> {
        match *self {
            Operand::Plain(Cow::Borrowed(Value::Text(text)), _) => Some(text),
            Operand::Plain(Cow::Owned(Value::Text(Cow::Borrowed(text))), _) => Some(text),
            _ => None,
        }
    }

    /// Its items, doubtful ones included.
    pub(super) fn as_list(&self, source: &'a Expr) -> Result<List<'a>, Gap<'a>> {
        match self {
            Operand::Plain(Cow::Borrowed(Value::List(items)), _) => Ok(List::Given(items, source)),
            Operand::Built(items) => Ok(List::Built(items.clone())),
            _ => Err(self.mismatch(source, "a list")),
        }
    }

    /// Its items, unless one is doubtful.
    pub(super) fn as_certain_list(&self, source: &'a Expr) -> Result<List<'a>, Gap<'a>> {
        match self.as_list(source)? {
            List::Built(items) if items.iter().any(|item| item.is_doubtful) => {
                Err(Gap::unknown(source, Problem::Inherited))
            }
            list => Ok(list),
        }
    }

    /// Whether it is the very same, and not merely equal.
    pub(super) fn is(&self, other: &Operand<'a>) -> bool {
        self.text_type() == other.text_type()
            && match (self, other) {
                (Operand::Plain(Cow::Borrowed(one), _), Operand::Plain(Cow::Borrowed(other), _)) => {
                    std::ptr::eq(*one, *other)
                }
                (Operand::Plain(Cow::Owned(one), _), Operand::Plain(Cow::Owned(other), _)) => one == other,
                (Operand::Built(one), Operand::Built(other)) => Rc::ptr_eq(one, other),
                (Operand::Record(one), Operand::Record(other)) => one.is(*other),
                _ => false,
            }
    }
}

pub(super) enum List<'a> {
    /// With the expression that gave it.
    Given(&'a [Value<'a>], &'a Expr),
    Built(Rc<[Item<'a>]>),
}

impl<'a> List<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            List::Given(items, _) => items.len(),
            List::Built(items) => items.len(),
        }
    }

    pub(super) fn get(&self, position: usize) -> Option<Item<'a>> {
        match self {
            List::Given(items, source) => Some(Item::certain(match items.get(position)? {
                Value::Null => Err(Gap { problem: Problem::Untestable, ..Gap::absent(source) }),
                value => Ok(Operand::Plain(Cow::Borrowed(value), TextType::Plain)),
            })),
            List::Built(items) => items.get(position).cloned(),
        }
    }

    pub(super) fn items(&self) -> impl DoubleEndedIterator<Item = Item<'a>> {
        (0..self.len()).filter_map(|position| self.get(position))
    }
}
