//! A machine's data disks.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

async fn set_volumes(world: &World, volumes: Value) -> Value {
    let edit = json!({"volumes": volumes});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await
}

fn data(size: u32) -> Value {
    json!({"name": "data", "size": size})
}

#[tokio::test]
async fn a_disk_is_attached_grown_retained_and_found_again_while_the_server_runs() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    let began = world.cloud_changes().len();
    set_volumes(&world, json!([data(5)])).await;
    set_volumes(&world, json!([data(8)])).await;
    let disk = world.in_cloud("Volume", "web.data").await;
    let id = disk.text("/id");
    assert_eq!(disk["size"], 8);
    assert_eq!(disk["status"], "ATTACHED");
    assert_eq!(disk["serverId"], web.cloud_id());

    set_volumes(&world, json!([])).await;
    let kept = world.sim.get(Collection::Volume, id).unwrap();
    assert_eq!(kept["status"], "AVAILABLE");
    let event = world.event("Volume", "web.data", "Retained").await;
    assert!(event.text("/message").contains(id), "{event}");

    set_volumes(&world, json!([data(8)])).await;
    assert_eq!(world.in_cloud("Volume", "web.data").await["id"], id);
    let expected = ["create", "attach", "resize", "detach", "attach"];
    let expected = expected.map(|verb| format!("{verb}_volume"));
    assert_eq!(world.cloud_changes()[began..], expected);
    world.finish().await;
}

