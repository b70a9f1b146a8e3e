//! Reading and changing a Lease object.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;

/// One that isn't stored, and so has no version.
pub fn blank(namespace: &str, name: &str) -> Lease {
    let mut lease = Lease::default();
    lease.metadata.namespace = Some(namespace.into());
    lease.metadata.name = Some(name.into());
    lease
}

pub fn holder(lease: &Lease) -> Option<&str> {
    let holder = lease.spec.as_ref()?.holder_identity.as_deref();
    holder.filter(|holder| !holder.is_empty())
}

pub fn duration(lease: &Lease) -> Option<Duration> {
    let seconds = lease.spec.as_ref()?.lease_duration_seconds?;
    seconds.try_into().ok().map(Duration::from_secs)
}

pub fn held(mut lease: Lease, identity: &str, duration: Duration) -> Lease {
    let now = MicroTime(Timestamp::now());
    let changes_hands = holder(&lease) != Some(identity);
    let spec = lease.spec.get_or_insert_default();
    if changes_hands {
        spec.holder_identity = Some(identity.into());
        spec.acquire_time = Some(now.clone());
        spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |n| n.saturating_add(1)));
    }
    spec.lease_duration_seconds = duration.as_secs().try_into().ok();
    spec.renew_time = Some(now);
    lease
}

pub fn vacated(mut lease: Lease) -> Lease {
    lease.spec.get_or_insert_default().holder_identity = None;
    lease
}
