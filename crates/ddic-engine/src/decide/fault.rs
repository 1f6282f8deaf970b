//! Naming the value that put a test in doubt.

use super::context::NoValue;
use super::frames::Origin;
use super::{EvalContext, Given, Truth};
use crate::expr::{Expr, Operator};
use crate::format::records::Pattern;
use crate::{TextType, Value};

const MAX_NESTED_FAULTS: usize = 16;

/// A value at fault and what is wrong with it, in words.
pub(crate) struct Fault {
    pub(crate) value: String,
    pub(crate) problem: String,
    pub(crate) quotes_value: bool,
}

/// Where in a request a value is.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Action,
    Argument(usize),
    Item(&'a Place<'a>, usize),
    Context(&'a str),
    Operand(&'a Expr),
    /// An earlier call, by its position.
    Call(u32),
}

#[derive(Clone, Copy)]
pub(crate) enum Problem<'a> {
    Missing,
    Null,
    Ambiguous,
    WrongKind {
        found: &'static str,
        expected: &'static str,
    },
    OutsideType {
        text: &'a str,
        position: usize,
    },
    DotSegment,
    EmptySegment,
    /// It has no canonical spelling.
    Unresolved(TextType),
    /// The answer depends on how a path or a host is spelt.
    Spelling,
    /// It could not be compared with another value, or a pattern could not be built.
    Untestable,
    /// It is of the right kind, and still not what is named.
    NotA(&'static str),
    /// A sum or a product is past the limit on numbers.
    Inexact,
    /// Lists that are walked in step differ in length.
    UnequalLengths,
    NoHistory,
    /// The time of the request, or the seconds of a `:within`, cannot be told.
    NoWindow,
    /// A list of earlier calls is too short for an `at`.
    NoSuchCall,
    /// It is part of an earlier call, and was not reported or not kept.
    NotKept,
    /// It is a record, and the request does not have it.
    NotFetched,
    /// As this says.
    Stated(&'static str),
    /// It follows from another doubt, which has been noted.
    Inherited,
}

impl Problem<'_> {
    /// What is wrong with `given`, which is not of the `expected` kind.
    pub(crate) fn of(given: Given<'_>, expected: &'static str) -> Problem<'static> {
        match given {
            Err(NoValue::Absent | NoValue::PastEnd) => Problem::Missing,
            Err(NoValue::Ambiguous) => Problem::Ambiguous,
            Ok(value) => Problem::of_value(value, expected),
        }
    }

    pub(crate) fn of_value(value: &Value<'_>, expected: &'static str) -> Problem<'static> {
        match value {
            Value::Null => Problem::Null,
            _ => Problem::WrongKind { found: value.kind(), expected },
        }
    }
}

