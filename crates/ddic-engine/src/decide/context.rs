//! A request as one vocabulary sees it: where its values are, and what the bundle knows of its names.

use std::cell::{Cell, OnceCell, RefCell};

use super::fault::{Fault, Place, Problem};
use super::frames::Frames;
use super::note::Note;
use crate::format::catalog::Signature;
use crate::names::Symbol;
use crate::request::RequestView;
use crate::search::TextCache;
use crate::text::{is_ascii, is_same, is_spelling_of};
use crate::{Bundle, Entry, Value};

/// Why a request has no value at some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoValue {
    /// One is due, and is not given.
    Absent,
    /// A list ends sooner.
    PastEnd,
    /// There is no telling which value is meant.
    Ambiguous,
}

/// What a request has at one place.
pub(crate) type Given<'a> = Result<&'a Value<'a>, NoValue>;

pub(crate) struct EvalContext<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) request: &'a RequestView<'a>,
    pub(crate) agent: Symbol,
    pub(crate) action: Symbol,
    pub(crate) vocabulary: u32,
    /// The action's parameters, which say where named arguments go.
    pub(crate) signature: &'a Signature,
    /// If so, looking up a key needs no normalising.
    has_ascii_keys: bool,
    pub(crate) texts: TextCache<'a>,
    /// Most decisions run no loop and no definition, and never make this.
    pub(super) frames: OnceCell<Box<Frames<'a>>>,
    /// Collects the causes of doubt, when an explanation is wanted.
    pub(crate) faults: Option<&'a RefCell<Vec<Fault>>>,
    /// Collects the earlier calls and records that are read, likewise.
    pub(crate) notes: Option<&'a RefCell<Vec<Note>>>,
    pub(crate) has_read_facts: Cell<bool>,
}

/// The value under a key, which is in NFC.
pub(crate) fn look_up<'a>(entries: &'a [Entry<'a>], key: &str) -> Given<'a> {
    only_entry(entries, |name| is_spelling_of(name, key))
}

#[inline(always)]
fn only_entry<'a>(entries: &'a [Entry<'a>], is_wanted: impl Fn(&str) -> bool) -> Given<'a> {
    let mut found = Err(NoValue::Absent);
    for (name, value) in entries {
        if is_wanted(name) {
            if found.is_ok() {
                return Err(NoValue::Ambiguous);
            }
            found = Ok(value);
        }
    }
    found
}

impl<'a> EvalContext<'a> {
    /// Gives `None` for a request that has arguments both by position and by name.
    #[inline(always)]
    pub(crate) fn new(bundle: &'a Bundle, request: &'a RequestView<'a>) -> Option<EvalContext<'a>> {
        if !request.positional.is_empty() && !request.named.is_empty() {
            return None;
        }
        Some(EvalContext::of_valid(bundle, request))
    }

    #[inline(always)]
    pub(crate) fn of_valid(bundle: &'a Bundle, request: &'a RequestView<'a>) -> EvalContext<'a> {
        let are_ascii = |entries: &[Entry<'_>]| entries.iter().all(|(key, _)| is_ascii(key));
        EvalContext {
            bundle,
            request,
            action: bundle.symbol(request.action),
            agent: bundle.symbol(request.agent),
            vocabulary: 0,
            signature: bundle.signature_at(0),
            has_ascii_keys: are_ascii(request.named) && are_ascii(request.context),
            texts: TextCache::default(),
            frames: OnceCell::new(),
            faults: None,
            notes: None,
            has_read_facts: Cell::new(false),
        }
    }

    pub(crate) fn set_vocabulary(&mut self, vocabulary: u32) {
        self.vocabulary = vocabulary;
        self.signature = self.bundle.signature(self.action, vocabulary);
    }

    #[inline]
    pub(crate) fn is_under(&self, symbol: Symbol, ancestor: u32) -> bool {
        self.bundle.is_under(symbol, ancestor, self.vocabulary)
    }

    /// The agent, and then its extra roles.
    pub(crate) fn agent_and_roles(&self) -> impl Iterator<Item = Symbol> {
        std::iter::once(self.agent).chain(self.request.roles.iter().map(|role| self.bundle.symbol(role)))
    }

    #[inline(always)]
    pub(crate) fn argument(&self, position: usize) -> Given<'a> {
        if let Some(value) = self.request.positional.get(position) {
            return Ok(value);
        }
        match (self.signature.parameters.get(position), self.request.named.is_empty()) {
            (Some(parameter), false) => self.entry(self.request.named, &parameter.name),
            (None, false) => Err(NoValue::Ambiguous),
            (Some(_), true) => Err(NoValue::Absent),
            (None, true) => Err(NoValue::PastEnd),
        }
    }

    /// The argument for the parameter with this name.
    #[inline]
    pub(crate) fn named_argument(&self, name: &str) -> Given<'a> {
        if !self.request.named.is_empty() {
            return self.entry(self.request.named, name);
        }
        let position = self.signature.parameters.iter().position(|parameter| parameter.name == name);
        position.and_then(|position| self.request.positional.get(position)).ok_or(NoValue::Absent)
    }

    #[inline]
    pub(crate) fn context(&self, key: &str) -> Given<'a> {
        self.entry(self.request.context, key)
    }

    #[inline]
    fn entry(&self, entries: &'a [Entry<'a>], key: &str) -> Given<'a> {
        if self.has_ascii_keys {
            only_entry(entries, |name| is_same(name, key))
        } else {
            look_up(entries, key)
        }
    }

    /// The item at a position of `list`.
    #[inline]
    pub(crate) fn item(list: Given<'a>, position: usize) -> Given<'a> {
        match list {
            Ok(Value::List(items)) => items.get(position).ok_or(NoValue::PastEnd),
            Err(NoValue::Ambiguous) => Err(NoValue::Ambiguous),
            _ => Err(NoValue::Absent),
        }
    }

    #[inline]
    pub(crate) fn lacks_required_context(&self) -> bool {
        let mut lacks = false;
        for key in &self.signature.required {
            let given = self.context(key);
            if matches!(given, Ok(Value::Null) | Err(_)) {
                lacks = true;
                self.doubt(Place::Context(key), Problem::of(given, "a value"));
            }
        }
        lacks
    }
}
