//! Which one action a steady server takes next.

use super::{
    LONGEST_NAME, address, disks, groups, inherited, interfaces, order, records, state,
    take_over::new_type,
};
use crate::{
    api::{PowerState, Server, ServerSpec, ServerStatus, keys},
    leaf::{
        catalogue::Unfit,
        change::{Change, Refusals, map_patch},
        identity::{BUILD, HOLDER},
        reader::Reader,
        subject::Subject,
    },
    reconcile::{Awaited, Blocked, Step},
    stackit::{Request, Resource, wire},
};

/// A read that fails holds up only the update that needs it.
pub struct Observed {
    pub groups: Step<groups::Observed>,
    pub interfaces: Step<interfaces::Observed>,
    pub disks: Step<disks::Observed>,
    pub address: Step<address::Observed>,
    /// Whether the catalogue and the quota allow the spec's machine type.
    pub type_fits: Step,
    pub refusals: Refusals,
}

pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    server: &wire::Server,
) -> Observed {
    Observed {
        groups: groups::observe(reader, server, &status.attached_security_groups).await,
        interfaces: interfaces::observe(reader, status, server).await,
        disks: disks::observe(reader, server, &status.attached_volumes).await,
        address: address::observe(reader, status, server).await,
        type_fits: check_type(reader, server).await,
        refusals: reader.refusals.clone(),
    }
}

async fn check_type(reader: &Reader<'_, Server>, server: &wire::Server) -> Step {
    let Some(wanted) = new_type(&reader.object.spec, server) else {
        return Ok(());
    };
    let (old, claims) = (Some(server.machine_type.as_str()), &reader.shared.claims);
    match reader.catalogue().check_server(wanted, old, claims).await {
        // A refused resize destroys nothing.
        Ok(_) | Err(Unfit::Unreadable(_)) => Ok(()),
        Err(unfit) => Err(unfit.blocked(reader.slow_retry())),
    }
}

pub(super) fn plan(
    subject: &Subject<Server>,
    server: &wire::Server,
    seen: Observed,
    status: &mut ServerStatus,
) -> Step<Option<Change>> {
    check_held_while_off(subject, server)?;
    let spec = &subject.object.spec;
    let groups = seen.groups.and_then(|it| groups::plan(server, it, status));
    let nics = seen.interfaces.as_ref().ok().and_then(|it| it.to_record());
    let interfaces = seen
        .interfaces
        .and_then(|it| interfaces::plan(server, it, status));
    let ours = &mut status.attached_volumes;
    let growing = seen.disks.as_ref().ok().and_then(|it| it.growing.clone());
    let disks = seen.disks.and_then(|it| disks::plan(server, it, ours));
    let address = seen.address.map(|it| address::plan(it, status));
    let resize = new_type(spec, server).map(|wanted| {
        let request = Request::resize_server(&server.id, wanted);
        Change::new(request, format!("resize to {wanted}"))
    });
    let resize = seen.type_fits.map(|()| resize);
    let accounts = service_accounts(spec, server, &mut status.manages_service_accounts);
    let patch = patch(subject, server, nics, status);
    inherited::record(subject, server, status);

    // The patch goes first, so that what is about to be attached is in the labels by then.
    let updates = [
        Ok(patch),
        groups,
        interfaces,
        Ok(accounts),
        disks,
        address,
        resize,
    ];
    let first = updates.iter().flatten().flatten().next();
    let refusal = first.map(|change| match server.state() {
        Some("DEALLOCATED") => seen.refusals.check_before_start(&change.request),
        _ => seen.refusals.check(&change.request),
    });
    match refusal {
        // The server was started only for this update, so a refusal deallocates it again.
        Some(Err(refused)) if spec.power_state == PowerState::Deallocated => {
            choose(spec, server, &[Err(refused)], growing)
        }
        _ => choose(spec, server, &updates, growing),
    }
}

