//! A machine that is applied again with its addresses spelled another way, so that its interfaces
//! have other names than their NICs bear.

use super::*;

fn spec(world: &World, first: Option<&str>, further: Option<&str>) -> Value {
    let network = json!({"id": world.network_by_hand()});
    let entry = json!({"name": "lan", "network": network});
    let entry = merged(entry, json!({"ipv4Address": further}));
    replace(in_prefix(merged(json!({"interfaces": [entry]}), at(first))))
}

#[tokio::test]
async fn a_retained_server_keeps_its_nics_when_the_addresses_are_written_down_or_dropped() {
    let world = World::start().await;
    let retain = |spec| merged(spec, json!({"deletionPolicy": "Retain"}));
    (world.ready_machine("web", retain(spec(&world, None, None)))).await;
    let old = world.in_cloud(MACHINE, "web").await;
    let changes = world.cloud_changes();
    let written = [0, 1].map(|n| old["nics"][n]["ipv4"].as_str());
    for [first, further] in [written, [None, None]] {
        world.remove(MACHINE, "web").await;
        (world.ready_machine("web", retain(spec(&world, first, further)))).await;
        assert_eq!(world.in_cloud(MACHINE, "web").await["nics"], old["nics"]);
        assert_eq!(world.cloud_changes(), changes);
    }
    world.finish().await;
}

#[tokio::test]
async fn what_the_last_name_put_on_the_nic_goes_when_it_leaves_the_spec() {
    let world = World::start().await;
    let network = json!({"ipv4Address": FIXED, "allowedAddresses": ["10.7.0.99"]});
    let before = json!({"network": network, "firewall": []});
    world.ready_machine("web", replace(in_prefix(before))).await;
    let old = world.in_cloud(MACHINE, "web").await;
    lose_objects(&world).await;
    world.start_operator().await;
    let after = replace(in_prefix(json!({})));
    assert_eq!(
        world.ready_machine("web", after).await.cloud_id(),
        old["id"]
    );
    let [nic] = &world.sim.list(Collection::Nic)[..] else {
        panic!("there should be one NIC");
    };
    let default = json!([world.sim.default_security_group()]);
    assert_eq!(nic["securityGroups"], default);
    assert!(nic.items("/allowedAddresses").is_empty(), "{nic}");
    world.finish().await;
}
