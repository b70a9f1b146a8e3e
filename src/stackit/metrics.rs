//! What the clients count. Every label has a small, fixed set of values.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use reqwest::StatusCode;

use super::request::Operation;

type Labels<const N: usize> = [(&'static str, String); N];

/// Clones share their counts.
#[derive(Clone, Debug)]
pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    pub(super) waits: Histogram,
    pub(super) pauses: Counter,
    pub(super) throttled: Counter,
}

impl Default for Metrics {
    /// Metrics that no registry shows.
    fn default() -> Self {
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(seconds),
            waits: seconds(),
            pauses: Counter::default(),
            throttled: Counter::default(),
        }
    }
}

impl Metrics {
    /// The names start with `cloud_`, after the registry's own prefix.
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let registry = registry.sub_registry_with_prefix("cloud");
        registry.register(
            "requests",
            "Calls to STACKIT, by HTTP status (none if no reply came)",
            metrics.requests.clone(),
        );
        registry.register(
            "request_duration_seconds",
            "Time until STACKIT began its reply",
            metrics.durations.clone(),
        );
        registry.register(
            "rate_limit_wait_seconds",
            "Time that calls waited for the rate limit",
            metrics.waits.clone(),
        );
        registry.register(
            "pauses",
            "Replies in which STACKIT asked for a pause",
            metrics.pauses.clone(),
        );
        registry.register(
            "throttled",
            "Calls that were not sent because of such a pause",
            metrics.throttled.clone(),
        );
        metrics
    }

    pub(super) fn called(&self, operation: Operation, status: Option<StatusCode>, took: Duration) {
        let name = operation.to_string().to_lowercase().replace(' ', "_");
        let status = status.as_ref().map_or("none", StatusCode::as_str);
        let (operation, status) = (("operation", name), ("status", status.to_owned()));
        self.requests
            .get_or_create(&[operation.clone(), status])
            .inc();
        self.durations
            .get_or_create(&[operation])
            .observe(took.as_secs_f64());
    }
}

fn seconds() -> Histogram {
    Histogram::new(exponential_buckets(0.025, 2.0, 12))
}
