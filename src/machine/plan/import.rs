//! Taking over a running server: all of it, or nothing.
//!
//! The leaves are first applied with a mark under which they only compare. So one that doesn't
//! match leaves no other holding a part of a server that isn't ours. Once all match, the Server
//! goes first, and from then on the take-over runs to its end.

use kube::ResourceExt;

use super::respelling::server_import;
use crate::api::{Kind, Progress, Reason, Record, ServerSpec, StackitMachine, keys};
use crate::compose::{self, Child, ChildId, Deferral, Inventory, Live, readiness};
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

/// The ID of the server whose take-over has begun, and is neither complete nor contradicted.
pub fn take_over(machine: &StackitMachine, inventory: &Inventory) -> Option<String> {
    let recorded = machine.status().and_then(|it| it.take_over.clone());
    // Children that go say nothing about how far it got.
    if machine.metadata.deletion_timestamp.is_some() {
        return recorded;
    }
    let server = inventory.get("Server", &machine.name_any());
    let spec = server.and_then(Live::spec::<ServerSpec>);
    let boot_disk = spec.and_then(|it| Some(ChildId::leaf("Volume", &it.boot_volume_ref?.name)));
    let has_resource = |id: &ChildId| {
        let live = inventory.live(id);
        live.is_some_and(|live| live.cloud_id(&id.kind).is_some())
    };
    let was_released = |id: &ChildId| {
        let disposal = machine.status().and_then(|it| it.disposal.as_ref());
        let entry = disposal.and_then(|it| it.children.get(&id.to_string()));
        entry.is_some_and(|it| it.released.is_some())
    };
    let never_had_one = |id: &ChildId| {
        let attempt = inventory.live(id).and_then(leaves::attempt);
        !has_resource(id) && !was_released(id) && attempt.is_none()
    };
    let begun = server
        .filter(|it| !is_import_pending(it) && boot_disk.as_ref().is_some_and(never_had_one))
        .and_then(|it| it.common().import_id);

    let children = inventory.children.iter();
    let missing: Vec<_> = children
        .filter(|(id, live)| id.kind.is_leaf() && live.is_import() && !has_resource(id))
        .collect();
    let is_contradicted = missing.iter().any(|(id, live)| {
        let reason = readiness::health(id, live).reason.parse();
        matches!(reason, Ok(Reason::Conflict | Reason::NotFound))
    });
    let is_complete = missing.is_empty() && boot_disk.as_ref().is_some_and(has_resource);
    recorded
        .or(begun)
        .filter(|_| !is_complete && !is_contradicted)
}

/// The machine to render. An edit that drops the import waits until a take-over has ended, since
/// half of one would leave us with a server that lacks its disk.
pub fn finishing_take_over(machine: &StackitMachine) -> StackitMachine {
    let mut machine = machine.clone();
    let server = machine.status().and_then(|it| it.take_over.clone());
    if server.is_some() && server_import(&machine.spec).is_none() {
        machine.spec.import_id = server;
        // Beside an import, it would come to stand for the imported disk.
        machine.spec.image.take_if(|image| image.url.is_none());
    }
    machine
}

/// The leaves to apply in place of the render, until a take-over has its server.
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
    let mut probes: Vec<_> = leaves
        .filter(|it| it.deferred.is_none() && it.depends_on.is_empty())
        .collect();
    if probes.iter().all(|probe| matches(probe, inventory)) {
        let is_server = |it: &&mut Child| is_unfinished(&it.id, &**it, inventory);
        let mut servers = probes.iter_mut().filter(is_server).peekable();
        servers.peek()?;
        for server in servers {
            if let Some(notes) = server.body["metadata"]["annotations"].as_object_mut() {
                notes.remove(keys::IMPORT_PENDING);
            }
        }
    }
    Some(probes)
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
