//! A server's volumes: attaching, detaching, and which of them go when it goes.

use crate::{
    api::{Kind, ObjectRef, Server, Volume},
    leaf::{
        blocked::describe,
        change::{Change, add_sorted},
        observer::Seen,
        reader::Reader,
        volume::{claimed, is_to_grow},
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
    let object = reader.referent::<Volume>(target)?;
    check_zone(
        target,
        object.spec.availability_zone.as_ref(),
        zone.as_ref(),
    )?;
    let id = match replaced.is_some_and(|old| grows_once_freed(&object, old)) {
        true => reader.known_id::<Volume>(target)?,
        false => reader.ready_id::<Volume>(target).await?,
    };
    let mut volume = present(reader.get(&id).await?, target)?;
    if volume.server_id.is_some() || volume.is_reserved() {
        volume = present(reader.get_fresh(&id).await?, target)?;
    }
    check_zone(target, Some(&volume.availability_zone), zone.as_ref())?;
    *zone = Some(volume.availability_zone.clone());
    let holder = reader.server_holding(&volume).await?;
    if replaced.is_none() || holder.as_deref() != replaced {
        check_free(reader, target, &volume, holder)?;
    }
    check_not_occupied(reader, &volume)?;
    Ok(id)
}

/// Such a Volume isn't Ready until the server is gone, so a replacement can't wait for that.
fn grows_once_freed(volume: &Volume, server: &str) -> bool {
    let is_reserved = volume.status.as_ref().is_some_and(|status| {
        let state = status.record.state.as_deref();
        state == Some("RESERVED") && status.server_id.as_deref() == Some(server)
    });
    is_reserved && is_to_grow(volume) && volume.metadata.deletion_timestamp.is_none()
}

/// Whether the Volume will grow its disk by itself, provided that the server has a host.
fn is_about_to_grow(volume: &Volume) -> bool {
    let stalled = volume.progress().and_then(|it| it.condition("Stalled"));
    let is_stuck = stalled.is_some_and(|it| it.observed_generation == volume.metadata.generation);
    is_to_grow(volume)
        && !is_stuck
        && !volume.paused()
        && volume.metadata.deletion_timestamp.is_none()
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
    /// The name of a Volume that needs the server on a host, in order to grow.
    pub growing: Option<String>,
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
    let mut targets = spec.boot_volume_ref.iter().chain(&spec.volume_refs);
    let grows = |target: &&ObjectRef| {
        reader
            .referent(target)
            .is_ok_and(|it| is_about_to_grow(&it))
    };
    seen.growing = targets.find(grows).map(|target| target.name.clone());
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
    let holder = resting_on(reader, &volume).await?;
    if holder.as_ref() == Some(&server.id) {
        return Ok(None);
    }
    let zone = server.availability_zone.as_ref();
    check_zone(target, Some(&volume.availability_zone), zone)?;
    reader.ready_id::<Volume>(target).await?;
    check_free(reader, target, &volume, holder)?;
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
    let is_here = resting_on(reader, &volume).await?.as_ref() == Some(&server.id);
    if is_here {
        check_not_occupied(reader, &volume)?;
        reader.expect_change::<wire::Volume>(id);
    }
    Ok(is_here)
}

/// Whether the Volume object itself says that this server has the disk, in the way that fits the
/// server's state.
fn is_reported_on(reader: &Reader<Server>, target: &ObjectRef, server: &wire::Server) -> bool {
    let volume = reader.referent::<Volume>(target).ok();
    volume.and_then(|it| it.status).is_some_and(|status| {
        let state = status.record.state.as_deref();
        let fits = (state == Some("RESERVED")) == server.is_parked();
        status.server_id.as_ref() == Some(&server.id) && fits && !is_moving(state)
    })
}

fn is_moving(state: Option<&str>) -> bool {
    matches!(state, Some("ATTACHING" | "DETACHING"))
}

/// The server that has the disk, if any. Blocked while it is on its way to or from one.
pub(super) async fn resting_on(
    reader: &Reader<'_, Server>,
    volume: &wire::Volume,
) -> Step<Option<String>> {
    let holder = reader.server_holding(volume).await?;
    // A disk is also RESERVED for a moment on its way to a server that has a host.
    if volume.is_reserved() && holder.is_none() {
        return Err(polled(reader, volume, claimed(volume)));
    }
    if !is_moving(volume.state()) {
        return Ok(holder);
    }
    let message = format!("{} ({})", describe(volume), volume.id);
    Err(polled(reader, volume, Blocked::transitioning(message)))
}

/// A disk that is being copied can neither leave a server nor go to one.
pub(super) fn check_not_occupied(reader: &Reader<Server>, volume: &wire::Volume) -> Step {
    if !volume.is_occupied() {
        return Ok(());
    }
    let message = format!("{} ({})", describe(volume), volume.id);
    Err(polled(
        reader,
        volume,
        Blocked::waiting_for_reference(message),
    ))
}

fn check_free(
    reader: &Reader<Server>,
    target: &ObjectRef,
    volume: &wire::Volume,
    holder: Option<String>,
) -> Step {
    let blocked = match (holder, volume.state()) {
        (None, Some("AVAILABLE")) => return Ok(()),
        (Some(other), _) => Blocked::in_use(format!(
            "Volume {} is attached to server {other}, and is never taken from it: \
                 detach it there",
            target.name
        ))
        .doubtful(),
        (None, Some("RESERVED")) => claimed(volume),
        (None, _) => {
            Blocked::waiting_for_reference(format!("Volume {}: {}", target.name, describe(volume)))
        }
    };
    Err(polled(reader, volume, blocked))
}

/// A reserved disk doesn't change when a list comes to show its server, so that takes a timer.
fn polled(reader: &Reader<Server>, volume: &wire::Volume, blocked: Blocked) -> Blocked {
    reader.expect_change::<wire::Volume>(&volume.id);
    match volume.is_reserved() {
        true => blocked.recheck_after(reader.slow_retry()),
        false => blocked,
    }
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
        Blocked::waiting_for_reference(message).doubtful()
    })
}
