//! Edits that need a new server, and what must never be taken for one.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Change::{Created, Deleted, Relabelled};

/// A machine under `Replace`, with an address and a data disk that would go with it.
async fn replaceable() -> (World, Value) {
    let world = World::start().await;
    let spec = json!({
        "updatePolicy": "Replace",
        "publicIp": true,
        "volumes": [{"name": "data", "size": 5, "deletionPolicy": "Delete"}],
    });
    world.ready_machine("web", spec).await;
    let server = world.in_cloud(MACHINE, "web").await;
    (world, server)
}

fn debian() -> Value {
    json!({"image": {"name": "Debian 12"}})
}

/// Waits for the successor of `old`, which must be the only server and have its disk and address.
async fn successor(world: &World, old: &Value) -> Value {
    let web = world.ready(MACHINE, "web").await;
    let servers = world.sim.list(Collection::Server);
    let [new] = servers.as_slice() else {
        panic!("there should be one server: {servers:?}");
    };
    assert_ne!(new["id"], old["id"]);
    assert_eq!(new["id"], web.cloud_id());
    assert_eq!(new["nics"][0]["publicIp"], old["nics"][0]["publicIp"]);
    let disk = world.in_cloud("Volume", "web.data").await;
    assert!(old.items("/volumes").contains(&disk["id"]));
    assert!(new.items("/volumes").contains(&disk["id"]));
    new.clone()
}

async fn until_count(world: &World, collection: Collection, count: usize) {
    let is_so = || world.sim.list(collection).len() == count;
    world.until("what is old has been pruned", is_so).await;
}

#[tokio::test]
async fn in_place_allows_such_edits_until_there_is_a_server_and_then_names_field_and_remedy() {
    let world = World::start().await;
    let missing = json!({"secretKeyRef": {"name": "missing", "key": "data"}});
    let web = machine("web", json!({"userDataFrom": missing}));
    world.apply(web).await;
    let waits = |server: &Value| server.message().contains("Secret missing");
    world.wait("Server", "web", "waits", waits).await;
    let edit = json!({"image": {"name": "Debian 12"}, "userDataFrom": null});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    until_count(&world, Collection::Volume, 1).await;

    for (field, value) in [
        ("image", json!({"name": "Ubuntu 22.04"})),
        ("userData", json!("#cloud-config")),
        ("userDataFrom", missing),
        ("ssh", json!({"publicKey": PUBLIC_KEY})),
        ("ssh", json!({"generate": true})),
        ("network", json!({"ref": {"name": "lan"}})),
        ("network", json!({"ipv4": {"prefixLength": 26}})),
    ] {
        let edit = json!({field: value});
        let refusal = world.refused_edit(MACHINE, "web", edit).await;
        assert!(refusal.contains(field), "{refusal}");
        assert!(refusal.contains("updatePolicy: Replace"), "{refusal}");
    }
    world.finish().await;
}

#[tokio::test]
async fn a_new_image_brings_a_new_disk_first_and_takes_the_old_disk_last() {
    let (world, old) = replaceable().await;
    let (sim, began) = (&world.sim, world.sim.history().len());
    let old_disk = old.text("/bootVolume/id");
    sim.hold(Collection::Volume);
    world.edit(MACHINE, "web", debian()).await;
    world.reason("Server", "web", "WaitingForReference").await;
    until_count(&world, Collection::Volume, 3).await;
    world.drift_rounds(2).await;
    assert!(sim.calls("delete_server").is_empty());

    let create = sim.inject(Fault::on("create_server", Effect::ParkBefore));
    sim.release(Collection::Volume);
    let is_ordered = || create.hits() > 0;
    world.until("the new server is ordered", is_ordered).await;
    world.drift_rounds(2).await;
    assert!(sim.get(Collection::Volume, old_disk).is_some());

    create.release();
    let new = successor(&world, &old).await;
    until_count(&world, Collection::Volume, 2).await;
    let disk = sim.get(Collection::Volume, new.text("/bootVolume/id"));
    assert_eq!(disk.unwrap()["source"]["id"], sim.public_image("Debian 12"));
    let steps = sim.history().into_iter().skip(began);
    let steps =
        steps.filter(|step| step.change != Relabelled && step.collection != Collection::Nic);
    let steps: Vec<_> = steps.map(|step| (step.change, step.collection)).collect();
    let expected = [
        (Created, Collection::Volume),
        (Deleted, Collection::Server),
        (Created, Collection::Server),
        (Deleted, Collection::Volume),
    ];
    assert_eq!(steps, expected);
    world.finish().await;
}

#[tokio::test]
async fn new_user_data_a_new_key_and_a_new_network_each_keep_the_boot_disk() {
    let (world, mut old) = replaceable().await;
    for edit in [
        json!({"userData": "#cloud-config\n"}),
        json!({"ssh": {"generate": true}}),
        json!({"ssh": {"generate": null, "publicKey": PUBLIC_KEY}}),
        json!({"network": {"ipv4": {"prefix": "10.7.0.0/24"}}}),
    ] {
        world.edit(MACHINE, "web", edit).await;
        let new = successor(&world, &old).await;
        assert_eq!(new["bootVolume"], old["bootVolume"]);
        old = new;
    }
    let user_data = world.sim.user_data(old.text("/id"));
    assert_eq!(user_data, Some("#cloud-config\n".into()));
    assert!(old.text("/nics/0/ipv4").starts_with("10.7.0."));
    until_count(&world, Collection::Network, 1).await;
    until_count(&world, Collection::KeyPair, 1).await;
    let pair = world.sim.list(Collection::KeyPair).remove(0);
    assert_eq!(pair["publicKey"], PUBLIC_KEY);
    assert_eq!(pair["name"], old["keypairName"]);
    assert_eq!(world.sim.calls("create_server").len(), 5);
    world.finish().await;
}

