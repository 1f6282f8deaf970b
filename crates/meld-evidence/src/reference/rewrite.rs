//! Loops, definitions, `calls`, `if` and `at`, by rewriting terms. The engine keeps values in frames instead.
//!
//! A variable is replaced by the term that it stands for. So a path stays the argument that it is, and a list of terms
//! keeps what is absent apart from what is unknown.

use ddic_engine::Value;

use super::applies::{Found, Truth, all};
use super::{Run, Term};

/// Starts a list from `each` or `calls` that has a doubtful item. Each item is wrapped in `sure` or `maybe`. As a value it is unknown.
const EACH: &str = "list with doubtful items";

/// `term`, with `values` for the variables from `first` on. The values have no free variables.
fn substituted(term: &Term, first: usize, values: &[Term]) -> Term {
    let each =
        |terms: &[Term], values: &[Term]| terms.iter().map(|term| substituted(term, first, values)).collect();
    match term {
        Term::Variable(number) => {
            number.checked_sub(first).and_then(|place| values.get(place)).unwrap_or(term).clone()
        }
        Term::Call(head, terms) => Term::Call(head.clone(), each(terms, values)),
        Term::Calls(query, operands) => Term::Calls(query.clone(), each(operands, values)),
        Term::Loop(head, own, lists, bodies) => {
            Term::Loop(head.clone(), *own, each(lists, values), each(bodies, values))
        }
        _ => term.clone(),
    }
}

/// A list of these items, of which none surely does not belong.
fn list_of(items: Vec<(Term, Truth)>) -> Term {
    if items.iter().all(|(_, belongs)| *belongs == Truth::Yes) {
        return Term::Call("list".into(), items.into_iter().map(|(item, _)| item).collect());
    }
    let marked = |(item, belongs): (Term, Truth)| {
        Term::Call(if belongs == Truth::Yes { "sure" } else { "maybe" }.into(), vec![item])
    };
    Term::Call(EACH.into(), items.into_iter().map(marked).collect())
}

/// `field` of a simplified term, by one key.
fn entry(map: Term, key: &str) -> Term {
    let Term::Map(entries) = map else {
        return Term::Call("field".into(), vec![map, Term::Literal(key.to_owned().into())]);
    };
    let mut found = entries.into_iter().filter(|(name, _)| name == key);
    match (found.next(), found.next()) {
        (None, _) => Term::Absent,
        (Some((_, term)), None) => term,
        (Some(_), Some(_)) => Term::Unknown,
    }
}

impl Run<'_, '_> {
    /// The body of the definition that `term` uses, if it uses one.
    pub(super) fn expanded(&self, term: &Term) -> Option<Term> {
        let Term::Call(head, arguments) = term else { return None };
        let body = self.rules.definitions.get(head)?;
        Some(substituted(
            body,
            0,
            &arguments.iter().map(|argument| self.simplified(argument)).collect::<Vec<_>>(),
        ))
    }

    /// The same value, with no loop, definition, `calls`, `if` or `at` left in it.
    pub(super) fn simplified(&self, term: &Term) -> Term {
        if let Some(body) = self.expanded(term) {
            return self.simplified(&body);
        }
        match term {
            Term::Loop(_, first, lists, bodies) => self.each(*first, lists, bodies).unwrap_or(Term::Unknown),
            Term::Calls(query, operands) => self.calls(query, operands).map_or(Term::Unknown, |calls| {
                list_of(calls.into_iter().map(|(call, belongs)| (self.as_map(call), belongs)).collect())
            }),
            Term::Call(head, terms) if head == "field" => match &terms[1] {
                Term::Literal(Value::Text(path)) => path.split('.').fold(self.simplified(&terms[0]), entry),
                _ => Term::Unknown,
            },
            Term::Call(head, terms) if head == "if" => match self.test(&terms[0]) {
                Truth::Yes => self.simplified(&terms[1]),
                Truth::No => self.simplified(&terms[2]),
                Truth::Doubt => Term::Unknown,
            },
            Term::Call(head, terms) => {
                let terms = terms.iter().map(|term| self.simplified(term));
                match head.as_str() {
                    "at" => terms.reduce(|whole, key| self.at(&whole, &key)).unwrap_or(Term::Unknown),
                    _ => Term::Call(head.clone(), terms.collect()),
                }
            }
            _ => term.clone(),
        }
    }

