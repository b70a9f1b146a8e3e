//! How a machine's boot disk is ordered.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

async fn boot_size(world: &World, machine: &str) -> Value {
    let server = world.in_cloud("Server", machine).await;
    let disk = (world.sim).get(Collection::Volume, server.text("/bootVolume/id"));
    disk.unwrap()["size"].take()
}

#[tokio::test]
async fn its_default_size_follows_the_image_once() {
    let world = World::start().await;
    let large = json!({"name": "Windows", "minDiskSize": 50});
    let id = world.sim.publish_image(large);
    let images = [
        ("by-name", json!({"name": "Windows"})),
        ("by-id", json!({"name": null, "id": id})),
    ];
    for (name, image) in &images {
        world.apply(machine(name, json!({"image": image}))).await;
    }
    for (name, _) in images {
        world.ready(MACHINE, name).await;
        assert_eq!(boot_size(&world, name).await, 50);
    }

    let writes = world.cloud_changes();
    (world.sim).edit(Collection::Image, &id, json!({"minDiskSize": 80}));
    world.start_operator().await;
    for written in [json!({"size": 50}), Value::Null] {
        let edit = json!({"bootVolume": written});
        world.edit(MACHINE, "by-name", edit).await;
        world.ready(MACHINE, "by-name").await;
    }
    assert_eq!(world.cloud_changes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn creates_leave_out_what_stackit_does_anyway() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let sent = |operation| world.sim.calls(operation).remove(0).body;
    assert_eq!(sent("create_volume").get("bootable"), None);
    let boot_volume = sent("create_server")["bootVolume"].take();
    assert_eq!(boot_volume.get("deleteOnTermination"), None);
    assert!(world.sim.calls("update_volume").is_empty());
    world.finish().await;
}
