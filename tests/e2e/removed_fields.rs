//! An optional field that leaves a spec: it goes back to its default, or the object says why not.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

/// Edits the object named `it`, and gives its resource once that edit is in effect.
async fn after(world: &World, kind: &str, edit: Value) -> Value {
    world.edit(kind, "it", edit).await;
    world.ready(kind, "it").await;
    world.in_cloud(kind, "it").await
}

#[tokio::test]
async fn every_kind_goes_back_to_its_defaults_even_if_it_has_lost_its_status() {
    let world = World::start().await;
    let ipv4 = json!({"prefix": "10.20.0.0/24", "gateway": "10.20.0.9"});
    let config = json!({"uefi": false, "bootMenu": true, "diskBus": "scsi"});
    let kinds = [
        (
            "Network",
            json!({"dhcp": false, "ipv4": ipv4}),
            json!({"dhcp": null, "ipv4": {"gateway": null}}),
            json!({"dhcp": true, "ipv4": {"gateway": "10.20.0.1"}}),
        ),
        (
            "Volume",
            json!({"availabilityZone": "eu01-1", "size": 1, "bootable": true, "description": "a"}),
            json!({"bootable": null, "description": null}),
            json!({"bootable": false, "description": ""}),
        ),
        (
            "SecurityGroup",
            json!({"description": "a"}),
            json!({"description": null}),
            json!({"description": ""}),
        ),
        (
            "Image",
            json!({"diskFormat": "raw", "minDiskSize": 8, "minRam": 512, "protected": true, "config": config}),
            json!({"minDiskSize": null, "minRam": null, "protected": null, "config": null}),
            json!({
                "minDiskSize": 0, "minRam": 0, "protected": false,
                "config": {"uefi": true, "bootMenu": false, "diskBus": null},
            }),
        ),
    ];
    for (kind, spec, ..) in &kinds {
        world.apply(object(kind, "it", spec.clone())).await;
    }
    world.upload_image("it").await;
    for (kind, ..) in &kinds {
        world.ready(kind, "it").await;
    }
    world.operator.kill();
    for (kind, _, removal, _) in &kinds {
        world.edit(kind, "it", removal.clone()).await;
        world.patch_status(kind, "it", Value::Null).await;
    }
    world.start_operator().await;
    for (kind, _, _, defaults) in kinds {
        world.ready(kind, "it").await;
        let resource = world.in_cloud(kind, "it").await;
        assert_eq!(merged(resource.clone(), defaults), resource, "{kind}");
    }
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn a_network_gets_back_what_stackit_chose_and_a_new_order_of_nameservers_is_sent() {
    let world = World::start().await;
    world.apply(object("Network", "it", json!({}))).await;
    world.ready("Network", "it").await;
    let chosen = world.in_cloud("Network", "it").await;
    let nameservers = |network: &Value| {
        let mut list = network.items("/ipv4/nameservers").to_vec();
        list.sort_by_key(Value::to_string);
        list
    };

    let table = "0b7c5f0e-3c1d-4a6b-8e2f-9d4a1c7b5e30";
    for list in [["9.9.9.9", "1.1.1.1"], ["1.1.1.1", "9.9.9.9"]] {
        let edit = json!({"routingTableId": table, "ipv4": {"nameservers": list}});
        after(&world, "Network", edit).await;
        let sent = world.sim.calls("update_network").pop().unwrap().body;
        assert_eq!(sent["ipv4"]["nameservers"], json!(list));
    }
    let removal = json!({"routingTableId": null, "ipv4": null});
    let network = after(&world, "Network", removal).await;
    assert_eq!(network["routingTableId"], chosen["routingTableId"]);
    assert_eq!(nameservers(&network), nameservers(&chosen));
    // The last takes the fields off the record, once the defaults show.
    assert_eq!(world.sim.calls("update_network").len(), 4);
    world.finish().await;
}

#[tokio::test]
async fn a_default_that_was_never_seen_must_be_written_down() {
    let world = World::start().await;
    let ipv4 = json!({"prefixLength": 24, "nameservers": ["9.9.9.9"]});
    let network = object("Network", "it", json!({"ipv4": ipv4}));
    world.apply(network).await;
    world.ready("Network", "it").await;

    let edit = json!({"dhcp": false, "ipv4": {"nameservers": null}});
    world.edit("Network", "it", edit).await;
    let stalled = world.stalled("Network", "it", "UpdateFailed").await;
    assert!(stalled.message().contains("spec.ipv4.nameservers"));
    assert_eq!(world.in_cloud("Network", "it").await["dhcp"], false);

    let network = after(&world, "Network", json!({"ipv4": {"nameservers": []}})).await;
    assert_eq!(network["ipv4"]["nameservers"], json!([]));
    world.finish().await;
}

#[tokio::test]
async fn an_imported_group_that_loses_its_last_egress_rule_is_neither_ready_nor_opened() {
    let world = World::start().await;
    let group = (world.sim).create(Collection::SecurityGroup, json!({"name": "theirs"}));
    let rule = json!({"direction": "Egress", "port": 53, "cidr": "10.0.0.0/8"});
    let spec = json!({"importId": group["id"], "rules": [rule]});
    world.apply(object("SecurityGroup", "it", spec)).await;
    world.ready("SecurityGroup", "it").await;
    let writes = world.cloud_writes();

    let removal = json!({"rules": null});
    world.edit("SecurityGroup", "it", removal).await;
    let stalled = world.stalled("SecurityGroup", "it", "UpdateFailed").await;
    assert!(stalled.message().contains("Egress"));
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn a_removal_that_stackit_accepts_and_ignores_is_not_forgotten() {
    let (world, kind) = (World::start().await, "SecurityGroup");
    let described = json!({"description": "a"});
    world.apply(object(kind, "it", described.clone())).await;
    let group = world.ready(kind, "it").await;
    let patch = Fault::on("update_security_group", Effect::ParkAfter);
    let patch = world.sim.inject(patch);
    world.edit(kind, "it", json!({"description": null})).await;
    patch.reached().await;
    (world.sim).edit(Collection::SecurityGroup, group.cloud_id(), described);
    patch.release();

    world.ready(kind, "it").await;
    assert_eq!(world.in_cloud(kind, "it").await["description"], "");
    world.finish().await;
}
