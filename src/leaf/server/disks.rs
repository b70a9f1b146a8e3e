//! A server's volumes: attaching, detaching, and which of them go when it goes.

use crate::{
    api::{ObjectRef, Server, Volume},
    leaf::{
        blocked::describe,
        change::{Change, add_sorted},
        observer::Seen,
        reader::Reader,
    },
    reconcile::{Awaited, Blocked, Step},
    stackit::{Request, Resource, wire},
};

/// The ID of a volume that a new server can have. If `zone` is unset, the volume's zone is taken.
pub(super) async fn free_for_new_server(
    reader: &Reader<'_, Server>,
    target: &ObjectRef,
    zone: &mut Option<String>,
    replaced: Option<&str>,
) -> Step<String> {
    let written_zone = reader.referent::<Volume>(target)?.spec.availability_zone;
    check_zone(target, written_zone.as_ref(), zone.as_ref())?;
    let id = reader.ready_id::<Volume>(target).await?;
    let mut volume = present(reader.get(&id).await?, target)?;
    if volume.server_id.is_some() {
        volume = present(reader.get_fresh(&id).await?, target)?;
    }
    check_zone(target, Some(&volume.availability_zone), zone.as_ref())?;
    *zone = Some(volume.availability_zone.clone());
    if replaced.is_none() || volume.server_id.as_deref() != replaced {
        check_free(reader, target, &volume)?;
    }
    Ok(id)
}

/// A create attaches its volumes, so earlier reads, which show them as free, must not be used.
pub(super) fn invalidate(reader: &Reader<Server>) {
    let spec = &reader.object.spec;
    let targets = spec.boot_volume_ref.iter().chain(&spec.volume_refs);
    for id in targets.flat_map(|target| reader.known_id::<Volume>(target)) {
        reader.observer_of::<wire::Volume>().invalidate(&id);
    }
}

/// Reading stops at the first volume that needs something done, so the lists may be incomplete.
#[derive(Default)]
pub struct Observed {
    /// The IDs of the spec's volumes, as far as they have one.
    pub wanted: Vec<String>,
    /// Volumes that we attached and the spec has dropped, and whether each is still attached.
    pub dropped: Vec<(String, Step<bool>)>,
    /// The spec's volumes that aren't attached, by name. Each has its ID once it is free to attach.
    pub missing: Vec<(String, Step<String>)>,
}

/// `ours` are the volumes that we attached.
pub(super) async fn observe(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    ours: &[String],
) -> Step<Observed> {
    let spec = &reader.object.spec;
    if let Some((boot, id)) = spec.boot_volume_ref.as_ref().zip(server.boot_volume_id())
        && !is_reported_on(reader, boot, server)
    {
        // This read updates the Volume's status now, and not a drift interval after we are Ready.
        reader.get_fresh::<wire::Volume>(id).await?;
    }
    let mut seen = Observed::default();
    let known_id = |target| reader.known_id::<Volume>(target);
    seen.wanted = spec.volume_refs.iter().flat_map(known_id).collect();
    // While a ref has no ID, it may yet turn out to be one of those that look dropped.
    let all_known = seen.wanted.len() == spec.volume_refs.len();
    let is_dropped = |id: &&String| all_known && !seen.wanted.contains(id);
    for id in ours.iter().filter(is_dropped) {
        let attached = is_still_attached(reader, server, id).await;
        seen.dropped.push((id.clone(), attached.clone()));
        if attached != Ok(false) {
            return Ok(seen);
        }
    }
    for target in &spec.volume_refs {
        if let Some(free) = free_to_attach(reader, server, target).await.transpose() {
            let is_last = goes_first(&free);
            seen.missing.push((target.name.clone(), free));
            if is_last {
                break;
            }
        }
    }
    Ok(seen)
}

/// The next volume to detach or attach. Volumes that somebody else attached are left alone.
pub(super) fn plan(
    server: &wire::Server,
    seen: Observed,
    ours: &mut Vec<String>,
) -> Step<Option<Change>> {
    add_sorted(ours, &seen.wanted);
    for (id, attached) in seen.dropped {
        if attached? {
            let request = Request::detach_volume(&server.id, &id);
            return Ok(Some(Change::new(request, format!("detach volume {id}"))));
        }
        ours.retain(|other| *other != id);
    }
    let missing = seen.missing.into_iter();
    let Some((name, id)) = missing.min_by_key(|(_, free)| !goes_first(free)) else {
        return Ok(None);
    };
    let id = id?;
    let request = Request::attach_volume(&server.id, &id);
    let summary = format!("attach volume {id} ({name})");
    Ok(Some(Change::new(request, summary)))
}

