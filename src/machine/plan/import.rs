//! Taking over a running server: all of it, or nothing.
//!
//! The leaves are first applied with a mark under which they only compare. So one that doesn't
//! match leaves no other holding a part of a server that isn't ours.

use crate::api::{Progress, Record, keys};
use crate::compose::{self, Child, ChildId, Deferral, Inventory, Live};
use crate::machine::leaves::{self, LeafObject, is_import_pending};

/// Whether the child is a Server that is to take a server over, and hasn't.
pub fn is_unfinished(id: &ChildId, child: &impl LeafObject, inventory: &Inventory) -> bool {
    // One that follows an earlier object names by `importId` what the machine had already.
    let has_had_one = |live: &Live| {
        live.cloud_id(&id.kind).is_some()
            || leaves::attempt(live).is_some_and(|attempt| attempt.after.is_some())
    };
    id.kind.is("Server") && child.is_import() && !inventory.live(id).is_some_and(has_had_one)
}

/// The leaves that can compare already, marked, unless there is no take-over or all of them match.
pub fn probes(children: &[Child], inventory: &Inventory) -> Option<Vec<Child>> {
    children
        .iter()
        .find(|it| is_unfinished(&it.id, *it, inventory))?;
    let mark = |child: &Child| {
        let mut child = child.clone();
        // A Server's spec holds no generated value, and comparing depends on nothing.
        if child.id.kind.is("Server") {
            child
                .deferred
                .take_if(|it| *it == Deferral::GeneratedValues);
            child.depends_on.clear();
        }
        if inventory.live(&child.id).is_none_or(is_import_pending) {
            child.body["metadata"]["annotations"][keys::IMPORT_PENDING] = "true".into();
        }
        child
    };
    let leaves = children.iter().filter(|it| it.id.kind.is_leaf()).map(mark);
    let probes: Vec<_> = leaves
        .filter(|it| it.deferred.is_none() && it.depends_on.is_empty())
        .collect();
    (!probes.iter().all(|probe| matches(probe, inventory))).then_some(probes)
}

fn matches(probe: &Child, inventory: &Inventory) -> bool {
    let live = inventory.live(&probe.id);
    compose::is_applied(probe, inventory)
        && live.is_some_and(|live| {
            let is_current = Some(live.status::<Progress>().observed_generation)
                == live.stored.metadata.generation;
            !is_import_pending(live)
                || live.cloud_id(&probe.id.kind).is_some()
                || is_current && live.status::<Record>().ready_to_import
        })
}
