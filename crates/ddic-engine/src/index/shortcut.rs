//! The common atoms, restated as simple tests of one value.

use smallvec::{SmallVec, smallvec};

use super::subject::Subject;
use crate::decide::Atom;
use crate::expr::{Expr, Operator};
use crate::format::catalog::Matcher;
use crate::format::ids::MatcherId;
use crate::format::records::Pattern;
use crate::{Bundle, Value, normalize};

/// A longer list of texts is not copied into each group that tests it.
const MAX_TEXTS: usize = 256;
/// A longer list pattern is not worth a test for each item.
const MAX_ITEMS: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Shortcut {
    pub(super) subject: Subject,
    pub(super) test: Test,
    pub(super) is_negated: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    /// It is this name, or under it. This is never negated.
    Name(u32),
    /// It is one of these texts, which are in NFC and sorted.
    Texts(Vec<Box<str>>),
    /// In millionths, it is at least the one and at most the other.
    Range(i64, i64),
    Glob(MatcherId),
}

/// The kinds of [`Test`], cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Name,
    Range,
    Texts,
    Glob,
}

impl Test {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Test::Name(_) => Kind::Name,
            Test::Texts(_) => Kind::Texts,
            Test::Range(..) => Kind::Range,
            Test::Glob(_) => Kind::Glob,
        }
    }
}

pub(super) type Shortcuts = SmallVec<[Shortcut; 1]>;

impl Bundle {
    /// Tests that, on ordinary values, all pass exactly if the atom holds. There are none for an uncommon atom.
    pub(super) fn shortcuts(&self, atom: Atom) -> Shortcuts {
        let shortcut = match atom {
            Atom::Agent(role) => self.for_pattern(Subject::Roles, Pattern::Name(role)),
            Atom::Action(pattern) => self.for_pattern(Subject::Action, pattern),
            Atom::Argument { position, pattern: Pattern::List(list), .. }
                if self.items(list).len() <= MAX_ITEMS =>
            {
                let items = (0..).zip(self.items(list)).filter(|&(_, pattern)| pattern != Pattern::Any);
                let shortcuts =
                    items.map(|(item, pattern)| self.for_pattern(Subject::Item(position, item), pattern));
                return shortcuts.collect::<Option<Shortcuts>>().unwrap_or_default();
            }
            Atom::Argument { position, pattern, .. } => {
                self.for_pattern(Subject::Position(position), pattern)
            }
            Atom::Situation { pattern, .. } => self.for_pattern(Subject::situation(), pattern),
            Atom::Condition(index) => {
                self.catalog.conditions.get(index.index()).and_then(|test| self.for_condition(test))
            }
        };
        shortcut.map_or_else(Shortcuts::new, |shortcut| smallvec![shortcut])
    }

    fn for_pattern(&self, subject: Subject, pattern: Pattern) -> Option<Shortcut> {
        let test = match pattern {
            Pattern::Name(name) => Test::Name(name),
            Pattern::Glob(glob) => Test::Glob(glob),
            Pattern::Number(index) => {
                let number = self.catalog.numbers.get(index.index())?.to_millionths()?;
                Test::Range(number, number)
            }
            Pattern::Any | Pattern::List(_) => return None,
        };
        Some(Shortcut { subject, test, is_negated: false })
    }

    fn for_condition(&self, condition: &Expr) -> Option<Shortcut> {
        let (operator, left, right) = match condition.as_call()? {
            (Operator::Not, [inner]) => {
                let inner = self.for_condition(inner).filter(|inner| inner.test.kind() != Kind::Name)?;
                return Some(Shortcut { is_negated: !inner.is_negated, ..inner });
            }
            (operator, [left @ Expr::Constant(_), right]) => (mirrored(operator)?, right, left),
            (operator, [left, right]) => (operator, left, right),
            _ => return None,
        };
        let number = || self.constant(right)?.as_number()?.to_millionths();
        let test = match (operator, right) {
            (Operator::Equal | Operator::Unequal, _) => match number() {
                Some(number) => Test::Range(number, number),
                None => texts([self.constant(right)])?,
            },
            (Operator::Less, _) => Test::Range(i64::MIN, number()?.checked_sub(1)?),
            (Operator::AtMost, _) => Test::Range(i64::MIN, number()?),
            (Operator::Greater, _) => Test::Range(number()?.checked_add(1)?, i64::MAX),
            (Operator::AtLeast, _) => Test::Range(number()?, i64::MAX),
            (Operator::In, Expr::Call(Operator::List, items)) => {
                texts(items.iter().map(|item| self.constant(item)))?
            }
            (Operator::In, _) => texts(self.constant(right)?.as_list()?.iter().map(Some))?,
            (Operator::Under, Expr::Name(name)) => Test::Name(self.symbol(name).known()?),
            (Operator::Matches, &Expr::Matcher(index)) => match self.catalog.matchers.get(index.index())? {
                Matcher::Glob(..) => Test::Glob(index),
                Matcher::Regex(_) => return None,
            },
            _ => return None,
        };
        Some(Shortcut { subject: Subject::of(left)?, test, is_negated: operator == Operator::Unequal })
    }

    pub(crate) fn constant(&self, operand: &Expr) -> Option<&Value<'static>> {
        if let Expr::Constant(index) = operand { self.catalog.constants.get(index.index()) } else { None }
    }
}

/// The operator that says the same with its operands swapped.
fn mirrored(operator: Operator) -> Option<Operator> {
    match operator {
        Operator::Equal | Operator::Unequal => Some(operator),
        Operator::Less => Some(Operator::Greater),
        Operator::AtMost => Some(Operator::AtLeast),
        Operator::Greater => Some(Operator::Less),
        Operator::AtLeast => Some(Operator::AtMost),
        _ => None,
    }
}

/// The test for a list that holds only texts.
fn texts<'a>(
    values: impl IntoIterator<Item = Option<&'a Value<'static>>, IntoIter: ExactSizeIterator>,
) -> Option<Test> {
    let values = values.into_iter();
    if values.len() > MAX_TEXTS {
        return None;
    }
    let mut texts: Vec<Box<str>> =
        values.map(|value| Some(normalize(value?.as_text()?).into())).collect::<Option<_>>()?;
    texts.sort_unstable();
    Some(Test::Texts(texts))
}
