//! Security groups, and their place on servers.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Nic, SecurityGroup},
    Home, Outcome, Refusal, Reply, Request, Scope, items, new_id, nic,
    request::require,
    rule, server, server_nic,
    shape::{self, Fields, LABELS, NAME, Shape::*, TEXT},
    text,
};

const CREATE: Fields = &[
    ("name", Required(&NAME)),
    ("description", TEXT),
    ("labels", LABELS),
    ("stateful", Flag),
];
const UPDATE: Fields = &[("name", NAME), ("description", TEXT), ("labels", LABELS)];

/// Any new group lets everything out. The default group also lets its own members in.
fn new_group(is_default: bool) -> Value {
    let id = new_id();
    let mut rules = Vec::new();
    for ethertype in ["IPv4", "IPv6"] {
        rules.push(json!({"direction": "egress", "ethertype": ethertype}));
        if is_default {
            rules.push(json!({"direction": "ingress", "ethertype": ethertype, "remoteSecurityGroupId": id}));
        }
    }
    let rules: Value = rules.into_iter().map(|it| rule::stamped(it, &id)).collect();
    json!({"id": id, "name": "default", "description": "", "labels": {}, "stateful": true, "rules": rules})
}

/// The ID of a project's default group, which is made when it is first needed.
pub fn default_group(cloud: &mut Cloud, scope: &Scope) -> String {
    let home = Home::Project(scope.clone());
    let make = || {
        cloud
            .store
            .insert(SecurityGroup, home, new_group(true), true)
    };
    let group = cloud.default_groups.entry(scope.clone());
    group.or_insert_with(make).clone()
}

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, CREATE)?;
    require!(
        request.body["name"] != "default",
        400,
        "Default security group already exists"
    );
    // This create declares no 409, so the quota of its first rules is a 403 here.
    let added = cloud.add(request, SecurityGroup, new_group(false), &request.body);
    let id = added.map_err(|refusal| Refusal::new(403, refusal.message))?;
    Ok(cloud.reply(201, &id))
}

pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    cloud.update(request, SecurityGroup, UPDATE)
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let id = &request.id;
    let builtin = cloud.target(request, SecurityGroup)?.builtin;
    require!(
        !builtin,
        409,
        "the default security group cannot be deleted"
    );
    let in_use = cloud.store.users(id).any(|user| user.collection == Nic);
    require!(!in_use, 409, "security group {id} is in use");
    cloud.destroy(id);
    Ok(Reply::empty(204))
}

/// Takes a group that is going off the NICs, and the rules that name it out of other groups.
pub(super) fn erase_mentions(cloud: &mut Cloud, id: &str) {
    for user in cloud.store.user_keys(id) {
        cloud.store.change(&user, |user, _| {
            if let Some(Value::Array(rules)) = user.get_mut("rules") {
                rules.retain(|rule| rule["remoteSecurityGroupId"] != id);
            }
            take_off(user, id);
        });
    }
}

fn take_off(nic: &mut Value, id: &str) {
    if let Some(Value::Array(groups)) = nic.get_mut("securityGroups") {
        groups.retain(|group| group != id);
    }
}

/// The IDs of the groups that a create names, by ID or by name; or else of the default group.
pub(super) fn for_new_server(cloud: &mut Cloud, request: &Request) -> Result<Vec<String>, Refusal> {
    let default = default_group(cloud, &request.scope);
    let mut ids = Vec::new();
    for wanted in items(&request.body["securityGroups"]) {
        let group = cloud
            .find(request, SecurityGroup, text(wanted))
            .or_else(|missing| {
                let mut groups = cloud
                    .store
                    .at_home(SecurityGroup, request.home(SecurityGroup));
                groups
                    .find(|group| group.document["name"] == *wanted)
                    .ok_or(missing)
            })?;
        check_fits(cloud, ids.iter().map(String::as_str), &group.key)?;
        ids.push(group.key.clone());
    }
    Ok(if ids.is_empty() { vec![default] } else { ids })
}

/// Refuses a group that can't join those `present` on a NIC.
pub(super) fn check_fits<'a>(
    cloud: &Cloud,
    present: impl Iterator<Item = &'a str>,
    new: &str,
) -> Result<(), Refusal> {
    let stateful = |id| cloud.store.get(id).map(|group| &group.document["stateful"]);
    for id in present {
        require!(id != new, 400, "Duplicate items in the list: '{new}'");
        require!(
            stateful(id) == stateful(new),
            400,
            "stateful and stateless security groups cannot be mixed"
        );
    }
    Ok(())
}

/// The NICs of the server in the path, which must be able to take a change.
fn nics(cloud: &Cloud, request: &Request) -> Result<Vec<String>, Refusal> {
    let nics = server_nic::of_target(cloud, request)?;
    server::idle(cloud, request, &["CREATING", "ACTIVE", "INACTIVE"])?;
    cloud.find(request, SecurityGroup, &request.part)?;
    Ok(nics)
}

/// As in Nova, this goes from NIC to NIC, and a refusal doesn't undo it on the earlier ones.
pub fn add_to_server(cloud: &mut Cloud, request: &Request) -> Outcome {
    for key in nics(cloud, request)? {
        let mut nic = cloud.find(request, Nic, &key)?.document.clone();
        nic["securityGroups"] =
            json!([items(&nic["securityGroups"]), &[json!(request.part)]].concat());
        nic::check_security(cloud, request, &nic)?;
        cloud.store.patch(&key, &nic);
    }
    Ok(Reply::empty(202))
}

pub fn remove_from_server(cloud: &mut Cloud, request: &Request) -> Outcome {
    let (id, mut nics) = (&request.part, nics(cloud, request)?);
    nics.retain(|nic| cloud.store.users(id).any(|user| user.key == *nic));
    require!(
        !nics.is_empty(),
        404,
        "security group {id} is not associated with the server"
    );
    for nic in nics {
        cloud.store.change(&nic, |nic, _| take_off(nic, id));
    }
    Ok(Reply::empty(204))
}
