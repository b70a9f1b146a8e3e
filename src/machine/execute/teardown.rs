//! Deleting a machine. A render only informs it, so it finishes without a template.
//!
//! All children are deleted at once, as a foreground delete does anyway. The order comes from the
//! leaves, each of which waits while it is in use.

use kube::ResourceExt;

use super::intent::Intent;
use super::{propagate, reclaim};
use crate::api::{Kind, OrderAction, Reason, StackitMachine};
use crate::compose::{ChildId, Inventory};
use crate::machine::Composer;
use crate::machine::connection::Connection;
use crate::machine::plan::Stage;
use crate::reconcile::{Blocked, Step};

/// Tells whether it is done.
pub async fn tear_down(composer: &mut Composer<'_>, intent: &Intent) -> Step<bool> {
    if composer.pass.object.spec.deletion_protection == Some(true) {
        propagate::propagate(composer, intent).await?;
        let message = "the machine is protected: set spec.deletionProtection to false to delete it";
        return Err(Blocked::stalled(Reason::DeletionProtected, message));
    }
    let former = composer.former_children();
    let mut is_orphaning = is_orphaning(&composer.pass.object, &former);
    composer.include_remembered().await?;
    // Before anything final, the caches are checked against the API server.
    let has_released = intent
        .earlier
        .children
        .values()
        .any(|it| it.released.is_some());
    if is_orphaning || has_released || composer.inventory.children.is_empty() {
        is_orphaning |= composer.include_unseen().await?;
    }
    if is_orphaning {
        // The garbage collector misses a child that was made while it orphaned the others.
        for id in Vec::from_iter(composer.inventory.children.keys().cloned()) {
            composer.orphan(&id).await?;
        }
        intent.record(composer, &Stage::Orphaning);
        composer.pass.save_status().await?;
        return finish(composer, &composer.former_children(), true, intent).await;
    }
    intent.record(composer, &Stage::TearingDown);
    reclaim::reclaim(composer, &[]).await?;
    if composer.inventory.children.is_empty() {
        return finish(composer, &former, !former.children.is_empty(), intent).await;
    }

    intent.record(composer, &Stage::TearingDown);
    propagate::to_leaves(composer, intent).await?;
    let situation = intent.situation(&composer.pass.object, &composer.inventory);
    let mut connection = Connection::cached(composer.pass).await?;
    connection.update(composer.pass, &situation, None).await?;
    composer.pass.save_status().await?;
    let all = Vec::from_iter(composer.inventory.children.keys().cloned());
    composer.prune(&all).await?;
    Ok(false)
}

/// Whether the children are to stay. The garbage collector may be done before the operator looks,
/// and then only a child that this machine made and no longer owns tells. A disowned Server or
/// interface counts too, since a machine that had only begun to adopt must not delete what it uses.
fn is_orphaning(machine: &StackitMachine, former: &Inventory) -> bool {
    machine.finalizers().iter().any(|it| it == "orphan")
        || former.children.iter().any(|(id, live)| {
            id.kind.is("Server")
                || id.kind.is("NetworkInterface")
                || live.stored.creation_timestamp() >= machine.creation_timestamp()
        })
}

/// Once the machine is gone, its former children follow their own policies. So they get the latest
/// first, and one that is being deleted and is to retain its resource must have done so by then.
async fn finish(
    composer: &mut Composer<'_>,
    former: &Inventory,
    children_remain: bool,
    intent: &Intent,
) -> Step<bool> {
    propagate::to_former(composer, former, intent).await?;
    let disposal = composer
        .pass
        .object
        .status()
        .and_then(|it| it.disposal.as_ref());
    let is_to_delete = |id: &ChildId| {
        let order = disposal.and_then(|it| it.children.get(&id.to_string())?.order.as_ref());
        order.is_some_and(|it| it.action == OrderAction::Delete)
    };
    let mut going = former.children.iter().filter(|(_, live)| live.is_deleted());
    if let Some((id, _)) = going.find(|(id, _)| id.kind.is_leaf() && !is_to_delete(id)) {
        let message = format!("waiting until {id} is gone");
        return Err(Blocked::waiting(Reason::Deleting, message));
    }
    let connection = Connection::fetch(composer.pass).await?;
    connection.release(composer.pass, children_remain).await?;
    Ok(true)
}
