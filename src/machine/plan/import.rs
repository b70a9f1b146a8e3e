//! Taking over a running server: all of it, or nothing.
//!
//! The leaves are first applied with a mark under which they only compare. So one that doesn't
//! match leaves no other holding a part of a server that isn't ours. Once all match, the Server
//! goes first, and from then on the take-over runs to its end.

use kube::ResourceExt;

use super::{Rendering, respelling::server_import};
use crate::api::{
    Kind, Progress, Reason, Record, ServerSpec, ServerStatus, StackitMachine, StackitMachineSpec,
    VolumeStatus, import_digest, keys,
};
use crate::compose::{self, Child, ChildId, Deferral, Inventory, Live, readiness};
use crate::machine::leaves::{self, LeafObject, is_import_pending};
use crate::reconcile::{Blocked, Step};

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
    let boot_disk = boot_disk(machine, inventory);
    let has_resource = |id: &ChildId| {
        let live = inventory.live(id);
        live.is_some_and(|live| live.cloud_id(&id.kind).is_some())
    };
    let never_had_one = |id: &ChildId| {
        let attempt = inventory.live(id).and_then(leaves::attempt);
        !has_resource(id) && !leaves::is_released(machine, id) && attempt.is_none()
    };
    let begun = server
        .filter(|it| !is_import_pending(it) && boot_disk.as_ref().is_some_and(never_had_one))
        .and_then(|it| {
            let held = it.status::<ServerStatus>().server_id;
            (it.common().import_id).filter(|id| held.is_none_or(|held| held == *id))
        });

    let children = inventory.children.iter();
    let missing: Vec<_> = children
        .filter(|(id, live)| id.kind.is_leaf() && live.is_import() && !has_resource(id))
        .collect();
    let is_contradicted = missing.iter().any(|(id, live)| {
        let reason = readiness::health(id, live).reason.parse();
        matches!(reason, Ok(Reason::Conflict | Reason::NotFound))
    });
    // One that is still marked by then is no longer rendered.
    let is_complete = boot_disk.as_ref().is_some_and(has_resource)
        && missing.iter().all(|(_, live)| is_import_pending(live));
    recorded
        .or(begun)
        .filter(|_| !is_complete && !is_contradicted)
}

/// The Volume that the machine's Server has been told to boot from.
pub(super) fn boot_disk(machine: &StackitMachine, inventory: &Inventory) -> Option<ChildId> {
    let spec: ServerSpec = inventory.get("Server", &machine.name_any())?.spec()?;
    Some(ChildId::leaf("Volume", &spec.boot_volume_ref?.name))
}

/// The machine to render. An edit that drops the import waits until a take-over has ended, since
/// half of one would leave us with a server that lacks its disk.
pub fn finishing_take_over(machine: &StackitMachine) -> StackitMachine {
    let mut machine = machine.clone();
    let server = machine.status().and_then(|it| it.take_over.clone());
    if server.is_some() && server_import(&machine.name_any(), &machine.spec).is_none() {
        machine.spec.import_id = server;
        // Beside an import, it would come to stand for the imported disk.
        machine.spec.image.take_if(|image| image.url.is_none());
    }
    machine
}

/// The leaves to apply in place of the render, while a take-over lasts.
pub fn probes(rendering: &Rendering, inventory: &Inventory) -> Step<Option<Vec<Child>>> {
    let (children, asked) = (&rendering.children, rendering.blueprint.spec());
    let mut servers = children.iter().filter(|it| it.id.kind.is("Server"));
    if (servers.clone()).any(|it| is_unfinished(&it.id, it, inventory)) {
        return Ok(until_server_is_ours(children, inventory));
    }
    servers.try_for_each(|it| check_has_no_other(it, asked, inventory))?;
    Ok(rest_of_server(children, inventory))
}

/// Stalls if a Server that runs on a disk of the machine's is to boot from another server's.
fn check_has_no_other(server: &Child, asked: &StackitMachineSpec, inventory: &Inventory) -> Step {
    let status = inventory.live(&server.id).map(Live::status);
    let status: ServerStatus = status.unwrap_or_default();
    let spec = server.typed_spec::<ServerSpec>();
    // The render takes `importId` off the Server of a machine that has had a server.
    let of_machine = server_import(&server.id.name, asked).filter(|_| server.builtin);
    let wanted = spec.and_then(|it| it.common.import_id.or(of_machine).zip(it.boot_volume_ref));
    let Some((held, (named, disk))) = status.server_id.zip(wanted) else {
        return Ok(());
    };
    let boots_from_another = inventory.of("Volume").any(|(id, live)| {
        let is_its_disk = |it| Some(it) == status.boot_volume_id.as_deref();
        id.name != disk.name && live.cloud_id(&id.kind).is_some_and(is_its_disk)
    });
    // Undoing the replacement of an imported server names that one again.
    let attempt = inventory.live(&server.id).and_then(leaves::attempt);
    let follows_it = attempt.is_some_and(|it| it.imported == Some(import_digest(&named)));
    let target = inventory.get("Volume", &disk.name);
    let has_disk = target.is_some_and(|it| it.status::<VolumeStatus>().volume_id.is_some());
    if held == named || follows_it || has_disk || !boots_from_another {
        return Ok(());
    }
    let message = format!(
        "spec.importId names server {named}, but the machine has server {held}: remove importId, \
         or take that server over with a machine of another name"
    );
    Err(Blocked::stalled(Reason::Conflict, message))
}

/// The parts that follow the Server, whatever an edit that came meanwhile asks of the rest.
fn rest_of_server(children: &[Child], inventory: &Inventory) -> Option<Vec<Child>> {
    let is_part = |it: &&Child| it.id.kind.is_leaf() && !it.id.kind.is("Server") && it.is_import();
    let parts = children.iter().filter(is_part).filter(|it| can_go_now(it));
    let is_marked = |it: &Child| {
        let live = inventory.live(&it.id);
        live.is_some_and(|live| is_import_pending(live) && !live.is_deleted())
    };
    let marked: Vec<_> = parts.filter(|it| is_marked(it)).cloned().collect();
    Some(marked).filter(|it| !it.is_empty())
}

fn can_go_now(child: &Child) -> bool {
    child.deferred.is_none() && child.depends_on.is_empty()
}

/// All leaves that can compare already, marked. Once they match, the Servers lose the mark.
fn until_server_is_ours(children: &[Child], inventory: &Inventory) -> Option<Vec<Child>> {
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
    let mut probes: Vec<_> = leaves.filter(can_go_now).collect();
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
