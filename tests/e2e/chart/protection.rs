//! The deletions that the chart's admission policies refuse, and what happens without them.

use serde_json::json;
use stackit_machine_dev::harness::*;

use super::{RELEASE, install, namespaced};

async fn protected_machine() -> World {
    let world = World::start().await;
    world
        .apply(machine("web", json!({"deletionProtection": true})))
        .await;
    world.ready(MACHINE, "web").await;
    world
}

async fn enforce_policy(world: &World) -> String {
    install(world, &chart(), namespaced(world)).await;
    let delete = [
        "delete",
        "svm",
        "web",
        "--dry-run=server",
        "-n",
        &world.namespace,
    ];
    let refusal = async || world.cluster.kubectl(&delete).await.err();
    world
        .eventually("the policy is in force", refusal)
        .await
        .to_string()
}

/// A change of a policy takes a moment to come into force.
async fn until_deleted(world: &World, name: &str) {
    let delete = || world.objects.delete("Namespace", name, Cascade::Background);
    let is_admitted = async || delete().await.ok();
    world.eventually("the namespace may go", is_admitted).await;
}

async fn unprotect_and_see_it_go(world: World) {
    assert!(
        world
            .cloud_writes()
            .iter()
            .all(|write| !write.starts_with("delete"))
    );
    world
        .edit(MACHINE, "web", json!({"deletionProtection": false}))
        .await;
    // Unless it is on its way already.
    world
        .cluster
        .kubectl(&[
            "delete",
            "svm",
            "--all",
            "--wait=false",
            "-n",
            &world.namespace,
        ])
        .await
        .unwrap();
    world.gone(MACHINE, "web").await;
    world
        .until("the cloud is empty", || world.sim.is_empty())
        .await;
    world.finish().await;
}

#[tokio::test]
async fn the_policy_refuses_to_delete_a_protected_machine_and_no_other() {
    let world = protected_machine().await;
    let refusal = enforce_policy(&world).await;
    assert!(
        refusal.contains("set spec.deletionProtection to false"),
        "{refusal}"
    );
    assert!(
        world
            .objects
            .delete(MACHINE, "web", Cascade::Foreground)
            .await
            .is_err()
    );
    assert!(!world.get(MACHINE, "web").await.is_deleted());

    world.apply(machine("plain", json!({"paused": true}))).await;
    world.remove(MACHINE, "plain").await;
    unprotect_and_see_it_go(world).await;
}

#[tokio::test]
async fn a_protected_machine_outlives_the_deletion_of_its_namespace() {
    let world = protected_machine().await;
    enforce_policy(&world).await;
    // As under a release for the whole cluster, which lets any namespace go.
    let binding = format!("{RELEASE}.{}.namespaces", world.namespace);
    let unbind = ["delete", "validatingadmissionpolicybinding", &binding];
    world.cluster.kubectl(&unbind).await.unwrap();
    until_deleted(&world, &world.namespace).await;

    world.reason("Server", "web", "DeletionProtected").await;
    unprotect_and_see_it_go(world).await;
}

#[tokio::test]
async fn a_namespace_cannot_be_deleted_while_it_is_in_watch_namespaces() {
    let world = World::setup().without_operator().start().await;
    let (team, other) = (
        world.namespace.clone() + "-a",
        world.namespace.clone() + "-b",
    );
    for name in [&team, &other] {
        world.apply(namespace(name)).await;
    }
    let both = json!({"watchNamespaces": [world.namespace, team]});
    install(&world, &chart(), merged(namespaced(&world), both)).await;

    let delete = ["delete", "namespace", &team, "--dry-run=server"];
    let refusal = async || world.cluster.kubectl(&delete).await.err();
    let refusal = world.eventually("the policy is in force", refusal).await;
    assert!(refusal.to_string().contains("watchNamespaces"), "{refusal}");
    world.delete("Namespace", &other).await;

    install(&world, &chart(), namespaced(&world)).await;
    until_deleted(&world, &team).await;
    world.finish().await;
}

#[tokio::test]
async fn without_the_policy_the_operator_holds_the_teardown() {
    let world = protected_machine().await;
    world.delete_with(MACHINE, "web", Cascade::Foreground).await;

    world.stalled(MACHINE, "web", "DeletionProtected").await;
    world.reason("Server", "web", "DeletionProtected").await;
    unprotect_and_see_it_go(world).await;
}

#[tokio::test]
async fn a_held_teardown_can_be_called_off_by_retaining_and_applying_again() {
    let world = protected_machine().await;
    let server = world.in_cloud(MACHINE, "web").await;
    world.delete_with(MACHINE, "web", Cascade::Foreground).await;
    world.stalled(MACHINE, "web", "DeletionProtected").await;

    let let_go = json!({"deletionPolicy": "Retain", "deletionProtection": false});
    world.edit(MACHINE, "web", let_go).await;
    world.gone(MACHINE, "web").await;
    world.apply(machine("web", json!({}))).await;
    assert_eq!(server["id"], world.ready(MACHINE, "web").await.cloud_id());
    world.finish().await;
}
