//! Evaluating `:when` conditions, in three-valued logic.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::fault::{Place, Problem};
use super::scene::look_up;
use super::typed::search;
use super::{Given, Scene, Truth};
use crate::format::catalog::Matcher;
use crate::format::condition::{Comparison, Operand, Test};
use crate::names::Term;
use crate::{Entry, Number, TextType, Value, normalize};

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
                let (text_type, mut doubt) = (self.text_type(Place::Operand(item)), None);
                for (position, other) in items.iter().enumerate() {
                    let source =
                        if let Operand::List(operands) = list { operands.get(position) } else { None };
                    let text_type = source.map_or(text_type, |source| self.shared_type(item, source));
                    match equal_as(text_type, (item, &value), (list, other)) {
                        Ok(true) => return Ok(Truth::Yes),
                        Ok(false) => {}
                        Err(gap) => doubt = doubt.or(Some(gap)),
                    }
                }
                doubt.map_or(Ok(Truth::No), Err)?
            }
            Test::Under(operand, name) => {
                let value = self.value(operand)?;
                let term = self.bundle.term(expect(operand, &value, "text", Value::as_text)?);
                let text_type = self.text_type(Place::Operand(operand));
                let is_under = |alias: Term<'_>| self.bundle.is_under_text(alias, name, self.vocabulary);
                match self.bundle.any_alias(text_type, term, is_under) {
                    Some(Truth::Doubt) => return Err(Gap { operand, problem: Problem::Spelling }),
                    truth => truth.ok_or(Gap { operand, problem: Problem::Unresolved(text_type) })?,
                }
            }
            Test::Present(operand) => match self.value(operand) {
                Err(gap) if matches!(gap.problem, Problem::Ambiguous) => return Err(gap),
                found => found.is_ok().into(),
            },
            Test::Matches(operand, matcher) => {
                let value = self.value(operand)?;
                let text = expect(operand, &value, "text", Value::as_text)?;
                let text_type = self.text_type(Place::Operand(operand));
                let matches = match self.bundle.catalog.matchers.get(*matcher as usize) {
                    Some(Matcher::Glob(..)) => self.bundle.run_glob(text_type, *matcher, text),
                    _ => search(text_type, text, |text| self.bundle.run_matcher(*matcher, text)),
                };
                matches.map_err(|problem| Gap { operand, problem })?.into()
            }
            Test::Mentions(operand, terms) => {
                let value = self.value(operand)?;
                let text = expect(operand, &value, "text", Value::as_text)?;
                let constant = if let Operand::Constant(index) = terms { Some(*index) } else { None };
                let wanted = self.value(terms)?;
                let mentions = |text: &str| match self.bundle.mentions(text, &wanted, constant) {
                    Truth::Doubt => Err(Problem::Untestable),
                    truth => Ok(truth == Truth::Yes),
                };
                let blame = |problem: Problem<'static>| Gap {
                    operand: if matches!(problem, Problem::Untestable) { terms } else { operand },
                    problem,
                };
                search(self.text_type(Place::Operand(operand)), text, mentions).map_err(blame)?.into()
            }
        })
    }

    /// The type in which two operands are compared: the first that is not plain.
    fn shared_type(&self, left: &Operand, right: &Operand) -> TextType {
        match self.text_type(Place::Operand(left)) {
            TextType::Plain => self.text_type(Place::Operand(right)),
            text_type => text_type,
        }
    }

    fn compare(
        &self,
        comparison: Comparison,
        left: &'a Operand,
        right: &'a Operand,
    ) -> Result<Truth, Gap<'a>> {
        let (left_value, right_value) = (self.value(left)?, self.value(right)?);
        let equality = || {
            equal_as(self.shared_type(left, right), (left, &left_value), (right, &right_value))
                .map(Truth::from)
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

/// `=`, with texts in their canonical spelling.
fn equal_as<'a>(
    text_type: TextType,
    left: (&'a Operand, &Value<'_>),
    right: (&'a Operand, &Value<'_>),
) -> Result<bool, Gap<'a>> {
    match (equal(left.1, right.1), left.1, right.1) {
        (Truth::Doubt, ..) => Err(mismatch(left, right)),
        (Truth::No, Value::Text(one), Value::Text(other)) if text_type != TextType::Plain => {
            let unresolved = |operand: &'a Operand| Gap { operand, problem: Problem::Unresolved(text_type) };
            Ok(text_type.canonical(one).ok_or(unresolved(left.0))?
                == text_type.canonical(other).ok_or(unresolved(right.0))?)
        }
        (truth, ..) => Ok(truth == Truth::Yes),
    }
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
