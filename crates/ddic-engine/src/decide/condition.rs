//! Evaluating `:when` conditions, in three-valued logic.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::fault::{Place, Problem};
use super::scene::look_up;
use super::{Given, Scene, Truth};
use crate::format::condition::{Comparison, Operand, Test};
use crate::{Entry, Number, Value, normalize};

/// Why an operand has no value, and which operand is to blame.
struct Gap<'a> {
    operand: &'a Operand,
    problem: Problem<'static>,
}

type Found<'a> = Result<Cow<'a, Value<'a>>, Gap<'a>>;

impl<'a> Scene<'a> {
    pub(super) fn test(&self, test: &'a Test) -> Truth {
        self.noting(|| {
            self.try_test(test).unwrap_or_else(|gap| self.doubt(Place::Operand(gap.operand), gap.problem))
        })
    }

    fn try_test(&self, test: &'a Test) -> Result<Truth, Gap<'a>> {
        Ok(match test {
            Test::All(tests) => Truth::all(tests.iter().map(|test| self.test(test))),
            Test::Any(tests) => Truth::any(tests.iter().map(|test| self.test(test))),
            Test::Not(test) => self.test(test).not(),
            Test::Compare(comparison, left, right) => self.compare(*comparison, left, right)?,
            Test::In(item, list) => {
                let (value, items) = (self.value(item)?, self.value(list)?);
                let items = expect(list, &items, "a list", Value::as_list)?;
                let truth = Truth::any(items.iter().map(|other| equal(&value, other)));
                if truth == Truth::Doubt {
                    let other = items.iter().find(|other| equal(&value, other) == Truth::Doubt);
                    return Err(mismatch((item, &value), (list, other.unwrap_or(&Value::Null))));
                }
                truth
            }
            Test::Under(operand, name) => {
                let value = self.value(operand)?;
                let term = self.bundle.term(expect(operand, &value, "text", Value::as_text)?);
                self.bundle.is_under_text(term, name, self.vocabulary).into()
            }
            Test::Present(operand) => match self.value(operand) {
                Err(gap) if matches!(gap.problem, Problem::Ambiguous) => return Err(gap),
                found => found.is_ok().into(),
            },
            Test::Matches(operand, matcher) => {
                let value = self.value(operand)?;
                self.matches(
                    *matcher,
                    expect(operand, &value, "text", Value::as_text)?,
                    Place::Operand(operand),
                )
            }
            Test::Mentions(operand, terms) => {
                let value = self.value(operand)?;
                let text = expect(operand, &value, "text", Value::as_text)?;
                let constant = if let Operand::Constant(index) = terms { Some(*index) } else { None };
                match self.bundle.mentions(text, &*self.value(terms)?, constant) {
                    Truth::Doubt => return Err(Gap { operand: terms, problem: Problem::Untestable }),
                    truth => truth,
                }
            }
        })
    }

    fn compare(
        &self,
        comparison: Comparison,
        left: &'a Operand,
        right: &'a Operand,
    ) -> Result<Truth, Gap<'a>> {
        let (left_value, right_value) = (self.value(left)?, self.value(right)?);
        let equality = || match equal(&left_value, &right_value) {
            Truth::Doubt => Err(mismatch((left, &left_value), (right, &right_value))),
            truth => Ok(truth),
        };
        let order = |holds: fn(Ordering) -> bool| {
            let left = expect(left, &left_value, "a number", Value::as_number)?;
            Ok(holds(left.cmp(&expect(right, &right_value, "a number", Value::as_number)?)).into())
        };
        match comparison {
            Comparison::Equal => equality(),
            Comparison::Unequal => equality().map(Truth::not),
            Comparison::Less => order(Ordering::is_lt),
            Comparison::AtMost => order(Ordering::is_le),
            Comparison::Greater => order(Ordering::is_gt),
            Comparison::AtLeast => order(Ordering::is_ge),
        }
    }

    pub(crate) fn number(&self, operand: &'a Operand) -> Option<Number> {
        self.value(operand).ok()?.as_number()
    }

    /// An operand's value, if it is part of the request.
    pub(crate) fn part_of_request(&self, operand: &'a Operand) -> Option<&'a Value<'a>> {
        if let Ok(Cow::Borrowed(value)) = self.value(operand) { Some(value) } else { None }
    }

