//! Conditions, in three-valued logic.

use std::borrow::Cow;

use ddic_engine::{Entry, Value};

use super::applies::{Found, Truth, all, any, not};
use super::compute::{compute, is_in_network};
use super::spelling::search;
use super::{Reference, Run, Spelling, Term};

fn made(value: Value<'static>) -> Found<'static> {
    Found::Given(Cow::Owned(value))
}

fn or_null(found: &Found) -> Value<'static> {
    found.value().cloned().unwrap_or(Value::Null)
}

pub(super) fn equal(left: &Value<'static>, right: &Value<'static>) -> Truth {
    match (left, right) {
        (Value::Text(_), Value::Text(_)) | (Value::Number(_), Value::Number(_)) => (left == right).into(),
        (Value::List(left), Value::List(right)) if left.len() != right.len() => Truth::No,
        (Value::List(left), Value::List(right)) => {
            all(left.iter().zip(right).map(|(left, right)| equal(left, right)))
        }
        (Value::Map(left), Value::Map(right)) if repeats_a_key(left) || repeats_a_key(right) => Truth::Doubt,
        (Value::Map(left), Value::Map(right)) => all(left.iter().chain(right).map(|(key, _)| {
            match (Found::by_key(left, key), Found::by_key(right, key)) {
                (Found::Absent, _) | (_, Found::Absent) => Truth::No,
                (left, right) => equal(&or_null(&left), &or_null(&right)),
            }
        })),
        _ => Truth::Doubt,
    }
}

fn repeats_a_key(entries: &[Entry<'static>]) -> bool {
    entries.iter().any(|(key, _)| matches!(Found::by_key(entries, key), Found::Unknown))
}

fn mentions(text: &str, term: &Value<'static>) -> Truth {
    term.as_text().map_or(Truth::Doubt, |term| text.to_uppercase().contains(&term.to_uppercase()).into())
}

fn item(found: Found, position: usize) -> Found {
    match (&found, found.value()) {
        (Found::Unknown, _) => Found::Unknown,
        (_, Some(Value::List(items))) => items.get(position).cloned().map_or(Found::TooShort, made),
        _ => Found::Absent,
    }
}

fn field<'a>(found: Found<'a>, key: &str) -> Found<'a> {
    match (&found, found.value()) {
        (Found::Unknown, _) => Found::Unknown,
        (_, Some(Value::Map(entries))) => match Found::by_key(entries, key) {
            Found::Given(value) => made(value.into_owned()),
            Found::Unknown => Found::Unknown,
            _ => Found::Absent,
        },
        _ => Found::Absent,
    }
}

impl Reference {
    pub(super) fn setting(&self, path: &str) -> Found<'_> {
        let mut keys = path.split('.');
        let section = Found::by_key(&self.settings, keys.next().unwrap_or_default());
        keys.fold(section, field)
    }
}

impl Run<'_, '_> {
    pub(super) fn test(&self, term: &Term) -> Truth {
        if let Term::Loop(head, first, lists, bodies) = term {
            let Some(turns) = self.turns(*first, lists, bodies) else { return Truth::Doubt };
            let tests = turns.iter().map(|(bodies, belongs)| (self.test(&bodies[0]), *belongs));
            return match head.as_str() {
                "some" => any(tests.map(|(test, belongs)| all([belongs, test]))),
                _ => all(tests.map(|(test, belongs)| any([not(belongs), test]))),
            };
        }
        let Term::Call(head, terms) = term else { return Truth::Doubt };
        match (head.as_str(), terms.as_slice(), self.expanded(term)) {
            (.., Some(body)) => self.test(&body),
            ("and", ..) => all(terms.iter().map(|term| self.test(term))),
            ("or", ..) => any(terms.iter().map(|term| self.test(term))),
            ("not", [term], _) => not(self.test(term)),
            ("called", [Term::Calls(query, operands)], _) => {
                self.calls(query, operands).map_or(Truth::Doubt, |calls| any(calls.iter().map(|call| call.1)))
            }
            _ => self
                .test_simplified(head, &terms.iter().map(|term| self.simplified(term)).collect::<Vec<_>>()),
        }
    }

    pub(super) fn test_simplified(&self, head: &str, terms: &[Term]) -> Truth {
        match (head, terms) {
            ("present", [term]) => match self.evaluate(term) {
                Found::Unknown => Truth::Doubt,
                found => found.value().is_some().into(),
            },
            ("matches", [text, Term::Glob(source)]) => match self.evaluate(text).value() {
                Some(Value::Text(given)) => self.glob_accepts_as(self.spelling_of(text), source, given),
                _ => Truth::Doubt,
            },
            (_, [one, other]) => match (self.evaluate(one).value(), self.evaluate(other).value()) {
                (Some(left), Some(right)) => self.relates(head, (one, left), (other, right)),
                _ => Truth::Doubt,
            },
            _ => Truth::Doubt,
        }
    }

    pub(super) fn spelling_of(&self, term: &Term) -> Spelling {
        let position = match term {
            Term::Call(head, terms) if head == "lower" => return self.spelling_of(&terms[0]),
            Term::Typed(spelling, _) => return *spelling,
            Term::Argument(path) if path.len() == 1 => Some(path[0]),
            Term::Call(head, terms) if head == "arg" => self
                .parameters
                .iter()
                .position(|parameter| terms[..] == [Term::Literal(parameter.name.clone().into())]),
            _ => None,
        };
        position.map_or(Spelling::Plain, |position| self.spelling(position))
    }

