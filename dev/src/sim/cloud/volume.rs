//! Volumes, and what they can be made from.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Image, Volume},
    Outcome, Refusal, Reply, Request, attachment, backup, catalogue, image, number,
    quota::Quota,
    request::require,
    shape::{self, Fields, ID, LABELS, NAME, Shape, Shape::*, TEXT},
    snapshot, text, without,
};
use crate::sim::Quirk;

pub(super) const SIZE: Shape = Number(1, 16_000);
pub(super) const STEADY: &[&str] = &["AVAILABLE", "ATTACHED"];

const CREATE: Fields = &[
    ("availabilityZone", Required(&TEXT)),
    ("name", NAME),
    ("description", TEXT),
    ("labels", LABELS),
    ("size", SIZE),
    ("performanceClass", NAME),
    ("bootable", Flag),
    ("source", Object(SOURCE)),
    (KEY, Object(ENCRYPTION)),
];
/// It is never shown again.
const KEY: &str = "encryptionParameters";
const ENCRYPTION: Fields = &[
    ("kekKeyringId", Required(&ID)),
    ("kekKeyId", Required(&ID)),
    ("kekKeyVersion", Required(&Number(1, i64::MAX))),
    ("serviceAccount", Required(&TEXT)),
];
const SOURCE: Fields = &[
    ("id", Required(&ID)),
    (
        "type",
        Required(&OneOf(&["image", "volume", "snapshot", "backup"])),
    ),
];
const UPDATE: Fields = &[
    ("name", NAME),
    ("description", TEXT),
    ("labels", LABELS),
    ("bootable", Flag),
    ("imageConfig", Object(image::CONFIG)),
];

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, CREATE)?;
    let volume = plan(cloud, request, &request.body)?;
    let id = cloud.add(request, Volume, json!({}), &volume)?;
    let has_key = request.body.get(KEY).is_some();
    let end = match cloud.has(Quirk::VolumeFails) {
        true => "ERROR",
        false if has_key && cloud.has(Quirk::KeyUnusable) => "ERROR_KMS-ENCRYPTION-PARAMS",
        false => "AVAILABLE",
    };
    let done = json!({"status": end});
    cloud.transition(&id, "CREATING", cloud.timings.volume, done);
    Ok(cloud.reply(201, &id))
}

/// The document of the volume that `wanted` describes, if there can be one.
pub(super) fn plan(cloud: &Cloud, request: &Request, wanted: &Value) -> Result<Value, Refusal> {
    let zone = text(&wanted["availabilityZone"]);
    catalogue::check_zone(&request.scope, zone)?;
    let mut volume = json!({
        "name": "", "description": "", "bootable": false, "encrypted": wanted.get(KEY).is_some(),
        "performanceClass": "storage_premium_perf1",
    });
    let (inherited, least) = inherit(cloud, request, &wanted["source"])?;
    if let Some(source_zone) = inherited["availabilityZone"].as_str() {
        require!(
            source_zone == zone,
            400,
            "the source is in availability zone {source_zone}, not {zone}"
        );
        for field in ["performanceClass", KEY] {
            let is_given = wanted.get(field).is_some();
            require!(!is_given, 400, "{field} is inherited from the source");
        }
    }
    json_patch::merge(&mut volume, &inherited);
    json_patch::merge(&mut volume, &without(wanted, &[KEY]));

    let size = number(&volume["size"]);
    require!(size > 0, 400, "volume size is not valid or missing");
    require!(
        size >= least,
        400,
        "volume size {size} GB is less than the {least} GB of its source"
    );
    catalogue::check_performance_class(text(&volume["performanceClass"]))?;
    Ok(volume)
}

/// The fields that a volume takes from its source, and the least size that it can have.
fn inherit(cloud: &Cloud, request: &Request, source: &Value) -> Result<(Value, i64), Refusal> {
    let id = text(&source["id"]);
    match source["type"].as_str() {
        None => Ok((json!({}), 0)),
        Some("image") => {
            let image = cloud.find(request, Image, id)?;
            image.require_status(&["AVAILABLE"], 400)?;
            let fields = json!({"bootable": true, "imageConfig": image.document["config"]});
            Ok((fields, image::disk_needed(image)))
        }
        Some("volume") => {
            let original = cloud.find(request, Volume, id)?;
            original.require_status(STEADY, 409)?;
            let fields = [
                "availabilityZone",
                "size",
                "performanceClass",
                "bootable",
                "imageConfig",
                "encrypted",
            ];
            let fields = fields.map(|name| (name, original.document[name].clone()));
            Ok((Value::from_iter(fields), number(&original.document["size"])))
        }
        Some("backup") => backup::restore(cloud, request, id),
        Some(_) => snapshot::restore(cloud, request, id),
    }
}

pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    cloud.update(request, Volume, UPDATE)
}

pub fn resize(cloud: &mut Cloud, request: &Request) -> Outcome {
    shape::check(&request.body, &[("size", Required(&SIZE))])?;
    let volume = cloud.target(request, Volume)?;
    volume.require_status(STEADY, 400)?;
    let (old, new) = (
        number(&volume.document["size"]),
        number(&request.body["size"]),
    );
    require!(
        new > old,
        400,
        "the new size must be greater than the current {old} GB"
    );
    cloud.check_quotas(&request.scope, [(Quota::Gigabytes, new - old)])?;
    cloud.store.set_status(&request.id, "RESIZING");
    cloud.later(&request.id, cloud.timings.volume, move |cloud, id| {
        cloud.store.patch(id, &json!({"size": new}));
        attachment::come_to_rest(cloud, id);
    });
    Ok(Reply::empty(202))
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let volume = cloud.target(request, Volume)?;
    let server = text(&volume.document["serverId"]);
    require!(
        server.is_empty() || attachment::is_pending(volume),
        409,
        "volume {} is in use by server {server}",
        request.id
    );
    if !volume.status().starts_with("ERROR") {
        volume.require_status(&["AVAILABLE"], 400)?;
    }
    let snapshots = snapshot::of(cloud, volume);
    require!(
        snapshots.is_empty() || request.flag("cascade"),
        400,
        "Invalid volume: it must not be migrating, be attached or have snapshots"
    );
    for key in snapshots.iter().chain([&request.id]) {
        cloud.begin_deletion(key);
    }
    Ok(Reply::empty(204))
}
