//! A tool call through the guard.

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::Request;
use meld_guard::Call;
use meld_json::read_request_by;
use serde_json::json;

use super::Shared;
use super::body::Content;
use crate::caller::{Caller, Known};
use crate::reply::{Refusal, Reply, judged};
use crate::service::Entrance;

pub(super) async fn guard(State(service): Shared, Known(caller): Known, Content(body): Content) -> Reply {
    if matches!(*caller, Caller::Approver { .. }) {
        return Err(Refusal::forbidden("an approver's token makes no calls, or it could approve its own"));
    }
    let policy = service.policy();
    let read = read_request_by(&body, caller.agent()).map(Request::into_owned);
    let action = read.as_ref().map_or("", Request::action).to_owned();
    let (cause, refusal) = match read.map(|request| caller.vouch(request)) {
        Ok(Ok(request)) => {
            let binding = meld_json::canonical(&body);
            let judgement =
                service.judge(&policy, Entrance::Tool, move |rules| Call::new(rules, &request).bind(binding));
            return Ok(judged(&judgement.await, StatusCode::FORBIDDEN, json!({ "rules": policy.digest })));
        }
        Ok(Err(refusal)) => (refusal.message.clone(), refusal),
        // The parser quotes pieces of its input, and a piece of a secret cannot be masked.
        Err(error) => ("the body is not a valid request".to_owned(), Refusal::invalid(error)),
    };
    let attempt = Request::new(caller.name().unwrap_or_default().to_owned(), action);
    let judgement = service.refuse(Entrance::Tool, attempt, cause).await;
    Ok(judged(&judgement, refusal.status, json!({ "rules": policy.digest, "error": refusal.message })))
}