fn patch(
    subject: &Subject<Server>,
    server: &wire::Server,
    nics: Option<Vec<String>>,
    status: &mut ServerStatus,
) -> Option<Change> {
    let (spec, recorded) = (&subject.object.spec, status.clone());
    let items = records::items(spec, &recorded);
    let mut labels = subject.label_patch(server, &items, &mut status.record);
    labels.extend(nics.iter().flat_map(|ids| order::label_patch(server, ids)));
    let build = records::build_of(subject);
    if server.labels.get(BUILD) != Some(&build) {
        labels.insert(BUILD.into(), Some(build));
    }
    // Our own records aren't worth starting a server for. They wait until it runs.
    if server.state() == Some("DEALLOCATED") {
        labels.retain(|key, _| !key.starts_with(keys::CLOUD_LABEL_PREFIX));
    }
    let managed = &mut status.managed_metadata;
    let patch = wire::ServerPatch {
        name: subject.new_name(&spec.name, LONGEST_NAME, &server.name),
        labels,
        metadata: map_patch(&spec.metadata, &server.metadata, managed),
    };
    Change::patch(server, &patch)
}

/// A deallocated server can't be relabelled, so the cluster that had it would still delete it. Only
/// a boot Volume can carry the new holder label in its place.
fn check_held_while_off(subject: &Subject<Server>, server: &wire::Server) -> Step {
    let (spec, holder) = (&subject.object.spec, server.labels.get(HOLDER));
    let is_elsewhere = holder.is_some_and(|holder| *holder != subject.cluster.holder);
    let stays_off =
        server.state() == Some("DEALLOCATED") && spec.power_state == PowerState::Deallocated;
    if !is_elsewhere || !stays_off || spec.boot_volume_ref.is_some() {
        return Ok(());
    }
    let message = "another cluster holds the server, and STACKIT takes no label for one that is \
                   deallocated: set powerState to Active once, to take it over";
    Err(Blocked::conflict(message))
}

/// Picks from the `updates` that are due and a change of power state.
///
/// An update that waits for something holds up nothing else, unless it is itself under way. A
/// Volume that is `growing` keeps the server on its host.
fn choose(
    spec: &ServerSpec,
    server: &wire::Server,
    updates: &[Step<Option<Change>>],
    growing: Option<String>,
) -> Step<Option<Change>> {
    let mut blocked = updates.iter().filter_map(|update| update.as_ref().err());
    if let Some(under_way) = blocked.clone().find(|b| b.awaits(Awaited::Transition)) {
        return Err(under_way.clone());
    }
    let update = updates.iter().flatten().flatten().next().cloned();

    let id = &server.id;
    let power = |request, summary: &str| Some(Change::new(request, summary));
    let change = match (state::underlying(server), spec.power_state, update) {
        // A deallocated server takes no update, and can't go straight to INACTIVE.
        (Some("DEALLOCATED"), PowerState::Deallocated, None) if growing.is_none() => None,
        (Some("DEALLOCATED"), ..) => power(Request::start_server(id), "start"),
        (Some("ACTIVE"), PowerState::Inactive, _) => power(Request::stop_server(id), "stop"),
        (_, _, Some(update)) => Some(update),
        (_, PowerState::Deallocated, _) => {
            if let Some(name) = growing {
                let message = format!("waiting for Volume {name} to grow");
                return Err(Blocked::waiting_for_reference(message));
            }
            power(Request::deallocate_server(id), "deallocate")
        }
        (Some("INACTIVE"), PowerState::Active, _) => power(Request::start_server(id), "start"),
        _ => None,
    };
    match blocked.next() {
        Some(blocked) if change.is_none() => Err(blocked.clone()),
        _ => Ok(change),
    }
}

/// The next service account to remove or add. Removals come first: a server can have only one.
///
/// `managed` stays set after the field is dropped from the spec, until our accounts are off again.
fn service_accounts(
    spec: &ServerSpec,
    server: &wire::Server,
    managed: &mut bool,
) -> Option<Change> {
    let actual = &server.service_account_mails;
    *managed = spec.service_account_mails.is_some() || (*managed && !actual.is_empty());
    if !*managed {
        return None;
    }
    let wanted = spec.service_account_mails.as_deref().unwrap_or_default();
    if let Some(mail) = actual.iter().find(|mail| !wanted.contains(mail)) {
        let request = Request::remove_service_account(&server.id, mail);
        let summary = format!("remove service account {mail}");
        return Some(Change::new(request, summary));
    }
    let mail = wanted.iter().find(|mail| !actual.contains(mail))?;
    let request = Request::add_service_account(&server.id, mail);
    Some(Change::new(request, format!("add service account {mail}")))
}
