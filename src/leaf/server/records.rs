//! What we attached to a server or set on it, kept both in the status and in the server's labels.

use std::collections::BTreeMap;

use kube::ResourceExt;

use super::inherited;
use crate::{
    api::{self, LeafKind, Server, ServerSpec, ServerStatus, Volume},
    leaf::{change::add_sorted, kind::Leaf, managed::Item, reader::Reader, subject::Subject},
    stackit::wire,
};

/// The digest of the spec's create-only fields, for the build label.
pub(super) fn build_of(subject: &Subject<Server>) -> String {
    api::server_build(&subject.object.spec_json())
}

/// What the labels should record.
pub(super) fn items<'a>(spec: &'a ServerSpec, status: &'a ServerStatus) -> Vec<Item<'a>> {
    let volumes = status.attached_volumes.iter().map(|id| Item::Volume(id));
    let names = status.known_volumes.keys().map(|it| Item::VolumeName(it));
    let groups = status.attached_security_groups.iter();
    let accounts = status.manages_service_accounts;
    volumes
        .chain(names)
        .chain(groups.map(|id| Item::SecurityGroup(id)))
        .chain(spec.metadata.keys().map(|key| Item::Metadata(key)))
        .chain(accounts.then_some(Item::ServiceAccounts))
        .collect()
}

/// The Volume objects that the spec names, as far as they exist.
pub(super) type Volumes = BTreeMap<String, Volume>;

pub(super) fn volumes(reader: &Reader<Server>) -> Volumes {
    let targets = reader.object.spec.volume_refs.iter();
    let found = targets.filter_map(|it| Some((it.name.clone(), reader.referent(it).ok()?)));
    found.collect()
}

/// Adds to the status what the labels record, which may be more after a restore or a rebuild.
pub(super) fn recall(
    subject: &Subject<Server>,
    volumes: &Volumes,
    server: &wire::Server,
    status: &mut ServerStatus,
) {
    subject.recall_labels(server, &mut status.record);
    note_volumes(subject, volumes, Some(server), status);
    let is_ours = |item| subject.is_managed(server, item);
    let groups = server.nics.iter().flat_map(|nic| &nic.security_groups);
    let groups = groups.filter(|id| is_ours(Item::SecurityGroup(id)));
    add_sorted(&mut status.attached_security_groups, groups);
    let disks = server.volumes.iter().filter(|id| is_ours(Item::Volume(id)));
    add_sorted(&mut status.attached_volumes, disks);
    let keys = server.metadata.keys();
    let keys = keys.filter(|key| is_ours(Item::Metadata(key)));
    add_sorted(&mut status.managed_metadata, keys);
    status.manages_service_accounts |=
        !server.service_account_mails.is_empty() && is_ours(Item::ServiceAccounts);
    if Server::health(server).is_ok() {
        inherited::record(subject, server, status);
    }
}

/// Notes which of the spec's Volumes have a disk, or once had one on `server`.
///
/// Each keeps the UID of the object that had the disk. A Volume of the same name with another UID
/// was then recreated on purpose and may get an empty disk, unlike one whose disk is lost.
pub(super) fn note_volumes(
    subject: &Subject<Server>,
    volumes: &Volumes,
    server: Option<&wire::Server>,
    status: &mut ServerStatus,
) {
    let before = std::mem::take(&mut status.known_volumes);
    let known = subject.object.spec.volume_refs.iter().filter_map(|target| {
        let (name, volume) = (&target.name, volumes.get(&target.name));
        let record = volume.and_then(Volume::record);
        let has_disk = record.is_some_and(|it| it.state.is_some());
        let is_on_record = server.is_some_and(|it| subject.is_managed(it, Item::VolumeName(name)));
        let uid = volume.and_then(|volume| volume.uid()).unwrap_or_default();
        let earlier = before.get(name).filter(|uid| !uid.is_empty() && !has_disk);
        let current = (has_disk || is_on_record).then_some(uid);
        Some((name.clone(), earlier.cloned().or(current)?))
    });
    status.known_volumes = known.collect();
}
