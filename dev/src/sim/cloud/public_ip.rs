//! Public IPs. They have no name, status or timestamps.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Nic, PublicIp},
    Outcome, Refusal, Reply, Request,
    request::require,
    server_nic,
    shape::{self, Fields, ID, LABELS, Shape::Nullable},
    without,
};

const FIELDS: Fields = &[("labels", LABELS), ("networkInterface", Nullable(&ID))];

/// An address in 198.18.0.0/15, which is set aside for benchmarks and reaches nobody.
pub(super) fn address(serial: u32) -> String {
    let first = u32::from(Ipv4Addr::new(198, 18, 0, 0));
    Ipv4Addr::from(first + serial % (1 << 17)).to_string()
}

/// Refuses a NIC that doesn't exist, or that has another public IP than `address`.
fn check_nic(cloud: &Cloud, request: &Request, nic: &Value, address: &str) -> Result<(), Refusal> {
    let Some(nic) = nic.as_str() else {
        return Ok(());
    };
    cloud.find(request, Nic, nic)?;
    let vacant = cloud.store.users(nic).all(|user| user.key == address);
    require!(vacant, 400, "NIC {nic} already has a public IP");
    Ok(())
}

pub(super) fn associate(cloud: &mut Cloud, id: &str, nic: Value) {
    cloud
        .store
        .change(id, |address, _| address["networkInterface"] = nic);
}

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, FIELDS)?;
    let nic = &request.body["networkInterface"];
    check_nic(cloud, request, nic, "")?;
    let document = json!({"ip": address(cloud.next_serial()), "networkInterface": nic});
    let labels = without(&request.body, &["networkInterface"]);
    let id = cloud.add(request, PublicIp, document, &labels)?;
    Ok(cloud.reply(201, &id))
}

/// A null `networkInterface` detaches the address; an absent one leaves it where it is.
pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, FIELDS)?;
    cloud.target(request, PublicIp)?;
    if let Some(nic) = request.body.get("networkInterface") {
        check_nic(cloud, request, nic, &request.id)?;
        associate(cloud, &request.id, nic.clone());
    }
    cloud
        .store
        .patch(&request.id, &without(&request.body, &["networkInterface"]));
    Ok(cloud.reply(200, &request.id))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let free = cloud.target(request, PublicIp)?.document["networkInterface"].is_null();
    require!(
        free,
        400,
        "public IP {} is still associated with a NIC",
        request.id
    );
    cloud.destroy(&request.id);
    Ok(Reply::empty(204))
}

pub fn add_to_server(cloud: &mut Cloud, request: &Request) -> Outcome {
    let nic = json!(server_nic::of_target(cloud, request)?.first());
    let free = cloud.find(request, PublicIp, &request.part)?.document["networkInterface"].is_null();
    require!(
        free,
        409,
        "public IP {} is already associated",
        request.part
    );
    check_nic(cloud, request, &nic, &request.part)?;
    associate(cloud, &request.part, nic);
    Ok(Reply::empty(202))
}

pub fn remove_from_server(cloud: &mut Cloud, request: &Request) -> Outcome {
    let nics = server_nic::of_target(cloud, request)?;
    let address = &cloud.find(request, PublicIp, &request.part)?.document;
    let here = nics.iter().any(|nic| address["networkInterface"] == *nic);
    require!(
        here,
        409,
        "public IP {} is not associated with the server",
        request.part
    );
    associate(cloud, &request.part, Value::Null);
    Ok(Reply::empty(204))
}
