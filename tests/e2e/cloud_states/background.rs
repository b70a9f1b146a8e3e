//! Work that STACKIT does on a resource while it stays in use.

use super::*;

#[tokio::test]
async fn a_machine_stays_ready_through_a_backup_or_a_migration_and_an_edit_waits_for_it() {
    let world = World::start().await;
    let web = world.ready_machine("web", with_data(5)).await;
    let data = world.get("Volume", "web.data").await;
    let set = async |object: &Value, kind, state| {
        let patch = json!({"status": state});
        world.sim.edit(collection(kind), object.cloud_id(), patch);
        in_state(&world, kind, object.name(), state).await
    };
    assert!(set(&data, "Volume", "BACKING-UP").await.is_ready());
    for state in ["SNAPSHOTTING", "BACKING-UP", "MIGRATING"] {
        assert!(set(&web, "Server", state).await.is_ready(), "{state}");
    }
    assert!(world.get(MACHINE, "web").await.is_ready());

    let writes = world.cloud_writes();
    let edit = merged(with_data(6), json!({"machineType": "g2i.4"}));
    world.edit(MACHINE, "web", edit).await;
    world.reason("Server", "web", "Transitioning").await;
    world.reason("Volume", "web.data", "Transitioning").await;
    assert_eq!(world.cloud_writes(), writes);
    for (kind, id, state) in [("Volume", &data, "ATTACHED"), ("Server", &web, "ACTIVE")] {
        (world.sim).edit(collection(kind), id.cloud_id(), json!({"status": state}));
    }
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn a_crashed_guest_is_not_ready_and_can_be_stopped() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    let crashed = json!({"powerStatus": "CRASHED"});
    world.sim.edit(Collection::Server, web.cloud_id(), crashed);
    let has_seen = |it: &Value| it["status"]["powerStatus"] == "CRASHED";
    let server = world.wait("Server", "web", "sees it", has_seen).await;
    assert!(server.is("Stalled"), "{}", server.message());

    let off = json!({"powerState": "Inactive"});
    world.edit(MACHINE, "web", off).await;
    assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), web.cloud_id());
    world.finish().await;
}
