//! A machine's private addresses, and the interfaces that hold them.

mod deallocated;
mod further;
mod left_behind;
mod renamed;
mod upgrade;

use super::*;

const NIC: &str = "NetworkInterface";
const FIXED: &str = "10.7.0.10";

/// A machine in a network of its own, whose prefix holds [`FIXED`].
fn in_prefix(more: Value) -> Value {
    let network = json!({"network": {"ipv4": {"prefix": "10.7.0.0/24"}}});
    merged(network, more)
}

fn at(address: Option<&str>) -> Value {
    json!({"network": {"ipv4Address": address}})
}

fn replace(spec: Value) -> Value {
    merged(spec, json!({"updatePolicy": "Replace"}))
}

fn undo() -> Value {
    json!({"network": {"ipv4Address": null}, "updatePolicy": null})
}

/// Edits the machine, and gives its server once it is Ready.
async fn edited(world: &World, spec: Value) -> Value {
    world.edit(MACHINE, "web", spec).await;
    world.ready(MACHINE, "web").await;
    world.in_cloud(MACHINE, "web").await
}

/// Waits until the machine is Ready on another server than `old`.
async fn successor(world: &World, old: &Value) -> Value {
    let is_new = |it: &Value| it.is_ready() && it.cloud_id() != old["id"];
    world.wait(MACHINE, "web", "has a new server", is_new).await;
    world.in_cloud(MACHINE, "web").await
}

/// Puts a group on the server's first interface, as a load balancer does.
async fn join_load_balancer(world: &World, server: &Value) -> Value {
    let body = json!({"name": "load-balancer"});
    let group = world.sim.create(Collection::SecurityGroup, body)["id"].clone();
    let nic = server.text("/nics/0/nicId");
    (world.sim).add_group_to_nic(nic, group.as_str().unwrap());
    world.drift_rounds(2).await;
    group
}

#[track_caller]
fn assert_same_place(new: &Value, old: &Value, group: &Value) {
    let (new, old) = (&new["nics"][0], &old["nics"][0]);
    assert_eq!(new["ipv4"], old["ipv4"]);
    assert_eq!(new["publicIp"], old["publicIp"]);
    let groups = new.items("/securityGroups");
    let mut before = old.items("/securityGroups").iter().chain([group]);
    assert!(before.all(|it| groups.contains(it)), "{groups:?}");
}

async fn diff_of(world: &World, spec: Value) -> String {
    let output = diff(world, &machine("web", spec), &[]).output().await;
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[tokio::test]
async fn the_address_and_the_groups_of_others_outlast_a_replacement_and_a_vanished_server() {
    let world = World::start().await;
    let spec = replace(json!({"publicIp": true, "firewall": []}));
    world.ready_machine("web", spec.clone()).await;
    let first = world.in_cloud(MACHINE, "web").await;
    let group = join_load_balancer(&world, &first).await;

    let edit = json!({"userData": "#cloud-config\n"});
    let said = diff_of(&world, merged(spec, edit.clone())).await;
    assert!(
        said.contains("replace") && !said.contains("address"),
        "{said}"
    );
    world.edit(MACHINE, "web", edit).await;
    let second = successor(&world, &first).await;
    assert_same_place(&second, &first, &group);

    world.sim.remove(Collection::Server, second.text("/id"));
    assert_same_place(&successor(&world, &second).await, &first, &group);
    assert_eq!(world.sim.calls("create_nic").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn writing_the_address_down_and_dropping_it_change_nothing_even_in_a_rebuilt_cluster() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let server = world.in_cloud(MACHINE, "web").await;
    let before = world.cloud_changes();
    for address in [Some(server.text("/nics/0/ipv4")), None] {
        assert_eq!(edited(&world, at(address)).await["nics"], server["nics"]);
        rebuild_from_git(&world).await;
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), server["id"]);
    }
    assert_eq!(world.cloud_changes(), before);
    world.finish().await;
}

