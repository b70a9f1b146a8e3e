//! What an Image does beyond the shared lifecycle.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

async fn uploaded(extra: Value) -> World {
    let world = World::start().await;
    let spec = merged(json!({"diskFormat": "qcow2"}), extra);
    world.apply(object("Image", "os", spec)).await;
    world.upload_image("os").await;
    world.ready("Image", "os").await;
    world
}

#[tokio::test]
async fn its_upload_url_is_shown_across_a_restart_and_only_until_the_upload() {
    let world = World::start().await;
    world
        .apply(object("Image", "os", json!({"diskFormat": "raw"})))
        .await;
    let waiting = world.reason("Image", "os", "AwaitingUpload").await;
    assert!(
        waiting
            .text("/status/uploadUrl")
            .starts_with(&world.sim.url())
    );
    world.start_operator().await;
    world.stays_quiet(2).await;
    assert_eq!(world.get("Image", "os").await["status"], waiting["status"]);

    world.upload_image("os").await;
    let ready = world.reason("Image", "os", "Available").await;
    assert_eq!(ready["status"]["uploadUrl"], Value::Null);
    assert_eq!(
        ready["status"]["size"],
        world.in_cloud("Image", "os").await["size"]
    );
    world.finish().await;
}

#[tokio::test]
async fn its_metadata_and_config_are_updated_in_place() {
    let world =
        uploaded(json!({"minRam": 512, "config": {"uefi": false, "diskBus": "scsi"}})).await;
    assert_eq!(world.in_cloud("Image", "os").await["config"]["uefi"], false);
    let config = json!({"uefi": true, "diskBus": "virtio", "operatingSystemDistro": "debian"});
    let edit = json!({"name": "renamed", "minDiskSize": 8, "minRam": 1024, "config": config});
    world.edit("Image", "os", edit.clone()).await;
    world.ready("Image", "os").await;
    let image = world.in_cloud("Image", "os").await;
    assert_eq!(merged(image.clone(), edit), image);
    world.stays_quiet(2).await;
    assert_eq!(world.sim.calls("update_image").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_protected_image_is_deleted_only_once_the_remedy_is_followed() {
    let world = uploaded(json!({"protected": true})).await;
    world.delete("Image", "os").await;
    let image = world.stalled("Image", "os", "DeleteFailed").await;
    assert!(
        image.message().contains("spec.protected"),
        "{}",
        image.message()
    );

    world.edit("Image", "os", json!({"protected": false})).await;
    world.gone("Image", "os").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_lookup_is_resolved_once_and_then_pinned() {
    let world = World::start().await;
    let lookup = json!({"lookup": {"distro": "ubuntu", "version": "24.04"}});
    world.apply(object("Image", "old", lookup.clone())).await;
    let first = world.sim.public_image("Ubuntu 24.04");
    assert_eq!(world.ready("Image", "old").await.cloud_id(), first);

    let patched = world.sim.publish_patch("Ubuntu 24.04");
    world.start_operator().await;
    world.apply(object("Image", "new", lookup)).await;
    assert_eq!(world.ready("Image", "new").await.cloud_id(), patched);
    assert_eq!(world.ready("Image", "old").await.cloud_id(), first);

    world.remove("Image", "old").await;
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_lookup_finds_a_shared_image_but_prefers_any_other_that_is_current() {
    let world = World::start().await;
    let share = |name: &str| {
        let fields =
            json!({"name": name, "scope": "projects", "createdAt": "2024-01-01T00:00:00Z"});
        world.sim.publish_image(fields)
    };
    let golden = share("Golden");
    // This leaves a superseded public build, and no current one.
    let patched = world.sim.publish_patch("Debian 12");
    world.sim.withdraw_image(&patched);
    let shared_debian = share("Debian 12");
    let ubuntu = world.sim.public_image("Ubuntu 22.04");
    share("Ubuntu 22.04");

    for (object_name, name, expected) in [
        ("golden", "Golden", golden),
        ("debian", "Debian 12", shared_debian),
        ("ubuntu", "Ubuntu 22.04", ubuntu),
    ] {
        let lookup = json!({"lookup": {"name": name}});
        world.apply(object("Image", object_name, lookup)).await;
        assert_eq!(world.ready("Image", object_name).await.cloud_id(), expected);
    }
    world.finish().await;
}
