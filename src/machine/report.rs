//! A machine's status, from its children's.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::inventory::Inventory;
use super::readiness::{self, Health, State};
use super::render::{Child, ChildId, Deferral, EXTERNAL_IP, INTERNAL_IP, Observed};
use super::{Pass, apply, built};
use crate::api::{
    AddressType, Built, Kind, MachineAddress, Reason, ResourceRef, ResourceStatus,
    StackitMachineStatus, keys,
};
use crate::reconcile::{Blockage, Blocked, Ready, Step, set_condition};

/// A child's message is cut to this many bytes, so that 200 of them still make a small status.
const LONGEST_MESSAGE: usize = 768;

/// How far the writes of a pass got, if none failed.
#[derive(Clone, Copy, PartialEq)]
pub enum Applied {
    All,
    /// The machine waits for its turn in a rollout.
    Queued,
    /// There was no render.
    Nothing,
}

/// What the machine's server and addresses are now.
pub fn observe(machine: &str, inventory: &Inventory) -> Observed {
    // A template may render several servers. The one with the machine's name stands for it.
    let server = inventory
        .of("Server")
        .min_by_key(|(id, _)| id.name != machine);
    let Some((id, server)) = server else {
        return Observed::default();
    };
    let nics = server.body["status"]["nics"]
        .as_array()
        .into_iter()
        .flatten();
    let of_nics = |field| nics.clone().filter_map(move |nic| nic.get(field)?.as_str());
    let public_ips = inventory.of("PublicIp").filter(|(_, ip)| !ip.is_deleted());
    let public_ips = public_ips.filter(|(_, ip)| ip.body["spec"]["serverRef"]["name"] == id.name);
    let public_ips = public_ips
        .filter_map(|(_, ip)| ip.status("ip"))
        .chain(of_nics("publicIp"));

    let mut addresses = Vec::new();
    let all = (of_nics("ipv4").map(|address| (INTERNAL_IP, address)))
        .chain(public_ips.map(|address| (EXTERNAL_IP, address)))
        .chain(of_nics("ipv6").map(|address| (INTERNAL_IP, address)));
    for (type_, address) in all {
        let entry = (type_, address.to_owned());
        if !address.is_empty() && !addresses.contains(&entry) {
            addresses.push(entry);
        }
    }
    Observed {
        server_id: server.status("serverId").map(String::from),
        addresses,
    }
}

/// Writes the status of a live machine, and gives the outcome of the pass.
pub fn progress(
    pass: &mut Pass,
    inventory: &Inventory,
    rendered: Result<&[Child], &Blocked>,
    applied: Step<Applied>,
) -> Step<Ready> {
    let failure = rendered.err().or(applied.as_ref().err()).cloned();
    if let Some(blocked) = &failure
        && matches!(
            blocked.blockage,
            Blockage::Outdated | Blockage::Inconclusive
        )
    {
        return Err(blocked.clone());
    }
    let before = pass.object.status_mut().clone();
    let queued = applied == Ok(Applied::Queued);
    // While the render is not in effect, the children that count are those that exist.
    let entries = assess(inventory, rendered.ok().filter(|_| !queued));
    describe(pass, inventory, &entries);

    let ready = verdict(pass, &entries);
    let queue = queued.then(|| {
        let message = "the template's edit takes the server down, and waits for its turn";
        Blocked::waiting(Reason::WaitingForRollout, message)
    });
    let unapplied = failure.as_ref().or(queue.as_ref());
    step(
        pass,
        "Rendered",
        rendered.err(),
        Reason::Rendered,
        "the children are rendered",
    );
    step(
        pass,
        "Applied",
        unapplied,
        Reason::Applied,
        "the children are applied",
    );
    step(
        pass,
        "ResourcesReady",
        ready.as_ref().err(),
        Reason::Available,
        "every child is ready",
    );

    // A machine in the queue runs on as it is, so it is Ready unless its own spec waits too.
    let applied_generation = before
        .template
        .as_ref()
        .and_then(|note| note.machine_generation);
    let queue = queue.filter(|_| applied_generation != pass.object.metadata.generation);
    fold(pass, before, failure.or(queue).map_or(ready, Err))
}

/// Writes the status of a deleted machine that still has children.
pub fn teardown(pass: &mut Pass, inventory: &Inventory) -> Step {
    let before = pass.object.status_mut().clone();
    let entries = assess(inventory, None);
    describe(pass, inventory, &entries);
    let stalled = entries
        .iter()
        .find(|(_, health)| health.state == State::Stalled);
    let blocked = match stalled
        .or(entries
            .iter()
            .rfind(|(_, health)| health.reason != Reason::InUse.as_str()))
        .or(entries.last())
    {
        Some((id, health)) if health.state == State::Stalled => held_up_by(id, health),
        Some((id, health)) => Blocked {
            reason: Reason::Deleting,
            ..held_up_by(id, health)
        },
        // The last one went just now. The next pass makes sure of it.
        None => Blocked::outdated(),
    };
    step(
        pass,
        "ResourcesReady",
        Some(&blocked),
        Reason::Available,
        "",
    );
    fold(pass, before, Err(blocked))
}

