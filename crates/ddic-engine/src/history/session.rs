//! A session in memory, for a program that embeds the engine and needs no store.

use std::borrow::Cow;

use super::{EarlierCall, History, Known, Status};
use crate::facts::Facts;
use crate::{Bundle, Explanation, Refusal, Request, Value};

/// Decides calls one after another, and remembers those that it lets through.
///
/// The time and the records for `lookup` come with each request. Like [`Bundle::decide`], it carries out no checks.
///
/// ```
/// use ddic_engine::{Request, Session, Status};
///
/// let source = "(permittedToDo * log_in) (permittedToDo * refund :when (called log_in))";
/// # let rules = meld_compile::RuleBase::from_texts([("shop.meld", source)]);
/// # let bundle = meld_compile::compile(&rules).bundle.ok_or("errors")?;
/// let (mut session, refund) = (Session::new("chat 1"), Request::new("bot", "refund"));
/// assert!(session.admit(&bundle, &refund).is_err());
///
/// let call = session.admit(&bundle, &Request::new("bot", "log_in"))?;
/// session.report(call, Status::Ok, None);
/// assert!(session.admit(&bundle, &refund).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Session {
    id: String,
    history: History,
}

/// A call that a [`Session`] has let through, and whose end is still to be reported.
#[derive(Debug)]
#[must_use = "until it is reported, the call's status is unknown"]
pub struct CallId(usize);

impl Session {
    /// A session in which nothing has happened. The rules read `id` as `(session)`.
    pub fn new(id: impl Into<String>) -> Session {
        Session { id: id.into(), history: History::new() }
    }

    /// Decides a request. If it is permitted, it joins the history with the status `unknown`.
    pub fn admit(&mut self, rules: &Bundle, request: &Request<'_>) -> Result<CallId, Refusal> {
        self.history.prepare(rules);
        rules.evaluate_with(request, &self.facts(request)).verdict().require()?;
        let call = EarlierCall::new(request).status(Status::Unknown);
        self.history.push(EarlierCall { end: EarlierCall::RUNNING, ..call });
        Ok(CallId(self.history.calls.len() - 1))
    }

    /// Says why a request gets its verdict in this session. Nothing joins the history.
    pub fn explain<'rules>(&mut self, rules: &'rules Bundle, request: &Request<'_>) -> Explanation<'rules> {
        self.history.prepare(rules);
        rules.evaluate_with(request, &self.facts(request)).explain()
    }

    /// Says how a call of this session ended. With no `result`, that stays unknown.
    pub fn report(&mut self, call: CallId, status: Status, result: Option<Value<'_>>) {
        let end = self.history.calls.len() as u32;
        let result = result.map_or(Known::Nothing, |result| Known::Whole(result.into_owned()));
        // After a timeout the call may still be running.
        if let Some(call) = self.history.finish(call.0, status, result).filter(|_| status != Status::Unknown)
        {
            call.end = end;
        }
    }

    /// Adds what the host saw, such as `(userSays text)`, as `ok` and without deciding it.
    pub fn event(&mut self, event: &Request<'_>) {
        self.history.push(EarlierCall::new(event));
    }

    /// The calls and events so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    fn facts<'a>(&'a self, request: &'a Request<'_>) -> Facts<'a> {
        let (session, history) = (Some(self.id.as_str().into()), Some(Cow::Borrowed(&self.history)));
        Facts { session, history, ..Facts::of(request) }
    }
}
