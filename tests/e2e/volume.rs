//! What a Volume does beyond the shared lifecycle.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

fn volume(extra: Value) -> Value {
    let spec = json!({"availabilityZone": "eu01-1", "size": 10});
    object("Volume", "disk", merged(spec, extra))
}

#[tokio::test]
async fn it_grows_but_never_shrinks_or_moves() {
    let world = World::start().await;
    world.apply(volume(json!({}))).await;
    world.reason("Volume", "disk", "Available").await;
    world.apply(volume(json!({"size": 25}))).await;
    assert_eq!(world.ready("Volume", "disk").await["status"]["size"], 25);
    assert_eq!(world.cloud_writes(), ["create_volume", "resize_volume"]);

    assert!(
        world
            .refusal(volume(json!({"size": 24})))
            .await
            .contains("size")
    );
    let moved = volume(json!({"size": 25, "availabilityZone": "eu01-2"}));
    assert!(world.refusal(moved).await.contains("availabilityZone"));
    world.finish().await;
}

#[tokio::test]
async fn its_name_description_and_bootable_flag_are_updated_in_place() {
    let world = World::start().await;
    world.apply(volume(json!({"description": "old"}))).await;
    world.ready("Volume", "disk").await;
    assert_eq!(world.in_cloud("Volume", "disk").await["name"], "disk");

    let edit = json!({"name": "renamed", "description": "new", "bootable": true});
    world.edit("Volume", "disk", edit.clone()).await;
    world.ready("Volume", "disk").await;
    let disk = world.in_cloud("Volume", "disk").await;
    assert_eq!(merged(disk.clone(), edit), disk);
    assert_eq!(world.cloud_writes(), ["create_volume", "update_volume"]);
    world.finish().await;
}

#[tokio::test]
async fn it_waits_for_its_image_and_does_not_need_it_afterwards() {
    let world = World::start().await;
    world
        .apply(volume(json!({"imageRef": {"name": "os"}})))
        .await;
    world.reason("Volume", "disk", "WaitingForReference").await;
    world
        .apply(object(
            "Image",
            "os",
            json!({"lookup": {"name": "Debian 12"}}),
        ))
        .await;
    world.ready("Volume", "disk").await;
    let source = json!({"type": "image", "id": world.sim.public_image("Debian 12")});
    assert_eq!(world.in_cloud("Volume", "disk").await["source"], source);

    world.remove("Image", "os").await;
    // So that no pass over the Image is still under way.
    world.start_operator().await;
    world.stays_quiet(2).await;
    assert!(world.get("Volume", "disk").await.is_ready());
    world.finish().await;
}

#[tokio::test]
async fn an_error_state_is_not_ready_and_the_disk_is_not_replaced() {
    let world = World::start().await;
    world.apply(volume(json!({}))).await;
    let disk = world.ready("Volume", "disk").await;
    let failed = json!({"status": "ERROR_RESTORING-BACKUP"});
    world.sim.edit(Collection::Volume, disk.cloud_id(), failed);
    let disk = world.stalled("Volume", "disk", "Error").await;
    assert_eq!(disk["status"]["state"], "ERROR_RESTORING-BACKUP");
    world.stays_quiet(2).await;
    assert_eq!(world.cloud_writes(), ["create_volume"]);
    world.finish().await;
}
