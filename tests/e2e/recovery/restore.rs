//! Backup and restore, and rebuilding from Git.

use super::*;

/// A world whose operator is stopped and whose objects are gone, and how many writes it has made.
async fn after_disaster(spec: Value) -> (World, Backup, usize) {
    let world = World::start().await;
    world.ready_machine("web", spec).await;
    let backup = Backup::then_lose_cluster(&world).await;
    let writes = world.cloud_writes().len();
    (world, backup, writes)
}

#[tokio::test]
async fn children_restored_first_are_owned_again_with_no_cloud_write() {
    let (world, backup, writes) = after_disaster(full_spec()).await;
    world.start_operator().await;
    for object in backup.secrets.iter().chain(&backup.children) {
        restore(&world, object).await;
    }
    world.ready("Server", "web").await;
    restore(&world, &backup.machine).await;
    backup.assert_recovered(&world).await;
    assert_eq!(writes_since(&world, writes), [""; 0]);

    world.remove(MACHINE, "web").await;
    let left = resources(&world)
        .into_iter()
        .map(|(_, _, it)| it["name"].clone());
    assert_eq!(left.collect::<Vec<_>>(), ["web.data"]);
    world.finish().await;
}

#[tokio::test]
async fn a_machine_restored_first_finds_its_resources_and_waits_for_its_secret() {
    let (world, backup, writes) = after_disaster(full_spec()).await;
    world.start_operator().await;
    restore(&world, &backup.machine).await;
    let web = world.stalled(MACHINE, "web", "SecretMissing").await;
    assert!(web.message().contains(CONNECTION), "{}", web.message());

    for object in backup.children_first().rev() {
        restore(&world, object).await;
    }
    backup.assert_recovered(&world).await;
    assert_eq!(writes_since(&world, writes), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn children_that_are_collected_for_their_stale_owner_leave_the_cloud_alone() {
    let (world, backup, writes) = after_disaster(full_spec()).await;
    for object in backup.children_first() {
        restore_with_owner(&world, object).await;
    }
    let collected = Value::is_deleted;
    world.wait("Server", "web", "is collected", collected).await;
    // The machine gets to see its doomed children before they can leave.
    let slow_cloud = world
        .sim
        .inject(Fault::on_reads(Effect::ParkBefore).forever());
    world.start_operator().await;
    world
        .wait(MACHINE, "web", "is observed", Value::is_observed)
        .await;
    slow_cloud.release();

    backup.assert_recovered(&world).await;
    assert_eq!(writes_since(&world, writes), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_restore_keeps_the_image_of_the_boot_disk_though_it_was_patched_and_withdrawn() {
    let (world, backup, writes) = after_disaster(json!({})).await;
    let original = world.sim.public_image("Ubuntu 24.04");
    world.sim.publish_patch("Ubuntu 24.04");
    world.sim.withdraw_image(&original);
    for object in backup.children_first() {
        restore(&world, object).await;
    }
    world.start_operator().await;
    backup.assert_recovered(&world).await;
    assert_eq!(world.only("Image").await.cloud_id(), original);
    assert_eq!(writes_since(&world, writes), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_lost_since_the_backup_is_reported_and_made_anew_only_on_request() {
    let (world, backup, writes) = after_disaster(full_spec()).await;
    let disk = backup.children.iter().find(|it| it.name() == "web.data");
    world
        .sim
        .remove(Collection::Volume, disk.unwrap().cloud_id());
    for object in backup.children_first() {
        restore(&world, object).await;
    }
    world.start_operator().await;
    let web = world.stalled(MACHINE, "web", "Lost").await;
    assert!(
        web.message().contains("Volume/web.data"),
        "{}",
        web.message()
    );
    assert_eq!(world.cloud_changes()[writes..], [""; 0]);

    let lost = world.get("Volume", "web.data").await;
    world.delete("Volume", "web.data").await;
    let is_new = |it: &Value| it.uid() != lost.uid() && it.is_ready();
    world
        .wait("Volume", "web.data", "is made anew", is_new)
        .await;
    let web = world.ready(MACHINE, "web").await;
    assert_eq!(web.cloud_id(), backup.machine.cloud_id());
    assert_eq!(
        world.cloud_changes()[writes..],
        ["create_volume", "attach_volume"]
    );
    world.finish().await;
}

#[tokio::test]
async fn a_rebuild_from_git_with_the_same_cluster_id_only_changes_the_holder() {
    let setup = World::setup().launch(|run| run.flag("--cluster-id", "prod"));
    let world = setup.start().await;
    let spec = merged(
        full_spec(),
        json!({"ssh": {"generate": null, "publicKey": PUBLIC_KEY}}),
    );
    world.ready_machine("web", spec.clone()).await;
    let backup = Backup::then_lose_cluster(&world).await;
    relabel_all(&world, json!({HOLDER: "the-old-cluster"}));
    let writes = world.cloud_writes().len();

    world.start_operator().await;
    world.apply(machine("web", spec)).await;
    backup.assert_recovered(&world).await;
    assert_only_relabelled(&world, writes);
    let here = world.get("Namespace", "kube-system").await;
    for (_, _, resource) in resources(&world) {
        assert_eq!(resource["labels"][HOLDER], here.uid());
    }
    world.finish().await;
}

#[tokio::test]
async fn a_rebuild_without_the_cluster_id_stalls_until_it_is_given() {
    let (world, backup, writes) = after_disaster(full_spec()).await;
    let old = "the-old-cluster";
    relabel_all(&world, json!({CLUSTER: old, HOLDER: old}));
    world.start_operator().await;
    restore(&world, &backup.secrets[0]).await;
    world.apply(machine("web", full_spec())).await;
    let web = world.stalled(MACHINE, "web", "Conflict").await;
    assert!(
        web.message().contains("--cluster-id the-old-cluster"),
        "{}",
        web.message()
    );
    for child in backup.children.iter().filter(|it| it.kind() != "Image") {
        world.stalled(child.kind(), child.name(), "Conflict").await;
    }
    world.stays_quiet(2).await;
    assert_eq!(writes_since(&world, writes), [""; 0]);

    world
        .operator
        .configure(|run| run.flag("--cluster-id", old));
    world.start_operator().await;
    backup.assert_recovered(&world).await;
    assert_only_relabelled(&world, writes);
    world.finish().await;
}

#[tokio::test]
async fn a_cluster_with_a_chosen_id_builds_its_own_machine_beside_anothers() {
    let (world, backup, writes) = after_disaster(json!({})).await;
    relabel_all(&world, json!({CLUSTER: "prod", HOLDER: "prod"}));
    let theirs = resources(&world);
    world
        .operator
        .configure(|run| run.flag("--cluster-id", "staging"));
    world.start_operator().await;
    let web = world.ready_machine("web", json!({})).await;
    assert_ne!(web.cloud_id(), backup.machine.cloud_id());
    assert_eq!(writes_since(&world, writes).len(), 4);

    world.remove(MACHINE, "web").await;
    assert_eq!(resources(&world), theirs);
    world.finish().await;
}
