//! The documented IAM rights are those that the operator uses, no fewer and no more.

use serde_json::json;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::documented_operations;

#[tokio::test]
async fn a_call_that_the_documented_rights_do_not_cover_is_a_fault() {
    let world = World::setup().without_operator().try_start().await.unwrap();
    let path = format!("v2/projects/{PROJECT}/regions/eu01/machine-types/g2i.2");
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let url = format!("{}/{path}", world.sim.url());
    http.get(url).send().await.unwrap();

    let faults = world.faults().await.concat();
    assert!(faults.contains("get_machine_type"), "{faults}");
}

#[tokio::test]
async fn every_documented_right_is_used() {
    let world = World::start().await;
    tokio::join!(
        use_a_machine(&world),
        use_an_image(&world),
        use_an_interface(&world),
        regroup_a_server(&world),
        restore_disks(&world),
        mistype_a_disk(&world),
    );
    let made = world.sim.counts();
    let unused = documented_operations().filter(|it| !made.contains_key(it));
    assert_eq!(unused.collect::<Vec<_>>(), [""; 0]);
    world.finish().await;
}

async fn use_a_machine(world: &World) {
    let disk = |name, size| json!({"name": name, "size": size, "deletionPolicy": "Delete"});
    let firewall = |port| json!([{"port": port, "from": "203.0.113.0/24"}]);
    let spec = json!({
        "affinityGroupId": world.sim.add_affinity_group(),
        "bootVolume": {"performanceClass": "storage_premium_perf1"},
        "volumes": [disk("data", 10), disk("old", 10)],
        "publicIp": true,
        "ssh": {"generate": true},
        "serviceAccountMails": ["old@sa.stackit.cloud"],
    });
    world.ready_machine("web", spec).await;
    for edit in [
        json!({"firewall": firewall(22), "volumes": [disk("data", 20), disk("new", 10)]}),
        json!({"firewall": firewall(80), "labels": {"team": "shop"}, "machineType": "g2i.4"}),
        json!({"firewall": [], "serviceAccountMails": ["new@sa.stackit.cloud"]}),
        json!({"powerState": "Inactive"}),
        json!({"powerState": "Deallocated"}),
        json!({"powerState": "Active"}),
        json!({"updatePolicy": "Replace", "image": {"name": "Debian 12"}}),
    ] {
        world.edit(MACHINE, "web", edit).await;
        world.ready(MACHINE, "web").await;
    }

    // A disk that would go with the server is first unhooked, and a snapshot is named.
    let web = world.get(MACHINE, "web").await;
    let data = world.get("Volume", "web.data").await;
    let (server, data) = (web.cloud_id(), data.cloud_id());
    let (sim, goes) = (&world.sim, json!({"deleteOnTermination": true}));
    sim.perform("update_attachment", &[server, data], goes);
    let snapshot = sim.create(Collection::Snapshot, json!({"volumeId": data}));
    world.delete(MACHINE, "web").await;
    world.stalled("Volume", "web.data", "DeleteFailed").await;
    sim.remove(Collection::Snapshot, snapshot.text("/id"));
    world.gone(MACHINE, "web").await;
}

async fn use_an_image(world: &World) {
    let spec = json!({"diskFormat": "raw"});
    world.apply(object("Image", "os", spec)).await;
    world.upload_image("os").await;
    world.edit("Image", "os", json!({"minRam": 1024})).await;
    world.ready("Image", "os").await;
    world.remove("Image", "os").await;
}

async fn use_an_interface(world: &World) {
    let (kind, spec) = (
        "NetworkInterface",
        json!({"networkId": world.network_by_hand()}),
    );
    world.apply(object(kind, "spare", spec.clone())).await;
    world.ready(kind, "spare").await;
    world
        .edit(kind, "spare", json!({"nicSecurity": false}))
        .await;
    world.ready(kind, "spare").await;

    world.apply(object(kind, "own", spec)).await;
    let refs = json!({"interfaceRefs": [{"name": "own"}]});
    let server = merged(world.server_spec(), refs.clone());
    world.apply(object("Server", "vm", server)).await;
    for edit in [
        json!({"interfaceRefs": [{"name": "own"}, {"name": "spare"}]}),
        refs,
    ] {
        world.ready("Server", "vm").await;
        world.edit("Server", "vm", edit).await;
    }
    world.remove(kind, "spare").await;
}

/// Only a Server that names no interface changes its groups itself.
async fn regroup_a_server(world: &World) {
    world
        .apply(object("Server", "plain", world.server_spec()))
        .await;
    world
        .apply(object("SecurityGroup", "plain", json!({})))
        .await;
    world.ready("Server", "plain").await;
    let edit = json!({"securityGroupRefs": [{"name": "plain"}]});
    world.edit("Server", "plain", edit).await;
    world.ready("Server", "plain").await;
}

async fn restore_disks(world: &World) {
    for (kind, id) in [
        ("snapshot", world.sim.add_snapshot("eu01-1", 1)),
        ("backup", world.sim.add_backup(1)),
    ] {
        let spec = json!({"availabilityZone": "eu01-1", "source": {"type": kind, "id": id}});
        world.apply(object("Volume", kind, spec)).await;
        world.ready("Volume", kind).await;
    }
}

/// The catalogue is read to explain a refused create.
async fn mistype_a_disk(world: &World) {
    let spec = json!({"availabilityZone": "eu01-1", "size": 1, "performanceClass": "perf"});
    world.apply(object("Volume", "typo", spec)).await;
    world.condition("Volume", "typo", "Stalled").await;
}
