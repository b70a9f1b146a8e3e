//! Deleting a machine. A render only informs it, so it finishes without a template.
//!
//! All children are deleted at once, as a foreground delete does anyway. The order comes from the
//! leaves, each of which waits while it is in use.

use kube::ResourceExt;

use super::intent::Intent;
use super::{propagate, reclaim};
use crate::api::{Reason, StackitMachine};
use crate::compose::Inventory;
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
    let mut former = composer.former_children();
    // With `--cascade=orphan` the garbage collector disowns the children, and they stay.
    let machine = &composer.pass.object;
    if machine.finalizers().iter().any(|it| it == "orphan") {
        former.children.append(&mut composer.inventory.children);
        return finish(composer, &former, true, intent).await;
    }
    // The garbage collector misses a child that was made while it orphaned the others. And a
    // machine that had only begun to adopt must not delete what the orphaned server uses.
    if has_orphans(machine, &former) && !composer.inventory.children.is_empty() {
        for id in Vec::from_iter(composer.inventory.children.keys().cloned()) {
            composer.orphan(&id).await?;
        }
        return Err(Blocked::outdated());
    }
    composer.include_remembered().await?;
    let mut children_remain = !former.children.is_empty();
    if composer.inventory.children.is_empty() {
        children_remain |= composer.include_unseen().await?;
    }
    intent.record(composer, &Stage::TearingDown);
    reclaim::reclaim(composer, &[]).await?;
    if composer.inventory.children.is_empty() {
        return finish(composer, &former, children_remain, intent).await;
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

/// Whether a Server, or any child that this machine made, has no owner.
fn has_orphans(machine: &StackitMachine, former: &Inventory) -> bool {
    former.children.iter().any(|(id, live)| {
        id.kind.is("Server") || live.stored.creation_timestamp() >= machine.creation_timestamp()
    })
}

/// Once the machine is gone, its former children follow their own policies. So they get the latest
/// first, and one that is being deleted must have retained its resource by then.
async fn finish(
    composer: &mut Composer<'_>,
    former: &Inventory,
    children_remain: bool,
    intent: &Intent,
) -> Step<bool> {
    propagate::to_former(composer, former, intent).await?;
    if let Some((id, _)) = former.children.iter().find(|(_, live)| live.is_deleted()) {
        let message = format!("waiting until {id} is gone");
        return Err(Blocked::waiting(Reason::Deleting, message));
    }
    let connection = Connection::fetch(composer.pass).await?;
    connection.release(composer.pass, children_remain).await?;
    Ok(true)
}
