//! Verdicts without state: nothing is counted, held or recorded.

use axum::extract::State;
use axum::http::StatusCode;
use meld_json::{ExplainedPlan, Json, read_plan_by, read_request_by};
use serde::{Deserialize, Serialize};

use super::extract::{Content, Known, Parameters, Shared, run_heavy};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, json, ok};
use crate::service::Service;

/// A verdict, and the digest of the rules that gave it.
#[derive(Serialize)]
pub(super) struct Under<'a, T> {
    #[serde(flatten)]
    verdict: T,
    rules: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<String>,
}

impl<T> Under<'_, T> {
    pub(super) fn new(verdict: T, rules: &str) -> Under<'_, T> {
        Under { verdict, rules, explanation: None }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DecideOptions {
    #[serde(default)]
    explain: bool,
}

pub(super) async fn decide(
    State(service): Shared,
    Known(caller): Known,
    Parameters(options): Parameters<DecideOptions>,
    body: Content,
) -> Reply {
    body.process(&service, &caller, |body| verdict(&service, &caller, &options, body)).await?
}

fn verdict(service: &Service, caller: &Caller, options: &DecideOptions, body: &[u8]) -> Reply {
    let policy = service.policy();
    let request = match read_request_by(body, caller.agent()) {
        Ok(request) => caller.vouch(request)?,
        Err(error) => return Ok(json(StatusCode::BAD_REQUEST, &Under::new(Json(&error), &policy.digest))),
    };
    let explanation = policy.bundle.explain(&request);
    service.metrics.decided(explanation.verdict.decision());
    let words = options.explain.then(|| explanation.describe(&request));
    ok(&Under { explanation: words, ..Under::new(Json(&explanation), &policy.digest) })
}

pub(super) async fn plan(State(service): Shared, Known(caller): Known, Content(body): Content) -> Reply {
    run_heavy(&service, &caller, || {
        let policy = service.policy();
        let mut plan = read_plan_by(&body, caller.agent()).map_err(Refusal::invalid)?;
        for step in &mut plan.steps {
            step.request = caller.vouch(step.request.clone())?;
        }
        let explained = ExplainedPlan::new(&policy.bundle, &plan).map_err(Refusal::invalid)?;
        service.metrics.decided(explained.verdict.decision);
        ok(&Under::new(explained, &policy.digest))
    })
    .await?
}
