//! A Server's `interfaceRefs`.

mod replacement;
mod take_over;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Quirk;

const INTERFACE: &str = "NetworkInterface";

fn refs(names: &[&str]) -> Value {
    let refs = names.iter().map(|name| json!({"name": name}));
    json!({"interfaceRefs": Vec::from_iter(refs)})
}

async fn add_interface(world: &World, name: &str, extra: Value) {
    let spec = merged(json!({"networkId": world.network_by_hand()}), extra);
    world.apply(object(INTERFACE, name, spec)).await;
}

/// The spec of a Server that can be replaced. It has no interface yet.
async fn on_boot_volume(world: &World) -> Value {
    let source = json!({"type": "image", "id": world.sim.public_image("Debian 12")});
    let disk = json!({"availabilityZone": "eu01-1", "size": 10, "source": source});
    world.apply(object("Volume", "root", disk)).await;
    json!({"machineType": "g2i.2", "bootVolumeRef": {"name": "root"}})
}

/// A world with the Server `vm` Ready on these interfaces, and its ID.
async fn running(names: &[&str]) -> (World, String) {
    let world = World::start().await;
    let spec = merged(on_boot_volume(&world).await, refs(names));
    world.apply(object("Server", "vm", spec)).await;
    for name in names {
        add_interface(&world, name, json!({})).await;
    }
    let id = world.ready("Server", "vm").await.cloud_id().into();
    (world, id)
}

async fn change(world: &World, spec: Value) -> Value {
    world.edit("Server", "vm", spec).await;
    world.ready("Server", "vm").await
}

async fn nics_of(world: &World, names: &[&str]) -> Vec<String> {
    let mut ids = Vec::new();
    for name in names {
        ids.push(world.ready(INTERFACE, name).await.cloud_id().into());
    }
    ids
}

/// Of a server in the cloud, or of a Server's status.
fn nic_ids(server: &Value) -> Vec<String> {
    let nics = server["nics"].as_array().into_iter().flatten();
    nics.map(|nic| nic.text("/nicId").into()).collect()
}

/// The NICs that the operator asked to attach, or to detach.
fn moved(world: &World, operation: &str) -> Vec<String> {
    let calls = world.sim.calls(operation).into_iter();
    calls.filter_map(|call| call.part).collect()
}

fn attach_by_hand(world: &World, server: &str) -> String {
    let body = json!({"networkId": world.network_by_hand()});
    let nic = world.sim.create(Collection::Nic, body);
    let nic = nic.text("/id");
    world.sim.perform("attach_nic", &[server, nic], Value::Null);
    nic.into()
}

