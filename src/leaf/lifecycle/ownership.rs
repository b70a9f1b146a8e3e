//! Telling whether a resource that we can see is ours to write to.

use super::Job;
use crate::{
    leaf::{
        identity::{HOLDER, IMPORTED, Identity},
        kind::Leaf,
        reader::Reader,
    },
    reconcile::{Blocked, ObjectKey, Step, Topic},
    stackit::{Resource, wire},
};

impl<L: Leaf> Job<'_, L> {
    pub(super) fn is_held_here(&self, cloud: &L::Cloud) -> bool {
        cloud.labels().get(HOLDER) == Some(&self.shared.settings.cluster.holder)
    }

    /// Whether a resource with this object's labels was left by an earlier object of its name. An
    /// object that only found or imported its resource sent no create, so it has no duplicates.
    pub(super) fn is_left_by_earlier_object(&self, cloud: &L::Cloud) -> bool {
        let attempt = self.reader().attempt().unwrap_or_default();
        let import_id = &self.object().common().import_id;
        let own = self.object().cloud_id().or(import_id.as_deref());
        let must_be_sure = import_id.is_some() || !L::is_disposable(cloud);
        own != Some(cloud.id())
            && (cloud.labels().get(IMPORTED) != attempt.imported.as_ref()
                || own.is_some() && attempt.found && must_be_sure)
    }

    /// Stalls if we held the resource once and no longer do. An object that has never held it, such
    /// as one restored into a new cluster, is the one doing the taking over.
    ///
    /// The other cluster is saved as `status.successor`, since it may go on to replace or delete
    /// the resource, and we must not create it again then.
    pub(super) fn check_not_taken_over(
        &mut self,
        cloud: Option<&L::Cloud>,
        holder: Option<&String>,
    ) -> Step {
        let here = &self.shared.settings.cluster.holder;
        let record = self.pass.object.record_mut();
        if record.holder.as_ref() != Some(here) {
            record.successor = None;
        } else if let Some(holder) = holder {
            record.successor = (holder != here).then(|| holder.clone());
        }
        let cluster = record.successor.as_ref().map(describe_cluster);
        let Some(other) = cluster.or_else(|| self.other_object(cloud?)) else {
            return Ok(());
        };
        let (noun, id) = (L::Cloud::NOUN, self.object().cloud_id().unwrap_or_default());
        let message = format!(
            "{noun} {id} has been taken over by {other}, and is left alone. Deleting this object \
             won't delete it. To take it back, delete the object and apply it again"
        );
        Err(Blocked::conflict(message))
    }

    /// The cluster that may write to the resource.
    pub(super) async fn holder(&self, cloud: &L::Cloud) -> Step<Option<String>> {
        let volume = match cloud.labels_kept_on() {
            Some(id) => self.reader().get::<wire::Volume>(id).await?,
            None => None,
        };
        let newer = volume.as_ref().and_then(|it| it.labels.get(HOLDER));
        Ok(newer.or(cloud.labels().get(HOLDER)).cloned())
    }

    /// Who else has the resource. It is then not ours to delete.
    pub(super) async fn held_by_other(&self, cloud: &L::Cloud) -> Step<Option<String>> {
        let successor = || self.object().record()?.successor.clone();
        let holder = self.holder(cloud).await?.or_else(successor);
        let cluster = holder.filter(|holder| *holder != self.shared.settings.cluster.holder);
        Ok((cluster.map(describe_cluster)).or_else(|| self.other_object(cloud)))
    }

    /// The other object in this cluster that has relabelled the resource as its own.
    pub(super) fn other_object(&self, cloud: &L::Cloud) -> Option<String> {
        let relabelled =
            Identity::from_labels(cloud.labels()).is_some() && !self.reader().is_labelled(cloud);
        relabelled
            .then(|| self.reader().other_manager(cloud))
            .flatten()
    }
}

impl<L: Leaf> Reader<'_, L> {
    /// Another live object that manages the resource, or is about to find it by its labels.
    pub fn other_manager(&self, cloud: &L::Cloud) -> Option<String> {
        let cache = self.pass.context.cache::<L>();
        let mut candidates = self.pass.find(&cache, Topic::Holding(cloud.id().into()));
        if let Some(owner) = Identity::from_labels(cloud.labels())
            && self.is_from_this_cluster(cloud)
        {
            let key = ObjectKey::new(&owner.namespace, &owner.name);
            candidates.extend(self.pass.find(&cache, Topic::Named(key)));
        }
        let manages = |other: L| {
            let only_watches = other.common().existing_id.is_some() || other.is_lookup();
            !only_watches && other.cloud_id().is_none_or(|id| id == cloud.id())
        };
        let other_manager = candidates.into_iter().find(|other| {
            other.metadata.uid != self.object.meta().uid && other.decode().is_ok_and(manages)
        })?;
        Some(format!("{} {}", L::kind(&()), other_manager.key()))
    }
}

fn describe_cluster(holder: impl std::fmt::Display) -> String {
    format!("the cluster whose kube-system is {holder}")
}
