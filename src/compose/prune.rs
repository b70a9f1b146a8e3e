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
            .filter_map(|id| Some((id, self.inventory.children.get(id)?)));
        let live = live.filter(|(_, live)| !live.is_deleted());
        let doomed: Vec<_> = live.map(|(id, live)| (id, live.stored.clone())).collect();
        if doomed.is_empty() {
            return Ok(());
        }
        self.confirm_owner().await?;
        let deletes = doomed.iter().map(|(id, child)| self.delete(id, child));
        let (replies, mut outcome) = (concurrently(deletes.collect()).await, Ok(()));
        for ((id, _), reply) in doomed.iter().zip(replies) {
            match reply {
                Ok(Some(lingering)) => self.written(id, lingering),
                Ok(None) => drop(self.inventory.children.remove(id)),
                Err(blocked) => outcome = Err(blocked),
            }
        }
        outcome
    }

    async fn delete(&self, id: &ChildId, child: &Stored) -> Step<Option<Stored>> {
        let api = self
            .store(&id.kind)?
            .api(&self.pass.context, self.pass.namespace());
        match api.delete(&id.name, &only_this(child)).await {
            Ok(reply) => Ok(reply
                .left()
                .filter(|it| it.metadata.deletion_timestamp.is_some())),
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// The version guards against an object that stopped being ours a moment ago.
pub fn only_this(object: &Stored) -> DeleteParams {
    let (uid, resource_version) = (object.uid(), object.resource_version());
    DeleteParams::background().preconditions(Preconditions {
        uid,
        resource_version,
    })
}
