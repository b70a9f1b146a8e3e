//! The private addresses of NICs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net};
use serde_json::{Value, json};

use super::{Cloud, Refusal, network::prefix_of, request::require, text};

/// Under this key, the store knows who has an address.
pub(super) fn key(network: &str, address: impl std::fmt::Display) -> String {
    format!("{network}/{address}")
}

/// Checks the addresses that a new NIC asks for, and gives it one in each other family that its
/// network has.
pub(super) fn assign(cloud: &mut Cloud, id: &str, nic: &mut Value) -> Result<(), Refusal> {
    let network = cloud.store.get(id).map(|it| it.document.clone());
    let network = network.unwrap_or_default();
    for family in ["ipv4", "ipv6"] {
        let subnet = &network[family];
        let wanted = nic.get(family).and_then(|it| text(it).parse().ok());
        nic[family] = match (wanted, prefix_of(subnet)) {
            (Some(wanted), _) => check(cloud, &network, subnet, wanted).map(|()| json!(wanted))?,
            (None, Some(IpNet::V4(prefix))) => {
                json!(choose(cloud, id, prefix, &subnet["gateway"])?)
            }
            (None, Some(IpNet::V6(prefix))) => {
                let host = u128::from(cloud.next_serial() + 1) & u128::from(prefix.hostmask());
                json!(Ipv6Addr::from(u128::from(prefix.network()) | host))
            }
            (None, None) => continue,
        };
    }
    Ok(())
}

fn check(cloud: &Cloud, network: &Value, subnet: &Value, wanted: IpAddr) -> Result<(), Refusal> {
    let id = text(&network["id"]);
    let is_host =
        |it: IpNet| it.contains(&wanted) && ![it.network(), it.broadcast()].contains(&wanted);
    require!(
        prefix_of(subnet).is_some_and(is_host),
        400,
        "IP address {wanted} is not a valid IP for any of the subnets on the specified network"
    );
    let is_routers = network["routed"] == true && subnet["gateway"] == json!(wanted);
    require!(
        !is_routers && cloud.store.users(&key(id, wanted)).next().is_none(),
        409,
        "IP address {wanted} already allocated in network {id}"
    );
    Ok(())
}

/// A free address. One that a NIC has had before comes last, so that none returns by luck.
fn choose(
    cloud: &mut Cloud,
    id: &str,
    prefix: Ipv4Net,
    gateway: &Value,
) -> Result<Ipv4Addr, Refusal> {
    // The first hosts are for the gateway and the metadata port; the last is the broadcast.
    let hosts = u32::from(prefix.hostmask()).saturating_sub(3);
    let store = &cloud.store;
    let start = store.get(id).map_or(0, |network| network.hidden.next_host);
    let candidates = (0..hosts).map(|step| {
        let host = start.wrapping_add(step) % hosts;
        (host, Ipv4Addr::from(u32::from(prefix.network()) + 3 + host))
    });
    let mut candidates = candidates.filter(|(_, ip)| *gateway != json!(ip));
    let fresh = (candidates.clone()).find(|(_, ip)| !store.was_ever_used(&key(id, ip)));
    let free =
        fresh.or_else(|| candidates.find(|(_, ip)| store.users(&key(id, ip)).next().is_none()));
    let full = || Refusal::invalid(format!("No more IP addresses available on network {id}"));
    let (host, address) = free.ok_or_else(full)?;
    if let Some(hidden) = cloud.store.hidden_mut(id) {
        hidden.next_host = host + 1;
    }
    Ok(address)
}
