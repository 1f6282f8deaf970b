//! A request with its texts looked up, as one vocabulary sees it.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::Truth;
use super::fault::{Fault, Place, Problem};
use crate::format::catalog::Signature;
use crate::names::Term;
use crate::text::is_spelling_of;
use crate::{Bundle, Entry, Name, Request, Value};

/// So many arguments are looked up once for all norms. Later ones are looked up on use.
const RESOLVED_ARGUMENTS: usize = 4;

static NO_SIGNATURE: Signature =
    Signature { declared_by: None, parameters: Vec::new(), required: Vec::new() };

/// What a request has at one position.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Given<'a> {
    Text(Term<'a>),
    /// A text that is not strictly under its parameter's type, though that type has names under it.
    Stranger(Term<'a>),
    /// Null, a number, a list or a map.
    Other(&'a Value<'a>),
    /// Nothing, where a value is due.
    Absent,
    /// Nothing, as a list ends sooner.
    PastEnd,
    /// There is no telling which value is meant.
    Ambiguous,
}

#[derive(Clone, Copy)]
enum Arguments<'a> {
    Positional(&'a [Value<'a>]),
    Named(&'a [Entry<'a>]),
    Names(&'a [Name<'a>]),
}

pub(crate) struct Scene<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) vocabulary: u32,
    pub(crate) agent: Term<'a>,
    pub(crate) roles: SmallVec<[Term<'a>; 4]>,
    pub(crate) action: Term<'a>,
    pub(crate) signature: &'a Signature,
    arguments: Arguments<'a>,
    resolved: [Given<'a>; RESOLVED_ARGUMENTS],
    resolved_count: usize,
    context: &'a [Entry<'a>],
    /// Whether a missing `requiredContext` key settles the verdict.
    pub(crate) demands_context: bool,
    /// Collects the causes of doubt, when an explanation is wanted.
    pub(crate) faults: Option<&'a RefCell<Vec<Fault>>>,
}

