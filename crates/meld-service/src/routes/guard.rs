//! A tool call through the guard.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::Request;
use meld_guard::{Call, Settings};
use meld_json::read_request_by;
use meld_runtime::Policy;
use serde::{Deserialize, Serialize};

use super::extract::{Content, Known, Parameters, Shared};
use crate::caller::Caller;
use crate::metrics::Entrance;
use crate::reply::{Judged, Refusal, Reply, judged, ok};
use crate::service::{Assessed, Service};

/// Other parameters are ignored, as they always were on this route.
#[derive(Deserialize)]
pub(super) struct GuardOptions {
    #[serde(default)]
    omit_unread_context: bool,
}

pub(super) async fn guard(
    State(service): Shared,
    Known(caller): Known,
    Parameters(options): Parameters<GuardOptions>,
    body: Content,
) -> Reply {
    if matches!(*caller, Caller::Approver { .. }) {
        return Err(Refusal::forbidden("an approver's token makes no calls, or it could approve its own"));
    }
    let policy = service.policy();
    let (mut call, refusal) =
        body.process(&service, &caller, |json| assess(&service, &policy, &caller, &options, json)).await?;
    call.body = body.0;
    let judgement = service.judge(call).await;
    let status = refusal.as_ref().map_or(StatusCode::FORBIDDEN, |refusal| refusal.status);
    Ok(judged(
        &judgement,
        status,
        Rest { error: refusal.map(|refusal| refusal.message), rules: &policy.digest },
    ))
}

/// What `guard` would answer. Nothing is counted, held or recorded.
pub(super) async fn dry_run(State(service): Shared, Known(caller): Known, body: Content) -> Reply {
    let policy = service.policy();
    if caller.agent().is_some() && !policy.lookups.is_empty() {
        return Err(Refusal::forbidden(
            "these rules look up records, so a dry run needs a gateway's or an approver's token",
        ));
    }
    let read = |json: &[u8]| -> Result<Call<'_>, Refusal> {
        let request = caller.vouch(read_request_by(json, caller.agent()).map_err(Refusal::invalid)?)?;
        if let Some(fault) = Call::fault_in(&request) {
            return Err(Refusal::invalid(fault));
        }
        Ok(Call::of(&policy.bundle, request.into_owned()).bind_json(json))
    };
    let call = body.process(&service, &caller, read).await??;
    // An approver may name any session, whose earlier calls may hold secrets.
    let masks_judgements = matches!(*caller, Caller::Approver { .. });
    let settings = Settings { masks_judgements, ..service.with_secrets(policy.settings()) };
    let own_secrets = service.vault.masks_for(&call.caller(), &policy);
    let judged =
        service.wait_on_thread(caller.name().unwrap_or_default(), || service.guard.dry_run(call, &settings));
    let mut judgement =
        judged.await.ok_or_else(|| Refusal::unavailable("too many calls wait for the store; try again"))?;
    judgement.findings.iter_mut().for_each(|finding| finding.mask(&own_secrets));
    ok(&Judged::new(&judgement, Rest { error: None, rules: &policy.digest }))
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
    options: &GuardOptions,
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
            let call = call.omit_unread_context(options.omit_unread_context);
            return (service.assess(policy, Entrance::Tool, call), None);
        }
        Ok(Err(refusal)) => (refusal.message.clone(), refusal),
        // The parser quotes pieces of its input, and a piece of a secret cannot be masked.
        Err(error) => ("the body is not a valid request".to_owned(), Refusal::invalid(error)),
    };
    let attempt = Request::new(caller.name().unwrap_or_default(), action);
    (service.assess_unreadable(Entrance::Tool, &attempt, &cause), Some(refusal))
}