#[tokio::test]
async fn another_address_takes_a_new_server_and_the_old_interface_goes_last() {
    let world = World::start().await;
    world.ready_machine("web", in_prefix(json!({}))).await;
    let old = world.in_cloud(MACHINE, "web").await;
    let refusal = world.refused_edit(MACHINE, "web", at(Some(FIXED))).await;
    assert!(
        refusal.contains("network.ipv4Address can only"),
        "{refusal}"
    );

    let edit = replace(at(Some(FIXED)));
    let said = diff_of(&world, in_prefix(edit.clone())).await;
    let address = old.text("/nics/0/ipv4");
    for what in ["changes", "is given up"] {
        let note = format!("the address {address} {what}");
        assert!(said.contains(&note), "{said}");
    }
    let before = world.cloud_changes().len();
    assert_eq!(edited(&world, edit).await["nics"][0]["ipv4"], FIXED);
    let expected = ["create_nic", "delete_server", "create_server", "delete_nic"];
    assert_eq!(world.cloud_changes()[before..], expected);

    // The name that the spec then gives is that of the interface which has just gone.
    assert_eq!(edited(&world, at(None)).await["nics"][0]["ipv4"], FIXED);
    assert_eq!(world.cloud_changes()[before..], expected);
    world.finish().await;
}

#[tokio::test]
async fn an_address_that_cannot_be_had_stalls_and_going_back_leaves_all_as_it_was() {
    let world = World::start().await;
    world.ready_machine("web", in_prefix(json!({}))).await;
    let server = world.in_cloud(MACHINE, "web").await;
    let body = json!({"networkId": server["nics"][0]["networkId"], "ipv4": FIXED});
    world.sim.create(Collection::Nic, body);
    let before = world.cloud_changes();
    for (address, reason, why) in [
        (FIXED, "Conflict", "is taken"),
        ("10.8.0.10", "CreateFailed", "outside 10.7.0.0/24"),
    ] {
        world.edit(MACHINE, "web", replace(at(Some(address)))).await;
        let stalled = world.stalled(MACHINE, "web", reason).await;
        assert!(stalled.message().contains(why), "{stalled}");
        assert_eq!(edited(&world, undo()).await["nics"], server["nics"]);
        world.only(NIC).await;
    }
    assert_eq!(world.cloud_changes(), before);
    world.finish().await;
}

#[tokio::test]
async fn going_back_from_a_replacement_that_failed_brings_the_address_back() {
    let world = World::start().await;
    world.ready_machine("web", in_prefix(json!({}))).await;
    let old = world.in_cloud(MACHINE, "web").await;
    let create = (world.sim).inject(Fault::on("create_server", Effect::ParkBefore));
    world.edit(MACHINE, "web", replace(at(Some(FIXED)))).await;
    world
        .until("the next is ordered", || create.hits() > 0)
        .await;
    world.edit(MACHINE, "web", undo()).await;
    let is_undone = |it: &Value| it["spec"]["updatePolicy"] == "InPlace";
    world.wait("Server", "web", "is undone", is_undone).await;
    create.release();
    let new = successor(&world, &old).await;
    assert_eq!(new["nics"][0]["ipv4"], old["nics"][0]["ipv4"]);
    assert_eq!(world.sim.list(Collection::Nic).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn an_imported_server_keeps_its_interface_until_the_spec_asks_for_another_address() {
    let world = World::start().await;
    let body = json!({"name": "lan", "ipv4": {"prefix": "10.7.0.0/24"}});
    let network = world.sim.create(Collection::Network, body);
    let networking = json!({"networking": {"networkId": network["id"]}});
    let body = merged(world.server_by_hand("terraform"), networking);
    let old = world.sim.create(Collection::Server, body);
    let spec = json!({"importId": old["id"], "machineType": "g2i.2"});
    let other = object(MACHINE, "web", merged(spec, at(Some(FIXED))));
    world.apply(other).await;
    let stalled = world.stalled(MACHINE, "web", "Conflict").await;
    assert!(stalled.message().contains("ipv4Address"), "{stalled}");
    assert_eq!(world.cloud_writes(), [""; 0]);

    let same = edited(&world, at(Some(old.text("/nics/0/ipv4")))).await;
    assert_eq!(same["nics"], old["nics"]);
    assert_eq!(world.cloud_changes(), [""; 0]);
    let new = edited(&world, replace(at(Some(FIXED)))).await;
    assert_eq!(new["nics"][0]["ipv4"], FIXED);
    assert_eq!(new["nics"][0]["networkId"], network["id"]);
    assert_eq!(world.sim.list(Collection::Nic).len(), 1);
    world.finish().await;
}