    fn same(&self, (one, left): (&Term, &Value<'static>), (other, right): (&Term, &Value<'static>)) -> Truth {
        let spelling = [one, other]
            .map(|term| self.spelling_of(term))
            .into_iter()
            .find(|&spelling| spelling != Spelling::Plain);
        match (spelling, left, right) {
            (Some(spelling), Value::Text(left), Value::Text(right)) if left != right => spelling
                .canonical(left)
                .zip(spelling.canonical(right))
                .map_or(Truth::Doubt, |(left, right)| (left == right).into()),
            _ => equal(left, right),
        }
    }

    fn relates(
        &self,
        test: &str,
        (one, left): (&Term, &Value<'static>),
        (other, right): (&Term, &Value<'static>),
    ) -> Truth {
        let spelling = self.spelling_of(one);
        match (test, left, right) {
            ("=", _, _) => self.same((one, left), (other, right)),
            ("!=", _, _) => not(self.same((one, left), (other, right))),
            ("<", Value::Number(left), Value::Number(right)) => (left < right).into(),
            ("<=", Value::Number(left), Value::Number(right)) => (left <= right).into(),
            (">", Value::Number(left), Value::Number(right)) => (left > right).into(),
            (">=", Value::Number(left), Value::Number(right)) => (left >= right).into(),
            ("in", _, Value::List(items)) => any(items.iter().enumerate().map(|(position, item)| {
                let source = match other {
                    Term::Call(head, terms) if head == "list" => &terms[position],
                    _ => one,
                };
                self.same((one, left), (source, item))
            })),
            ("under", Value::Text(lower), Value::Text(upper)) => {
                self.is_under(spelling, lower, upper).unwrap_or(Truth::Doubt)
            }
            ("under a value", Value::Text(lower), Value::Text(upper)) => {
                let kinds = self.vocabulary.strictly_under.uppers().chain([upper.as_ref()]);
                let by_hierarchy = kinds.map(|kind| {
                    let is_kind = self.stands_for(self.spelling_of(other), upper, [kind].into_iter());
                    all([is_kind, self.is_under(spelling, lower, kind)].map(|it| it.unwrap_or(Truth::Doubt)))
                });
                any(by_hierarchy.chain([self.same((one, left), (other, right))]))
            }
            ("matches", Value::Text(text), Value::Text(source)) => {
                search(spelling, text, |text| self.rules.regexes[source.as_ref()].is_match(text).into())
            }
            ("in-network", Value::Text(text), Value::Text(range)) => spelling
                .canonical(text)
                .and_then(|text| is_in_network(&text, range))
                .map_or(Truth::Doubt, Truth::from),
            ("mentions", Value::Text(text), Value::List(terms)) => {
                search(spelling, text, |text| any(terms.iter().map(|term| mentions(text, term))))
            }
            ("mentions", Value::Text(text), term) => search(spelling, text, |text| mentions(text, term)),
            _ => Truth::Doubt,
        }
    }

    /// The value of a term that is [simplified](Run::simplified).
    pub(super) fn evaluate<'a>(&'a self, term: &'a Term) -> Found<'a> {
        let (head, terms) = match term {
            Term::Literal(value) | Term::Typed(_, value) => return Found::Given(Cow::Borrowed(value)),
            Term::Agent => return made(self.request.agent.clone().into()),
            Term::Argument(path) => return path[1..].iter().copied().fold(self.argument(path[0]), item),
            Term::Absent => return Found::Absent,
            Term::Map(entries) => {
                let entries = entries.iter().map(|(key, term)| (key.clone(), or_null(&self.evaluate(term))));
                return made(Value::Map(entries.collect()));
            }
            Term::Glob(_) | Term::Variable(_) | Term::Loop(..) | Term::Calls(..) | Term::Unknown => {
                return Found::Unknown;
            }
            Term::Call(head, terms) => (head.as_str(), terms.as_slice()),
        };
        match (head, terms) {
            ("list", _) => {
                made(Value::List(terms.iter().map(|term| or_null(&self.evaluate(term))).collect()))
            }
            ("count", [list]) => match self.evaluate(list) {
                Found::Unknown => Found::Unknown,
                found => found
                    .value()
                    .and_then(Value::as_list)
                    .map_or(Found::Absent, |items| made((items.len() as u64).into())),
            },
            ("now", []) => self.request.time.map_or(Found::Unknown, |time| made(time.into())),
            ("session", []) => self.request.session.clone().map_or(Found::Unknown, |id| made(id.into())),
            ("lookup", [Term::Literal(Value::Text(table)), key]) => {
                let key = self.key(key);
                let mut records = self.request.records.iter();
                let record = records.find(|record| record.0 == *table && Some(&record.1) == key.as_ref());
                record.map_or(Found::Unknown, |(_, _, record)| Found::Given(Cow::Borrowed(record)))
            }
            ("arg", _) if self.request.mixes_arguments() => Found::Unknown,
            ("arg", [Term::Literal(Value::Text(name))]) if self.request.named.is_empty() => {
                let position = self.parameters.iter().position(|parameter| parameter.name == *name);
                position.map_or(Found::Absent, |position| self.argument(position))
            }
            ("arg", [Term::Literal(Value::Text(name))]) => Found::by_key(&self.request.named, name),
            ("context", [Term::Literal(Value::Text(key))]) => Found::by_key(&self.request.context, key),
            ("field", [map, Term::Literal(Value::Text(path))]) => {
                path.split('.').fold(self.evaluate(map), field)
            }
            ("setting", [Term::Literal(Value::Text(path))]) => self.rules.setting(path),
            _ => {
                let values: Option<Vec<Value<'static>>> =
                    terms.iter().map(|term| self.evaluate(term).value().cloned()).collect();
                values.and_then(|values| compute(head, &values)).map_or(Found::Unknown, made)
            }
        }
    }
}
