//! Gathering what a new NIC needs. One that follows a vanished NIC gets what that one had.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use kube::ResourceExt;

use super::{Nic, settings_of, take_over, wanted_addresses, wanted_security};
use crate::{
    api::{Kind, Network, NetworkInterface, NetworkInterfaceStatus, Reason, ServerStatus, keys},
    leaf::{
        blocked::how_to_give_up, groups, kind::LONGEST_NAME, managed::Item, reader::Reader,
        settings,
    },
    reconcile::{Awaited, Blocked, Step},
    stackit::{Request, wire},
};

pub(super) async fn request(reader: &Reader<'_, NetworkInterface>) -> Step<Request> {
    let interface = reader.object;
    let last = interface.status.clone().unwrap_or_default();
    let network = network(reader, &last).await?;
    let ipv4 = match address(reader, &last, &network).await? {
        None if last.nic_id.is_none() => former_address(reader, &network).await?,
        ipv4 => ipv4,
    };

    let inherited = match last.nic_id {
        Some(_) => last.inherited.unwrap_or_default(),
        None => take_over::inherited_by_server(reader)?,
    };
    let nic_security = wanted_security(interface).or(inherited.nic_security);
    let own = groups::for_new(reader).await?;
    let mut security_groups = own.clone();
    if nic_security != Some(false) {
        let (others, had_own) = (
            inherited.security_groups,
            !last.attached_security_groups.is_empty(),
        );
        groups::add_inherited(reader, &mut security_groups, others, had_own).await?;
        groups::add_default(reader, &mut security_groups).await?;
    }
    let sent = settings_of(interface, &Nic::default());
    let mut items = settings::items(&sent);
    items.extend(own.iter().map(|id| Item::SecurityGroup(id)));
    Ok(Request::create_nic(
        &network,
        &wire::NewNetworkInterface {
            name: reader.cloud_name(&None, LONGEST_NAME),
            labels: reader.new_labels(&items),
            ipv4,
            allowed_addresses: wanted_addresses(interface).unwrap_or(inherited.allowed_addresses),
            nic_security,
            security_groups,
        },
    ))
}

async fn network(
    reader: &Reader<'_, NetworkInterface>,
    last: &NetworkInterfaceStatus,
) -> Step<String> {
    let spec = &reader.object.spec;
    let has_network = spec.network_id.is_some() || spec.network_ref.is_some();
    let may_make_one = spec.import_from_server_ref.is_some() && has_network;
    let is_only_an_import = last.nic_id.is_none() && !may_make_one;
    if let Some(server) = spec
        .import_from_server
        .as_ref()
        .filter(|_| is_only_an_import)
    {
        return Err(reader.not_found("importFromServer", &format!("on server {server}")));
    }
    if let Some(id) = &spec.network_id
        && reader.get::<wire::Network>(id).await?.is_none()
    {
        let message =
            format!("spec.networkId: this account can't find network {id}; correct the ID");
        return Err(Blocked::invalid_reference(message));
    }
    let named = reader.id_or_ref::<Network>(&spec.network_id, &spec.network_ref);
    // An imported interface needn't name its network.
    named.await?.or(last.network_id.clone()).ok_or_else(|| {
        let message = "a new interface needs networkId or networkRef in the spec";
        Blocked::stalled(Reason::CreateFailed, message)
    })
}

