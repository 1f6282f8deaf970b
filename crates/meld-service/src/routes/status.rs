//! How the service is doing.

use axum::extract::State;
use axum::response::Response;
use serde::Serialize;
use serde_json::json;

use super::extract::{Known, Shared};
use crate::metrics;
use crate::reply::{Reply, ok, typed};

/// It needs no token and no store. Stale rules still answer, so the status is 200 then too.
pub(super) async fn health(State(service): Shared) -> Reply {
    #[derive(Serialize)]
    struct Health<'a> {
        status: &'static str,
        rules: &'a str,
    }
    let status = if service.rules_fault().is_some() { "stale" } else { "ok" };
    ok(&Health { status, rules: &service.policy().digest })
}

pub(super) async fn metrics(State(service): Shared) -> Response {
    typed(metrics::CONTENT_TYPE, service.metrics.text())
}

pub(super) async fn status(State(service): Shared, Known(caller): Known) -> Reply {
    caller.require_approver()?;
    let head = service.store.run(&caller, |store| store.head()).await;
    let policy = service.policy();
    ok(&json!({
        "approver": caller.name(),
        "rules": policy.digest,
        "rules_fault": service.rules_fault().map(|fault| fault.in_full()),
        "shadow": policy.options.shadow,
        "head": head.as_ref().ok().map(ToString::to_string),
        "store_fault": head.err().map(|refusal| refusal.message),
    }))
}
