//! An approver's answers: to one held call, or to several with one reason.

use std::time::SystemTime;

use axum::extract::State;
use axum::http::StatusCode;
use meld_guard::{Answer, Approval, Choice, Conflict, Shown};
use serde::{Deserialize, Serialize};

use super::extract::{Content, Id, Known, Shared};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, json, ok};
use crate::service::Service;

const MAX_SIGNATURE_CHARS: usize = 2_000;
const MAX_ITEMS: usize = 50;

/// Who answers and why, masked.
#[derive(Clone)]
struct Signature {
    by: String,
    because: Option<String>,
}

impl Signature {
    fn new(
        service: &Service,
        caller: &Caller,
        by: Option<String>,
        because: Option<String>,
    ) -> Result<Signature, Refusal> {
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
        let because = because.map(|text| masks.mask(&text).into_owned());
        Ok(Signature { by: masks.mask(by).into_owned(), because })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct One {
    shown: Option<String>,
    by: Option<String>,
    because: Option<String>,
}

pub(super) async fn approve(
    State(service): Shared,
    Known(caller): Known,
    Id(id): Id,
    body: Content,
) -> Reply {
    answer_one(&service, &caller, id, Choice::Approve, &body).await
}

pub(super) async fn deny(State(service): Shared, Known(caller): Known, Id(id): Id, body: Content) -> Reply {
    answer_one(&service, &caller, id, Choice::Deny, &body).await
}

pub(super) async fn revoke(State(service): Shared, Known(caller): Known, Id(id): Id, body: Content) -> Reply {
    answer_one(&service, &caller, id, Choice::Revoke, &body).await
}

async fn answer_one(service: &Service, caller: &Caller, id: String, choice: Choice, body: &Content) -> Reply {
    caller.require_approver()?;
    let One { shown, by, because } = body.read()?;
    let signature = Signature::new(service, caller, by, because)?;
    if let Some(shown) = shown {
        return match answer_shown(service, caller, Shown { id, shown }, choice, signature).await? {
            Ok(approval) => ok(&approval),
            Err(conflict) => Ok(json(StatusCode::CONFLICT, &conflict)),
        };
    }
    let answer = match choice {
        Choice::Approve => Answer::Approve,
        Choice::Deny => Answer::Deny,
        Choice::Revoke => return Err(Refusal::invalid("`shown` must name the call, as its card does")),
    };
    let Signature { by, because } = signature;
    let answered = service
        .store
        .run(caller, move |store| store.answer(&id, answer, &by, because.as_deref(), SystemTime::now()));
    let approval = answered.await?;
    service.waits.wake(&approval.id);
    ok(&approval)
}

async fn answer_shown(
    service: &Service,
    caller: &Caller,
    shown: Shown,
    choice: Choice,
    Signature { by, because }: Signature,
) -> Result<Result<Approval, Conflict>, Refusal> {
    let policy = service.policy();
    let answered = service.store.run(caller, move |store| {
        store.answer_shown(&policy.bundle, &shown, choice, (&by, because.as_deref()), SystemTime::now())
    });
    Ok(answered.await?.inspect(|approval| service.waits.wake(&approval.id)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Several {
    answer: Choice,
    items: Vec<Shown>,
    by: Option<String>,
    because: Option<String>,
}

#[derive(Serialize)]
struct Results {
    results: Vec<ItemResult>,
}

#[derive(Serialize)]
struct ItemResult {
    id: String,
    /// What the route for one answer would give.
    status: u16,
    #[serde(flatten)]
    detail: Detail,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail {
    Taken { approval: Box<Approval> },
    Conflict(Conflict),
    Failed { error: String },
}

/// Each item has a transaction and a turn of its own, so agents that ask after their approvals get theirs in between.
pub(super) async fn several(State(service): Shared, Known(caller): Known, body: Content) -> Reply {
    caller.require_approver()?;
    let Several { answer, items, by, because } = body.read()?;
    if !(1..=MAX_ITEMS).contains(&items.len()) {
        return Err(Refusal::invalid(format!("`items` must have from 1 to {MAX_ITEMS} calls")));
    }
    let signature = Signature::new(&service, &caller, by, because)?;
    let (mut results, mut has_failed) = (Vec::new(), false);
    for item in items {
        let id = item.id.clone();
        // A store that hangs would otherwise be waited for once for each item.
        let answered = if has_failed {
            Err(Refusal::unavailable("it was not tried, since the store had failed"))
        } else {
            answer_shown(&service, &caller, item, answer, signature.clone()).await
        };
        has_failed = answered.is_err();
        let (status, detail) = match answered {
            Ok(Ok(approval)) => (StatusCode::OK, Detail::Taken { approval: approval.into() }),
            Ok(Err(conflict)) => (StatusCode::CONFLICT, Detail::Conflict(conflict)),
            Err(refusal) => (refusal.status, Detail::Failed { error: refusal.message }),
        };
        results.push(ItemResult { id, status: status.as_u16(), detail });
    }
    ok(&Results { results })
}
