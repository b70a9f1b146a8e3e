//! What a Server does beyond the shared lifecycle.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::{Quirk, Timings};

async fn apply(world: &World, extra: Value) {
    world
        .apply(object("Server", "vm", merged(world.server_spec(), extra)))
        .await;
}

/// A world with the Server `vm` Ready, and its ID.
async fn running(extra: Value) -> (World, String) {
    let world = World::start().await;
    apply(&world, extra).await;
    let id = world.ready("Server", "vm").await.cloud_id().into();
    (world, id)
}

async fn change(world: &World, spec: Value) -> Value {
    world.edit("Server", "vm", spec).await;
    world.ready("Server", "vm").await
}

fn boot_volume(world: &World, zone: &str) -> Value {
    let source = json!({"type": "image", "id": world.sim.public_image("Debian 12")});
    let spec = json!({"availabilityZone": zone, "size": 10, "bootable": true, "source": source});
    object("Volume", "root", spec)
}

fn from_boot_volume() -> Value {
    json!({"imageId": null, "bootVolume": null, "bootVolumeRef": {"name": "root"}})
}

#[tokio::test]
async fn it_is_made_as_written_and_reports_its_nics() {
    let world = World::start().await;
    let key = json!({"name": "admin", "publicKey": PUBLIC_KEY});
    world.sim.create(Collection::KeyPair, key);
    let group = world
        .sim
        .create(Collection::SecurityGroup, json!({"name": "web"}));
    apply(
        &world,
        json!({
            "name": "custom",
            "keypairName": "admin",
            "securityGroups": [group["id"]],
            "serviceAccountMails": ["robot@sa.stackit.cloud"],
            "userData": format!("#!/bin/sh\necho {SECRET_MARK}\n"),
            "bootVolume": {"size": 20, "performanceClass": "storage_premium_perf2"},
        }),
    )
    .await;
    let status = world.reason("Server", "vm", "Active").await["status"].take();

    let server = world.in_cloud("Server", "vm").await;
    assert_eq!(server["name"], "custom");
    assert_eq!(server["keypairName"], "admin");
    assert_eq!(
        server["serviceAccountMails"],
        json!(["robot@sa.stackit.cloud"])
    );
    assert_eq!(server["nics"][0]["securityGroups"], json!([group["id"]]));
    let user_data = world.sim.user_data(server.text("/id")).unwrap();
    assert_eq!(
        user_data,
        format!("#!/bin/sh\necho {SECRET_MARK}\n").as_bytes()
    );
    let disk = world.sim.list(Collection::Volume).remove(0);
    assert_eq!(disk["size"], 20);
    assert_eq!(disk["performanceClass"], "storage_premium_perf2");

    assert_eq!(status["state"], "ACTIVE");
    assert_eq!(status["powerStatus"], "RUNNING");
    assert_eq!(status["machineType"], "g2i.2");
    for field in ["networkId", "ipv4", "mac"] {
        assert!(status["nics"][0][field].is_string(), "{field}");
        assert_eq!(status["nics"][0][field], server["nics"][0][field]);
    }
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn it_waits_for_its_refs_and_wakes_by_watch() {
    let no_polling = World::setup().launch(|launch| launch.flag("--drift-interval", "1h"));
    let world = no_polling.start().await;
    let refs = json!({
        "imageId": null, "imageRef": {"name": "os"},
        "networkId": null, "networkRef": {"name": "lan"},
    });
    apply(&world, refs).await;
    assert!(
        world
            .reason("Server", "vm", "WaitingForReference")
            .await
            .is("Reconciling")
    );

    world.sim.hold(Collection::Network);
    world
        .apply(object(
            "Image",
            "os",
            json!({"lookup": {"name": "Debian 12"}}),
        ))
        .await;
    world.apply(object("Network", "lan", json!({}))).await;
    world.ready("Image", "os").await;
    world.reason("Network", "lan", "Creating").await;
    world
        .wait("Server", "vm", "names the network", |vm| {
            vm.message().contains("lan")
        })
        .await;
    assert!(world.sim.calls("create_server").is_empty());

    world.sim.release(Collection::Network);
    world.ready("Server", "vm").await;
    world.finish().await;
}

#[tokio::test]
async fn a_ref_to_another_project_or_zone_is_invalid() {
    let world = World::start().await;
    let elsewhere = json!({"projectId": PROJECT.replace('5', "6")});
    world.apply(object("Network", "lan", elsewhere)).await;
    apply(
        &world,
        json!({"networkId": null, "networkRef": {"name": "lan"}}),
    )
    .await;
    let vm = world.stalled("Server", "vm", "InvalidReference").await;
    assert!(vm.message().contains("project"), "{}", vm.message());
    world.remove("Server", "vm").await;

    world.apply(boot_volume(&world, "eu01-2")).await;
    apply(&world, from_boot_volume()).await;
    let vm = world.stalled("Server", "vm", "InvalidReference").await;
    assert!(vm.message().contains("eu01-2"), "{}", vm.message());
    assert!(world.sim.calls("create_server").is_empty());
    world.finish().await;
}

#[tokio::test]
async fn it_goes_from_every_power_state_to_every_other() {
    let (world, _) = running(json!({})).await;
    for state in [
        "Inactive",
        "Deallocated",
        "Active",
        "Deallocated",
        "Inactive",
        "Active",
    ] {
        let vm = change(&world, json!({"powerState": state})).await;
        assert_eq!(vm.reason(), state);
        assert_eq!(
            world.in_cloud("Server", "vm").await["status"],
            state.to_uppercase()
        );
    }
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn several_edits_at_once_are_made_one_action_at_a_time() {
    let (world, id) = running(json!({})).await;
    let edit = json!({
        "name": "renamed", "machineType": "g2i.4", "labels": {"a": "b"}, "powerState": "Inactive",
    });
    assert_eq!(change(&world, edit).await.cloud_id(), id);
    let server = world.in_cloud("Server", "vm").await;
    assert_eq!(server["name"], "renamed");
    assert_eq!(server["machineType"], "g2i.4");
    assert_eq!(server["labels"]["a"], "b");
    assert_eq!(server["status"], "INACTIVE");
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn one_stopped_or_resized_by_hand_is_put_right() {
    let (world, id) = running(json!({})).await;
    world
        .sim
        .perform("resize_server", &[&id], json!({"machineType": "g2i.8"}));
    world.sim.perform("stop_server", &[&id], Value::Null);
    let is_right = |it: &Value| it["status"] == "ACTIVE" && it["machineType"] == "g2i.2";
    world.until_cloud("Server", &id, is_right).await;
    world.ready("Server", "vm").await;
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn it_is_left_alone_while_busy_rescued_paused_or_in_an_unknown_state() {
    let (world, id) = running(json!({})).await;
    for state in ["MIGRATING", "RESCUE", "PAUSED", "LEVITATING"] {
        world
            .sim
            .edit(Collection::Server, &id, json!({"status": state}));
        world
            .wait("Server", "vm", "mirrors the state", |vm| {
                vm["status"]["state"] == state
            })
            .await;
        world
            .edit(
                "Server",
                "vm",
                json!({"machineType": "g2i.4", "labels": {"in": state}}),
            )
            .await;
        let vm = world
            .wait("Server", "vm", "has seen the edit", Value::is_observed)
            .await;
        assert!(
            !vm.is("Ready") && vm.message().contains(state),
            "{}",
            vm.message()
        );
        world.drift_rounds(2).await;
    }
    assert_eq!(world.cloud_writes(), ["create_server"]);

    world
        .sim
        .edit(Collection::Server, &id, json!({"status": "ACTIVE"}));
    assert_eq!(
        world.ready("Server", "vm").await["status"]["machineType"],
        "g2i.4"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_resize_that_changes_nothing_is_reported_and_not_called_ready() {
    let (world, _) = running(json!({})).await;
    world.sim.set_quirk(Quirk::ResizeFailsSilently, true);
    world
        .edit("Server", "vm", json!({"machineType": "g2i.1"}))
        .await;
    let vm = world.reason("Server", "vm", "UpdateFailed").await;
    assert!(
        !vm.is("Ready") && vm.message().contains("g2i.1"),
        "{}",
        vm.message()
    );
    world.finish().await;
}

#[tokio::test]
async fn a_boot_volume_made_from_an_image_goes_with_it() {
    let (world, _) = running(json!({})).await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 1);
    world.remove("Server", "vm").await;
    assert!(world.sim.list(Collection::Volume).is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_boot_volume_made_from_an_image_stays_if_asked_to() {
    let (world, _) = running(json!({"bootVolume": {"deleteOnTermination": false}})).await;
    world.remove("Server", "vm").await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_referenced_boot_volume_outlives_it() {
    let world = World::start().await;
    world.apply(boot_volume(&world, "eu01-1")).await;
    apply(&world, from_boot_volume()).await;
    let vm = world.ready("Server", "vm").await;
    let root = world.reason("Volume", "root", "Attached").await;
    assert_eq!(root["status"]["serverId"], vm.cloud_id());

    world.remove("Server", "vm").await;
    let root = world.reason("Volume", "root", "Available").await;
    assert_eq!(root["status"]["serverId"], Value::Null);
    assert_eq!(world.sim.calls("create_volume").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_that_it_was_made_with_is_not_attached_again() {
    let no_polling = World::setup().launch(|launch| launch.flag("--drift-interval", "1h"));
    let world = no_polling.start().await;
    // So the last read of the disk before the create is still recent when the server runs.
    world.sim.set_timings(Timings::quick().scaled(0.0));
    apply(&world, json!({"volumeRefs": [{"name": "root"}]})).await;
    world.reason("Server", "vm", "WaitingForReference").await;
    world.apply(boot_volume(&world, "eu01-1")).await;
    world.ready("Server", "vm").await;
    assert_eq!(world.cloud_writes(), ["create_volume", "create_server"]);
    world.finish().await;
}

#[tokio::test]
async fn its_volume_and_network_wait_for_it_before_they_are_deleted() {
    let world = World::start().await;
    world.apply(boot_volume(&world, "eu01-1")).await;
    world.apply(object("Network", "lan", json!({}))).await;
    let network = json!({"networkId": null, "networkRef": {"name": "lan"}});
    let spec = merged(merged(world.server_spec(), from_boot_volume()), network);
    world.apply(object("Server", "vm", spec)).await;
    world.ready("Server", "vm").await;

    let used = [("Volume", "root"), ("Network", "lan")];
    for (kind, name) in used {
        world.delete(kind, name).await;
        assert!(world.reason(kind, name, "InUse").await.is("Reconciling"));
    }
    world.stays_quiet(2).await;
    assert!(world.get("Server", "vm").await.is_ready());
    world.remove("Server", "vm").await;
    for (kind, name) in used {
        world.gone(kind, name).await;
    }
    world.assert_no_write_was_refused();
    world.finish().await;
}
