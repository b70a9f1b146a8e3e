//! A machine's life: create, edit, pause and delete.

use std::time::Instant;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Change;

const CHILD_KINDS: [&str; 5] = ["Image", "Network", "NetworkInterface", "Server", "Volume"];
const CREATES: [&str; 4] = [
    "create_network",
    "create_nic",
    "create_server",
    "create_volume",
];

#[tokio::test]
async fn the_example_machine_becomes_a_running_server_and_then_causes_no_writes() {
    let world = World::start().await;
    world
        .apply(include_str!("../../examples/machine.yaml"))
        .await;
    let web = world.ready(MACHINE, "web").await;

    let server = world.in_cloud(MACHINE, "web").await;
    assert_eq!(server["status"], "ACTIVE");
    assert_eq!(server["machineType"], "g2i.2");
    assert_eq!(server["availabilityZone"], "eu01-1");
    let disk = world.sim.list(Collection::Volume).remove(0);
    assert_eq!(server["bootVolume"]["id"], disk["id"]);
    assert_eq!(disk["size"], 32);
    assert_eq!(disk["source"]["id"], world.sim.public_image("Ubuntu 24.04"));
    let address = json!({"type": "InternalIP", "address": server["nics"][0]["ipv4"]});
    assert_eq!(web["status"]["addresses"], json!([address]));
    for step in ["Rendered", "Applied", "ResourcesReady"] {
        assert!(web.is(step), "{step}");
    }

    let entries = web.items("/status/resourceStatuses");
    let mut kinds: Vec<_> = entries.iter().map(|it| it["resource"].kind()).collect();
    kinds.sort();
    assert_eq!(kinds, CHILD_KINDS);
    for kind in CHILD_KINDS {
        let child = world.only(kind).await;
        let owner = &child["metadata"]["ownerReferences"][0];
        assert_eq!(owner["uid"], web.uid());
        assert_eq!(owner["controller"], true);
    }

    world.stays_quiet(5).await;
    let mut writes = world.cloud_writes();
    writes.sort();
    assert_eq!(writes, CREATES);
    world.finish().await;
}

#[tokio::test]
async fn every_field_reaches_the_cloud() {
    let world = World::start().await;
    let user_data = format!("#cloud-config\npassword: \"{{{{ {SECRET_MARK} }}}}\"\n");
    let image = world.sim.public_image("Debian 12");
    world
        .ready_machine(
            "web",
            json!({
                "availabilityZone": "eu01-2",
                "image": {"id": image},
                "bootVolume": {"size": 40, "performanceClass": "storage_premium_perf4"},
                "network": {"ipv4": {"prefixLength": 26}},
                "userData": user_data,
                "labels": {"team": "web"},
            }),
        )
        .await;

    let [network, disk, server] = [Collection::Network, Collection::Volume, Collection::Server]
        .map(|collection| world.sim.list(collection).remove(0));
    assert!(network.text("/ipv4/prefixes/0").ends_with("/26"));
    assert_eq!(disk["size"], 40);
    assert_eq!(disk["performanceClass"], "storage_premium_perf4");
    assert_eq!(disk["source"]["id"], image);
    assert_eq!(server["availabilityZone"], "eu01-2");
    assert_eq!(
        world.sim.user_data(server.text("/id")),
        Some(user_data.into())
    );
    for resource in [network, disk, server] {
        assert_eq!(resource["labels"]["team"], "web");
    }
    world.finish().await;
}

#[tokio::test]
async fn a_machine_uses_a_network_and_an_image_that_it_does_not_own() {
    let world = World::start().await;
    let spec = json!({"network": {"ref": {"name": "lan"}}, "image": {"ref": {"name": "os"}}});
    world.apply(machine("web", spec)).await;
    assert!(
        world
            .reason("Server", "web", "WaitingForReference")
            .await
            .is("Reconciling")
    );

    world.apply(object("Network", "lan", json!({}))).await;
    world
        .apply(object(
            "Image",
            "os",
            json!({"lookup": {"name": "Debian 12"}}),
        ))
        .await;
    world.ready(MACHINE, "web").await;
    let lan = world.only("Network").await;
    let server = world.in_cloud(MACHINE, "web").await;
    assert_eq!(server["nics"][0]["networkId"], lan.cloud_id());

    world.remove(MACHINE, "web").await;
    assert!(world.only("Network").await.is_ready());
    assert!(world.only("Image").await.is_ready());
    world.finish().await;
}

