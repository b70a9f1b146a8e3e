//! NICs that a server gets or loses after its create, by their network.

use serde_json::{Value, json};

use super::{
    Cloud, Collection::Server, Outcome, Reply, Request, items, network, request::require,
    security_group, server, text,
};

/// These operations declare no 409, so the wrong state is a 400.
pub fn add(cloud: &mut Cloud, request: &Request) -> Outcome {
    let server = cloud.target(request, Server)?;
    server.require_status(server::ALLOCATED, 400)?;
    let mut nics = items(&server.document["nics"]).to_vec();
    let mut nic = network::new_nic(cloud, request, &request.part)?;
    nic["securityGroups"] = json!([security_group::default_group(cloud, &request.scope)]);
    nics.push(nic);
    cloud.store.patch(&request.id, &json!({"nics": nics}));
    Ok(Reply::empty(202))
}

pub fn remove(cloud: &mut Cloud, request: &Request) -> Outcome {
    let server = cloud.target(request, Server)?;
    server.require_status(server::ALLOCATED, 400)?;
    let nics = items(&server.document["nics"]).iter().cloned();
    let (going, kept): (Vec<_>, Vec<_>) = nics.partition(|nic| nic["networkId"] == request.part);
    require!(
        !going.is_empty(),
        404,
        "the server has no NIC in that network"
    );
    for nic in going {
        for address in cloud.store.user_keys(text(&nic["nicId"])) {
            let free = |address: &mut Value, _: &mut _| address["networkInterface"] = Value::Null;
            cloud.store.change(&address, free);
        }
    }
    cloud.store.patch(&request.id, &json!({"nics": kept}));
    Ok(Reply::empty(204))
}