/// Whether this volume is dealt with before later ones: it is free to attach, or is being attached
/// or detached. One that is missing holds up no other.
fn goes_first(free: &Step<String>) -> bool {
    let blocked = free.as_ref().err();
    blocked.is_none_or(|it| it.awaits(Awaited::Transition))
}

/// `None` if it is attached already.
async fn free_to_attach(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    target: &ObjectRef,
) -> Step<Option<String>> {
    let id = reader.known_id::<Volume>(target)?;
    if server.volumes.contains(&id) && is_reported_on(reader, target, server) {
        return Ok(None);
    }
    let volume = present(reader.get_fresh(&id).await?, target)?;
    let is_here = volume.server_id.as_ref() == Some(&server.id);
    check_not_moving(reader, &volume)?;
    if is_here {
        return Ok(None);
    }
    let zone = server.availability_zone.as_ref();
    check_zone(target, Some(&volume.availability_zone), zone)?;
    reader.ready_id::<Volume>(target).await?;
    check_free(reader, target, &volume)?;
    reader.expect_change::<wire::Volume>(&id);
    Ok(Some(id))
}

async fn is_still_attached(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    id: &str,
) -> Step<bool> {
    let volume = reader.get_fresh::<wire::Volume>(id).await?;
    let Some(volume) = volume.filter(|_| server.boot_volume_id() != Some(id)) else {
        return Ok(false);
    };
    check_not_moving(reader, &volume)?;
    let is_here = volume.server_id.as_ref() == Some(&server.id);
    if is_here {
        reader.expect_change::<wire::Volume>(id);
    }
    Ok(is_here)
}

/// Whether the Volume object itself says that it is attached to this server.
fn is_reported_on(reader: &Reader<Server>, target: &ObjectRef, server: &wire::Server) -> bool {
    let volume = reader.referent::<Volume>(target).ok();
    volume.and_then(|it| it.status).is_some_and(|status| {
        status.server_id.as_ref() == Some(&server.id) && !is_moving(status.record.state.as_deref())
    })
}

fn is_moving(state: Option<&str>) -> bool {
    matches!(state, Some("RESERVED" | "ATTACHING" | "DETACHING"))
}

pub(super) fn check_not_moving(reader: &Reader<Server>, volume: &wire::Volume) -> Step {
    if !is_moving(volume.state()) {
        return Ok(());
    }
    reader.expect_change::<wire::Volume>(&volume.id);
    let message = format!("{} ({})", describe(volume), volume.id);
    Err(Blocked::transitioning(message))
}

fn check_free(reader: &Reader<Server>, target: &ObjectRef, volume: &wire::Volume) -> Step {
    let blocked = match (&volume.server_id, volume.state()) {
        (None, Some("AVAILABLE")) => return Ok(()),
        (Some(other), _) => Blocked::in_use(format!(
            "Volume {} is attached to server {other}, and is never taken from it: \
                 detach it there",
            target.name
        )),
        (None, _) => {
            Blocked::waiting_for_reference(format!("Volume {}: {}", target.name, describe(volume)))
        }
    };
    reader.expect_change::<wire::Volume>(&volume.id);
    Err(blocked)
}

fn check_zone(target: &ObjectRef, volume: Option<&String>, server: Option<&String>) -> Step {
    match volume.zip(server) {
        Some((volume, server)) if volume != server => Err(Blocked::invalid_reference(format!(
            "Volume {} is in zone {volume} and the server in {server}: they must be in the same",
            target.name
        ))),
        _ => Ok(()),
    }
}

fn present(volume: Option<Seen<wire::Volume>>, target: &ObjectRef) -> Step<Seen<wire::Volume>> {
    volume.ok_or_else(|| {
        let message = format!("the disk of Volume {} is gone from STACKIT", target.name);
        Blocked::waiting_for_reference(message)
    })
}
