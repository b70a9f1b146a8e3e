//! Objects by kind and condition, and the stalled ones by reason, counted from the caches at each scrape.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;

use crate::api::Reason;
use crate::reconcile::{Context, Stored};

/// An object counts under the first of these that is true. If none is, or its status is out of
/// date, it counts under the last.
const CONDITIONS: [&str; 4] = ["Paused", "Stalled", "Ready", "Reconciling"];

pub struct ObjectCollector(pub Arc<Context>);

impl Collector for ObjectCollector {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        // An alert reads this series, so it is there from the start.
        let mut stalls = BTreeMap::from([(Reason::AccessDenied.to_string(), 0_u64)]);

        let help = "Objects, each under the one condition that sums it up.";
        let mut gauges = encoder.encode_descriptor("objects", help, None, MetricType::Gauge)?;
        for (resource, cache) in self.0.own_caches() {
            let summaries: Vec<_> = cache.all().iter().map(|object| summary(object)).collect();
            for condition in CONDITIONS {
                let count = summaries.iter().filter(|(it, _)| *it == condition).count();
                let labels = [("kind", resource.kind.as_str()), ("condition", condition)];
                gauges
                    .encode_family(&labels)?
                    .encode_gauge(&(count as u64))?;
            }
            for reason in summaries.into_iter().filter_map(|(_, stall)| stall) {
                *stalls.entry(reason.to_string()).or_default() += 1;
            }
        }

        let (name, help) = ("stalled_objects", "Stalled objects, by their reason.");
        let mut gauges = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
        for (reason, count) in stalls {
            let labels = [("reason", reason)];
            gauges.encode_family(&labels)?.encode_gauge(&count)?;
        }
        Ok(())
    }
}

impl fmt::Debug for ObjectCollector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ObjectCollector")
    }
}

/// The condition that an object counts under, and the reason if that is `Stalled`.
fn summary(object: &Stored) -> (&'static str, Option<Reason>) {
    let progress = object.progress();
    let is_current = Some(progress.observed_generation) >= object.metadata.generation;
    let holds = |name: &&str| progress.condition(name).is_some_and(|c| c.status == "True");
    let [.., otherwise] = CONDITIONS;
    let found = CONDITIONS.into_iter().find(holds);
    let found = found.filter(|_| is_current).unwrap_or(otherwise);
    let stall = progress.condition(found).filter(|_| found == "Stalled");
    (found, stall.and_then(|it| it.reason.parse().ok()))
}