#[tokio::test]
async fn the_type_changes_and_the_disk_grows_in_place() {
    let world = World::start().await;
    let before = world.ready_machine("web", json!({})).await;
    let edit = json!({"machineType": "g2i.4", "bootVolume": {"size": 64}});
    world.edit(MACHINE, "web", edit).await;
    let after = world.ready(MACHINE, "web").await;

    assert_eq!(after.cloud_id(), before.cloud_id());
    assert_eq!(world.in_cloud(MACHINE, "web").await["machineType"], "g2i.4");
    assert_eq!(world.sim.list(Collection::Volume)[0]["size"], 64);
    let mut writes = world.cloud_writes().split_off(CREATES.len());
    writes.sort();
    assert_eq!(writes, ["resize_server", "resize_volume"]);
    world.finish().await;
}

#[tokio::test]
async fn edits_that_can_never_work_are_refused_on_the_machine() {
    let world = World::start().await;
    world
        .ready_machine("web", json!({"bootVolume": {"size": 40}}))
        .await;
    for (edit, field) in [
        (json!({"bootVolume": {"size": 39}}), "size"),
        (json!({"availabilityZone": "eu01-2"}), "availabilityZone"),
        (json!({"region": "eu02"}), "region"),
        (json!({"projectId": PROJECT.replace('5', "6")}), "projectId"),
        (json!({"image": {"name": "Debian 12"}}), "updatePolicy"),
        (json!({"userData": "#cloud-config"}), "updatePolicy"),
    ] {
        let refusal = world.refused_edit(MACHINE, "web", edit).await;
        assert!(refusal.contains(field), "{refusal}");
    }
    world.finish().await;
}

#[tokio::test]
async fn the_power_state_follows_the_spec() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    for state in ["Inactive", "Deallocated", "Active"] {
        world
            .edit(MACHINE, "web", json!({"powerState": state}))
            .await;
        world.ready(MACHINE, "web").await;
        assert_eq!(
            world.in_cloud(MACHINE, "web").await["status"],
            state.to_uppercase()
        );
    }
    world.finish().await;
}

#[tokio::test]
async fn a_pause_reaches_every_child_and_blocks_deletion() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    world.add_bystander().await;
    world.edit(MACHINE, "web", json!({"paused": true})).await;
    world.condition(MACHINE, "web", "Paused").await;
    for kind in CHILD_KINDS {
        let has_heard = |child: &Value| child.is("Paused");
        world
            .wait(kind, world.only(kind).await.name(), "is paused", has_heard)
            .await;
    }

    world
        .sim
        .perform("stop_server", &[web.cloud_id()], Value::Null);
    world.delete(MACHINE, "web").await;
    let blocked = world.condition(MACHINE, "web", "Stalled").await;
    assert!(blocked.message().contains("spec.paused"));
    world.stays_quiet(3).await;
    assert_eq!(world.cloud_writes().len(), CREATES.len());

    world.edit(MACHINE, "web", json!({"paused": false})).await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_pause_that_an_earlier_release_copied_onto_a_child_ends_with_the_machines() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    world.operator.kill();
    world.edit(MACHINE, "web", json!({"paused": true})).await;
    let mark = json!({"annotations": {"compute.sostackit.dev/paused-by-owner": "true"}});
    let copied = json!({"metadata": mark, "spec": {"paused": true}});
    world.patch("Server", "web", copied).await;
    world.start_operator().await;
    world.condition("Server", "web", "Paused").await;

    world.edit(MACHINE, "web", json!({"paused": false})).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(world.ready("Server", "web").await["spec"]["paused"], false);
    world.finish().await;
}

#[tokio::test]
async fn unpausing_applies_the_edits_made_meanwhile() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    world
        .edit(
            MACHINE,
            "web",
            json!({"paused": true, "machineType": "g2i.4"}),
        )
        .await;
    world.condition("Server", "web", "Paused").await;
    assert_eq!(world.in_cloud(MACHINE, "web").await["machineType"], "g2i.2");

    world.edit(MACHINE, "web", json!({"paused": null})).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(world.in_cloud(MACHINE, "web").await["machineType"], "g2i.4");
    world.finish().await;
}

