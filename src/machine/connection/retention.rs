//! Keeping the Secret for as long as a disk or a protected server may depend on it.

use std::collections::{BTreeMap, BTreeSet};

use kube::ResourceExt;
use serde_json::json;

use super::{Connection, api};
use crate::api::{DeletionPolicy, ServerSpec, StackitMachine, keys};
use crate::compose::{self, ChildId};
use crate::machine::Pass;
use crate::machine::leaves::LeafObject;
use crate::machine::plan::Situation;
use crate::reconcile::Step;

/// The disks that the machine uses, each by its name on the Secret's list, and whether it would
/// outlive the machine.
fn disks(situation: &Situation) -> BTreeMap<String, bool> {
    let mut disks = BTreeMap::new();
    let rendered = situation.rendered.unwrap_or_default();
    let servers = rendered.iter().filter(|child| child.id.kind.is("Server"));
    for spec in servers.filter_map(|server| server.typed_spec::<ServerSpec>()) {
        let used = spec.volume_refs.into_iter().chain(spec.boot_volume_ref);
        for id in used.map(|it| ChildId::leaf("Volume", &it.name)) {
            if !rendered.iter().any(|child| child.id == id) {
                disks.insert(id.name, true);
            }
        }
    }
    for (id, live) in &situation.inventory.children {
        let is_server = id.kind.is("Server");
        let server = is_server.then(|| live.spec::<ServerSpec>()).flatten();
        let (name, outlives_server) = match server {
            None if id.kind.is("Volume") => (id.name.clone(), false),
            // A template's Server may have a boot disk that no Volume stands for.
            Some(spec) if spec.boot_volume_ref.is_none() => {
                let deletes = spec.boot_volume.and_then(|it| it.delete_on_termination);
                (id.to_string(), deletes == Some(false))
            }
            _ => continue,
        };
        *disks.entry(name).or_default() |= outlives_server
            || live.common().deletion_policy == DeletionPolicy::Retain
            || situation.reason_to_retain(id).is_some();
    }
    disks
}

/// Holds the Secret while the machine is protected, which outlasts its namespace's deletion.
pub async fn protect(pass: &Pass) -> Step {
    let is_protected = pass.object.spec.deletion_protection == Some(true);
    let mut connection = Connection::cached(pass).await?;
    connection.set_held(pass, is_protected).await
}

impl Connection {
    async fn set_held(&mut self, pass: &Pass, held: bool) -> Step {
        let Some(secret) = &self.secret else {
            return Ok(());
        };
        let mut finalizers = secret.stored.finalizers().to_vec();
        let is_held = finalizers.iter().any(|it| it == keys::PROTECTION_FINALIZER);
        // Kubernetes allows no new finalizer on what is being deleted.
        if is_held == held || held && secret.is_deleted() {
            return Ok(());
        }
        finalizers.retain(|other| other != keys::PROTECTION_FINALIZER);
        finalizers.extend(held.then(|| keys::PROTECTION_FINALIZER.into()));
        self.write(pass, json!({"metadata": {"finalizers": finalizers}}))
            .await
    }

    /// Deletes the Secret of a machine that is gone, unless something of it stays, as everything
    /// does when its CRD is deleted.
    pub async fn release(mut self, pass: &Pass, children_remain: bool) -> Step {
        self.set_held(pass, false).await?;
        let spec = &pass.object.spec;
        let data = spec.volumes.iter().map(|volume| volume.deletion_policy);
        let boot = spec.boot_volume.as_ref().and_then(|it| it.deletion_policy);
        let mut policies = data.chain([boot, spec.deletion_policy]);
        let retains = policies.any(|policy| policy == Some(DeletionPolicy::Retain))
            || spec.volumes.iter().any(|volume| volume.r#ref.is_some());
        if let Some(secret) = self.secret.as_ref().filter(|secret| !secret.is_deleted())
            && !retains
            && !children_remain
            && self.listed(keys::RETAINED).is_empty()
            && !pass.context.crd_is_going::<StackitMachine>().await?
        {
            let params = compose::only_this(&secret.stored);
            api(pass).delete(&self.id.name, &params).await?;
        }
        Ok(())
    }

    /// A disk stays on the list after its Volume has gone, since that is what being retained means.
    pub(super) fn retained(&self, situation: &Situation) -> BTreeSet<String> {
        let mut retained = self.listed(keys::RETAINED);
        for (name, stays) in disks(situation) {
            match stays {
                true => retained.insert(name),
                false => retained.remove(&name),
            };
        }
        retained
    }
}
