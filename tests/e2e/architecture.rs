//! A machine's `image.architecture`.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

use crate::image_host::ImageHost;

/// What the machine's only disk was made for.
fn architecture(world: &World) -> Value {
    let disks = world.sim.list(Collection::Volume);
    assert_eq!(disks.len(), 1);
    disks[0]["imageConfig"]["architecture"].clone()
}

/// Spells out the default for the x86 machine `web`, and then asks for the other architecture.
async fn goes_from_x86_to_arm(world: World) {
    let (writes, image) = (world.cloud_writes(), world.only("Image").await);
    assert_eq!(architecture(&world), "x86");
    let to = |architecture| json!({"image": {"architecture": architecture}});
    world.edit(MACHINE, "web", to("x86")).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(world.only("Image").await, image);
    assert_eq!(world.cloud_writes(), writes);

    let refusal = world.refused_edit(MACHINE, "web", to("arm64")).await;
    assert!(refusal.contains("image.architecture"), "{refusal}");
    let replace = merged(to("arm64"), json!({"updatePolicy": "Replace"}));
    world.edit(MACHINE, "web", replace).await;
    world.ready(MACHINE, "web").await;
    let has_one_disk = || world.sim.list(Collection::Volume).len() == 1;
    world.until("the old disk is gone", has_one_disk).await;
    assert_eq!(architecture(&world), "arm64");

    let back = merged(to("x86"), json!({"updatePolicy": "InPlace"}));
    let refusal = world.refused_edit(MACHINE, "web", back).await;
    assert!(refusal.contains("image.architecture"), "{refusal}");
    world.finish().await;
}

#[tokio::test]
async fn a_name_is_looked_up_for_it_and_the_default_is_no_change() {
    let world = World::start().await;
    let spec = json!({"image": {"name": "Ubuntu 24.04"}});
    world.ready_machine("web", spec).await;
    goes_from_x86_to_arm(world).await;
}

#[tokio::test]
async fn a_file_is_registered_with_it_and_the_default_is_no_change() {
    let host = ImageHost::start().await;
    let world = host.world().await;
    let spec = json!({"image": {"url": host.url(), "diskFormat": "qcow2"}});
    world.ready_machine("web", spec).await;
    goes_from_x86_to_arm(world).await;
}

#[tokio::test]
async fn moving_it_from_an_override_into_the_field_or_naming_the_id_replaces_nothing() {
    let world = World::start().await;
    let patch = json!([{"op": "add", "path": "/spec/lookup/architecture", "value": "arm64"}]);
    let spec = json!({"updatePolicy": "Replace", "overrides": [{"kind": "Image", "patch": patch}]});
    world.ready_machine("web", spec).await;
    let (writes, image) = (world.cloud_changes(), world.only("Image").await);
    for edit in [
        json!({"overrides": null, "image": {"architecture": "arm64"}}),
        json!({"updatePolicy": null, "image": {"name": null, "architecture": null, "id": image.cloud_id()}}),
        json!({"image": {"name": "Ubuntu 24.04", "architecture": "arm64", "id": null}}),
    ] {
        world.edit(MACHINE, "web", edit).await;
        world.ready(MACHINE, "web").await;
    }
    assert_eq!(architecture(&world), "arm64");
    assert_eq!(world.cloud_changes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn a_name_that_exists_only_for_the_other_says_so() {
    let world = World::start().await;
    let image = json!({"name": "Debian 12", "architecture": "arm64"});
    world.apply(machine("web", json!({"image": image}))).await;
    let web = world.stalled(MACHINE, "web", "NotFound").await;
    assert!(web.message().contains("only for x86"), "{}", web.message());

    let mend = json!({"image": {"architecture": null}});
    world.edit(MACHINE, "web", mend).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}
