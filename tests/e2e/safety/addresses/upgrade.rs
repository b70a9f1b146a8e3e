//! A machine whose server was made without a NetworkInterface, as earlier releases made it.

use stackit_machine::api::keys;
use stackit_machine::machine::render::{self, Observed};
use stackit_machine_dev::sim::Quirk;

use super::*;

fn spec(more: Value) -> Value {
    merged(
        replace(in_prefix(json!({"publicIp": true, "firewall": []}))),
        more,
    )
}

/// Applies the children that such a release rendered, for the machine to adopt.
async fn as_released(spec: &Value) -> World {
    let world = World::start().await;
    world.sim.set_quirk(Quirk::DeallocatedHidesNics, true);
    apply_children(&world, spec).await;
    world
}

async fn apply_children(world: &World, spec: &Value) {
    let web = serde_json::from_value(machine("web", spec.clone())).unwrap();
    for child in render::preview(&web, None, &Observed::default(), &[]).unwrap() {
        let own_groups = json!({"interfaceRefs": null, "securityGroupRefs": [{"name": "web"}]});
        let body = match child.id.kind.kind.as_str() {
            NIC => continue,
            "Server" => merged(child.body, json!({"spec": own_groups})),
            _ => child.body,
        };
        let applied = world.objects.apply_as(keys::FIELD_MANAGER, body).await;
        applied.unwrap();
    }
}

async fn at_rest(world: &World) -> Value {
    for kind in ["Server", "PublicIp"] {
        world.ready(kind, "web").await;
    }
    world.in_cloud("Server", "web").await
}

/// Waits until the machine is Ready on the one interface that there is, with nothing changed.
async fn assert_taken_over(world: &World, changes: &[&str]) {
    world.ready(MACHINE, "web").await;
    let nics = world.sim.list(Collection::Nic);
    let ids = Vec::from_iter(nics.iter().map(|it| it.text("/id")));
    assert_eq!(ids, [world.only(NIC).await.cloud_id()]);
    world.stays_quiet(2).await;
    assert_eq!(world.cloud_changes(), changes);
}

