//! Volume. Attaching and detaching are the Server's work.

use kube::ResourceExt;

use super::{
    identity::NAMESPACE,
    kind::{Action, Change, LONGEST_NAME, Leaf, User, changed, describe, in_error, in_transition},
    lifecycle::{Job, lost},
    managed::Item,
};
use crate::{
    api::{
        Difference, Image, Kind, Reason, Reported, Server, Volume, VolumeSource, VolumeSourceType,
        keys,
    },
    reconcile::{Blocked, Ready, Step, Topic},
    stackit::{Request, Resource, wire},
};

impl Leaf for Volume {
    type Cloud = wire::Volume;
    type Memory = ();
    const REPLACEABLE: bool = false;

    async fn creation(job: &mut Job<'_, Self>) -> Step<Request> {
        let spec = &job.object().spec;
        if let Some(server) = &spec.import_from_server {
            return Err(job.not_found(
                "importFromServer",
                &format!("that server {server} boots from"),
            ));
        }
        check_never_existed(job).await?;
        let source = match (&spec.image_ref, &spec.source) {
            (Some(image), _) => Some(VolumeSource {
                id: job.ready_id::<Image>(image).await?,
                r#type: VolumeSourceType::Image,
            }),
            (None, Some(source)) if source.r#type == VolumeSourceType::Volume => {
                job.check_attachable::<wire::Volume>(&source.id).await?;
                Some(source.clone())
            }
            (None, Some(source)) if source.r#type == VolumeSourceType::Image => {
                job.check_attachable::<wire::Image>(&source.id).await?;
                Some(source.clone())
            }
            (None, source) => source.clone(),
        };
        let inherits_class = source.as_ref().is_some_and(inherits_class);
        Ok(Request::create::<wire::Volume>(&wire::NewVolume {
            name: Some(job.cloud_name(&spec.name, LONGEST_NAME)),
            labels: job.new_labels(&[]),
            availability_zone: (spec.availability_zone.clone())
                .unwrap_or_else(|| format!("{}-1", spec.common.region)),
            size: spec.size,
            performance_class: spec.performance_class.clone().filter(|_| !inherits_class),
            bootable: spec.bootable,
            description: spec.description.clone(),
            source: source.as_ref().map(to_wire),
        }))
    }

    fn mirror(&mut self, cloud: &wire::Volume) {
        let status = self.status.get_or_insert_default();
        status.size = cloud.size;
        status.server_id.clone_from(&cloud.server_id);
    }

    async fn next(job: &mut Job<'_, Self>, cloud: &wire::Volume) -> Step<Option<Action>> {
        let outlives = outlives_server(job, cloud).await?;
        job.pass.object.status_mut().outlives_server = outlives;
        Self::health(cloud)?;
        let labels = job.label_patch(cloud, outlives.then_some(Item::OutlivesServer).as_slice());
        let spec = &job.object().spec;
        let description = cloud.description.clone().unwrap_or_default();
        let patch = wire::VolumePatch {
            name: job.new_name(&spec.name, LONGEST_NAME, &cloud.name),
            labels,
            bootable: changed(&spec.bootable, Some(&cloud.bootable.unwrap_or(false))),
            description: changed(&spec.description, Some(&description)),
        };
        let larger = spec
            .size
            .filter(|size| cloud.size.is_some_and(|now| *size > now));
        let grow = larger.map(|size| {
            Change::new(
                Request::resize_volume(&cloud.id, size),
                format!("grow to {size} GB"),
            )
        });
        Ok(Change::patch(cloud, &patch).or(grow).map(Action::Change))
    }

    fn health(cloud: &wire::Volume) -> Step<Ready> {
        match cloud.state() {
            Some("AVAILABLE") => Ok(Ready::new(Reason::Available, describe(cloud))),
            Some("ATTACHED") => Ok(Ready::new(Reason::Attached, describe(cloud))),
            Some(state) if state.starts_with("ERROR") => Err(in_error(cloud)),
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(job: &Job<'_, Self>, cloud: &wire::Volume) -> Step<Reported> {
        // A volume that we made from a snapshot may have inherited another class than was written.
        let spec = &job.object().spec;
        let is_overruled =
            spec.performance_class.is_some() && spec.source.as_ref().is_some_and(inherits_class);
        let source = cloud.source.clone();
        Ok(vec![
            ("availabilityZone", Some(cloud.availability_zone.clone())),
            (
                "performanceClass",
                cloud.performance_class.clone().filter(|_| !is_overruled),
            ),
            ("source.id", source.clone().map(|source| source.id)),
            ("source.type", source.map(|source| source.kind)),
        ])
    }

    async fn mismatches(job: &Job<'_, Self>, cloud: &wire::Volume) -> Step<Vec<Difference>> {
        let spec = &job.object().spec;
        let smaller = spec
            .size
            .zip(cloud.size)
            .filter(|(wanted, size)| wanted < size);
        let size = smaller.map(|(wanted, size)| Difference::new("size", wanted, size));
        let unused = spec.source.as_ref().filter(|_| cloud.source.is_none());
        let source = unused.map(|source| Difference::new("source.id", &source.id, ""));
        Ok(size.into_iter().chain(source).collect())
    }

    async fn implied_import(job: &Job<'_, Self>) -> Step<Option<String>> {
        let server = job
            .server_to_import_from(&job.object().spec.import_from_server)
            .await?;
        Ok(server.and_then(|server| server.boot_volume.as_ref()?.id.clone()))
    }

    fn holds_no_data(_: &wire::Volume) -> bool {
        false
    }

    fn is_needed_by(cloud: &wire::Volume, user: &User) -> bool {
        let is_attached = cloud.server_id.is_some() && cloud.server_id == user.cloud_id;
        is_attached || (user.is_being_created && Self::health(cloud).is_ok())
    }

    async fn before_delete(_: &mut Job<'_, Self>, cloud: &wire::Volume) -> Step<Option<Change>> {
        if let Some(server) = &cloud.server_id {
            let message = format!("waiting until it is detached from server {server}");
            return Err(Blocked::waiting(Reason::InUse, message));
        }
        match Self::health(cloud) {
            Err(blocked) if blocked.reason != Reason::Error => Err(blocked),
            _ => Ok(None),
        }
    }
}

fn to_wire(source: &VolumeSource) -> wire::VolumeSource {
    wire::VolumeSource {
        id: source.id.clone(),
        kind: source.r#type.as_str().into(),
    }
}

/// It is read from the server only at the take-over, since a replacement changes it there.
async fn outlives_server(job: &Job<'_, Volume>, cloud: &wire::Volume) -> Step<bool> {
    let Volume { spec, status, .. } = job.object();
    if job.is_labelled(cloud) {
        return Ok(job.is_managed(cloud, Item::OutlivesServer));
    }
    let server = job.server_to_import_from(&spec.import_from_server).await?;
    let boot = server
        .as_ref()
        .and_then(|server| server.boot_volume.as_ref());
    let is_left = boot.is_some_and(|boot| boot.delete_on_termination != Some(true));
    Ok(is_left || status.as_ref().is_some_and(|status| status.outlives_server))
}

fn inherits_class(source: &VolumeSource) -> bool {
    matches!(
        source.r#type,
        VolumeSourceType::Volume | VolumeSourceType::Snapshot
    )
}

/// A rebuilt cluster has no memory of a data disk, but the server that had it does.
async fn check_never_existed(job: &Job<'_, Volume>) -> Step {
    let (volume, name) = (job.object(), job.pass.name());
    if volume
        .annotations()
        .get(keys::DISK)
        .is_some_and(|disk| disk == "boot")
    {
        return Ok(());
    }
    let had_it = |server: &wire::Server| {
        server
            .labels
            .get(NAMESPACE)
            .is_some_and(|it| it == job.pass.namespace())
            && job.is_from_this_cluster(server)
            && Item::VolumeName(name).is_in(&server.labels)
    };
    let listed = job
        .observer_of::<wire::Server>()
        .all(job.look_since())
        .await?;
    for server in listed.iter().filter(|server| had_it(server)) {
        let objects = job.pass.context.cache::<Server>();
        let holder = job
            .pass
            .find(&objects, Topic::Holding(server.id.as_str().into()))
            .pop();
        let status = holder.and_then(|it| it.decode::<Server>().ok()?.status);
        let earlier = status.and_then(|mut it| it.known_volumes.remove(name));
        // Deleting the object that had the disk is how a person asks for an empty one.
        let was_asked_for = earlier.is_some_and(|uid| !uid.is_empty() && Some(uid) != volume.uid());
        if !was_asked_for
            && job
                .get_fresh(&server.id)
                .await?
                .is_some_and(|it| had_it(&it))
        {
            return Err(lost::<Volume>(None));
        }
    }
    Ok(())
}
