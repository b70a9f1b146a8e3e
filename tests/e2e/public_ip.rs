//! A machine's `publicIp` and its addresses, and the PublicIp behind them.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

/// The public address that the cloud shows on a Server's NIC.
async fn address_of(world: &World, server: &str) -> Value {
    world.in_cloud("Server", server).await["nics"][0]["publicIp"].take()
}

#[tokio::test]
async fn a_ready_machine_shows_its_addresses_and_kubectl_prints_them() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({"publicIp": true})).await;
    let server = world.in_cloud(MACHINE, "web").await;
    let (internal, external) = (server.text("/nics/0/ipv4"), server.text("/nics/0/publicIp"));
    let addresses = json!([
        {"type": "InternalIP", "address": internal},
        {"type": "ExternalIP", "address": external},
    ]);
    assert_eq!(web["status"]["addresses"], addresses);

    let get = ["get", "svm", "--no-headers", "-n", &world.namespace];
    let row = world.cluster.kubectl(&get).await.unwrap();
    let cells: Vec<_> = row.split_whitespace().take(6).collect();
    let expected = ["web", "True", web.reason(), "g2i.2", internal, external];
    assert_eq!(cells, expected);
    world.finish().await;
}

#[tokio::test]
async fn an_address_comes_to_a_running_machine_survives_label_edits_and_goes() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    world.edit(MACHINE, "web", json!({"publicIp": true})).await;
    let web = world.ready(MACHINE, "web").await;
    let address = &web["status"]["addresses"][1]["address"];
    assert!(address.is_string());

    let labels = json!({"labels": {"team": "web"}});
    world.edit(MACHINE, "web", labels.clone()).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(address_of(&world, "web").await, *address);
    let patches = world.sim.calls("update_public_ip");
    let ours = json!({"labels": {"sostackit.dev.managed.0": null}});
    assert_eq!(merged(patches.last().unwrap().body.clone(), ours), labels);

    world.edit(MACHINE, "web", json!({"publicIp": false})).await;
    let web = world.ready(MACHINE, "web").await;
    assert_eq!(web.items("/status/addresses").len(), 1);
    world.gone("PublicIp", "web").await;
    assert_eq!(world.sim.list(Collection::PublicIp), [Value::Null; 0]);
    world.finish().await;
}

#[tokio::test]
async fn an_address_returns_after_being_detached_by_hand_and_follows_a_server_made_again() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({"publicIp": true})).await;
    let ip = world.in_cloud("PublicIp", "web").await;
    let (id, detach) = (ip.text("/id"), json!({"networkInterface": null}));
    world.sim.perform("update_public_ip", &[id], detach);
    world.until_cloud("PublicIp", id, |now| *now == ip).await;

    world.sim.remove(Collection::Server, web.cloud_id());
    let is_back = |now: &Value| now.is_ready() && now.cloud_id() != web.cloud_id();
    world.wait(MACHINE, "web", "is back", is_back).await;
    assert_eq!(address_of(&world, "web").await, ip["ip"]);
    assert_eq!(world.sim.calls("create_public_ip").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn an_address_alone_moves_between_servers_as_its_ref_does() {
    let world = World::start().await;
    for name in ["blue", "green"] {
        let server = object("Server", name, world.server_spec());
        world.apply(server).await;
    }
    world.apply(object("PublicIp", "front", json!({}))).await;
    let address = world.reason("PublicIp", "front", "Available").await["status"]["ip"].take();

    for (to, from) in [("blue", "green"), ("green", "blue")] {
        world.ready("Server", from).await;
        let edit = json!({"serverRef": {"name": to}});
        world.edit("PublicIp", "front", edit).await;
        world.reason("PublicIp", "front", "Associated").await;
        assert_eq!(address_of(&world, to).await, address);
        assert_eq!(address_of(&world, from).await, Value::Null);
    }

    let no_server = json!({"serverRef": null});
    world.edit("PublicIp", "front", no_server).await;
    world.reason("PublicIp", "front", "Available").await;
    assert_eq!(address_of(&world, "green").await, Value::Null);
    world.finish().await;
}

#[tokio::test]
async fn an_address_of_ones_own_shows_on_the_machine_and_outlives_it() {
    let world = World::start().await;
    let spec = json!({"serverRef": {"name": "web"}});
    world.apply(object("PublicIp", "front", spec)).await;
    world.apply(machine("web", json!({}))).await;
    let front = world.ready("PublicIp", "front").await;
    let shows_it = |web: &Value| web["status"]["addresses"][1]["address"] == front["status"]["ip"];
    world
        .wait(MACHINE, "web", "shows the address", shows_it)
        .await;

    world.remove(MACHINE, "web").await;
    world
        .reason("PublicIp", "front", "WaitingForReference")
        .await;
    assert_eq!(world.sim.list(Collection::PublicIp).len(), 1);
    world.finish().await;
}
