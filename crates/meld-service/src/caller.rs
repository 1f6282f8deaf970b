//! Who is asking, and what that lets them say.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use ddic_engine::{Request, normalize};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};

use crate::reply::Refusal;
use crate::service::Service;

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
        self.name().filter(|_| matches!(self, Caller::Agent { .. }))
    }

    pub(crate) fn require_approver(&self) -> Result<(), Refusal> {
        match self {
            Caller::Approver { .. } | Caller::Anyone => Ok(()),
            _ => Err(Refusal::forbidden("this needs an approver's token")),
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

impl Service {
    /// `None` if tokens are asked for, and `token` is none of them.
    pub(crate) fn identify(&self, token: Option<&str>) -> Result<Option<Arc<Caller>>, Refusal> {
        match self.tokens() {
            None => Ok(Some(Arc::new(Caller::Anyone))),
            Some(Ok(tokens)) => Ok(token.and_then(|token| tokens.find(token))),
            Some(Err(_)) => {
                Err(Refusal::unavailable("the service cannot read its tokens; tell the operator"))
            }
        }
    }
}

/// A handler that takes this runs only for a known caller, and before any body is read.
pub(crate) struct Known(pub(crate) Arc<Caller>);

impl FromRequestParts<Arc<Service>> for Known {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Known, Refusal> {
        let bearer = parts.headers.typed_get::<Authorization<Bearer>>();
        let caller = service.identify(bearer.as_ref().map(Authorization::token))?;
        caller.map(Known).ok_or_else(|| {
            Refusal::new(
                StatusCode::UNAUTHORIZED,
                "this needs a valid token, as `Authorization: Bearer TOKEN`",
            )
        })
    }
}