impl EvalContext<'_> {
    /// Gives doubt, and notes its cause if an explanation is being built.
    #[cold]
    pub(crate) fn doubt(&self, place: Place<'_>, problem: Problem<'_>) -> Truth {
        // A loop may meet the same fault in each of a million items.
        if let Some(faults) = self.faults
            && !matches!(problem, Problem::Inherited)
            && (!self.is_nested() || faults.borrow().len() < MAX_NESTED_FAULTS)
        {
            let quotes_value = matches!(problem, Problem::OutsideType { .. });
            faults.borrow_mut().push(Fault {
                value: self.name_place(place),
                problem: self.word(problem),
                quotes_value,
            });
        }
        Truth::Doubt
    }

    /// Runs a test, and drops the causes that it noted unless it ends in doubt.
    #[inline]
    pub(crate) fn noting(&self, test: impl FnOnce() -> Truth) -> Truth {
        let before = self.faults.map(|faults| (faults, faults.borrow().len()));
        let truth = test();
        if let Some((faults, length)) = before
            && truth != Truth::Doubt
        {
            faults.borrow_mut().truncate(length);
        }
        truth
    }

    fn name_place(&self, place: Place<'_>) -> String {
        match place {
            Place::Action => "the action".to_owned(),
            Place::Argument(position) => match self.signature.parameters.get(position) {
                Some(parameter) => format!("argument `{}`", parameter.name),
                None => format!("argument {}", position + 1),
            },
            Place::Item(list, position) => format!("item {} of {}", position + 1, self.name_place(*list)),
            Place::Context(key) => format!("context key `{key}`"),
            Place::Operand(operand) => self.name_operand(operand),
            Place::Call(position) => self.name_call(position),
        }
    }

    pub(crate) fn name_call(&self, position: u32) -> String {
        let history = self.request.facts.and_then(|facts| facts.history.as_deref());
        let Some(call) = history.and_then(|history| history.calls.get(position as usize)) else {
            return "an earlier call".to_owned();
        };
        let action = call.action.get(..call.action.floor_char_boundary(80)).unwrap_or_default();
        let status = call.status.as_str();
        match call.record {
            Some(0) => format!("a part of this command (`{action}`, {status})"),
            Some(record) => format!("the earlier call in record {record} (`{action}`, {status})"),
            None => format!("earlier call {} (`{action}`, {status})", u64::from(position) + 1),
        }
    }

    fn name_operand(&self, operand: &Expr) -> String {
        match operand {
            Expr::Agent => "the agent".to_owned(),
            Expr::Position(argument, items) => {
                let argument = self.name_place(Place::Argument(*argument as usize));
                items.iter().fold(argument, |list, item| format!("item {} of {list}", u64::from(*item) + 1))
            }
            Expr::Argument(name) => format!("argument `{name}`"),
            Expr::Context(key) => self.name_place(Place::Context(key)),
            Expr::Variable(_) => match self.origin_of(operand) {
                Some(Origin::ItemOf(calls @ Expr::Calls(..))) => {
                    format!("a call in {}", self.name_operand(calls))
                }
                Some(Origin::ItemOf(list)) => format!("an item of {}", self.name_operand(list)),
                Some(Origin::Argument(argument)) => self.name_operand(argument),
                None => "an item or argument in the condition".to_owned(),
            },
            Expr::Use(id, _) => {
                format!(
                    "`({})`",
                    self.bundle.catalog.definitions.get(id.index()).map_or("", |named| &named.name)
                )
            }
            Expr::Calls(query, _) | Expr::Called(query, _) => {
                let query = self.bundle.catalog.queries.get(query.index());
                format!(
                    "the history of `{}`",
                    self.bundle.show(query.map_or(Pattern::Any, |it| it.calls.action))
                )
            }
            Expr::Call(operator, operands) => match (operator, operands.as_slice()) {
                (Operator::Now, _) => "the request's `time`".to_owned(),
                (Operator::Session, _) => "the request's `session`".to_owned(),
                (Operator::Lookup, [table, _]) => {
                    match self.bundle.constant(table).and_then(Value::as_text) {
                        Some(table) => format!("the record in `{table}`"),
                        None => "a record".to_owned(),
                    }
                }
                (Operator::At, [calls @ Expr::Calls(..), _]) => {
                    format!("a call in {}", self.name_operand(calls))
                }
                (Operator::At, [whole, ..]) => format!("a part of {}", self.name_operand(whole)),
                (Operator::Each, _) => "a list from `each`".to_owned(),
                (Operator::If, _) => "the value of an `if`".to_owned(),
                (Operator::Add | Operator::Subtract | Operator::Multiply, _) => {
                    format!("the result of a `{}`", operator.definition().name)
                }
                (Operator::List, _) => "a list in the condition".to_owned(),
                (Operator::Field, [map, Expr::Keys(keys)]) => {
                    format!("field `{}` of {}", keys.join("."), self.name_operand(map))
                }
                (_, [first, ..]) => {
                    format!("the {} of {}", operator.definition().name, self.name_operand(first))
                }
                (_, []) => format!("`{}`", operator.definition().name),
            },
            _ => "a value in the condition".to_owned(),
        }
    }

    fn word(&self, problem: Problem<'_>) -> String {
        match problem {
            Problem::Missing => "is missing".to_owned(),
            Problem::Null => "is null".to_owned(),
            Problem::Ambiguous => {
                "cannot be told: its name is given twice, or no `actionParameter` gives it one".to_owned()
            }
            Problem::WrongKind { found, expected } => {
                format!("is {found}, where the rule expects {expected}")
            }
            Problem::OutsideType { text, position } => {
                let kind = self.signature.parameters.get(position).and_then(|parameter| parameter.kind);
                let kind = kind.map_or("", |kind| self.bundle.text_of(kind));
                let shown = text.get(..text.floor_char_boundary(80)).unwrap_or_default();
                let cut = if shown.len() < text.len() { "…" } else { "" };
                format!("is `{shown}{cut}`, which is not a known `{kind}`")
            }
            Problem::DotSegment => "has a `.` or `..` segment, so no glob can tell what it names".to_owned(),
            Problem::EmptySegment => {
                "has an empty segment (`//`), so no glob can tell what it names".to_owned()
            }
            Problem::Unresolved(TextType::Host) => "is neither a host name nor an address".to_owned(),
            Problem::Unresolved(_) => "has a `..` segment, so there is no telling what it names".to_owned(),
            Problem::Spelling => "fits the rule in one spelling, and not in another".to_owned(),
            Problem::NotA(wanted) => format!("is not {wanted}"),
            Problem::Inexact => "has too many digits to be held exactly".to_owned(),
            Problem::UnequalLengths => "is not as long as the list that is walked with it".to_owned(),
            Problem::NoHistory => {
                "is not known: the call was made without a session, or its session has expired".to_owned()
            }
            Problem::NoWindow => {
                "cannot be cut to `:within`: the time or the seconds are not known".to_owned()
            }
            Problem::NoSuchCall => "has no such call yet".to_owned(),
            Problem::NotKept => "is not known: it was not reported, or not kept".to_owned(),
            Problem::NotFetched => "has not been looked up".to_owned(),
            Problem::Stated(problem) => problem.to_owned(),
            Problem::Untestable | Problem::Inherited => {
                "holds something that the rule cannot test".to_owned()
            }
        }
    }
}
