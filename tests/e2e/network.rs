//! What a Network does beyond the shared lifecycle.

use serde_json::json;
use stackit_machine_dev::harness::*;

#[tokio::test]
async fn it_reports_its_prefix_and_gateway() {
    let world = World::start().await;
    let ipv4 = json!({"prefix": "10.20.0.0/24", "gateway": "10.20.0.9"});
    world
        .apply(object(
            "Network",
            "lan",
            json!({"ipv4": ipv4, "routed": false}),
        ))
        .await;
    let lan = world.ready("Network", "lan").await;
    assert_eq!(lan.reason(), "Created");
    assert_eq!(lan["status"]["ipv4Prefixes"], json!(["10.20.0.0/24"]));
    assert_eq!(lan["status"]["ipv4Gateway"], "10.20.0.9");
    assert_eq!(world.in_cloud("Network", "lan").await["routed"], false);
    world.finish().await;
}

#[tokio::test]
async fn its_name_dhcp_and_nameservers_are_updated_in_place() {
    let world = World::start().await;
    let ipv4 = json!({"prefixLength": 24, "nameservers": ["192.0.2.1"]});
    world
        .apply(object("Network", "lan", json!({"ipv4": ipv4})))
        .await;
    world.ready("Network", "lan").await;

    let ipv4 = json!({"nameservers": ["192.0.2.2"]});
    let edit = json!({"name": "renamed", "dhcp": false, "ipv4": ipv4});
    world.edit("Network", "lan", edit.clone()).await;
    world.ready("Network", "lan").await;
    let lan = world.in_cloud("Network", "lan").await;
    assert_eq!(merged(lan.clone(), edit), lan);

    world
        .edit("Network", "lan", json!({"ipv4": {"nameservers": []}}))
        .await;
    world.ready("Network", "lan").await;
    assert!(
        world
            .in_cloud("Network", "lan")
            .await
            .items("/ipv4/nameservers")
            .is_empty()
    );
    assert_eq!(
        world.cloud_writes(),
        ["create_network", "update_network", "update_network"]
    );
    world.finish().await;
}
