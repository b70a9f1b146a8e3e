//! Refusals that come from the state of the cloud, and not from the spec.

use super::*;

#[tokio::test]
async fn a_snapshot_that_holds_up_a_deletion_is_named_and_left_alone_until_it_is_gone() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let of_boot = json!({"volumeId": world.only("Volume").await.cloud_id()});
    let snapshot = world.sim.create(Collection::Snapshot, of_boot);
    let (snapshot, unrelated) = (snapshot.text("/id"), world.sim.add_snapshot("eu01-1", 1));
    world.delete(MACHINE, "web").await;
    let web = world.stalled(MACHINE, "web", "DeleteFailed").await;
    let message = web.message();
    assert!(message.contains(snapshot), "{message}");
    assert!(!message.contains(&unrelated), "{message}");

    let deletes = || world.sim.calls("delete_volume");
    world.until("it tries again", || deletes().len() > 1).await;
    assert!(deletes()[1].at - deletes()[0].at >= DRIFT_INTERVAL * 3);
    (world.sim).perform("delete_snapshot", &[snapshot], Value::Null);
    world.gone(MACHINE, "web").await;
    assert_eq!(world.sim.list(Collection::Volume), [Value::Null; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_400_on_an_attach_a_detach_or_a_resize_is_tried_again_slowly() {
    let world = World::start().await;
    world.ready_machine("web", with_data(5)).await;
    let operations = [
        "attach_volume",
        "detach_volume",
        "resize_volume",
        "resize_server",
    ];
    for operation in operations {
        (world.sim).inject(Fault::on(operation, Effect::error(400, "not now")));
    }
    let edit = json!({
        "machineType": "g2i.4", "bootVolume": {"size": 40}, "volumes": [{"name": "logs", "size": 1}],
    });
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    for operation in operations {
        let calls = world.sim.calls(operation);
        assert_eq!(calls.len(), 2, "{operation}");
        assert!(calls[1].at - calls[0].at >= DRIFT_INTERVAL * 3);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_create_whose_source_is_not_finished_goes_through_once_it_is() {
    let world = World::start().await;
    let snapshot = world.sim.add_snapshot("eu01-1", 1);
    let set = |status| (world.sim).edit(Collection::Snapshot, &snapshot, json!({"status": status}));
    set("CREATING");
    let source = json!({"source": {"type": "snapshot", "id": snapshot}});
    world.apply(volume("disk", source)).await;
    world.stalled("Volume", "disk", "CreateFailed").await;
    set("AVAILABLE");
    world.ready("Volume", "disk").await;
    world.finish().await;
}

#[tokio::test]
async fn too_many_disks_is_a_limit_and_not_a_missing_right() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let words = "The maximum allowed number of disk devices (10) has been exceeded";
    let full = Fault::on("attach_volume", Effect::error(403, words));
    let full = world.sim.inject(full.forever());
    world.edit(MACHINE, "web", with_data(1)).await;
    let web = world.condition(MACHINE, "web", "Stalled").await;
    assert_eq!(web.reason(), "QuotaExceeded");
    assert!(web.message().contains("fewer disks"), "{}", web.message());
    full.release();
    world.ready(MACHINE, "web").await;
    world.finish().await;
}
