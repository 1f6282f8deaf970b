//! Whether one norm applies to a request.

use super::fault::{Place, Problem};
use super::{Given, Scene};
use crate::format::condition::Operand;
use crate::format::records::{Conjunct, Details, NormRecord, Pattern};
use crate::{Modality, TextType, Value};

/// The context key against which situations are tested.
pub(crate) const SITUATION_KEY: &str = "ddic_context";

/// A test's answer. `and` is the minimum and `or` the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    Doubt,
    Yes,
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl Truth {
    #[inline]
    pub(crate) fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Doubt => Truth::Doubt,
            Truth::Yes => Truth::No,
        }
    }

    #[inline]
    pub(crate) fn and(self, next: impl FnOnce() -> Truth) -> Truth {
        if self == Truth::No { self } else { self.min(next()) }
    }

    #[inline]
    pub(crate) fn all(truths: impl Iterator<Item = Truth>) -> Truth {
        let mut all = Truth::Yes;
        for truth in truths {
            all = all.min(truth);
            if all == Truth::No {
                break;
            }
        }
        all
    }

    #[inline]
    pub(crate) fn any(truths: impl Iterator<Item = Truth>) -> Truth {
        Truth::all(truths.map(Truth::not)).not()
    }
}

impl<'a> Scene<'a> {
    #[inline(always)]
    pub(crate) fn applies(&self, norm: &NormRecord) -> Truth {
        if let Pattern::Name(role) = Pattern::from_word(norm.agent)
            && !self.is_under(self.agent, role)
            && !self.roles.iter().any(|&extra| self.is_under(extra, role))
        {
            return Truth::No;
        }
        let is_ban = norm.modality() == Modality::Forbidden;
        self.accepts(Pattern::from_word(norm.action), || Given::Text(self.action), Place::Action, is_ban)
            .and(|| {
                self.accepts(Pattern::from_word(norm.first), || self.argument(0), Place::Argument(0), is_ban)
            })
            .and(
                || {
                    if norm.rest | norm.details == 0 {
                        Truth::Yes
                    } else {
                        self.applies_further(norm, is_ban)
                    }
                },
            )
    }

    /// Tests the later arguments, the situation and the conditions.
    #[inline(never)]
    fn applies_further(&self, norm: &NormRecord, is_ban: bool) -> Truth {
        let arguments = self.bundle.items(norm.rest).zip(1..).map(|(pattern, position)| {
            self.accepts(pattern, || self.argument(position), Place::Argument(position), is_ban)
        });
        let details: Details = self.bundle.image.get(norm.details);
        let situation = Pattern::from_word(details.situation);
        let conditions = self.bundle.image.run(details.conjuncts_start, details.conjuncts_length).map(
            |conjunct: Conjunct| {
                self.bundle
                    .catalog
                    .tests
                    .get(conjunct.test as usize)
                    .map_or(Truth::Doubt, |test| self.test(test))
            },
        );
        Truth::all(arguments)
            .and(|| {
                self.accepts(situation, || self.context(SITUATION_KEY), Place::Context(SITUATION_KEY), is_ban)
            })
            .and(|| Truth::all(conditions))
    }

    #[inline(always)]
    fn accepts(
        &self,
        pattern: Pattern,
        given: impl FnOnce() -> Given<'a>,
        place: Place<'_>,
        is_ban: bool,
    ) -> Truth {
        if pattern == Pattern::Any {
            return Truth::Yes;
        }
        match (pattern, given()) {
            (Pattern::Name(name), Given::Text(term)) if self.text_type(place) == TextType::Plain => {
                self.is_under(term, name).into()
            }
            (_, given) => self.accepts_otherwise(pattern, given, place, is_ban),
        }
    }

    #[inline(never)]
    fn accepts_otherwise(&self, pattern: Pattern, given: Given<'a>, place: Place<'_>, is_ban: bool) -> Truth {
        match (pattern, given) {
            (Pattern::Name(name), Given::Text(term) | Given::Stranger(term)) => {
                let text_type = self.text_type(place);
                match (
                    self.bundle.any_alias(text_type, term, |alias| self.is_under(alias, name)),
                    given,
                    place,
                ) {
                    (Some(Truth::Yes), ..) => Truth::Yes,
                    (Some(Truth::Doubt), ..) => self.doubt(place, Problem::Spelling),
                    _ if !is_ban => Truth::No,
                    (None, ..) => self.doubt(place, Problem::Unresolved(text_type)),
                    (_, Given::Stranger(_), Place::Argument(position)) => {
                        self.doubt(place, Problem::Stranger { text: term.text, position })
                    }
                    _ => Truth::No,
                }
            }
            (Pattern::Glob(glob), Given::Text(term) | Given::Stranger(term)) => {
                let matches = self.bundle.run_glob(self.text_type(place), glob, term.text);
                matches.map_or_else(|problem| self.doubt(place, problem), Truth::from)
            }
            (Pattern::Number(index), Given::Other(Value::Number(number))) => {
                (self.bundle.catalog.numbers.get(index as usize) == Some(number)).into()
            }
            (Pattern::List(list), Given::Other(Value::List(_))) => {
                Truth::all(self.bundle.items(list).enumerate().map(|(position, item)| {
                    self.accepts(item, || self.item(given, position), Place::Item(&place, position), is_ban)
                }))
            }
            (_, Given::PastEnd) if !is_ban => Truth::No,
            (Pattern::Number(_), _) => self.doubt(place, Problem::of(given, "a number")),
            (Pattern::List(_), _) => self.doubt(place, Problem::of(given, "a list")),
            _ => self.doubt(place, Problem::of(given, "text")),
        }
    }

    /// How the value at a place is spelt. Only a whole argument has a type.
    #[inline]
    pub(super) fn text_type(&self, place: Place<'_>) -> TextType {
        match place {
            Place::Argument(position) => self.signature.text_type(position),
            Place::Operand(Operand::Position(position, items)) if items.is_empty() => {
                self.signature.text_type(*position as usize)
            }
            Place::Operand(Operand::Argument(name)) => {
                let parameter = self.signature.parameters.iter().find(|parameter| parameter.name == *name);
                parameter.map_or(TextType::Plain, |parameter| parameter.text_type)
            }
            _ => TextType::Plain,
        }
    }
}
