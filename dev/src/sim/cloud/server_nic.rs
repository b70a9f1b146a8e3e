//! NICs on servers. A NIC's `device` is the one record of its attachment.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Nic, Server},
    Entry, Home, Outcome, Refusal, Reply, Request, items, nic,
    quota::Quota,
    request::require,
    security_group, server,
    store::Plug,
    text, without,
};

/// The fields that a server shows of a NIC under the NIC's own names.
const SHOWN: [&str; 7] = [
    "networkId",
    "mac",
    "ipv4",
    "ipv6",
    "nicSecurity",
    "securityGroups",
    "allowedAddresses",
];

/// A NIC that a server is about to get.
pub(super) enum Planned {
    Existing(String),
    /// The document of one that comes with the server, and goes with it.
    Implicit(Value),
}

/// Refuses a NIC that a server has with the status `in_use`.
pub(super) fn plan_existing(
    cloud: &Cloud,
    request: &Request,
    id: &str,
    in_use: u16,
) -> Result<Planned, Refusal> {
    let is_free = cloud.find(request, Nic, id)?.document["device"].is_null();
    require!(is_free, in_use, "Port {id} is still in use");
    Ok(Planned::Existing(id.to_owned()))
}

pub(super) fn plan_implicit(
    cloud: &mut Cloud,
    request: &Request,
    network: &str,
) -> Result<Planned, Refusal> {
    let groups = security_group::for_new_server(cloud, request)?;
    let wanted = json!({"securityGroups": groups, "labels": {}});
    let nic = nic::plan(cloud, request, network, &wanted)?;
    cloud.check_quotas(&request.scope, [(Quota::Nics, 1)])?;
    Ok(Planned::Implicit(nic))
}

/// Makes a NIC the server's last, and gives its ID. Neither shows that until [`connect`].
pub(super) fn claim(cloud: &mut Cloud, home: Home, server: &str, planned: Planned) -> String {
    let (id, implicit) = match planned {
        Planned::Existing(id) => (id, false),
        Planned::Implicit(nic) => (cloud.store.insert(Nic, home, nic, false), true),
    };
    let network = cloud
        .store
        .get(&id)
        .map(|nic| text(&nic.document["networkId"]));
    let network = network.and_then(|id| cloud.store.get(id));
    let network_name = network.map_or("unknown", |it| text(&it.document["name"]));
    let plug = Plug {
        network_name: network_name.to_owned(),
        place: cloud.next_serial(),
        pending: true,
        implicit,
    };
    cloud.store.change(&id, |nic, hidden| {
        nic["device"] = server.into();
        hidden.plug = plug;
    });
    id
}

pub(super) fn connect(cloud: &mut Cloud, nic: &str) {
    cloud
        .store
        .change(nic, |_, hidden| hidden.plug.pending = false);
}

/// Takes a NIC off its server. An implicit one doesn't outlast that.
pub(super) fn release(cloud: &mut Cloud, id: &str) {
    if cloud
        .store
        .get(id)
        .is_some_and(|nic| nic.hidden.plug.implicit)
    {
        return cloud.destroy(id);
    }
    cloud.interrupt(id);
    cloud.store.change(id, |nic, hidden| {
        *nic = without(nic, &["device"]);
        hidden.plug = Plug::default();
    });
}

/// Does `work` on each NIC that a server has, or has claimed.
pub(super) fn for_each(cloud: &mut Cloud, server: &str, work: fn(&mut Cloud, &str)) {
    for nic in Vec::from_iter(cloud.store.nics(server).map(|nic| nic.key.clone())) {
        work(cloud, &nic);
    }
}

/// The NICs that a server shows, in the order in which it got them.
pub(super) fn connected<'a>(cloud: &'a Cloud, server: &str) -> Vec<&'a Entry> {
    let nics = cloud.store.nics(server);
    let mut nics: Vec<_> = nics.filter(|nic| !nic.hidden.plug.pending).collect();
    nics.sort_by_key(|nic| nic.hidden.plug.place);
    nics
}

