//! What a standby knows of the Leases that are in its way.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use tokio::time::Instant;

use super::lease;
use crate::reconcile::ObjectKey;

/// Times each Lease by this process's own clock, from when it was last seen to change.
pub struct Vigil<'a> {
    identity: &'a str,
    /// For a Lease that states none.
    duration: Duration,
    held: BTreeMap<ObjectKey, Held>,
}

struct Held {
    holder: String,
    /// `None` once the Lease is deleted.
    version: Option<String>,
    duration: Duration,
    since: Instant,
}

impl<'a> Vigil<'a> {
    pub fn new(identity: &'a str, duration: Duration) -> Self {
        Self {
            identity,
            duration,
            held: BTreeMap::new(),
        }
    }

    /// Takes the Leases as they are now, and names one whose holder may still act.
    pub fn obstacle(&mut self, leases: &[Lease], now: Instant) -> Option<String> {
        let stored = leases.iter();
        let stored = stored.filter(|it| it.metadata.resource_version.is_some());
        let stored = BTreeMap::from_iter(stored.map(|it| (ObjectKey::of(&it.metadata), it)));
        // The holder of a deleted Lease may be cut off from the API server, and still act.
        for (key, held) in &mut self.held {
            if !stored.contains_key(key) && held.version.take().is_some() {
                held.since = now;
            }
        }
        for (key, lease) in stored {
            let version = &lease.metadata.resource_version;
            match lease::holder(lease).filter(|holder| *holder != self.identity) {
                None => _ = self.held.remove(&key),
                Some(_) if self.held.get(&key).is_some_and(|it| it.version == *version) => {}
                Some(holder) => {
                    let held = Held {
                        holder: holder.into(),
                        version: version.clone(),
                        duration: lease::duration(lease).unwrap_or(self.duration),
                        since: now,
                    };
                    self.held.insert(key, held);
                }
            }
        }
        let mut all = self.held.iter();
        let (key, held) = all.find(|(_, it)| now.duration_since(it.since) < it.duration)?;
        Some(format!("{} holds the Lease {key}", held.holder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DURATION: Duration = Duration::from_secs(15);

    fn held(name: &str, holder: &str, version: u32) -> Lease {
        let mut lease = lease::held(lease::blank("n", name), holder, DURATION);
        lease.metadata.resource_version = Some(version.to_string());
        lease
    }

    /// Whether the way is free at each look, which is so many seconds after the first.
    fn looks(looks: &[(u64, &[Lease])]) -> Vec<bool> {
        let (mut vigil, start) = (Vigil::new("us", DURATION), Instant::now());
        let look = |(seconds, leases): &(u64, &[Lease])| {
            let now = start + Duration::from_secs(*seconds);
            vigil.obstacle(leases, now).is_none()
        };
        looks.iter().map(look).collect()
    }

    #[test]
    fn silent_leases_are_waited_out_side_by_side_and_a_renewal_starts_over() {
        let silent = [held("a", "them", 1), held("b", "them", 2)];
        let free = looks(&[(0, &silent), (14, &silent), (15, &silent)]);
        assert_eq!(free, [false, false, true]);

        let renewed = [held("a", "them", 1), held("b", "them", 3)];
        let free = looks(&[(0, &silent), (9, &renewed), (23, &renewed), (24, &renewed)]);
        assert_eq!(free, [false, false, false, true]);
    }

    #[test]
    fn a_release_frees_at_once_and_a_deletion_does_not() {
        let taken = [held("a", "them", 1)];
        let released = [lease::vacated(held("a", "them", 2)), held("b", "us", 3)];
        assert_eq!(looks(&[(0, &taken), (1, &released)]), [false, true]);

        let deleted = [lease::blank("n", "a")];
        let free = looks(&[(0, &taken), (9, &deleted), (23, &[]), (24, &deleted)]);
        assert_eq!(free, [false, false, false, true]);
    }
}
