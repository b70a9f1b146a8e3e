//! The entries of `interfaces`.

mod moves;

use super::*;

/// A Network `lan` whose prefix holds [`FIXED`], and a NetworkInterface `vip` in it.
async fn with_lan() -> World {
    let world = World::start().await;
    let lan = json!({"ipv4": {"prefix": "10.7.0.0/24"}});
    world.apply(object("Network", "lan", lan)).await;
    let vip = json!({"networkRef": {"name": "lan"}, "ipv4Address": "10.7.0.100"});
    world.apply(object(NIC, "vip", vip)).await;
    world
}

fn lan(settings: Value) -> Value {
    let entry = json!({"name": "lan", "network": {"ref": {"name": "lan"}}});
    merged(entry, settings)
}

fn vip() -> Value {
    json!({"name": "vip", "ref": {"name": "vip"}})
}

/// Applies the entries, and gives the addresses of all but the first interface.
async fn set(world: &World, entries: Value) -> Vec<String> {
    edited(world, json!({"interfaces": entries})).await;
    let web = world.get(MACHINE, "web").await;
    let further = web.items("/status/addresses").iter().skip(1);
    further.map(|it| it.text("/address").into()).collect()
}

#[tokio::test]
async fn further_interfaces_come_in_order_and_change_on_the_running_server() {
    let world = with_lan().await;
    let fixed = lan(json!({"ipv4Address": FIXED}));
    let spec = json!({"firewall": [], "interfaces": [vip(), fixed]});
    world.ready_machine("web", spec.clone()).await;
    let server = world.in_cloud(MACHINE, "web").await;
    let [first, referred, own] = server.items("/nics") else {
        panic!("there should be three interfaces: {server}");
    };
    assert_eq!([&referred["ipv4"], &own["ipv4"]], ["10.7.0.100", FIXED]);
    let firewall = json!([world.get("SecurityGroup", "web").await.cloud_id()]);
    assert_eq!(
        [&first["securityGroups"], &own["securityGroups"]],
        [&firewall; 2]
    );
    assert_ne!(referred["securityGroups"], firewall);

    let said = diff_of(&world, merged(spec, json!({"interfaces": []}))).await;
    for note in ["address of NetworkInterface vip", "10.7.0.10 is given up"] {
        assert!(said.contains(note), "{said}");
    }
    let open = lan(json!({"nicSecurity": false}));
    assert_eq!(set(&world, json!([open])).await, [FIXED]);
    let nic = world.sim.get(Collection::Nic, own.text("/nicId")).unwrap();
    assert_eq!(nic["nicSecurity"], false);

    // The interface that it has stays until the next one can be had.
    let taken = json!({"interfaces": [lan(json!({"ipv4Address": "10.7.0.100"}))]});
    world.edit(MACHINE, "web", taken).await;
    world.stalled(MACHINE, "web", "Conflict").await;
    assert_eq!(set(&world, json!([lan(json!({}))])).await, [FIXED]);
    let moved = lan(json!({"ipv4Address": "10.7.0.11"}));
    assert_eq!(
        set(&world, json!([moved, vip()])).await,
        ["10.7.0.11", "10.7.0.100"]
    );
    let renamed = merged(moved, json!({"name": "inside"}));
    assert_eq!(set(&world, json!([renamed])).await, ["10.7.0.11"]);

    assert_eq!(world.sim.calls("create_server").len(), 1);
    world.remove(MACHINE, "web").await;
    assert_eq!(world.sim.list(Collection::Nic).len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_protected_machine_keeps_a_dropped_interface_which_holds_up_no_deletion() {
    let world = with_lan().await;
    let entry = json!([lan(json!({}))]);
    let spec = json!({"firewall": [], "interfaces": entry, "deletionProtection": true});
    world.ready_machine("web", spec).await;
    let address = set(&world, entry.clone()).await;
    assert_eq!(set(&world, json!([])).await, [""; 0]);
    assert_eq!(set(&world, entry).await, address);
    assert_eq!(set(&world, json!([])).await, [""; 0]);

    edited(&world, json!({"deletionProtection": false})).await;
    world.remove(MACHINE, "web").await;
    let nics = world.sim.list(Collection::Nic);
    assert!(nics.iter().any(|it| it["ipv4"] == address[0]), "{nics:?}");
    world.finish().await;
}
