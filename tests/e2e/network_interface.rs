//! A NetworkInterface alone: its address, its settings, its groups and its public address.

mod take_over;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const NIC: &str = "NetworkInterface";

/// Applies the Network `lan`, and the interface `it` in that.
async fn apply(world: &World, spec: Value) {
    let lan = json!({"ipv4": {"prefix": "10.20.0.0/24"}});
    world.apply(object("Network", "lan", lan)).await;
    let spec = merged(json!({"networkRef": {"name": "lan"}}), spec);
    world.apply(object(NIC, "it", spec)).await;
}

/// The NIC of `it`, once that is Ready.
async fn ready(world: &World) -> Value {
    world.ready(NIC, "it").await;
    world.in_cloud(NIC, "it").await
}

async fn edited(world: &World, spec: Value) -> Value {
    world.edit(NIC, "it", spec).await;
    ready(world).await
}

/// The NIC that `it` has in place of `old`, once that is Ready.
async fn successor(world: &World, old: &Value) -> Value {
    let is_back = |it: &Value| it.is_ready() && it.cloud_id() != old.text("/id");
    world.wait(NIC, "it", "has another NIC", is_back).await;
    ready(world).await
}

#[track_caller]
fn assert_groups(nic: &Value, expected: &[&str]) {
    let groups = nic.items("/securityGroups").iter();
    let mut groups = Vec::from_iter(groups.map(|id| id.as_str().unwrap()));
    let mut expected = expected.to_vec();
    groups.sort();
    expected.sort();
    assert_eq!(groups, expected);
}

fn group_by_hand(world: &World, name: &str) -> String {
    let body = json!({"name": name});
    let group = world.sim.create(Collection::SecurityGroup, body);
    group.text("/id").into()
}

/// Puts a group on the NIC as a load balancer does, and waits until `it` has seen that.
async fn add_balancer(world: &World, nic: &Value) -> String {
    let group = group_by_hand(world, "balancer");
    world.sim.add_group_to_nic(nic.text("/id"), &group);
    let has_seen = |it: &Value| {
        it.items("/status/inherited/securityGroups")
            .contains(&json!(group))
    };
    world.wait(NIC, "it", "records the group", has_seen).await;
    group
}

/// Loses the object `it` with its status, and leaves its NIC.
async fn lose_object(world: &World) {
    let retain = json!({"deletionPolicy": "Retain"});
    world.edit(NIC, "it", retain).await;
    world.remove(NIC, "it").await;
}

#[tokio::test]
async fn one_call_makes_it_as_written_and_its_network_and_group_wait_for_it() {
    let world = World::start().await;
    world.apply(object("SecurityGroup", "web", json!({}))).await;
    let spec = json!({
        "ipv4Address": "10.20.0.10",
        "allowedAddresses": ["10.20.0.100/32", "192.168.0.0/16"],
        "securityGroupRefs": [{"name": "web"}],
    });
    apply(&world, spec).await;
    let nic = ready(&world).await;
    assert_eq!(nic["ipv4"], "10.20.0.10");
    let allowed = json!(["10.20.0.100", "192.168.0.0/16"]);
    assert_eq!(nic["allowedAddresses"], allowed);
    assert_groups(&nic, &[world.get("SecurityGroup", "web").await.cloud_id()]);
    let status = world.get(NIC, "it").await["status"].take();
    assert_eq!(
        [&status["ipv4"], &status["mac"]],
        [&nic["ipv4"], &nic["mac"]]
    );
    world.stays_quiet(2).await;
    let calls = ["create_nic", "update_nic", "get_nic", "list_network_nics"];
    assert_eq!(calls.map(|it| world.sim.calls(it).len()), [1, 0, 0, 0]);

    for (kind, name) in [("Network", "lan"), ("SecurityGroup", "web")] {
        world.delete(kind, name).await;
        let held = world.reason(kind, name, "InUse").await;
        assert!(held.message().contains("NetworkInterface it"));
    }
    world.remove(NIC, "it").await;
    world.until("all is gone", || world.sim.is_empty()).await;
    world.finish().await;
}

