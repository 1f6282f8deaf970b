//! The files that are built into the program. They hold no data, and so need no token.

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::routing::get;

use crate::reply::typed;

/// Nothing but our own scripts runs, no text can be put in as markup, and no other site can frame the page.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! asset {
    ($name:literal, $content_type:literal) => {
        (concat!("/page/", $name), $content_type, include_str!(concat!("../../assets/", $name)))
    };
}

macro_rules! script {
    ($name:literal) => {
        asset!($name, "text/javascript; charset=utf-8")
    };
}

macro_rules! style {
    ($name:literal) => {
        asset!($name, "text/css; charset=utf-8")
    };
}

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../assets/index.html")),
    ("/openapi.json", "application/json", include_str!("../../assets/openapi.json")),
    asset!("icon.svg", "image/svg+xml"),
    style!("style.css"),
    style!("controls.css"),
    style!("calls.css"),
    style!("audit.css"),
    style!("rules.css"),
    script!("main.js"),
    script!("address.js"),
    script!("messages.js"),
    script!("request.js"),
    script!("service.js"),
    script!("show.js"),
    script!("queue.js"),
    script!("filters.js"),
    script!("card.js"),
    script!("background.js"),
    script!("signature.js"),
    script!("selection.js"),
    script!("approval.js"),
    script!("audit.js"),
    script!("record.js"),
    script!("overview.js"),
    script!("chart.js"),
    script!("rules.js"),
    script!("rules-draft.js"),
    script!("rules-form.js"),
    script!("rules-report.js"),
    script!("rules-wording.js"),
    script!("trial.js"),
];

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, content_type, content)| {
        let policy = [(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY))];
        router.route(path, get(async move || (policy, typed(content_type, content))))
    })
}
