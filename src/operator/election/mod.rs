//! Making sure that one operator acts in each namespace.
//!
//! An operator holds its [`claim`], and under `--leader-elect` a Lease of its own choosing as well.
//! It writes its claim first and looks for rivals second, so of two that start together at least
//! one sees the other, and steps back.
//!
//! No operator compares its clock with another's. A standby takes a Lease once it has seen it
//! unchanged for the whole of its duration. The leader counts from the moment it *sent* its last
//! successful renewal, which is earlier, and its [`Term`] ends after two thirds of the duration. The
//! last third is the margin for clock rates and for requests that are already on their way.

mod claim;
mod lease;
mod vigil;

use std::time::Duration;

use anyhow::Context;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use kube::api::{Api, ListParams, PostParams};
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use self::vigil::Vigil;
use crate::term::{Deadline, Term};

/// How often a standby looks at the Leases, and so how soon it follows a release.
const STANDBY_INTERVAL: Duration = Duration::from_millis(500);

/// What an operator competes for.
#[derive(Clone, Debug)]
pub struct Election {
    /// The namespaces to claim, sorted. None means all.
    pub served: Vec<String>,
    pub replica_lease: Option<ReplicaLease>,
    pub duration: Duration,
}

/// The Lease of `--leader-elect`. Versions that know no claims hold only this one.
#[derive(Clone, Debug)]
pub struct ReplicaLease {
    /// `None` is the namespace of the pod, or of the kubeconfig's context.
    pub namespace: Option<String>,
    pub name: String,
}

/// Why a leader must stop at once.
#[derive(Debug, thiserror::Error)]
pub enum LeaseLost {
    #[error("stopping: the lease could not be renewed in time")]
    Expired,
    #[error("stopping: the lease now belongs to {0}")]
    Replaced(String),
}

/// One operator's part in an [`Election`].
pub struct Elector {
    client: kube::Client,
    replica_lease: Option<Lease>,
    claim: Lease,
    duration: Duration,
    identity: String,
    term: Term,
}

enum Attempt {
    Won,
    /// Says who is in the way.
    Blocked(String),
    /// Another operator tried at the same time.
    Collided,
}

