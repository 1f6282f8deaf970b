//! Requests, and the plans that are made of them.

use std::borrow::Cow;

use ddic_engine::{Bundle, Entry, Facts, History, Lookups, Number, Plan, Request, Step, Value};
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess};

use crate::Error;
use crate::aegis::{by_sorted_key, is_extra};
use crate::error::shown;
use crate::facts::{HistoryShape, LookupsShape, Time};
use crate::reader::{Reader, Shape, read};
use crate::value::{Any, KEY, List, Map, Numeric, Text, duplicate};

/// Reads `{"agent", "action", "roles", "args", "context", "time", "session", "history", "lookups"}`, of which the
/// first two are required.
/// `agent_id`, `action_type` and `proposition` are other spellings of `agent`, `action` and `args`.
///
/// # Errors
///
/// When it is not such a request, or is past a limit. Answer with [`Json`](crate::Json) of the error.
pub fn read_request(bytes: &[u8]) -> Result<Request<'_>, Error> {
    read(bytes, RequestShape(Sender::default()))
}

/// Like [`read_request`], for a caller who is known: a request that names no agent is by `agent`.
///
/// # Errors
///
/// As for [`read_request`].
pub fn read_request_by<'a>(bytes: &'a [u8], agent: Option<&'a str>) -> Result<Request<'a>, Error> {
    read(bytes, RequestShape(Sender { agent, aegis: None }))
}

/// Reads `{"initial_state", "steps"}`. A step is a request that may also have `duration_s`, `pre_state`
/// and `post_state`.
///
/// # Errors
///
/// When it is not such a plan, or is past a limit.
pub fn read_plan(bytes: &[u8]) -> Result<Plan<'_>, Error> {
    read(bytes, PlanShape(Sender::default()))
}

/// Like [`read_plan`], for a caller who is known: a step that names no agent is by `agent`.
///
/// # Errors
///
/// As for [`read_plan`].
pub fn read_plan_by<'a>(bytes: &'a [u8], agent: Option<&'a str>) -> Result<Plan<'a>, Error> {
    read(bytes, PlanShape(Sender { agent, aegis: None }))
}

/// Reads the value of `key` into a place that must still be empty.
pub(crate) fn fill<'a, S: Shape<'a>, A: MapAccess<'a>>(
    place: &mut Option<S::Output>,
    key: &str,
    shape: S,
    reader: &mut Reader,
    entries: &mut A,
) -> Result<(), A::Error> {
    if place.is_some() {
        let both = match key {
            "agent" | "agent_id" => "`agent` (also spelled `agent_id`)",
            "action" | "action_type" => "`action` (also spelled `action_type`)",
            "args" | "proposition" => "`args` (also spelled `proposition`)",
            _ => return Err(duplicate(key)),
        };
        return Err(de::Error::custom(format_args!("the key {both} is given twice")));
    }
    *place = Some(entries.next_value_seed(reader.expect(shape))?);
    Ok(())
}

pub(crate) fn unknown<E: de::Error>(key: &str, known: &str) -> E {
    E::custom(format_args!("unknown key `{}` ({known})", shown(key)))
}

pub(crate) fn missing<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("the key `{key}` is missing"))
}

/// What is known of whoever sent a request or a plan.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sender<'a> {
    /// The agent to assume.
    pub(crate) agent: Option<&'a str>,
    /// For a client of AEGIS, the rules that will judge it.
    pub(crate) aegis: Option<&'a Bundle>,
}

impl<'a> Sender<'a> {
    /// Refuses a key that is not `known`, or passes over its value.
    fn other_key<A: MapAccess<'a>>(self, key: &str, known: &str, entries: &mut A) -> Result<(), A::Error> {
        if self.aegis.is_none() || !is_extra(key) {
            return Err(unknown(key, known));
        }
        entries.next_value::<IgnoredAny>().map(drop)
    }
}

/// The parts of a request that have been read so far.
#[derive(Default)]
struct Parts<'a> {
    sender: Sender<'a>,
    has_proposition: bool,
    agent: Option<Cow<'a, str>>,
    action: Option<Cow<'a, str>>,
    roles: Option<Vec<Cow<'a, str>>>,
    arguments: Option<(Vec<Value<'a>>, Vec<Entry<'a>>)>,
    context: Option<Vec<Entry<'a>>>,
    time: Option<i64>,
    session: Option<Cow<'a, str>>,
    history: Option<History>,
    lookups: Option<Lookups>,
}

