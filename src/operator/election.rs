//! Leader election on a Lease.
//!
//! No replica compares its clock with another's. A standby takes the Lease once it has seen it
//! unchanged for the whole of its duration. The leader counts from the moment it *sent* its last
//! successful renewal, which is earlier, and gives up after two thirds of the duration. The last
//! third is the margin for clock rates and for requests that are already on their way.

use std::time::Duration;

use anyhow::Context;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

/// How often a standby looks at the Lease, and so how soon it follows a release.
const STANDBY_INTERVAL: Duration = Duration::from_millis(500);

/// Which Lease the replicas compete for.
#[derive(Clone, Debug)]
pub struct Election {
    /// `None` is the namespace of the pod, or of the kubeconfig's context.
    pub namespace: Option<String>,
    pub name: String,
    pub duration: Duration,
}

/// Why a leader must stop at once.
#[derive(Debug, thiserror::Error)]
pub enum LeaseLost {
    #[error("stopping: the lease could not be renewed in time")]
    Expired,
    #[error("stopping: the lease now belongs to {0}")]
    Replaced(String),
}

/// One replica's part in an [`Election`].
pub struct Elector {
    leases: Api<Lease>,
    name: String,
    duration: Duration,
    identity: String,
}

/// A version of the Lease, and when this replica first saw it.
struct Observed {
    version: Option<String>,
    since: Instant,
}

impl Elector {
    pub fn new(client: kube::Client, election: Election) -> Self {
        let namespace = election
            .namespace
            .unwrap_or_else(|| client.default_namespace().to_owned());
        // A restarted container keeps its host name, so the suffix gives it a new identity.
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| env!("CARGO_PKG_NAME").to_owned());
        Self {
            leases: Api::namespaced(client, &namespace),
            name: election.name,
            duration: election.duration,
            identity: format!("{host}_{}", uuid::Uuid::new_v4()),
        }
    }

    /// Waits until this replica holds the Lease, and returns the deadline for its first renewal.
    pub async fn acquire(&self) -> Instant {
        info!(lease = self.name, identity = self.identity, "standing by");
        let mut observed = None;
        loop {
            let deadline = self.next_deadline();
            match self.bounded(self.try_acquire(&mut observed)).await {
                Ok(true) => {
                    info!(lease = self.name, identity = self.identity, "leading");
                    return deadline;
                }
                Ok(false) => sleep(STANDBY_INTERVAL).await,
                Err(error) => {
                    warn!(lease = self.name, %error, "cannot acquire the lease");
                    sleep(self.renew_interval()).await;
                }
            }
        }
    }

    /// Renews the Lease for as long as it can. When this returns, the caller must stop acting.
    pub async fn hold(&self, mut deadline: Instant) -> LeaseLost {
        loop {
            match timeout_at(deadline, self.renew()).await {
                Ok(Ok(next)) => deadline = next,
                Ok(Err(lost)) => return lost,
                Err(_) => return LeaseLost::Expired,
            }
        }
    }

    /// Frees the Lease if this replica holds it, so that a standby need not wait it out.
    pub async fn release(&self) {
        match self.bounded(self.try_release()).await {
            Ok(true) => info!(lease = self.name, "released the lease"),
            Ok(false) => {}
            Err(error) => warn!(lease = self.name, %error, "cannot release the lease"),
        }
    }

    async fn try_acquire(&self, observed: &mut Option<Observed>) -> kube::Result<bool> {
        let lease = self.read().await?;
        let version = &lease.metadata.resource_version;
        let first_look = observed.is_none();
        observed.take_if(|seen| seen.version != *version);
        let seen = observed.get_or_insert_with(|| Observed {
            version: version.clone(),
            since: Instant::now(),
        });
        let expires_after = match holder(&lease) {
            Some(holder) if holder != self.identity => duration(&lease).unwrap_or(self.duration),
            // The Lease was deleted. Its holder may be cut off from the API server, and still act.
            None if version.is_none() && !first_look => self.duration,
            _ => Duration::ZERO,
        };
        if seen.since.elapsed() < expires_after {
            return Ok(false);
        }
        self.write(self.claimed(lease)).await
    }

    /// Tries until a renewal succeeds, or the Lease turns out to be another's.
    async fn renew(&self) -> Result<Instant, LeaseLost> {
        loop {
            sleep(self.renew_interval()).await;
            let deadline = self.next_deadline();
            match self.bounded(self.try_renew()).await {
                Ok(Ok(true)) => return Ok(deadline),
                Ok(Ok(false)) => {}
                Ok(Err(lost)) => return Err(lost),
                Err(error) => warn!(lease = self.name, %error, "cannot renew the lease"),
            }
        }
    }

    async fn try_renew(&self) -> kube::Result<Result<bool, LeaseLost>> {
        let lease = self.read().await?;
        match holder(&lease) {
            Some(holder) if holder != self.identity => Ok(Err(LeaseLost::Replaced(holder.into()))),
            _ => self.write(self.claimed(lease)).await.map(Ok),
        }
    }

    async fn try_release(&self) -> kube::Result<bool> {
        // A renewal that was abandoned on its way can still land first.
        loop {
            let mut lease = self.read().await?;
            if holder(&lease) != Some(&self.identity) {
                return Ok(false);
            }
            lease.spec.get_or_insert_default().holder_identity = None;
            if self.write(lease).await? {
                return Ok(true);
            }
        }
    }

    /// The stored Lease, or a blank one without a version.
    async fn read(&self) -> kube::Result<Lease> {
        let mut lease = self.leases.get_opt(&self.name).await?.unwrap_or_default();
        lease.metadata.name = Some(self.name.clone());
        Ok(lease)
    }

    /// Stores the Lease. False means that someone else wrote it since it was read.
    async fn write(&self, lease: Lease) -> kube::Result<bool> {
        let params = PostParams::default();
        let written = match lease.metadata.resource_version {
            Some(_) => self.leases.replace(&self.name, &params, &lease).await,
            None => self.leases.create(&params, &lease).await,
        };
        match written {
            Ok(_) => Ok(true),
            Err(kube::Error::Api(status)) if status.code == 409 => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn claimed(&self, mut lease: Lease) -> Lease {
        let now = MicroTime(Timestamp::now());
        let changes_hands = holder(&lease) != Some(&self.identity);
        let spec = lease.spec.get_or_insert_default();
        if changes_hands {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |n| n.saturating_add(1)));
        }
        spec.lease_duration_seconds = self.duration.as_secs().try_into().ok();
        spec.renew_time = Some(now);
        lease
    }

    /// Cuts a call short, so that one that hangs leaves time for another before the deadline.
    async fn bounded<T>(&self, call: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
        let reply = timeout(self.duration / 3, call).await;
        Ok(reply.context("the API server did not answer in time")??)
    }

    /// Until when this replica may act, if a write that it sends now succeeds.
    fn next_deadline(&self) -> Instant {
        Instant::now() + self.duration * 2 / 3
    }

    fn renew_interval(&self) -> Duration {
        self.duration / 8
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    let holder = lease.spec.as_ref()?.holder_identity.as_deref();
    holder.filter(|holder| !holder.is_empty())
}

fn duration(lease: &Lease) -> Option<Duration> {
    let seconds = lease.spec.as_ref()?.lease_duration_seconds?;
    seconds.try_into().ok().map(Duration::from_secs)
}
