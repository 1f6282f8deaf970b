//! AEGIS's `/v1/check`, for its clients.

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::{Decision, Reason};
use meld_json::read_request_by;
use serde::Serialize;

use super::extract::{Content, Known, Shared};
use crate::caller::Caller;
use crate::reply::{Reply, json, ok};
use crate::service::Service;

#[derive(Default, Serialize)]
struct Answer<'a> {
    decision: &'static str,
    reason_type: &'static str,
    justification_chain: Vec<&'a str>,
    norms_applied: Vec<String>,
    action_type: &'a str,
    agent_id: &'a str,
    explanation: &'a str,
}

fn reason_type(reason: Reason) -> &'static str {
    match reason {
        Reason::MoralAxiom => "MORAL_AXIOM",
        Reason::ClosedWorld => "CWA_NO_PERMISSION",
        Reason::NoApplicableNorm => "NO_JURISDICTION",
        Reason::UnresolvedConflict | Reason::ContradictoryAxioms => "UNRESOLVED_CONFLICT",
        Reason::IncompleteRequest => "MISSING_CONTEXT",
        Reason::InvalidRequest | Reason::TooManySteps => "INVALID_ACTION",
        _ => "EXPLICIT_NORM",
    }
}

pub(super) async fn check(State(service): Shared, Known(caller): Known, body: Content) -> Reply {
    body.process(&service, &caller, |body| verdict(&service, &caller, body)).await?
}

fn verdict(service: &Service, caller: &Caller, body: &[u8]) -> Reply {
    let request = match read_request_by(body, caller.agent()) {
        Ok(request) => caller.vouch(request)?,
        Err(error) => {
            let (decision, reason_type) =
                (Decision::Undecidable.as_str(), reason_type(Reason::InvalidRequest));
            let answer =
                Answer { decision, reason_type, explanation: &error.to_string(), ..Answer::default() };
            return Ok(json(StatusCode::BAD_REQUEST, &answer));
        }
    };
    let policy = service.policy();
    let explanation = policy.bundle.explain(&request);
    service.metrics.decided(explanation.verdict.decision());
    let words = explanation.describe(&request);
    let norms = explanation.winning.iter().chain(&explanation.conflicting);
    ok(&Answer {
        decision: explanation.verdict.decision().as_str(),
        reason_type: reason_type(explanation.verdict.reason()),
        justification_chain: words.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
        norms_applied: norms.map(|norm| format!("{}:{}", norm.file(), norm.line())).collect(),
        action_type: request.action(),
        agent_id: request.agent(),
        explanation: &words,
    })
}