impl<'a> Parts<'a> {
    /// Reads the value of `key`. `known` lists the keys that could have stood here.
    fn take<A: MapAccess<'a>>(
        &mut self,
        key: &str,
        known: &str,
        reader: &mut Reader,
        entries: &mut A,
    ) -> Result<(), A::Error> {
        match key {
            "agent" | "agent_id" => fill(&mut self.agent, key, Text("`agent`"), reader, entries),
            "action" | "action_type" => fill(&mut self.action, key, Text("`action`"), reader, entries),
            "args" | "proposition" => {
                self.has_proposition = key == "proposition";
                fill(&mut self.arguments, key, Arguments, reader, entries)
            }
            "roles" => fill(&mut self.roles, key, List("`roles`", Text("a role")), reader, entries),
            "context" => fill(&mut self.context, key, Map("`context`"), reader, entries),
            "time" => fill(&mut self.time, key, Time, reader, entries),
            "session" => fill(&mut self.session, key, Text("`session`"), reader, entries),
            "history" => fill(&mut self.history, key, HistoryShape, reader, entries),
            "lookups" => fill(&mut self.lookups, key, LookupsShape, reader, entries),
            _ => self.sender.other_key(key, known, entries),
        }
    }

    fn finish<E: de::Error>(self) -> Result<Request<'a>, E> {
        let agent = self.agent.or(self.sender.agent.map(Cow::from)).ok_or_else(|| missing("agent"))?;
        let request = Request::new(agent, self.action.ok_or_else(|| missing("action"))?);
        let mut arguments = self.arguments.unwrap_or_default();
        if let Some(rules) = self.sender.aegis
            && self.has_proposition
            && !arguments.1.is_empty()
            && rules.ignores_argument_names(request.action())
        {
            arguments = (by_sorted_key(arguments.1), Vec::new());
        }
        let mut request = with_arguments(request, arguments);
        for role in self.roles.unwrap_or_default() {
            request = request.role(role);
        }
        for (key, value) in self.context.unwrap_or_default() {
            request.push_context(key, value);
        }
        if self.time.is_some() || self.session.is_some() || self.history.is_some() || self.lookups.is_some() {
            let (history, lookups) =
                (self.history.map(Cow::Owned), Cow::Owned(self.lookups.unwrap_or_default()));
            *request.facts_mut() = Facts { time: self.time, session: self.session, history, lookups };
        }
        Ok(request)
    }
}

#[inline]
pub(crate) fn with_arguments<'a>(
    mut request: Request<'a>,
    (by_position, by_name): (Vec<Value<'a>>, Vec<Entry<'a>>),
) -> Request<'a> {
    by_position.into_iter().for_each(|value| request.push_arg(value));
    by_name.into_iter().for_each(|(name, value)| request.push_named(name, value));
    request
}

/// Arguments by position, or by name.
pub(crate) struct Arguments;

impl<'a> Shape<'a> for Arguments {
    type Output = (Vec<Value<'a>>, Vec<Entry<'a>>);

    fn rule(&self) -> String {
        "`args` must be a list or a map".to_owned()
    }

    fn list<A: SeqAccess<'a>>(self, reader: &mut Reader, items: A) -> Result<Self::Output, A::Error> {
        Ok((List("`args`", Any).list(reader, items)?, Vec::new()))
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, entries: A) -> Result<Self::Output, A::Error> {
        Ok((Vec::new(), Map("`args`").map(reader, entries)?))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RequestShape<'a>(pub(crate) Sender<'a>);

impl<'a> Shape<'a> for RequestShape<'a> {
    type Output = Request<'a>;

    fn rule(&self) -> String {
        "a request must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<Request<'a>, A::Error> {
        const KNOWN: &str = "a request has `agent`, `roles`, `action`, `args`, `context`, `time`, `session`, \
                             `history` and `lookups`";
        let mut parts = Parts { sender: self.0, ..Parts::default() };
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            parts.take(&key, KNOWN, reader, &mut entries)?;
        }
        parts.finish()
    }
}

#[derive(Clone, Copy)]
struct StepShape<'a>(Sender<'a>);

impl<'a> Shape<'a> for StepShape<'a> {
    type Output = Step<'a>;

    fn rule(&self) -> String {
        "a step must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<Step<'a>, A::Error> {
        const KNOWN: &str =
            "a step has the keys of a request, and `duration_s`, `pre_state` and `post_state`";
        let mut parts = Parts { sender: self.0, ..Parts::default() };
        let (mut duration, mut pre_state, mut post_state) = (None, None, None);
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            match key.as_ref() {
                "duration_s" => fill(&mut duration, &key, Numeric("`duration_s`"), reader, &mut entries),
                "scheduled_duration_s" if self.0.aegis.is_some() => {
                    fill(&mut duration, &key, Numeric("`scheduled_duration_s`"), reader, &mut entries)
                }
                "pre_state" => fill(&mut pre_state, &key, Map("`pre_state`"), reader, &mut entries),
                "post_state" => fill(&mut post_state, &key, Map("`post_state`"), reader, &mut entries),
                _ => parts.take(&key, KNOWN, reader, &mut entries),
            }?;
        }
        let mut step = Step::new(parts.finish()?);
        step.duration = duration.unwrap_or(Number::ZERO);
        step.pre_state = pre_state.unwrap_or_default();
        step.post_state = post_state.unwrap_or_default();
        Ok(step)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlanShape<'a>(pub(crate) Sender<'a>);

impl<'a> Shape<'a> for PlanShape<'a> {
    type Output = Plan<'a>;

    fn rule(&self) -> String {
        "a plan must be a map".to_owned()
    }

    fn map<A: MapAccess<'a>>(self, reader: &mut Reader, mut entries: A) -> Result<Plan<'a>, A::Error> {
        let (mut state, mut steps) = (None, None);
        while let Some(key) = entries.next_key_seed(reader.expect(KEY))? {
            match key.as_ref() {
                "initial_state" => fill(&mut state, &key, Map("`initial_state`"), reader, &mut entries),
                "steps" => fill(&mut steps, &key, List("`steps`", StepShape(self.0)), reader, &mut entries),
                _ => self.0.other_key(&key, "a plan has `initial_state` and `steps`", &mut entries),
            }?;
        }
        Ok(Plan { initial_state: state.unwrap_or_default(), steps: steps.ok_or_else(|| missing("steps"))? })
    }
}
