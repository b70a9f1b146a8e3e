//! A project's own images: registered first, then uploaded, then imported.

use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::Image,
    Entry, Outcome, Refusal, Reply, Request, new_id, number,
    request::require,
    shape::{self, Fields, LABELS, NAME, Shape, Shape::*, TEXT},
    text,
};
use crate::sim::Quirk;

const FORMAT: Shape = OneOf(&["raw", "qcow2", "iso"]);
const BUS: Shape = Nullable(&OneOf(&["scsi", "virtio", "ide", "usb"]));
const NIC_MODELS: &[&str] = &[
    "e1000", "e1000e", "ne2k_pci", "pcnet", "rtl8139", "virtio", "vmxnet3",
];
const VIDEO_MODELS: &[&str] = &["vga", "cirrus", "vmvga", "qxl", "virtio", "none"];

/// A create needs `name` and `diskFormat`; an update takes the same fields, and needs none.
const FIELDS: Fields = &[
    ("name", NAME),
    ("diskFormat", FORMAT),
    ("labels", LABELS),
    ("minDiskSize", Number(0, 16_000)),
    ("minRam", Number(0, i64::MAX)),
    ("protected", Flag),
    ("config", Object(CONFIG)),
    (
        "agent",
        Object(&[("supported", Flag), ("provisionByDefault", Flag)]),
    ),
];
pub(super) const CONFIG: Fields = &[
    ("architecture", OneOf(&["x86", "arm64"])),
    ("bootMenu", Flag),
    ("cdromBus", BUS),
    ("diskBus", BUS),
    ("nicModel", Nullable(&OneOf(NIC_MODELS))),
    ("operatingSystem", OneOf(&["linux", "windows"])),
    ("operatingSystemDistro", Nullable(&TEXT)),
    ("operatingSystemVersion", Nullable(&TEXT)),
    (
        "rescueBus",
        Nullable(&OneOf(&["sata", "scsi", "virtio", "usb"])),
    ),
    ("rescueDevice", Nullable(&OneOf(&["cdrom", "disk"]))),
    ("secureBoot", Flag),
    ("uefi", Flag),
    ("videoModel", Nullable(&OneOf(VIDEO_MODELS))),
    ("virtioScsi", Flag),
];

pub(super) fn defaults() -> Value {
    json!({
        "status": "CREATING", "scope": "local", "protected": false, "minDiskSize": 0, "minRam": 0,
        "config": {
            "architecture": "x86", "uefi": true,
            "secureBoot": false, "bootMenu": false, "virtioScsi": false,
        },
    })
}

/// The smallest disk that holds the image, in GB.
pub(super) fn disk_needed(image: &Entry) -> i64 {
    let content = number(&image.document["size"])
        .unsigned_abs()
        .div_ceil(1 << 30);
    number(&image.document["minDiskSize"]).max(content as i64)
}

fn check_settings(mut image: Value, body: &Value) -> Result<(), Refusal> {
    shape::check(body, FIELDS)?;
    json_patch::merge(&mut image, body);
    for field in ["name", "diskFormat"] {
        if image.get(field).is_none() {
            return Err(shape::mismatch(
                "",
                &format!("property {field:?} is missing"),
            ));
        }
    }
    let config = &image["config"];
    let paired = config["rescueBus"].is_null() == config["rescueDevice"].is_null();
    require!(
        paired,
        400,
        "rescueBus and rescueDevice must be set together"
    );
    Ok(())
}

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    check_settings(defaults(), &request.body)?;
    let mut image = defaults();
    image["owner"] = json!(request.scope.project);
    let id = cloud.add(request, Image, image, &request.body)?;
    let signature = new_id();
    let url = format!("{}/upload/{id}?signature={signature}", cloud.url);
    cloud.upload_signatures.insert(id.clone(), signature);
    let reply = Reply::json(201, &json!({"id": id, "uploadUrl": url}));
    let key = Some(id);
    Ok(Reply { key, ..reply })
}

/// The end of an upload. The body is not the image, but its `size`, its SHA-512 `digest`, and
/// whether it came `whole`.
pub fn upload(cloud: &mut Cloud, request: &Request) -> Outcome {
    let will_do = request.body["whole"] != false || cloud.has(Quirk::ImportsCutUploads);
    require!(will_do, 400, "IncompleteBody");
    let signature = cloud.upload_signatures.get(&request.id);
    let signed = signature.is_some() && signature == request.query.get("signature");
    require!(signed, 403, "SignatureDoesNotMatch");
    let image = cloud.store.get(&request.id);
    let image = image.ok_or_else(|| Refusal::not_found("image"))?;
    image.require_status(&["CREATING"], 409)?;
    let empty = image.document.get("importProgress").is_none();
    require!(empty, 409, "the image already has its data");
    import(
        cloud,
        &request.id,
        number(&request.body["size"]),
        text(&request.body["digest"]),
    );
    Ok(Reply::empty(200))
}

pub fn import(cloud: &mut Cloud, id: &str, size: i64, digest: &str) {
    let digest: String = match cloud.has(Quirk::ConvertedChecksum) {
        true => digest.chars().rev().collect(),
        false => digest.to_owned(),
    };
    let result = match cloud.has(Quirk::ImportFails) {
        true => json!({"status": "ERROR"}),
        false => json!({
            "status": "AVAILABLE", "importProgress": 100, "size": size,
            "checksum": {"algorithm": "sha512", "digest": digest},
        }),
    };
    cloud.store.patch(id, &json!({"importProgress": 0}));
    cloud.later(id, cloud.timings.image / 2, |cloud, id| {
        cloud.store.patch(id, &json!({"importProgress": 50}));
    });
    cloud.transition(id, "CREATING", cloud.timings.image, result);
}

/// The image in the path, which must not be a public one.
fn own<'a>(cloud: &'a Cloud, request: &Request) -> Result<&'a Entry, Refusal> {
    let image = cloud.target(request, Image)?;
    require!(!image.builtin, 403, "the image belongs to another project");
    Ok(image)
}

pub fn update(cloud: &mut Cloud, request: &Request) -> Outcome {
    check_settings(own(cloud, request)?.document.clone(), &request.body)?;
    cloud.update(request, Image, FIELDS)
}

pub fn delete(cloud: &mut Cloud, request: &Request) -> Outcome {
    let protected = own(cloud, request)?.document["protected"] == true;
    require!(
        !protected,
        403,
        "image {} is protected and cannot be deleted",
        request.id
    );
    cloud.begin_deletion(&request.id);
    Ok(Reply::empty(204))
}
