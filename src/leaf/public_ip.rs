//! PublicIp. The address is allocated at once, and follows its server or interface from one
//! NIC to the next.

use tokio::time::Instant;

use super::{
    change::{Action, Change},
    kind::Leaf,
    managed::Item,
    observer::Interest,
    owner::Link,
    reader::Reader,
    server::first_nic,
    subject::Subject,
};
use crate::{
    api::{Kind, NetworkInterface, NicStatus, ObjectRef, PublicIp, Reason, Reported, Server},
    reconcile::{Blocked, Ready, Step},
    stackit::{LabelPatch, Request, Resource, wire},
};

impl Leaf for PublicIp {
    type Memory = ();
    /// The NIC of the server or interface that the spec names, if it names one.
    type Observed = Option<Step<String>>;
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::PublicIp) -> bool {
        true
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        let machine = machine(reader);
        Ok(Request::create::<wire::PublicIp>(&wire::NewPublicIp {
            labels: reader.new_labels(machine.as_slice()),
            network_interface: None,
        }))
    }

    fn mirror(cloud: &wire::PublicIp, status: &mut Self::Status) {
        status.ip.clone_from(&cloud.ip);
    }

    async fn observe(
        reader: &Reader<'_, Self>,
        cloud: &wire::PublicIp,
        _: &mut (),
    ) -> Step<Self::Observed> {
        let spec = &reader.object.spec;
        Ok(match (&spec.server_ref, &spec.interface_ref) {
            (Some(server), _) => Some(nic_of_server(reader, server, cloud).await),
            (_, Some(interface)) => Some(nic_of_interface(reader, interface, cloud).await),
            (None, None) => None,
        })
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::PublicIp,
        observed: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let wanted = observed.transpose();
        // Without a ref, only an association that we made is undone.
        let noted = status.nic_id.take();
        let is_ours =
            |nic: &String| Some(nic) == noted.as_ref() || subject.is_managed(cloud, Item::Nic(nic));
        let ours = cloud.network_interface.clone().filter(is_ours);
        let next = wanted.clone().unwrap_or(ours.clone());
        let moves = next != cloud.network_interface && next.as_ref().or(ours.as_ref()).is_some();
        status.nic_id = next.clone().or(ours);

        let items = [machine(subject), next.as_deref().map(Item::Nic)];
        let items = Vec::from_iter(items.into_iter().flatten());
        let labels = subject.label_patch(cloud, &items, &mut status.record);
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

    async fn reported(_: &Reader<'_, Self>, _: &wire::PublicIp) -> Step<Reported> {
        Ok(Reported::new())
    }

    async fn search(reader: &Reader<'_, Self>) -> Step<Option<String>> {
        let from = &reader.object.spec.import_from_server;
        let server = reader.server_to_import_from(from).await?;
        let nic = server.as_ref().and_then(|server| first_nic(server));
        let Some(nic) = nic.filter(|nic| nic.public_ip.is_some()) else {
            return Ok(None);
        };
        let is_on_nic = |ip: &wire::PublicIp| ip.ip == nic.public_ip;
        let unlisted =
            || Blocked::inconclusive(Reason::NotFound, "the server's address is not listed yet");
        let listed = reader.list(is_on_nic).await?;
        Ok(Some(listed.first().ok_or_else(unlisted)?.id.clone()))
    }

    fn health(cloud: &wire::PublicIp) -> Step<Ready> {
        let ip = cloud.ip.as_deref().unwrap_or("the address");
        Ok(match cloud.network_interface {
            Some(_) => Ready::new(Reason::Associated, format!("{ip} is associated")),
            None => Ready::new(Reason::Available, format!("{ip} is available")),
        })
    }

    async fn before_delete(
        reader: &Reader<'_, Self>,
        cloud: &wire::PublicIp,
    ) -> Step<Option<Change>> {
        match cloud.network_interface {
            Some(_) => Ok(Some(associate(cloud, None, LabelPatch::new()))),
            None => check_not_shown(reader, cloud).map(|()| None),
        }
    }
}

fn machine<'a>(subject: &Subject<'a, PublicIp>) -> Option<Item<'a>> {
    Link::of(subject.object).map(|owner| Item::Machine(owner.name))
}

