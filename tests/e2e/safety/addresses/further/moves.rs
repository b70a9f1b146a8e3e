//! A fixed address that passes from one entry to another.

use super::*;

const OTHER: &str = "10.7.0.11";

fn entry(name: &str, address: Option<&str>) -> Value {
    lan(json!({"name": name, "ipv4Address": address}))
}

#[tokio::test]
async fn an_address_that_passes_to_another_entry_never_leaves_the_server() {
    let world = with_lan().await;
    let spec = json!({"interfaces": [entry("a", Some(FIXED))]});
    world.ready_machine("web", spec).await;
    world.ready(NIC, "vip").await;
    let before = world.cloud_changes().len();
    let added = json!([entry("a", Some(OTHER)), entry("b", Some(FIXED))]);
    assert_eq!(set(&world, added).await, [OTHER, FIXED]);
    let swapped = json!([entry("a", Some(FIXED)), entry("b", Some(OTHER))]);
    assert_eq!(set(&world, swapped).await, [FIXED, OTHER]);
    let unfixed = json!([entry("a", None), entry("b", None)]);
    assert_eq!(set(&world, unfixed.clone()).await, [FIXED, OTHER]);
    rebuild_from_git(&world).await;
    assert_eq!(set(&world, unfixed).await, [FIXED, OTHER]);
    assert_eq!(world.cloud_changes().len(), before + 2, "one is added");
    world.finish().await;
}

#[tokio::test]
async fn a_renamed_entry_of_a_protected_machine_keeps_its_interface() {
    let world = with_lan().await;
    let spec = json!({"interfaces": [entry("a", None)], "deletionProtection": true});
    world.ready_machine("web", spec).await;
    world.ready(NIC, "vip").await;
    let before = world.cloud_changes();
    let address = set(&world, json!([entry("a", None)])).await;
    let renamed = entry("b", Some(&address[0]));
    assert_eq!(set(&world, json!([renamed])).await, address);

    // The interface still has the name that the old entry would give a new one.
    let both = json!({"interfaces": [renamed, entry("a", None)]});
    world.edit(MACHINE, "web", both).await;
    let why = ["entries b and a", "another name"];
    stalls(&world, MACHINE, "web", "RenderFailed", &why).await;
    assert_eq!(set(&world, json!([renamed])).await, address);
    assert_eq!(world.cloud_changes(), before);
    edited(&world, json!({"deletionProtection": false})).await;
    world.finish().await;
}

#[tokio::test]
async fn an_address_that_another_object_asks_for_stays_on_the_server() {
    let world = with_lan().await;
    let own = entry("a", Some(FIXED));
    world
        .ready_machine("web", json!({"interfaces": [own]}))
        .await;
    let spec = json!({"networkRef": {"name": "lan"}, "ipv4Address": FIXED});
    world.apply(object(NIC, "rival", spec)).await;
    world.stalled(NIC, "rival", "Conflict").await;
    let rival = json!({"name": "b", "ref": {"name": "rival"}});
    let edit = json!({"interfaces": [entry("a", Some(OTHER)), rival]});
    world.edit(MACHINE, "web", edit).await;
    let waits = |it: &Value| it.is_observed() && it.message().contains("rival");
    world.wait("Server", "web", "waits for it", waits).await;
    world.drift_rounds(2).await;
    let server = world.in_cloud(MACHINE, "web").await;
    assert!(server.items("/nics").iter().any(|it| it["ipv4"] == FIXED));
    assert_eq!(set(&world, json!([own])).await, [FIXED]);
    world.remove(NIC, "rival").await;
    world.finish().await;
}
