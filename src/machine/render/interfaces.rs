//! The machine's own network interfaces: their names, and what they take over from its Server.
//!
//! The templates put the network and the security groups on the Server, where overrides expect
//! them. They reach the interfaces afterwards.

use std::collections::{BTreeMap, BTreeSet};

use json_patch::PatchOperation;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Error, Kept, Names, child, kept};
use crate::api::{InterfaceSettings, NOTHING_TO_FILTER, digest, is_digest, is_object_name};
use crate::compose::Child;
use crate::machine::leaves::LeafObject;

const NETWORK: [&str; 2] = ["networkId", "networkRef"];
/// Where a Server or an interface names its security groups.
pub const GROUP_FIELDS: [&str; 2] = ["securityGroups", "securityGroupRefs"];

/// An interface that the spec asks for.
#[derive(Clone)]
pub struct Interface {
    /// Its entry in `spec.interfaces`. The first interface has none.
    pub entry: Option<String>,
    /// The name of its child, as the spec is written.
    pub name: String,
    /// The create-only fields of that child.
    pub fixed: Json,
}

impl Interface {
    /// Those that the machine owns, in order.
    pub fn all(machine: &str, spec: &Json) -> Vec<Self> {
        let entries = spec["interfaces"].as_array().into_iter().flatten();
        let further = entries.filter(|it| it.get("ref").is_none()).map(|entry| {
            let network = network_fields(&entry["network"]);
            Self::new(machine, entry["name"].as_str(), network, entry)
        });
        let network = first_network(spec, &Names::new(machine, spec).network);
        let first = Self::new(machine, None, network, &spec["network"]);
        [first].into_iter().chain(further).collect()
    }

    /// Running machines depend on these names: a new formula would replace every server.
    fn new(machine: &str, entry: Option<&str>, mut fixed: Json, settings: &Json) -> Self {
        fixed["ipv4Address"] = settings["ipv4Address"].clone();
        child::drop_nulls(&mut fixed);
        let name = match entry {
            Some(entry) => format!("{machine}.{entry}.{}", digest(&fixed)),
            None if fixed == json!({"networkRef": {"name": machine}}) => machine.to_owned(),
            None => format!("{machine}.{}", digest(&fixed)),
        };
        let entry = entry.map(Into::into);
        Self { entry, name, fixed }
    }
}

/// Whether a child of this name is or was the machine's interface for `entry`, or its first one.
pub fn is_interface_for(machine: &str, entry: Option<&str>, name: &str) -> bool {
    let stem = entry.map_or(machine.into(), |entry| format!("{machine}.{entry}"));
    match name.rsplit_once('.') {
        Some((start, end)) => start == stem && is_digest(end),
        None => name == stem,
    }
}

/// Whether `spec.network` says anything about the network. An empty one asks for the machine's own.
pub(super) fn names_network(spec: &Json) -> bool {
    let is_of_network = |field: &String| !InterfaceSettings::FIELDS.contains(&field.as_str());
    let fields = spec["network"].as_object();
    fields.is_some_and(|it| it.is_empty() || it.keys().any(is_of_network))
}

/// Admission says the same of a machine's own entries, but doesn't see those of a template.
pub(super) fn check_entries(spec: &Json) -> Result<(), Error> {
    let is_sound = |entry: &Json| {
        let (network, mut settings) = (&entry["network"], InterfaceSettings::FIELDS.iter());
        match entry.get("ref") {
            Some(_) => network.is_null() && settings.all(|it| entry.get(it).is_none()),
            None => network.get("id").is_some() != network.get("ref").is_some(),
        }
    };
    let mut names = BTreeSet::new();
    for entry in spec["interfaces"].as_array().into_iter().flatten() {
        let name = entry["name"].as_str().unwrap_or_default();
        if !is_sound(entry) || name.contains('.') || !is_object_name(name) || !names.insert(name) {
            return Err(Error::failed(
                "each entry of spec.interfaces needs a name of its own that is a DNS label, and \
                 either ref alone, or a network with exactly one of id and ref",
            ));
        }
    }
    Ok(())
}

