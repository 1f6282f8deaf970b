//! Which norms apply to a request.

use std::borrow::Cow;

use ddic_engine::{Entry, Value};

use super::{Norm, Pattern, Run, Source, Spelling};

/// In this order, `and` is the minimum and `or` the maximum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    No,
    Doubt,
    Yes,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

pub(super) fn all(tests: impl IntoIterator<Item = Truth>) -> Truth {
    let least = |least: Truth, test: Truth| (test != Truth::No).then(|| least.min(test));
    tests.into_iter().try_fold(Truth::Yes, least).unwrap_or(Truth::No)
}

pub(super) fn any(tests: impl IntoIterator<Item = Truth>) -> Truth {
    not(all(tests.into_iter().map(not)))
}

pub(super) fn not(truth: Truth) -> Truth {
    if truth == Truth::Doubt { truth } else { (truth == Truth::No).into() }
}

/// What a request holds in some place.
pub(super) enum Found<'a> {
    Given(Cow<'a, Value<'static>>),
    Absent,
    /// Absent, since the list ends before this position.
    TooShort,
    /// There is no telling whether it was given, or what it is.
    Unknown,
}

impl<'a> Found<'a> {
    /// The value, unless it is absent, unknown or null.
    pub(super) fn value(&self) -> Option<&Value<'static>> {
        match self {
            Found::Given(value) if **value != Value::Null => Some(value),
            _ => None,
        }
    }

    pub(super) fn by_key(entries: &'a [Entry<'static>], wanted: &str) -> Found<'a> {
        let mut found = entries.iter().filter(|(key, _)| key == wanted);
        match (found.next(), found.next()) {
            (None, _) => Found::Absent,
            (Some((_, value)), None) => Found::Given(Cow::Borrowed(value)),
            (Some(_), Some(_)) => Found::Unknown,
        }
    }

    pub(super) fn by_position(items: &'a [Value<'static>], position: usize) -> Found<'a> {
        items.get(position).map_or(Found::TooShort, |item| Found::Given(Cow::Borrowed(item)))
    }
}

impl<'request> Run<'_, 'request> {
    pub(super) fn applies(&self, norm: &Norm) -> Truth {
        let mut roles = std::iter::once(&self.request.agent).chain(&self.request.roles);
        let agent = roles.any(|role| self.accepts_text(&norm.agent, role) == Truth::Yes);
        let action = self.accepts_text(&norm.action, &self.request.action);
        if !agent || action == Truth::No {
            return Truth::No;
        }
        let situation = match &norm.source {
            Source::Testimony { situation, .. } if situation != "Top" => {
                let found = Found::by_key(&self.request.context, "ddic_context");
                let given = found.value().and_then(Value::as_text);
                given.map_or(Truth::Doubt, |given| self.vocabulary.under(given, situation).into())
            }
            _ => Truth::Yes,
        };
        let arguments = (0..).zip(&norm.arguments);
        let arguments =
            arguments.map(|(position, pattern)| self.accepts_argument(pattern, position, norm.forbids()));
        let conditions = norm.conjuncts.iter().map(|conjunct| self.test(conjunct));
        all([action, situation].into_iter().chain(arguments).chain(conditions))
    }

    pub(super) fn lacks_required_context(&self) -> bool {
        self.vocabulary.required_context.iter().any(|(action, key)| {
            self.vocabulary.under(&self.request.action, action)
                && Found::by_key(&self.request.context, key).value().is_none()
        })
    }

    pub(super) fn argument(&self, position: usize) -> Found<'request> {
        match (self.request.named.is_empty(), self.parameters.get(position)) {
            _ if self.request.mixes_arguments() => Found::Unknown,
            (true, Some(_)) if position >= self.request.arguments.len() => Found::Absent,
            (true, _) => Found::by_position(&self.request.arguments, position),
            (false, Some(parameter)) => Found::by_key(&self.request.named, &parameter.name),
            (false, None) => Found::Unknown,
        }
    }

    pub(super) fn accepts_argument(&self, pattern: &Pattern, position: usize, forbids: bool) -> Truth {
        let (found, spelling) = (self.argument(position), self.spelling(position));
        let accepted = match (pattern, found.value()) {
            (Pattern::Glob(source), Some(Value::Text(text))) => self.glob_accepts_as(spelling, source, text),
            (Pattern::Literal(Value::Text(name)), Some(Value::Text(text))) => {
                self.is_under(spelling, text, name).unwrap_or(if forbids { Truth::Doubt } else { Truth::No })
            }
            _ => self.accepts(pattern, &found, forbids),
        };
        // An unknown member of a type might be the very one that is banned.
        if let (Pattern::Literal(Value::Text(_)), Some(Value::Text(text))) = (pattern, found.value())
            && let Some(parameter) = self.parameters.get(position)
            && forbids
            && self.stands_for(spelling, text, self.vocabulary.strictly_under.below(&parameter.type_name))
                != Some(Truth::Yes)
            && self.vocabulary.strictly_under.below(&parameter.type_name).next().is_some()
        {
            return accepted.max(Truth::Doubt);
        }
        accepted
    }

    fn accepts(&self, pattern: &Pattern, found: &Found, forbids: bool) -> Truth {
        match (pattern, found.value()) {
            (Pattern::Variable, _) => Truth::Yes,
            (_, None) if matches!(found, Found::TooShort) && !forbids => Truth::No,
            (_, Some(Value::Text(text))) => self.accepts_text(pattern, text),
            (Pattern::Literal(Value::Number(wanted)), Some(Value::Number(given))) => (wanted == given).into(),
            (Pattern::List(patterns), Some(Value::List(items))) => {
                all((0..).zip(patterns).map(|(position, pattern)| {
                    self.accepts(pattern, &Found::by_position(items, position), forbids)
                }))
            }
            _ => Truth::Doubt,
        }
    }

    pub(super) fn accepts_text(&self, pattern: &Pattern, text: &str) -> Truth {
        match pattern {
            Pattern::Variable => Truth::Yes,
            Pattern::Literal(Value::Text(name)) => self.vocabulary.under(text, name).into(),
            Pattern::Glob(source) => self.glob_accepts(source, text),
            Pattern::Literal(_) | Pattern::List(_) => Truth::Doubt,
        }
    }

    pub(super) fn glob_accepts(&self, source: &str, text: &str) -> Truth {
        self.rules.globs[&(source.to_owned(), Spelling::Plain)].judge(text)
    }
}
