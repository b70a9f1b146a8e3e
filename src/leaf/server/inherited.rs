//! What others added to a server, kept in `status.inherited` so that a replacement gets it too.

use super::{disks, first_nic, groups, interfaces, order};
use crate::{
    api::{Built, Inherited, InheritedInterface, Server, ServerStatus, keys},
    leaf::{identity::Identity, reader::Reader, subject::Subject},
    reconcile::Step,
    stackit::{Labels, Resource, wire},
};

/// Updates `status.inherited`. The status must already list what is ours.
pub(super) fn record(subject: &Subject<Server>, server: &wire::Server, status: &mut ServerStatus) {
    let spec = &subject.object.spec;
    let before = status.inherited.take().unwrap_or_default();
    let others = |all: &[String], ours: &[String]| {
        Vec::from_iter(all.iter().filter(|id| !ours.contains(id)).cloned())
    };
    let other_keys = |all: &Labels, ours: &[String], wanted: &Labels| {
        let mut all = all.clone();
        all.retain(|key, _| !ours.contains(key) && !wanted.contains_key(key));
        all
    };

    let managed = &status.record.managed_labels;
    let mut labels = other_keys(&server.labels, managed, &spec.common.labels);
    // STACKIT shows some labels that it would refuse in a create.
    labels.retain(|key, _| {
        !key.starts_with(keys::CLOUD_LABEL_PREFIX)
            && !key.starts_with("stackit-")
            && !key.contains('/')
    });
    let mut volumes = others(&server.volumes, &status.attached_volumes);
    volumes.retain(|id| Some(id.as_str()) != server.boot_volume_id());
    let inherited = Inherited {
        name: subject.is_import().then(|| server.name.clone()),
        // A deallocated server shows no NIC, and only an interface knows which groups are its own.
        security_groups: match first_nic(server).filter(|_| spec.interface_refs.is_empty()) {
            Some(nic) => others(&nic.security_groups, &status.attached_security_groups),
            None => before.security_groups,
        },
        volumes,
        interfaces: further_nics(subject, server, before.interfaces),
        service_account_mails: match status.manages_service_accounts {
            true => Vec::new(),
            false => server.service_account_mails.clone(),
        },
        labels,
        metadata: other_keys(&server.metadata, &status.managed_metadata, &spec.metadata),
        public_ip: before.public_ip,
    };
    status.inherited = Some(inherited).filter(|it| *it != Inherited::default());
}

/// Those that others attached, and those of the last server that are yet to be carried over.
fn further_nics(
    subject: &Subject<Server>,
    server: &wire::Server,
    mut known: Vec<InheritedInterface>,
) -> Vec<InheritedInterface> {
    if server.nics.is_empty() {
        return known;
    }
    known.retain(|it| it.server_id != server.id && order::listed(server, &it.nic_id).is_none());
    let (first, ours) = (first_nic(server), interfaces::ours(subject, server));
    let is_others = |nic: &&wire::Nic| Some(*nic) != first && !ours.contains(&&nic.nic_id);
    let others = server.nics.iter().filter(is_others);
    known.extend(others.map(|nic| InheritedInterface {
        nic_id: nic.nic_id.clone(),
        server_id: server.id.clone(),
    }));
    // A list that comes in another order each time must not cause a write each time.
    known.sort_by(|a, b| a.nic_id.cmp(&b.nic_id));
    known
}

/// Adds to a new server what the last one had and the spec is silent on. What has gone since, or
/// is in use elsewhere, is left out. Volumes may still be on the server being `replaced`.
pub(super) async fn add(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    new: &mut wire::NewServer,
    replaced: Option<&str>,
) -> Step {
    let spec = &reader.object.spec;
    let inherited = status.inherited.clone().unwrap_or_default();
    if let (None, Some(name)) = (&spec.name, inherited.name) {
        new.name = name;
    }
    if spec.service_account_mails.is_none() {
        new.service_account_mails = inherited.service_account_mails;
    }
    let beneath =
        |own: &Labels, inherited: Labels| inherited.into_iter().chain(own.clone()).collect();
    new.labels = beneath(&new.labels, inherited.labels);
    new.metadata = beneath(&new.metadata, inherited.metadata);

    if let Some(built) = reader.built() {
        let group = unasked(built, "affinityGroupId");
        new.affinity_group = new.affinity_group.take().or(group);
        let key = unasked(built, "keypairName").filter(|_| built.value("keypairRef").is_none());
        // An imported server's key pair usually belongs to a person's account.
        if let (None, Some(key)) = (&new.keypair_name, key) {
            new.keypair_name = reader.get::<wire::KeyPair>(&key).await?.map(|_| key);
        }
    }
    match &mut new.networking {
        // STACKIT takes no NIC beside a network, so those are attached once the server runs.
        wire::Networking::NetworkId(_) => {
            let had_own = !status.attached_security_groups.is_empty();
            let ids = &mut new.security_groups;
            groups::add_inherited(reader, ids, inherited.security_groups, had_own).await?;
        }
        wire::Networking::NicIds(ids) => {
            for InheritedInterface { nic_id, .. } in inherited.interfaces {
                let nic = reader.get_fresh(&nic_id).await?;
                if !ids.contains(&nic_id) && nic.is_some_and(interfaces::can_inherit) {
                    ids.push(nic_id);
                }
            }
        }
    }
    for id in inherited.volumes {
        let volume = reader.get_fresh::<wire::Volume>(&id).await?;
        // One that has a Volume object comes and goes with the spec.
        let Some(volume) = volume.filter(|it| Identity::from_labels(&it.labels).is_none()) else {
            continue;
        };
        let holder = disks::resting_on(reader, &volume).await?;
        disks::check_not_occupied(reader, &volume)?;
        let is_free = volume.state() == Some("AVAILABLE")
            || replaced.is_some() && holder.as_deref() == replaced;
        if is_free && !new.volumes.contains(&id) {
            new.volumes.push(id);
        }
    }
    Ok(())
}

/// What the server had in a field that its spec left unset.
fn unasked(built: &Built, path: &str) -> Option<String> {
    let value = built.value(path).filter(|_| built.has(path, ""));
    value.map(String::from)
}
