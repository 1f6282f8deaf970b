//! What each test of a `:when` condition means, in three-valued logic. `functions` has the values.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::fault::{Place, Problem};
use super::frames::{Outcome, weight};
use super::note::Note;
use super::operand::{Gap, Operand};
use super::typed::search;
use super::{EvalContext, Truth};
use crate::expr::{Expr, Operator};
use crate::format::catalog::Matcher;
use crate::format::ids::MatcherId;
use crate::text::fold_case;
use crate::{Entry, Number, TextType, Value, normalize};

impl<'a> EvalContext<'a> {
    pub(super) fn test(&self, test: &'a Expr) -> Truth {
        self.noting(|| {
            self.try_test(test).unwrap_or_else(|gap| self.doubt(Place::Operand(gap.source), gap.problem))
        })
    }

    fn try_test(&self, test: &'a Expr) -> Result<Truth, Gap<'a>> {
        self.charge(test, || 1)?;
        if let Expr::Use(id, arguments) = test {
            let Outcome::Test(truth) = self.use_definition(test, *id, arguments)? else {
                return Err(Gap::malformed(test));
            };
            return Ok(truth);
        }
        if let Expr::Called(..) = test {
            return self.called(test);
        }
        let order = |left: &'a Expr, right: &'a Expr, holds: fn(Ordering) -> bool| {
            let (left_value, right_value) = (self.operand(left)?, self.operand(right)?);
            Ok(holds(left_value.as_number(left)?.cmp(&right_value.as_number(right)?)).into())
        };
        let equal = |left: &'a Expr, right: &'a Expr| {
            // Both are read before either fails, so that one round fetches the records of both.
            let (one, other) = (self.operand(left), self.operand(right));
            self.are_equal((left, one?), (right, other?))
        };
        match test.as_call().ok_or(Gap::malformed(test))? {
            (Operator::And, tests) => Ok(Truth::all(tests.iter().map(|test| self.test(test)))),
            (Operator::Or, tests) => Ok(Truth::any(tests.iter().map(|test| self.test(test)))),
            (Operator::Not, [test]) => Ok(self.test(test).not()),
            (Operator::Equal, [left, right]) => equal(left, right),
            (Operator::Unequal, [left, right]) => equal(left, right).map(Truth::not),
            (Operator::Less, [left, right]) => order(left, right, Ordering::is_lt),
            (Operator::AtMost, [left, right]) => order(left, right, Ordering::is_le),
            (Operator::Greater, [left, right]) => order(left, right, Ordering::is_gt),
            (Operator::AtLeast, [left, right]) => order(left, right, Ordering::is_ge),
            (Operator::In, [item, list]) => self.is_in(item, list),
            (Operator::Under, [operand, Expr::Name(name)]) => self.is_under_name(operand, name),
            (Operator::Under, [operand, kind]) => self.is_under_value(operand, kind),
            (Operator::Present, [operand]) => match self.operand(operand) {
                Err(gap) if gap.is_unknown => Err(gap),
                Ok(list @ Operand::Built(_)) => self.certain_list(operand, &list).map(|_| Truth::Yes),
                found => Ok(found.is_ok().into()),
            },
            (Operator::Matches, [operand, Expr::Matcher(matcher)]) => self.matches(operand, *matcher),
            (Operator::Mentions, [operand, terms]) => self.mentions(operand, terms),
            (Operator::InNetwork, [address, network]) => self.is_in_network(address, network),
            (Operator::Some, [lists, test]) => self.some(lists, || self.test(test)),
            (Operator::Every, [lists, test]) => self.some(lists, || self.test(test).not()).map(Truth::not),
            _ => Err(Gap::malformed(test)),
        }
    }

    /// The `or` over all items. A doubtful item can put it in doubt, but cannot make it true.
    fn some(&self, lists: &'a Expr, holds: impl Fn() -> Truth) -> Result<Truth, Gap<'a>> {
        let (mut truth, mut first_note) = (Truth::No, None);
        self.walk_in_step(lists, |is_doubtful| {
            let (before, call) = (self.note_count(), self.frames.get().and_then(|it| it.last_call.take()));
            truth = truth.max(holds().min(if is_doubtful { Truth::Doubt } else { Truth::Yes }));
            let first = *first_note.get_or_insert(before);
            if truth == Truth::Yes {
                self.drop_notes(first..before);
                call.into_iter().for_each(|position| self.note(|| Note::Call(position)));
            }
            truth != Truth::Yes
        })?;
        Ok(truth)
    }

    pub(crate) fn number(&self, operand: &'a Expr) -> Option<Number> {
        self.number_of(operand).ok()
    }

    /// An operand's value, if it is part of the request.
    pub(crate) fn part_of_request(&self, operand: &'a Expr) -> Option<&'a Value<'a>> {
        if let Ok(Operand::Plain(Cow::Borrowed(value), _)) = self.operand(operand) {
            Some(value)
        } else {
            None
        }
    }

    /// An operand's value as the key of a limit.
    pub(crate) fn key_of(&self, operand: &'a Expr) -> Option<String> {
        Some(self.operand(operand).ok()?.as_key(operand).ok()?.into_owned())
    }

    /// An operand's value as a reason shows it.
    pub(crate) fn text_of(&self, operand: &'a Expr) -> Option<String> {
        let value = self.flatten(operand, self.operand(operand).ok()?).ok()?;
        Some(value.as_text().map_or_else(|| value.to_string(), str::to_owned))
    }

    pub(super) fn are_equal(
        &self,
        (left, one): (&'a Expr, Operand<'a>),
        (right, other): (&'a Expr, Operand<'a>),
    ) -> Result<Truth, Gap<'a>> {
        let text_type = shared_type(one.text_type(), other.text_type());
        equal_as(text_type, (left, &*self.flatten(left, one)?), (right, &*self.flatten(right, other)?))
            .map(Truth::from)
    }

    fn is_in(&self, item: &'a Expr, list: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (wanted, items) = (self.operand(item)?, self.operand(list)?);
        let (own_type, items, mut doubt) = (wanted.text_type(), self.certain_list(list, &items)?, None);
        let value = self.flatten(item, wanted)?;
        for other in items.items() {
            self.charge(list, || weight(&value))?;
            let text_type =
                shared_type(own_type, other.found.as_ref().map_or(TextType::Plain, Operand::text_type));
            let other =
                other.found.and_then(|other| self.flatten(list, other)).unwrap_or(Cow::Owned(Value::Null));
            match equal_as(text_type, (item, &value), (list, &other)) {
                Ok(true) => return Ok(Truth::Yes),
                Ok(false) => {}
                Err(gap) => doubt = doubt.or(Some(gap)),
            }
        }
        doubt.map_or(Ok(Truth::No), Err)
    }

    /// A text is under itself, even if the rules never name it.
    fn is_under_value(&self, source: &'a Expr, kind: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (operand, ancestor) = (self.operand(source)?, self.operand(kind)?);
        let (name, text) = (ancestor.as_text(kind)?, operand.as_text(source)?);
        self.charge_text(source, text)?;
        self.charge_text(kind, name)?;
        // Each side may be a path or a host, and so stand for names that spell it otherwise.
        let has_kind = |accepts: fn(Option<Truth>) -> bool| {
            self.bundle.any_alias(ancestor.text_type(), name, |upper| {
                let is_under = |lower| self.bundle.is_under_symbol(lower, upper, self.vocabulary);
                accepts(self.bundle.any_alias(operand.text_type(), text, is_under))
            })
        };
        if has_kind(|truth| truth == Some(Truth::Yes)) == Some(Truth::Yes) {
            return Ok(Truth::Yes);
        }
        let is_ruled_out = has_kind(|truth| truth != Some(Truth::No)) == Some(Truth::No);
        match self.are_equal((source, operand), (kind, ancestor))? {
            Truth::No if !is_ruled_out => Err(Gap::unknown(source, Problem::Spelling)),
            equal => Ok(equal),
        }
    }

    fn is_under_name(&self, source: &'a Expr, name: &str) -> Result<Truth, Gap<'a>> {
        let operand = self.operand(source)?;
        let (text, text_type, ancestor) =
            (operand.as_text(source)?, operand.text_type(), self.bundle.symbol(name));
        self.charge_text(source, text)?;
        match self
            .bundle
            .any_alias(text_type, text, |alias| self.bundle.is_under_symbol(alias, ancestor, self.vocabulary))
        {
            Some(Truth::Doubt) => Err(Gap::unknown(source, Problem::Spelling)),
            Some(truth) => Ok(truth),
            None => Err(Gap::unknown(source, Problem::Unresolved(text_type))),
        }
    }

    /// The operand's text, if its converted forms are worth keeping. A loop would fill the cache with its items.
    fn cacheable(&self, operand: &Operand<'a>) -> Option<&'a str> {
        if self.is_nested() { None } else { operand.lasting_text() }
    }

    fn matches(&self, source: &'a Expr, matcher: MatcherId) -> Result<Truth, Gap<'a>> {
        let operand = self.operand(source)?;
        let (given, text_type) = (operand.as_text(source)?, operand.text_type());
        self.charge_text(source, given)?;
        let run = |text: &str| match self.bundle.catalog.matchers.get(matcher.index()) {
            Some(Matcher::Glob(..)) => self.bundle.run_glob(text_type, matcher, text),
            _ => search(text_type, text, |text| self.bundle.run_matcher(matcher, text)),
        };
        let matches = match self.cacheable(&operand) {
            Some(text) => run(&self.texts.normalized(text)),
            None => run(&normalize(given)),
        };
        matches.map(Truth::from).map_err(|problem| Gap::unknown(source, problem))
    }

    fn mentions(&self, source: &'a Expr, terms: &'a Expr) -> Result<Truth, Gap<'a>> {
        let operand = self.operand(source)?;
        let (given, wanted) = (operand.as_text(source)?, self.flatten(terms, self.operand(terms)?)?);
        self.charge_text(source, given)?;
        let constant = if let Expr::Constant(index) = terms { Some(*index) } else { None };
        let mentions = |text: &str| {
            // A canonical spelling that differs is a new text, which the cache does not know.
            let truth = match self.cacheable(&operand) {
                Some(known) if std::ptr::eq(text, known) => {
                    self.bundle.mentions(&self.texts.folded(known), &wanted, constant)
                }
                _ => self.bundle.mentions(&fold_case(text), &wanted, constant),
            };
            if truth == Truth::Doubt { Err(Problem::Untestable) } else { Ok(truth == Truth::Yes) }
        };
        match search(operand.text_type(), given, mentions) {
            Ok(is_found) => Ok(is_found.into()),
            Err(problem @ Problem::Untestable) => Err(Gap::unknown(terms, problem)),
            Err(problem) => Err(Gap::unknown(source, problem)),
        }
    }
}

/// The type in which two texts are compared: the first that is not plain.
fn shared_type(one: TextType, other: TextType) -> TextType {
    if one == TextType::Plain { other } else { one }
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
            let unresolved = |operand: &'a Expr| Gap::unknown(operand, Problem::Unresolved(text_type));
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
    Gap::unknown(operand, if differ { Problem::of_value(value, other.kind()) } else { Problem::Untestable })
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
