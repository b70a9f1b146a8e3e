//! Keeping the Secret for as long as a disk or a protected server may depend on it.

use std::collections::{BTreeMap, BTreeSet};

use kube::ResourceExt;
use serde_json::json;

use super::{Connection, api, id, store};
use crate::api::{DeletionPolicy, StackitMachine, keys};
use crate::machine::disposal::Wishes;
use crate::machine::render::ChildId;
use crate::machine::{Pass, prune};
use crate::reconcile::{Step, Topic};

/// The disks that the machine uses, each by its name on the Secret's list, and whether it would
/// outlive the machine.
pub type Disks = BTreeMap<String, bool>;

pub fn disks(wishes: &Wishes) -> Disks {
    let mut disks = Disks::new();
    let rendered = wishes.rendered.unwrap_or_default();
    for server in rendered.iter().filter(|child| child.id.kind.is("Server")) {
        let spec = &server.body["spec"];
        let refs = spec["volumeRefs"].as_array().into_iter().flatten();
        let names = refs
            .chain([&spec["bootVolumeRef"]])
            .filter_map(|it| it["name"].as_str());
        let is_own = |name: &&str| {
            rendered
                .iter()
                .any(|it| it.id == ChildId::leaf("Volume", name))
        };
        disks.extend(
            names
                .filter(|name| !is_own(name))
                .map(|name| (name.into(), true)),
        );
    }
    for (id, live) in &wishes.inventory.children {
        let spec = &live.body["spec"];
        let name = match id.kind.is("Volume") {
            true => id.name.clone(),
            // A template's Server may have a boot disk that no Volume stands for.
            false if id.kind.is("Server") && spec.get("bootVolumeRef").is_none() => id.to_string(),
            false => continue,
        };
        let stays = wishes.reason_to_retain(id).is_some()
            || spec["deletionPolicy"] == "Retain"
            || spec["bootVolume"]["deleteOnTermination"] == false;
        *disks.entry(name).or_default() |= stays;
    }
    disks
}

/// Holds the Secret while the machine is protected, which outlasts its namespace's deletion.
pub async fn protect(pass: &Pass) -> Step {
    let topic = Topic::Named(pass.neighbour(&id(pass.name()).name));
    let secret = pass.find(&store(pass).await?.cache, topic).pop();
    let is_protected = pass.object.spec.deletion_protection == Some(true);
    match Connection::of(pass.name(), secret) {
        Ok(mut connection) => connection.set_held(pass, is_protected).await,
        Err(_strangers) => Ok(()),
    }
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
    pub async fn release(mut self, pass: &Pass, leaves_children: bool) -> Step {
        self.set_held(pass, false).await?;
        let spec = &pass.object.spec;
        let data = spec.volumes.iter().map(|volume| volume.deletion_policy);
        let boot = spec
            .boot_volume
            .as_ref()
            .and_then(|boot| boot.deletion_policy);
        let mut policies = data.chain([boot, spec.deletion_policy]);
        let retains = policies.any(|policy| policy == Some(DeletionPolicy::Retain))
            || spec.volumes.iter().any(|volume| volume.r#ref.is_some());
        if let Some(secret) = self.secret.as_ref().filter(|secret| !secret.is_deleted())
            && !retains
            && !leaves_children
            && self.listed(keys::RETAINED).is_empty()
            && !pass.context.crd_is_going::<StackitMachine>().await?
        {
            api(pass)
                .delete(&self.id.name, &prune::only_this(&secret.stored))
                .await?;
        }
        Ok(())
    }

    /// A disk stays on the list after its Volume has gone, since that is what being retained means.
    pub(super) fn retained(&self, disks: &Disks) -> BTreeSet<String> {
        let mut retained = self.listed(keys::RETAINED);
        retained.retain(|name| !disks.contains_key(name));
        retained.extend(
            disks
                .iter()
                .filter(|(_, stays)| **stays)
                .map(|(name, _)| name.clone()),
        );
        retained
    }
}
