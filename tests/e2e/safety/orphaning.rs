//! Deleting a machine with `--cascade=orphan`, whatever it was doing just then.

use super::*;

/// Returns once the garbage collector has done its part.
pub async fn orphan_children(world: &World) {
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    let has_orphaned = |it: &Value| !it.items("/metadata/finalizers").contains(&json!("orphan"));
    world.wait(MACHINE, "web", "orphans", has_orphaned).await;
}

#[tokio::test]
async fn a_child_that_an_orphaning_missed_is_orphaned_too() {
    let world = World::start().await;
    world.ready_machine("web", full_spec()).await;
    let disk = world.get("Volume", "web.data").await;
    world.operator.kill();
    orphan_children(&world).await;
    let owners = json!({"metadata": {"ownerReferences": disk["metadata"]["ownerReferences"]}});
    world.patch("Volume", "web.data", owners).await;

    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    let left = world.get("Volume", "web.data").await;
    assert!(!left.is_deleted() && left.items("/metadata/ownerReferences").is_empty());
    kept(&world, Collection::Volume, disk.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_machine_that_is_deleted_while_it_adopts_leaves_the_orphans_whole() {
    let world = World::start().await;
    let before = world.ready_machine("web", json!({})).await;
    let network = world.get("Network", "web").await;
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;
    world.operator.kill();
    let finalizers = json!({"metadata": {"finalizers": before["metadata"]["finalizers"]}});
    let web = world
        .apply(merged(machine("web", json!({})), finalizers))
        .await;
    let mut owners = network["metadata"]["ownerReferences"].clone();
    owners[0]["uid"] = web.uid().into();
    let adopted = json!({"metadata": {"ownerReferences": owners}});
    world.patch("Network", "web", adopted).await;
    world.delete(MACHINE, "web").await;

    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    assert_eq!(world.ready("Network", "web").await.uid(), network.uid());
    kept(&world, Collection::Server, before.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_prune_that_an_orphaning_interrupts_is_finished() {
    for has_successor in [false, true] {
        let world = World::start().await;
        let web = world.ready_machine("web", full_spec()).await;
        let mut dropped = Vec::new();
        for (kind, name, delete) in [
            ("SecurityGroup", "web", "delete_security_group"),
            ("PublicIp", "web", "delete_public_ip"),
            ("Volume", "web.data", "delete_volume"),
        ] {
            let outage = Fault::on(delete, Effect::status(503));
            world.sim.inject(outage.forever());
            dropped.push(world.get(kind, name).await);
        }
        let edit = json!({"firewall": null, "publicIp": null, "volumes": null});
        let edited = world.edit(MACHINE, "web", edit).await;
        for it in &dropped {
            world.reason(it.kind(), it.name(), "CloudUnavailable").await;
        }
        world.delete_with(MACHINE, "web", Cascade::Orphan).await;
        world.gone(MACHINE, "web").await;
        if has_successor {
            let spec = edited["spec"].clone();
            world.apply(object(MACHINE, "web", spec)).await;
            let has_all = |it: &Value| it.is_ready() || it.reason() == "Deleting";
            let next = world.wait(MACHINE, "web", "has adopted", has_all).await;
            assert!(!next.is_ready(), "it still has the address that it dropped");
        }

        world.sim.clear_faults();
        if has_successor {
            world.ready(MACHINE, "web").await;
        }
        for it in &dropped {
            world.gone(it.kind(), it.name()).await;
            let is_left = world
                .sim
                .get(collection(it.kind()), it.cloud_id())
                .is_some();
            // A successor has no record of what the spec said of the disk.
            assert_eq!(is_left, has_successor && it.kind() == "Volume", "{it}");
        }
        kept(&world, Collection::Server, web.cloud_id());
        world.finish().await;
    }
}

#[tokio::test]
async fn a_deleted_child_that_the_spec_still_has_leaves_its_resource_to_the_next_machine() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let network = world.get("Network", "web").await;
    world.operator.kill();
    world.delete("Network", "web").await;
    orphan_children(&world).await;

    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    world.ready_machine("web", json!({})).await;
    let next = world.get("Network", "web").await;
    assert_eq!(next.cloud_id(), network.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn an_orphan_does_not_carry_out_a_replacement_that_was_withdrawn() {
    let world = World::start().await;
    let replace = json!({"updatePolicy": "Replace"});
    let web = world.ready_machine("web", replace).await;
    let slow_disk = Fault::on("create_volume", Effect::ParkBefore);
    let slow_disk = world.sim.inject(slow_disk);
    let image = json!({"image": {"name": "Debian 12"}});
    world.edit(MACHINE, "web", image).await;
    let is_edited = |it: &Value| it["metadata"]["generation"] == 2;
    world.wait("Server", "web", "is edited", is_edited).await;
    let withdrawal = json!({"updatePolicy": null});
    world.edit(MACHINE, "web", withdrawal).await;
    world.stalled(MACHINE, "web", "ReplacementRequired").await;
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;

    slow_disk.release();
    stalls(&world, "Server", "web", "ReplacementRequired", &[]).await;
    kept(&world, Collection::Server, web.cloud_id());
    world.finish().await;
}
