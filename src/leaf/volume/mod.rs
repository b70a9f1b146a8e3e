//! Volume. Attaching and detaching are the Server's work.

mod creation;
mod encryption;

use super::{
    blocked::{check_no_differences, describe, in_error, in_transition},
    change::{Action, Change, Refusals},
    kind::{LONGEST_NAME, Leaf, User},
    managed::Item,
    observer::Seen,
    reader::Reader,
    settings::{self, Setting},
    subject::Subject,
};
use crate::{
    api::{
        DEFAULT_SIZE_KEY, Difference, LeafKind, Reason, Reported, Server, Volume, VolumeSource,
        VolumeSourceType,
    },
    reconcile::{Blockage, Blocked, Ready, Step, Topic},
    stackit::{Request, Resource, wire},
};

/// How many snapshots a message names.
const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Observed {
    /// Whether the server that the disk is imported from would keep it when deleted.
    outlives_server: bool,
    reserved_for: Option<Seen<wire::Server>>,
    /// That server is managed by a Server that names this Volume, and is started for it to grow.
    can_be_started: bool,
    refusals: Refusals,
}

impl Leaf for Volume {
    type Memory = ();
    type Observed = Observed;
    const RECREATES: bool = false;

    fn is_disposable(_: &wire::Volume) -> bool {
        false
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        creation::request(reader).await
    }

    fn mirror(cloud: &wire::Volume, status: &mut Self::Status) {
        (status.size, status.encrypted) = (cloud.size, cloud.encrypted);
        // A reserved disk doesn't name its server, so the plan does.
        if !cloud.is_reserved() {
            status.server_id.clone_from(&cloud.server_id);
        }
    }

    async fn observe(
        reader: &Reader<'_, Self>,
        cloud: &wire::Volume,
        _: &mut (),
    ) -> Step<Observed> {
        let users = cloud.is_reserved().then(|| managed_users(reader));
        let reserved_for = reader.server_reserving(cloud).await?;
        // On its way to a server it stays Ready, so nothing else would have it read again soon.
        if cloud.is_reserved() && reserved_for.as_ref().is_none_or(|it| !it.is_parked()) {
            reader.expect_change::<wire::Volume>(&cloud.id);
        }
        let users_and_server = users.zip(reserved_for.as_ref());
        Ok(Observed {
            can_be_started: users_and_server.is_some_and(|(ids, server)| ids.contains(&server.id)),
            outlives_server: outlives_server(reader, cloud).await?,
            reserved_for,
            refusals: reader.refusals.clone(),
        })
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::Volume,
        observed: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let outlives = match subject.is_labelled(cloud) {
            true => subject.is_managed(cloud, Item::OutlivesServer),
            false => observed.outlives_server || status.outlives_server,
        };
        status.outlives_server = outlives;
        if cloud.is_reserved() {
            status.server_id = observed.reserved_for.as_ref().map(|it| it.id.clone());
        }
        let has_failed = matches!(cloud.state(), Some("ERROR" | "ERROR_RESTORING-BACKUP"));
        if has_failed && cloud.server_id.is_none() {
            return Ok(Some(Action::recover(cloud)));
        }
        let spec = &subject.object.spec;
        if cloud.has_unusable_key() && cloud.server_id.is_none() {
            return Ok(Some(encryption::recover(spec, cloud)));
        }
        Self::health(cloud)?;
        let difference = encryption::difference(spec, cloud);
        check_no_differences::<wire::Volume>(&cloud.id, difference.as_slice())?;
        let item = outlives.then_some(Item::OutlivesServer);
        let name = subject.new_name(&spec.name, LONGEST_NAME, &cloud.name);
        let (settings, record) = (settings_of(subject, cloud), &mut status.record);
        let update = settings::update(subject, cloud, name, &settings, item.as_slice(), record);
        let is_larger = |size: &i64| cloud.size.is_some_and(|now| *size > now);
        let grow = spec.size.filter(is_larger).map(|size| {
            let request = Request::resize_volume(&cloud.id, size);
            Change::new(request, format!("grow to {size} GB"))
        });
        match (update.clone().unwrap_or_default(), grow) {
            (None, None) => update.map(|_| None),
            _ if cloud.is_occupied() => Err(in_transition(cloud)),
            (None, Some(grow)) if cloud.is_reserved() => Err(cannot_grow(cloud, &grow, &observed)),
            (patch, grow) => Ok(patch.or(grow).map(Action::Change)),
        }
    }

