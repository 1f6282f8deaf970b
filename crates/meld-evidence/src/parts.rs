//! A request that can be edited.

use ddic_engine::{EarlierCall, Entry, Facts, History, Request, Value};

/// The parts of a [`Request`], open to change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestParts {
    /// The agent.
    pub agent: String,
    /// The action.
    pub action: String,
    /// The extra roles.
    pub roles: Vec<String>,
    /// The arguments given by position.
    pub arguments: Vec<Value<'static>>,
    /// The arguments given by name.
    pub named: Vec<Entry<'static>>,
    /// The context.
    pub context: Vec<Entry<'static>>,
    /// The time, in seconds.
    pub time: Option<i64>,
    /// The session's id.
    pub session: Option<String>,
    /// The earlier calls.
    pub history: Option<Vec<EarlierCall>>,
    /// The records, each after its table and key.
    pub records: Vec<(String, String, Value<'static>)>,
}

impl From<&Request<'_>> for RequestParts {
    fn from(request: &Request<'_>) -> RequestParts {
        let owned = |(key, value): &Entry<'_>| (key.to_string().into(), value.clone().into_owned());
        let facts = Facts::of(request);
        let records = facts.lookups.tables().flat_map(|(table, records)| {
            records.map(move |(key, record)| (table.into(), key.into(), record.clone()))
        });
        RequestParts {
            time: facts.time,
            session: facts.session.as_deref().map(String::from),
            history: facts.history.as_ref().map(|history| history.calls().cloned().collect()),
            records: records.collect(),
            agent: request.agent().into(),
            action: request.action().into(),
            roles: request.roles().iter().map(ToString::to_string).collect(),
            arguments: request.arguments().iter().cloned().map(Value::into_owned).collect(),
            named: request.named_arguments().iter().map(owned).collect(),
            context: request.context_entries().iter().map(owned).collect(),
        }
    }
}

impl From<RequestParts> for Request<'static> {
    fn from(parts: RequestParts) -> Request<'static> {
        let request = parts.roles.into_iter().fold(Request::new(parts.agent, parts.action), Request::role);
        let request = parts.arguments.into_iter().fold(request, Request::arg);
        let request =
            parts.named.into_iter().fold(request, |request, (name, value)| request.named(name, value));
        let request = parts.time.into_iter().fold(request, Request::time);
        let request = parts.session.into_iter().fold(request, Request::session);
        let request = parts.history.into_iter().map(History::from_iter).fold(request, Request::history);
        let request = (parts.records.into_iter())
            .fold(request, |request, (table, key, record)| request.lookup(&table, &key, record));
        parts.context.into_iter().fold(request, |request, (key, value)| request.context(key, value))
    }
}
