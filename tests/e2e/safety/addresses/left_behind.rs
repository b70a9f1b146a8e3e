//! An interface that was retained earlier holds up no deletion.

use super::*;

/// Deletes the machine, whose child of this kind must stay for the NIC's sake.
async fn assert_stays_for(world: World, kind: &str, nic: &str) {
    let child = world.only(kind).await;
    world.remove(MACHINE, "web").await;
    let event = world.event(kind, child.name(), nic).await;
    assert!(event.to_string().contains("stays in STACKIT"), "{event}");
    kept(&world, collection(kind), child.cloud_id());
    kept(&world, Collection::Nic, nic);
    assert_eq!(world.sim.list(Collection::Nic).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn the_network_of_a_retained_interface_stays() {
    let world = World::start().await;
    let spec = in_prefix(json!({"deletionProtection": true}));
    world.ready_machine("web", spec).await;
    let old = world.only(NIC).await;
    edited(&world, replace(at(Some(FIXED)))).await;
    world.gone(NIC, old.name()).await;
    edited(&world, json!({"deletionProtection": false})).await;
    assert_stays_for(world, "Network", old.cloud_id()).await;
}

#[tokio::test]
async fn the_group_on_an_interface_of_an_earlier_machine_stays() {
    let world = World::start().await;
    let lan = json!({"name": "lan", "network": {"id": world.network_by_hand()}});
    let spec = json!({"firewall": [], "interfaces": [lan], "deletionPolicy": "Retain"});
    world.ready_machine("web", spec).await;
    let server = world.get("Server", "web").await;
    world.remove(MACHINE, "web").await;
    world.ready_machine("web", json!({"firewall": []})).await;
    assert_stays_for(world, "SecurityGroup", server.text("/status/nics/1/nicId")).await;
}

#[tokio::test]
async fn no_group_stays_for_a_dropped_interface_whose_nic_is_gone() {
    let world = World::start().await;
    let lan = json!({"name": "lan", "network": {"id": world.network_by_hand()}});
    world
        .ready_machine("web", json!({"firewall": [], "interfaces": [lan]}))
        .await;
    let delete = (world.sim).inject(Fault::on("delete_nic", Effect::ParkAfter));
    world
        .edit(MACHINE, "web", json!({"interfaces": null}))
        .await;
    delete.reached().await;
    world.operator.kill();
    delete.abandon();
    // Unseen edits put the interface's policy in doubt.
    for team in ["red", "blue"] {
        world
            .edit(MACHINE, "web", json!({"labels": {"team": team}}))
            .await;
    }
    world.delete(MACHINE, "web").await;
    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    assert_eq!(world.sim.list(Collection::SecurityGroup), [Value::Null; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_network_waits_for_the_interface_of_somebody_else() {
    let world = World::start().await;
    world.apply(object("Network", "lan", json!({}))).await;
    let spec = json!({"networkRef": {"name": "lan"}, "deletionPolicy": "Retain"});
    world.apply(object(NIC, "old", spec)).await;
    let old = world.ready(NIC, "old").await;
    let body = json!({"networkId": old["status"]["networkId"]});
    let other = by_hand(&world, Collection::Nic, body);
    world.remove(NIC, "old").await;
    world.delete("Network", "lan").await;
    let is_refused = |it: &Value| it.message().contains("remove what uses it");
    world.wait("Network", "lan", "is refused", is_refused).await;

    world.sim.remove(Collection::Nic, &other);
    world.gone("Network", "lan").await;
    world.event("Network", "lan", old.cloud_id()).await;
    world.finish().await;
}
