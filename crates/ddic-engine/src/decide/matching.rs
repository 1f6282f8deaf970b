//! Whether one norm applies to a request. This is the definition, which the index must agree with.

use super::context::NoValue;
use super::fault::{Place, Problem};
use super::{EvalContext, Given, Truth};
use crate::expr::Expr;
use crate::format::ids::{ConditionId, MatcherId};
use crate::format::records::{Conjunct, Details, NormRecord, Pattern};
use crate::names::Symbol;
use crate::{Bundle, Modality, TextType, Value};

/// The context key against which situations are tested.
pub(crate) const SITUATION_KEY: &str = "ddic_context";

/// One thing that a norm asks of a request. A norm applies if all its atoms hold.
///
/// A pattern knows whether it is a prohibition's, since a value that fits no parameter leaves a prohibition
/// in doubt where it rules an allowance out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Atom {
    /// The agent, or one of its extra roles, is under this name.
    Agent(u32),
    Action(Pattern),
    Argument {
        position: u32,
        pattern: Pattern,
        is_ban: bool,
    },
    Situation {
        pattern: Pattern,
        is_ban: bool,
    },
    /// One of the catalog's conditions holds.
    Condition(ConditionId),
}

impl Bundle {
    pub(crate) fn atoms_of(&self, norm: &NormRecord) -> impl Iterator<Item = Atom> {
        let is_ban = norm.modality() == Modality::Forbidden;
        let details: Details = self.image.get(norm.details);
        let agent = if let Pattern::Name(role) = Pattern::from_word(norm.agent) {
            Some(Atom::Agent(role))
        } else {
            None
        };
        let arguments = (0..).zip(self.argument_patterns(norm));
        let conjuncts = self.image.run::<Conjunct>(details.conjuncts_start, details.conjuncts_length);
        agent
            .into_iter()
            .chain([Atom::Action(Pattern::from_word(norm.action))])
            .chain(arguments.map(move |(position, pattern)| Atom::Argument { position, pattern, is_ban }))
            .chain([Atom::Situation { pattern: Pattern::from_word(details.situation), is_ban }])
            .chain(conjuncts.map(|conjunct| Atom::Condition(ConditionId(conjunct.condition))))
            .filter(|atom| atom.pattern() != Some(Pattern::Any))
    }

    /// The conditions of a norm or a check.
    pub(crate) fn conditions_of(&self, norm: &NormRecord) -> impl Iterator<Item = &Expr> {
        self.atoms_of(norm).filter_map(|atom| match atom {
            Atom::Condition(index) => self.catalog.conditions.get(index.index()),
            _ => None,
        })
    }
}

impl Atom {
    pub(crate) fn pattern(self) -> Option<Pattern> {
        match self {
            Atom::Action(pattern) | Atom::Argument { pattern, .. } | Atom::Situation { pattern, .. } => {
                Some(pattern)
            }
            Atom::Agent(_) | Atom::Condition(_) => None,
        }
    }
}

impl<'a> EvalContext<'a> {
    pub(crate) fn applies(&self, norm: &NormRecord) -> Truth {
        Truth::all(self.bundle.atoms_of(norm).map(|atom| self.holds(atom)))
    }

    pub(crate) fn holds(&self, atom: Atom) -> Truth {
        match atom {
            Atom::Agent(role) => self.agent_and_roles().any(|holder| self.is_under(holder, role)).into(),
            Atom::Action(Pattern::Name(name)) => self.is_under(self.action, name).into(),
            Atom::Action(Pattern::Glob(glob)) => self.fits_glob(glob, self.request.action, Place::Action),
            Atom::Action(_) => Truth::Doubt,
            Atom::Argument { position, pattern, is_ban } => {
                let position = position as usize;
                self.accepts(pattern, self.argument(position), Place::Argument(position), is_ban)
            }
            Atom::Situation { pattern, is_ban } => {
                self.accepts(pattern, self.context(SITUATION_KEY), Place::Context(SITUATION_KEY), is_ban)
            }
            Atom::Condition(index) => {
                self.bundle.catalog.conditions.get(index.index()).map_or(Truth::Doubt, |test| self.test(test))
            }
        }
    }

    pub(crate) fn accepts(
        &self,
        pattern: Pattern,
        given: Given<'a>,
        place: Place<'_>,
        is_ban: bool,
    ) -> Truth {
        match (pattern, given) {
            (Pattern::Any, _) => Truth::Yes,
            (Pattern::Name(name), Ok(Value::Text(text))) => self.fits_name(name, text, place, is_ban),
            (Pattern::Glob(glob), Ok(Value::Text(text))) => self.fits_glob(glob, text, place),
            (Pattern::Number(index), Ok(Value::Number(number))) => {
                (self.bundle.catalog.numbers.get(index.index()) == Some(number)).into()
            }
            (Pattern::List(list), Ok(Value::List(_))) => {
                Truth::all(self.bundle.items(list).enumerate().map(|(position, item)| {
                    self.accepts(item, Self::item(given, position), Place::Item(&place, position), is_ban)
                }))
            }
            (_, Err(NoValue::PastEnd)) if !is_ban => Truth::No,
            (Pattern::Number(_), _) => self.doubt(place, Problem::of(given, "a number")),
            (Pattern::List(_), _) => self.doubt(place, Problem::of(given, "a list")),
            _ => self.doubt(place, Problem::of(given, "text")),
        }
    }

    fn fits_name(&self, name: u32, text: &str, place: Place<'_>, is_ban: bool) -> Truth {
        let text_type = self.text_type(place);
        match (self.bundle.any_alias(text_type, text, |alias| self.is_under(alias, name)), place) {
            (Some(Truth::Yes), _) => Truth::Yes,
            (Some(Truth::Doubt), _) => self.doubt(place, Problem::Spelling),
            _ if !is_ban => Truth::No,
            (None, _) => self.doubt(place, Problem::Unresolved(text_type)),
            (_, Place::Argument(position)) if self.is_outside_type(text, position) => {
                self.doubt(place, Problem::OutsideType { text, position })
            }
            _ => Truth::No,
        }
    }

    fn fits_glob(&self, glob: MatcherId, text: &'a str, place: Place<'_>) -> Truth {
        let matches = self.bundle.run_glob(self.text_type(place), glob, &self.texts.normalized(text));
        matches.map_or_else(|problem| self.doubt(place, problem), Truth::from)
    }

    /// Whether a text is not strictly under its parameter's type, though that type has names under it.
    fn is_outside_type(&self, text: &str, position: usize) -> bool {
        let Some(parameter) = self.signature.parameters.get(position) else { return false };
        let Some(kind) = parameter.kind else { return false };
        let is_member = |alias: Symbol| alias.name != kind && self.is_under(alias, kind);
        self.bundle.any_alias(parameter.text_type, text, is_member) != Some(Truth::Yes)
    }

    /// How the value at a place is spelt. Only a whole argument has a type.
    #[inline]
    pub(super) fn text_type(&self, place: Place<'_>) -> TextType {
        match place {
            Place::Argument(position) => self.signature.text_type(position),
            Place::Operand(Expr::Position(position, items)) if items.is_empty() => {
                self.signature.text_type(*position as usize)
            }
            Place::Operand(Expr::Argument(name)) => self.signature.text_type_of(name),
            _ => TextType::Plain,
        }
    }
}
