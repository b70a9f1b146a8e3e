//! Telling whether a resource that we can see is ours to write to.

use super::Job;
use crate::{
    api::Reason,
    leaf::{
        identity::{HOLDER, IMPORTED, Identity, NAMESPACE},
        kind::Leaf,
    },
    reconcile::{Blocked, ObjectKey, Step, Topic},
    stackit::Resource,
};

impl<L: Leaf> Job<'_, L> {
    pub(super) fn is_held_here(&self, cloud: &L::Cloud) -> bool {
        cloud.labels().get(HOLDER) == Some(&self.shared.settings.cluster.holder)
    }

    /// Whether a resource with this object's labels was left by an earlier object of its name. One
    /// that has only found or imported can have made no duplicate.
    pub(super) fn is_predecessors(&self, cloud: &L::Cloud) -> bool {
        let (attempt, import_id) = (
            self.attempt().unwrap_or_default(),
            &self.object().common().import_id,
        );
        let own = self.object().cloud_id().or(import_id.as_deref());
        let must_be_sure = import_id.is_some() || !L::holds_no_data(cloud);
        own != Some(cloud.id())
            && (cloud.labels().get(IMPORTED) != attempt.imported.as_ref()
                || own.is_some() && attempt.found && must_be_sure)
    }

    /// Stalls if we held the resource once and no longer do. An object that has never held it, such
    /// as one restored into a new cluster, is the one doing the taking over.
    ///
    /// The successor goes on record, since it may go on to replace or delete the resource, and we
    /// must not make that again.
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
        Err(Blocked::stalled(Reason::Conflict, message))
    }

    /// Who else has the resource. It is then not ours to delete.
    pub(super) async fn held_by_other(&self, cloud: &L::Cloud) -> Step<Option<String>> {
        let successor = || self.object().record()?.successor.clone();
        let holder = L::holder(self, cloud).await?.or_else(successor);
        let cluster = holder.filter(|holder| *holder != self.shared.settings.cluster.holder);
        Ok((cluster.map(describe_cluster)).or_else(|| self.other_object(cloud)))
    }

    pub(super) fn other_object(&self, cloud: &L::Cloud) -> Option<String> {
        let relabelled =
            Identity::from_labels(cloud.labels()).is_some() && !self.is_labelled(cloud);
        relabelled.then(|| self.rival(cloud)).flatten()
    }

    /// Another live object that manages the resource, or is about to find it by its labels.
    pub(super) fn rival(&self, cloud: &L::Cloud) -> Option<String> {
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
        let rival = candidates.into_iter().find(|other| {
            other.metadata.uid != self.object().meta().uid && other.decode().is_ok_and(manages)
        })?;
        Some(format!("{} {}", L::kind(&()), rival.key()))
    }

    /// Namespaces may share an account, and must not reach each other's resources through it.
    pub fn check_namespace<R: Resource>(&self, cloud: &R) -> Step {
        match cloud.labels().get(NAMESPACE) {
            Some(other) if other != self.pass.namespace() => Err(Blocked::stalled(
                Reason::Conflict,
                format!(
                    "{} {} belongs to namespace {other}: use one of this namespace's, or hand it \
                     over by removing its {NAMESPACE} label in STACKIT",
                    R::NOUN,
                    cloud.id(),
                ),
            )),
            _ => Ok(()),
        }
    }
}

fn describe_cluster(holder: impl std::fmt::Display) -> String {
    format!("the cluster whose kube-system is {holder}")
}
