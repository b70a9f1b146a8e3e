//! Gathering everything that a new server needs.

use super::{LONGEST_NAME, disks, groups, inherited, managed, replacement, user_data};
use crate::{
    api::{Image, KeyPair, Network, Reason, Server, ServerSpec},
    leaf::{identity::BUILD, lifecycle::Job},
    reconcile::{Blocked, Step},
    stackit::{Labels, Request, Resource, wire},
};

const DEFAULT_BOOT_GB: i64 = 32;

pub(super) async fn request(job: &mut Job<'_, Server>) -> Step<Request> {
    let mut server = gather(job, None).await?;
    let (volumes, groups) = (server.volumes.clone(), server.security_groups.clone());
    inherited::add(job, &mut server, None).await?;

    managed::note_volumes(job, None);
    let Server { spec, status, .. } = &mut job.pass.object;
    let status = status.get_or_insert_default();
    (status.attached_volumes, status.attached_security_groups) = (volumes, groups);
    status.managed_metadata = spec.metadata.keys().cloned().collect();
    status.manages_service_accounts = spec.service_account_mails.is_some();
    let (spec, status) = (spec.clone(), status.clone());
    server
        .labels
        .extend(job.new_labels(&managed::items(&spec, &status)));

    server
        .labels
        .insert(BUILD.into(), replacement::build_of(job));
    Ok(Request::create::<wire::Server>(&server))
}

/// Blocked while a successor to `old` could not be made. A create would reveal as much, but only
/// once the old server is gone.
pub(super) async fn check_successor(job: &mut Job<'_, Server>, old: &wire::Server) -> Step {
    let mut new = gather(job, Some(&old.id)).await?;
    inherited::add(job, &mut new, Some(&old.id)).await?;
    check_exists::<wire::Network>(job, &new.networking.network_id).await?;
    for group in &new.security_groups {
        check_exists::<wire::SecurityGroup>(job, group).await?;
    }
    if let Some(name) = &new.keypair_name {
        check_exists::<wire::KeyPair>(job, name).await?;
    }
    let later = job.shared.settings.slow_retry();
    if let Some(id) = &new.affinity_group
        && !job
            .account
            .client
            .has_affinity_group(&job.scope, id)
            .await?
    {
        return Err(not_found("affinity group", id).recheck_after(later));
    }
    job.pass.memory.kind.claim = None;
    let catalogue = job.catalogue();
    let fits = catalogue
        .check_server(
            &new.machine_type,
            Some(&old.machine_type),
            &job.shared.claims,
        )
        .await;
    job.pass.memory.kind.claim = Some(fits.map_err(|unfit| unfit.blocked(later))?);
    Ok(())
}

async fn check_exists<R: Resource>(job: &Job<'_, Server>, id: &str) -> Step {
    let found = job.get::<R>(id).await?;
    found.map(drop).ok_or_else(|| not_found(R::NOUN, id))
}

fn not_found(noun: &str, id: &str) -> Blocked {
    let message = format!(
        "the new server needs {noun} {id}, which this account can't find; the old one stays until \
         that is mended"
    );
    Blocked::stalled(Reason::InvalidReference, message)
}

/// Blocked until every ref is Ready. Disks may still be on the server being `replaced`.
async fn gather(job: &mut Job<'_, Server>, replaced: Option<&str>) -> Step<wire::NewServer> {
    let spec = job.object().spec.clone();
    let mut zone = spec.availability_zone.clone();
    // The boot disk is usually last to be Ready, so naming it first keeps the status still.
    let boot_volume = match &spec.boot_volume_ref {
        Some(target) => {
            let disk = disks::free_for_new_server(job, target, &mut zone, replaced).await?;
            wire::NewBootVolume {
                source: source("volume", disk),
                delete_on_termination: Some(false),
                ..wire::NewBootVolume::default()
            }
        }
        None => boot_from_image(job, &spec).await?,
    };
    // Attached any later, they would be missing when cloud-init formats and mounts.
    let mut volumes = Vec::new();
    for target in &spec.volume_refs {
        volumes.push(disks::free_for_new_server(job, target, &mut zone, replaced).await?);
    }
    let network = job
        .id_or_ref::<Network>(&spec.network_id, &spec.network_ref)
        .await?;
    // An imported server needn't name its network.
    let network = network.or_else(|| Some(job.built()?.value("networkId")?.into()));
    let keypair_name = match &spec.keypair_ref {
        Some(target) => Some(job.ready_id::<KeyPair>(target).await?),
        None => spec.keypair_name.clone(),
    };

    Ok(wire::NewServer {
        name: job.cloud_name(&spec.name, LONGEST_NAME),
        labels: Labels::new(),
        networking: wire::Networking {
            network_id: network.ok_or_else(|| missing("networkId or networkRef"))?,
        },
        availability_zone: zone,
        boot_volume: Some(boot_volume),
        volumes,
        image_id: None,
        keypair_name,
        security_groups: groups::for_new_server(job).await?,
        user_data: user_data::encoded(job).await?,
        machine_type: spec.machine_type.ok_or_else(|| missing("machineType"))?,
        service_account_mails: spec.service_account_mails.unwrap_or_default(),
        config_drive: spec.config_drive,
        affinity_group: spec.affinity_group_id,
        metadata: spec.metadata,
    })
}

async fn boot_from_image(job: &Job<'_, Server>, spec: &ServerSpec) -> Step<wire::NewBootVolume> {
    let image = job
        .id_or_ref::<Image>(&spec.image_id, &spec.image_ref)
        .await?;
    let image = image.ok_or_else(|| missing("imageId, imageRef or bootVolumeRef"))?;
    let disk = spec.boot_volume.clone().unwrap_or_default();
    let size = match disk.size {
        Some(size) => size,
        None => {
            let least = job
                .get::<wire::Image>(&image)
                .await?
                .and_then(|i| i.min_disk_size);
            least.unwrap_or(0).max(DEFAULT_BOOT_GB)
        }
    };
    Ok(wire::NewBootVolume {
        source: source("image", image),
        size: Some(size),
        performance_class: disk.performance_class,
        // STACKIT's own default leaves a nameless disk behind.
        delete_on_termination: Some(disk.delete_on_termination.unwrap_or(true)),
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
