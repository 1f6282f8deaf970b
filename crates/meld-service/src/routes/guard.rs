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
    let policy = service.policy();
    let (mut call, refusal) =
        body.process(&service, &caller, |json| assess(&service, &policy, &caller, json)).await?;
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
fn assess<'rules>(
    service: &Service,
    policy: &'rules Arc<Policy>,
    caller: &Caller,
    json: &[u8],
) -> (Assessed<'rules>, Option<Refusal>) {
    let read = read_request_by(json, caller.agent()).map(Request::into_owned);
    let action = read.as_ref().map_or("", Request::action).to_owned();
    let check = |request: Request<'static>| {
        let request = caller.vouch(request)?;
        Call::fault_in(&request).map_or(Ok(request), |fault| Err(Refusal::invalid(fault)))
    };
    let (cause, refusal) = match read.map(check) {
        Ok(Ok(request)) => {
            let call = Call::of(&policy.bundle, request).gateway(caller.gateway()).bind_json(json);
            return (service.assess(policy, Entrance::Tool, call), None);
        }
        Ok(Err(refusal)) => (refusal.message.clone(), refusal),
        // The parser quotes pieces of its input, and a piece of a secret cannot be masked.
        Err(error) => ("the body is not a valid request".to_owned(), Refusal::invalid(error)),
    };
    let attempt = Request::new(caller.name().unwrap_or_default(), action);
    (service.assess_unreadable(Entrance::Tool, &attempt, &cause), Some(refusal))
}
