//! Objects of stackit-compute-operator, which ignored some edits of their specs.

use super::*;
use crate::recovery::take_over::left_by_go_operator;

/// Waits until this operator, and not the one before it, has judged the object `old`.
async fn judged(world: &World, kind: &str) -> Value {
    let is_so =
        |it: &Value| it.is("Stalled") || it.is_ready() && it["status"]["holder"].is_string();
    world.wait(kind, "old", "is judged", is_so).await
}

/// Leaves an object whose spec differs from `cloud`, and swaps the operators. It must stall with
/// both `values`, until the edit `mend` writes down what runs.
async fn assert_stalls_until_mended(
    world: World,
    (kind, spec): (&str, Value),
    cloud: Value,
    values: [&str; 2],
    mend: Value,
) {
    left_by_go_operator(&world, kind, "old", spec, &cloud).await;
    world.start_operator().await;
    let object = judged(&world, kind).await;
    assert_only_relabelled(&world, 0);
    assert_eq!(object.reason(), "Conflict");
    assert_says(&object, &values);

    world.edit(kind, "old", mend).await;
    assert_eq!(world.ready(kind, "old").await.cloud_id(), cloud["id"]);
    assert_only_relabelled(&world, 0);
    world.finish().await;
}

async fn before_the_swap() -> World {
    World::setup().without_operator().start().await
}

fn running_server(world: &World, more: Value) -> Value {
    let body = merged(world.server_by_hand("old"), more);
    world.sim.create(Collection::Server, body)
}

#[tokio::test]
async fn a_performance_class_that_never_took_effect_stalls_until_it_is_written_down() {
    let world = before_the_swap().await;
    let disk = json!({"name": "old", "availabilityZone": "eu01-1", "size": 5});
    let cloud = world.sim.create(Collection::Volume, disk.clone());
    let classes = ["storage_premium_perf4", "storage_premium_perf1"];
    let [edit, mend] = classes.map(|class| json!({"performanceClass": class}));
    let left = ("Volume", merged(disk, edit));
    assert_stalls_until_mended(world, left, cloud, classes, mend).await;
}

#[tokio::test]
async fn a_key_pair_that_never_took_effect_stalls_until_it_is_written_down() {
    let world = before_the_swap().await;
    let names = ["second-key", "first-key"];
    for name in names {
        let key = json!({"name": name, "publicKey": PUBLIC_KEY});
        world.sim.create(Collection::KeyPair, key);
    }
    let [edit, mend] = names.map(|name| json!({"keypairName": name}));
    let cloud = running_server(&world, mend.clone());
    let left = ("Server", merged(world.server_spec(), edit));
    assert_stalls_until_mended(world, left, cloud, names, mend).await;
}

#[tokio::test]
async fn a_boot_disk_size_that_never_took_effect_stalls_until_it_is_written_down() {
    let world = before_the_swap().await;
    let [edit, mend] = [640, 170].map(|size| json!({"bootVolume": {"size": size}}));
    let cloud = running_server(&world, mend.clone());
    let left = ("Server", merged(world.server_spec(), edit));
    assert_stalls_until_mended(world, left, cloud, ["640", "170"], mend).await;
}

#[tokio::test]
async fn security_groups_that_never_took_effect_stall_until_they_are_written_down() {
    let world = before_the_swap().await;
    by_hand(&world, Collection::SecurityGroup, json!({"name": "strict"}));
    let cloud = running_server(&world, json!({}));
    let names = ["strict", "default"];
    let [edit, mend] = names.map(|name| json!({"securityGroups": [name]}));
    let left = ("Server", merged(world.server_spec(), edit));
    assert_stalls_until_mended(world, left, cloud, names, mend).await;
}

#[tokio::test]
async fn a_boot_disk_that_was_to_outlive_its_server_still_does() {
    let world = before_the_swap().await;
    let outlives = json!({"bootVolume": {"deleteOnTermination": false}});
    let cloud = running_server(&world, outlives);
    left_by_go_operator(&world, "Server", "old", world.server_spec(), &cloud).await;
    world.start_operator().await;
    assert!(judged(&world, "Server").await.is_ready());
    world.remove("Server", "old").await;
    kept(&world, Collection::Volume, cloud.text("/bootVolume/id"));
    world.finish().await;
}
