//! Disks and servers that are made by hand, and the specs that take them over.

use serde_json::{Value, json};

use crate::harness::{Collection, Json, PROJECT, merged};
use crate::trial::{IMAGES, Trial, imported_server};

/// Makes a disk, and gives its ID.
pub(super) fn disk(trial: &Trial) -> String {
    let body = json!({"name": "by-hand", "availabilityZone": "eu01-1", "size": 1});
    let disk = trial.world.sim.create(Collection::Volume, body);
    disk.text("/id").into()
}

/// Makes a running server, and gives a spec that takes it over.
pub(super) fn server(trial: &Trial, by_override: bool) -> Value {
    let body = trial.world.server_by_hand("by-hand");
    let body = merged(body, json!({"bootVolume": {"size": 32}}));
    take_over(
        &trial.world.sim.create(Collection::Server, body),
        by_override,
    )
}

/// A spec that matches the server.
pub(super) fn take_over(server: &Value, by_override: bool) -> Value {
    let patch = json!([{"op": "add", "path": "/spec/importId", "value": server["id"]}]);
    let route = match by_override {
        true => json!({
            "image": {"name": IMAGES[0]},
            "bootVolume": {"importId": server["bootVolume"]["id"]},
            "network": {"id": server["nics"][0]["networkId"]},
            "overrides": [{"kind": "Server", "patch": patch}],
        }),
        false => json!({"importId": server["id"]}),
    };
    let power = match server.text("/status") {
        "INACTIVE" => Some("Inactive"),
        "DEALLOCATED" => Some("Deallocated"),
        _ => None,
    };
    let common = json!({"projectId": PROJECT, "machineType": server["machineType"]});
    merged(merged(common, route), json!({"powerState": power}))
}

/// A patch that removes each `importId` that `is_stale` picks.
pub(super) fn forget(spec: &Value, is_stale: impl Fn(&str) -> bool) -> Value {
    let has_stale = |disk: &Value| disk["importId"].as_str().is_some_and(&is_stale);
    let volumes = spec
        .items("/volumes")
        .iter()
        .map(|entry| match has_stale(entry) {
            true => merged(entry.clone(), json!({"importId": null})),
            false => entry.clone(),
        });
    let mut patch = json!({"volumes": Vec::from_iter(volumes)});
    if has_stale(&spec["bootVolume"]) {
        patch["bootVolume"] = json!({"importId": null});
    }
    if imported_server(spec).is_some_and(&is_stale) {
        patch["importId"] = Value::Null;
        patch["overrides"] = Value::Null;
        if spec["image"].is_null() {
            patch["image"] = json!({"name": IMAGES[0]});
        }
    }
    patch
}
