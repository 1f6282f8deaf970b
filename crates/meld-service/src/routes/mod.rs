//! The routes, and what is done for every request.

mod aegis;
mod answers;
mod approvals;
mod authzen;
mod decide;
mod extract;
mod guard;
mod origin;
mod page;
mod rules;
mod secret;
mod session;
mod status;
mod views;

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{CACHE_CONTROL, CONNECTION, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use hyper::body::Incoming;
use tower_service::Service as _;

use crate::connections::Slot;
use crate::reply::Refusal;
use crate::service::Service;
use extract::{Known, Progress, Shared};

static REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub(crate) fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/v1/decide", post(decide::decide))
        .route("/v1/plan", post(decide::plan))
        .route("/v1/guard", post(guard::guard))
        .route("/v1/dry-run", post(guard::dry_run))
        .route("/v1/result", post(session::result))
        .route("/v1/event", post(session::event))
        .route("/v1/secret", post(secret::secret))
        .route("/v1/approvals", get(approvals::list))
        .route("/v1/approvals/{id}", get(approvals::show))
        .route("/v1/approvals/{id}/approve", post(answers::approve))
        .route("/v1/approvals/{id}/deny", post(answers::deny))
        .route("/v1/approvals/{id}/revoke", post(answers::revoke))
        .route("/v1/answers", get(views::answered).post(answers::several))
        .route("/v1/queue", get(views::queue))
        .route("/v1/cards", get(views::cards))
        .route("/v1/cards/{id}", get(views::card))
        .route("/v1/trail", get(views::trail))
        .route("/v1/names", get(views::names))
        .route("/v1/overview", get(views::overview))
        .route("/v1/rule-counts", get(views::rule_counts))
        .route("/v1/audit", get(approvals::audit))
        .route("/v1/rules", get(rules::list))
        .route("/v1/rule-files", get(rules::sources))
        .route("/v1/drafts", post(rules::draft))
        .route("/v1/status", get(status::status))
        .route("/v1/check", post(aegis::check))
        .route("/v1/plan_check", post(aegis::plan_check))
        .route("/v1/health", get(status::health))
        .route(authzen::EVALUATION, post(authzen::evaluation))
        .route(authzen::EVALUATIONS, post(authzen::evaluations))
        .route("/.well-known/authzen-configuration", get(authzen::configuration))
        .route("/healthz", get(status::health))
        .route("/metrics", get(status::metrics))
        .merge(page::router())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such route; see `/openapi.json`"))
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method")
        })
        .layer(middleware::from_fn_with_state(service.clone(), around))
        .with_state(service)
}

pub(crate) fn answer(
    service: &Service,
    mut router: Router,
    request: Request<Incoming>,
    slot: Arc<Slot>,
) -> impl Future<Output = Response> + use<> {
    if slot.is_expendable() && Known::by(request.headers(), service).is_ok() {
        slot.set_expendable(false);
    }
    async move {
        let Ok(mut response) = router.call(request).await;
        // On a full port each connection makes way after its answer, so no caller keeps others out for good.
        if slot.is_wanted() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

async fn around(State(service): Shared, mut request: Request, next: Next) -> Response {
    let start = Instant::now();
    let body = Progress::track(&mut request);
    let route = request.extensions().get::<MatchedPath>().cloned();
    let id = request.headers().get(&REQUEST_ID).cloned();
    let mut response = match origin::check(&request, service.tokens().is_some()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // A connection with an unread body may be closed. Unless told, a client would send its next request there.
    if !body.is_done() {
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
    }
    headers.extend(id.map(|id| (REQUEST_ID.clone(), id)));
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    service.metrics.answered(route, response.status(), start.elapsed());
    response
}
