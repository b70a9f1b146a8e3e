//! Gathering everything that a new server needs.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::{LONGEST_NAME, disks, groups, inherited, interfaces, order, records, user_data};
use crate::{
    api::{Image, KeyPair, LeafKind, Network, Reason, Server, ServerSpec, ServerStatus},
    leaf::{
        catalogue::Claim, identity::BUILD, image::default_boot_size, owner::Link, reader::Reader,
    },
    reconcile::{Blocked, Step, unready_since},
    stackit::{Labels, Request, Resource, wire},
};

pub(super) async fn request(
    reader: &Reader<'_, Server>,
    status: &mut ServerStatus,
) -> Step<Request> {
    let spec = &reader.object.spec;
    wait_for_first_interface(reader, status)?;
    let mut server = gather(reader, None).await?;
    let own = (server.volumes.clone(), server.security_groups.clone());
    let nics = match &server.networking {
        wire::Networking::NicIds(ids) => order::labels(ids),
        wire::Networking::NetworkId(_) => Labels::new(),
    };
    inherited::add(reader, status, &mut server, None).await?;

    records::note_volumes(reader, &records::volumes(reader), None, status);
    (status.attached_volumes, status.attached_security_groups) = own;
    status.managed_metadata = spec.metadata.keys().cloned().collect();
    status.manages_service_accounts = spec.service_account_mails.is_some();
    let labels = &mut server.labels;
    labels.extend(reader.new_labels(&records::items(spec, status)));
    labels.extend(nics);
    labels.insert(BUILD.into(), records::build_of(reader));
    let (spec, mut body) = (reader.object.spec_json(), json!(server));
    for field in Server::INFO.fields.create_only {
        field.send(&spec, &mut body);
    }
    Ok(Request::create::<wire::Server>(&body))
}

/// Only an interface can ask for the address of a server that has vanished, and a machine of an
/// earlier release gets one at its first pass. The wait has an end, since a template may give none.
fn wait_for_first_interface(reader: &Reader<Server>, status: &ServerStatus) -> Step {
    const PATIENCE: Duration = Duration::from_secs(30);
    let is_of_machine = Link::of(reader.object).is_some_and(|it| it.name == reader.pass.name());
    let is_edited = reader.differences().is_some_and(|it| !it.is_empty());
    let has_interface = !reader.object.spec.interface_refs.is_empty();
    if !is_of_machine || is_edited || has_interface || status.last_first_nic.is_none() {
        return Ok(());
    }
    let since = unready_since(&status.progress, &reader.object.metadata);
    let waited = since.map(|since| Timestamp::now().duration_since(since));
    let left = PATIENCE.saturating_sub(waited.unwrap_or_default().unsigned_abs());
    if left.is_zero() {
        return Ok(());
    }
    let message = "waiting for the machine to give it an interface with the address that it had";
    Err(Blocked::waiting_for_reference(message).recheck_after(left))
}

/// Blocked while a successor to `old` could not be made. A create would reveal as much, but only
/// once the old server is gone.
pub(super) async fn check_successor(
    reader: &Reader<'_, Server>,
    status: &ServerStatus,
    old: &wire::Server,
    claim: &mut Option<Claim>,
) -> Step {
    let mut new = gather(reader, Some(&old.id)).await?;
    inherited::add(reader, status, &mut new, Some(&old.id)).await?;
    if let wire::Networking::NetworkId(id) = &new.networking {
        check_exists::<wire::Network>(reader, id).await?;
    }
    for group in &new.security_groups {
        check_exists::<wire::SecurityGroup>(reader, group).await?;
    }
    if let Some(name) = &new.keypair_name {
        check_exists::<wire::KeyPair>(reader, name).await?;
    }
    let later = reader.slow_retry();
    if let Some(id) = &new.affinity_group
        && !reader.has_affinity_group(id).await?
    {
        return Err(not_found("affinity group", id).recheck_after(later));
    }
    *claim = None;
    let (catalogue, claims) = (reader.catalogue(), &reader.shared.claims);
    let (wanted, current) = (&new.machine_type, Some(old.machine_type.as_str()));
    let fits = catalogue.check_server(wanted, current, claims).await;
    *claim = Some(fits.map_err(|unfit| unfit.blocked(later))?);
    Ok(())
}

