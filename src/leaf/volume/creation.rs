//! Gathering what a new volume needs, and checking that it may be made.

use kube::ResourceExt;

use super::{bootable_by_default, encryption, inherits_class, settings_of};
use crate::{
    api::{Image, Kind, Server, Volume, VolumeSource, VolumeSourceType, keys},
    leaf::{
        blocked::lost, identity::NAMESPACE, image::default_boot_size, kind::LONGEST_NAME,
        managed::Item, reader::Reader, settings,
    },
    reconcile::Step,
    stackit::{Request, Resource, wire},
};

pub(super) async fn request(reader: &Reader<'_, Volume>) -> Step<Request> {
    let spec = &reader.object.spec;
    if let Some(server) = &spec.import_from_server {
        let which = format!("that server {server} boots from");
        return Err(reader.not_found("importFromServer", &which));
    }
    // The only disk that an object makes again is one that never worked.
    if reader.object.cloud_id().is_none() {
        check_never_existed(reader).await?;
    }
    let mut source = spec.source.clone();
    if let Some(image) = &spec.image_ref {
        let id = reader.ready_id::<Image>(image).await?;
        let r#type = VolumeSourceType::Image;
        source = Some(VolumeSource { id, r#type });
    } else if let Some(source) = &source {
        check_source(reader, source).await?;
    }
    let image = source
        .as_ref()
        .filter(|it| it.r#type == VolumeSourceType::Image);
    let size = match (spec.size, image) {
        (None, Some(image)) => Some(default_boot_size(reader, &image.id).await?),
        (size, _) => size,
    };
    let inherits_class = source.as_ref().is_some_and(inherits_class);
    let source = source.map(|it| wire::VolumeSource {
        id: it.id,
        kind: it.r#type.as_str().into(),
    });
    let is_bootable = bootable_by_default(reader, &source);
    let sent = settings_of(
        reader,
        &wire::Volume {
            source: source.clone(),
            ..Default::default()
        },
    );
    let mut labels = reader.new_labels(&settings::items(&sent));
    labels.extend(encryption::label(spec));
    Ok(Request::create::<wire::Volume>(&wire::NewVolume {
        name: Some(reader.cloud_name(&spec.name, LONGEST_NAME)),
        labels,
        availability_zone: (spec.availability_zone.clone())
            .unwrap_or_else(|| format!("{}-1", spec.common.region)),
        size,
        performance_class: spec.performance_class.clone().filter(|_| !inherits_class),
        bootable: spec.bootable.filter(|wanted| Some(*wanted) != is_bootable),
        description: spec.description.clone(),
        source,
        encryption_parameters: spec.encryption.as_ref().map(encryption::parameters),
    }))
}

/// Stalls if the source is another namespace's. If it doesn't exist, STACKIT will say so.
async fn check_source(reader: &Reader<'_, Volume>, source: &VolumeSource) -> Step {
    let id = &source.id;
    match source.r#type {
        VolumeSourceType::Image => reader.check_attachable::<wire::Image>(id).await,
        VolumeSourceType::Volume => reader.check_attachable::<wire::Volume>(id).await,
        VolumeSourceType::Snapshot => {
            check_copy(reader, id, |it: &wire::Snapshot| &it.volume_id).await
        }
        VolumeSourceType::Backup => check_copy(reader, id, |it: &wire::Backup| &it.volume_id).await,
    }
}

/// A copy that was taken by hand has no labels of ours, so the disk that it is of counts too.
async fn check_copy<R: Resource>(
    reader: &Reader<'_, Volume>,
    id: &str,
    original: fn(&R) -> &String,
) -> Step {
    let Some(copy) = reader.read_once::<R>(id).await? else {
        return Ok(());
    };
    let checked = reader.check_namespace(&copy);
    checked.map_err(|blocked| blocked.recheck_after(reader.slow_retry()))?;
    let original = original(&copy);
    if original.is_empty() {
        return Ok(());
    }
    let Some(disk) = reader.get::<wire::Volume>(original).await? else {
        return Ok(());
    };
    reader.check_namespace(&*disk).map_err(|mut blocked| {
        blocked.message = format!("{} {id} is a copy, and {}", R::NOUN, blocked.message);
        blocked
    })
}

/// Stalls if this data disk existed and is gone. A rebuilt cluster has no status that says so, but
/// the labels of the server that had the disk do.
async fn check_never_existed(reader: &Reader<'_, Volume>) -> Step {
    let (volume, name) = (reader.object, reader.pass.name());
    let disk = volume.annotations().get(keys::DISK);
    if disk.is_some_and(|disk| disk == "boot") {
        return Ok(());
    }
    let had_it = |server: &wire::Server| {
        server.labels.get(NAMESPACE) == Some(&reader.identity.namespace)
            && reader.is_from_this_cluster(server)
            && Item::VolumeName(name).is_in(&server.labels)
    };
    for server in reader.list(had_it).await? {
        let holder = reader.objects_with_id::<Server>(&server.id).pop();
        let status = holder.and_then(|it| it.decode::<Server>().ok()?.status);
        let earlier = status.and_then(|mut it| it.known_volumes.remove(name));
        // Deleting the object that had the disk is how a person asks for an empty one.
        let was_asked_for = earlier.is_some_and(|uid| !uid.is_empty() && Some(uid) != volume.uid());
        if !was_asked_for
            && let Some(latest) = reader.get_fresh(&server.id).await?
            && had_it(&latest)
        {
            return Err(lost::<Volume>(None));
        }
    }
    Ok(())
}
