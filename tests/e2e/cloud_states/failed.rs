//! Resources that fail, and when the operator gives up on one.

use super::*;

async fn until_calls(world: &World, operation: &str, count: usize) {
    let is_so = || world.sim.calls(operation).len() >= count;
    world.until(&format!("{count} of {operation}"), is_so).await;
}

#[tokio::test]
async fn a_boot_disk_and_a_server_that_never_worked_are_made_again() {
    let world = World::start().await;
    world.sim.set_quirk(Quirk::VolumeFails, true);
    world.sim.set_quirk(Quirk::PortFails, true);
    world.apply(machine("web", json!({}))).await;
    until_calls(&world, "delete_volume", 1).await;
    world.sim.set_quirk(Quirk::VolumeFails, false);
    until_calls(&world, "delete_server", 1).await;
    world.sim.set_quirk(Quirk::PortFails, false);
    world.ready(MACHINE, "web").await;
    for collection in [Collection::Volume, Collection::Server] {
        assert_eq!(world.sim.list(collection).len(), 1);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_new_disk_of_a_running_server_is_made_again_and_is_lost_once_it_has_worked() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    world.sim.set_quirk(Quirk::VolumeFails, true);
    world.edit(MACHINE, "web", with_data(1)).await;
    in_state(&world, "Volume", "web.data", "ERROR").await;
    world.sim.set_quirk(Quirk::VolumeFails, false);
    world.ready(MACHINE, "web").await;

    let data = world.get("Volume", "web.data").await;
    world.sim.remove(Collection::Volume, data.cloud_id());
    world.stalled("Volume", "web.data", "Lost").await;
    world.finish().await;
}

#[tokio::test]
async fn a_network_that_never_worked_is_made_again() {
    let world = World::start().await;
    world.sim.hold(Collection::Network);
    world.apply(object("Network", "lan", json!({}))).await;
    let first = in_state(&world, "Network", "lan", "CREATING").await;
    let failed = json!({"status": "FAILED"});
    (world.sim).edit(Collection::Network, first.cloud_id(), failed);
    world.sim.release(Collection::Network);
    world.ready("Network", "lan").await;
    assert_eq!(world.sim.list(Collection::Network).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn the_tries_are_counted_across_restarts_and_only_giving_up_brings_another() {
    let often = World::setup().launch(|it| it.flag("--drift-interval", "200ms"));
    let world = often.start().await;
    world.sim.set_quirk(Quirk::VolumeFails, true);
    world.apply(disk(1)).await;
    let has_failed_twice = |it: &Value| it["status"]["failure"]["count"] == 2;
    (world.wait("Volume", "disk", "fails twice", has_failed_twice)).await;
    world.start_operator().await;
    let last = world.stalled("Volume", "disk", "Error").await;
    let remedy = format!("{GIVE_UP}={}", last.cloud_id());
    assert!(last.message().contains(&remedy), "{}", last.message());

    world.sim.set_quirk(Quirk::VolumeFails, false);
    world.start_operator().await;
    retry(&world, "Volume", "disk").await;
    world.stays_quiet(5).await;
    assert_eq!(world.sim.calls("create_volume").len(), 4);

    (world.annotate("Volume", "disk", GIVE_UP, last.cloud_id())).await;
    let disk = world.ready("Volume", "disk").await;
    assert_eq!(disk["metadata"]["annotations"][GIVE_UP], Value::Null);
    assert_eq!(world.sim.list(Collection::Volume).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_failed_disk_that_may_have_been_used_is_never_deleted() {
    let world = World::start().await;
    world.apply(disk(1)).await;
    let used = world.ready("Volume", "disk").await;
    let fail = |it: &Value| {
        (world.sim).edit(
            Collection::Volume,
            it.cloud_id(),
            json!({"status": "ERROR"}),
        )
    };
    fail(&used);
    world.stalled("Volume", "disk", "Error").await;
    (world.annotate("Volume", "disk", GIVE_UP, used.cloud_id())).await;
    world.drift_rounds(5).await;

    // Anything can happen to a disk while no operator looks.
    world.sim.hold(Collection::Volume);
    world.apply(volume("unseen", json!({"size": 1}))).await;
    let unseen = in_state(&world, "Volume", "unseen", "CREATING").await;
    world.operator.kill();
    fail(&unseen);
    world.start_operator().await;
    world.stalled("Volume", "unseen", "Error").await;
    world.stays_quiet(3).await;
    assert_eq!(world.cloud_writes(), ["create_volume"; 2]);
    world.finish().await;
}

#[tokio::test]
async fn a_machine_passes_down_nothing_that_gives_up_on_its_server() {
    let rarely = World::setup().launch(|it| it.flag("--drift-interval", "1h"));
    let world = rarely.start().await;
    world.sim.set_quirk(Quirk::NoValidHost, true);
    world.apply(machine("web", json!({}))).await;
    let failed = world.stalled("Server", "web", "NoCapacity").await;
    world.sim.set_quirk(Quirk::NoValidHost, false);

    (world.annotate(MACHINE, "web", GIVE_UP, failed.cloud_id())).await;
    world.annotate(MACHINE, "web", RETRY, "now").await;
    let has_acted = |it: &Value| it["status"]["lastRetry"] == "now";
    let server = world.wait("Server", "web", "has tried", has_acted).await;
    assert_eq!(world.sim.calls("delete_server").len(), 0);
    assert_eq!(server["metadata"]["annotations"][GIVE_UP], Value::Null);

    (world.annotate("Server", "web", GIVE_UP, failed.cloud_id())).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn what_another_account_cannot_find_counts_as_gone_only_once_it_is_given_up() {
    let world = World::start().await;
    let second = world.sim.new_account();
    world.apply(key_secret("second", &second.key_json)).await;
    let spec = json!({"publicKey": PUBLIC_KEY});
    world.apply(object("KeyPair", "key", spec)).await;
    let key = world.ready("KeyPair", "key").await;
    let other_account = json!({"credentialsRef": {"name": "second"}});
    world.edit("KeyPair", "key", other_account).await;
    world.stalled("KeyPair", "key", "NotFound").await;

    retry(&world, "KeyPair", "key").await;
    assert_eq!(world.get("KeyPair", "key").await.reason(), "NotFound");
    assert_eq!(world.cloud_writes(), ["create_key_pair"]);
    (world.annotate("KeyPair", "key", GIVE_UP, key.cloud_id())).await;
    let key = world.ready("KeyPair", "key").await;
    // The new key pair has the same name, and must not be given up in turn.
    assert_eq!(key["metadata"]["annotations"][GIVE_UP], Value::Null);
    world.finish().await;
}

#[tokio::test]
async fn a_withdrawn_image_stays_pinned_until_it_is_given_up() {
    let world = World::start().await;
    let lookup = json!({"lookup": {"name": "Debian 12"}});
    world.apply(object("Image", "os", lookup)).await;
    let old = world.ready("Image", "os").await;
    let new = world.sim.publish_patch("Debian 12");
    world.sim.withdraw_image(old.cloud_id());

    retry(&world, "Image", "os").await;
    assert_eq!(world.get("Image", "os").await.cloud_id(), old.cloud_id());
    world.annotate("Image", "os", GIVE_UP, old.cloud_id()).await;
    let has_moved = |it: &Value| it.cloud_id() == new;
    world.wait("Image", "os", "is pinned anew", has_moved).await;
    world.finish().await;
}
