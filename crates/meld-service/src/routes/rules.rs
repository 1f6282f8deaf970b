//! Reading the rules in force, and trying drafts. None of this changes them.

use axum::extract::{FromRequest, Request, State};

use super::extract::{Content, Known, Parameters, Shared};
use crate::reply::{Reply, ok};
use crate::rulebook::{Rulebooks, Selection};

pub(super) async fn list(
    State(service): Shared,
    Known(caller): Known,
    Parameters(selection): Parameters<Selection>,
) -> Reply {
    caller.require_approver()?;
    Rulebooks::read(&service, move |book, service| ok(&book.list(&selection, service))).await
}

pub(super) async fn sources(State(service): Shared, Known(caller): Known) -> Reply {
    caller.require_approver()?;
    Rulebooks::read(&service, |book, service| ok(&book.sources(service)?)).await
}

pub(super) async fn draft(State(service): Shared, Known(caller): Known, request: Request) -> Reply {
    caller.require_approver()?;
    // It counts against the caller's share for as long as the draft waits.
    let body = Content::from_request(request, &service).await?;
    ok(&Rulebooks::try_draft(&service, body.read()?).await?)
}
