//! Taking over a server that lists no interface.

use super::*;

#[tokio::test]
async fn a_deallocated_server_is_taken_over_without_naming_its_network() {
    let world = World::start().await;
    let body = world.server_by_hand("terraform");
    let server = world.sim.create(Collection::Server, body);
    let id = server.text("/id");
    world.sim.perform("deallocate_server", &[id], Value::Null);
    let is_off = |it: &Value| it["status"] == "DEALLOCATED";
    world.until_cloud("Server", id, is_off).await;
    let spec = json!({"importId": id, "machineType": "g2i.2", "powerState": "Deallocated"});
    world.apply(object(MACHINE, "web", spec)).await;
    world.ready(MACHINE, "web").await;

    let is_done = |it: &Value| it["spec"]["importFromServer"].is_null();
    let child = world.only(NIC).await;
    let interface = world
        .wait(NIC, child.name(), "is taken over", is_done)
        .await;
    world.ready(MACHINE, "web").await;
    assert_eq!(interface["spec"]["networkId"], world.network_by_hand());
    assert_only_relabelled(&world, 0);
    let started = edited(&world, json!({"powerState": "Active"})).await;
    assert_eq!(started["id"], id);
    assert_eq!(started["nics"][0]["nicId"], interface.cloud_id());
    world.finish().await;
}
