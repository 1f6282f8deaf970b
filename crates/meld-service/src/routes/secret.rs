//! The secrets broker.

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::{Decision, Request, normalize};
use meld_guard::Call;
use meld_project::DEFAULT_SCOPE;
use serde::Deserialize;
use serde_json::json;

use super::extract::{Content, Known, Shared};
use crate::metrics::Entrance;
use crate::reply::{Refusal, Reply, judged};

/// There is no context, since the agent itself would be the one to give it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecretRequest {
    system: String,
    scope: Option<String>,
}

pub(super) async fn secret(State(service): Shared, Known(caller): Known, body: Content) -> Reply {
    let agent = caller.agent().ok_or_else(|| Refusal::forbidden("a secret needs an agent's own token"))?;
    let request = caller.vouch(Request::new(agent.to_owned(), "useSecret"))?;
    let policy = service.policy();
    let rules = json!({ "rules": policy.digest });
    let Ok(SecretRequest { system, scope }) = body.read() else {
        let cause = "the body must have the text `system`, and may have the text `scope`";
        let judgement = service.judge(service.assess_unreadable(Entrance::Secret, &request, cause)).await;
        return Ok(judged(&judgement, StatusCode::BAD_REQUEST, rules));
    };
    let [system, scope] =
        [&system, scope.as_deref().unwrap_or(DEFAULT_SCOPE)].map(|text| normalize(text).into_owned());
    let value = match policy.secrets.iter().find(|secret| secret.system == system && secret.scope == scope) {
        None => Err((StatusCode::NOT_FOUND, "`meld.toml` has none for this system and scope".to_owned())),
        Some(secret) => tokio::task::block_in_place(|| service.vault.read(secret))
            .map_err(|cause| (StatusCode::SERVICE_UNAVAILABLE, cause)),
    };
    let request = request.arg(system.clone()).arg(scope.clone());
    let value = match value {
        Ok(value) => Some(value),
        // An agent that may not have a secret does not learn whether there is one.
        Err(_)
            if policy.bundle.evaluate(&request).without_required_context().verdict().decision()
                == Decision::Forbidden =>
        {
            None
        }
        // This comes before the guard, so that no approval is used up for nothing.
        Err((status, cause)) => {
            let judgement = service.judge(service.assess_unreadable(
                Entrance::Secret,
                &request,
                &format!("the secret cannot be had: {cause}"),
            ));
            return Ok(judged(&judgement.await, status, rules));
        }
    };
    let call = service.assess(&policy, Entrance::Secret, Call::of(&policy.bundle, request));
    let judgement = service.judge(call).await;
    let rest = match value {
        Some(value) if judgement.is_allowed() => {
            service.vault.note_given(agent, &system, &scope);
            json!({ "rules": policy.digest, "value": value })
        }
        _ => rules,
    };
    Ok(judged(&judgement, StatusCode::FORBIDDEN, rest))
}