async fn finish(world: World) {
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn it_is_made_with_them_in_order_whatever_order_stackit_lists() {
    let world = World::start().await;
    world.sim.set_quirk(Quirk::NewestNicFirst, true);
    let names = ["wan", "lan", "dmz"];
    let spec = merged(on_boot_volume(&world).await, refs(&names));
    world.apply(object("Server", "vm", spec)).await;
    let on_vm = json!({"serverRef": {"name": "vm"}});
    world.apply(object("PublicIp", "ip", on_vm)).await;
    for name in names {
        add_interface(&world, name, json!({})).await;
    }
    let (vm, ids) = (
        world.ready("Server", "vm").await,
        nics_of(&world, &names).await,
    );
    let create = world.sim.calls("create_server").remove(0);
    assert_eq!(create.body["networking"], json!({"nicIds": ids}));
    assert_eq!(nic_ids(&vm["status"]), ids);
    world.reason("PublicIp", "ip", "Associated").await;
    assert_eq!(
        world.in_cloud("PublicIp", "ip").await["networkInterface"],
        ids[0]
    );

    let vm = change(&world, refs(&["wan", "dmz", "lan"])).await;
    assert_eq!(nic_ids(&vm["status"]), [&*ids[0], &ids[2], &ids[1]]);
    assert_eq!(world.sim.calls("create_server").len(), 1);
    assert!(moved(&world, "attach_nic").is_empty() && moved(&world, "detach_nic").is_empty());
    world.stays_quiet(2).await;
    finish(world).await;
}

#[tokio::test]
async fn further_ones_come_and_go_in_every_power_state_and_those_of_others_stay() {
    let (world, id) = running(&["wan"]).await;
    let theirs = attach_by_hand(&world, &id);
    for name in ["b", "a"] {
        add_interface(&world, name, json!({})).await;
    }
    let ids = nics_of(&world, &["wan", "b", "a"]).await;
    for (round, state) in ["Active", "Inactive", "Deallocated"].iter().enumerate() {
        change(&world, json!({"powerState": state})).await;
        assert_eq!(
            change(&world, refs(&["wan", "b", "a"])).await.reason(),
            *state
        );
        assert_eq!(moved(&world, "attach_nic")[2 * round..], ids[1..]);
        assert_eq!(world.in_cloud(INTERFACE, "a").await["device"], id);
        assert_eq!(change(&world, refs(&["wan"])).await.reason(), *state);
        assert_eq!(moved(&world, "detach_nic")[2 * round..], ids[1..]);
    }
    let vm = change(&world, json!({"powerState": "Active"})).await;
    assert_eq!(vm.cloud_id(), id);
    assert_eq!(nic_ids(&vm["status"]), [&*ids[0], &theirs]);
    finish(world).await;
}

#[tokio::test]
async fn an_object_that_is_made_again_knows_from_the_cloud_what_it_attached() {
    let (world, id) = running(&["wan", "lan"]).await;
    let theirs = attach_by_hand(&world, &id);
    let spec = world.get("Server", "vm").await["spec"].take();
    change(&world, json!({"deletionPolicy": "Retain"})).await;
    world.remove("Server", "vm").await;

    let spec = merged(spec, refs(&["wan"]));
    world.apply(object("Server", "vm", spec)).await;
    let vm = world.ready("Server", "vm").await;
    let wan = nics_of(&world, &["wan"]).await.remove(0);
    assert_eq!(nic_ids(&vm["status"]), [wan, theirs]);
    finish(world).await;
}

#[tokio::test]
async fn one_that_another_server_holds_is_waited_for() {
    let (world, id) = running(&["wan", "lan"]).await;
    add_interface(&world, "second", json!({})).await;
    let spec = merged(world.server_spec(), refs(&["second", "lan"]));
    world.apply(object("Server", "other", spec)).await;
    let other = world.reason("Server", "other", "InUse").await;
    assert!(other.message().contains(&id), "{}", other.message());
    assert_eq!(world.sim.calls("create_server").len(), 1);

    change(&world, refs(&["wan"])).await;
    world.ready("Server", "other").await;
    world.edit("Server", "vm", refs(&["wan", "lan"])).await;
    world.reason("Server", "vm", "InUse").await;
    world.edit("Server", "other", refs(&["second"])).await;
    let vm = world.ready("Server", "vm").await;
    assert_eq!(
        nic_ids(&vm["status"]),
        nics_of(&world, &["wan", "lan"]).await
    );
    finish(world).await;
}

#[tokio::test]
async fn an_address_can_pass_to_an_interface_of_another_name() {
    let (world, _) = running(&["wan", "old"]).await;
    let address = world.get(INTERFACE, "old").await["status"]["ipv4"].take();
    add_interface(&world, "new", json!({"ipv4Address": address})).await;
    world.delete(INTERFACE, "old").await;
    let vm = change(&world, refs(&["wan", "new"])).await;
    assert_eq!(vm["status"]["nics"][1]["ipv4"], address);
    world.finish().await;
}

#[tokio::test]
async fn a_first_nic_that_is_taken_away_costs_no_server_and_no_other_gets_its_public_address() {
    let (world, id) = running(&["wan", "lan"]).await;
    change(&world, json!({"updatePolicy": "Replace"})).await;
    let on_vm = json!({"serverRef": {"name": "vm"}});
    world.apply(object("PublicIp", "ip", on_vm)).await;
    let ip = world.reason("PublicIp", "ip", "Associated").await["status"]["ip"].take();
    let [wan, lan] = nics_of(&world, &["wan", "lan"]).await.try_into().unwrap();

    world.sim.perform("detach_nic", &[&id, &wan], Value::Null);
    let is_back = |server: &Value| nic_ids(server).contains(&wan);
    world.until_cloud("Server", &id, is_back).await;

    world.sim.remove(Collection::Nic, &wan);
    let has_another = |vm: &Value| {
        let first = &vm["status"]["nics"][0];
        vm.is_ready() && first["nicId"] != wan && first["publicIp"] == ip
    };
    let vm = world
        .wait("Server", "vm", "has a new NIC", has_another)
        .await;
    assert_eq!(vm.cloud_id(), id);
    let patches = world.sim.calls("update_public_ip");
    assert!(patches.iter().all(|it| it.body["networkInterface"] != lan));
    world.finish().await;
}

#[tokio::test]
async fn the_first_stays_when_the_list_is_removed() {
    let (world, id) = running(&["wan", "lan"]).await;
    let edit = json!({"interfaceRefs": null, "networkId": world.network_by_hand()});
    let vm = change(&world, edit).await;
    assert_eq!(vm.cloud_id(), id);
    assert_eq!(nic_ids(&vm["status"]), nics_of(&world, &["wan"]).await);
    finish(world).await;
}

#[tokio::test]
async fn all_can_be_deleted_at_once() {
    let world = World::start().await;
    let inside = json!({"networkRef": {"name": "it"}, "securityGroupRefs": [{"name": "it"}]});
    let server = merged(on_boot_volume(&world).await, refs(&["it"]));
    let all = [
        ("Network", json!({})),
        ("SecurityGroup", json!({})),
        (INTERFACE, inside),
        ("PublicIp", json!({"serverRef": {"name": "it"}})),
        ("Server", server),
    ];
    for (kind, spec) in &all {
        world.apply(object(kind, "it", spec.clone())).await;
    }
    world.ready("Server", "it").await;
    world.reason("PublicIp", "it", "Associated").await;
    for (kind, _) in &all {
        world.delete(kind, "it").await;
    }
    world.remove("Volume", "root").await;
    for (kind, _) in &all {
        world.gone(kind, "it").await;
    }
    assert!(world.sim.is_empty());
    finish(world).await;
}

#[tokio::test]
async fn admission_refuses_what_could_have_no_effect() {
    let world = World::setup().without_operator().start().await;
    for (extra, expected) in [
        (
            json!({"securityGroups": ["web"]}),
            "securityGroups belongs on",
        ),
        (
            json!({"securityGroupRefs": [{"name": "web"}]}),
            "securityGroupRefs belongs on",
        ),
        (
            json!({"networkId": null, "interfaceRefs": []}),
            "needs an entry",
        ),
        (refs(&["wan", "wan"]), "duplicate"),
    ] {
        let spec = merged(merged(world.server_spec(), refs(&["wan"])), extra);
        let refusal = world.refusal(object("Server", "vm", spec)).await;
        assert!(refusal.contains(expected), "{refusal}");
    }
    world.finish().await;
}
