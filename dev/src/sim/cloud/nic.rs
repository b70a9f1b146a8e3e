//! Network interfaces. How they come to a server and leave it is in `server_nic`.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Network, Nic, SecurityGroup},
    Entry, Outcome, Refusal, Reply, Request, address, items, network, public_ip,
    request::require,
    security_group,
    shape::{self, Fields, ID, IPV4, IPV6, LABELS, NAME, Shape, Shape::*, TEXT},
    text, without,
};

const RANGE: Shape = Text(|text| text.parse::<IpAddr>().is_ok() || text.parse::<IpNet>().is_ok());
const CREATE: Fields = &[
    ("ipv4", IPV4),
    ("ipv6", IPV6),
    ("name", NAME),
    ("description", TEXT),
    ("labels", LABELS),
    ("allowedAddresses", List(&RANGE, usize::MAX)),
    ("nicSecurity", Flag),
    ("securityGroups", List(&ID, usize::MAX)),
];
/// All but the addresses.
const UPDATE: Fields = CREATE.split_at(2).1;

/// The document of a new NIC with the `wanted` fields. Nothing is stored yet.
pub(super) fn plan(
    cloud: &mut Cloud,
    request: &Request,
    network: &str,
    wanted: &Value,
) -> Result<Value, Refusal> {
    let found = cloud.find(request, Network, network)?;
    found.require_status(network::READY, 400)?;
    let [_, a, b, c] = cloud.next_serial().to_be_bytes();
    let mut nic = json!({
        "name": "", "networkId": network, "mac": format!("fa:16:3e:{a:02x}:{b:02x}:{c:02x}"),
        "nicSecurity": true, "securityGroups": [],
    });
    json_patch::merge(&mut nic, wanted);
    check_security(cloud, request, &nic)?;
    address::assign(cloud, network, &mut nic)?;
    Ok(nic)
}

/// Refuses groups and allowed addresses that the NIC can't have.
pub(super) fn check_security(cloud: &Cloud, request: &Request, nic: &Value) -> Result<(), Refusal> {
    let groups = items(&nic["securityGroups"]);
    for (place, group) in groups.iter().enumerate() {
        cloud.find(request, SecurityGroup, text(group))?;
        security_group::check_fits(cloud, groups[..place].iter().map(text), text(group))?;
    }
    let is_secured = nic["nicSecurity"] == true;
    require!(
        is_secured || groups.is_empty(),
        400,
        "Port security must be enabled and port must have an IP address in order to use security groups"
    );
    require!(
        is_secured || items(&nic["allowedAddresses"]).is_empty(),
        409,
        "Port Security must be enabled in order to have allowed address pairs on a port"
    );
    Ok(())
}

/// The NIC in the path. Only what is done by hand can leave out its network.
fn target<'a>(cloud: &'a Cloud, request: &Request) -> Result<&'a Entry, Refusal> {
    let nic = cloud.target(request, Nic)?;
    match request.part.is_empty() || nic.document["networkId"] == request.part {
        true => Ok(nic),
        false => Err(Refusal::not_found("nic")),
    }
}

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, CREATE)?;
    let nic = plan(cloud, request, &request.part, &request.body)?;
    let id = cloud.add(request, Nic, json!({}), &nic)?;
    Ok(cloud.reply(201, &id))
}

pub fn list_in_network(cloud: &mut Cloud, request: &Request) -> Outcome {
    cloud.find(request, Network, &request.part)?;
    cloud.list_where(request, Nic, |nic| nic["networkId"] == request.part)
}

pub fn get_in_network(cloud: &mut Cloud, request: &Request) -> Outcome {
    target(cloud, request)?;
    cloud.get(request, Nic)
}

/// A list that is sent replaces the one that was there.
pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, UPDATE)?;
    let mut result = target(cloud, request)?.document.clone();
    json_patch::merge(&mut result, &request.body);
    let fields = ["securityGroups", "nicSecurity", "allowedAddresses"];
    if fields.iter().any(|it| request.body.get(it).is_some()) {
        check_security(cloud, request, &result)?;
    }
    cloud.update(request, Nic, UPDATE)
}

/// Nothing protects a NIC that is in use: its server and its public IP just lose it.
pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    target(cloud, request)?;
    cloud.destroy(&request.id);
    Ok(Reply::empty(204))
}

pub(super) fn release_public_ip(cloud: &mut Cloud, nic: &str) {
    for address in cloud.store.user_keys(nic) {
        public_ip::associate(cloud, &address, Value::Null);
    }
}

/// Takes along the free NICs of a network that vanishes. A running server keeps its own.
pub(super) fn vanish_with(cloud: &mut Cloud, network: &str) {
    let nics = cloud.store.users(network);
    let free = nics.filter(|nic| nic.document.get("device").is_none());
    for nic in Vec::from_iter(free.map(|nic| nic.key.clone())) {
        cloud.destroy(&nic);
    }
}

/// A NIC as a read shows it. Its link is up only while its server runs.
pub(super) fn show(cloud: &Cloud, nic: &Entry) -> Value {
    let is_empty = |list: &&str| items(&nic.document[*list]).is_empty();
    let lists = ["allowedAddresses", "securityGroups"].into_iter();
    let mut unseen: Vec<_> = lists.filter(is_empty).collect();
    let server = cloud.store.get(text(&nic.document["device"]));
    let server = server.filter(|_| !nic.hidden.plug.pending);
    if server.is_none() {
        unseen.push("device");
    }
    let mut shown = without(&nic.document, &unseen);
    let (kind, status) = match server.map(Entry::status) {
        None => ("none", "DOWN"),
        Some("ACTIVE") => ("server", "ACTIVE"),
        Some(_) => ("server", "DOWN"),
    };
    json_patch::merge(&mut shown, &json!({"type": kind, "status": status}));
    shown
}
