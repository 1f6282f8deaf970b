//! Counts for Prometheus. Every label comes from a fixed set, so no caller's text is ever in one.

use std::time::Duration;

use axum::http::StatusCode;
use ddic_engine::Decision;
use meld_guard::Judgement;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// The way by which a call reaches the guard.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entrance {
    Tool,
    Secret,
    Proxy,
    /// The proxy, for an address that is not public.
    PrivateNetwork,
}

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const COUNT: usize> = [(&'static str, &'static str); COUNT];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, String); 2], Counter>,
    seconds: Family<[(&'static str, String); 1], Histogram>,
    decisions: Family<Labels<1>, Counter>,
    calls: Family<Labels<2>, Counter>,
    unrecorded: Counter,
    reloads: Family<Labels<1>, Counter>,
    is_stale: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Metrics {
        let mut metrics = Metrics {
            registry: Registry::with_prefix("meld"),
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| Histogram::new(exponential_buckets(1e-5, 10.0, 7))),
            decisions: Family::default(),
            calls: Family::default(),
            unrecorded: Counter::default(),
            reloads: Family::default(),
            is_stale: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("requests", "HTTP requests that were answered", metrics.requests.clone());
        registry.register(
            "request_seconds",
            "The time from a request's head to its answer",
            metrics.seconds.clone(),
        );
        registry.register("decisions", "Verdicts given without the guard", metrics.decisions.clone());
        registry.register("calls", "Calls that the guard judged", metrics.calls.clone());
        registry.register(
            "unrecorded_calls",
            "Calls denied because the store failed",
            metrics.unrecorded.clone(),
        );
        registry.register("reloads", "Edits of the rules that were noticed", metrics.reloads.clone());
        registry.register(
            "rules_stale",
            "1 while the rules on disk cannot be used",
            metrics.is_stale.clone(),
        );
        metrics
    }

    /// `route` is a route's pattern, never a path as it was sent.
    pub(crate) fn answered(&self, route: &str, status: StatusCode, time: Duration) {
        let route = [("route", route.to_owned())];
        self.seconds.get_or_create(&route).observe(time.as_secs_f64());
        let [route] = route;
        self.requests.get_or_create(&[route, ("status", status.as_str().to_owned())]).inc();
    }

    pub(crate) fn decided(&self, decision: Decision) {
        self.decisions.get_or_create(&[("decision", decision.as_str())]).inc();
    }

    pub(crate) fn judged(&self, entrance: Entrance, judgement: &Judgement) {
        let entrance = match entrance {
            Entrance::Tool => "guard",
            Entrance::Secret => "secret",
            Entrance::Proxy | Entrance::PrivateNetwork => "proxy",
        };
        self.calls.get_or_create(&[("entrance", entrance), ("outcome", judgement.outcome.as_str())]).inc();
        self.unrecorded.inc_by(judgement.record.is_none().into());
    }

    pub(crate) fn reloaded(&self, is_in_force: bool) {
        self.reloads.get_or_create(&[("result", if is_in_force { "ok" } else { "failed" })]).inc();
        self.is_stale.set((!is_in_force).into());
    }

    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
