//! Taking over a running server: all of it, or nothing.
//!
//! The leaves are first applied with a mark under which they only compare. So one that doesn't
//! match leaves no other holding a part of a server that isn't ours.

use super::inventory::{Inventory, Live};
use super::render::{Child, ChildId, Deferral};
use crate::api::keys;

/// Whether a server is to be taken over, and hasn't been.
pub fn is_unfinished<'a>(
    mut servers: impl Iterator<Item = (&'a ChildId, &'a serde_json::Value)>,
    inventory: &Inventory,
) -> bool {
    servers.any(|(id, body)| {
        let live = inventory.children.get(id);
        id.kind.is("Server")
            && body["spec"].get("importId").is_some()
            && live.is_none_or(|live| live.status("serverId").is_none())
    })
}

/// The leaves that can compare already, marked. `None` unless a take-over is unfinished.
pub fn pending(children: &[Child], inventory: &Inventory) -> Option<Vec<Child>> {
    let rendered = children.iter().map(|child| (&child.id, &child.body));
    is_unfinished(rendered, inventory).then_some(())?;
    let mark = |child: &Child| {
        let mut child = child.clone();
        // A Server's spec holds no generated value, and comparing depends on nothing.
        if child.id.kind.is("Server") {
            child
                .deferred
                .take_if(|it| *it == Deferral::GeneratedValues);
            child.depends_on.clear();
        }
        if inventory.children.get(&child.id).is_none_or(is_pending) {
            child.body["metadata"]["annotations"][keys::IMPORT_PENDING] = "true".into();
        }
        child
    };
    let leaves = children
        .iter()
        .filter(|child| child.id.kind.is_leaf())
        .map(mark);
    Some(
        leaves
            .filter(|it| it.deferred.is_none() && it.depends_on.is_empty())
            .collect(),
    )
}

pub fn all_match(pending: &[Child], inventory: &Inventory) -> bool {
    pending.iter().all(|Child { id, .. }| {
        inventory.children.get(id).is_some_and(|live| {
            let status = &live.body["status"];
            let is_current =
                status["observedGeneration"].as_i64() == live.stored.metadata.generation;
            !is_pending(live)
                || live.cloud_id(&id.kind).is_some()
                || is_current && status["readyToImport"] == true
        })
    })
}

pub fn is_pending(live: &Live) -> bool {
    live.annotation(keys::IMPORT_PENDING).is_some()
}
