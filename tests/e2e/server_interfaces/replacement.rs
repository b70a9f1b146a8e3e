//! What becomes of the interfaces when the server is made anew.

use stackit_machine_dev::sim::Timings;

use super::*;

fn new_user_data() -> Value {
    json!({"updatePolicy": "Replace", "userData": "new"})
}

async fn until_inherited(world: &World) {
    let knows = |vm: &Value| vm["status"]["inherited"]["interfaces"].is_array();
    world.wait("Server", "vm", "notes the NIC", knows).await;
}

#[tokio::test]
async fn the_next_server_has_the_same_nics_be_it_a_replacement_or_after_a_loss() {
    let (world, first) = running(&["wan", "lan"]).await;
    let mut ids = nics_of(&world, &["wan", "lan"]).await;
    ids.push(attach_by_hand(&world, &first));
    until_inherited(&world).await;

    let second = change(&world, new_user_data()).await;
    assert_ne!(second.cloud_id(), first);
    assert_eq!(nic_ids(&second["status"]), ids);

    world.sim.remove(Collection::Server, second.cloud_id());
    let is_new = |vm: &Value| vm.is_ready() && vm.cloud_id() != second.cloud_id();
    let third = world.wait("Server", "vm", "is made again", is_new).await;
    assert_eq!(nic_ids(&third["status"]), ids);
    assert_eq!(world.sim.calls("create_nic").len(), 2);
    assert!(moved(&world, "attach_nic").is_empty());
    for (kind, name) in [("Volume", "root"), (INTERFACE, "wan"), (INTERFACE, "lan")] {
        let follows = |it: &Value| it["status"]["serverId"] == third.cloud_id();
        world.wait(kind, name, "names the server", follows).await;
    }
    world.stays_quiet(2).await;
    finish(world).await;
}

#[tokio::test]
async fn a_server_that_names_only_a_network_inherits_nics_too() {
    let world = World::start().await;
    let network = json!({"networkId": world.network_by_hand()});
    let spec = merged(on_boot_volume(&world).await, network);
    world.apply(object("Server", "vm", spec)).await;
    let theirs = attach_by_hand(&world, world.ready("Server", "vm").await.cloud_id());
    until_inherited(&world).await;
    // The attach then ends between the read of the server and that of the NIC.
    let slow = Effect::Delay(Timings::quick().attach * 2);
    world.sim.inject(Fault::on("get_nic", slow).forever());
    let vm = change(&world, new_user_data()).await;
    assert_eq!(nic_ids(&vm["status"])[1..], [&*theirs]);

    // It is still theirs to take away.
    let ids = [vm.cloud_id(), &theirs];
    world.sim.perform("detach_nic", &ids, Value::Null);
    let forgets = |vm: &Value| vm["status"]["inherited"]["interfaces"].is_null();
    world.wait("Server", "vm", "forgets it", forgets).await;
    world.stays_quiet(2).await;
    assert_eq!(moved(&world, "attach_nic"), [theirs]);
    finish(world).await;
}

#[tokio::test]
async fn another_first_interface_takes_a_new_server_and_the_policy_for_it() {
    let (world, id) = running(&["wan", "lan"]).await;
    let writes = world.cloud_writes();
    world.edit("Server", "vm", refs(&["lan", "wan"])).await;
    let vm = world.stalled("Server", "vm", "ReplacementRequired").await;
    assert!(vm.message().contains("interfaceRefs"), "{}", vm.message());
    assert_eq!(change(&world, refs(&["wan", "lan"])).await.cloud_id(), id);
    assert_eq!(world.cloud_writes(), writes);

    change(&world, json!({"powerState": "Deallocated"})).await;
    let edit = merged(refs(&["lan", "wan"]), json!({"updatePolicy": "Replace"}));
    assert_ne!(change(&world, edit).await.cloud_id(), id);
    let creates = world.sim.calls("create_server");
    let ids = nics_of(&world, &["lan", "wan"]).await;
    assert_eq!(creates.len(), 2);
    assert_eq!(creates[1].body["networking"], json!({"nicIds": ids}));
    finish(world).await;
}

#[tokio::test]
async fn the_old_server_stays_until_the_new_one_can_have_every_interface() {
    let (world, id) = running(&["wan"]).await;
    let other = world
        .sim
        .create(Collection::Server, world.server_by_hand("other"));
    let taken = &other["nics"][0]["ipv4"];
    add_interface(&world, "taken", json!({"ipv4Address": taken})).await;
    add_interface(&world, "outside", json!({"ipv4Address": "192.0.2.7"})).await;
    add_interface(&world, "held", json!({})).await;
    let held = nics_of(&world, &["held"]).await.remove(0);
    world
        .sim
        .perform("attach_nic", &[other.text("/id"), &held], Value::Null);
    let is_held = |it: &Value| it["status"]["serverId"] == other["id"];
    world
        .wait("NetworkInterface", "held", "is held", is_held)
        .await;
    world.apply(object("Network", "elsewhere", json!({}))).await;
    let elsewhere = json!({"networkRef": {"name": "elsewhere"}});

    for (edit, expected) in [
        (refs(&["taken"]), "taken, which is stalled"),
        (refs(&["wan", "outside"]), "outside, which is stalled"),
        (refs(&["wan", "held"]), "held is attached to server"),
        (merged(refs(&["wan"]), elsewhere), "wan is in network"),
    ] {
        world
            .edit("Server", "vm", merged(new_user_data(), edit))
            .await;
        let says = |vm: &Value| vm.is_observed() && vm.message().contains(expected);
        world.wait("Server", "vm", expected, says).await;
    }
    assert_eq!(
        change(&world, json!({"userData": null, "networkRef": null}))
            .await
            .cloud_id(),
        id
    );
    assert!(world.sim.calls("delete_server").is_empty());
    world.finish().await;
}

#[tokio::test]
async fn an_unfinished_replacement_is_undone_under_any_policy() {
    let (world, _) = running(&["wan"]).await;
    add_interface(&world, "next", json!({})).await;
    let create = world
        .sim
        .inject(Fault::on("create_server", Effect::ParkAfter));
    let edit = merged(refs(&["next"]), json!({"updatePolicy": "Replace"}));
    world.edit("Server", "vm", edit).await;
    let is_sent = || world.sim.calls("create_server").len() == 2;
    world.until("the new server is ordered", is_sent).await;
    let undo = merged(refs(&["wan"]), json!({"updatePolicy": "InPlace"}));
    world.edit("Server", "vm", undo).await;
    create.release();

    let vm = world.ready("Server", "vm").await;
    assert_eq!(nic_ids(&vm["status"]), nics_of(&world, &["wan"]).await);
    assert_eq!(world.sim.calls("create_server").len(), 3);
    world.edit("Server", "vm", refs(&["next"])).await;
    world.stalled("Server", "vm", "ReplacementRequired").await;
    finish(world).await;
}
