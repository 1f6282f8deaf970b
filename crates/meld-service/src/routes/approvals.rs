//! Reading approvals and the audit trail, and waiting for an answer.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use ddic_engine::normalize;
use meld_guard::{Approval, ApprovalState, Filter};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::extract::{Id, Known, Parameters, Shared};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, ok};
use crate::service::Service;

/// An approval holds its request uncut, so few fit in a page.
pub(super) const MAX_APPROVALS: usize = 50;
pub(super) const MAX_RECORDS: usize = 500;
/// Proxies commonly cut an answer off after a minute.
const MAX_WAIT_SECONDS: f64 = 60.0;

pub(super) fn limit(asked: Option<usize>, most: usize) -> Result<usize, Refusal> {
    let limit = Some(asked.unwrap_or(20)).filter(|limit| (1..=most).contains(limit));
    limit.ok_or_else(|| Refusal::invalid(format!("`limit` must be from 1 to {most}")))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Listing {
    #[serde(default)]
    all: bool,
    before: Option<u64>,
    limit: Option<usize>,
}

#[derive(Default, Serialize)]
struct Page {
    approvals: Vec<Approval>,
    next: Option<u64>,
}

pub(super) async fn list(
    State(service): Shared,
    Known(caller): Known,
    Parameters(listing): Parameters<Listing>,
) -> Reply {
    caller.require_approver()?;
    let limit = limit(listing.limit, MAX_APPROVALS)?;
    let page = service.store.run(&caller, move |store| {
        let mut page = Page::default();
        store.approvals_before(
            listing.before.unwrap_or(u64::MAX),
            !listing.all,
            SystemTime::now(),
            |approval| {
                if page.approvals.len() == limit {
                    page.next = approval.id.parse().ok().map(|number: u64| number + 1);
                    return ControlFlow::Break(());
                }
                page.approvals.push(approval);
                ControlFlow::Continue(())
            },
        )?;
        Ok(page)
    });
    ok(&page.await?)
}

/// Other parameters are ignored, as they always were on this route.
#[derive(Deserialize)]
pub(super) struct Patience {
    #[serde(default)]
    wait: f64,
}

pub(super) async fn show(
    State(service): Shared,
    Known(caller): Known,
    Id(id): Id,
    Parameters(Patience { wait }): Parameters<Patience>,
    headers: HeaderMap,
) -> Reply {
    if !(0.0..=MAX_WAIT_SECONDS).contains(&wait) {
        return Err(Refusal::invalid(format!("`wait` must be from 0 to {MAX_WAIT_SECONDS} seconds")));
    }
    let deadline = Instant::now() + Duration::from_secs_f64(wait);
    let approval = read(&service, &caller, &id).await?;
    if wait == 0.0 || approval.state != ApprovalState::Pending {
        return ok(&approval);
    }
    let _turn = service.waits.turn(caller.name().unwrap_or_default()).await.ok_or_else(|| {
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many callers wait for answers; ask again later")
    })?;
    loop {
        let has_changed = service.waits.until_changed(&id, deadline).await;
        // The token may have been revoked meanwhile.
        let Known(caller) = Known::by(&headers, &service)?;
        let approval = read(&service, &caller, &id).await?;
        if !has_changed || approval.state != ApprovalState::Pending {
            return ok(&approval);
        }
    }
}

/// An agent sees only its own, and cannot tell another's from none.
async fn read(service: &Service, caller: &Caller, id: &str) -> Result<Approval, Refusal> {
    let wanted = id.to_owned();
    let mut approval =
        service.store.run(caller, move |store| store.approval(&wanted, SystemTime::now())).await?;
    if caller.agent().is_some_and(|agent| normalize(agent) != normalize(&approval.agent)) {
        return Err(Refusal::new(StatusCode::NOT_FOUND, format!("there is no approval `{id}`")));
    }
    // The stored call has a mask wherever it held a secret, which would confirm a guess.
    let has_secrets = !service.vault.is_empty() || !service.policy().secrets.is_empty();
    if has_secrets && caller.require_approver().is_err() {
        approval.withhold_call();
    }
    Ok(approval)
}

pub(super) async fn audit(
    State(service): Shared,
    Known(caller): Known,
    Parameters(filter): Parameters<Filter>,
) -> Reply {
    caller.require_approver()?;
    limit(filter.limit, MAX_RECORDS)?;
    ok(&service.searches.run(&caller, move |store| store.search(&filter)).await?)
}
