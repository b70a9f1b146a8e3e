//! A take-over that the spec stops asking for while it runs, and what an imported disk leaves.

use stackit_machine_dev::sim::Quirk;

use super::imports::{Running, edited};
use super::*;

const PENDING: &str = "compute.sostackit.dev/import-pending";

/// Starts a take-over in which the child of this kind has matched, but is paused. Gives its name.
async fn held_up_by(world: &World, running: &Running, kind: &str) -> String {
    let class = json!({"performanceClass": "storage_premium_perf4"});
    let wrong = json!({"volumes": [merged(running.volumes()[0].clone(), class)]});
    world.apply(edited(&running.by_import_id(), wrong)).await;
    world.stalled(MACHINE, "web", "Conflict").await;
    let has_matched = async || {
        let mut all = world.list(kind).await.into_iter();
        all.find(|it| it["status"]["readyToImport"] == true)
    };
    let child = world.eventually("a child matches", has_matched).await;
    let name = child.name();
    world.edit(kind, name, json!({"paused": true})).await;
    world.condition(kind, name, "Paused").await;

    world.apply(running.by_import_id()).await;
    let has_begun = |it: &Value| it["metadata"]["annotations"][PENDING].is_null();
    world.wait(kind, name, "may import", has_begun).await;
    name.into()
}

#[tokio::test]
async fn nothing_is_taken_over_before_the_server() {
    let world = World::start().await;
    world.add_bystander().await;
    let running = Running::in_cloud(&world);
    held_up_by(&world, &running, "Server").await;
    world.drift_rounds(2).await;
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_take_over_that_has_begun_is_finished_although_its_id_is_removed() {
    for kind in ["Server", "Volume", "PublicIp"] {
        let world = World::start().await;
        let running = Running::in_cloud(&world);
        let name = held_up_by(&world, &running, kind).await;
        let plain = json!({"importId": null, "image": {"name": "Ubuntu 24.04"}});
        let as_built = json!({"network": {"id": running.network}, "bootVolume": {"size": 10}});
        world.edit(MACHINE, "web", merged(plain, as_built)).await;
        world
            .wait(MACHINE, "web", "is seen", Value::is_observed)
            .await;
        world.edit(kind, &name, json!({"paused": null})).await;
        running.assert_taken_over(&world).await;
        assert!(world.get(MACHINE, "web").await["status"]["takeOver"].is_null());
        world.finish().await;
    }
}

#[tokio::test]
async fn what_a_server_was_built_from_can_be_written_down_as_soon_as_it_is_taken_over() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let parked = [
        ("update_server", "importId"),
        ("update_volume", "bootVolume.importId"),
    ]
    .map(|(call, key)| {
        (
            world
                .sim
                .inject(Fault::on(call, Effect::ParkBefore).forever()),
            key,
        )
    });
    world.apply(running.by_import_id()).await;
    let class = json!({"performanceClass": "storage_premium_perf1"});
    let edits = [
        json!({"network": {"id": running.network}}),
        json!({"bootVolume": class}),
    ];
    for ((labelling, key), as_built) in parked.into_iter().zip(edits) {
        let has_it = |it: &Value| it["status"]["built"][key].is_array();
        world.wait(MACHINE, "web", "has it", has_it).await;
        world.edit(MACHINE, "web", as_built).await;
        labelling.release();
    }
    running.assert_taken_over(&world).await;
    world.finish().await;
}

#[tokio::test]
async fn a_take_over_is_finished_although_an_edit_that_came_meanwhile_is_refused() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    held_up_by(&world, &running, "Server").await;
    // The missing template keeps the edit from the Server until that has its server.
    let unseen = json!({"template": {"name": "missing"}, "userData": "#cloud-config"});
    world.edit(MACHINE, "web", unseen).await;
    let is_seen = |it: &Value| it.is_observed();
    world.wait(MACHINE, "web", "is seen", is_seen).await;
    world.edit("Server", "web", json!({"paused": null})).await;
    let has_server = |it: &Value| it.cloud_id() == running.server;
    world.wait("Server", "web", "has it", has_server).await;

    world.edit(MACHINE, "web", json!({"template": null})).await;
    world.stalled(MACHINE, "web", "ReplacementRequired").await;
    let is_over = |it: &Value| it["status"]["takeOver"].is_null();
    world.wait(MACHINE, "web", "has all of it", is_over).await;
    world.edit(MACHINE, "web", json!({"userData": null})).await;
    running.assert_taken_over(&world).await;
    world.finish().await;
}

#[tokio::test]
async fn a_machine_that_has_a_server_takes_no_part_of_another() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let own = world.ready_machine("web", json!({})).await;
    // Admission would refuse this as an edit, but a new machine has no record to judge by.
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;
    let written = world.cloud_writes().len();
    let replace = json!({"updatePolicy": "Replace"});
    world.apply(edited(&running.by_import_id(), replace)).await;
    let both = [own.cloud_id(), &running.server];
    stalls(&world, MACHINE, "web", "Conflict", &both).await;
    // From the second pass on, the status has the machine's own server.
    world
        .annotate(MACHINE, "web", "compute.sostackit.dev/retry", "1")
        .await;
    let has_retried = |it: &Value| it["status"]["lastRetry"] == "1";
    let web = world.wait(MACHINE, "web", "retries", has_retried).await;
    assert!(
        web.message().contains("spec.importId names server"),
        "{}",
        web.message()
    );

    world.apply(machine("web", json!({}))).await;
    assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), own.cloud_id());
    assert_eq!(world.cloud_writes()[written..], [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn deleting_a_take_over_that_has_only_its_server_deletes_nothing() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let name = held_up_by(&world, &running, "Volume").await;
    let has_server = |it: &Value| it.cloud_id() == running.server;
    world.wait(MACHINE, "web", "has it", has_server).await;
    world.delete(MACHINE, "web").await;
    world.gone("Volume", &name).await;
    world.gone(MACHINE, "web").await;
    assert_eq!(world.cloud_changes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_lookup_is_not_pinned_to_the_image_of_an_imported_disk() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let disk = json!({"importId": running.boot, "deletionPolicy": "Retain"});
    world.apply(object("Volume", "boot", disk)).await;
    world.ready("Volume", "boot").await;

    let image = object("Image", "image", json!({"lookup": {"name": "Debian 12"}}));
    let pinned = json!({"annotations": {"compute.sostackit.dev/pinned-by": "boot"}});
    world
        .apply(merged(image, json!({"metadata": pinned})))
        .await;
    let image = world.ready("Image", "image").await;
    assert_eq!(image.cloud_id(), world.sim.public_image("Debian 12"));
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_never_ran_is_not_taken_over() {
    let world = World::start().await;
    let (sim, aborted) = (&world.sim, Running::in_cloud(&world).server);
    let why = "Build of instance aborted: Failed to allocate the network(s)";
    let failed = json!({"status": "ERROR", "errorMessage": why, "launchedAt": null});
    sim.edit(Collection::Server, &aborted, failed);
    sim.set_quirk(Quirk::NoValidHost, true);
    let unplaced = sim.create(Collection::Server, world.server_by_hand("failed"));
    for (name, id) in [("aborted", &*aborted), ("unplaced", unplaced.text("/id"))] {
        let spec = json!({"importId": id, "machineType": "g2i.2"});
        world.apply(object(MACHINE, name, spec)).await;
        stalls(&world, MACHINE, name, "Conflict", &["never ran"]).await;
    }
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.finish().await;
}
