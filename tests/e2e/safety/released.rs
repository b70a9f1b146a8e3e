//! A resource whose child was deleted by hand, and that the next child doesn't have yet.

use super::{orphaning::orphan_children, *};

/// Deletes a child. Somebody's finalizer keeps its name taken after it has let go of its resource.
async fn let_go(world: &World, child: &Value) {
    let (kind, name, hold) = (child.kind(), child.name(), json!(["example.com/hold"]));
    let both = [child.items("/metadata/finalizers"), hold.items("")].concat();
    let patch = json!({"metadata": {"finalizers": both}});
    world.patch(kind, name, patch).await;
    world.delete(kind, name).await;
    let has_let_go = |it: &Value| it["metadata"]["finalizers"] == hold;
    world.wait(kind, name, "lets go", has_let_go).await;
}

async fn release(world: &World, child: &Value) {
    let patch = json!({"metadata": {"finalizers": null}});
    world.patch(child.kind(), child.name(), patch).await;
}

#[tokio::test]
async fn an_orphaning_destroys_no_resource_that_is_between_two_children() {
    let world = World::start().await;
    // The image is no child, so that no orphan is left to tell of the orphaning in the end.
    let image = json!({"name": null, "id": world.sim.public_image("Ubuntu 24.04")});
    let spec = json!({"image": image, "publicIp": true});
    world.ready_machine("web", spec).await;
    let (address, children) = (world.only("PublicIp").await, leaves(&world).await);
    let_go(&world, &address).await;
    world.operator.kill();
    release(&world, &address).await;
    for child in children.iter().filter(|it| it.uid() != address.uid()) {
        world.delete(child.kind(), child.name()).await;
    }
    orphan_children(&world).await;

    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    kept(&world, Collection::PublicIp, address.cloud_id());
    let is_another = |it: &Value| it.kind() == "PublicIp" && it.uid() != address.uid();
    assert!(!world.history().iter().any(|it| is_another(&it.object)));
    let event = world.event(MACHINE, "web", "Retained").await;
    assert!(event.to_string().contains(address.cloud_id()), "{event}");
    world.finish().await;
}

#[tokio::test]
async fn a_resource_that_is_dropped_between_two_children_and_stays_is_announced() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(None)).await;
    let disk = world.get("Volume", "web.data").await;
    let_go(&world, &disk).await;
    world.operator.kill();
    release(&world, &disk).await;
    world.edit(MACHINE, "web", json!({"volumes": null})).await;

    world.start_operator().await;
    let event = world.event(MACHINE, "web", "Retained").await;
    assert!(event.to_string().contains(disk.cloud_id()), "{event}");
    kept(&world, Collection::Volume, disk.cloud_id());

    // A crash between the two must not lose the event, so it comes before the record goes.
    let forgets = |it: &Value| it["status"]["disposal"]["children"]["Volume/web.data"].is_null();
    let first = async || {
        let mut versions = world.history().into_iter().map(|it| it.object);
        versions.find(|it| {
            it.kind() == MACHINE && it["status"]["observedGeneration"] == 2 && forgets(it)
        })
    };
    let web = world.eventually("the record goes", first).await;
    let version = |it: &Value| it.text("/metadata/resourceVersion").parse::<u64>().unwrap();
    assert!(version(&event) < version(&web));
    world.finish().await;
}

#[tokio::test]
async fn a_resource_between_two_children_is_deleted_once_a_policy_admits_its_child() {
    let world = World::start().await;
    world.ready_machine("web", json!({"publicIp": true})).await;
    let address = world.only("PublicIp").await;
    let_go(&world, &address).await;
    world.operator.kill();
    release(&world, &address).await;
    let none = json!({"count/publicips.compute.sostackit.dev": "0"});
    let quota = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}});
    world
        .apply(merged(quota, json!({"spec": {"hard": none}})))
        .await;
    world
        .patch_status(
            "v1/ResourceQuota",
            "none",
            json!({"hard": none, "used": none}),
        )
        .await;
    let probe = object("PublicIp", "probe", json!({}));
    let is_in_force = async || match world.objects.apply(probe.clone()).await {
        Ok(_) => {
            world.delete("PublicIp", "probe").await;
            None
        }
        Err(_) => Some(()),
    };
    world.eventually("the quota refuses", is_in_force).await;
    world.delete(MACHINE, "web").await;

    world.start_operator().await;
    let is_refused = |it: &Value| it.message().contains("quota");
    world.wait(MACHINE, "web", "is refused", is_refused).await;
    world.delete("v1/ResourceQuota", "none").await;
    world.gone(MACHINE, "web").await;
    world.until("nothing leaks", || world.sim.is_empty()).await;
    world.finish().await;
}

#[tokio::test]
async fn a_nic_that_vanishes_between_two_children_comes_back_on_its_address() {
    let world = World::start().await;
    let lan = json!({"name": "lan", "network": {"id": world.network_by_hand()}});
    let web = world
        .ready_machine("web", json!({"interfaces": [lan]}))
        .await;
    let mut interfaces = world.list("NetworkInterface").await.into_iter();
    let interface = interfaces.find(|it| it.name().contains(".lan.")).unwrap();
    let_go(&world, &interface).await;
    let ids = [web.cloud_id(), interface.cloud_id()];
    world.sim.perform("detach_nic", &ids, Value::Null);
    world.sim.remove(Collection::Nic, interface.cloud_id());
    // A restart, so that no cache tells the next child what the NIC had.
    world.start_operator().await;

    release(&world, &interface).await;
    let is_new = |it: &Value| it.uid() != interface.uid() && it.is_ready();
    let new = world
        .wait(interface.kind(), interface.name(), "is back", is_new)
        .await;
    assert_eq!(new["status"]["ipv4"], interface["status"]["ipv4"]);
    world.finish().await;
}