/// The address to ask for: the spec's, or else the last NIC's. Blocked while it can't be had.
async fn address(
    reader: &Reader<'_, NetworkInterface>,
    last: &NetworkInterfaceStatus,
    network_id: &str,
) -> Step<Option<String>> {
    let (chosen, last_id) = (&reader.object.spec.ipv4_address, &last.nic_id);
    let given_up = reader.object.annotations().get(keys::GIVE_UP);
    let kept = last.ipv4.as_ref().filter(|_| given_up != last_id.as_ref());
    let Some(address) = chosen.as_ref().or(kept) else {
        return Ok(None);
    };
    // If there is no such network, STACKIT will say so.
    let Some(network) = reader.get::<wire::Network>(network_id).await? else {
        return Ok(Some(address.clone()));
    };
    let obstacle = match misfit(address, &network) {
        Some(why) => Blocked::stalled(Reason::CreateFailed, why),
        None => match holder(reader, network_id, address).await? {
            Some(why) => Blocked::conflict(why),
            None => return Ok(Some(address.clone())),
        },
    };
    let remedy = match (chosen, last_id) {
        // The network was made again, and the address went with the old one.
        (None, _) if last.network_id.as_deref() != Some(network_id) => return Ok(None),
        (None, Some(id)) => format!(
            "it is the address that this interface had, so free it, or {} to take another",
            how_to_give_up::<NetworkInterface>(id)
        ),
        _ if obstacle.reason == Reason::Conflict => "free it, or choose another ipv4Address".into(),
        _ => "choose another ipv4Address".into(),
    };
    Err(obstacle.with_remedy(&remedy).awaiting(Awaited::Dependency))
}

/// The address of an earlier object's NIC, or of a server that vanished before it had this
/// interface, if that is still free.
async fn former_address(
    reader: &Reader<'_, NetworkInterface>,
    network_id: &str,
) -> Step<Option<String>> {
    let status = take_over::server_object(reader)?.and_then(|server| server.status);
    let nic = status.as_ref().and_then(ServerStatus::first_nic);
    let nic = nic.filter(|it| it.network_id.as_deref() == Some(network_id));
    let built = reader.built().filter(|it| it.has("networkId", network_id));
    let own = built
        .and_then(|it| it.value("ipv4Address"))
        .map(String::from);
    let Some(address) = own.or(nic.and_then(|it| it.ipv4.clone())) else {
        return Ok(None);
    };
    let is_free = holder(reader, network_id, &address).await?.is_none();
    Ok(is_free.then_some(address))
}

/// Why no NIC in the network can have this address, if none can.
pub(super) fn misfit(address: &str, network: &wire::Network) -> Option<String> {
    let (id, family) = (&network.id, network.ipv4.clone().unwrap_or_default());
    // Without one, the gateway's address is free for an appliance to take.
    let has_router = network.routed != Some(false);
    let wanted = address.parse::<Ipv4Addr>().ok()?;
    let mut prefixes = family.prefixes.iter().flat_map(|it| it.parse::<Ipv4Net>());
    let why = match prefixes.find(|prefix| prefix.contains(&wanted)) {
        None if family.prefixes.is_empty() => {
            format!("of no use in network {id}, which has no IPv4")
        }
        None => format!(
            "outside {}, the prefix of network {id}",
            family.prefixes.join(" and ")
        ),
        Some(prefix) if [prefix.network(), prefix.broadcast()].contains(&wanted) => {
            format!("an end of the prefix {prefix}, which no host can have")
        }
        Some(_) if has_router && family.gateway.as_deref() == Some(address) => {
            format!("the gateway of network {id}")
        }
        Some(_) => return None,
    };
    Some(format!("{address} is {why}"))
}

/// Says which NIC has the address, if one does. The object wakes when that one goes.
async fn holder(
    reader: &Reader<'_, NetworkInterface>,
    network_id: &str,
    address: &str,
) -> Step<Option<String>> {
    // A create that failed may have met a NIC that is newer than the last list.
    let attempt = reader.attempt().filter(|it| !it.found);
    let has_failed = attempt.is_some_and(|it| it.after.as_deref() == reader.object.cloud_id());
    let since = if has_failed {
        reader.fresh
    } else {
        reader.list_since
    };
    let has_it = |nic: &Nic| nic.network_id == network_id && nic.ipv4.as_deref() == Some(address);
    for listed in reader.observer_of().filter(since, has_it).await? {
        let Some(nic) = reader.get_fresh::<Nic>(&listed.id).await? else {
            continue;
        };
        if reader.is_labelled(&nic) && reader.is_from_this_cluster(&*nic) {
            return Err(Blocked::outdated());
        }
        let server = nic.server_id().map(|id| format!(" of server {id}"));
        let (id, server) = (&nic.id, server.unwrap_or_default());
        return Ok(Some(format!("{address} is taken by NIC {id}{server}")));
    }
    Ok(None)
}
