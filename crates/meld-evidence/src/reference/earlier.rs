//! Earlier calls. Each question goes through the whole history, and `:since` through all of it again for each call.

use ddic_engine::{EarlierCall, Known, Status, Value};

use super::applies::{Found, Truth, all, any, not};
use super::{Pattern, Run, Term, normal_entries, normal_text, normal_value};
use crate::RequestParts;

/// A `calls` form. Its values are the operands beside it, which it names by their numbers.
#[derive(PartialEq)]
pub(super) struct Query {
    pub(super) calls: Selector,
    pub(super) since: Option<Selector>,
    pub(super) within: Option<usize>,
}

#[derive(PartialEq)]
pub(super) struct Selector {
    pub(super) action: Pattern,
    pub(super) arguments: Vec<Pattern>,
    /// A place in the earlier call, and the operand that it must equal.
    pub(super) compared: Vec<(Term, usize)>,
    pub(super) statuses: Option<Vec<Status>>,
}

/// An earlier call, in NFC. Its arguments and its result are each known whole, or not at all.
pub(super) struct Earlier {
    request: RequestParts,
    result: Term,
    status: Status,
    /// Calls before this position may have begun while it ran.
    end: usize,
}

impl From<&EarlierCall> for Earlier {
    fn from(call: &EarlierCall) -> Earlier {
        let (arguments, named) = match &call.arguments {
            Known::Whole(Value::List(items)) => (items.iter().map(normal_value).collect(), Vec::new()),
            Known::Whole(Value::Map(entries)) => (Vec::new(), normal_entries(entries)),
            // Of a request that mixes the two ways, no argument is known.
            _ => (vec![Value::Null], vec![("".into(), Value::Null)]),
        };
        let (agent, action) = (normal_text(&call.agent), normal_text(&call.action));
        Earlier {
            request: RequestParts {
                agent,
                action,
                arguments,
                named,
                time: call.time,
                ..RequestParts::default()
            },
            result: match &call.result {
                Known::Whole(value) => Term::Literal(normal_value(value)),
                _ => Term::Unknown,
            },
            status: call.status,
            end: call.end as usize,
        }
    }
}

impl<'rules, 'request> Run<'rules, 'request> {
    /// The calls that may be items, each with whether it is one. `None` without a history.
    pub(super) fn calls(&self, query: &Query, operands: &[Term]) -> Option<Vec<(&'request Earlier, Truth)>> {
        let history = self.history?;
        let operands: Vec<Term> = operands.iter().map(|term| self.settled(&self.simplified(term))).collect();
        let resets: Vec<Truth> = match &query.since {
            Some(since) => history.iter().map(|call| self.selects(since, &operands, call)).collect(),
            None => Vec::new(),
        };
        let belongs = |position: usize, call: &Earlier| {
            let is_reset = any(resets.iter().enumerate().map(|(other, &matches)| {
                let was_running = other < position && position < history[other].end;
                all([matches, if was_running { Truth::Doubt } else { (other > position).into() }])
            }));
            let is_recent = query.within.map_or(Truth::Yes, |seconds| {
                let age = self.request.time.zip(call.request.time).map(|(now, then)| now - then);
                let age = age.map_or(Term::Unknown, |age| Term::Literal(age.into()));
                self.test_simplified("<=", &[age, operands[seconds].clone()])
            });
            all([self.selects(&query.calls, &operands, call), is_recent, not(is_reset)])
        };
        let calls = history.iter().enumerate().map(|(position, call)| (call, belongs(position, call)));
        Some(calls.filter(|(_, belongs)| *belongs != Truth::No).collect())
    }

    fn selects(&self, selector: &Selector, operands: &[Term], call: &'request Earlier) -> Truth {
        let status = match (&selector.statuses, call.status) {
            (Some(listed), status) => listed.contains(&status).into(),
            (None, Status::Unknown) => Truth::Doubt,
            (None, status) => (status == Status::Ok).into(),
        };
        let action = self.accepts_text(&selector.action, &call.request.action);
        if all([status, action]) == Truth::No {
            return Truth::No;
        }
        let then = self.of(call);
        let patterns = (0..).zip(&selector.arguments);
        let patterns = patterns.map(|(position, pattern)| then.accepts_argument(pattern, position, true));
        let equalities = (selector.compared.iter()).map(|(place, operand)| {
            self.test_simplified("=", &[then.settled(place), operands[*operand].clone()])
        });
        all([status, action].into_iter().chain(patterns).chain(equalities))
    }

    /// The call as an item of `calls`.
    pub(super) fn as_map(&self, call: &'request Earlier) -> Term {
        let (then, request) = (self.of(call), &call.request);
        let names = || then.parameters.iter().map(|parameter| &parameter.name);
        let typed =
            |(position, value): (usize, &Value<'static>)| Term::Typed(then.spelling(position), value.clone());
        let positional = request.arguments.iter().enumerate().map(typed);
        let arguments = if request.mixes_arguments() {
            Term::Unknown
        } else if request.arguments.len() > then.parameters.len() {
            // The items of a list have no type.
            Term::Literal(Value::List(request.arguments.clone()))
        } else {
            let named = request.named.iter().map(|(key, value)| {
                (key.clone(), typed((names().position(|name| name == key).unwrap_or(usize::MAX), value)))
            });
            Term::Map(names().map(|name| name.clone().into()).zip(positional).chain(named).collect())
        };
        Term::Map(vec![
            ("agent".into(), Term::Literal(request.agent.clone().into())),
            ("action".into(), Term::Literal(request.action.clone().into())),
            ("args".into(), arguments),
            ("result".into(), call.result.clone()),
            ("status".into(), Term::Literal(call.status.as_str().into())),
            ("time".into(), request.time.map_or(Term::Unknown, |time| Term::Literal(time.into()))),
        ])
    }

    /// This run, as if an earlier call were its request.
    fn of(&self, call: &'request Earlier) -> Run<'rules, 'request> {
        Run { request: &call.request, parameters: self.vocabulary.parameters(&call.request.action), ..*self }
    }

    /// What a simplified term comes to, which means the same in any run.
    fn settled(&self, term: &Term) -> Term {
        match self.evaluate(term) {
            Found::Given(value) => Term::Typed(self.spelling_of(term), value.into_owned()),
            Found::Absent | Found::TooShort => Term::Absent,
            Found::Unknown => Term::Unknown,
        }
    }
}
