//! What approvers do: read the queue and the audit trail, and answer.

use std::ops::ControlFlow;
use std::time::SystemTime;

use axum::extract::State;
use axum::http::StatusCode;
use ddic_engine::normalize;
use meld_guard::{Answer, Approval, Filter};
use serde::{Deserialize, Serialize};

use super::extract::{Content, Id, Known, Parameters, Shared};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, ok};
use crate::service::Service;

/// An approval holds its request uncut, so few fit in a page.
const MAX_APPROVALS: usize = 50;
const MAX_RECORDS: usize = 500;
const MAX_SIGNATURE_CHARS: usize = 2_000;

fn limit(asked: Option<usize>, most: usize) -> Result<usize, Refusal> {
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

/// An agent sees only its own, and cannot tell another's from none.
pub(super) async fn show(State(service): Shared, Known(caller): Known, Id(id): Id) -> Reply {
    let absent = Refusal::new(StatusCode::NOT_FOUND, format!("there is no approval `{id}`"));
    let mut approval =
        service.store.run(&caller, move |store| store.approval(&id, SystemTime::now())).await?;
    if caller.agent().is_some_and(|agent| normalize(agent) != normalize(&approval.agent)) {
        return Err(absent);
    }
    // The stored call has a mask wherever it held a secret, which would confirm a guess.
    let has_secrets = !service.vault.is_empty() || !service.policy().secrets.is_empty();
    if has_secrets && caller.require_approver().is_err() {
        approval.withhold_call();
    }
    ok(&approval)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Signature {
    by: Option<String>,
    because: Option<String>,
}

pub(super) async fn approve(
    State(service): Shared,
    Known(caller): Known,
    Id(id): Id,
    body: Content,
) -> Reply {
    answer(&service, &caller, id, Answer::Approve, &body).await
}

pub(super) async fn deny(State(service): Shared, Known(caller): Known, Id(id): Id, body: Content) -> Reply {
    answer(&service, &caller, id, Answer::Deny, &body).await
}

async fn answer(service: &Service, caller: &Caller, id: String, answer: Answer, body: &Content) -> Reply {
    caller.require_approver()?;
    let Signature { by, because } = body.read()?;
    if by.iter().chain(&because).any(|text| text.chars().count() > MAX_SIGNATURE_CHARS) {
        return Err(Refusal::invalid(format!(
            "`by` and `because` may have {MAX_SIGNATURE_CHARS} characters each"
        )));
    }
    let by = match (caller.name(), by.as_deref().filter(|by| !by.trim().is_empty())) {
        (Some(name), Some(by)) if name != by => {
            return Err(Refusal::forbidden(format!(
                "the token is for `{name}`, and cannot answer as someone else"
            )));
        }
        (Some(name), _) | (None, Some(name)) => name,
        (None, None) => return Err(Refusal::invalid("without tokens, `by` must say who answers")),
    };
    let masks = service.vault.masks();
    let (by, because) = (masks.mask(by).into_owned(), because.map(|text| masks.mask(&text).into_owned()));
    let answered = service
        .store
        .run(caller, move |store| store.answer(&id, answer, &by, because.as_deref(), SystemTime::now()));
    ok(&answered.await?)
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
