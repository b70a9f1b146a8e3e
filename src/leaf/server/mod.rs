//! Server.

mod address;
mod creation;
mod disks;
mod fates;
mod groups;
mod inherited;
mod managed;
mod plan;
mod replacement;
pub mod take_over;
mod user_data;

use tokio::time::Instant;

use super::{
    catalogue::{Claim, Unfit},
    identity::{BUILD, HOLDER},
    kind::{Action, Change, Leaf, describe, in_transition, map_patch},
    lifecycle::Job,
};
use crate::{
    api::{Difference, NicStatus, PowerState, Reason, Reported, Server, keys},
    reconcile::{Blocked, Ready, Step},
    stackit::{ErrorKind, Request, Resource, wire},
};

/// A server's name is its host name.
const LONGEST_NAME: usize = 63;

#[derive(Default)]
pub struct Memory {
    /// Since when the server has been in ERROR for want of quota or capacity.
    short_since: Option<Instant>,
    claim: Option<Claim>,
}

impl Leaf for Server {
    type Cloud = wire::Server;
    type Memory = Memory;

    async fn creation(job: &mut Job<'_, Self>) -> Step<Request> {
        job.pass.memory.kind.short_since = None;
        creation::request(job).await
    }

    fn invalidate_used(job: &Job<Self>) {
        disks::invalidate(job);
    }

    fn mirror(&mut self, cloud: &wire::Server) {
        let status = self.status.get_or_insert_default();
        status.power_status.clone_from(&cloud.power_status);
        status.machine_type = Some(cloud.machine_type.clone()).filter(|name| !name.is_empty());
        status.boot_volume_id = boot_volume_id(cloud).map(Into::into);
        let mirror_nic = |nic: &wire::Nic| NicStatus {
            nic_id: Some(nic.nic_id.clone()),
            network_id: Some(nic.network_id.clone()),
            ipv4: nic.ipv4.clone(),
            ipv6: nic.ipv6.clone(),
            mac: nic.mac.clone(),
            public_ip: nic.public_ip.clone(),
        };
        status.nics = cloud.nics.iter().map(mirror_nic).collect();
    }

    async fn next(job: &mut Job<'_, Self>, cloud: &wire::Server) -> Step<Option<Action>> {
        managed::recall_all(job, cloud);
        let health = Self::health(cloud);
        if health.is_ok() {
            inherited::record(job, cloud);
        }
        let is_asked_for = replacement::is_asked_for(job, cloud);
        if cloud.state() != Some("DELETING")
            && !is_asked_for
            && !replacement::is_outdated(job, cloud)
        {
            job.pass.memory.kind.claim = None;
        }
        if cloud.state() != Some("ERROR") && !is_asked_for {
            health.clone()?;
        }
        if is_asked_for || replacement::is_outdated(job, cloud) {
            return replacement::replace(job, cloud).await.map(Some);
        }
        if let Err(blocked) = health {
            return retry_after_shortage(job, cloud, blocked).map(Some);
        }
        replacement::confirm(job, cloud).await?;
        check_held_while_off(job, cloud)?;

        let mut updates = updates(job, cloud).await;
        inherited::record(job, cloud);
        let spec = &job.object().spec;
        if spec.power_state == PowerState::Deallocated {
            // It runs only to be updated, so it goes back once STACKIT has refused the update.
            let next = updates.iter().flatten().flatten().next();
            if let Some(Err(refused)) = next.map(|change| job.check_not_refused(&change.request)) {
                updates = vec![Err(refused)];
            }
        }
        Ok(plan::choose(&job.object().spec, cloud, &updates)?.map(Action::Change))
    }

