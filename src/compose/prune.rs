//! Deleting children.

use kube::ResourceExt;
use kube::api::{DeleteParams, Preconditions};

use super::child::ChildId;
use super::composer::{Composer, Owner, concurrently};
use crate::reconcile::{Step, Stored};

impl<O: Owner> Composer<'_, O> {
    /// Deletes children. Each stays in the inventory until it is gone.
    pub async fn prune(&mut self, ids: &[ChildId]) -> Step {
        let live = ids
            .iter()
            .filter_map(|id| Some((id, self.inventory.live(id)?)));
        let live = live.filter(|(_, live)| !live.is_deleted());
        let targets: Vec<_> = live.map(|(id, live)| (id, live.stored.clone())).collect();
        if targets.is_empty() {
            return Ok(());
        }
        self.confirm_owner().await?;
        let deletes = targets.iter().map(|(id, child)| self.delete(id, child));
        let (replies, mut outcome) = (concurrently(deletes.collect()).await, Ok(()));
        for ((id, _), reply) in targets.iter().zip(replies) {
            match reply {
                Ok(Some(lingering)) => self.written(id, lingering),
                Ok(None) => drop(self.inventory.children.remove(id)),
                Err(blocked) => outcome = Err(blocked),
            }
        }
        outcome
    }

    /// Gives the object if a finalizer still holds it.
    async fn delete(&self, id: &ChildId, child: &Stored) -> Step<Option<Stored>> {
        let is_held = |it: &Stored| it.metadata.deletion_timestamp.is_some();
        let api = self.api(&id.kind)?;
        match api.delete(&id.name, &only_this(child)).await {
            Ok(reply) => Ok(reply.left().filter(is_held)),
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// The version guards against an object that stopped being ours a moment ago.
pub fn only_this(object: &Stored) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions {
        uid: object.uid(),
        resource_version: object.resource_version(),
    })
}
