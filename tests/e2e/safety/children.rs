//! Deleting a child object is no order to destroy its resource.

use super::*;

/// Waits until a deleted child has a successor that is Ready.
async fn successor(world: &World, old: &Value) -> Value {
    let is_back = |new: &Value| new.uid() != old.uid() && new.is_ready();
    world.wait(old.kind(), old.name(), "is back", is_back).await
}

async fn assert_back_on_its_resource(world: &World, old: &Value) {
    let (new, kind) = (successor(world, old).await, old.kind());
    assert_eq!(new.cloud_id(), old.cloud_id(), "it is another {kind}");
}

/// Asks for the deletion of each object that still exists.
async fn delete_all(world: &World, objects: &[Value]) {
    for it in objects {
        let deletion = world
            .objects
            .delete(it.kind(), it.name(), Cascade::Background);
        if let Err(error) = deletion.await {
            assert!(error.to_string().contains("not found"), "{error}");
        }
    }
}

#[tokio::test]
async fn deleting_all_of_the_category_changes_nothing_for_a_protected_machine() {
    let world = World::setup().private_cluster().start().await;
    let spec = merged(full_spec(), json!({"deletionProtection": true}));
    world.ready_machine("web", spec).await;
    for manifest in render_chart(json!({})).await.unwrap() {
        if manifest.kind().starts_with("ValidatingAdmissionPolicy") {
            world.apply(manifest).await;
        }
    }
    let delete = async |what: &[&str]| {
        let args = [&["delete", "--wait=false", "-n", &world.namespace], what].concat();
        world.cluster.kubectl(&args).await.err()
    };
    let refusal = async || delete(&["svm", "web", "--dry-run=server"]).await;
    world.eventually("the policy is in force", refusal).await;
    let (children, writes) = (leaves(&world).await, world.cloud_writes());

    let refusal = delete(&["stackit", "--all"]).await.unwrap().to_string();
    assert!(refusal.contains("protected"), "{refusal}");
    for child in &children {
        assert_back_on_its_resource(&world, child).await;
    }
    world.ready(MACHINE, "web").await;
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn deleting_all_of_the_category_spares_the_templates() {
    let world = World::setup().without_operator().start().await;
    world.set_template("t", json!({"defaults": MINIMAL})).await;
    world.apply(machine("web", json!({}))).await;
    let delete = ["delete", "stackit", "--all", "--dry-run=client", "-oname"];
    let delete = [&delete[..], &["-n", &world.namespace]].concat();
    let doomed = world.cluster.kubectl(&delete).await.unwrap();
    assert_eq!(doomed.trim(), "stackitmachine.compute.sostackit.dev/web");
    world.finish().await;
}

#[tokio::test]
async fn a_deleted_child_comes_back_on_the_same_resource() {
    let world = World::start().await;
    world.ready_machine("web", full_spec()).await;
    let writes = world.cloud_writes();
    for kind in [
        "PublicIp",
        "Volume",
        "SecurityGroup",
        "KeyPair",
        "NetworkInterface",
        "Network",
        "Image",
    ] {
        for child in world.list(kind).await {
            world.delete(kind, child.name()).await;
            assert_back_on_its_resource(&world, &child).await;
            world.ready(MACHINE, "web").await;
            assert_eq!(world.cloud_writes(), writes, "for the {kind}");
        }
    }
    world.remove(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_deleted_server_is_made_again_on_its_disks_even_if_their_objects_were_deleted() {
    let world = World::start().await;
    world.ready_machine("web", full_spec()).await;
    let (disks, server) = (world.list("Volume").await, world.only("Server").await);
    let old = world.in_cloud(MACHINE, "web").await;
    delete_all(&world, &disks).await;
    world.drift_rounds(2).await;
    world.delete("Server", "web").await;
    successor(&world, &server).await;
    world.ready(MACHINE, "web").await;

    let new = world.in_cloud("Server", "web").await;
    assert_ne!(new["id"], old["id"]);
    assert_eq!(
        new["bootVolume"]["id"], old["bootVolume"]["id"],
        "another boot disk"
    );
    for disk in &disks {
        let disk = kept(&world, Collection::Volume, disk.cloud_id());
        assert_eq!(disk["serverId"], new["id"]);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_deleted_server_runs_on_if_it_is_protected_or_retained_or_could_not_be_made_again() {
    let world = World::start().await;
    let machines = [
        ("protected", json!({"deletionProtection": true})),
        ("retained", json!({"deletionPolicy": "Retain"})),
        ("retired", json!({"machineType": "g1.1"})),
    ];
    for (name, spec) in machines {
        world.ready_machine(name, spec).await;
    }
    world.sim.retire_machine_type("g1.1");
    // It forgets the catalogue.
    world.start_operator().await;
    let writes = world.cloud_writes();
    for server in world.list("Server").await {
        world.delete("Server", server.name()).await;
        if server.name() == "retired" {
            let stalled = world.stalled(MACHINE, "retired", "UpdateFailed").await;
            assert!(stalled.message().contains("g1.1"), "{}", stalled.message());
            assert_eq!(stalled.cloud_id(), server.cloud_id());
        } else {
            assert_back_on_its_resource(&world, &server).await;
            world.ready(MACHINE, server.name()).await;
        }
    }
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn children_and_their_machine_that_are_deleted_together_leak_nothing() {
    #[derive(Debug)]
    enum Order {
        ChildrenFirst,
        MachineFirst,
        OnceAChildHasGone,
        OperatorDown,
        Namespace,
    }
    for order in [
        Order::ChildrenFirst,
        Order::MachineFirst,
        Order::OnceAChildHasGone,
        Order::OperatorDown,
        Order::Namespace,
    ] {
        eprintln!("order: {order:?}");
        let world = World::start().await;
        let web = vec![world.ready_machine("web", full_spec()).await];
        let children = leaves(&world).await;
        match order {
            Order::ChildrenFirst => delete_all(&world, &[children, web].concat()).await,
            Order::MachineFirst => delete_all(&world, &[web, children].concat()).await,
            Order::OnceAChildHasGone => {
                let address = world.only("PublicIp").await;
                delete_all(&world, &children).await;
                let has_gone = || !world.live().iter().any(|it| it.uid() == address.uid());
                world.until("the PublicIp has gone", has_gone).await;
                delete_all(&world, &web).await;
            }
            Order::OperatorDown => {
                world.operator.kill();
                delete_all(&world, &[children, web].concat()).await;
                world.start_operator().await;
            }
            Order::Namespace => world.delete("Namespace", &world.namespace).await,
        }
        world.gone(MACHINE, "web").await;
        world.until("nothing leaks", || world.sim.is_empty()).await;
        world.finish().await;
    }
}

#[tokio::test]
async fn a_machine_that_is_deleted_before_its_children_are_made_again_leaks_nothing() {
    let world = World::start().await;
    world.ready_machine("web", full_spec()).await;
    let children = leaves(&world).await;
    // Somebody's finalizer keeps each name taken after the child has let go of its resource.
    let hold = json!("example.com/hold");
    for child in &children {
        let finalizers = [
            child.items("/metadata/finalizers"),
            std::slice::from_ref(&hold),
        ]
        .concat();
        let patch = json!({"metadata": {"finalizers": finalizers}});
        world.patch(child.kind(), child.name(), patch).await;
    }
    delete_all(&world, &children).await;
    for child in &children {
        let has_let_go = |it: &Value| it["metadata"]["finalizers"] == json!([hold]);
        world
            .wait(child.kind(), child.name(), "lets go", has_let_go)
            .await;
    }
    // As with a server that was imported a moment ago.
    let unlabelled = json!({"labels": {"sostackit.dev.name": null}});
    let server = world.get("Server", "web").await;
    world
        .sim
        .perform("update_server", &[server.cloud_id()], unlabelled);
    world.delete(MACHINE, "web").await;
    for child in &children {
        let patch = json!({"metadata": {"finalizers": null}});
        world.patch(child.kind(), child.name(), patch).await;
    }
    world.gone(MACHINE, "web").await;
    world.until("nothing leaks", || world.sim.is_empty()).await;
    world.finish().await;
}

#[tokio::test]
async fn nothing_is_made_for_a_machine_that_has_gone() {
    let world = World::start().await;
    // The garbage collector can't look this version up, so the child stays long enough to tell.
    let owner = json!({
        "apiVersion": "compute.sostackit.dev/v9", "kind": MACHINE, "name": "web",
        "uid": "00000000-0000-4000-8000-000000000000", "controller": true,
    });
    let owned = json!({"metadata": {"ownerReferences": [owner]}});
    world
        .apply(merged(object("Network", "web", json!({})), owned))
        .await;
    let waits = |it: &Value| it.message().contains("machine web is gone");
    world.wait("Network", "web", "waits", waits).await;
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.remove("Network", "web").await;
    world.finish().await;
}

#[tokio::test]
async fn the_key_of_a_protected_machine_outlives_the_deletion_of_its_namespace() {
    let world = World::start().await;
    let spec = json!({"deletionProtection": true, "ssh": {"generate": true}});
    let web = world.ready_machine("web", spec).await;
    let before = world.get("Secret", "web-connection").await;
    world.delete("Namespace", &world.namespace).await;
    let reached = async || {
        let secret = world.find("Secret", "web-connection").await;
        secret.as_ref().is_none_or(Value::is_deleted).then_some(())
    };
    world
        .eventually("the Secret's turn has come", reached)
        .await;
    world.stalled(MACHINE, "web", "DeletionProtected").await;
    let secret = world.get("Secret", "web-connection").await;
    let key = |secret: &Value| secret["data"]["ssh-privatekey"].clone();
    assert!(key(&secret) == key(&before), "the key has changed");
    kept(&world, Collection::Server, web.cloud_id());

    let unprotect = json!({"deletionProtection": false});
    world.edit(MACHINE, "web", unprotect).await;
    world.gone(MACHINE, "web").await;
    world.gone("Secret", "web-connection").await;
    world.until("nothing leaks", || world.sim.is_empty()).await;
    world.finish().await;
}

#[tokio::test]
async fn the_connection_secret_is_held_only_while_its_machine_is_protected() {
    let world = World::start().await;
    let spec = json!({"ssh": {"generate": true}});
    world.ready_machine("web", spec).await;
    for on in [true, false] {
        let edit = json!({"deletionProtection": on});
        world.edit(MACHINE, "web", edit).await;
        let follows = |it: &Value| it.items("/metadata/finalizers").is_empty() != on;
        let goal = format!("follows deletionProtection: {on}");
        world.wait("Secret", "web-connection", &goal, follows).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn a_dropped_disk_that_is_put_back_before_its_detach_stays_on_its_server() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(Some("Delete"))).await;
    let disk = world.get("Volume", "web.data").await;
    let outage = Fault::on("detach_volume", Effect::status(503));
    world.sim.inject(outage.forever());
    world.edit(MACHINE, "web", json!({"volumes": []})).await;
    world.reason("Volume", "web.data", "InUse").await;

    world.edit(MACHINE, "web", with_disk(Some("Delete"))).await;
    assert_back_on_its_resource(&world, &disk).await;
    let web = world.ready(MACHINE, "web").await;
    let disk = kept(&world, Collection::Volume, disk.cloud_id());
    assert_eq!(disk["serverId"], web.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn an_edit_reaches_the_group_of_a_child_that_was_deleted_just_before() {
    use super::routes::{Held, Route};
    for route in [Route::OperatorDown, Route::Paused] {
        let held = Held::by(route, full_spec()).await;
        let world = &held.world;
        let group = world.only("SecurityGroup").await;
        world.delete("SecurityGroup", "web").await;
        held.edit(json!({"firewall": []})).await;
        held.release().await;

        assert_back_on_its_resource(world, &group).await;
        world.ready(MACHINE, "web").await;
        let group = world.in_cloud("SecurityGroup", "web").await;
        let rules = group.items("/rules");
        assert!(
            rules.iter().all(|it| it["direction"] == "egress"),
            "{group}"
        );
        held.world.finish().await;
    }
}
