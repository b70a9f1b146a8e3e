//! Server.

mod address;
mod creation;
mod disks;
mod first_interface;
mod groups;
mod inherited;
mod interfaces;
mod order;
mod records;
mod replacement;
mod state;
pub mod take_over;
mod termination;
#[cfg(test)]
mod tests;
mod updates;
mod user_data;

pub use self::{first_interface::candidates as first_nic_candidates, order::first_nic};
use super::{
    blocked::in_transition,
    catalogue::Claim,
    change::{Action, Change},
    kind::Leaf,
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{Built, Difference, NicStatus, Reported, Server, ServerStatus},
    reconcile::{Ready, Step},
    stackit::{self, Reply, Request, Resource, wire},
};

/// A server's name is its host name.
const LONGEST_NAME: usize = 63;

#[derive(Default)]
pub struct Memory {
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
    /// It is in ERROR.
    Failed,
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
        _: &mut Memory,
    ) -> stackit::Result<wire::Server> {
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
        let last = status.first_nic().cloned();
        status.last_first_nic = last.filter(|_| cloud.nics.is_empty());
        status.nics = order::in_order(cloud).into_iter().map(mirror_nic).collect();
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
        let is_to_replace = is_asked_for || replacement::is_due(reader, cloud).await?;
        if cloud.state() != Some("DELETING") && !is_to_replace {
            memory.claim = None;
        }
        let has_failed = cloud.state() == Some("ERROR");
        let is_busy = state::steady(cloud).is_err() && !has_failed
            || is_to_replace && state::is_occupied(cloud);
        let situation = if is_busy && !is_asked_for {
            Situation::Busy
        } else if is_to_replace {
            let seen = replacement::observe(reader, &status, cloud, &mut memory.claim).await?;
            Situation::ToReplace(seen)
        } else if has_failed {
            Situation::Failed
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
        match (observed.situation, state::steady(cloud)) {
            (Situation::ToReplace(seen), _) => replacement::plan(subject, cloud, seen).map(Some),
            (Situation::Failed, Err(cause)) => {
                state::recover(&subject.object.spec, cloud, cause).map(Some)
            }
            (Situation::Steady(built, seen), Ok(_)) => {
                status.record.built = Some(built);
                match updates::plan(subject, cloud, *seen, status)? {
                    Some(_) if state::is_occupied(cloud) => Err(in_transition(cloud)),
                    change => Ok(change.map(Action::Change)),
                }
            }
            (_, steady) => steady.and(Err(in_transition(cloud))),
        }
    }

    fn health(cloud: &wire::Server) -> Step<Ready> {
        state::check_not_crashed(cloud)?;
        state::steady(cloud)
    }

    async fn reported(reader: &Reader<'_, Self>, cloud: &wire::Server) -> Step<Reported> {
        match reader.built() {
            Some(built) if first_interface::is_superseded(built, cloud) => Ok(Reported::new()),
            built => take_over::reported_with_disk(reader, cloud, built).await,
        }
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
