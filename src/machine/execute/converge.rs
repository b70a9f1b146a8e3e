//! The writes of one pass over a live machine.

use super::intent::Intent;
use super::{propagate, reclaim, upgrade};
use crate::api::{AddressType, AppliedTemplate, Kind};
use crate::compose::{Child, Inventory};
use crate::machine::connection;
use crate::machine::plan::{self, Meanwhile, Plan, Rendering, Stage};
use crate::machine::template::Rollouts;
use crate::machine::{Composer, Pass};
use crate::reconcile::{Blocked, Step};

/// How far the writes got, if none failed.
pub enum Applied {
    All,
    /// Only these leaves, whose answer the rest waits for.
    Probes(Vec<Child>),
    /// A rollout doesn't let the machine take its server down yet.
    Queued {
        /// What waits may be the machine's own edit, and not just the template's.
        holds_own_edit: bool,
        is_halted: bool,
    },
    /// There was no render.
    Nothing,
}

pub async fn converge(
    composer: &mut Composer<'_>,
    intent: &Intent,
    rollouts: &Rollouts,
) -> Step<Applied> {
    let uses_connection = intent.uses_connection();
    let mut connection = intent.connection.clone();
    let Ok(rendering) = &intent.rendering else {
        return Ok(Applied::Nothing);
    };
    let (blueprint, children) = (&rendering.blueprint, &rendering.children);
    adopt(composer, rendering).await?;
    let (pass, inventory) = (&*composer.pass, &composer.inventory);
    let resolve = |kind: &str, name: &str| pass.cloud_id_of(kind, name);
    let Plan { probes, changes } = plan::plan(&pass.object, rendering, inventory, &resolve);
    let notes = propagate::annotations(&pass.object, uses_connection);
    if let Some(probes) = probes? {
        if rendering.unresolved.is_none() {
            intent.record(composer, &Stage::Applying);
        }
        composer.apply(&probes, &notes).await?;
        return Ok(Applied::Probes(probes));
    }

    if let Some(connection) = &mut connection {
        connection.check_not_lost(pass, blueprint, inventory)?;
        // Without its values the Server is deferred, which hides what the edit does to it.
        if !uses_connection && connection::predates_values(inventory) {
            let situation = intent.situation(&composer.pass.object, &composer.inventory);
            connection.generate(composer, blueprint, &situation).await?;
            return Err(Blocked::outdated());
        }
    }
    let changes = changes?;
    let (mut applied, mut part) = (Applied::All, None);
    let template = blueprint.template();
    if !changes.disruptions.is_empty() && !rollouts.admit(composer.pass, template).await? {
        let meanwhile = plan::meanwhile(children, &changes, &composer.inventory);
        (applied, part) = wait_for_turn(composer.pass, meanwhile, rollouts);
        if part.is_none() {
            return Ok(applied);
        }
    }
    let (due, orphans, stage) = match &part {
        Some(it) => (
            &it.children,
            &it.orphans,
            Stage::PartlyApplied(it.orphans.clone()),
        ),
        None => (
            children,
            &changes.orphans,
            Stage::Applied(changes.orphans.clone()),
        ),
    };

    intent.record(composer, &Stage::Applying);
    upgrade::move_groups(composer, due).await?;
    composer.apply(due, &notes).await?;
    propagate::to_leaves(composer, intent).await?;
    for id in &changes.disowned {
        composer.disown(id).await?;
    }
    if let Some(connection) = &mut connection {
        let situation = intent.situation(&composer.pass.object, &composer.inventory);
        if !uses_connection {
            connection.generate(composer, blueprint, &situation).await?;
        }
        let observed = plan::observe(composer.pass.name(), &composer.inventory);
        let host = observed.address(AddressType::ExternalIp);
        let host = host.or(observed.address(AddressType::InternalIp));
        connection.update(composer.pass, &situation, host).await?;
    }

    intent.record(composer, &stage);
    if !orphans.is_empty() {
        // A leaf reads its order from the status, so that is saved before the leaf is deleted.
        composer.pass.save_status().await?;
    }
    composer.prune(orphans).await?;
    reclaim::reclaim(composer, children).await?;
    let is_deferred_server = |it: &Child| it.id.kind.is("Server") && it.deferred.is_some();
    if part.is_none() && !children.iter().any(is_deferred_server) {
        note_revision(composer.pass, rendering);
    }
    Ok(applied)
}

/// Gives the part to apply while the machine waits. That is nothing unless it has an edit of its
/// own, so that a template's mistake reaches as few machines as it can.
fn wait_for_turn(
    pass: &mut Pass,
    meanwhile: Option<Meanwhile>,
    rollouts: &Rollouts,
) -> (Applied, Option<Meanwhile>) {
    let is_halted = rollouts.is_halted_for(&pass.object);
    let generation = pass.object.metadata.generation;
    let held_back = meanwhile.as_ref().map(|it| it.digest(&pass.object));
    let (is_edited, holds_own_edit) = match &mut pass.object.status_mut().template {
        Some(note) if note.machine_generation == generation => {
            note.held_back = held_back;
            (false, false)
        }
        Some(note) => (true, held_back.is_none() || note.held_back != held_back),
        None => (true, true),
    };
    let queued = Applied::Queued {
        holds_own_edit,
        is_halted,
    };
    (queued, meanwhile.filter(|_| is_edited))
}

/// Adopts the machine's former children, even those no longer rendered, so that they get pruned.
async fn adopt(composer: &mut Composer<'_>, rendering: &Rendering) -> Step {
    let leaves = |it: &Inventory| it.children.keys().filter(|id| id.kind.is_leaf()).count();
    let before = leaves(&composer.inventory);
    composer.include_kinds_of(&rendering.children).await?;
    composer.claim_names(&rendering.children).await?;
    for (id, former) in composer.former_children().children {
        let is_apart =
            rendering.blueprint.refers_to(&id) || id == connection::id(composer.pass.name());
        if !is_apart && !former.is_deleted() && !composer.inventory.children.contains_key(&id) {
            composer.adopt(&id, &former.stored).await?;
        }
    }
    // The render didn't know of a leaf that has just been adopted.
    (leaves(&composer.inventory) == before)
        .then_some(())
        .ok_or_else(Blocked::outdated)
}

fn note_revision(pass: &mut Pass, rendering: &Rendering) {
    let machine = &mut pass.object;
    let name = machine.spec.template.as_ref().map(|it| it.name.clone());
    let machine_generation = machine.metadata.generation;
    let note = &mut machine.status_mut().template;
    *note = name
        .zip(rendering.blueprint.template())
        .map(|(name, template)| AppliedTemplate {
            updating: note
                .as_ref()
                .is_some_and(|it| it.updating && it.name == name),
            revision: Some(template.revision.clone()),
            held_back: None,
            machine_generation,
            name,
        });
}
