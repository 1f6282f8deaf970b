//! What is asked of the engine.

use std::borrow::Cow;
use std::fmt;

use crate::facts::Facts;
use crate::items::Items;
use crate::value::owned_entry;
use crate::{Entry, History, Quoted, Value};

/// One question to the rules: may this agent do this action?
///
/// It borrows its texts, and takes no heap memory for up to four arguments, two roles and four context keys.
/// Arguments are given all by position or all by name; a mix is an invalid request.
///
/// ```
/// use ddic_engine::Request;
///
/// let source = "(permittedToDo clerk (refund ?amount) :when (<= ?amount (context limit)))";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let request = Request::new("kim", "refund").role("clerk").arg(40).context("limit", 100);
/// assert!(bundle.decide(&request).is_permitted());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Request<'a> {
    agent: Cow<'a, str>,
    action: Cow<'a, str>,
    roles: Items<Cow<'a, str>, 2>,
    arguments: Items<Value<'a>, 4>,
    named: Items<Entry<'a>, 4>,
    context: Items<Entry<'a>, 4>,
    facts: Option<Box<Facts<'a>>>,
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
    pub(crate) facts: Option<&'a Facts<'a>>,
}

impl RequestView<'_> {
    pub(crate) fn of_action(action: &str) -> RequestView<'_> {
        RequestView { agent: "", action, roles: &[], positional: &[], named: &[], context: &[], facts: None }
    }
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
            facts: None,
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

    /// Says when it is made, in whole seconds since 1970. Without this, `(now)` is unknown.
    pub fn time(mut self, seconds: i64) -> Request<'a> {
        self.facts_mut().time = Some(seconds);
        self
    }

    /// Names the session that it belongs to. A guard then supplies that session's history.
    pub fn session(mut self, id: impl Into<Cow<'a, str>>) -> Request<'a> {
        self.facts_mut().session = Some(id.into());
        self
    }

    /// Gives the calls that came before it. Without this, `calls` is unknown.
    pub fn history(mut self, history: impl Into<Cow<'a, History>>) -> Request<'a> {
        self.facts_mut().history = Some(history.into());
        self
    }

    /// Gives a record for `(lookup table key)`. Null says that there is none.
    pub fn lookup<'record>(
        mut self,
        table: &str,
        key: &str,
        record: impl Into<Value<'record>>,
    ) -> Request<'a> {
        self.facts_mut().lookups.to_mut().insert(table, key, record.into().into_owned());
        self
    }

    /// Its time, session, history and records, if it has any.
    #[doc(hidden)]
    #[inline]
    pub fn facts(&self) -> Option<&Facts<'a>> {
        self.facts.as_deref()
    }

    #[doc(hidden)]
    pub fn facts_mut(&mut self) -> &mut Facts<'a> {
        self.facts.get_or_insert_default()
    }

    /// Takes them out of it.
    #[doc(hidden)]
    pub fn take_facts(&mut self) -> Facts<'a> {
        self.facts.take().map(|facts| *facts).unwrap_or_default()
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
            facts: self.facts(),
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
            facts: self.facts.map(|facts| facts.into_owned().into()),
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
