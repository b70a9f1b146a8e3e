//! Comparing a server that was made elsewhere with a spec.

use serde_json::json;

use super::{first_interface, first_nic, groups, state};
use crate::{
    api::{
        Built, Difference, FIRST_INTERFACE, KeyPair, LeafKind, Network, NetworkInterface,
        ObjectRef, PowerState, Reported, Server, ServerSpec, Volume, contradictions,
    },
    leaf::reader::Reader,
    reconcile::{Blocked, Step},
    stackit::wire,
};

/// What the server itself tells of its create-only fields.
pub fn reported(server: &wire::Server) -> Reported {
    reported_with_first(server, first_nic(server))
}

fn reported_with_first(server: &wire::Server, first: Option<&wire::Nic>) -> Reported {
    let network = first.map(|nic| nic.network_id.clone());
    let mut reported = vec![
        ("availabilityZone", server.availability_zone.clone()),
        ("networkId", network),
        ("bootVolumeId", server.boot_volume_id().map(Into::into)),
        ("keypairName", server.keypair_name.clone()),
    ];
    let (server, fields) = (json!(server), Server::INFO.fields.create_only.iter());
    let as_they_are = fields.filter(|field| field.in_cloud.is_some());
    reported.extend(as_they_are.map(|field| (field.path, field.reported(&server))));
    reported
}

/// Like [`reported`], plus the fields of the boot disk, unless `built` has those already.
pub(super) async fn reported_with_disk(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
    built: Option<&Built>,
) -> Step<Reported> {
    const SIZE: &str = "bootVolume.size";
    const CLASS: &str = "bootVolume.performanceClass";
    let first = first_interface::likeliest(reader, server);
    let mut reported = reported_with_first(server, first);
    let is_known = built.is_some_and(|it| it.value(SIZE).and(it.value(CLASS)).is_some());
    let is_own = reader.object.spec.boot_volume_ref.is_none();
    if let Some(id) = server.boot_volume_id().filter(|_| is_own && !is_known)
        && let Some(disk) = reader.get::<wire::Volume>(id).await?
    {
        let image = disk.source.clone().filter(|it| it.kind == "image");
        reported.extend([
            (SIZE, disk.size.map(|size| size.to_string())),
            (CLASS, disk.performance_class.clone()),
            ("imageId", image.map(|it| it.id)),
        ]);
    }
    Ok(reported)
}

/// The spec's machine type, if the server has another.
pub(super) fn new_type<'a>(spec: &'a ServerSpec, server: &wire::Server) -> Option<&'a String> {
    let wanted = spec.machine_type.as_ref();
    wanted.filter(|it| **it != server.machine_type)
}

/// The differences from the spec that it would take a restart to remove.
pub fn disruptions(spec: &ServerSpec, server: &wire::Server) -> Vec<Difference> {
    let mut differences = Vec::new();
    if let Some(wanted) = new_type(spec, server) {
        differences.push(Difference::new("machineType", wanted, &server.machine_type));
    }
    let power = match state::underlying(server) {
        Some("ACTIVE") => PowerState::Active,
        Some("INACTIVE") => PowerState::Inactive,
        Some("DEALLOCATED") => PowerState::Deallocated,
        _ => spec.power_state,
    };
    if power != spec.power_state {
        let [wanted, actual] = [spec.power_state, power].map(|state| format!("{state:?}"));
        differences.push(Difference::new("powerState", wanted, actual));
    }
    differences
}

