//! PublicIp. The address is allocated at once, and follows its server from one NIC to the next.

use tokio::time::Instant;

use super::{
    kind::{Action, Change, Leaf},
    lifecycle::{Job, safety},
    managed::Item,
    observer::Interest,
};
use crate::{
    api::{Kind, ObjectRef, PublicIp, Reason, Reported, Server},
    reconcile::{Blocked, Ready, Step},
    stackit::{LabelPatch, Request, Resource, wire},
};

impl Leaf for PublicIp {
    type Cloud = wire::PublicIp;
    type Memory = ();

    async fn creation(job: &mut Job<'_, Self>) -> Step<Request> {
        let machine = safety::machine_name(job.pass).map(Item::Machine);
        Ok(Request::create::<wire::PublicIp>(&wire::NewPublicIp {
            labels: job.new_labels(machine.as_slice()),
            network_interface: None,
        }))
    }

    fn mirror(&mut self, cloud: &wire::PublicIp) {
        self.status.get_or_insert_default().ip.clone_from(&cloud.ip);
    }

    async fn next(job: &mut Job<'_, Self>, cloud: &wire::PublicIp) -> Step<Option<Action>> {
        let wanted = match &job.object().spec.server_ref {
            Some(server) => nic_of(job, server, cloud).await.map(Some),
            None => Ok(None),
        };
        // Without a serverRef, only an association that we made is undone.
        let noted = job.pass.object.status_mut().nic_id.take();
        let is_ours =
            |nic: &String| Some(nic) == noted.as_ref() || job.is_managed(cloud, Item::Nic(nic));
        let ours = cloud.network_interface.clone().filter(is_ours);
        let next = wanted.clone().unwrap_or(ours.clone());
        let moves = next != cloud.network_interface && next.as_ref().or(ours.as_ref()).is_some();
        job.pass.object.status_mut().nic_id = next.clone().or(ours);

        let machine = safety::machine_name(job.pass).map(String::from);
        let items = [
            machine.as_deref().map(Item::Machine),
            next.as_deref().map(Item::Nic),
        ];
        let labels = job.label_patch(cloud, &Vec::from_iter(items.into_iter().flatten()));
        if moves {
            return Ok(Some(Action::Change(associate(cloud, next, labels))));
        }
        let relabel = wire::PublicIpPatch {
            labels,
            network_interface: None,
        };
        match Change::patch(cloud, &relabel) {
            Some(change) => Ok(Some(Action::Change(change))),
            None => wanted.map(|_| None),
        }
    }

    async fn reported(_: &Job<'_, Self>, _: &wire::PublicIp) -> Step<Reported> {
        Ok(Reported::new())
    }

    async fn implied_import(job: &Job<'_, Self>) -> Step<Option<String>> {
        let server = job
            .server_to_import_from(&job.object().spec.import_from_server)
            .await?;
        let nic = server.as_ref().and_then(|server| server.nics.first());
        let Some(nic) = nic.filter(|nic| nic.public_ip.is_some()) else {
            return Ok(None);
        };
        let listed = job
            .observer_of::<wire::PublicIp>()
            .all(job.look_since())
            .await?;
        let found = listed.iter().find(|ip| ip.ip == nic.public_ip);
        let unlisted =
            || Blocked::inconclusive(Reason::NotFound, "the server's address is not listed yet");
        found.map(|ip| Some(ip.id.clone())).ok_or_else(unlisted)
    }

    fn health(cloud: &wire::PublicIp) -> Step<Ready> {
        let ip = cloud.ip.as_deref().unwrap_or("the address");
        Ok(match cloud.network_interface {
            Some(_) => Ready::new(Reason::Associated, format!("{ip} is associated")),
            None => Ready::new(Reason::Available, format!("{ip} is available")),
        })
    }

    async fn before_delete(
        job: &mut Job<'_, Self>,
        cloud: &wire::PublicIp,
    ) -> Step<Option<Change>> {
        match cloud.network_interface {
            Some(_) => Ok(Some(associate(cloud, None, LabelPatch::new()))),
            None => check_not_shown(job, cloud).map(|()| None),
        }
    }
}

/// A released address can go to a stranger, so a Ready server must first stop showing it.
fn check_not_shown(job: &mut Job<PublicIp>, ip: &wire::PublicIp) -> Step {
    let target = job.object().spec.server_ref.as_ref();
    let Some(server) = target.and_then(|target| job.referent::<Server>(target).ok()) else {
        return Ok(());
    };
    let generation = server.metadata.generation.unwrap_or_default();
    let will_look = !server.paused() && server.metadata.deletion_timestamp.is_none();
    let status = server.status.unwrap_or_default();
    let shows_it = ip.ip.is_some() && status.nics.iter().any(|nic| nic.public_ip == ip.ip);
    match status.server_id {
        Some(id) if shows_it && will_look && status.progress.is_ready(generation) => {
            job.expect_change::<wire::Server>(&id);
            let message = format!("waiting until server {id} no longer shows the address");
            Err(Blocked::waiting(Reason::Transitioning, message))
        }
        _ => Ok(()),
    }
}

/// A NIC appears well before its server is Ready, and an address can be given to it right away.
async fn nic_of(job: &Job<'_, PublicIp>, target: &ObjectRef, ip: &wire::PublicIp) -> Step<String> {
    let server = job.referent::<Server>(target)?;
    let status = server.status.unwrap_or_default();
    let nic = status.nics.into_iter().next().unwrap_or_default();
    let no_nic = || {
        let message = format!("waiting for Server {} to have a NIC", target.name);
        Blocked::waiting(Reason::WaitingForReference, message)
    };
    let is_going = |state: Option<&str>| state == Some("DELETING");
    let ids = status.server_id.zip(nic.nic_id);
    let ids = ids.filter(|_| !is_going(status.record.state.as_deref()));
    let (server_id, nic_id) = ids.ok_or_else(no_nic)?;

    if ip.network_interface.as_ref() != Some(&nic_id) {
        // A replacement frees the address before the Server's status says that the NIC is gone.
        let cloud = job.get_fresh::<wire::Server>(&server_id).await?;
        let cloud = cloud.filter(|cloud| !is_going(cloud.state()));
        let cloud = cloud.ok_or_else(no_nic)?;
        if server.spec.common.existing_id.is_some() {
            job.check_namespace(&*cloud)?;
        }
    } else if nic.public_ip != ip.ip {
        // The Server's status would otherwise show its new address a drift interval late.
        let servers = job.observer_of::<wire::Server>();
        servers.expect_change(Interest::Id(server_id.into()), Instant::now());
    }
    Ok(nic_id)
}

pub(super) fn associate(cloud: &wire::PublicIp, nic: Option<String>, labels: LabelPatch) -> Change {
    let summary = match &nic {
        Some(nic) => format!("associate with NIC {nic}"),
        None => "dissociate".into(),
    };
    let patch = wire::PublicIpPatch {
        labels,
        network_interface: Some(nic),
    };
    Change::new(
        Request::update::<wire::PublicIp>(&cloud.id, &patch),
        summary,
    )
}
