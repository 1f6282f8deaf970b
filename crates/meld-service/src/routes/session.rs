//! What a gateway adds to a session: how a call ended, and what it saw.

use std::time::SystemTime;

use axum::extract::State;
use meld_guard::{Reported, Store};
use meld_json::{read_report, read_request};
use serde_json::json;

use super::extract::{Content, Known, Shared};
use crate::caller::Caller;
use crate::reply::{Refusal, Reply, ok};
use crate::service::Service;

pub(super) async fn result(State(service): Shared, Known(caller): Known, Content(body): Content) -> Reply {
    let policy = service.policy();
    run(&service, &caller, |store| {
        let report = read_report(&body).map_err(Refusal::invalid)?;
        let call = Reported::Record(report.record, caller.gateway());
        store.report(&policy.bundle, call, (report.status, report.result.as_ref()), SystemTime::now())?;
        ok(&json!({ "record": report.record, "status": report.status.as_str() }))
    })
    .await
}

pub(super) async fn event(State(service): Shared, Known(caller): Known, Content(body): Content) -> Reply {
    let policy = service.policy();
    run(&service, &caller, |store| {
        let event = read_request(&body).map_err(Refusal::invalid)?;
        let record = store.add_event(
            Some(&policy.bundle),
            &event,
            policy.options.session_lifetime,
            SystemTime::now(),
        )?;
        ok(&json!({ "record": record }))
    })
    .await
}

async fn run(service: &Service, caller: &Caller, work: impl FnOnce(&mut Store) -> Reply) -> Reply {
    caller.require_gateway()?;
    let done =
        service.wait_on_thread(caller.name().unwrap_or_default(), || service.guard.with_store(work)).await;
    done.ok_or_else(|| Refusal::unavailable("the store is too slow for the calls that wait for it"))?
}
