//! Taking over the NIC that a server has already.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

use super::{NIC, assert_groups, group_by_hand, ready, successor};

/// The interface `it`, as the first of the Server `web`.
fn first_of_web(world: &World, extra: Value) -> Value {
    let network = world.network_by_hand();
    let spec = json!({"networkId": network, "importFromServerRef": {"name": "web"}});
    object(NIC, "it", merged(spec, extra))
}

async fn apply_server(world: &World, extra: Value) {
    let spec = merged(world.server_spec(), extra);
    world.apply(object("Server", "web", spec)).await;
}

/// Waits until `it` has the only NIC, and asserts that nothing but labels changed after `before`.
async fn assert_taken_over(world: &World, before: usize) {
    let nic = ready(world).await;
    assert_eq!(world.sim.list(Collection::Nic).len(), 1);
    assert_eq!(nic["device"], world.sim.list(Collection::Server)[0]["id"]);
    assert_eq!(nic["labels"]["sostackit.dev.name"], "it");
    world.stays_quiet(2).await;
    assert_eq!(world.cloud_changes()[before..], [""; 0]);
}

#[tokio::test]
async fn a_running_servers_nic_gets_only_labels_and_outlives_it_in_all_but_its_id() {
    let world = World::start().await;
    let group = group_by_hand(&world, "theirs");
    let body = json!({"securityGroups": [group]});
    let body = merged(world.server_by_hand("old"), body);
    let server = world.sim.create(Collection::Server, body);
    let spec = json!({"importFromServer": server["id"]});
    world.apply(object(NIC, "it", spec)).await;
    assert_taken_over(&world, 0).await;

    let old = ready(&world).await;
    world.sim.remove(Collection::Server, server.text("/id"));
    let new = successor(&world, &old).await;
    assert_eq!(new["ipv4"], old["ipv4"]);
    assert_groups(&new, &[&group]);
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_is_not_there_gets_no_nic_made_in_its_name() {
    let world = World::start().await;
    for (name, spec) in [
        ("placed", json!({"networkId": world.network_by_hand()})),
        ("unplaced", json!({"importFromServerRef": {"name": "web"}})),
    ] {
        let spec = merged(spec, json!({"importFromServer": PROJECT}));
        world.apply(object(NIC, name, spec)).await;
        let stalled = world.condition(NIC, name, "Stalled").await;
        assert_eq!(stalled.reason(), "NotFound");
        assert!(stalled.message().contains("spec.importFromServer"));
    }
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_deallocated_server_is_found_by_its_labels_and_stays_off() {
    let world = World::start().await;
    let spec = json!({"powerState": "Deallocated", "deletionPolicy": "Retain"});
    apply_server(&world, spec).await;
    world.ready("Server", "web").await;
    world.remove("Server", "web").await;
    let before = world.cloud_changes().len();
    world.apply(first_of_web(&world, json!({}))).await;
    assert_taken_over(&world, before).await;
    world.finish().await;
}

#[tokio::test]
async fn a_server_whose_create_is_open_or_under_way_is_waited_for() {
    let world = World::start().await;
    world.sim.hold(Collection::Server);
    let create = Fault::on("create_server", Effect::ParkBefore);
    let create = world.sim.inject(create);
    apply_server(&world, json!({})).await;
    world.until("it is sent", || create.hits() == 1).await;
    world.apply(first_of_web(&world, json!({}))).await;
    let waits = world.reason(NIC, "it", "WaitingForReference").await;
    assert!(waits.message().contains("Server web"));

    create.release();
    let waits = |it: &Value| it.message().contains("to have a NIC");
    world.wait(NIC, "it", "waits for the NIC", waits).await;
    world.sim.release(Collection::Server);
    world.ready("Server", "web").await;
    assert_taken_over(&world, 1).await;
    world.finish().await;
}

#[tokio::test]
async fn the_nic_of_a_server_that_its_server_object_cannot_import_is_left_alone() {
    let world = World::start().await;
    let server = world
        .sim
        .create(Collection::Server, world.server_by_hand("old"));
    apply_server(
        &world,
        json!({"importId": server["id"], "machineType": "g2i.4"}),
    )
    .await;
    world.stalled("Server", "web", "Conflict").await;
    world.apply(first_of_web(&world, json!({}))).await;
    let has_looked = |it: &Value| it.is_observed();
    let nic = world.wait(NIC, "it", "has looked", has_looked).await;
    assert_eq!((nic.reason(), nic.cloud_id()), ("WaitingForReference", ""));
    assert_eq!(world.cloud_writes(), [""; 0]);

    world
        .edit("Server", "web", json!({"machineType": "g2i.2"}))
        .await;
    world.ready("Server", "web").await;
    assert_taken_over(&world, 0).await;
    world.finish().await;
}

#[tokio::test]
async fn a_nic_that_does_not_fit_or_is_anothers_is_left_to_its_server() {
    let world = World::start().await;
    apply_server(&world, json!({})).await;
    let server = world.ready("Server", "web").await;
    let (start, _) = server.text("/status/nics/0/ipv4").rsplit_once('.').unwrap();
    let other_address = json!({"ipv4Address": format!("{start}.14")});
    world.apply(first_of_web(&world, other_address)).await;
    assert_eq!(ready(&world).await["device"], Value::Null);

    let unplaced = first_of_web(&world, json!({}));
    for (name, on) in [("first", json!(server.cloud_id())), ("second", Value::Null)] {
        let name_it = json!({"metadata": {"name": name}});
        world.apply(merged(unplaced.clone(), name_it)).await;
        assert_eq!(world.ready(NIC, name).await["status"]["serverId"], on);
    }
    world.finish().await;
}
