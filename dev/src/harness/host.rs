//! Sparing a restarted operator the wait for its dead predecessor's Lease.

use std::collections::BTreeSet;

use anyhow::Result;
use parking_lot::Mutex;

use super::Json;
use crate::cluster::{Cascade, Objects};

/// Where operators claim the namespaces that they serve.
const CLAIMS: &str = "kube-public";
const PREFIX: &str = "harness-";

static IN_USE: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The host name of one operator, with which its identity in a Lease begins.
pub(super) struct Host {
    name: String,
    claims: Objects,
}

impl Host {
    pub fn new(objects: &Objects) -> Self {
        let name = format!("{PREFIX}{:016x}", rand::random::<u64>());
        IN_USE.lock().insert(name.clone());
        let claims = objects.in_namespace(CLAIMS);
        Self { name, claims }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Deletes the claims of this host, whose operator must not be running. Those of worlds that
    /// have ended go too, or each start would list more of them.
    pub async fn free_dead_claims(&self) -> Result<()> {
        for claim in self.claims.list("Lease").await? {
            let holder = claim.text("/spec/holderIdentity");
            let (host, _) = holder.split_once('_').unwrap_or_default();
            if host == self.name {
                self.delete(claim.name()).await?;
            } else if host.starts_with(PREFIX) && !IN_USE.lock().contains(host) {
                // Another world may have got there first.
                _ = self.delete(claim.name()).await;
            }
        }
        Ok(())
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.claims.delete("Lease", name, Cascade::Background).await
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        IN_USE.lock().remove(&self.name);
    }
}