#[tokio::test]
async fn a_running_server_is_untouched_and_its_successor_has_its_address_and_groups() {
    let spec = spec(json!({}));
    let world = as_released(&spec).await;
    let old = at_rest(&world).await;
    let group = join_load_balancer(&world, &old).await;
    let changes = world.cloud_changes();
    world.apply(machine("web", spec)).await;
    assert_taken_over(&world, &changes).await;

    let new = edited(&world, json!({"userData": "#cloud-config\n"})).await;
    assert_same_place(&new, &old, &group);
    assert_eq!(world.sim.calls("create_server").len(), 2);
    world
        .sim
        .remove(Collection::SecurityGroup, group.as_str().unwrap());
    world.remove(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_rebuilt_cluster_finds_the_interface_of_a_running_and_of_a_deallocated_server() {
    for power in ["Active", "Deallocated"] {
        let spec = spec(json!({"powerState": power, "publicIp": false}));
        let world = as_released(&spec).await;
        world.ready("Server", "web").await;
        world.stays_quiet(1).await;
        let changes = world.cloud_changes();
        lose_objects(&world).await;
        world.apply(machine("web", spec)).await;
        world.start_operator().await;
        assert_taken_over(&world, &changes).await;
        world.finish().await;
    }
}

#[tokio::test]
async fn a_server_whose_create_is_unanswered_gets_no_second_interface() {
    let (world, spec) = (World::start().await, spec(json!({"publicIp": false})));
    let create = (world.sim).inject(Fault::on("create_server", Effect::ParkAfter));
    world.sim.hold(Collection::Server);
    apply_children(&world, &spec).await;
    world
        .until("the server is ordered", || create.hits() > 0)
        .await;
    world.operator.kill();
    create.release();
    world.apply(machine("web", spec)).await;
    world.start_operator().await;
    let has_object = || world.live().iter().any(|it| it.kind() == NIC);
    world.until("the interface has an object", has_object).await;
    world.drift_rounds(3).await;
    let changes = world.cloud_changes();
    world.sim.release(Collection::Server);
    assert_taken_over(&world, &changes).await;
    world.finish().await;
}

#[tokio::test]
async fn edits_that_a_pause_held_back_are_judged_against_the_server_as_it_is() {
    let world = as_released(&spec(json!({}))).await;
    let old = at_rest(&world).await;
    let changes = world.cloud_changes();
    let held = json!({"paused": true, "firewall": null, "updatePolicy": null});
    world
        .apply(machine("web", merged(spec(at(Some(FIXED))), held)))
        .await;
    world.condition(MACHINE, "web", "Paused").await;
    world.edit(MACHINE, "web", json!({"paused": null})).await;
    world.stalled(MACHINE, "web", "ReplacementRequired").await;
    assert_eq!(world.cloud_changes(), changes);

    let same = edited(&world, at(None)).await;
    assert_eq!(same["nics"][0]["nicId"], old["nics"][0]["nicId"]);
    let default = json!([world.sim.default_security_group()]);
    let nic = world.sim.get(Collection::Nic, same.text("/nics/0/nicId"));
    assert_eq!(nic.unwrap()["securityGroups"], default);
    assert!(world.list("SecurityGroup").await.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_nic_that_was_attached_by_hand_and_is_listed_first_costs_no_server() {
    for (is_rebuilt, names_address, is_beside_it) in [
        (false, false, false),
        (true, false, false),
        (false, true, false),
        (false, true, true),
    ] {
        let spec = spec(json!({"publicIp": false}));
        let world = as_released(&spec).await;
        world.ready("Server", "web").await;
        let old = world.in_cloud("Server", "web").await;
        let first = &old["nics"][0];
        let body = match is_beside_it {
            true => {
                json!({"networkId": first["networkId"], "securityGroups": first["securityGroups"]})
            }
            false => json!({"networkId": world.network_by_hand()}),
        };
        let second = world.sim.create(Collection::Nic, body);
        let ids = [old.text("/id"), second.text("/id")];
        world.sim.perform("attach_nic", &ids, Value::Null);
        world.sim.set_quirk(Quirk::NewestNicFirst, true);
        let shows_it = |it: &Value| it["status"]["nics"][0]["nicId"] == second["id"];
        world.wait("Server", "web", "shows it", shows_it).await;
        let changes = world.cloud_changes();
        if is_rebuilt {
            lose_objects(&world).await;
            world.start_operator().await;
        }
        let address = names_address.then(|| old.text("/nics/0/ipv4"));
        let spec = merged(merged(spec, at(address)), json!({"updatePolicy": null}));
        world.ready_machine("web", spec).await;
        assert_eq!(world.only(NIC).await.cloud_id(), old["nics"][0]["nicId"]);
        world.stays_quiet(2).await;
        assert_eq!(world.cloud_changes(), changes);
        world.finish().await;
    }
}

async fn assert_firewall_is_off(world: &World) {
    world.ready(MACHINE, "web").await;
    let default = json!([world.sim.default_security_group()]);
    assert_eq!(
        world.sim.list(Collection::Nic)[0]["securityGroups"],
        default
    );
}

#[tokio::test]
async fn a_dropped_firewall_comes_off_when_only_the_status_has_it_on_record() {
    let spec = spec(json!({"powerState": "Deallocated", "publicIp": false}));
    let world = as_released(&spec).await;
    let server = world.ready("Server", "web").await;
    let no_record = json!({"labels": {"sostackit.dev.managed.0": null}});
    (world.sim).edit(Collection::Server, server.cloud_id(), no_record);
    world.drift_rounds(2).await;
    let dropped = merged(spec, json!({"firewall": null}));
    world.apply(machine("web", dropped)).await;
    assert_firewall_is_off(&world).await;
    world.finish().await;
}

#[tokio::test]
async fn a_dropped_firewall_comes_off_although_the_next_group_came_late() {
    let world = as_released(&spec(json!({}))).await;
    at_rest(&world).await;
    let late = json!({"firewall": null, "securityGroupRefs": [{"name": "late"}]});
    world.apply(machine("web", spec(late))).await;
    let is_labelled =
        || world.sim.list(Collection::Nic)[0]["labels"]["sostackit.dev.name"].is_string();
    world.until("the NIC is labelled", is_labelled).await;
    let none = json!({"securityGroupRefs": null});
    world.edit(MACHINE, "web", none).await;
    assert_firewall_is_off(&world).await;
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_vanished_before_the_upgrade_comes_back_on_its_address() {
    let spec = spec(json!({}));
    let world = as_released(&spec).await;
    let old = at_rest(&world).await;
    world.operator.kill();
    world.sim.remove(Collection::Server, old.text("/id"));
    // One that STACKIT wouldn't assign by chance.
    let had = &old["nics"][0];
    let nic = json!({"nicId": had["nicId"], "networkId": had["networkId"], "ipv4": FIXED});
    let status = json!({"nics": [nic]});
    world.patch_status("Server", "web", status).await;
    world.start_operator().await;
    // The Server may notice before its machine has had a turn.
    let has_noticed = |it: &Value| it["status"]["nics"][0]["ipv4"] != FIXED;
    world.wait("Server", "web", "notices", has_noticed).await;
    world.apply(machine("web", spec)).await;
    assert_eq!(successor(&world, &old).await["nics"][0]["ipv4"], FIXED);
    world.finish().await;
}

#[tokio::test]
async fn another_address_for_a_deallocated_server_is_known_to_take_a_new_one() {
    let off = json!({"powerState": "Deallocated", "publicIp": false, "updatePolicy": null});
    let spec = spec(off);
    let world = as_released(&spec).await;
    world.ready("Server", "web").await;
    world.ready_machine("web", spec).await;
    world.stays_quiet(2).await;
    let refusal = world.refused_edit(MACHINE, "web", at(Some(FIXED))).await;
    assert!(refusal.contains("ipv4Address can only"), "{refusal}");
    world.finish().await;
}