impl Elector {
    pub fn new(client: kube::Client, election: Election, term: Term) -> Self {
        let replica_lease = election.replica_lease.map(|it| {
            let namespace = it.namespace.as_deref();
            lease::blank(namespace.unwrap_or(client.default_namespace()), &it.name)
        });
        // A restarted container keeps its host name, so the suffix gives it a new identity.
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| env!("CARGO_PKG_NAME").to_owned());
        Self {
            client,
            replica_lease,
            claim: claim::of(&election.served),
            duration: election.duration,
            identity: format!("{host}_{}", uuid::Uuid::new_v4()),
            term,
        }
    }

    /// Waits until the term begins. It calls `standing_by` if another operator is in the way.
    pub async fn acquire(&self, standing_by: impl Fn()) {
        let mut vigil = Vigil::new(&self.identity, self.duration);
        let mut announced = String::new();
        loop {
            let deadline = self.next_deadline();
            match self.bounded(self.try_acquire(&mut vigil)).await {
                Ok(Attempt::Won) => break self.term.extend_to(deadline),
                Ok(Attempt::Blocked(cause)) => {
                    if cause != announced {
                        info!(identity = self.identity, cause, "standing by");
                        announced = cause;
                    }
                    standing_by();
                }
                Ok(Attempt::Collided) => self.release().await,
                Err(error) => {
                    warn!(%error, "cannot acquire the lease");
                    self.release().await;
                    sleep(self.renew_interval()).await;
                }
            }
            // At random, so that two that collided don't do so again.
            sleep(STANDBY_INTERVAL.mul_f64(rand::random_range(0.5..=1.0))).await;
        }
        let lease = self.claim.name_any();
        info!(lease, identity = self.identity, "leading");
    }

    /// Extends the term for as long as it can. When this returns, the process must end.
    ///
    /// A replica ends with its term, since it will be started again. A lone operator may have nobody
    /// to do that, so it sits out an outage, and goes on if the claim is still its own.
    pub async fn hold(&self) -> LeaseLost {
        tokio::select! {
            biased;
            () = self.term.lapse(), if self.replica_lease.is_some() => LeaseLost::Expired,
            lost = self.keep_renewing() => lost,
        }
    }

    /// Frees the Leases that this operator holds, so that a standby need not wait them out.
    pub async fn release(&self) {
        for blank in self.own() {
            match self.bounded(self.try_release(blank)).await {
                Ok(true) => info!(lease = blank.name_any(), "released the lease"),
                Ok(false) => {}
                Err(error) => warn!(lease = blank.name_any(), %error, "cannot release the lease"),
            }
        }
    }

    async fn try_acquire(&self, vigil: &mut Vigil<'_>) -> kube::Result<Attempt> {
        let (own, rivals) = (self.read_own().await?, self.rivals().await?);
        let all = [own.as_slice(), rivals.as_slice()].concat();
        if let Some(cause) = vigil.obstacle(&all, Instant::now()) {
            return Ok(Attempt::Blocked(cause));
        }
        // A silent rival is put out, so that it can't renew its claim when it comes back.
        let silent = rivals.into_iter().filter(|it| lease::holder(it).is_some());
        let mut writes = Vec::from_iter(silent.map(lease::vacated));
        writes.extend(own.into_iter().map(|it| self.held(it)));
        for lease in writes {
            if !self.write(lease).await? {
                return Ok(Attempt::Collided);
            }
        }
        let rival = self.active_rival().await?;
        Ok(rival.map_or(Attempt::Won, |_| Attempt::Collided))
    }

    async fn keep_renewing(&self) -> LeaseLost {
        let mut was_vacant = false;
        loop {
            sleep(self.renew_interval()).await;
            let deadline = self.next_deadline();
            match self.bounded(self.try_renew(&mut was_vacant)).await {
                Ok(Ok(true)) => self.term.extend_to(deadline),
                Ok(Ok(false)) => {}
                Ok(Err(lost)) => return lost,
                Err(error) => warn!(%error, "cannot renew the lease"),
            }
        }
    }

    /// `was_vacant` says that somebody deleted or freed a Lease, so that a rival may have begun.
    async fn try_renew(&self, was_vacant: &mut bool) -> kube::Result<Result<bool, LeaseLost>> {
        for lease in self.read_own().await? {
            match lease::holder(&lease) {
                Some(holder) if holder == self.identity => {}
                Some(holder) => return Ok(Err(LeaseLost::Replaced(holder.into()))),
                // Another operator may have come and gone.
                None if self.term.check().is_err() => return Ok(Err(LeaseLost::Expired)),
                None => *was_vacant = true,
            }
            if !self.write(self.held(lease)).await? {
                return Ok(Ok(false));
            }
        }
        if *was_vacant && let Some(rival) = self.active_rival().await? {
            return Ok(Err(LeaseLost::Replaced(rival)));
        }
        *was_vacant = false;
        Ok(Ok(true))
    }

    async fn try_release(&self, blank: &Lease) -> kube::Result<bool> {
        // A renewal that was abandoned on its way can still land first.
        loop {
            let lease = self.read(blank).await?;
            if lease::holder(&lease) != Some(&self.identity) {
                return Ok(false);
            }
            if self.write(lease::vacated(lease)).await? {
                return Ok(true);
            }
        }
    }

    fn own(&self) -> impl Iterator<Item = &Lease> {
        self.replica_lease.iter().chain([&self.claim])
    }

    async fn read_own(&self) -> kube::Result<Vec<Lease>> {
        futures::future::try_join_all(self.own().map(|blank| self.read(blank))).await
    }

    /// The stored Lease, or else the blank one.
    async fn read(&self, blank: &Lease) -> kube::Result<Lease> {
        let stored = self.api(blank).get_opt(&blank.name_any()).await?;
        Ok(stored.unwrap_or_else(|| blank.clone()))
    }

    async fn rivals(&self) -> kube::Result<Vec<Lease>> {
        let labelled = ListParams::default().labels(claim::LABEL);
        let mut claims = self.api(&self.claim).list(&labelled).await?.items;
        claims.retain(|other| claim::are_rivals(&self.claim, other));
        Ok(claims)
    }

    async fn active_rival(&self) -> kube::Result<Option<String>> {
        let rivals = self.rivals().await?;
        Ok(rivals.iter().find_map(lease::holder).map(String::from))
    }

    /// Stores the Lease. False means that someone else wrote it since it was read.
    async fn write(&self, lease: Lease) -> kube::Result<bool> {
        let (api, params) = (self.api(&lease), PostParams::default());
        let written = match lease.metadata.resource_version {
            Some(_) => api.replace(&lease.name_any(), &params, &lease).await,
            None => api.create(&params, &lease).await,
        };
        match written {
            Ok(_) => Ok(true),
            Err(kube::Error::Api(status)) if status.code == 409 => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn api(&self, lease: &Lease) -> Api<Lease> {
        Api::namespaced(self.client.clone(), &lease.namespace().unwrap_or_default())
    }

    fn held(&self, lease: Lease) -> Lease {
        lease::held(lease, &self.identity, self.duration)
    }

    /// Cuts a call short, so that one that hangs leaves time for another before the deadline.
    async fn bounded<T>(&self, call: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
        let reply = timeout(self.duration / 3, call).await;
        let reply = reply.context("the API server did not answer in time")?;
        reply.map_err(super::cluster::plain)
    }

    /// Until when this operator may act, if a write that it sends now succeeds.
    fn next_deadline(&self) -> Deadline {
        Deadline::after(self.duration * 2 / 3)
    }

    fn renew_interval(&self) -> Duration {
        self.duration / 8
    }
}