#[tokio::test]
async fn groups_follow_the_spec_across_a_rebuild_and_those_of_others_stay() {
    let world = World::start().await;
    let default = world.sim.default_security_group();
    let [web, db] = ["web", "db"].map(|name| group_by_hand(&world, name));
    apply(&world, json!({})).await;
    let nic = ready(&world).await;
    assert_groups(&nic, &[&default]);
    let balancer = add_balancer(&world, &nic).await;

    let nic = edited(&world, json!({"securityGroups": ["web", db]})).await;
    assert_groups(&nic, &[&web, &db, &balancer]);
    assert_eq!(world.sim.calls("update_nic").len(), 1);
    let nic = edited(&world, json!({"securityGroups": ["web"]})).await;
    assert_groups(&nic, &[&web, &balancer]);

    lose_object(&world).await;
    apply(&world, json!({})).await;
    assert_groups(&ready(&world).await, &[&default, &balancer]);
    world.stays_quiet(2).await;
    assert_eq!(world.sim.calls("create_nic").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_setting_that_leaves_the_spec_is_taken_back_even_after_a_rebuild() {
    let world = World::start().await;
    let default = world.sim.default_security_group();
    apply(&world, json!({"allowedAddresses": ["10.20.0.100"]})).await;
    ready(&world).await;
    lose_object(&world).await;
    apply(&world, json!({})).await;
    let nic = ready(&world).await;
    assert_eq!(nic["allowedAddresses"], Value::Null);

    let theirs = json!({"allowedAddresses": ["10.20.0.200"]});
    world.sim.perform("update_nic", &[nic.text("/id")], theirs);
    let nic = edited(&world, json!({"nicSecurity": false})).await;
    assert_eq!(nic["nicSecurity"], false);
    assert_groups(&nic, &[]);
    lose_object(&world).await;
    apply(&world, json!({})).await;
    let nic = ready(&world).await;
    assert_eq!(nic["nicSecurity"], true);
    assert_groups(&nic, &[&default]);
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn a_vanished_nic_comes_back_with_its_addresses_and_what_others_set() {
    let world = World::start().await;
    let network = world.network_by_hand();
    let body = json!({"networkId": network});
    let lower = world.sim.create(Collection::Nic, body.clone());
    world.apply(object(NIC, "it", body)).await;
    let front = json!({"interfaceRef": {"name": "it"}});
    world.apply(object("PublicIp", "front", front)).await;
    let old = ready(&world).await;
    let front = world.reason("PublicIp", "front", "Associated").await;
    let theirs = json!({"allowedAddresses": ["10.9.0.0/16"]});
    world.sim.perform("update_nic", &[old.text("/id")], theirs);
    let balancer = add_balancer(&world, &old).await;

    // Left to itself, STACKIT would now choose the lower address.
    world.sim.remove(Collection::Nic, lower.text("/id"));
    world.sim.remove(Collection::Nic, old.text("/id"));
    let new = successor(&world, &old).await;
    assert_eq!(new["ipv4"], old["ipv4"]);
    assert_eq!(new["allowedAddresses"], json!(["10.9.0.0/16"]));
    assert_groups(&new, &[&world.sim.default_security_group(), &balancer]);
    let follows = |ip: &Value| ip["networkInterface"] == new["id"];
    world
        .until_cloud("PublicIp", front.cloud_id(), follows)
        .await;

    let no_interface = json!({"interfaceRef": null});
    world.edit("PublicIp", "front", no_interface).await;
    world.reason("PublicIp", "front", "Available").await;
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn an_address_that_it_cannot_have_stalls_until_that_is_mended() {
    let world = World::start().await;
    apply(&world, json!({"ipv4Address": "10.30.0.10"})).await;
    let outside = world.stalled(NIC, "it", "CreateFailed").await;
    assert!(outside.message().contains("outside 10.20.0.0/24"));

    let lan = world.get("Network", "lan").await;
    let body = json!({"networkId": lan.cloud_id(), "ipv4": "10.20.0.10"});
    let other = world.sim.create(Collection::Nic, body);
    let taken = json!({"ipv4Address": "10.20.0.10"});
    world.edit(NIC, "it", taken).await;
    let taken = world.stalled(NIC, "it", "Conflict").await;
    assert!(taken.message().contains(other.text("/id")));
    world.stays_quiet(2).await;

    world.sim.remove(Collection::Nic, other.text("/id"));
    assert_eq!(ready(&world).await["ipv4"], "10.20.0.10");
    world.finish().await;
}

#[tokio::test]
async fn an_assigned_address_that_was_lost_is_changed_only_on_request() {
    let world = World::start().await;
    apply(&world, json!({})).await;
    let old = ready(&world).await;
    world.operator.kill();
    world.sim.remove(Collection::Nic, old.text("/id"));
    let body = json!({"networkId": old["networkId"], "ipv4": old["ipv4"]});
    world.sim.create(Collection::Nic, body);
    world.start_operator().await;
    let stalled = world.stalled(NIC, "it", "Conflict").await;
    assert_eq!(stalled["status"]["ipv4"], old["ipv4"]);
    let give_up = "compute.sostackit.dev/give-up";
    let remedy = format!("{give_up}={}", old.text("/id"));
    assert!(stalled.message().contains(&remedy));

    world.annotate(NIC, "it", give_up, old.text("/id")).await;
    let new = successor(&world, &old).await;
    assert_ne!(new["ipv4"], old["ipv4"]);
    assert_eq!(world.get(NIC, "it").await["status"]["ipv4"], new["ipv4"]);
    world.finish().await;
}

#[tokio::test]
async fn it_shows_its_server_and_is_not_pulled_out_of_that() {
    let world = World::start().await;
    let server = world.server_by_hand("theirs");
    let server = world.sim.create(Collection::Server, server);
    apply(&world, json!({})).await;
    let nic = ready(&world).await;
    let ids = [server.text("/id"), nic.text("/id")];
    world.sim.perform("attach_nic", &ids, Value::Null);
    let shows_it = |it: &Value| it["status"]["serverId"] == server["id"];
    world.wait(NIC, "it", "shows the server", shows_it).await;

    world.delete(NIC, "it").await;
    let held = world.reason(NIC, "it", "InUse").await;
    assert!(held.message().contains(server.text("/id")));
    assert!(world.sim.calls("delete_nic").is_empty());
    world.sim.perform("detach_nic", &ids, Value::Null);
    world.gone(NIC, "it").await;
    assert_eq!(world.sim.get(Collection::Nic, nic.text("/id")), None);
    world.finish().await;
}
