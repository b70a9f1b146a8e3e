//! Snapshots. Each lives on its volume, which can't be deleted before it.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Snapshot, Volume},
    Entry, Outcome, Refusal, Reply, Request, number,
    shape::{self, Fields, ID, LABELS, NAME, Shape::Required, TEXT},
    text, volume,
};

const CREATE: Fields = &[
    ("volumeId", Required(&ID)),
    ("name", NAME),
    ("description", TEXT),
    ("labels", LABELS),
];

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, CREATE)?;
    let volume = cloud.find(request, Volume, text(&request.body["volumeId"]))?;
    volume.require_status(volume::STEADY, 400)?;
    let inherited = ["size", "availabilityZone"].map(|name| (name, volume.document[name].clone()));
    let id = cloud.add(
        request,
        Snapshot,
        Value::from_iter(inherited),
        &request.body,
    )?;
    let done = json!({"status": "AVAILABLE"});
    cloud.transition(&id, "CREATING", cloud.timings.volume, done);
    Ok(cloud.reply(201, &id))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let snapshot = cloud.target(request, Snapshot)?;
    snapshot.require_status(&["AVAILABLE", "ERROR"], 400)?;
    cloud.begin_deletion(&request.id);
    Ok(Reply::empty(204))
}

/// The keys of a volume's snapshots.
pub(super) fn of(cloud: &Cloud, volume: &Entry) -> Vec<String> {
    let all = cloud.store.at_home(Snapshot, volume.home.clone());
    let own = all.filter(|snapshot| snapshot.document["volumeId"] == volume.key);
    own.map(|snapshot| snapshot.key.clone()).collect()
}

/// The fields that a new volume takes from a snapshot, and the least size that it can have.
pub(super) fn restore(cloud: &Cloud, request: &Request, id: &str) -> Result<(Value, i64), Refusal> {
    let snapshot = cloud.find(request, Snapshot, id)?;
    snapshot.require_status(&["AVAILABLE"], 400)?;
    let (zone, size) = (
        &snapshot.document["availabilityZone"],
        &snapshot.document["size"],
    );
    let volume = cloud.find(request, Volume, text(&snapshot.document["volumeId"]));
    let encrypted = volume.is_ok_and(|volume| volume.document["encrypted"] == true);
    let fields = json!({"availabilityZone": zone, "size": size, "encrypted": encrypted});
    Ok((fields, number(size)))
}
