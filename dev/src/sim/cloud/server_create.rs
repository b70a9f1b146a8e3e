//! Creating a server: everything is checked first, so a refusal leaves nothing behind.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{
    Cloud,
    Collection::{Image, KeyPair, Nic, Server, Volume},
    Outcome, Refusal, Request, affinity_group, attachment,
    catalogue::{self, MachineType},
    image, items, new_id, quota,
    request::require,
    server,
    server_nic::{self, Planned},
    shape::{self, Fields, ID, LABELS, NAME, Shape::*, TEXT},
    text, timestamp, volume, without,
};
use crate::sim::Quirk;

const LONGEST_USER_DATA: usize = 65_535;

const CREATE: Fields = &[
    ("name", Required(&server::HOST_NAME)),
    ("machineType", Required(&NAME)),
    ("networking", Required(&Object(NETWORKING))),
    ("availabilityZone", TEXT),
    ("labels", LABELS),
    ("metadata", server::METADATA),
    ("imageId", ID),
    ("bootVolume", Object(BOOT_VOLUME)),
    ("volumes", List(&ID, usize::MAX)),
    ("keypairName", TEXT),
    ("securityGroups", List(&NAME, usize::MAX)),
    ("serviceAccountMails", List(&Text(server::is_mail), 1)),
    (
        "userData",
        Text(|text| BASE64_STANDARD.decode(text).is_ok()),
    ),
    ("configDrive", Flag),
    ("affinityGroup", ID),
    ("agent", Object(&[("provisioned", Flag)])),
];
const NETWORKING: Fields = &[("networkId", ID), ("nicIds", List(&ID, usize::MAX))];
const BOOT_VOLUME: Fields = &[
    ("source", Required(&Object(BOOT_SOURCE))),
    ("size", volume::SIZE),
    ("performanceClass", NAME),
    ("deleteOnTermination", Flag),
];
const BOOT_SOURCE: Fields = &[
    ("id", Required(&ID)),
    ("type", Required(&OneOf(&["image", "volume"]))),
];
/// What no reply shows as it was sent.
const WRITE_ONLY: &[&str] = &["networking", "securityGroups", "bootVolume", "volumes"];
const FAILURES: [(Quirk, &str); 2] = [
    (
        Quirk::NoValidHost,
        "No valid host was found. There are not enough hosts available.",
    ),
    (
        Quirk::PortFails,
        "Build of instance aborted: Failed to allocate the network(s), not rescheduling.",
    ),
];

enum Boot {
    Ephemeral,
    Existing(String),
    /// The document of a volume that comes with the server, without name or labels.
    Implicit(Value),
}

pub fn create(cloud: &mut Cloud, request: &Request) -> Outcome {
    let body = &request.body;
    shape::check(body, CREATE)?;
    MachineType::order(cloud, &request.scope, text(&body["machineType"]))?;
    let fits = text(&body["userData"]).len() <= LONGEST_USER_DATA;
    require!(
        fits,
        400,
        "user data is longer than {LONGEST_USER_DATA} bytes when encoded"
    );
    if let Some(name) = body["keypairName"].as_str() {
        cloud.find(request, KeyPair, name)?;
    }
    if let Some(id) = body["affinityGroup"].as_str() {
        affinity_group::check(cloud, request, id)?;
    }
    let zone = choose_zone(cloud, request)?;
    let boot = plan_boot(cloud, request, &zone)?;
    attachment::check_count(items(&body["volumes"]).len() + 1)?;
    for id in items(&body["volumes"]) {
        attachment::check_attachable(cloud.find(request, Volume, text(id))?, &zone)?;
    }
    let nics = plan_nics(cloud, request)?;
    let mut server = json!({
        "status": "CREATING", "availabilityZone": zone,
        "configDrive": false, "metadata": {}, "serviceAccountMails": [],
    });

    let boot_id = match &boot {
        Boot::Ephemeral => None,
        Boot::Existing(id) => Some(id.as_str()),
        Boot::Implicit(volume) => {
            // A server's create declares no 413, so the volume's quota is a 403 here.
            let room = cloud.check_quotas(&request.scope, quota::demands(Volume, volume));
            room.map_err(|refusal| Refusal::new(403, refusal.message))?;
            volume["id"].as_str()
        }
    };
    if let Some(id) = boot_id {
        let goes = body["bootVolume"]["deleteOnTermination"] == true;
        server["bootVolume"] = json!({"id": id, "deleteOnTermination": goes});
    }
    let id = cloud.add(request, Server, server, &without(body, WRITE_ONLY))?;
    if let Boot::Implicit(volume) = &boot {
        cloud.add(request, Volume, json!({}), volume)?;
    }
    for volume in boot_id
        .into_iter()
        .chain(items(&body["volumes"]).iter().map(text))
    {
        cloud
            .store
            .patch(volume, &json!({"status": "RESERVED", "serverId": id}));
    }
    for nic in nics {
        server_nic::claim(cloud, request.home(Nic), &id, nic);
    }
    build(cloud, &id);
    Ok(cloud.reply(201, &id))
}