    fn health(cloud: &wire::Volume) -> Step<Ready> {
        let ready = |reason| Ok(Ready::new(reason, describe(cloud)));
        match cloud.state() {
            Some("AVAILABLE") => ready(Reason::Available),
            Some("ATTACHED" | "RESERVED") => ready(Reason::Attached),
            _ if cloud.is_occupied() && cloud.server_id.is_some() => ready(Reason::Attached),
            _ if cloud.is_occupied() => ready(Reason::Available),
            _ if cloud.has_unusable_key() => Err(encryption::unusable_key(cloud)),
            Some(state) if state.starts_with("ERROR") => Err(in_error(cloud)),
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(reader: &Reader<'_, Self>, cloud: &wire::Volume) -> Step<Reported> {
        // A volume that we made from a snapshot may have inherited another class than was written.
        let spec = &reader.object.spec;
        let is_overruled =
            spec.performance_class.is_some() && spec.source.as_ref().is_some_and(inherits_class);
        let class = cloud.performance_class.clone().filter(|_| !is_overruled);
        let source = cloud.source.clone();
        let is_boot_disk = spec.bootable == Some(true);
        let default_size = cloud.size.filter(|_| is_boot_disk && spec.size.is_none());
        let mut reported = vec![
            (DEFAULT_SIZE_KEY, default_size.map(|size| size.to_string())),
            ("availabilityZone", Some(cloud.availability_zone.clone())),
            ("performanceClass", class),
            ("source.id", source.clone().map(|source| source.id)),
            ("source.type", source.map(|source| source.kind)),
        ];
        reported.extend(encryption::reported(spec, cloud));
        Ok(reported)
    }

    async fn mismatches(reader: &Reader<'_, Self>, cloud: &wire::Volume) -> Step<Vec<Difference>> {
        let spec = &reader.object.spec;
        let sizes = spec.size.zip(cloud.size);
        let smaller = sizes.filter(|(wanted, size)| wanted < size);
        let size = smaller.map(|(wanted, size)| Difference::new("size", wanted, size));
        let unused = spec.source.as_ref().filter(|_| cloud.source.is_none());
        let source = unused.map(|source| Difference::new("source.id", &source.id, ""));
        // One of our own may not show its encryption until it is made.
        let is_settled = !reader.is_labelled(cloud) || Self::health(cloud).is_ok();
        let key = encryption::difference(spec, cloud).filter(|_| is_settled);
        Ok([size, source, key].into_iter().flatten().collect())
    }

    async fn search(reader: &Reader<'_, Self>) -> Step<Option<String>> {
        let from = &reader.object.spec.import_from_server;
        let server = reader.server_to_import_from(from).await?;
        Ok(server.and_then(|server| server.boot_volume_id().map(Into::into)))
    }

    fn is_needed_by(cloud: &wire::Volume, user: &User) -> bool {
        let is_attached = cloud.server_id.is_some() && cloud.server_id == user.cloud_id;
        is_attached || (user.is_being_created && Self::health(cloud).is_ok())
    }

    async fn before_delete(
        reader: &Reader<'_, Self>,
        cloud: &wire::Volume,
    ) -> Step<Option<Change>> {
        if let Some(server) = reader.server_holding(cloud).await? {
            return Err(reader.attached_to(&server));
        }
        match Self::health(cloud) {
            Err(blocked) if blocked.blockage == Blockage::Waiting => Err(blocked),
            _ if cloud.is_reserved() => Err(claimed(cloud)),
            _ if cloud.is_occupied() => Err(in_transition(cloud)),
            _ => Ok(None),
        }
    }

    /// STACKIT could delete the snapshots too, but they are somebody else's data.
    async fn obstacle_to_delete(reader: &Reader<'_, Self>, cloud: &wire::Volume) -> Option<String> {
        let is_of_it = |snapshot: &wire::Snapshot| snapshot.volume_id == cloud.id;
        let snapshots = reader.list_recent(is_of_it).await.ok()?;
        let mut ids = Vec::from_iter(snapshots.iter().map(|snapshot| snapshot.id()));
        ids.sort_unstable();
        if ids.len() > MOST_NAMED {
            ids.truncate(MOST_NAMED);
            ids.push("and more");
        }
        (!ids.is_empty()).then(|| format!("delete its snapshots in STACKIT ({})", ids.join(", ")))
    }
}

fn settings_of(subject: &Subject<Volume>, cloud: &wire::Volume) -> [Setting; 2] {
    let spec = &subject.object.spec;
    let bootable = Setting::new("bootable", spec.bootable, cloud.bootable.unwrap_or(false));
    [
        Setting::new("description", &spec.description, &cloud.description).or(""),
        match bootable_by_default(subject, &cloud.source) {
            Some(default) => bootable.or(default),
            None => bootable,
        },
    ]
}

/// `None` if it depends on what the disk was copied from, or on how somebody else made it.
fn bootable_by_default(
    subject: &Subject<Volume>,
    source: &Option<wire::VolumeSource>,
) -> Option<bool> {
    match source {
        Some(source) => (source.kind == "image").then_some(true),
        None => (!subject.is_import()).then_some(false),
    }
}

fn inherits_class(source: &VolumeSource) -> bool {
    source.r#type == VolumeSourceType::Volume || source.r#type == VolumeSourceType::Snapshot
}

/// Whether the spec asks for a larger disk than the status shows.
pub(super) fn is_to_grow(volume: &Volume) -> bool {
    let size = volume.status.as_ref().and_then(|status| status.size);
    volume.common().existing_id.is_none() && size.is_some() && volume.spec.size > size
}

/// For a disk that is RESERVED, but not by a server at rest. It is on its way to one, or stuck.
pub(super) fn claimed(cloud: &wire::Volume) -> Blocked {
    let id = &cloud.id;
    let remedy = format!("if that lasts and no server has it, ask STACKIT to free {id}");
    in_transition(cloud).with_remedy(&remedy).doubtful()
}

/// STACKIT grows no disk while it is reserved.
fn cannot_grow(cloud: &wire::Volume, grow: &Change, observed: &Observed) -> Blocked {
    // First, since a Server starts again for any Volume that is to grow and isn't stalled.
    if let Err(refused) = observed.refusals.check_before_start(&grow.request) {
        return refused;
    }
    let Some(server) = observed.reserved_for.as_ref().filter(|it| it.is_parked()) else {
        return claimed(cloud);
    };
    let (id, state) = (&server.id, server.state().unwrap_or_default());
    let message = format!("the disk can't grow while server {id} is {state}");
    match observed.can_be_started && state == "DEALLOCATED" {
        true => Blocked::waiting_for_reference(message).with_remedy("waiting until it has started"),
        false => {
            Blocked::stalled(Reason::InUse, message).with_remedy("start or delete that server")
        }
    }
}

async fn outlives_server(reader: &Reader<'_, Volume>, cloud: &wire::Volume) -> Step<bool> {
    // The server is read only at the take-over, since a replacement changes the setting there.
    if reader.is_labelled(cloud) {
        return Ok(false);
    }
    let from = &reader.object.spec.import_from_server;
    let server = reader.server_to_import_from(from).await?;
    let boot = server.as_ref().and_then(|it| it.boot_volume.as_ref());
    Ok(boot.is_some_and(|boot| boot.delete_on_termination != Some(true)))
}

/// The IDs of the servers that are managed by a Server that names this Volume.
fn managed_users(reader: &Reader<Volume>) -> Vec<String> {
    let pass = reader.pass;
    let topic = Topic::Using(Volume::INFO.kind, pass.neighbour(pass.name()));
    let users = pass.find(&pass.context.cache::<Server>(), topic);
    let users = users.iter().filter_map(|it| it.decode::<Server>().ok());
    let managing = users.filter(|it| it.common().existing_id.is_none());
    managing.filter_map(|it| it.status?.server_id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn a_steady_disk_is_patched_then_grown_and_never_shrunk() {
        for (spec, cloud, expected) in [
            ("size: 20", "status: ATTACHED", "grow to 20 GB"),
            ("size: 20, name: db", "status: AVAILABLE", "update name"),
            ("size: 5", "status: AVAILABLE", "nothing"),
            ("size: 20", "status: RESIZING", "Transitioning"),
            ("size: 10", "status: BACKING-UP", "nothing"),
            ("name: db", "status: RETYPING", "Transitioning"),
            ("name: db", "status: RESERVED", "update name"),
            ("size: 20", "status: RESERVED", "Transitioning"),
            ("size: 20", "status: ERROR_RESIZING", "Error"),
            ("size: 10", "status: ERROR", "AFew if watched"),
            ("size: 10", "status: ERROR, serverId: s", "Error"),
        ] {
            let planned = plan::<Volume>(spec, &format!("size: 10, {cloud}"), Observed::default());
            assert_eq!(planned, expected, "{spec} on {cloud}");
        }
    }

    #[test]
    fn a_refusal_to_grow_stands_while_the_server_is_being_deallocated() {
        let digest = crate::api::digest(&Request::resize_volume("id", 20));
        let mut observed = Observed::default();
        observed.refusals.lapsed = Some((digest, Blocked::stalled(Reason::AccessDenied, "")));
        let planned = plan::<Volume>("size: 20", "size: 10, status: RESERVED", observed);
        assert_eq!(planned, "AccessDenied");
    }
}