async fn check_exists<R: Resource>(reader: &Reader<'_, Server>, id: &str) -> Step {
    let found = reader.get::<R>(id).await?;
    found.map(drop).ok_or_else(|| not_found(R::NOUN, id))
}

fn not_found(noun: &str, id: &str) -> Blocked {
    let message = format!(
        "the new server needs {noun} {id}, which this account can't find; the old one stays until \
         that is mended"
    );
    Blocked::invalid_reference(message)
}

/// Blocked until every ref is Ready. Disks and NICs may still be on the server being `replaced`.
async fn gather(reader: &Reader<'_, Server>, replaced: Option<&str>) -> Step<wire::NewServer> {
    let spec = reader.object.spec.clone();
    let mut zone = spec.availability_zone.clone();
    // The boot disk is usually last to be Ready, so waiting for it first saves status writes.
    let boot_volume = match &spec.boot_volume_ref {
        Some(target) => {
            let disk = disks::free_for_new_server(reader, target, &mut zone, replaced).await?;
            wire::NewBootVolume {
                source: source("volume", disk),
                ..wire::NewBootVolume::default()
            }
        }
        None => boot_from_image(reader, &spec).await?,
    };
    // Attached any later, they would be missing when cloud-init formats and mounts.
    let mut volumes = Vec::new();
    for target in &spec.volume_refs {
        volumes.push(disks::free_for_new_server(reader, target, &mut zone, replaced).await?);
    }
    let networking = networking(reader, &spec, replaced).await?;
    let keypair_name = match &spec.keypair_ref {
        Some(target) => Some(reader.ready_id::<KeyPair>(target).await?),
        None => spec.keypair_name.clone(),
    };

    Ok(wire::NewServer {
        name: reader.cloud_name(&spec.name, LONGEST_NAME),
        labels: Labels::new(),
        networking,
        availability_zone: zone,
        boot_volume: Some(boot_volume),
        volumes,
        image_id: None,
        keypair_name,
        security_groups: groups::for_new_server(reader).await?,
        user_data: user_data::encoded(reader).await?,
        machine_type: spec.machine_type.ok_or_else(|| missing("machineType"))?,
        service_account_mails: spec.service_account_mails.unwrap_or_default(),
        config_drive: spec.config_drive,
        affinity_group: spec.affinity_group_id,
        metadata: spec.metadata,
    })
}

async fn networking(
    reader: &Reader<'_, Server>,
    spec: &ServerSpec,
    replaced: Option<&str>,
) -> Step<wire::Networking> {
    let network = reader
        .id_or_ref::<Network>(&spec.network_id, &spec.network_ref)
        .await?;
    if !spec.interface_refs.is_empty() {
        let ids = interfaces::for_new_server(reader, network.as_deref(), replaced).await?;
        return Ok(wire::Networking::NicIds(ids));
    }
    // An imported server needn't name its network.
    let network = network.or_else(|| Some(reader.built()?.value("networkId")?.into()));
    let network = network.ok_or_else(|| missing("networkId, networkRef or interfaceRefs"))?;
    Ok(wire::Networking::NetworkId(network))
}

async fn boot_from_image(
    reader: &Reader<'_, Server>,
    spec: &ServerSpec,
) -> Step<wire::NewBootVolume> {
    let image = reader
        .id_or_ref::<Image>(&spec.image_id, &spec.image_ref)
        .await?;
    let image = image.ok_or_else(|| missing("imageId, imageRef or bootVolumeRef"))?;
    let disk = spec.boot_volume.clone().unwrap_or_default();
    let size = match disk.size {
        Some(size) => size,
        None => default_boot_size(reader, &image).await?,
    };
    Ok(wire::NewBootVolume {
        source: source("image", image),
        size: Some(size),
        performance_class: disk.performance_class,
        // STACKIT's own default leaves a nameless disk behind.
        delete_on_termination: disk.delete_on_termination.unwrap_or(true).then_some(true),
    })
}

fn source(kind: &str, id: String) -> wire::VolumeSource {
    let kind = kind.into();
    wire::VolumeSource { id, kind }
}

/// Admission asks for these fields, except of an imported server.
fn missing(field: &str) -> Blocked {
    let message = format!("a new server needs {field} in the spec");
    Blocked::stalled(Reason::CreateFailed, message)
}
