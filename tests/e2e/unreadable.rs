//! Replies with a part that can't be read. That part is never taken as empty.

use serde_json::json;
use stackit_machine_dev::harness::*;

/// The replies here break STACKIT's OpenAPI file on purpose.
async fn start() -> World {
    let unchecked = stackit_machine_dev::sim::Options {
        openapi: None,
        timings: stackit_machine_dev::sim::Timings::quick(),
        ..Default::default()
    };
    World::setup().sim(unchecked).start().await
}

#[tokio::test]
async fn an_odd_rule_hides_no_other_and_keeps_its_group_from_being_ready() {
    let world = start().await;
    world.apply(object("SecurityGroup", "web", json!({}))).await;
    let ready = world.ready("SecurityGroup", "web").await;
    let (id, kind) = (ready.cloud_id(), Collection::SecurityGroup);
    let ssh =
        json!({"direction": "ingress", "protocol": "tcp", "portRange": {"min": 22, "max": 22}});
    let odd = json!({"id": "odd-rule", "direction": "ingress", "portRange": "all"});
    let as_made = world.in_cloud("SecurityGroup", "web").await["rules"].take();

    world.operator.kill();
    world.sim.perform("create_rule", &[id], ssh);
    let mut rules = world.in_cloud("SecurityGroup", "web").await["rules"].take();
    rules.as_array_mut().unwrap().push(odd);
    world.sim.edit(kind, id, json!({"rules": rules}));
    world.start_operator().await;
    let stalled = world.stalled("SecurityGroup", "web", "Error").await;
    assert!(stalled.message().contains("odd-rule"));
    assert_eq!(
        world.cloud_changes(),
        ["create_security_group", "delete_rule"]
    );

    world.sim.edit(kind, id, json!({"rules": as_made}));
    world.ready("SecurityGroup", "web").await;
    world.finish().await;
}

#[tokio::test]
async fn an_odd_list_stalls_its_own_object_and_no_other() {
    let world = start().await;
    let no_nameservers = json!({"ipv4": {"prefixLength": 24, "nameservers": []}});
    world.apply(object("Network", "odd", no_nameservers)).await;
    let ready = world.ready("Network", "odd").await;
    let set = |nameservers| {
        let patch = json!({"ipv4": {"nameservers": nameservers}});
        world.sim.edit(Collection::Network, ready.cloud_id(), patch);
    };

    set(json!("9.9.9.9"));
    let stalled = world.stalled("Network", "odd", "Error").await;
    assert!(stalled.message().contains("ipv4"), "{}", stalled.message());
    world.apply(object("Network", "plain", json!({}))).await;
    world.ready("Network", "plain").await;
    set(json!([]));
    world.ready("Network", "odd").await;
    assert_eq!(world.cloud_writes(), ["create_network"; 2]);
    world.finish().await;
}

#[tokio::test]
async fn nothing_is_made_while_it_may_exist_under_labels_that_cannot_be_read() {
    let world = start().await;
    let retained = object("Network", "lan", json!({"deletionPolicy": "Retain"}));
    world.apply(retained.clone()).await;
    let first = world.ready("Network", "lan").await;
    let labels = world.in_cloud("Network", "lan").await["labels"].take();
    world.remove("Network", "lan").await;
    let set = |labels| {
        let patch = json!({ "labels": labels });
        world.sim.edit(Collection::Network, first.cloud_id(), patch);
    };

    set(json!([labels]));
    world.apply(retained).await;
    let stalled = world.stalled("Network", "lan", "Error").await;
    assert!(stalled.message().contains(first.cloud_id()));
    set(labels);
    let second = world.ready("Network", "lan").await;
    assert_eq!(second.cloud_id(), first.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn an_odd_image_holds_up_only_the_lookups_that_it_might_answer() {
    let world = start().await;
    let odd = world.sim.public_image("Debian 12");
    let config = json!({"config": {"uefi": "true"}});
    world.sim.edit(Collection::Image, &odd, config);
    for (object_name, name) in [
        ("plain", "Ubuntu 24.04"),
        ("odd", "Debian 12"),
        ("no", "Arch"),
    ] {
        let lookup = json!({"lookup": {"name": name}});
        world.apply(object("Image", object_name, lookup)).await;
    }
    let plain = world.wait("Image", "plain", "has looked", |it| {
        it.is("Ready") || it.is("Stalled")
    });
    assert_eq!(
        plain.await.cloud_id(),
        world.sim.public_image("Ubuntu 24.04")
    );
    world.stalled("Image", "odd", "Error").await;
    world.stalled("Image", "no", "NotFound").await;
    world.finish().await;
}
