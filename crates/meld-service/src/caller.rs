//! Who is asking, and what that lets them say.

use ddic_engine::{Request, normalize};

use crate::reply::Refusal;

/// The holder of a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    /// It asks for itself alone.
    Agent {
        /// The agent of all its requests.
        name: String,
        /// The roles of all its requests.
        roles: Vec<String>,
    },
    /// A trusted program that runs agents' tools, and names the agent and its roles.
    Gateway {
        /// For the operator.
        name: String,
    },
    /// A person who answers held calls and reads the audit trail.
    Approver {
        /// For the record.
        name: String,
    },
    /// Whoever reaches a service that has no tokens.
    Anyone,
}

impl Caller {
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Caller::Agent { name, .. } | Caller::Gateway { name } | Caller::Approver { name } => Some(name),
            Caller::Anyone => None,
        }
    }

    /// The agent, if the token fixes one.
    pub(crate) fn agent(&self) -> Option<&str> {
        if let Caller::Agent { name, .. } = self { Some(name) } else { None }
    }

    pub(crate) fn require_approver(&self) -> Result<(), Refusal> {
        match self {
            Caller::Approver { .. } | Caller::Anyone => Ok(()),
            _ => Err(Refusal::forbidden("this needs an approver's token")),
        }
    }

    /// The name under which it makes calls for others.
    pub(crate) fn gateway(&self) -> Option<&str> {
        if let Caller::Gateway { name } = self { Some(name) } else { None }
    }

    pub(crate) fn require_gateway(&self) -> Result<(), Refusal> {
        match self {
            Caller::Gateway { .. } | Caller::Anyone => Ok(()),
            _ => Err(Refusal::forbidden("this needs a gateway's token")),
        }
    }

    /// Holds a request to the token. An agent has all its roles, so that it cannot shed one that is under a ban.
    pub(crate) fn vouch<'a>(&self, mut request: Request<'a>) -> Result<Request<'a>, Refusal> {
        let Caller::Agent { name, roles } = self else { return Ok(request) };
        let is_same = |one: &str, other: &str| normalize(one) == normalize(other);
        if !is_same(request.agent(), name) {
            return Err(Refusal::forbidden(format!(
                "the token is for `{name}`, and cannot speak as another agent"
            )));
        }
        // It could start a new session to shed its past, or write its own records.
        if request
            .facts()
            .is_some_and(|it| it.session.is_some() || it.history.is_some() || !it.lookups.is_empty())
        {
            return Err(Refusal::forbidden(
                "only a gateway's token may send `session`, `history` or `lookups`",
            ));
        }
        if !request.roles().iter().all(|claimed| roles.iter().any(|role| is_same(role, claimed))) {
            return Err(Refusal::forbidden(format!(
                "the request claims a role that the token of `{name}` lacks"
            )));
        }
        for role in roles {
            if !request.roles().iter().any(|claimed| is_same(role, claimed)) {
                request = request.role(role.clone());
            }
        }
        Ok(request)
    }
}