/// The zone that was asked for, or else the boot volume's, or else the metro zone.
fn choose_zone(cloud: &Cloud, request: &Request) -> Result<String, Refusal> {
    let source = text(&request.body["bootVolume"]["source"]["id"]);
    let boot_volume = cloud.find(request, Volume, source).ok();
    let zone = (request.body["availabilityZone"].as_str())
        .or_else(|| boot_volume?.document["availabilityZone"].as_str())
        .map_or_else(|| format!("{}-m", request.scope.region), str::to_owned);
    catalogue::check_zone(&request.scope, &zone)?;
    Ok(zone)
}

fn plan_boot(cloud: &Cloud, request: &Request, zone: &str) -> Result<Boot, Refusal> {
    let wanted = &request.body["bootVolume"];
    let source = &wanted["source"];
    match (request.body["imageId"].as_str(), source["type"].as_str()) {
        (Some(id), None) => {
            let image = cloud.find(request, Image, id)?;
            image.require_status(&["AVAILABLE"], 400)?;
            let fits = image::disk_needed(image) <= catalogue::EPHEMERAL_DISK;
            require!(
                fits,
                400,
                "the machine type's disk is too small for the image"
            );
            Ok(Boot::Ephemeral)
        }
        (None, Some("image")) => {
            require!(
                wanted.get("size").is_some(),
                400,
                "boot device size is not valid or missing"
            );
            let mut wanted = without(wanted, &["deleteOnTermination"]);
            wanted["availabilityZone"] = zone.into();
            wanted["id"] = new_id().into();
            volume::plan(cloud, request, &wanted).map(Boot::Implicit)
        }
        (None, Some(_)) => {
            let as_it_is = wanted
                .get("size")
                .or(wanted.get("performanceClass"))
                .is_none();
            require!(
                as_it_is,
                400,
                "an existing boot volume takes no size or performance class"
            );
            let volume = cloud.find(request, Volume, text(&source["id"]))?;
            attachment::check_attachable(volume, zone)?;
            require!(
                volume.document["bootable"] == true,
                400,
                "volume {} is not bootable",
                volume.key
            );
            Ok(Boot::Existing(volume.key.clone()))
        }
        _ => Err(Refusal::invalid(
            "exactly one of imageId and bootVolume.source is needed",
        )),
    }
}

/// NICs that exist keep their own groups: as in Nova, the create's are for an implicit one.
fn plan_nics(cloud: &mut Cloud, request: &Request) -> Result<Vec<Planned>, Refusal> {
    let networking = &request.body["networking"];
    match (
        networking["networkId"].as_str(),
        items(&networking["nicIds"]),
    ) {
        (Some(id), _) if networking.get("nicIds").is_none() => {
            Ok(vec![server_nic::plan_implicit(cloud, request, id)?])
        }
        (None, ids @ [_, ..]) => {
            let is_repeated = (0..ids.len()).any(|place| ids[..place].contains(&ids[place]));
            require!(!is_repeated, 400, "Duplicate ports are not allowed");
            // This create declares no 409.
            let plan = |id| server_nic::plan_existing(cloud, request, text(id), 400);
            ids.iter().map(plan).collect()
        }
        _ => {
            let problem = "value must match exactly one schema from \"oneOf\"";
            Err(shape::mismatch("/networking", problem))
        }
    }
}

/// The NICs appear part of the way through, and a failure only at the end.
fn build(cloud: &mut Cloud, id: &str) {
    let takes = cloud.timings.server;
    if let Some((_, message)) = FAILURES.iter().find(|(quirk, _)| cloud.has(*quirk)) {
        let failed = json!({"status": "ERROR", "powerStatus": "ERROR", "errorMessage": message});
        return cloud.later(id, takes, move |cloud, id| {
            cloud.store.patch(id, &failed);
            server_nic::for_each(cloud, id, server_nic::release);
        });
    }
    cloud.later(id, takes * 3 / 8, |cloud, id| {
        server_nic::for_each(cloud, id, server_nic::connect);
    });
    cloud.later(id, takes, |cloud, id| {
        for volume in cloud.store.user_keys(id) {
            cloud.store.set_status(&volume, "ATTACHED");
        }
        let mut running = server::settled("ACTIVE");
        running["launchedAt"] = timestamp().into();
        cloud.store.patch(id, &running);
    });
}
