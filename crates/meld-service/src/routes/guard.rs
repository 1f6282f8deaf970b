//! A tool call through the guard.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::Request;
use meld_guard::Call;
use meld_json::read_request_by;
use meld_runtime::Policy;
use serde::Serialize;

use super::extract::{Content, Known, Shared};
use crate::caller::Caller;
use crate::metrics::Entrance;
use crate::reply::{Refusal, Reply, judged};
use crate::service::{Assessed, Service};

pub(super) async fn guard(State(service): Shared, Known(caller): Known, body: Content) -> Reply {
    if matches!(*caller, Caller::Approver { .. }) {
        return Err(Refusal::forbidden("an approver's token makes no calls, or it could approve its own"));
    }
    let assess = |json: &[u8]| {
        let policy = service.policy();
        let (call, refusal) = assess(&service, &policy, &caller, json);
        (policy, call, refusal)
    };
    let (policy, mut call, refusal) = body.process(&service, &caller, assess).await?;
    call.body = body.0;
    let judgement = service.judge(call).await;
    let status = refusal.as_ref().map_or(StatusCode::FORBIDDEN, |refusal| refusal.status);
    Ok(judged(
        &judgement,
        status,
        Rest { error: refusal.map(|refusal| refusal.message), rules: &policy.digest },
    ))
}

#[derive(Serialize)]
struct Rest<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    rules: &'a str,
}

/// With a refusal, if the body cannot be put to the rules.
fn assess(
    service: &Service,
    policy: &Arc<Policy>,
    caller: &Caller,
    json: &[u8],
) -> (Assessed, Option<Refusal>) {
    let read = read_request_by(json, caller.agent()).map(Request::into_owned);
    let action = read.as_ref().map_or("", Request::action).to_owned();
    let (cause, refusal) = match read.map(|request| caller.vouch(request)) {
        Ok(Ok(request)) => {
            return (
                service.assess(policy, Entrance::Tool, Call::of(&policy.bundle, request).bind_json(json)),
                None,
            );
        }
        Ok(Err(refusal)) => (refusal.message.clone(), refusal),
        // The parser quotes pieces of its input, and a piece of a secret cannot be masked.
        Err(error) => ("the body is not a valid request".to_owned(), Refusal::invalid(error)),
    };
    let attempt = Request::new(caller.name().unwrap_or_default(), action);
    (service.assess_unreadable(Entrance::Tool, &attempt, &cause), Some(refusal))
}