/// The names of the children by entry, with an empty one for the first interface.
pub(super) fn child_names(machine: &str, spec: &Json, kept: &Kept) -> Result<Json, Error> {
    let mut entries = BTreeMap::new();
    for interface in Interface::all(machine, spec) {
        let name = kept.name("NetworkInterface", &interface.name);
        let entry = interface.entry.unwrap_or_default();
        // A child keeps its name when its address passes to another entry.
        if let Some(other) = entries.insert(name.clone(), entry.clone()) {
            return Err(Error::failed(format!(
                "spec.interfaces: the entries {other} and {entry} both lead to NetworkInterface \
                 {name}; give the one that you added or changed another name or ipv4Address"
            )));
        }
    }
    Ok(entries
        .into_iter()
        .map(|(name, entry)| (entry, name))
        .collect())
}

fn network_fields(network: &Json) -> Json {
    let mut fields = json!({"networkId": network["id"], "networkRef": network["ref"]});
    child::drop_nulls(&mut fields);
    fields
}

/// The network that the Server will name, which an override may have a say in.
fn first_network(spec: &Json, own: &str) -> Json {
    let mut server = json!({"spec": network_fields(&spec["network"])});
    if server["spec"] == json!({}) && !kept::keeps_network(spec) {
        server["spec"]["networkRef"] = json!({"name": own});
    }
    let overrides = spec["overrides"].as_array().into_iter().flatten();
    let overrides = overrides.filter(|it| it["kind"] == "Server");
    let sets_network = |operation: &&Json| {
        let path = operation["path"].as_str().unwrap_or_default();
        path.starts_with("/spec/network") && operation.get("from").is_none()
    };
    let operations = overrides.filter_map(|it| it["patch"].as_array()).flatten();
    for operation in operations.filter(sets_network) {
        // One that fails here fails the render too, which reports it.
        if let Ok(operation) = PatchOperation::deserialize(operation) {
            json_patch::patch(&mut server, &[operation]).ok();
        }
    }
    server["spec"].take()
}

/// Gives the first interface the Server's network, and moves the Server's groups to the interfaces.
pub(super) fn link(children: &mut Vec<Child>, kept: &Kept) -> Result<(), Error> {
    let is_builtin = |child: &Child, kind| child.builtin && child.id.kind.is(kind);
    let Some(server) = children.iter_mut().find(|it| is_builtin(it, "Server")) else {
        return Ok(());
    };
    let is_only_observed = server.only_observes();
    let Json::Object(server) = &mut server.body["spec"] else {
        return Ok(());
    };
    if is_only_observed {
        server.remove("interfaceRefs");
        children.retain(|child| !is_builtin(child, "NetworkInterface"));
        return Ok(());
    }
    let groups = GROUP_FIELDS.map(|field| (field, server.remove(field).unwrap_or_default()));
    let server = Json::from_iter(
        (NETWORK.into_iter().chain(["importId"])).map(|it| (it, json!(server.get(it)))),
    );

    let mut is_any_filtered = false;
    for child in children.iter_mut() {
        if !is_builtin(child, "NetworkInterface") {
            continue;
        }
        let spec = &mut child.body["spec"];
        if spec.get("importFromServerRef").is_some() {
            link_first(spec, &server, kept);
        }
        if spec["nicSecurity"] != false {
            is_any_filtered = true;
            for (field, list) in &groups {
                add_missing(spec, field, list);
            }
        }
    }
    let has_groups = groups.iter().any(|(_, list)| list.get(0).is_some());
    match has_groups && !is_any_filtered {
        true => Err(Error::failed(NOTHING_TO_FILTER)),
        false => Ok(()),
    }
}

fn link_first(spec: &mut Json, server: &Json, kept: &Kept) {
    for field in NETWORK {
        spec[field] = server[field].clone();
    }
    if NETWORK.iter().all(|field| server[field].is_null()) {
        spec["networkId"] = json!(
            kept.network_id
                .as_ref()
                .or(kept.interface_network_id.as_ref())
        );
    }
    // Once the server is the machine's, an interface in a known network may be meant for the next.
    let has_network = NETWORK.iter().any(|field| !spec[field].is_null());
    let is_named = spec.get("importId").or(spec.get("existingId")).is_some();
    if !(is_named || kept.owns_server && has_network) {
        spec["importFromServer"] = server["importId"].clone();
    }
    child::drop_nulls(spec);
}

fn add_missing(spec: &mut Json, field: &str, items: &Json) {
    for item in items.as_array().into_iter().flatten() {
        match &mut spec[field] {
            Json::Array(list) if list.contains(item) => {}
            Json::Array(list) => list.push(item.clone()),
            other => *other = json!([item]),
        }
    }
}