#[tokio::test]
async fn disks_are_there_at_first_boot_and_return_to_the_next_machine_of_that_name() {
    let world = World::start().await;
    let scratch = json!({"name": "scratch", "size": 1, "deletionPolicy": "Delete"});
    let spec = json!({"volumes": [scratch, data(5)]});
    world.ready_machine("web", spec).await;
    let disk = world.get("Volume", "web.data").await;
    let scratch = world.get("Volume", "web.scratch").await;
    let create = world.sim.calls("create_server").remove(0);
    let by_name = json!([disk.cloud_id(), scratch.cloud_id()]);
    assert_eq!(create.body["volumes"], by_name);

    world.remove(MACHINE, "web").await;
    world.event("Volume", "web.data", disk.cloud_id()).await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 1);

    let smaller = machine("web", json!({"volumes": [data(4)]}));
    world.apply(smaller).await;
    let web = world.stalled(MACHINE, "web", "Conflict").await;
    assert!(web.message().contains("size"), "{}", web.message());
    let web = set_volumes(&world, json!([data(5)])).await;
    let found = world.in_cloud("Volume", "web.data").await;
    assert_eq!(found["id"], disk.cloud_id());
    assert_eq!(found["serverId"], web.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_removed_disk_whose_policy_is_delete_is_detached_and_then_deleted() {
    let world = World::start().await;
    let entry = merged(data(5), json!({"deletionPolicy": "Delete"}));
    let spec = json!({"volumes": [entry]});
    world.ready_machine("web", spec).await;
    let began = world.cloud_changes().len();
    set_volumes(&world, json!([])).await;
    world.gone("Volume", "web.data").await;
    let expected = ["detach_volume", "delete_volume"];
    assert_eq!(world.cloud_changes()[began..], expected);
    world.finish().await;
}

#[tokio::test]
async fn disks_start_from_a_snapshot_and_from_a_backup() {
    let world = World::start().await;
    let snapshot = json!({"type": "snapshot", "id": world.sim.add_snapshot("eu01-1", 10)});
    let backup = json!({"type": "backup", "id": world.sim.add_backup(20)});
    let volumes = json!([
        {"name": "snap", "source": snapshot, "performanceClass": "storage_premium_perf4"},
        {"name": "back", "source": backup, "size": 30},
    ]);
    let spec = json!({"volumes": volumes});
    let web = world.ready_machine("web", spec).await;
    for (name, source, size) in [("web.snap", snapshot, 10), ("web.back", backup, 30)] {
        let disk = world.in_cloud("Volume", name).await;
        assert_eq!((&disk["source"], &disk["size"]), (&source, &json!(size)));
        assert_eq!(disk["serverId"], web.cloud_id());
    }
    world.stays_quiet(2).await;
    world.finish().await;
}

#[tokio::test]
async fn a_referenced_disk_is_never_taken_from_another_server_and_outlives_its_machines() {
    let world = World::start().await;
    let spec = json!({"availabilityZone": "eu01-1", "size": 5});
    world.apply(object("Volume", "archive", spec)).await;
    let volumes = json!({"volumes": [{"name": "old", "ref": {"name": "archive"}}]});
    world.apply(machine("second", json!({}))).await;
    let first = world.ready_machine("first", volumes.clone()).await;
    let second = world.ready(MACHINE, "second").await;

    world.edit(MACHINE, "second", volumes).await;
    let waiting = world.reason(MACHINE, "second", "InUse").await;
    let message = waiting.message();
    assert!(message.contains(first.cloud_id()), "{message}");
    world.stays_quiet(2).await;

    world.remove(MACHINE, "first").await;
    world.ready(MACHINE, "second").await;
    let disk = world.in_cloud("Volume", "archive").await;
    assert_eq!(disk["serverId"], second.cloud_id());
    assert!(world.sim.calls("detach_volume").is_empty());

    world.remove(MACHINE, "second").await;
    world.reason("Volume", "archive", "Available").await;
    world.finish().await;
}

#[tokio::test]
async fn a_disk_detached_by_hand_is_put_back_and_one_attached_by_hand_is_left_alone() {
    let world = World::start().await;
    let spec = json!({"volumes": [data(5)]});
    let web = world.ready_machine("web", spec).await;
    let (sim, ours) = (&world.sim, world.get("Volume", "web.data").await);
    let theirs = json!({"availabilityZone": "eu01-1", "size": 1});
    let theirs = sim.create(Collection::Volume, theirs);
    let (server, ours, theirs) = (web.cloud_id(), ours.cloud_id(), theirs.text("/id"));
    let doomed = json!({"deleteOnTermination": true});
    sim.perform("attach_volume", &[server, theirs], doomed);
    sim.perform("detach_volume", &[server, ours], Value::Null);

    let is_attached = |disk: &Value| disk["status"] == "ATTACHED";
    world.until_cloud("Volume", ours, is_attached).await;
    world.remove(MACHINE, "web").await;
    assert!(sim.calls("detach_volume").is_empty());
    assert!(sim.get(Collection::Volume, theirs).is_some());
    world.finish().await;
}

#[tokio::test]
async fn a_lost_disk_stalls_the_machine_until_a_new_one_is_asked_for() {
    let world = World::start().await;
    let spec = json!({"volumes": [data(5)]});
    let web = world.ready_machine("web", spec).await;
    let lost = world.get("Volume", "web.data").await;
    world.sim.remove(Collection::Volume, lost.cloud_id());
    let stalled = world.stalled(MACHINE, "web", "Lost").await;
    assert!(stalled.message().contains("web.data"));
    assert_eq!(world.sim.calls("create_volume").len(), 2);

    world.delete("Volume", "web.data").await;
    world.ready(MACHINE, "web").await;
    let new = world.in_cloud("Volume", "web.data").await;
    assert_eq!(new["serverId"], web.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn reordering_the_disks_and_then_breaking_the_template_changes_and_prunes_nothing() {
    let world = World::setup().private_cluster().start().await;
    let mut template = object("MachineTemplate", "plain", json!({}));
    template["spec"] = json!({"defaults": "machineType: g2i.2"});
    world.apply(template).await;
    let logs = json!({"name": "logs", "size": 1, "deletionPolicy": "Delete"});
    let spec = json!({"volumes": [data(5), logs], "template": {"name": "plain"}});
    world.ready_machine("web", spec).await;
    let writes = world.cloud_writes();
    let children = async || {
        let all = [world.list("Volume").await, world.list("Server").await].concat();
        let version = |it: &Value| json!([it.uid(), it["spec"], it.is_deleted()]);
        all.iter().map(version).collect::<Vec<_>>()
    };
    let before = children().await;

    set_volumes(&world, json!([logs, data(5)])).await;
    assert_eq!(children().await, before);

    let broken = json!({"defaults": "machineType: {{ oops"});
    world.edit("MachineTemplate", "plain", broken).await;
    world.condition(MACHINE, "web", "Stalled").await;
    let edit = json!({"volumes": [data(5)]});
    world.edit(MACHINE, "web", edit).await;
    world.condition(MACHINE, "web", "Stalled").await;
    world.stays_quiet(2).await;
    assert_eq!(children().await, before);
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}
