//! A server's volumes: attaching, detaching, and which of them go when it goes.

use super::boot_volume_id;
use crate::{
    api::{Kind, ObjectRef, Reason, Server, Volume},
    leaf::{
        kind::{Change, describe},
        lifecycle::{Job, recall},
        observer::Seen,
    },
    reconcile::{Blocked, Step},
    stackit::{Request, Resource, wire},
};

/// The ID of a volume that a new server can have. The first volume settles an open `zone`.
pub(super) async fn free_for_new_server(
    job: &mut Job<'_, Server>,
    target: &ObjectRef,
    zone: &mut Option<String>,
    replaced: Option<&str>,
) -> Step<String> {
    let written_zone = job.referent::<Volume>(target)?.spec.availability_zone;
    check_zone(target, written_zone.as_ref(), zone.as_ref())?;
    let id = job.ready_id::<Volume>(target).await?;
    let mut volume = present(job.get(&id).await?, target)?;
    if volume.server_id.is_some() {
        volume = present(job.get_fresh(&id).await?, target)?;
    }
    check_zone(target, Some(&volume.availability_zone), zone.as_ref())?;
    *zone = Some(volume.availability_zone.clone());
    if replaced.is_none() || volume.server_id.as_deref() != replaced {
        check_free(job, target, &volume)?;
    }
    Ok(id)
}

/// A create takes its volumes. An earlier read shows them free, and so fit to attach or delete.
pub(super) fn invalidate(job: &Job<Server>) {
    let spec = &job.object().spec;
    let targets = spec.boot_volume_ref.iter().chain(&spec.volume_refs);
    for id in targets.flat_map(|target| job.known_id::<Volume>(target)) {
        job.observer_of::<wire::Volume>().invalidate(&id);
    }
}

/// The next volume to detach or attach. Volumes that somebody else attached are left alone.
pub(super) async fn next(job: &mut Job<'_, Server>, server: &wire::Server) -> Step<Option<Change>> {
    let spec = &job.object().spec;
    let (boot, targets) = (spec.boot_volume_ref.clone(), spec.volume_refs.clone());
    if let Some((boot, id)) = boot.zip(boot_volume_id(server))
        && !is_reported_on(job, &boot, server)
    {
        // This read updates the Volume's status now, and not a drift interval after we are Ready.
        job.get_fresh::<wire::Volume>(id).await?;
    }

    let ids: Vec<_> = targets.iter().map(|t| job.known_id::<Volume>(t)).collect();
    let ours = &mut job.pass.object.status_mut().attached_volumes;
    recall(ours, ids.iter().flatten());
    // While a ref has no ID, it may yet turn out to be one of those that look surplus.
    if let Ok(wanted) = ids.iter().cloned().collect::<Step<Vec<_>>>() {
        let surplus: Vec<_> = ours
            .iter()
            .filter(|id| !wanted.contains(id))
            .cloned()
            .collect();
        for id in surplus {
            if let Some(change) = detach(job, server, &id).await? {
                return Ok(Some(change));
            }
            job.pass
                .object
                .status_mut()
                .attached_volumes
                .retain(|other| *other != id);
        }
    }

    let mut waiting = Ok(None);
    for target in &targets {
        match attach(job, server, target).await {
            Ok(None) => {}
            // One disk that isn't there holds up no other.
            Err(blocked) if blocked.reason != Reason::Transitioning => {
                waiting = waiting.and(Err(blocked));
            }
            change_or_transition => return change_or_transition,
        }
    }
    waiting
}

async fn attach(
    job: &mut Job<'_, Server>,
    server: &wire::Server,
    target: &ObjectRef,
) -> Step<Option<Change>> {
    let id = job.known_id::<Volume>(target)?;
    if server.volumes.contains(&id) && is_reported_on(job, target, server) {
        return Ok(None);
    }
    let volume = present(job.get_fresh(&id).await?, target)?;
    let is_here = volume.server_id.as_ref() == Some(&server.id);
    check_not_moving(job, &volume)?;
    if is_here {
        return Ok(None);
    }
    let zone = server.availability_zone.as_ref();
    check_zone(target, Some(&volume.availability_zone), zone)?;
    job.ready_id::<Volume>(target).await?;
    check_free(job, target, &volume)?;
    job.expect_change::<wire::Volume>(&id);
    let summary = format!("attach volume {id} ({})", target.name);
    Ok(Some(Change::new(
        Request::attach_volume(&server.id, &id),
        summary,
    )))
}

async fn detach(
    job: &mut Job<'_, Server>,
    server: &wire::Server,
    id: &str,
) -> Step<Option<Change>> {
    let volume = job.get_fresh::<wire::Volume>(id).await?;
    let Some(volume) = volume.filter(|_| boot_volume_id(server) != Some(id)) else {
        return Ok(None);
    };
    check_not_moving(job, &volume)?;
    if volume.server_id.as_ref() != Some(&server.id) {
        return Ok(None);
    }
    job.expect_change::<wire::Volume>(id);
    let request = Request::detach_volume(&server.id, id);
    Ok(Some(Change::new(request, format!("detach volume {id}"))))
}

/// Whether the Volume object itself says that it is attached to this server.
fn is_reported_on(job: &Job<Server>, target: &ObjectRef, server: &wire::Server) -> bool {
    let status = job.referent::<Volume>(target).ok().and_then(|v| v.status);
    status.is_some_and(|status| {
        status.server_id.as_ref() == Some(&server.id) && !is_moving(status.record.state.as_deref())
    })
}

fn is_moving(state: Option<&str>) -> bool {
    matches!(state, Some("RESERVED" | "ATTACHING" | "DETACHING"))
}

pub(super) fn check_not_moving(job: &mut Job<Server>, volume: &wire::Volume) -> Step {
    if !is_moving(volume.state()) {
        return Ok(());
    }
    job.expect_change::<wire::Volume>(&volume.id);
    let message = format!("{} ({})", describe(volume), volume.id);
    Err(Blocked::waiting(Reason::Transitioning, message))
}

fn check_free(job: &mut Job<Server>, target: &ObjectRef, volume: &wire::Volume) -> Step {
    let blocked = match (&volume.server_id, volume.state()) {
        (None, Some("AVAILABLE")) => return Ok(()),
        (Some(other), _) => Blocked::waiting(
            Reason::InUse,
            format!(
                "Volume {} is attached to server {other}, and is never taken from it: \
                 detach it there",
                target.name
            ),
        ),
        (None, _) => Blocked::waiting(
            Reason::WaitingForReference,
            format!("Volume {}: {}", target.name, describe(volume)),
        ),
    };
    job.expect_change::<wire::Volume>(&volume.id);
    Err(blocked)
}

fn check_zone(target: &ObjectRef, volume: Option<&String>, server: Option<&String>) -> Step {
    match volume.zip(server) {
        Some((volume, server)) if volume != server => Err(Blocked::stalled(
            Reason::InvalidReference,
            format!(
                "Volume {} is in zone {volume} and the server in {server}: they must be in the same",
                target.name
            ),
        )),
        _ => Ok(()),
    }
}

fn present(volume: Option<Seen<wire::Volume>>, target: &ObjectRef) -> Step<Seen<wire::Volume>> {
    volume.ok_or_else(|| {
        let message = format!("the disk of Volume {} is gone from STACKIT", target.name);
        Blocked::waiting(Reason::WaitingForReference, message)
    })
}
