//! The queue, the trail and the counts, as the approvers' page shows them.

use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::State;
use ddic_engine::Bundle;
use meld_guard::{Card, Filter, QueueFilter, Range, Store, Tally};
use serde::{Deserialize, Serialize};

use super::approvals::{MAX_APPROVALS, MAX_RECORDS, limit};
use super::extract::{Id, Known, Parameters, Shared};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, ok};
use crate::service::Service;
use crate::views::Views;

/// Answers an approver with what `read` finds.
async fn view<T: Serialize + Send + 'static>(
    service: &Arc<Service>,
    caller: &Caller,
    read: impl FnOnce(&mut Store, &Views, &Bundle) -> Result<T, meld_guard::Error> + Send + 'static,
) -> Reply {
    caller.require_approver()?;
    let (shared, policy) = (service.clone(), service.policy());
    ok(&service.searches.run(caller, move |store| read(store, &shared.views, &policy.bundle)).await?)
}

/// The same for counts. It reads one page of new records at most, and leaves the rest to the follower.
async fn counted<T: Serialize + Send + 'static>(
    service: &Arc<Service>,
    caller: &Caller,
    read: impl FnOnce(&Tally, &Bundle) -> T + Send + 'static,
) -> Reply {
    view(service, caller, |store, views, rules| {
        let mut tally = views.tally();
        tally.update(store, SystemTime::now())?;
        Ok(read(&tally, rules))
    })
    .await
}

pub(super) async fn queue(
    State(service): Shared,
    Known(caller): Known,
    Parameters(filter): Parameters<QueueFilter>,
) -> Reply {
    limit(filter.limit, MAX_APPROVALS)?;
    view(&service, &caller, move |store, views, rules| {
        views.queue().page(store, &filter, rules, SystemTime::now())
    })
    .await
}

pub(super) async fn card(State(service): Shared, Known(caller): Known, Id(id): Id) -> Reply {
    view(&service, &caller, move |store, _, rules| store.card(&id, rules, SystemTime::now())).await
}

#[derive(Serialize)]
struct Cards {
    cards: Vec<Card>,
    #[serde(skip_serializing_if = "Option::is_none")]
    complete: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ids {
    ids: String,
}

pub(super) async fn cards(
    State(service): Shared,
    Known(caller): Known,
    Parameters(Ids { ids }): Parameters<Ids>,
) -> Reply {
    let ids: Option<Vec<u64>> = ids.split(',').map(|id| id.parse().ok()).collect();
    let ids = ids.filter(|ids| ids.len() <= MAX_APPROVALS).ok_or_else(|| {
        Refusal::invalid(format!("`ids` must have from 1 to {MAX_APPROVALS} ids, with commas between them"))
    })?;
    view(&service, &caller, move |store, _, rules| {
        Ok(Cards { cards: store.cards(&ids, rules, SystemTime::now())?, complete: None })
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limit {
    limit: Option<usize>,
}

pub(super) async fn answered(
    State(service): Shared,
    Known(caller): Known,
    Parameters(asked): Parameters<Limit>,
) -> Reply {
    let limit = limit(asked.limit, MAX_APPROVALS)?;
    view(&service, &caller, move |store, _, rules| {
        let (cards, complete) = store.answered_cards(limit, rules, SystemTime::now())?;
        Ok(Cards { cards, complete: Some(complete) })
    })
    .await
}

pub(super) async fn trail(
    State(service): Shared,
    Known(caller): Known,
    Parameters(filter): Parameters<Filter>,
) -> Reply {
    limit(filter.limit, MAX_RECORDS)?;
    view(&service, &caller, move |store, views, rules| {
        let mut span = None;
        if let Some(session) = &filter.session {
            let mut tally = views.tally();
            // The store may have been replaced since the follower last looked.
            tally.update(store, SystemTime::now())?;
            span = tally.span_of(session);
        }
        store.trail(&filter, span, rules)
    })
    .await
}

pub(super) async fn names(State(service): Shared, Known(caller): Known) -> Reply {
    counted(&service, &caller, |tally, _| tally.names()).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Period {
    range: Option<Range>,
}

pub(super) async fn overview(
    State(service): Shared,
    Known(caller): Known,
    Parameters(Period { range }): Parameters<Period>,
) -> Reply {
    let range = range.unwrap_or(Range::Day);
    counted(&service, &caller, move |tally, rules| tally.overview(range, rules, SystemTime::now())).await
}

pub(super) async fn rule_counts(
    State(service): Shared,
    Known(caller): Known,
    Parameters(Period { range }): Parameters<Period>,
) -> Reply {
    let range = range.unwrap_or(Range::Month);
    counted(&service, &caller, move |tally, rules| tally.rule_counts(range, rules, SystemTime::now())).await
}