#[tokio::test]
async fn an_edit_that_cannot_work_leaves_the_old_server_running_and_can_be_undone() {
    let (world, old) = replaceable().await;
    let writes = world.cloud_writes();
    let ubuntu = json!({"name": "Ubuntu 24.04"});
    for (field, typo, undo) in [
        ("image", json!({"name": "Debain 12"}), ubuntu),
        ("network", json!({"id": PROJECT}), Value::Null),
        ("ssh", json!({"keypairName": "typo"}), Value::Null),
    ] {
        world.edit(MACHINE, "web", json!({field: typo})).await;
        world.condition(MACHINE, "web", "Stalled").await;
        world.drift_rounds(2).await;
        world.edit(MACHINE, "web", json!({field: undo})).await;
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), old["id"]);
    }
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn a_new_image_that_stackit_will_not_start_can_be_undone_onto_the_old_disk() {
    let (world, old) = replaceable().await;
    let refusal = Fault::on("create_server", Effect::error(400, "unbootable"));
    world.sim.inject(refusal);
    world.edit(MACHINE, "web", debian()).await;
    world.stalled(MACHINE, "web", "CreateFailed").await;

    let undo = json!({"image": {"name": "Ubuntu 24.04"}});
    world.edit(MACHINE, "web", undo).await;
    let new = successor(&world, &old).await;
    assert_eq!(new["bootVolume"], old["bootVolume"]);
    until_count(&world, Collection::Volume, 2).await;
    world.finish().await;
}

#[tokio::test]
async fn it_resumes_after_a_kill_at_each_step() {
    let (world, old) = replaceable().await;
    let steps = [
        "create_volume",
        "delete_server",
        "create_server",
        "delete_volume",
    ];
    let gates = steps.map(|step| world.sim.inject(Fault::on(step, Effect::ParkAfter)));
    world.edit(MACHINE, "web", debian()).await;
    for (step, gate) in steps.into_iter().zip(gates) {
        world.until(step, || gate.hits() > 0).await;
        world.start_operator().await;
        gate.abandon();
    }
    successor(&world, &old).await;
    until_count(&world, Collection::Volume, 2).await;
    assert_eq!(world.sim.calls("create_server").len(), 2);
    assert_eq!(world.sim.calls("create_volume").len(), 3);
    world.finish().await;
}

#[tokio::test]
async fn neither_a_change_of_policy_nor_a_patched_image_touches_a_running_machine() {
    let world = World::start().await;
    let old = world.sim.public_image("Ubuntu 24.04");
    let by_id = json!({"image": {"id": old}});
    world.apply(machine("by-id", by_id)).await;
    world.ready_machine("web", json!({})).await;
    world.ready(MACHINE, "by-id").await;
    let writes = world.cloud_writes();

    let patched = world.sim.publish_patch("Ubuntu 24.04");
    world.sim.withdraw_image(&old);
    world.start_operator().await;
    for name in ["web", "by-id"] {
        let policy = json!({"updatePolicy": "Replace"});
        world.edit(MACHINE, name, policy).await;
        let retry = "compute.sostackit.dev/retry";
        world.annotate(MACHINE, name, retry, "now").await;
    }
    world.drift_rounds(3).await;
    world.ready(MACHINE, "web").await;
    world.ready(MACHINE, "by-id").await;
    assert_eq!(world.cloud_writes(), writes);

    world.ready_machine("new", json!({})).await;
    let disk = world.sim.list(Collection::Volume).pop().unwrap();
    assert_eq!(disk["source"]["id"], patched);
    world.finish().await;
}

#[tokio::test]
async fn one_edit_can_replace_a_deallocated_server_and_change_its_disks_and_firewall() {
    let (world, old) = replaceable().await;
    let data = json!({"name": "data", "size": 5, "deletionPolicy": "Delete"});
    let volumes = json!([data, {"name": "logs", "size": 1}]);
    let edit = json!({"powerState": "Deallocated", "volumes": volumes, "firewall": []});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    let logs = world.get("Volume", "web.logs").await;

    let volumes = json!([merged(data, json!({"size": 6})), {"name": "cache", "size": 1}]);
    let edit = json!({"userData": "#cloud-config", "volumes": volumes, "firewall": null});
    world.edit(MACHINE, "web", edit).await;
    let new = successor(&world, &old).await;
    assert_eq!(new["status"], "DEALLOCATED");
    assert_eq!(new.items("/volumes").len(), 3);
    let logs = world.sim.get(Collection::Volume, logs.cloud_id());
    assert_eq!(logs.unwrap()["status"], "AVAILABLE");
    until_count(&world, Collection::SecurityGroup, 0).await;
    world.finish().await;
}

#[tokio::test]
async fn the_agent_follows_the_image_unless_it_is_set_and_a_change_needs_a_new_server() {
    let (world, old) = replaceable().await;
    assert_eq!(old["agent"], Value::Null);
    world.edit(MACHINE, "web", json!({"agent": false})).await;
    let new = successor(&world, &old).await;
    assert_eq!(new["agent"], json!({"provisioned": false}));

    let in_place = json!({"agent": true, "updatePolicy": "InPlace"});
    let refusal = world.refused_edit(MACHINE, "web", in_place).await;
    assert!(refusal.contains("agent"), "{refusal}");
    world.edit(MACHINE, "web", json!({"agent": null})).await;
    assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), new["id"]);
    world.finish().await;
}
