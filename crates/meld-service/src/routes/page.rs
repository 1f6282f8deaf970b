//! The files that are built into the program. They hold no data, and so need no token.

use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::routing::get;

use crate::reply::typed;

/// Nothing but our own scripts runs, no text can be put in as markup, and no other site can frame the page.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: [(&str, &str, &str); 10] = [
    ("/", "text/html; charset=utf-8", include_str!("../../assets/index.html")),
    ("/page/style.css", "text/css; charset=utf-8", include_str!("../../assets/style.css")),
    ("/page/icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
    ("/page/main.js", SCRIPT, include_str!("../../assets/main.js")),
    ("/page/service.js", SCRIPT, include_str!("../../assets/service.js")),
    ("/page/show.js", SCRIPT, include_str!("../../assets/show.js")),
    ("/page/queue.js", SCRIPT, include_str!("../../assets/queue.js")),
    ("/page/audit.js", SCRIPT, include_str!("../../assets/audit.js")),
    ("/page/trial.js", SCRIPT, include_str!("../../assets/trial.js")),
    ("/openapi.json", "application/json", include_str!("../../assets/openapi.json")),
];

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.into_iter().fold(Router::new(), |router, (path, content_type, content)| {
        let policy = [(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY))];
        router.route(path, get(async move || (policy, typed(content_type, content))))
    })
}