/// The IDs of the NICs of the server in the path. Until it has one, the backend's 404 leaks through.
pub(super) fn of_target(cloud: &Cloud, request: &Request) -> Result<Vec<String>, Refusal> {
    let id = &cloud.target(request, Server)?.key;
    let nics = connected(cloud, id);
    require!(
        !nics.is_empty(),
        404,
        "instance {id} could not be found as device id on any ports"
    );
    Ok(nics.iter().map(|nic| nic.key.clone()).collect())
}

/// A NIC as its server shows it.
pub(super) fn describe(cloud: &Cloud, nic: &Entry) -> Value {
    let mut shown = json!({"nicId": nic.key, "networkName": nic.hidden.plug.network_name});
    copy_shown(&nic.document, &mut shown);
    if let Some(address) = cloud.store.users(&nic.key).next() {
        shown["publicIp"] = address.document["ip"].clone();
    }
    match items(&shown["allowedAddresses"]) {
        [] => without(&shown, &["allowedAddresses"]),
        _ => shown,
    }
}

fn copy_shown(from: &Value, to: &mut Value) {
    for field in SHOWN {
        if let Some(value) = from.get(field) {
            to[field] = value.clone();
        }
    }
}

/// Gives a server the NIC that it showed in another run. One that isn't there yet is implicit.
pub fn plant(cloud: &mut Cloud, home: Home, server: &str, shown: &Value) {
    let id = text(&shown["nicId"]);
    let mut nic = json!({"id": id, "name": "", "labels": {}});
    copy_shown(shown, &mut nic);
    let planned = match cloud.store.get(id) {
        Some(_) => Planned::Existing(id.to_owned()),
        None => Planned::Implicit(nic),
    };
    claim(cloud, home, server, planned);
    connect(cloud, id);
}

pub fn list(cloud: &mut Cloud, request: &Request) -> Outcome {
    cloud.target(request, Server)?;
    let nics = connected(cloud, &request.id).into_iter();
    Ok(Reply::items(
        200,
        Vec::from_iter(nics.map(|it| cloud.show(it))),
    ))
}

pub fn attach(cloud: &mut Cloud, request: &Request) -> Outcome {
    server::idle(cloud, request, server::ALLOCATED)?;
    let planned = plan_existing(cloud, request, &request.part, 409)?;
    let id = claim(cloud, request.home(Nic), &request.id, planned);
    cloud.later(&id, cloud.timings.attach, connect);
    Ok(Reply::empty(202))
}

/// The operations below declare no 409, so the wrong state is a 400.
fn check_state(cloud: &Cloud, request: &Request) -> Result<(), Refusal> {
    let server = cloud.target(request, Server)?;
    server.require_status(server::ALLOCATED, 400)
}

pub fn detach(cloud: &mut Cloud, request: &Request) -> Outcome {
    check_state(cloud, request)?;
    let id = &request.part;
    let is_here = connected(cloud, &request.id).iter().any(|it| it.key == *id);
    require!(is_here, 404, "Port {id} is not attached");
    cloud.later(id, cloud.timings.attach, release);
    Ok(Reply::empty(204))
}

pub fn add_network(cloud: &mut Cloud, request: &Request) -> Outcome {
    check_state(cloud, request)?;
    let planned = plan_implicit(cloud, request, &request.part)?;
    let id = claim(cloud, request.home(Nic), &request.id, planned);
    connect(cloud, &id);
    Ok(Reply::empty(202))
}

/// Deletes the server's NICs in a network, however they were made.
pub fn remove_network(cloud: &mut Cloud, request: &Request) -> Outcome {
    check_state(cloud, request)?;
    let nics = connected(cloud, &request.id).into_iter();
    let going = nics.filter(|nic| nic.document["networkId"] == request.part);
    let going: Vec<_> = going.map(|nic| nic.key.clone()).collect();
    require!(
        !going.is_empty(),
        404,
        "the server has no NIC in that network"
    );
    going.iter().for_each(|nic| cloud.destroy(nic));
    Ok(Reply::empty(204))
}
