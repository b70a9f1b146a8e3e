//! Deleting children.

use futures::{StreamExt, stream};
use kube::ResourceExt;
use kube::api::{DeleteParams, Preconditions};

use super::inventory::{self, Inventory, Live};
use super::render::{Child, ChildId, Deferral};
use super::{Pass, apply, readiness};
use crate::reconcile::{Step, Stored};

/// The children that the render no longer has and that nothing still needs.
pub fn orphans(children: &[Child], inventory: &Inventory) -> Vec<ChildId> {
    let mut servers = children.iter().filter(|child| child.id.kind.is("Server"));
    let servers_ready = servers
        .all(|server| server.deferred.is_none() && readiness::is_ready(&server.id, inventory));
    let orphans = unrendered(children, inventory);
    let orphans = orphans.filter(|(id, live)| servers_ready || !is_way_back(id, live));
    orphans.map(|(id, _)| id.clone()).collect()
}

/// The children that are going, or will go.
pub fn unrendered<'a>(
    children: &[Child],
    inventory: &'a Inventory,
) -> impl Iterator<Item = (&'a ChildId, &'a Live)> {
    let is_kept = |id: &ChildId| {
        // The name of a document that waits for status may be a stand-in too.
        let may_be =
            |child: &Child| child.deferred == Some(Deferral::Status) && child.id.kind == id.kind;
        children
            .iter()
            .any(|child| child.id == *id || may_be(child))
    };
    let live = inventory.children.iter();
    live.filter(move |(id, _)| !is_kept(id))
}

/// What the server was built from. Until it is ready as rendered, it may still use this, and undoing
/// the edit needs it.
fn is_way_back(id: &ChildId, live: &Live) -> bool {
    ["Image", "Network", "KeyPair", "SecurityGroup"]
        .iter()
        .any(|kind| id.kind.is(kind))
        || live.is_boot_disk()
}

/// Deletes children. Each stays in the inventory until it is gone.
pub async fn delete(pass: &Pass, inventory: &mut Inventory, ids: &[ChildId]) -> Step {
    let is_live = |id: &&ChildId| {
        inventory
            .children
            .get(id)
            .is_some_and(|it| !it.is_deleted())
    };
    let ids: Vec<_> = ids.iter().filter(is_live).cloned().collect();
    if ids.is_empty() {
        return Ok(());
    }
    inventory::confirm_machine(pass).await?;
    let sends: Vec<_> = ids
        .iter()
        .map(|id| delete_one(pass, inventory, id))
        .collect();
    let replies: Vec<_> = stream::iter(sends)
        .buffered(apply::CONCURRENCY)
        .collect()
        .await;
    let mut outcome = Ok(());
    for (id, reply) in ids.iter().zip(replies) {
        match reply {
            Ok(Some(lingering)) => inventory.written(id, lingering),
            Ok(None) => drop(inventory.children.remove(id)),
            Err(blocked) => outcome = Err(blocked),
        }
    }
    outcome
}

async fn delete_one(pass: &Pass, inventory: &Inventory, id: &ChildId) -> Step<Option<Stored>> {
    let Some(live) = inventory.children.get(id) else {
        return Ok(None);
    };
    let api = inventory.store(&id.kind)?.api(pass);
    match api.delete(&id.name, &only_this(&live.stored)).await {
        Ok(reply) => Ok(reply
            .left()
            .filter(|object| object.metadata.deletion_timestamp.is_some())),
        Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
        Err(error) => Err(error.into()),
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
