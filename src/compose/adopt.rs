//! Adopting what was made for an owner but lacks its owner reference, and releasing children.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use serde_json::{Value as Json, json};

use super::child::{Child, ChildId, Deferral};
use super::composer::{Composer, Owner};
use super::inventory::Inventory;
use crate::api::{Reason, keys};
use crate::reconcile::{Blocked, Step, Stored, Topic};

/// The watches of other kinds select by our label, so none tells when a stranger's object goes.
const STRANGER_RECHECK: Duration = Duration::from_secs(10);
const PREDECESSOR_RECHECK: Duration = Duration::from_secs(2);

impl<O: Owner> Composer<'_, O> {
    /// Adopts what a restore or an orphaning left under the rendered names. Stalls if a stranger,
    /// an object that isn't this owner's, has one of them, since a sibling could refer to it.
    pub async fn claim_names(&mut self, children: &[Child]) -> Step {
        for Child { id, deferred, .. } in children {
            if self.inventory.children.contains_key(id) || *deferred == Some(Deferral::Status) {
                continue;
            }
            let pass = &self.pass;
            let existing = if id.kind.is_leaf() {
                let named = Topic::Named(pass.neighbour(&id.name));
                pass.find(&self.store(&id.kind)?.cache, named).pop()
            } else {
                // This kind's watch selects by our label, so it hides strangers.
                self.api(&id.kind)?.get_opt(&id.name).await?.map(Arc::new)
            };
            let Some(existing) = existing else { continue };
            if self.owns(&existing) {
                self.inventory.insert(id.clone(), existing);
                continue;
            }
            check_adoptable::<O>(pass.name(), id, &existing)?;
            self.adopt(id, &existing).await?;
        }
        Ok(())
    }

    /// The objects of the inventory's kinds that were made for an owner of this name, and have none.
    pub fn former_children(&self) -> Inventory {
        let (mut former, owner) = (Inventory::default(), self.pass.name());
        for (kind, store) in &self.stores {
            let disowned = Topic::Disowned(self.pass.neighbour(owner));
            for stored in self.pass.find(&store.cache, disowned) {
                let id = ChildId::new(kind, &stored.name_any());
                let is_claimed = stored.annotations().get(keys::CHILD) == Some(&id.claim(owner));
                if is_claimed && stored.labels().contains_key(O::LABEL) {
                    former.insert(id, stored);
                }
            }
        }
        former
    }

    pub async fn adopt(&mut self, id: &ChildId, existing: &Stored) -> Step {
        // The garbage collector deletes what a predecessor still owns, and that deletion must not
        // pass for one of this owner's.
        if existing.controller_uid().is_some() || existing.metadata.deletion_timestamp.is_some() {
            let noun = O::NOUN;
            let message = format!("waiting until {id} of an earlier {noun} of this name is gone");
            let blocked = Blocked::waiting(Reason::WaitingForReference, message);
            let blocked = blocked.doubtful_if(existing.progress().holds("Stalled"));
            return Err(blocked.recheck_after(PREDECESSOR_RECHECK));
        }
        self.confirm_owner().await?;
        let others = existing.owner_references().iter().cloned();
        let owners: Vec<_> = others.chain(self.owner_reference()).collect();
        self.set_metadata(id, existing, json!({ "ownerReferences": owners }))
            .await
    }

    /// Lets go of a child. It keeps its annotation, so that it is adopted if it is rendered again.
    pub async fn disown(&mut self, id: &ChildId) -> Step {
        self.release(id, json!({"labels": {O::LABEL: null}})).await
    }

    /// Does what the garbage collector does to orphan a child, which stays a former child.
    pub async fn orphan(&mut self, id: &ChildId) -> Step {
        self.release(id, json!({})).await
    }

    async fn release(&mut self, id: &ChildId, mut metadata: Json) -> Step {
        let Some(child) = self.inventory.live(id).map(|it| it.stored.clone()) else {
            return Ok(());
        };
        let mut owners = child.owner_references().to_vec();
        owners.retain(|owner| owner.controller != Some(true));
        metadata["ownerReferences"] = json!(owners);
        self.set_metadata(id, &child, metadata).await
    }

    async fn set_metadata(&mut self, id: &ChildId, object: &Stored, mut metadata: Json) -> Step {
        metadata["resourceVersion"] = json!(object.resource_version());
        let patch = json!({ "metadata": metadata });
        let store = self.store(&id.kind)?;
        let reply = store.merge(&self.pass.context, object, patch).await?;
        self.written(id, reply);
        Ok(())
    }

    /// It blocks the owner's deletion, so that a foreground delete waits for the child.
    pub(super) fn owner_reference(&self) -> Option<OwnerReference> {
        Some(OwnerReference {
            block_owner_deletion: Some(true),
            ..self.pass.object.controller_owner_ref(&())?
        })
    }

    /// Asks the API server about each child that was reported or written to, since the caches may
    /// lag. Tells whether any lives on without its owner.
    pub async fn include_unseen(&mut self) -> Step<bool> {
        let reported = self.pass.object.resource_statuses().iter();
        let mut ids: Vec<_> = reported.map(|it| ChildId::from(&it.resource)).collect();
        ids.extend(self.pass.memory.unconfirmed.iter().cloned());
        let mut is_any_orphaned = false;
        for id in ids {
            let Ok(api) = self.api(&id.kind) else {
                continue;
            };
            match api.get_opt(&id.name).await? {
                Some(object) if self.owns(&object) => self.inventory.insert(id, object.into()),
                Some(object) => {
                    is_any_orphaned |= check_adoptable::<O>(self.pass.name(), &id, &object).is_ok()
                }
                None => {}
            }
        }
        Ok(is_any_orphaned)
    }
}

/// Stalls unless `existing` was made for an owner of the kind `O` and this name.
pub fn check_adoptable<O: Owner>(owner: &str, id: &ChildId, existing: &Stored) -> Step {
    let mut owners = existing.owner_references().iter();
    let controller = owners.find(|it| it.controller == Some(true));
    // An owner that had our name is gone, since we have it now.
    let is_predecessor = |it: &OwnerReference| {
        it.kind == O::kind(&())
            && it.api_version.split('/').next() == Some(keys::GROUP)
            && it.name == owner
    };
    let (claim, noun) = (id.claim(owner), O::NOUN);
    let message = match controller.filter(|it| !is_predecessor(it)) {
        Some(OwnerReference { kind, name, .. }) => {
            format!("{id} exists and belongs to {kind}/{name}; delete it, or rename the {noun}")
        }
        None if existing.annotations().get(keys::CHILD) == Some(&claim) => return Ok(()),
        None => format!(
            "{id} exists and was not made for this {noun}; delete it, rename the {noun}, or \
             hand it over with the annotation {}={claim}",
            keys::CHILD
        ),
    };
    Err(Blocked::stalled(Reason::Conflict, message).recheck_after(STRANGER_RECHECK))
}
