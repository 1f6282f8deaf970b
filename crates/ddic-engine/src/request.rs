//! What is asked of the engine.

use std::borrow::Cow;
use std::fmt;

use crate::items::Items;
use crate::value::owned_entry;
use crate::{Entry, Quoted, Value};

/// An agent's wish to do something.
///
/// It borrows its texts, and takes no heap memory for up to four arguments, two roles and four context keys.
/// Arguments are given all by position or all by name; a mix is an invalid request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Request<'a> {
    agent: Cow<'a, str>,
    action: Cow<'a, str>,
    roles: Items<Cow<'a, str>, 2>,
    arguments: Items<Value<'a>, 4>,
    named: Items<Entry<'a>, 4>,
    context: Items<Entry<'a>, 4>,
}

/// A request's parts, borrowed. Unlike a `&Request`, it has one lifetime, which the compiler may shorten.
#[derive(Clone, Copy)]
pub(crate) struct RequestView<'a> {
    pub(crate) agent: &'a str,
    pub(crate) action: &'a str,
    pub(crate) roles: &'a [Cow<'a, str>],
    pub(crate) positional: &'a [Value<'a>],
    pub(crate) named: &'a [Entry<'a>],
    pub(crate) context: &'a [Entry<'a>],
}

impl<'a> Request<'a> {
    /// A request with no arguments, extra roles or context.
    #[inline]
    pub fn new(agent: impl Into<Cow<'a, str>>, action: impl Into<Cow<'a, str>>) -> Request<'a> {
        Request {
            agent: agent.into(),
            action: action.into(),
            roles: Items::new(),
            arguments: Items::new(),
            named: Items::new(),
            context: Items::new(),
        }
    }

    /// Adds the next argument.
    #[inline]
    pub fn arg(mut self, value: impl Into<Value<'a>>) -> Request<'a> {
        self.push_arg(value);
        self
    }

    /// Adds an argument by its parameter's name. A name given twice is in doubt.
    #[inline]
    pub fn named(mut self, name: impl Into<Cow<'a, str>>, value: impl Into<Value<'a>>) -> Request<'a> {
        self.push_named(name, value);
        self
    }

    /// Adds a role that the agent has for this request.
    #[inline]
    pub fn role(mut self, role: impl Into<Cow<'a, str>>) -> Request<'a> {
        let role = role.into();
        self.roles.push(matches!(role, Cow::Borrowed(_)), role);
        self
    }

    /// Adds a fact about the circumstances. A key given twice is in doubt.
    #[inline(always)]
    pub fn context(mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Value<'a>>) -> Request<'a> {
        self.push_context(key, value);
        self
    }

    /// Like [`Request::arg`], in place. In a loop this saves copying the request at each step.
    #[inline(always)]
    pub fn push_arg(&mut self, value: impl Into<Value<'a>>) {
        let value = value.into();
        self.arguments.push(value.only_borrows(), value);
    }

    /// Like [`Request::named`], in place.
    #[inline(always)]
    pub fn push_named(&mut self, name: impl Into<Cow<'a, str>>, value: impl Into<Value<'a>>) {
        push_entry(&mut self.named, (name.into(), value.into()));
    }

    /// Like [`Request::context`], in place.
    #[inline(always)]
    pub fn push_context(&mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Value<'a>>) {
        push_entry(&mut self.context, (key.into(), value.into()));
    }

    /// The agent.
    #[inline]
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// The action.
    #[inline]
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The extra roles.
    #[inline]
    pub fn roles(&self) -> &[Cow<'a, str>] {
        &self.roles
    }

    /// The arguments given by position.
    #[inline]
    pub fn arguments(&self) -> &[Value<'a>] {
        &self.arguments
    }

    /// The arguments given by name.
    #[inline]
    pub fn named_arguments(&self) -> &[Entry<'a>] {
        &self.named
    }

    /// The context.
    #[inline]
    pub fn context_entries(&self) -> &[Entry<'a>] {
        &self.context
    }

    #[inline]
    pub(crate) fn view(&self) -> RequestView<'_> {
        RequestView {
            agent: &self.agent,
            action: &self.action,
            roles: &self.roles,
            positional: &self.arguments,
            named: &self.named,
            context: &self.context,
        }
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> Request<'static> {
        Request {
            agent: self.agent.into_owned().into(),
            action: self.action.into_owned().into(),
            roles: self.roles.map(|role| role.into_owned().into()),
            arguments: self.arguments.map(Value::into_owned),
            named: self.named.map(owned_entry),
            context: self.context.map(owned_entry),
        }
    }
}

#[inline(always)]
fn push_entry<'a, const N: usize>(entries: &mut Items<Entry<'a>, N>, entry: Entry<'a>) {
    entries.push(matches!(entry.0, Cow::Borrowed(_)) && entry.1.only_borrows(), entry);
}

/// Writes the request as an `expect` form does: `ada (read chart) :roles (nurse)`.
impl fmt::Display for Request<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({}", Quoted(&self.agent), Quoted(&self.action))?;
        self.arguments.iter().try_for_each(|value| write!(formatter, " {value}"))?;
        formatter.write_str(")")?;
        let pairs = |entries: &[Entry<'_>]| -> Vec<String> {
            entries.iter().map(|(key, value)| format!("({} {value})", Quoted(key))).collect()
        };
        let roles = self.roles.iter().map(|role| Quoted(role).to_string()).collect();
        [("args", pairs(&self.named)), ("roles", roles), ("context", pairs(&self.context))]
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .try_for_each(|(option, items)| write!(formatter, " :{option} ({})", items.join(" ")))
    }
}