/// The health of each rendered or live child, those that others wait for first.
fn assess(inventory: &Inventory, rendered: Option<&[Child]>) -> Vec<(ChildId, Health)> {
    let mut entries = BTreeMap::new();
    for (id, live) in &inventory.children {
        let wanted = rendered.is_none_or(|children| children.iter().any(|child| child.id == *id));
        let health = match wanted || live.is_deleted() {
            true => readiness::health(id, live),
            false => Health::waiting(Reason::Superseded, "kept until what replaces it is ready"),
        };
        entries.insert(id.clone(), health);
    }
    for child in rendered.unwrap_or_default() {
        let health = match (child.deferred, apply::unready_dependency(child, inventory)) {
            (Some(Deferral::Status), _) => {
                Health::waiting(Reason::Deferred, "waiting for the machine's status")
            }
            (Some(_), _) => Health::waiting(Reason::Deferred, "waiting for generated values"),
            _ if entries.contains_key(&child.id) => continue,
            (None, Some(other)) => {
                Health::waiting(Reason::WaitingForReference, format!("waiting for {other}"))
            }
            (None, None) => Health::waiting(Reason::Creating, "not applied yet"),
        };
        entries.insert(child.id.clone(), health);
    }
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(id, _)| id.kind.rank());
    entries
}

/// Names the child most worth looking at: one that is stalled, else one that waits for no sibling.
fn verdict(pass: &Pass, entries: &[(ChildId, Health)]) -> Step<Ready> {
    let unready = entries
        .iter()
        .filter(|(_, health)| health.state != State::Ready);
    let culprit = unready.min_by_key(|(_, health)| match Reason::from_str(&health.reason) {
        _ if health.state == State::Stalled => 0,
        Ok(Reason::WaitingForReference) => 2,
        Ok(Reason::WaitingForImport) => 3,
        Ok(Reason::Deferred) => 3,
        Ok(Reason::Superseded) => 4,
        _ => 1,
    });
    if let Some((id, health)) = culprit {
        return Err(held_up_by(id, health));
    }
    Ok(
        match entries
            .iter()
            .find(|(id, _)| id.kind.is("Server") && id.name == pass.name())
        {
            Some((_, server)) => Ready::new(
                server.reason.parse().unwrap_or(Reason::Available),
                &server.message,
            ),
            None => Ready::new(Reason::Available, "every child is ready"),
        },
    )
}

fn held_up_by(
    id: &ChildId,
    Health {
        state,
        reason,
        message,
    }: &Health,
) -> Blocked {
    let message = format!("{id}: {reason}: {message}");
    let reason = reason.parse().unwrap_or(Reason::ChildNotReady);
    match state {
        State::Stalled => Blocked::stalled(reason, message),
        _ => Blocked::waiting(reason, message),
    }
}

fn describe(pass: &mut Pass, inventory: &Inventory, entries: &[(ChildId, Health)]) {
    let observed = observe(pass.name(), inventory);
    let built = built::gather(pass.name(), inventory);
    let status = pass.object.status_mut();
    // Edits are judged by these, so they stay while a Server object is being made again.
    let disposal = status.disposal.iter().flat_map(|it| it.children.keys());
    let has_server = entries.iter().any(|(id, _)| id.kind.is("Server"))
        || disposal
            .filter_map(|key| ChildId::parse_leaf(key))
            .any(|id| id.kind.is("Server"));
    let covers_server = |built: &Option<Built>| {
        built
            .as_ref()
            .is_some_and(|it| it.value("importId").is_some())
    };
    if covers_server(&built) || !covers_server(&status.built) || !has_server {
        status.built = built;
    }
    status.server_id = observed
        .server_id
        .or(status.server_id.take().filter(|_| has_server));
    let address = |(type_, address)| {
        let r#type = if type_ == EXTERNAL_IP {
            AddressType::ExternalIp
        } else {
            AddressType::InternalIp
        };
        MachineAddress { r#type, address }
    };
    status.addresses = observed.addresses.into_iter().map(address).collect();

    let entry = |(id, health): &(ChildId, Health)| {
        let (live, ChildId { kind, name }) = (inventory.children.get(id), id.clone());
        let (message, _) = health
            .message
            .split_at(health.message.floor_char_boundary(LONGEST_MESSAGE));
        ResourceStatus {
            resource: ResourceRef {
                group: kind.group,
                version: kind.version,
                kind: kind.kind,
                name,
            },
            ready: health.state == State::Ready,
            generation: live.and_then(|live| live.stored.metadata.generation),
            observed_generation: live
                .and_then(|live| live.body["status"]["observedGeneration"].as_i64()),
            size: live
                .filter(|live| live.annotation(keys::DISK).is_some())
                .and_then(|live| live.body["status"]["size"].as_i64()),
            reason: Some(health.reason.clone()),
            message: Some(message.into()),
        }
    };
    status.resource_statuses = entries.iter().map(entry).collect();
}

fn step(pass: &mut Pass, type_: &str, blocked: Option<&Blocked>, reason: Reason, message: &str) {
    let generation = pass.object.metadata.generation.unwrap_or_default();
    let (reason, message) = blocked.map_or((reason, message), |b| (b.reason, &b.message));
    set_condition(
        pass.object.progress_mut(),
        generation,
        type_,
        Some(blocked.is_none()),
        reason,
        message,
    );
}

/// Holds back news about a wait that the status already shows. All else is written at once.
fn fold<T>(pass: &mut Pass, before: StackitMachineStatus, outcome: Step<T>) -> Step<T> {
    let (fold, status) = (&mut pass.memory.fold, pass.object.status_mut());
    let blocked = match outcome {
        Err(blocked) if blocked.blockage == Blockage::Waiting => blocked,
        settled => {
            *fold = Default::default();
            return settled;
        }
    };
    if let Some(shown) = fold.shown.clone()
        && (*status != before || shown.message != blocked.message)
        && status.server_id == before.server_id
        && let Some(left) = fold.hold()
    {
        *status = before;
        return Err(shown.recheck_after(blocked.recheck.map_or(left, |recheck| recheck.min(left))));
    }
    fold.shown = Some(blocked.clone());
    Err(blocked)
}
