//! Affinity groups. They are made backstage, and place nothing.

use serde_json::json;

use super::{Cloud, Collection::Server, Entry, Outcome, Refusal, Reply, Request};

pub(super) fn check(cloud: &Cloud, request: &Request, id: &str) -> Result<(), Refusal> {
    match cloud.affinity_groups.get(id) == Some(&request.scope) {
        true => Ok(()),
        false => Err(Refusal::not_found("affinity group")),
    }
}

pub fn get(cloud: &mut Cloud, request: &Request) -> Outcome {
    check(cloud, request, &request.id)?;
    let servers = cloud.store.at_home(Server, request.home(Server));
    let members = servers.filter(|server| server.document["affinityGroup"] == request.id);
    let members: Vec<_> = members.map(Entry::id).collect();
    let group = json!({
        "id": request.id, "name": "by-hand", "policy": "soft-anti-affinity", "members": members,
    });
    Ok(Reply::json(200, &group))
}