pub(super) async fn mismatches(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Vec<Difference>> {
    let spec = &reader.object.spec;
    // All that we could do with it is to delete it and try again.
    if state::never_ran(server) && spec.common.import_id.is_some() {
        return Err(Blocked::conflict(format!(
            "server {} is in ERROR and never ran, so there is nothing to take over: remove importId",
            server.id
        )));
    }
    let mut differences = disruptions(spec, server);
    if let Some(target) = &spec.boot_volume_ref {
        let actual = server.boot_volume_id();
        let from = reader.referent::<Volume>(target)?.spec.import_from_server;
        let named = match reader.named_id::<Volume>(target)? {
            None if from.as_ref() == Some(&server.id) => actual.map(Into::into),
            named => named,
        };
        if named.is_none() || named.as_deref() != actual {
            let wanted = named.unwrap_or("a new disk".into());
            let actual = actual.unwrap_or_default();
            differences.push(Difference::new("bootVolumeRef", wanted, actual));
        }
    }
    if let (Some(target), Some(nic)) = (&spec.network_ref, first_nic(server)) {
        let named = reader.named_id::<Network>(target)?;
        let is_named = |nic: &wire::Nic| Some(&nic.network_id) == named.as_ref();
        if !server.nics.iter().any(is_named) {
            let wanted = named.unwrap_or("a new network".into());
            differences.push(Difference::new("networkRef", wanted, &nic.network_id));
        }
    }
    differences.extend(interface_mismatches(reader, server).await?);
    if let (Some(target), Some(name)) = (&spec.keypair_ref, &server.keypair_name)
        && let Some(actual) = reader.get::<wire::KeyPair>(name).await?
    {
        let reported = vec![("publicKey", Some(actual.public_key.clone()))];
        let fields = KeyPair::INFO.fields.create_only;
        differences.extend(match reader.pass.get::<KeyPair>(&target.name)? {
            Some(wanted) => contradictions(fields, &wanted.spec_json(), &reported),
            None => vec![Difference::new("keypairRef", "a new key", name)],
        });
    }
    for target in &spec.volume_refs {
        let Some(id) = reader.named_id::<Volume>(target).ok().flatten() else {
            continue;
        };
        let Some(volume) = reader.get::<wire::Volume>(&id).await? else {
            continue;
        };
        let attached_to = reader.server_holding(&volume).await?;
        if let Some(other) = attached_to.filter(|it| *it != server.id) {
            differences.push(held_elsewhere("volumeRefs", &id, server, &other));
        }
    }
    // With `importId`, other groups in the spec are a request to change them. Without it, they may
    // be an old edit that stackit-compute-operator ignored, which must not take effect unasked.
    if spec.common.import_id.is_none() {
        differences.extend(groups::mismatch(reader, server).await?);
    }
    Ok(differences)
}

/// The first interface must be the server's first NIC, and no other may be on another server.
async fn interface_mismatches(
    reader: &Reader<'_, Server>,
    server: &wire::Server,
) -> Step<Vec<Difference>> {
    let Some((first, further)) = reader.object.spec.interface_refs.split_first() else {
        return Ok(Vec::new());
    };
    let mut differences = Vec::new();
    let spec = reader.referent::<NetworkInterface>(first)?.spec;
    let names_us = |target: ObjectRef| target.name == reader.pass.name();
    let will_take_it = spec.import_from_server.as_ref() == Some(&server.id)
        || spec.import_from_server_ref.is_some_and(names_us);
    match reader.named_id::<NetworkInterface>(first)? {
        Some(id) => differences.extend(first_interface::compare(reader, server, &id).await?),
        None if will_take_it => {}
        None => {
            let actual = first_nic(server).map_or("another", |nic| &nic.nic_id);
            differences.push(Difference::new(FIRST_INTERFACE, "a new NIC first", actual));
        }
    }
    for target in further {
        let Some(id) = reader.named_id::<NetworkInterface>(target).ok().flatten() else {
            continue;
        };
        let nic = reader.get::<wire::NetworkInterface>(&id).await?;
        let holder = nic.as_ref().and_then(|nic| nic.server_id());
        if let Some(other) = holder.filter(|it| *it != server.id) {
            differences.push(held_elsewhere("interfaceRefs", &id, server, other));
        }
    }
    Ok(differences)
}

fn held_elsewhere(path: &'static str, id: &str, server: &wire::Server, other: &str) -> Difference {
    let [wanted, actual] = [&server.id, other].map(|on| format!("{id} on server {on}"));
    Difference::new(path, wanted, actual)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::fields::Form;

    #[test]
    fn every_field_that_is_sent_as_it_is_is_read_back() {
        let fields = Server::INFO.fields.create_only.iter();
        for field in fields.filter(|field| field.in_cloud.is_some()) {
            let mut body = json!({});
            let value = match field.form {
                Form::Flag => json!(true),
                _ => json!("true"),
            };
            field.send(&json!({field.path: value}), &mut body);
            let server = serde_json::from_value(body).unwrap();
            let is_read = reported(&server).contains(&(field.path, Some("true".into())));
            assert!(is_read, "wire::Server lacks {field:?}");
        }
    }
}
