//! What each operator of a `:when` condition means, in three-valued logic.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::context::{NoValue, look_up};
use super::fault::{Place, Problem};
use super::typed::search;
use super::{EvalContext, Truth};
use crate::expr::{Expr, Operator};
use crate::format::catalog::Matcher;
use crate::format::ids::MatcherId;
use crate::text::fold_case;
use crate::{Entry, Number, TextType, Value, normalize};

/// Why an operand has no value, and which operand is to blame.
struct Gap<'a> {
    operand: &'a Expr,
    problem: Problem<'static>,
}

impl<'a> Gap<'a> {
    /// For a tree that the operator table does not allow. The loader refuses those.
    fn malformed(operand: &'a Expr) -> Gap<'a> {
        Gap { operand, problem: Problem::Untestable }
    }
}

impl<'a> EvalContext<'a> {
    pub(super) fn test(&self, test: &'a Expr) -> Truth {
        self.noting(|| {
            self.try_test(test).unwrap_or_else(|gap| self.doubt(Place::Operand(gap.operand), gap.problem))
        })
    }

    fn try_test(&self, test: &'a Expr) -> Result<Truth, Gap<'a>> {
        let order = |left: &'a Expr, right: &'a Expr, holds: fn(Ordering) -> bool| {
            let (left_value, right_value) = (self.value(left)?, self.value(right)?);
            let left = expect(left, &left_value, "a number", Value::as_number)?;
            Ok(holds(left.cmp(&expect(right, &right_value, "a number", Value::as_number)?)).into())
        };
        match test.as_call().ok_or(Gap::malformed(test))? {
            (Operator::And, tests) => Ok(Truth::all(tests.iter().map(|test| self.test(test)))),
            (Operator::Or, tests) => Ok(Truth::any(tests.iter().map(|test| self.test(test)))),
            (Operator::Not, [test]) => Ok(self.test(test).not()),
            (Operator::Equal, [left, right]) => self.are_equal(left, right),
            (Operator::Unequal, [left, right]) => self.are_equal(left, right).map(Truth::not),
            (Operator::Less, [left, right]) => order(left, right, Ordering::is_lt),
            (Operator::AtMost, [left, right]) => order(left, right, Ordering::is_le),
            (Operator::Greater, [left, right]) => order(left, right, Ordering::is_gt),
            (Operator::AtLeast, [left, right]) => order(left, right, Ordering::is_ge),
            (Operator::In, [item, list]) => self.is_in(item, list),
            (Operator::Under, [operand, Expr::Name(name)]) => self.is_under_name(operand, name),
            (Operator::Present, [operand]) => match self.value(operand) {
                Err(gap) if matches!(gap.problem, Problem::Ambiguous) => Err(gap),
                found => Ok(found.is_ok().into()),
            },
            (Operator::Matches, [operand, Expr::Matcher(matcher)]) => self.matches(operand, *matcher),
            (Operator::Mentions, [operand, terms]) => self.mentions(operand, terms),
            _ => Err(Gap::malformed(test)),
        }
    }

    /// An operand's value, which is never null.
    fn value(&self, operand: &'a Expr) -> Result<Cow<'a, Value<'a>>, Gap<'a>> {
        let given = match operand {
            Expr::Constant(index) => {
                self.bundle.catalog.constants.get(index.index()).ok_or(NoValue::Ambiguous)
            }
            Expr::Agent => return Ok(Cow::Owned(self.request.agent.into())),
            Expr::Position(argument, items) => {
                let argument = self.argument(*argument as usize);
                items.iter().fold(argument, |list, &position| Self::item(list, position as usize))
            }
            Expr::Argument(name) => self.named_argument(name),
            Expr::Context(key) => self.context(key),
            Expr::Name(_) | Expr::Keys(_) | Expr::Matcher(_) => return Err(Gap::malformed(operand)),
            Expr::Call(operator, operands) => match (operator, operands.as_slice()) {
                (Operator::Field, [map, Expr::Keys(keys)]) => match self.value(map)? {
                    Cow::Borrowed(map) => keys.iter().try_fold(map, |value, key| match value {
                        Value::Map(entries) => look_up(entries, key),
                        _ => Err(NoValue::Absent),
                    }),
                    // No operator builds a map.
                    Cow::Owned(_) => Err(NoValue::Absent),
                },
                (Operator::Count, [list]) => {
                    let count = expect(list, &*self.value(list)?, "a list", Value::as_list)?.len();
                    return Ok(Cow::Owned(Value::Number(Number::from(count as u64))));
                }
                (Operator::List, items) => {
                    let items =
                        items.iter().map(|item| self.value(item).map_or(Value::Null, Cow::into_owned));
                    return Ok(Cow::Owned(Value::List(items.collect())));
                }
                _ => return Err(Gap::malformed(operand)),
            },
        };
        match given {
            Ok(Value::Null) | Err(_) => Err(Gap { operand, problem: Problem::of(given, "a value") }),
            Ok(value) => Ok(Cow::Borrowed(value)),
        }
    }

    /// An operand's text. It lives as long as the request, so its folded form can be kept.
    fn text(&self, operand: &'a Expr) -> Result<&'a str, Gap<'a>> {
        match self.value(operand)? {
            Cow::Borrowed(Value::Text(text)) => Ok(text),
            Cow::Owned(Value::Text(Cow::Borrowed(text))) => Ok(text),
            other => Err(Gap { operand, problem: Problem::of_value(&other, "text") }),
        }
    }

    pub(crate) fn number(&self, operand: &'a Expr) -> Option<Number> {
        self.value(operand).ok()?.as_number()
    }

    /// An operand's value, if it is part of the request.
    pub(crate) fn part_of_request(&self, operand: &'a Expr) -> Option<&'a Value<'a>> {
        if let Ok(Cow::Borrowed(value)) = self.value(operand) { Some(value) } else { None }
    }

    fn are_equal(&self, left: &'a Expr, right: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (left_value, right_value) = (self.value(left)?, self.value(right)?);
        equal_as(self.shared_type(left, right), (left, &left_value), (right, &right_value)).map(Truth::from)
    }

    /// The type in which two operands are compared: the first that is not plain.
    fn shared_type(&self, left: &Expr, right: &Expr) -> TextType {
        match self.text_type(Place::Operand(left)) {
            TextType::Plain => self.text_type(Place::Operand(right)),
            text_type => text_type,
        }
    }

    fn is_in(&self, item: &'a Expr, list: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (value, items) = (self.value(item)?, self.value(list)?);
        let items = expect(list, &items, "a list", Value::as_list)?;
        let sources = if let Expr::Call(Operator::List, operands) = list { operands.as_slice() } else { &[] };
        let (text_type, mut doubt) = (self.text_type(Place::Operand(item)), None);
        for (position, other) in items.iter().enumerate() {
            let text_type = sources.get(position).map_or(text_type, |source| self.shared_type(item, source));
            match equal_as(text_type, (item, &value), (list, other)) {
                Ok(true) => return Ok(Truth::Yes),
                Ok(false) => {}
                Err(gap) => doubt = doubt.or(Some(gap)),
            }
        }
        doubt.map_or(Ok(Truth::No), Err)
    }

    fn is_under_name(&self, operand: &'a Expr, name: &str) -> Result<Truth, Gap<'a>> {
        let (text, text_type) = (self.text(operand)?, self.text_type(Place::Operand(operand)));
        let ancestor = self.bundle.symbol(name);
        match self
            .bundle
            .any_alias(text_type, text, |alias| self.bundle.is_under_symbol(alias, ancestor, self.vocabulary))
        {
            Some(Truth::Doubt) => Err(Gap { operand, problem: Problem::Spelling }),
            Some(truth) => Ok(truth),
            None => Err(Gap { operand, problem: Problem::Unresolved(text_type) }),
        }
    }

    fn matches(&self, operand: &'a Expr, matcher: MatcherId) -> Result<Truth, Gap<'a>> {
        let text = self.texts.normalized(self.text(operand)?);
        let text_type = self.text_type(Place::Operand(operand));
        let matches = match self.bundle.catalog.matchers.get(matcher.index()) {
            Some(Matcher::Glob(..)) => self.bundle.run_glob(text_type, matcher, &text),
            _ => search(text_type, &text, |text| self.bundle.run_matcher(matcher, text)),
        };
        matches.map(Truth::from).map_err(|problem| Gap { operand, problem })
    }

    fn mentions(&self, operand: &'a Expr, terms: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (given, wanted) = (self.text(operand)?, self.value(terms)?);
        let constant = if let Expr::Constant(index) = terms { Some(*index) } else { None };
        let mentions = |text: &str| {
            // A canonical spelling that differs is a new text, which the cache does not know.
            let truth = if std::ptr::eq(text, given) {
                self.bundle.mentions(&self.texts.folded(given), &wanted, constant)
            } else {
                self.bundle.mentions(&fold_case(text), &wanted, constant)
            };
            if truth == Truth::Doubt { Err(Problem::Untestable) } else { Ok(truth == Truth::Yes) }
        };
        match search(self.text_type(Place::Operand(operand)), given, mentions) {
            Ok(is_found) => Ok(is_found.into()),
            Err(problem @ Problem::Untestable) => Err(Gap { operand: terms, problem }),
            Err(problem) => Err(Gap { operand, problem }),
        }
    }
}

/// An operand's value as one kind.
fn expect<'a, 'value, T>(
    operand: &'a Expr,
    value: &'value Value<'a>,
    kind: &'static str,
    as_kind: impl FnOnce(&'value Value<'a>) -> Option<T>,
) -> Result<T, Gap<'a>> {
    as_kind(value).ok_or_else(|| Gap { operand, problem: Problem::of_value(value, kind) })
}

/// `=`, with texts in their canonical spelling.
fn equal_as<'a>(
    text_type: TextType,
    left: (&'a Expr, &Value<'_>),
    right: (&'a Expr, &Value<'_>),
) -> Result<bool, Gap<'a>> {
    match (equal(left.1, right.1), left.1, right.1) {
        (Truth::Doubt, ..) => Err(mismatch(left, right)),
        (Truth::No, Value::Text(one), Value::Text(other)) if text_type != TextType::Plain => {
            let unresolved = |operand: &'a Expr| Gap { operand, problem: Problem::Unresolved(text_type) };
            Ok(text_type.canonical(one).ok_or(unresolved(left.0))?
                == text_type.canonical(other).ok_or(unresolved(right.0))?)
        }
        (truth, ..) => Ok(truth == Truth::Yes),
    }
}

/// Blames the side of a doubtful comparison that came from the request.
fn mismatch<'a>(left: (&'a Expr, &Value<'_>), right: (&'a Expr, &Value<'_>)) -> Gap<'a> {
    let ((operand, value), (_, other)) =
        if matches!(left.0, Expr::Constant(_)) { (right, left) } else { (left, right) };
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
