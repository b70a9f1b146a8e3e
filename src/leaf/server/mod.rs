//! Server.

mod address;
mod creation;
mod disks;
mod groups;
mod inherited;
mod records;
mod replacement;
pub mod take_over;
mod termination;
#[cfg(test)]
mod tests;
mod updates;
mod user_data;

use std::time::Duration;

use tokio::time::Instant;

use super::{
    blocked::{describe, in_transition},
    catalogue::Claim,
    change::{Action, Change},
    kind::Leaf,
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{Built, Difference, NicStatus, Reason, Reported, Server, ServerSpec, ServerStatus},
    reconcile::{Blocked, Ready, Step},
    stackit::{self, ErrorKind, Reply, Request, Resource, wire},
};

/// A server's name is its host name.
const LONGEST_NAME: usize = 63;

#[derive(Default)]
pub struct Memory {
    /// When the server was first seen in ERROR, which times the retry after a shortage.
    short_since: Option<Instant>,
    /// The quota that is set aside for a replacement.
    claim: Option<Claim>,
}

#[derive(Default)]
pub struct Observed {
    volumes: records::Volumes,
    situation: Situation,
}

/// Each situation takes other reads, and leads to another kind of plan.
#[derive(Default)]
enum Situation {
    /// STACKIT accepts no change in the server's present state.
    #[default]
    Busy,
    ToReplace(replacement::Observed),
    /// It is in ERROR. After a shortage, the next try is due in `retry_in`, or else now.
    Failed {
        is_retry: bool,
        retry_in: Option<Duration>,
    },
    /// It is healthy, and made from what the spec says.
    Steady(Built, Box<updates::Observed>),
}

impl Leaf for Server {
    type Memory = Memory;
    type Observed = Observed;
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::Server) -> bool {
        false
    }

    async fn creation(reader: &Reader<'_, Self>, status: &mut ServerStatus) -> Step<Request> {
        creation::request(reader, status).await
    }

    fn after_create(
        reader: &Reader<Self>,
        reply: stackit::Result<Reply>,
        _: &mut ServerStatus,
        memory: &mut Memory,
    ) -> stackit::Result<wire::Server> {
        memory.short_since = None;
        disks::invalidate(reader);
        reply?.resource()
    }

    fn mirror(cloud: &wire::Server, status: &mut Self::Status) {
        status.power_status.clone_from(&cloud.power_status);
        status.machine_type = Some(cloud.machine_type.clone()).filter(|name| !name.is_empty());
        status.boot_volume_id = cloud.boot_volume_id().map(Into::into);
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

    async fn observe(
        reader: &Reader<'_, Self>,
        cloud: &wire::Server,
        memory: &mut Memory,
    ) -> Step<Observed> {
        // What to read depends on what is ours, so a copy of the status is completed from the
        // labels.
        let volumes = records::volumes(reader);
        let mut status = reader.object.status.clone().unwrap_or_default();
        records::recall(reader, &volumes, cloud, &mut status);

        let is_asked_for = replacement::is_asked_for(reader, cloud);
        let is_to_replace = is_asked_for || replacement::is_outdated(reader, cloud);
        if cloud.state() != Some("DELETING") && !is_to_replace {
            memory.claim = None;
        }
        let has_failed = cloud.state() == Some("ERROR");
        let situation = if Self::health(cloud).is_err() && !has_failed && !is_asked_for {
            Situation::Busy
        } else if is_to_replace {
            let seen = replacement::observe(reader, &status, cloud, &mut memory.claim).await;
            Situation::ToReplace(seen)
        } else if has_failed {
            let since = memory.short_since.get_or_insert_with(Instant::now);
            Situation::Failed {
                is_retry: reader.pass.is_retry(),
                retry_in: reader.slow_retry().checked_sub(since.elapsed()),
            }
        } else {
            let built = replacement::confirmed(reader, cloud).await?;
            Situation::Steady(built, updates::observe(reader, &status, cloud).await.into())
        };
        Ok(Observed { volumes, situation })
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::Server,
        observed: Observed,
        status: &mut ServerStatus,
    ) -> Step<Option<Action>> {
        records::recall(subject, &observed.volumes, cloud, status);
        match (observed.situation, Self::health(cloud)) {
            (Situation::ToReplace(seen), _) => replacement::plan(subject, cloud, seen).map(Some),
            (Situation::Failed { is_retry, retry_in }, Err(error)) => {
                retry_after_shortage(&subject.object.spec, cloud, error, is_retry, retry_in)
                    .map(Some)
            }
            (Situation::Steady(built, seen), Ok(_)) => {
                status.record.built = Some(built);
                Ok(updates::plan(subject, cloud, *seen, status)?.map(Action::Change))
            }
            (_, health) => health.map(|_| None),
        }
    }

    fn health(cloud: &wire::Server) -> Step<Ready> {
        let state = describe(cloud);
        let ready = |reason| Ok(Ready::new(reason, &state));
        match cloud.state() {
            Some("ACTIVE") => ready(Reason::Active),
            Some("INACTIVE") => ready(Reason::Inactive),
            Some("DEALLOCATED") => ready(Reason::Deallocated),
            Some("RESCUE" | "PAUSED") => Err(Blocked::stalled(
                Reason::Suspended,
                format!("{state}, and is left alone until that is ended in STACKIT"),
            )),
            Some("ERROR") => {
                let cause = cloud.error_message.as_deref().unwrap_or("no reason given");
                let reason = match ErrorKind::of_shortage(cause) {
                    Some(ErrorKind::Quota) => Reason::QuotaExceeded,
                    Some(_) => Reason::NoCapacity,
                    None => Reason::Error,
                };
                Err(Blocked::stalled(reason, format!("{state}: {cause}")))
            }
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(reader: &Reader<'_, Self>, cloud: &wire::Server) -> Step<Reported> {
        take_over::reported_with_disk(reader, cloud, reader.built()).await
    }

    async fn mismatches(reader: &Reader<'_, Self>, cloud: &wire::Server) -> Step<Vec<Difference>> {
        take_over::mismatches(reader, cloud).await
    }

    async fn before_delete(
        reader: &Reader<'_, Self>,
        cloud: &wire::Server,
    ) -> Step<Option<Change>> {
        termination::next_correction(reader, cloud).await
    }
}

/// A shortage can surface after the create was accepted. A server that never ran has written
/// nothing, so it can be made again; any other error is left for a person.
fn retry_after_shortage(
    spec: &ServerSpec,
    cloud: &wire::Server,
    mut error: Blocked,
    is_retry: bool,
    retry_in: Option<Duration>,
) -> Step<Action> {
    let cause = cloud.error_message.as_deref();
    let shortage = cause.and_then(ErrorKind::of_shortage);
    let never_ran = cloud.launched_at.is_none() && cloud.nics.is_empty();
    if shortage.is_none() || !never_ran {
        error.message += &format!("; repair or delete {} in STACKIT", cloud.id);
        return Err(error);
    }
    let has_new_type = spec.machine_type.as_ref() != Some(&cloud.machine_type);
    let remake = Ok(Action::Remake("it could not be started".into()));
    if has_new_type || is_retry {
        return remake;
    }
    if spec.boot_volume_ref.is_none() && termination::in_spec(spec) == Some(false) {
        error.message += "; each try leaves a boot volume behind, so set the retry annotation \
                          for another, or choose another machine type";
        return Err(error);
    }
    let Some(left) = retry_in else {
        return remake;
    };
    error.message += "; trying again slowly, or choose another machine type";
    Err(error.recheck_after(left))
}
