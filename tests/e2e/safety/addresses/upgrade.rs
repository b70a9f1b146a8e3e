//! A machine whose server was made without a NetworkInterface, as earlier releases made it.

use stackit_machine::api::keys;
use stackit_machine::machine::render::{self, Observed};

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
