//! What we attached to a server or set on it, kept both in the status and in the server's labels.

use kube::ResourceExt;

use crate::{
    api::{Kind, LeafKind, Server, ServerSpec, ServerStatus, Volume},
    leaf::{
        lifecycle::{Job, recall},
        managed::Item,
    },
    stackit::wire,
};

/// What the labels should record.
pub(super) fn items<'a>(spec: &'a ServerSpec, status: &'a ServerStatus) -> Vec<Item<'a>> {
    let volumes = status.attached_volumes.iter().map(|id| Item::Volume(id));
    let names = status.known_volumes.keys().map(|it| Item::VolumeName(it));
    let groups = status.attached_security_groups.iter();
    volumes
        .chain(names)
        .chain(groups.map(|id| Item::SecurityGroup(id)))
        .chain(spec.metadata.keys().map(|key| Item::Metadata(key)))
        .chain(
            status
                .manages_service_accounts
                .then_some(Item::ServiceAccounts),
        )
        .collect()
}

/// Adds to the status what the labels record, which may be more after a restore or a rebuild.
pub(super) fn recall_all(job: &mut Job<Server>, server: &wire::Server) {
    job.recall_labels(server);
    let is_ours = |item| job.is_managed(server, item);
    let groups = server.nics.iter().flat_map(|nic| &nic.security_groups);
    let groups = Vec::from_iter(groups.filter(|id| is_ours(Item::SecurityGroup(id))));
    let volumes = Vec::from_iter(server.volumes.iter().filter(|id| is_ours(Item::Volume(id))));
    let keys = server.metadata.keys();
    let keys = Vec::from_iter(keys.filter(|key| is_ours(Item::Metadata(key))));
    let accounts = !server.service_account_mails.is_empty() && is_ours(Item::ServiceAccounts);
    note_volumes(job, Some(server));

    let status = job.pass.object.status_mut();
    recall(&mut status.attached_security_groups, groups);
    recall(&mut status.attached_volumes, volumes);
    recall(&mut status.managed_metadata, keys);
    status.manages_service_accounts |= accounts;
}

/// Notes which of the spec's Volumes have a disk, or once had one on `server`.
///
/// The UID stays that of the object that had the disk. By that a later object of the name knows
/// that it was asked for, and isn't a rebuilt one whose disk is lost.
pub(super) fn note_volumes(job: &mut Job<Server>, server: Option<&wire::Server>) {
    let before = std::mem::take(&mut job.pass.object.status_mut().known_volumes);
    let known = job.object().spec.volume_refs.iter().filter_map(|target| {
        let name = &target.name;
        let volume = job.referent::<Volume>(target).ok();
        let has_disk = volume
            .as_ref()
            .and_then(Volume::record)
            .is_some_and(|it| it.state.is_some());
        let is_on_record = server.is_some_and(|it| job.is_managed(it, Item::VolumeName(name)));
        let uid = volume.and_then(|volume| volume.uid()).unwrap_or_default();
        let earlier = before.get(name).filter(|uid| !uid.is_empty() && !has_disk);
        let uid = earlier
            .cloned()
            .or((has_disk || is_on_record).then_some(uid))?;
        Some((name.clone(), uid))
    });
    job.pass.object.status_mut().known_volumes = known.collect();
}
