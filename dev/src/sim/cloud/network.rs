//! Networks and their prefixes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::Network,
    Outcome, Refusal, Reply, Request, new_id, public_ip,
    request::require,
    shape::{self, Fields, ID, IPV4, IPV6, LABELS, NAME, Shape::*},
    text, without,
};

pub(super) const READY: &[&str] = &["CREATED", "UPDATED"];
const AREA_NAMESERVERS: [&str; 2] = ["192.0.2.53", "192.0.2.54"];

const CREATE: Fields = &[
    ("name", Required(&NAME)),
    ("labels", LABELS),
    ("dhcp", Flag),
    ("routed", Flag),
    ("routingTableId", ID),
    ("vpcId", ID),
    ("ipv4", Object(CREATE_IPV4)),
    ("ipv6", Object(CREATE_IPV6)),
];
const CREATE_IPV4: Fields = &[
    ("prefix", Text(|text| text.parse::<Ipv4Net>().is_ok())),
    ("prefixLength", Number(8, 29)),
    ("gateway", Nullable(&IPV4)),
    ("nameservers", List(&IPV4, 3)),
    ("vpcNetworkRangeId", ID),
];
const CREATE_IPV6: Fields = &[
    ("prefix", Text(|text| text.parse::<Ipv6Net>().is_ok())),
    ("prefixLength", Number(56, 128)),
    ("gateway", Nullable(&IPV6)),
    ("nameservers", List(&IPV6, 3)),
    ("vpcNetworkRangeId", ID),
];
const UPDATE: Fields = &[
    ("name", NAME),
    ("labels", LABELS),
    ("dhcp", Flag),
    ("routed", Flag),
    ("routingTableId", ID),
    (
        "ipv4",
        Object(&[
            ("gateway", Nullable(&IPV4)),
            ("nameservers", List(&IPV4, 3)),
        ]),
    ),
    (
        "ipv6",
        Object(&[
            ("gateway", Nullable(&IPV6)),
            ("nameservers", List(&IPV6, 3)),
        ]),
    ),
];
const FAMILIES: [&str; 2] = ["ipv4", "ipv6"];

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    let body = &request.body;
    shape::check(body, CREATE)?;
    let serial = cloud.next_serial();
    let mut network =
        json!({"status": "CREATING", "dhcp": true, "routed": true, "routingTableId": new_id()});
    if let Some(wanted) = body.get("ipv6") {
        let block = Ipv6Addr::from((0xfd00 << 112) | (u128::from(serial) << 72));
        network["ipv6"] = subnet("ipv6", wanted, block.into())?;
    }
    let default = json!({"prefixLength": 25});
    let wanted = body
        .get("ipv4")
        .or(body.get("ipv6").is_none().then_some(&default));
    if let Some(wanted) = wanted {
        let block = Ipv4Addr::from((10 << 24) | ((serial % (1 << 16)) << 8));
        network["ipv4"] = subnet("ipv4", wanted, block.into())?;
        if wanted.get("nameservers").is_none() {
            network["ipv4"]["nameservers"] = json!(AREA_NAMESERVERS);
        }
        if body["routed"] != false {
            network["ipv4"]["publicIp"] = public_ip::address(serial).into();
        }
    }
    let id = cloud.add(request, Network, network, &without(body, &FAMILIES))?;
    cloud.transition(
        &id,
        "CREATING",
        cloud.timings.network,
        json!({"status": "CREATED"}),
    );
    Ok(cloud.reply(202, &id))
}

/// One address family of a new network. Given just a length, its prefix lies around `block`.
fn subnet(family: &str, wanted: &Value, block: IpAddr) -> Result<Value, Refusal> {
    let length = wanted["prefixLength"].as_u64();
    let prefix = match (wanted["prefix"].as_str(), length, wanted.get("gateway")) {
        (Some(prefix), None, _) => prefix.parse().ok(),
        (None, Some(length), None) => IpNet::new(block, length as u8).ok().map(|net| net.trunc()),
        _ => None,
    };
    let one_of = "value doesn't match any schema from \"oneOf\"";
    let prefix: IpNet = prefix.ok_or_else(|| shape::mismatch(&format!("/{family}"), one_of))?;
    require!(
        prefix == prefix.trunc(),
        400,
        "prefix {prefix} has host bits set"
    );

    let first = prefix.hosts().find(|host| *host != prefix.network());
    let mut subnet = json!({"prefixes": [prefix], "gateway": first, "nameservers": []});
    configure(&mut subnet, &without(wanted, &["prefix", "prefixLength"]))?;
    Ok(subnet)
}

/// Not a merge patch: a null gateway is kept, and means that there is none.
fn configure(subnet: &mut Value, wanted: &Value) -> Result<(), Refusal> {
    if let Ok(gateway) = text(&wanted["gateway"]).parse::<IpAddr>() {
        let inside = prefix_of(subnet).is_some_and(|prefix| prefix.contains(&gateway));
        require!(
            inside,
            400,
            "gateway {gateway} is not in the network's prefix"
        );
    }
    for (field, value) in wanted.as_object().into_iter().flatten() {
        subnet[field] = value.clone();
        // Nameservers come back in any order, so never in the one that was sent.
        if let Some(nameservers) = subnet[field].as_array_mut() {
            nameservers.reverse();
        }
    }
    Ok(())
}

pub(super) fn prefix_of(subnet: &Value) -> Option<IpNet> {
    text(&subnet["prefixes"][0]).parse().ok()
}

/// The changes show only once the network has stopped UPDATING.
pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, UPDATE)?;
    let network = cloud.target(request, Network)?;
    network.require_status(READY, 400)?;
    let mut subnets = Vec::new();
    for family in FAMILIES {
        if let Some(wanted) = request.body.get(family) {
            let mut subnet = network.document[family].clone();
            require!(
                subnet.is_object(),
                400,
                "the network has no {family} prefix"
            );
            configure(&mut subnet, wanted)?;
            subnets.push((family, subnet));
        }
    }
    let mut patch = without(&request.body, &FAMILIES);
    patch["status"] = "CREATED".into();
    cloud.store.set_status(&request.id, "UPDATING");
    cloud.later(&request.id, cloud.timings.network, move |cloud, id| {
        cloud.store.change(id, |network, _| {
            json_patch::merge(network, &patch);
            for (family, subnet) in subnets {
                network[family] = subnet;
            }
        });
    });
    Ok(Reply::empty(202))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let network = cloud.target(request, Network)?;
    network.require_status(&["CREATED", "UPDATED", "FAILED"], 409)?;
    let unused = cloud.store.users(&request.id).next().is_none();
    require!(
        unused,
        409,
        "network {} is in use: it still has NICs",
        request.id
    );
    cloud.begin_deletion(&request.id);
    Ok(Reply::empty(202))
}
