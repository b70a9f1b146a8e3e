//! Backups: copies of a volume that are bound neither to it nor to its zone.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Backup, Volume},
    Outcome, Refusal, Reply, Request, number,
    shape::{self, Fields, ID, LABELS, NAME, Shape::*, TEXT},
    text, without,
};

const CREATE: Fields = &[
    ("name", NAME),
    ("description", TEXT),
    ("labels", LABELS),
    ("source", Required(&Object(SOURCE))),
];
const SOURCE: Fields = &[
    ("id", Required(&ID)),
    ("type", Required(&OneOf(&["volume"]))),
];

/// These operations declare no 409, so the wrong state is a 400.
pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, CREATE)?;
    let volume = cloud.find(request, Volume, text(&request.body["source"]["id"]))?;
    volume.require_status(&["AVAILABLE", "ATTACHED"], 400)?;
    let (source, steady) = (volume.key.clone(), json!({"status": volume.status()}));
    let backup = json!({
        "volumeId": source, "size": volume.document["size"], "encrypted": volume.document["encrypted"],
        "availabilityZone": volume.document["availabilityZone"],
    });
    let wanted = without(&request.body, &["source"]);
    let id = cloud.add(request, Backup, backup, &wanted)?;
    let takes = cloud.timings.volume;
    cloud.transition(&source, "BACKING-UP", takes, steady);
    cloud.transition(&id, "CREATING", takes, json!({"status": "AVAILABLE"}));
    Ok(cloud.reply(201, &id))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let backup = cloud.target(request, Backup)?;
    backup.require_status(&["AVAILABLE", "ERROR"], 400)?;
    cloud.begin_deletion(&request.id);
    Ok(Reply::empty(204))
}

/// The fields that a new volume takes from a backup, and the least size that it can have.
pub(super) fn restore(cloud: &Cloud, request: &Request, id: &str) -> Result<(Value, i64), Refusal> {
    let backup = cloud.find(request, Backup, id)?;
    backup.require_status(&["AVAILABLE"], 400)?;
    let size = number(&backup.document["size"]);
    Ok((json!({"size": size}), size))
}