    fn each(&self, first: usize, lists: &[Term], bodies: &[Term]) -> Option<Term> {
        let mut items: Vec<(Term, Truth)> = Vec::new();
        for (bodies, belongs) in self.turns(first, lists, bodies)? {
            let belongs = all(bodies[1..].iter().map(|filter| self.test(filter)).chain([belongs]));
            let value = self.simplified(&bodies[0]);
            let is_value = self.items(&value).is_some() || self.evaluate(&value).value().is_some();
            if belongs != Truth::No {
                items.push((if is_value { value } else { Term::Unknown }, belongs));
            }
        }
        Some(list_of(items))
    }

    /// The items of a simplified term that is a list, each with whether it belongs.
    fn items(&self, list: &Term) -> Option<Vec<(Term, Truth)>> {
        match list {
            Term::Call(head, terms) if head == "list" => {
                Some(terms.iter().map(|term| (term.clone(), Truth::Yes)).collect())
            }
            Term::Call(head, terms) if head == EACH => {
                let unmarked = |term: &Term| {
                    let Term::Call(mark, item) = term else { return None };
                    Some((item[0].clone(), if mark == "sure" { Truth::Yes } else { Truth::Doubt }))
                };
                terms.iter().map(unmarked).collect()
            }
            _ => Some(
                self.evaluate(list)
                    .value()?
                    .as_list()?
                    .iter()
                    .map(|item| (Term::Literal(item.clone()), Truth::Yes))
                    .collect(),
            ),
        }
    }

    /// The bodies for each turn of a loop, with whether its items belong. `None` if the lists cannot be walked.
    pub(super) fn turns(
        &self,
        first: usize,
        lists: &[Term],
        bodies: &[Term],
    ) -> Option<Vec<(Vec<Term>, Truth)>> {
        let lists: Vec<Vec<(Term, Truth)>> =
            lists.iter().map(|list| self.items(&self.simplified(list))).collect::<Option<_>>()?;
        let is_in_step = |list: &Vec<(Term, Truth)>| {
            list.len() == lists[0].len() && list.iter().all(|item| item.1 == Truth::Yes)
        };
        if lists.len() > 1 && !lists.iter().all(is_in_step) {
            return None;
        }
        let turn = |place: usize| {
            let values: Vec<Term> = lists.iter().map(|list| list[place].0.clone()).collect();
            (bodies.iter().map(|body| substituted(body, first, &values)).collect(), lists[0][place].1)
        };
        Some((0..lists[0].len()).map(turn).collect())
    }

    fn at(&self, whole: &Term, key: &Term) -> Term {
        let key = self.evaluate(key);
        if let (Term::Map(_), Some(Value::Text(key))) = (whole, key.value()) {
            return entry(whole.clone(), key);
        }
        let found = self.evaluate(whole);
        match (self.items(whole), found.value(), key.value()) {
            (Some(mut items), _, Some(Value::Number(index))) => {
                let Some(mut index) = index.to_i64() else { return Term::Unknown };
                if index < 0 {
                    items.reverse();
                    index = -1 - index;
                }
                for (place, (item, belongs)) in (0..).zip(items) {
                    if belongs == Truth::Doubt || place == index {
                        return if belongs == Truth::Doubt { Term::Unknown } else { item };
                    }
                }
                Term::Absent
            }
            (None, Some(Value::Map(entries)), Some(Value::Text(key))) => match Found::by_key(entries, key) {
                Found::Given(value) => Term::Literal(value.into_owned()),
                Found::Unknown => Term::Unknown,
                _ => Term::Absent,
            },
            (Some(_), ..) | (_, Some(Value::Map(_)), _) => Term::Unknown,
            _ if matches!(found, Found::Unknown) => Term::Unknown,
            _ => Term::Absent,
        }
    }
}