    /// An operand's value, which is never null.
    fn value(&self, operand: &'a Operand) -> Found<'a> {
        let given = match operand {
            Operand::Constant(index) => {
                self.bundle.catalog.constants.get(*index as usize).map_or(Given::Ambiguous, Given::Other)
            }
            Operand::Agent => Given::Text(self.agent),
            Operand::Position(argument, items) => {
                let argument = self.argument(*argument as usize);
                items.iter().fold(argument, |list, &position| self.item(list, position as usize))
            }
            Operand::Argument(name) => self.named_argument(name),
            Operand::Context(key) => self.context(key),
            Operand::Field(map, path) => match self.value(map)? {
                Cow::Borrowed(map) => path
                    .iter()
                    .try_fold(map, |value, key| match value {
                        Value::Map(entries) => look_up(entries, key),
                        _ => Err(Given::Absent),
                    })
                    .map_or_else(|gap| gap, Given::Other),
                // No operand builds a map.
                Cow::Owned(_) => Given::Absent,
            },
            Operand::Count(list) => {
                let count = expect(list, &*self.value(list)?, "a list", Value::as_list)?.len();
                return Ok(Cow::Owned(Value::Number(Number::from(count as u64))));
            }
            Operand::List(items) => {
                let items = items.iter().map(|item| self.value(item).map_or(Value::Null, Cow::into_owned));
                return Ok(Cow::Owned(Value::List(items.collect())));
            }
        };
        match given {
            Given::Text(term) | Given::Stranger(term) => Ok(Cow::Owned(term.text.into())),
            Given::Other(value) if *value != Value::Null => Ok(Cow::Borrowed(value)),
            _ => Err(Gap { operand, problem: Problem::of(given, "a value") }),
        }
    }
}

/// An operand's value as one kind.
fn expect<'a, 'value, T>(
    operand: &'a Operand,
    value: &'value Value<'a>,
    kind: &'static str,
    as_kind: impl FnOnce(&'value Value<'a>) -> Option<T>,
) -> Result<T, Gap<'a>> {
    as_kind(value).ok_or_else(|| Gap { operand, problem: Problem::of_value(value, kind) })
}

/// Blames the side of a doubtful comparison that came from the request.
fn mismatch<'a>(left: (&'a Operand, &Value<'_>), right: (&'a Operand, &Value<'_>)) -> Gap<'a> {
    let ((operand, value), (_, other)) =
        if matches!(left.0, Operand::Constant(_)) { (right, left) } else { (left, right) };
    let differ = value.kind() != other.kind() && *other != Value::Null;
    Gap {
        operand,
        problem: if differ { Problem::of_value(value, other.kind()) } else { Problem::Untestable },
    }
}

/// `=`. Lists and maps are equal if all their parts are.
pub(crate) fn equal(left: &Value<'_>, right: &Value<'_>) -> Truth {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => {
            (left == right || normalize(left) == normalize(right)).into()
        }
        (Value::Number(left), Value::Number(right)) => (left == right).into(),
        (Value::List(left), Value::List(right)) => Truth::from(left.len() == right.len())
            .and(|| Truth::all(left.iter().zip(right).map(|(left, right)| equal(left, right)))),
        (Value::Map(left), Value::Map(right)) => {
            let (Some(left), Some(right)) = (by_key(left), by_key(right)) else { return Truth::Doubt };
            let pairs = left.iter().zip(&right);
            Truth::from(left.len() == right.len()).and(|| {
                Truth::all(
                    pairs.map(|(left, right)| Truth::from(left.0 == right.0).and(|| equal(left.1, right.1))),
                )
            })
        }
        _ => Truth::Doubt,
    }
}

/// A map's entries in the order of their keys, unless a key comes twice.
fn by_key<'a>(entries: &'a [Entry<'a>]) -> Option<Vec<(Cow<'a, str>, &'a Value<'a>)>> {
    let mut sorted: Vec<_> = entries.iter().map(|(key, value)| (normalize(key), value)).collect();
    sorted.sort_unstable_by(|left, right| left.0.cmp(&right.0));
    sorted.dedup_by(|left, right| left.0 == right.0);
    (sorted.len() == entries.len()).then_some(sorted)
}
