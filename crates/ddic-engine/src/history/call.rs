//! One earlier call, and as much as is known of it.

use crate::decide::{NoValue, look_up};
use crate::expr::Expr;
use crate::format::catalog::Signature;
use crate::value::owned_entry;
use crate::{Request, TextType, Value};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// It succeeded.
    Ok,
    /// It failed, and may have done part of its work.
    Failed,
    /// It may be running, or may never have run.
    Unknown,
}

impl Status {
    /// Every status.
    pub const ALL: [Status; 3] = [Status::Ok, Status::Failed, Status::Unknown];

    /// `ok`, `failed` or `unknown`.
    pub fn as_str(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Failed => "failed",
            Status::Unknown => "unknown",
        }
    }

    /// The status with this name.
    pub fn named(name: &str) -> Option<Status> {
        Status::ALL.into_iter().find(|status| status.as_str() == name)
    }
}

/// A value of which parts may be unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Known {
    /// None of it.
    Nothing,
    /// All of it. Null is absent.
    Whole(Value<'static>),
    /// A map, of which all other keys are unknown. These are in NFC.
    Entries(Vec<(String, Known)>),
    /// A list.
    Items(Vec<Known>),
}

/// A call that came before the one being decided.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct EarlierCall {
    /// Who made it.
    pub agent: String,
    /// What it was.
    pub action: String,
    /// How it ended.
    pub status: Status,
    /// When it began, in whole seconds since 1970.
    pub time: Option<i64>,
    /// A list if they came by position, and otherwise a map.
    #[doc(hidden)]
    pub arguments: Known,
    #[doc(hidden)]
    pub result: Known,
    /// Calls before this position in the history may have begun while it was running.
    #[doc(hidden)]
    pub end: u32,
    /// Its number in the audit trail, for explanations; or 0 if it is part of the command being decided.
    #[doc(hidden)]
    pub record: Option<u64>,
    /// It is part of a command whose exit status says nothing of it.
    #[doc(hidden)]
    pub is_unproven: bool,
}

impl EarlierCall {
    /// The [`EarlierCall::end`] of a call that has not ended.
    #[doc(hidden)]
    pub const RUNNING: u32 = u32::MAX;

    /// The call that `request` asks for, at its time. It is `ok`, and its result is unknown.
    pub fn new(request: &Request<'_>) -> EarlierCall {
        let arguments = match (request.arguments(), request.named_arguments()) {
            ([], named) => Known::Whole(Value::Map(named.iter().cloned().map(owned_entry).collect())),
            (items, []) => Known::Whole(Value::List(items.iter().cloned().map(Value::into_owned).collect())),
            _ => Known::Nothing,
        };
        let time = request.facts().and_then(|facts| facts.time);
        EarlierCall { arguments, time, ..EarlierCall::of(request.agent(), request.action()) }
    }

    /// A call that is `ok`, and of which nothing else is known.
    #[doc(hidden)]
    pub fn of(agent: impl Into<String>, action: impl Into<String>) -> EarlierCall {
        EarlierCall {
            agent: agent.into(),
            action: action.into(),
            status: Status::Ok,
            time: None,
            arguments: Known::Nothing,
            result: Known::Nothing,
            end: 0,
            record: None,
            is_unproven: false,
        }
    }

    /// Says how it ended.
    pub fn status(self, status: Status) -> EarlierCall {
        EarlierCall { status, ..self }
    }

    /// Says what it gave. Null says that it gave nothing.
    pub fn result<'a>(self, result: impl Into<Value<'a>>) -> EarlierCall {
        EarlierCall { result: Known::Whole(result.into().into_owned()), ..self }
    }

    /// How many arguments came by position, if they did.
    pub(crate) fn positional_count(&self) -> Option<usize> {
        match &self.arguments {
            Known::Whole(Value::List(items)) => Some(items.len()),
            Known::Items(items) => Some(items.len()),
            _ => None,
        }
    }

    pub(crate) fn argument(&self, position: usize, signature: &Signature) -> Part<'_> {
        let all = Part::of(&self.arguments);
        if self.positional_count().is_some() {
            return all.item(position);
        }
        signature.parameters.get(position).map_or(Part::Unknown, |parameter| all.entry(&parameter.name))
    }

    pub(crate) fn named_argument(&self, name: &str, signature: &Signature) -> Part<'_> {
        let all = Part::of(&self.arguments);
        if self.positional_count().is_none() {
            return all.entry(name);
        }
        let position = signature.parameters.iter().position(|parameter| parameter.name == name);
        position.map_or(Part::Absent, |position| all.item(position))
    }

    /// What is at a place that a query compares, and how that is spelt.
    pub(crate) fn at(&self, place: &Expr, signature: &Signature) -> (Part<'_>, TextType) {
        match place {
            Expr::Argument(name) => (self.named_argument(name, signature), signature.text_type_of(name)),
            Expr::Position(position, items) => {
                let position = *position as usize;
                let text_type =
                    if items.is_empty() { signature.text_type(position) } else { TextType::Plain };
                let whole = self.argument(position, signature);
                (items.iter().fold(whole, |list, &item| list.item(item as usize)), text_type)
            }
            _ => (Part::Unknown, TextType::Plain),
        }
    }

    /// Whether `args` is a list to the rules, since some argument has no name.
    pub(crate) fn has_nameless_argument(&self, signature: &Signature) -> bool {
        self.positional_count().is_some_and(|count| count > signature.parameters.len())
    }
}

/// A place within a [`Known`].
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Absent,
    Unknown,
    Value(&'a Value<'a>),
    Entries(&'a [(String, Known)]),
    Items(&'a [Known]),
}

impl<'a> Part<'a> {
    pub(crate) fn of(known: &'a Known) -> Part<'a> {
        match known {
            Known::Nothing => Part::Unknown,
            Known::Whole(value) => Part::Value(value),
            Known::Entries(entries) => Part::Entries(entries),
            Known::Items(items) => Part::Items(items),
        }
    }

    /// `key` is in NFC.
    pub(crate) fn entry(self, key: &str) -> Part<'a> {
        match self {
            Part::Value(Value::Map(entries)) => match look_up(entries, key) {
                Ok(value) => Part::Value(value),
                Err(NoValue::Ambiguous) => Part::Unknown,
                Err(_) => Part::Absent,
            },
            Part::Entries(entries) => {
                entries.iter().find(|(name, _)| name == key).map_or(Part::Unknown, |(_, it)| Part::of(it))
            }
            Part::Unknown => Part::Unknown,
            _ => Part::Absent,
        }
    }

    pub(crate) fn item(self, position: usize) -> Part<'a> {
        match self {
            Part::Value(Value::List(items)) => items.get(position).map_or(Part::Absent, Part::Value),
            Part::Items(items) => items.get(position).map_or(Part::Absent, Part::of),
            Part::Unknown => Part::Unknown,
            _ => Part::Absent,
        }
    }
}
