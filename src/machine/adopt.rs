//! Objects that have a child's name and aren't the machine's child.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{Resource, ResourceExt};
use serde_json::json;

use super::inventory::{self, Inventory, Live};
use super::render::{Blueprint, Child, ChildId, Deferral};
use super::{Pass, prune};
use crate::api::{Reason, keys};
use crate::reconcile::{Blocked, Step, Stored, Topic};

/// No watch tells when a stranger's object of another kind goes.
const RECHECK: Duration = Duration::from_secs(10);
const DOOMED_RECHECK: Duration = Duration::from_secs(2);

/// Adopts what a restore or an orphaning left of this machine, and refuses to go on if a stranger
/// has one of the names. Nothing is applied then, since a sibling could refer to that name.
pub async fn claim_names(
    pass: &Pass,
    inventory: &mut Inventory,
    blueprint: &Blueprint,
    children: &[Child],
) -> Step {
    for Child { id, deferred, .. } in children {
        if inventory.children.contains_key(id) || *deferred == Some(Deferral::Status) {
            continue;
        }
        let store = inventory.store(&id.kind)?;
        let existing = match id.kind.is_leaf() {
            true => pass
                .find(&store.cache, Topic::Named(pass.neighbour(&id.name)))
                .pop(),
            // This watch selects by our label, so it hides strangers.
            false => store.api(pass).get_opt(&id.name).await?.map(Arc::new),
        };
        let Some(existing) = existing else { continue };
        if existing.controller_uid() == pass.object.metadata.uid.as_deref() {
            inventory.children.insert(id.clone(), Live::new(existing));
            continue;
        }
        check_adoptable(pass.name(), id, &existing)?;
        check_not_doomed(id, &existing)?;
        adopt(pass, inventory, id, &existing).await?;
    }
    // Those that the spec no longer has are adopted too, so that they are pruned.
    for (id, former) in inventory.disowned(pass) {
        if !former.is_deleted()
            && !blueprint.refers_to(&id)
            && !inventory.children.contains_key(&id)
        {
            adopt(pass, inventory, &id, &former.stored).await?;
        }
    }
    Ok(())
}

async fn adopt(pass: &Pass, inventory: &mut Inventory, id: &ChildId, existing: &Stored) -> Step {
    inventory::confirm_machine(pass).await?;
    let others = existing.owner_references().iter().cloned();
    let owners: Vec<_> = others.chain(owner_reference(pass)).collect();
    let metadata =
        json!({"resourceVersion": existing.resource_version(), "ownerReferences": owners});
    let patch = json!({ "metadata": metadata });
    let adopted = inventory
        .store(&id.kind)?
        .merge(pass, existing, patch)
        .await?;
    inventory.written(id, adopted);
    Ok(())
}

/// Lets go of the children that the spec now names by `ref`, which says that it doesn't own them.
/// They keep their annotation, so that undoing the edit adopts them again.
pub async fn disown_referenced(
    pass: &Pass,
    inventory: &mut Inventory,
    blueprint: &Blueprint,
    children: &[Child],
) -> Step {
    let referenced = prune::unrendered(children, inventory)
        .filter(|(id, live)| blueprint.refers_to(id) && !live.is_deleted());
    let referenced: Vec<_> = referenced
        .map(|(id, live)| (id.clone(), live.stored.clone()))
        .collect();
    for (id, child) in referenced {
        let mut owners = child.owner_references().to_vec();
        owners.retain(|owner| !keys::is_machine(owner));
        let patch = json!({"metadata": {
            "resourceVersion": child.resource_version(),
            "ownerReferences": owners,
            "labels": {keys::MACHINE: null},
        }});
        let disowned = inventory
            .store(&id.kind)?
            .merge(pass, &child, patch)
            .await?;
        inventory.written(&id, disowned);
    }
    Ok(())
}

/// The garbage collector deletes what a predecessor still owns, and such a leaf retains its cloud
/// resource. With a live owner it would take that same deletion for an order.
fn check_not_doomed(id: &ChildId, existing: &Stored) -> Step {
    if existing.controller_uid().is_none() && existing.metadata.deletion_timestamp.is_none() {
        return Ok(());
    }
    let message = format!("waiting until {id} of an earlier machine of this name is gone");
    Err(Blocked::waiting(Reason::WaitingForReference, message).recheck_after(DOOMED_RECHECK))
}

/// It blocks the owner's deletion, so that a foreground delete waits for the child.
pub fn owner_reference(pass: &Pass) -> Option<OwnerReference> {
    let owner = pass.object.controller_owner_ref(&())?;
    Some(OwnerReference {
        block_owner_deletion: Some(true),
        ..owner
    })
}

pub fn check_adoptable(machine: &str, id: &ChildId, existing: &Stored) -> Step {
    let controller = existing
        .owner_references()
        .iter()
        .find(|o| o.controller == Some(true));
    // A machine that had our name is gone, since we have it now.
    let is_predecessor = |owner: &OwnerReference| keys::is_machine(owner) && owner.name == machine;
    let claim = id.claim(machine);
    let message = match controller.filter(|owner| !is_predecessor(owner)) {
        Some(OwnerReference { kind, name, .. }) => {
            format!("{id} exists and belongs to {kind}/{name}; delete it, or rename the machine")
        }
        None if existing.annotations().get(keys::CHILD) == Some(&claim) => return Ok(()),
        None => format!(
            "{id} exists and was not made for this machine; delete it, rename the machine, or \
             hand it over with the annotation {}={claim}",
            keys::CHILD
        ),
    };
    Err(Blocked::stalled(Reason::Conflict, message).recheck_after(RECHECK))
}
