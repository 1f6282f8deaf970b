//! AEGIS's `/v1/check` and `/v1/plan_check`, for its clients.

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::{Decision, Plan, PlanVerdict, Reason, Violation};
use meld_json::{read_aegis_plan, read_aegis_request};
use serde::Serialize;
use serde_json::{Value, json};

use super::extract::{Content, Known, Shared, run_heavy};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, json, ok};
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
    let policy = service.policy();
    let request = match read_aegis_request(body, caller.agent(), &policy.bundle) {
        Ok(request) => caller.vouch(request)?,
        Err(error) => {
            let (decision, reason_type) =
                (Decision::Undecidable.as_str(), reason_type(Reason::InvalidRequest));
            let answer =
                Answer { decision, reason_type, explanation: &error.to_string(), ..Answer::default() };
            return Ok(json(StatusCode::BAD_REQUEST, &answer));
        }
    };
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

pub(super) async fn plan_check(
    State(service): Shared,
    Known(caller): Known,
    Content(body): Content,
) -> Reply {
    run_heavy(&service, &caller, || plan_verdict(&service, &caller, &body)).await?
}

fn plan_verdict(service: &Service, caller: &Caller, body: &[u8]) -> Reply {
    let policy = service.policy();
    let mut plan = read_aegis_plan(body, caller.agent(), &policy.bundle).map_err(Refusal::invalid)?;
    for step in &mut plan.steps {
        step.request = caller.vouch(step.request.clone())?;
    }
    let verdict = policy.bundle.decide_plan(&plan).map_err(Refusal::invalid)?;
    service.metrics.decided(verdict.decision);
    let steps = plan.steps.iter().zip(&verdict.steps).map(|(step, verdict)| {
        json!({
            "decision": verdict.decision().as_str(),
            "reason_type": reason_type(verdict.reason()),
            "action_type": step.request.action(),
            "agent_id": step.request.agent(),
        })
    });
    let violations = verdict.violations.iter().map(|violation| {
        let place = violation.constraint.map(|constraint| format!("{}:{}", constraint.file, constraint.line));
        json!({
            "violation_type": violation_type(violation),
            "step_index": violation.step.map_or(Value::from(-1), Value::from),
            "constraint_id": place.unwrap_or_default(),
            "detail": violation.message,
        })
    });
    ok(&json!({
        "plan_decision": verdict.decision.as_str(),
        "reason_summary": summary(&plan, &verdict),
        "evaluation_mode": "ddic",
        "per_step_verdicts": steps.collect::<Value>(),
        "violations": violations.collect::<Value>(),
    }))
}

fn violation_type(violation: &Violation<'_>) -> &'static str {
    let form = violation.constraint.and_then(|constraint| constraint.source.split([' ', '(']).nth(1));
    match form {
        Some("obligateSequence" | "obligate-sequence") => "SEQUENCE_VIOLATION",
        Some("forbidAggregate" | "forbid-aggregate") => "AGGREGATE_VIOLATION",
        Some("obligateWithin" | "obligate-within") => "TIMING_VIOLATION",
        _ if violation.step.is_none() => "EMPTY_PLAN",
        // A false `pre_state` too.
        _ => "PRECONDITION_VIOLATION",
    }
}

/// The first cause, in the order in which AEGIS looks for one.
fn summary(plan: &Plan<'_>, verdict: &PlanVerdict<'_>) -> String {
    let first = |wanted| plan.steps.iter().zip(&verdict.steps).find(|(_, step)| step.decision() == wanted);
    if let Some((step, _)) = first(Decision::Forbidden) {
        format!("step_forbidden:{}", step.request.action())
    } else if let Some(violation) = verdict.violations.first() {
        violation_type(violation).to_lowercase()
    } else if let Some((_, step)) = first(Decision::Undecidable) {
        format!("step_undecidable:{}", reason_type(step.reason()))
    } else {
        String::new()
    }
}