/// A released address can go to a stranger, so it must first leave a Ready Server's status.
fn check_not_shown(reader: &Reader<PublicIp>, ip: &wire::PublicIp) -> Step {
    let Some(server) = server_behind(reader) else {
        return Ok(());
    };
    let generation = server.metadata.generation.unwrap_or_default();
    let is_paused = server.paused() || server.progress().is_some_and(|it| it.holds("Paused"));
    let will_look = !is_paused && server.metadata.deletion_timestamp.is_none();
    let status = server.status.unwrap_or_default();
    let shows_it = ip.ip.is_some() && status.nics.iter().any(|nic| nic.public_ip == ip.ip);
    match status.server_id {
        Some(id) if shows_it && will_look && status.progress.is_ready(generation) => {
            reader.expect_change::<wire::Server>(&id);
            let message = format!("waiting until server {id} no longer shows the address");
            Err(Blocked::transitioning(message))
        }
        _ => Ok(()),
    }
}

/// A NIC appears well before its server is Ready, and an address can be given to it right away.
async fn nic_of_server(
    reader: &Reader<'_, PublicIp>,
    target: &ObjectRef,
    ip: &wire::PublicIp,
) -> Step<String> {
    let server = reader.referent::<Server>(target)?;
    let status = server.status.unwrap_or_default();
    let is_stalled = status.progress.holds("Stalled");
    let nic = status.nics.into_iter().next().unwrap_or_default();
    let no_nic = || {
        let message = format!("waiting for Server {} to have a NIC", target.name);
        Blocked::waiting_for_reference(message).doubtful_if(is_stalled)
    };
    let is_going = |state: Option<&str>| state == Some("DELETING");
    let ids = status.server_id.zip(nic.nic_id);
    let ids = ids.filter(|_| !is_going(status.record.state.as_deref()));
    let (server_id, nic_id) = ids.ok_or_else(no_nic)?;

    if ip.network_interface.as_ref() != Some(&nic_id) {
        // A replacement frees the address before the Server's status says that the NIC is gone.
        let cloud = reader.get_fresh::<wire::Server>(&server_id).await?;
        // While the first NIC is off, the status begins with one that must not be made public.
        let is_first =
            |cloud: &wire::Server| first_nic(cloud).is_some_and(|it| it.nic_id == nic_id);
        let cloud = cloud.filter(|cloud| !is_going(cloud.state()) && is_first(cloud));
        let cloud = cloud.ok_or_else(no_nic)?;
        if server.spec.common.existing_id.is_some() {
            reader.check_namespace(&*cloud)?;
        }
    } else {
        have_shown(reader, ip);
    }
    Ok(nic_id)
}

async fn nic_of_interface(
    reader: &Reader<'_, PublicIp>,
    target: &ObjectRef,
    ip: &wire::PublicIp,
) -> Step<String> {
    let id = reader.known_id::<NetworkInterface>(target)?;
    if ip.network_interface.as_ref() == Some(&id) {
        have_shown(reader, ip);
        return Ok(id);
    }
    // A NIC that vanishes frees the address before its object's status says so.
    if reader
        .get_fresh::<wire::NetworkInterface>(&id)
        .await?
        .is_none()
    {
        let message = format!("waiting for NetworkInterface {} to have a NIC", target.name);
        return Err(Blocked::waiting_for_reference(message).doubtful());
    }
    reader.ready_id::<NetworkInterface>(target).await
}

/// The Server that the spec names, or that has the interface which it names.
fn server_behind(reader: &Reader<PublicIp>) -> Option<Server> {
    let spec = &reader.object.spec;
    let Some(target) = &spec.interface_ref else {
        return reader.referent(spec.server_ref.as_ref()?).ok();
    };
    let interface = reader.referent::<NetworkInterface>(target).ok()?;
    let mut servers = reader.objects_with_id::<Server>(&interface.status?.server_id?);
    servers.pop()?.decode().ok()
}

/// The Server's status would otherwise show its new address a drift interval late.
fn have_shown(reader: &Reader<PublicIp>, ip: &wire::PublicIp) {
    let status = server_behind(reader).and_then(|it| it.status);
    let status = status.unwrap_or_default();
    let is_behind = |nic: &NicStatus| nic.nic_id == ip.network_interface && nic.public_ip != ip.ip;
    if let Some(id) = status
        .server_id
        .filter(|_| status.nics.iter().any(is_behind))
    {
        let servers = reader.observer_of::<wire::Server>();
        servers.expect_change(Interest::Id(id.into()), Instant::now());
    }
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
    let request = Request::update(cloud, &patch);
    Change::new(request, summary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn an_address_follows_its_server_and_keeps_what_others_associated() {
        for (spec, cloud, seen, expected) in [
            ("", "networkInterface: theirs", None, "nothing"),
            ("", "networkInterface: old", Some(Ok("new".into())), "associate with NIC new"),
            ("", "networkInterface: old", Some(Err(Blocked::waiting_for_reference(""))), "WaitingForReference"),
        ] {
            assert_eq!(plan::<PublicIp>(spec, cloud, seen), expected, "{spec} on {cloud}");
        }
    }
}
