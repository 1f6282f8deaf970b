//! A request that can be edited.

use ddic_engine::{Entry, Request, Value};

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
}

impl From<&Request<'_>> for RequestParts {
    fn from(request: &Request<'_>) -> RequestParts {
        let owned = |(key, value): &Entry<'_>| (key.to_string().into(), value.clone().into_owned());
        RequestParts {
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
        parts.context.into_iter().fold(request, |request, (key, value)| request.context(key, value))
    }
}