/// The value under a key, which is in NFC.
pub(crate) fn look_up<'a>(entries: &'a [Entry<'a>], key: &str) -> Result<&'a Value<'a>, Given<'a>> {
    let mut found = entries.iter().filter(|(name, _)| is_spelling_of(name, key));
    match (found.next(), found.next()) {
        (Some((_, value)), None) => Ok(value),
        (None, _) => Err(Given::Absent),
        _ => Err(Given::Ambiguous),
    }
}

impl<'a> Scene<'a> {
    #[inline(always)]
    fn new(bundle: &'a Bundle, agent: Term<'a>, action: Term<'a>, arguments: Arguments<'a>) -> Scene<'a> {
        Scene {
            bundle,
            vocabulary: 0,
            agent,
            roles: SmallVec::new(),
            action,
            signature: &NO_SIGNATURE,
            arguments,
            resolved: [Given::Absent; RESOLVED_ARGUMENTS],
            resolved_count: 0,
            context: &[],
            demands_context: true,
            faults: None,
        }
    }

    /// Gives `None` for a request that has arguments both by position and by name.
    #[inline(always)]
    pub(crate) fn of_request(bundle: &'a Bundle, request: &'a Request<'_>) -> Option<Scene<'a>> {
        let arguments = match (request.arguments(), request.named_arguments()) {
            (positional, []) => Arguments::Positional(positional),
            ([], named) => Arguments::Named(named),
            _ => return None,
        };
        let mut scene =
            Scene::new(bundle, bundle.term(request.agent()), bundle.term(request.action()), arguments);
        for role in request.roles() {
            scene.roles.push(bundle.term(role));
        }
        scene.context = request.context_entries();
        Some(scene)
    }

    #[inline(always)]
    pub(crate) fn of_names(
        bundle: &'a Bundle,
        agent: &Name<'a>,
        action: &Name<'a>,
        arguments: &'a [Name<'a>],
    ) -> Scene<'a> {
        Scene::new(bundle, bundle.term_of(agent), bundle.term_of(action), Arguments::Names(arguments))
    }

    /// Reads the request anew with a vocabulary, whose parameters say where named arguments go.
    #[inline]
    pub(crate) fn adopt(&mut self, vocabulary: u32) {
        self.vocabulary = vocabulary;
        self.signature = self.bundle.signature(self.action.profile + vocabulary).unwrap_or(&NO_SIGNATURE);
        let given = match self.arguments {
            Arguments::Positional(values) => values.len(),
            Arguments::Names(names) => names.len(),
            Arguments::Named(_) => self.signature.parameters.len(),
        };
        self.resolved_count = given.min(RESOLVED_ARGUMENTS);
        for position in 0..self.resolved_count {
            let argument = self.resolve(position);
            if let Some(slot) = self.resolved.get_mut(position) {
                *slot = argument;
            }
        }
    }

    #[inline]
    pub(crate) fn is_under(&self, term: Term<'_>, ancestor: u32) -> bool {
        self.bundle.is_under(term.name, term.profile, ancestor, self.vocabulary)
    }

    #[inline]
    pub(crate) fn given(&self, value: &'a Value<'a>) -> Given<'a> {
        match value {
            Value::Text(text) => Given::Text(self.bundle.term(text)),
            _ => Given::Other(value),
        }
    }

    #[inline]
    pub(crate) fn argument(&self, position: usize) -> Given<'a> {
        match self.resolved.get(position) {
            Some(&argument) if position < self.resolved_count => argument,
            _ => self.resolve_late(position),
        }
    }

    #[inline(never)]
    fn resolve_late(&self, position: usize) -> Given<'a> {
        self.resolve(position)
    }

    #[inline(always)]
    fn resolve(&self, position: usize) -> Given<'a> {
        let parameter = self.signature.parameters.get(position);
        let nothing = if parameter.is_some() { Given::Absent } else { Given::PastEnd };
        let given = match self.arguments {
            Arguments::Positional(values) => values.get(position).map_or(nothing, |value| self.given(value)),
            Arguments::Names(names) => {
                names.get(position).map_or(nothing, |name| Given::Text(self.bundle.term_of(name)))
            }
            Arguments::Named(entries) => {
                parameter.map_or(Given::Ambiguous, |parameter| self.entry(entries, &parameter.name))
            }
        };
        match (given, parameter.and_then(|parameter| parameter.kind)) {
            (Given::Text(term), Some(kind)) if !self.is_member(term, kind, position) => Given::Stranger(term),
            _ => given,
        }
    }

    #[inline]
    fn is_member(&self, term: Term<'_>, kind: u32, position: usize) -> bool {
        let is_member = |alias: Term<'_>| alias.name != kind && self.is_under(alias, kind);
        is_member(term)
            || self.bundle.any_alias(self.signature.text_type(position), term, is_member) == Some(Truth::Yes)
    }

    /// The arguments, if they came by name.
    pub(crate) fn named_entries(&self) -> &'a [Entry<'a>] {
        if let Arguments::Named(entries) = self.arguments { entries } else { &[] }
    }

    /// The argument for the parameter with this name.
    pub(crate) fn named_argument(&self, name: &str) -> Given<'a> {
        if let Arguments::Named(entries) = self.arguments {
            return self.entry(entries, name);
        }
        let position = self.signature.parameters.iter().position(|parameter| parameter.name == name);
        position.map_or(Given::Absent, |position| self.argument(position))
    }

    pub(crate) fn entry(&self, entries: &'a [Entry<'a>], key: &str) -> Given<'a> {
        look_up(entries, key).map_or_else(|gap| gap, |value| self.given(value))
    }

    pub(crate) fn context(&self, key: &str) -> Given<'a> {
        self.entry(self.context, key)
    }

    /// The item at a position of `list`, or what stands in the way.
    pub(crate) fn item(&self, list: Given<'a>, position: usize) -> Given<'a> {
        match list {
            Given::Other(Value::List(items)) => {
                items.get(position).map_or(Given::PastEnd, |item| self.given(item))
            }
            Given::Ambiguous => Given::Ambiguous,
            _ => Given::Absent,
        }
    }

    #[inline]
    pub(crate) fn lacks_required_context(&self) -> bool {
        if !self.demands_context {
            return false;
        }
        let mut lacks = false;
        for key in &self.signature.required {
            let problem = match look_up(self.context, key) {
                Ok(Value::Null) => Problem::Null,
                Ok(_) => continue,
                Err(gap) => Problem::of(gap, "a value"),
            };
            lacks = true;
            self.doubt(Place::Context(key), problem);
        }
        lacks
    }
}