    fn health(cloud: &wire::Server) -> Step<Ready> {
        let ready = |reason| Ok(Ready::new(reason, describe(cloud)));
        match cloud.state() {
            Some("ACTIVE") => ready(Reason::Active),
            Some("INACTIVE") => ready(Reason::Inactive),
            Some("DEALLOCATED") => ready(Reason::Deallocated),
            Some("RESCUE" | "PAUSED") => Err(Blocked::stalled(
                Reason::Suspended,
                format!(
                    "{}, and is left alone until that is ended in STACKIT",
                    describe(cloud)
                ),
            )),
            Some("ERROR") => {
                let cause = cloud.error_message.as_deref().unwrap_or("no reason given");
                let reason = match ErrorKind::of_shortage(cause) {
                    Some(ErrorKind::Quota) => Reason::QuotaExceeded,
                    Some(_) => Reason::NoCapacity,
                    None => Reason::Error,
                };
                Err(Blocked::stalled(
                    reason,
                    format!("{}: {cause}", describe(cloud)),
                ))
            }
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(job: &Job<'_, Self>, cloud: &wire::Server) -> Step<Reported> {
        let mut reported = take_over::reported(cloud);
        let is_known = job.built().is_some_and(|built| {
            built
                .value("bootVolume.size")
                .and(built.value("bootVolume.performanceClass"))
                .is_some()
        });
        if let (None, false, Some(id)) = (
            &job.object().spec.boot_volume_ref,
            is_known,
            boot_volume_id(cloud),
        ) && let Some(disk) = job.get::<wire::Volume>(id).await?
        {
            reported.extend([
                ("bootVolume.size", disk.size.map(|size| size.to_string())),
                (
                    "bootVolume.performanceClass",
                    disk.performance_class.clone(),
                ),
                (
                    "imageId",
                    disk.source
                        .clone()
                        .filter(|it| it.kind == "image")
                        .map(|it| it.id),
                ),
            ]);
        }
        Ok(reported)
    }

    async fn mismatches(job: &Job<'_, Self>, cloud: &wire::Server) -> Step<Vec<Difference>> {
        take_over::mismatches(job, cloud).await
    }

    /// A deallocated server takes no label, so its boot volume speaks for it.
    async fn holder(job: &Job<'_, Self>, cloud: &wire::Server) -> Step<Option<String>> {
        let own = cloud.labels.get(HOLDER).cloned();
        Ok(holder_while_off(job, cloud).await?.or(own))
    }

    fn holds_no_data(_: &wire::Server) -> bool {
        false
    }

    async fn before_delete(job: &mut Job<'_, Self>, cloud: &wire::Server) -> Step<Option<Change>> {
        fates::settle(job, cloud).await
    }
}

fn boot_volume_id(cloud: &wire::Server) -> Option<&str> {
    cloud.boot_volume.as_ref()?.id.as_deref()
}

/// What a steady server needs, in the order to do it.
async fn updates(job: &mut Job<'_, Server>, server: &wire::Server) -> Vec<Step<Option<Change>>> {
    let groups = groups::next(job, server).await;
    let disks = disks::next(job, server).await;
    let address = address::next(job, server).await;
    let resize = resize(job, server).await;
    let name = job.new_name(&job.object().spec.name, LONGEST_NAME, &server.name);
    let Server { spec, status, .. } = &mut job.pass.object;
    let status = status.get_or_insert_default();
    let metadata = map_patch(
        &spec.metadata,
        &server.metadata,
        &mut status.managed_metadata,
    );
    let accounts = plan::service_accounts(spec, server, &mut status.manages_service_accounts);

    // The patch goes first, so that what is about to be attached is on record by then.
    let (spec, status) = (spec.clone(), status.clone());
    let mut labels = job.label_patch(server, &managed::items(&spec, &status));
    let build = replacement::build_of(job);
    if server.labels.get(BUILD) != Some(&build) {
        labels.insert(BUILD.into(), Some(build));
    }
    // Our own records aren't worth starting a server for. They wait until it runs.
    if server.state() == Some("DEALLOCATED") {
        labels.retain(|key, _| !key.starts_with(keys::CLOUD_LABEL_PREFIX));
    }
    let patch = Change::patch(
        server,
        &wire::ServerPatch {
            name,
            labels,
            metadata,
        },
    );
    vec![Ok(patch), groups, Ok(accounts), disks, address, resize]
}

async fn resize(job: &Job<'_, Server>, server: &wire::Server) -> Step<Option<Change>> {
    let wanted = job.object().spec.machine_type.as_ref();
    let Some(wanted) = wanted.filter(|wanted| **wanted != server.machine_type) else {
        return Ok(None);
    };
    match job
        .catalogue()
        .check_server(wanted, Some(&server.machine_type), &job.shared.claims)
        .await
    {
        // A refused resize destroys nothing.
        Ok(_) | Err(Unfit::Unreadable(_)) => {
            let request = Request::resize_server(&server.id, wanted);
            Ok(Some(Change::new(request, format!("resize to {wanted}"))))
        }
        Err(unfit) => Err(unfit.blocked(job.shared.settings.slow_retry())),
    }
}

async fn holder_while_off(job: &Job<'_, Server>, server: &wire::Server) -> Step<Option<String>> {
    let Some(id) = boot_volume_id(server).filter(|_| server.state() == Some("DEALLOCATED")) else {
        return Ok(None);
    };
    let disk = job.get::<wire::Volume>(id).await?;
    Ok(disk.and_then(|disk| disk.labels.get(HOLDER).cloned()))
}

/// With no Volume to speak for it, the cluster that had the server would still delete it.
fn check_held_while_off(job: &Job<Server>, server: &wire::Server) -> Step {
    let here = &job.shared.settings.cluster.holder;
    let is_elsewhere = server
        .labels
        .get(HOLDER)
        .is_some_and(|holder| holder != here);
    let stays_off = server.state() == Some("DEALLOCATED")
        && job.object().spec.power_state == PowerState::Deallocated;
    if !is_elsewhere || !stays_off || job.object().spec.boot_volume_ref.is_some() {
        return Ok(());
    }
    let message = "another cluster holds the server, and STACKIT takes no label for one that is \
                   deallocated: set powerState to Active once, to take it over";
    Err(Blocked::stalled(Reason::Conflict, message))
}

/// A shortage can surface after the create was accepted. A server that never ran has written
/// nothing, so it can be made again; any other error is left for a person.
fn retry_after_shortage(
    job: &mut Job<Server>,
    cloud: &wire::Server,
    mut error: Blocked,
) -> Step<Action> {
    let never_ran = cloud.launched_at.is_none() && cloud.nics.is_empty();
    if error.reason == Reason::Error || !never_ran {
        error.message += &format!("; repair or delete {} in STACKIT", cloud.id);
        return Err(error);
    }
    let spec = &job.object().spec;
    let is_mended = spec.machine_type.as_ref() != Some(&cloud.machine_type);
    let remake = Ok(Action::Remake("it could not be started".into()));
    if is_mended || job.pass.is_retry() {
        return remake;
    }
    if spec.boot_volume_ref.is_none() && fates::written(spec) == Some(false) {
        error.message += "; each try leaves a boot volume behind, so set the retry annotation \
                          for another, or choose another machine type";
        return Err(error);
    }
    let since = job
        .pass
        .memory
        .kind
        .short_since
        .get_or_insert_with(Instant::now);
    let Some(left) = job
        .shared
        .settings
        .slow_retry()
        .checked_sub(since.elapsed())
    else {
        return remake;
    };
    error.message += "; trying again slowly, or choose another machine type";
    Err(error.recheck_after(left))
}
