//! Deleting a machine. A render only informs it, so it finishes without a template.
//!
//! All children are deleted at once, as a foreground delete does anyway. The order comes from the
//! leaves, each of which waits while it is in use.

use kube::ResourceExt;

use super::composer::Intent;
use super::connection::{self, Connection};
use super::disposal::Stage;
use super::inventory::{Inventory, Live, Stores};
use super::render::{ChildId, ChildKind};
use super::{Pass, adopt, prune, reclaim, report, steer};
use crate::api::Reason;
use crate::reconcile::{Blocked, Step};

pub async fn tear_down(
    pass: &mut Pass,
    stores: &Stores,
    mut inventory: Inventory,
    intent: &Intent,
) -> Step {
    intent.record(pass, &inventory, &Stage::Held);
    if pass.object.spec.deletion_protection == Some(true) {
        connection::protect(pass).await?;
        steer::steer(pass, &mut inventory, &intent.earlier).await?;
        let message = "the machine is protected: set spec.deletionProtection to false to delete it";
        return Err(Blocked::stalled(Reason::DeletionProtected, message));
    }
    // With `--cascade=orphan` the garbage collector disowns the children, and they stay.
    let is_orphaning = pass.object.finalizers().iter().any(|it| it == "orphan");
    let mut former = stores.disowned_leaves(pass);
    if is_orphaning {
        former.children.append(&mut inventory.children);
    } else {
        stores.add_remembered(pass, &mut inventory).await?;
    }
    let mut leaves_children = is_orphaning || !former.children.is_empty();
    if inventory.children.is_empty() && !is_orphaning {
        leaves_children |= add_unseen(pass, &mut inventory).await?;
    }

    let disposal = intent.record(pass, &inventory, &Stage::TearingDown);
    if !is_orphaning {
        reclaim::reclaim(pass, &mut inventory, &disposal, &[]).await?;
    }
    if inventory.children.is_empty() {
        leave_behind(pass, former, intent).await?;
        return Connection::fetch(pass)
            .await?
            .release(pass, leaves_children)
            .await;
    }

    intent.record(pass, &inventory, &Stage::TearingDown);
    steer::steer(pass, &mut inventory, &intent.earlier).await?;
    let disks = connection::disks(&intent.wishes(&pass.object, &inventory));
    if pass.memory.retention_noted.as_ref() != Some(&disks) {
        Connection::fetch(pass)
            .await?
            .update(pass, &disks, None)
            .await?;
        pass.memory.retention_noted = Some(disks);
    }
    pass.save_status().await?;

    let doomed = inventory.children.keys().cloned().collect::<Vec<_>>();
    prune::delete(pass, &mut inventory, &doomed).await?;
    report::teardown(pass, &inventory)
}

/// Once the machine is gone, its former children follow their own policies. So they get the latest
/// first, and one that is being deleted must have retained its resource by then.
async fn leave_behind(pass: &mut Pass, mut former: Inventory, intent: &Intent) -> Step {
    let going = former.children.iter().find(|(_, live)| live.is_deleted());
    let going = going.map(|(id, _)| format!("waiting until {id} is gone"));
    intent.record(pass, &former, &Stage::Held);
    steer::steer(pass, &mut former, &intent.earlier).await?;
    going.map_or(Ok(()), |message| {
        Err(Blocked::waiting(Reason::Deleting, message))
    })
}

/// Asks the API server about each child that we have reported or tried to write, since the caches
/// may lag. Tells whether any lives on without its owner.
async fn add_unseen(pass: &Pass, inventory: &mut Inventory) -> Step<bool> {
    let reported = pass
        .object
        .status
        .iter()
        .flat_map(|status| &status.resource_statuses);
    let reported = reported.map(|entry| {
        let resource = entry.resource.clone();
        let kind = ChildKind {
            kind: resource.kind,
            group: resource.group,
            version: resource.version,
        };
        ChildId {
            kind,
            name: resource.name,
        }
    });
    let mut orphaned = false;
    for id in reported
        .chain(pass.memory.unconfirmed.iter().cloned())
        .collect::<Vec<_>>()
    {
        let Ok(store) = inventory.store(&id.kind) else {
            continue;
        };
        match store.api(pass).get_opt(&id.name).await? {
            Some(object) if object.controller_uid() == pass.object.metadata.uid.as_deref() => {
                inventory.children.insert(id, Live::new(object.into()));
            }
            Some(object) => orphaned |= adopt::check_adoptable(pass.name(), &id, &object).is_ok(),
            None => {}
        }
    }
    Ok(orphaned)
}