async fn assert_tears_down_in_order(cascade: Cascade) {
    let world = World::start().await;
    let volumes = json!({"volumes": [{"name": "data", "size": 5}]});
    world.ready_machine("web", volumes).await;
    let data = world.in_cloud("Volume", "web.data").await["id"].take();
    let began = Instant::now();

    world.delete_with(MACHINE, "web", cascade).await;
    world.gone(MACHINE, "web").await;
    for kind in CHILD_KINDS {
        assert_eq!(
            world.list(kind).await,
            [Value::Null; 0],
            "it outlived the machine"
        );
    }
    let left = Collection::ALL
        .map(|collection| world.sim.list(collection))
        .concat();
    assert_eq!(left.iter().map(|it| &it["id"]).collect::<Vec<_>>(), [&data]);

    let mut history = world.sim.history();
    history.retain(|event| event.at > began && event.change != Change::Relabelled);
    assert!(history.iter().all(|event| event.change == Change::Deleted));
    assert_eq!(history[0].collection, Collection::Server);
    let writes = world.sim.writes();
    assert!(
        writes.iter().all(|call| call.took_effect),
        "a write was refused"
    );
    let mut uids: Vec<_> = world
        .history()
        .iter()
        .map(|it| it.object.uid().to_owned())
        .collect();
    uids.sort();
    uids.dedup();
    assert_eq!(uids.len(), 7, "a child was made again");
    world.finish().await;
}

#[tokio::test]
async fn a_background_delete_takes_the_server_first_and_keeps_the_data_disk() {
    assert_tears_down_in_order(Cascade::Background).await;
}

#[tokio::test]
async fn a_foreground_delete_takes_the_server_first_and_keeps_the_data_disk() {
    assert_tears_down_in_order(Cascade::Foreground).await;
}

#[tokio::test]
async fn an_orphaning_delete_leaves_the_children_and_the_cloud_alone() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;
    // Until its watch catches up, the operator may try once more to take its finalizer off.
    world.start_operator().await;
    world.stays_quiet(3).await;
    for kind in CHILD_KINDS {
        let child = world.only(kind).await;
        assert!(child.is_ready() && !child.is_deleted(), "{child}");
        assert_eq!(child["metadata"]["ownerReferences"], Value::Null);
    }
    assert_eq!(world.cloud_writes().len(), CREATES.len());
    world.finish().await;
}

#[tokio::test]
async fn a_retained_machine_stays_in_the_cloud_and_is_found_again() {
    let world = World::start().await;
    let first = world
        .ready_machine("web", json!({"deletionPolicy": "Retain"}))
        .await;
    world.delete_with(MACHINE, "web", Cascade::Foreground).await;
    world.gone(MACHINE, "web").await;

    let second = world.ready_machine("web", json!({})).await;
    assert_eq!(second.cloud_id(), first.cloud_id());
    assert_eq!(world.cloud_writes().len(), CREATES.len());
    world.finish().await;
}

#[tokio::test]
async fn a_machine_deleted_while_it_builds_leaves_nothing() {
    let world = World::start().await;
    world.sim.hold(Collection::Server);
    world.apply(machine("web", json!({}))).await;
    world
        .until("the server is ordered", || {
            !world.sim.list(Collection::Server).is_empty()
        })
        .await;
    world.delete(MACHINE, "web").await;
    world
        .wait("Server", "web", "is deleted", Value::is_deleted)
        .await;
    world.sim.release(Collection::Server);
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_machine_gets_one_of_everything_though_every_first_reply_is_lost() {
    let world = World::start().await;
    world.sim.set_list_lag(CREATE_GRACE / 2);
    for operation in CREATES {
        world.sim.inject(Fault::on(operation, Effect::LoseReply));
    }
    world.ready_machine("web", json!({})).await;
    let mut writes = world.cloud_writes();
    writes.sort();
    assert_eq!(writes, CREATES);
    world.finish().await;
}
