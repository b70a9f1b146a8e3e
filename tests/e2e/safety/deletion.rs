//! A disk or an address is destroyed only if its machine's latest spec asks for that.

use super::routes::{Route::*, *};
use super::*;

fn defaults_with_disk(policy: &str) -> String {
    format!("{MINIMAL}volumes:\n  - {{name: data, size: 5, deletionPolicy: {policy}}}")
}

async fn data_disk(world: &World, name: &str) -> Value {
    world.get("Volume", &format!("{name}.data")).await
}

/// Waits until a Volume is gone. Its disk must be free, and an event must say so.
async fn assert_retained(world: &World, volume: &Value) {
    world.gone("Volume", volume.name()).await;
    kept(world, Collection::Volume, volume.cloud_id());
    let is_free = |disk: &Value| disk["status"] == "AVAILABLE";
    world
        .until_cloud("Volume", volume.cloud_id(), is_free)
        .await;
    world.event("Volume", volume.name(), "Retained").await;
}

#[tokio::test]
async fn a_disk_outlives_its_machine_once_delete_is_taken_back_though_it_never_heard() {
    for (route, cascade) in [
        (Paused, Cascade::Background),
        (Paused, Cascade::Foreground),
        (OperatorDown, Cascade::Background),
        (OperatorDown, Cascade::Foreground),
        (TemplateBroken, Cascade::Background),
        (WaitingForRollout, Cascade::Foreground),
    ] {
        let held = Held::by(route, with_disk(Some("Delete"))).await;
        let disk = data_disk(&held.world, &held.name).await;
        held.edit(with_disk(None)).await;
        held.remove(cascade).await;
        assert_retained(&held.world, &disk).await;
        held.world.finish().await;
    }
}

#[tokio::test]
async fn a_disk_that_is_set_to_retain_and_then_dropped_stays_though_it_never_heard() {
    for route in [OperatorDown, Paused, TemplateBroken, WaitingForRollout] {
        let held = Held::by(route, with_disk(Some("Delete"))).await;
        let disk = data_disk(&held.world, &held.name).await;
        held.edit(with_disk(Some("Retain"))).await;
        held.edit(json!({"volumes": []})).await;
        held.release().await;
        assert_retained(&held.world, &disk).await;
        held.world.ready(MACHINE, &held.name).await;
        held.world.finish().await;
    }
}

#[tokio::test]
async fn a_disk_that_is_dropped_during_a_pause_goes_if_the_operator_saw_each_edit() {
    let held = Held::by(Paused, with_disk(Some("Delete"))).await;
    let world = &held.world;
    let disk = data_disk(world, "web").await;
    held.edit(json!({"volumes": []})).await;
    world.condition(MACHINE, "web", "Paused").await;
    held.release().await;
    world.gone("Volume", disk.name()).await;
    assert_eq!(world.sim.get(Collection::Volume, disk.cloud_id()), None);
    held.world.finish().await;
}

#[tokio::test]
async fn a_templates_retain_holds_for_a_machine_that_is_deleted_before_its_turn() {
    let world = World::start().await;
    let defaults = defaults_with_disk("Delete");
    from_template(&world, &["web", "db"], &defaults, json!({})).await;
    let waiting = halt_rollout(&world, &defaults_with_disk("Retain")).await;
    let disk = data_disk(&world, &waiting).await;
    world.remove(MACHINE, &waiting).await;
    assert_retained(&world, &disk).await;
    world.finish().await;
}

#[tokio::test]
async fn a_disk_and_an_address_that_a_template_drops_stay_if_an_edit_was_missed() {
    let world = World::start().await;
    let defaults = |policy| format!("publicIp: true\n{}", defaults_with_disk(policy));
    from_template(&world, &["web"], &defaults("Delete"), json!({})).await;
    let (disk, address) = (data_disk(&world, "web").await, world.only("PublicIp").await);
    world.operator.kill();
    set_defaults(&world, &defaults("Retain")).await;
    set_defaults(&world, MINIMAL).await;
    world.start_operator().await;

    assert_retained(&world, &disk).await;
    world.gone("PublicIp", "web").await;
    kept(&world, Collection::PublicIp, address.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn under_a_broken_template_only_the_disks_that_the_machine_itself_gives_up_go() {
    for (spec, disks_left) in [(json!({}), 2), (with_disk(Some("Delete")), 1)] {
        let world = World::start().await;
        from_template(&world, &["web"], &defaults_with_disk("Delete"), spec).await;
        let server = world.in_cloud(MACHINE, "web").await;
        break_template(&world).await;
        world.remove(MACHINE, "web").await;

        kept(&world, Collection::Volume, server.text("/bootVolume/id"));
        assert_eq!(world.sim.list(Collection::Volume).len(), disks_left);
        assert!(world.sim.list(Collection::Server).is_empty());
        world.finish().await;
    }
}

#[tokio::test]
async fn a_template_that_is_gone_counts_as_the_last_one_that_rendered() {
    for (policy, disks_left) in [("Delete", 0), ("Retain", 1)] {
        let world = World::start().await;
        from_template(&world, &["web"], &defaults_with_disk(policy), json!({})).await;
        world.remove(TEMPLATE, &world.template_name("t")).await;
        let has_noticed = |web: &Value| !web.is("Ready");
        world.wait(MACHINE, "web", "misses it", has_noticed).await;
        world.remove(MACHINE, "web").await;
        assert_eq!(world.sim.list(Collection::Volume).len(), disks_left);
        assert!(world.sim.list(Collection::Server).is_empty());
        world.finish().await;
    }
}

#[tokio::test]
async fn a_volume_of_a_template_is_retained_by_default_unless_a_server_boots_from_it() {
    let world = World::start().await;
    let image = json!({"type": "image", "id": world.sim.public_image("Debian 12")});
    let volume = |name, more| {
        let spec = json!({"availabilityZone": "eu01-1", "size": 10});
        object("Volume", name, merged(spec, more))
    };
    let server = json!({
        "machineType": "g2i.2", "bootVolumeRef": {"name": "boot"},
        "networkId": world.network_by_hand(),
    });
    let documents = [
        object("Server", "web", server),
        volume("boot", json!({"source": image, "bootable": true})),
        volume("logs", json!({})),
        volume("data", json!({})),
    ];
    let documents = documents.map(|it| serde_saphyr::to_string(&it).unwrap());
    let documents = documents.each_ref().map(String::as_str);
    let template = crate::templates::only;
    world.set_template("t", template(&documents)).await;
    world.apply_from_template("web", "t", json!({})).await;
    world.ready(MACHINE, "web").await;

    let data = world.get("Volume", "data").await;
    world.set_template("t", template(&documents[..3])).await;
    assert_retained(&world, &data).await;

    let logs = world.get("Volume", "logs").await;
    world.remove(MACHINE, "web").await;
    assert_retained(&world, &logs).await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 2);
    world.finish().await;
}

#[tokio::test]
async fn what_an_edit_drops_from_a_protected_or_retained_machine_stays_if_it_cannot_be_made_again()
{
    for guard in [
        json!({"deletionProtection": true}),
        json!({"deletionPolicy": "Retain"}),
    ] {
        let world = World::start().await;
        let spec = merged(full_spec(), guard.clone());
        world.ready_machine("web", spec).await;
        let old = world.in_cloud(MACHINE, "web").await;
        let (disks, address) = (world.list("Volume").await, world.only("PublicIp").await);
        let smaller = json!({"updatePolicy": "Replace", "image": {"name": "Debian 12"}});
        let web = world.ready_machine("web", merged(smaller, guard)).await;
        assert_ne!(web.cloud_id(), old["id"]);

        for disk in &disks {
            assert_retained(&world, disk).await;
        }
        world.gone("PublicIp", "web").await;
        let address = kept(&world, Collection::PublicIp, address.cloud_id());
        assert_eq!(address["networkInterface"], Value::Null);
        for collection in [Collection::SecurityGroup, Collection::KeyPair] {
            let is_gone = || world.sim.list(collection).is_empty();
            world.until("the group and the key are gone", is_gone).await;
        }
        world.finish().await;
    }
}

#[tokio::test]
async fn a_retained_boot_disk_goes_with_its_image_only_if_the_machine_says_delete() {
    for (policy, stays) in [(None, true), (Some("Delete"), false)] {
        let world = World::start().await;
        let spec = json!({"updatePolicy": "Replace", "bootVolume": {"deletionPolicy": "Retain"}});
        world.ready_machine("web", spec).await;
        let old = world.only("Volume").await;
        let boot = policy.map(|policy| json!({"deletionPolicy": policy}));
        let edit = json!({"image": {"name": "Debian 12"}, "bootVolume": boot});
        world.edit(MACHINE, "web", edit).await;
        world.gone("Volume", old.name()).await;
        let disk = world.sim.get(Collection::Volume, old.cloud_id());
        assert_eq!(disk.is_some(), stays, "under {policy:?}");
        world.finish().await;
    }
}

#[tokio::test]
async fn a_dropped_disk_that_the_new_spec_names_by_id_moves_to_its_new_entry() {
    let world = World::start().await;
    let web = world.ready_machine("web", with_disk(Some("Delete"))).await;
    let disk = data_disk(&world, "web").await;
    let renamed = json!({"volumes": [{"name": "renamed", "importId": disk.cloud_id()}]});
    world.edit(MACHINE, "web", renamed).await;
    world.gone("Volume", disk.name()).await;
    kept(&world, Collection::Volume, disk.cloud_id());

    world.ready(MACHINE, "web").await;
    let now = world.in_cloud("Volume", "web.renamed").await;
    assert_eq!(now["id"], disk.cloud_id());
    assert_eq!(now["serverId"], web.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_dropped_disk_that_the_new_spec_names_by_ref_is_not_destroyed() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(Some("Delete"))).await;
    let disk = data_disk(&world, "web").await;
    let by_ref = json!({"volumes": [{"name": "same", "ref": {"name": disk.name()}}]});
    world.edit(MACHINE, "web", by_ref).await;
    world
        .wait(MACHINE, "web", "is observed", Value::is_observed)
        .await;
    world.drift_rounds(4).await;
    kept(&world, Collection::Volume, disk.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn generated_values_outlive_a_machine_whose_only_data_disk_is_a_reference() {
    let world = World::start().await;
    let password = json!([{"name": "password", "type": "Password"}]);
    let template = json!({"defaults": MINIMAL, "generate": password});
    world.set_template("t", template).await;
    let disk = json!({"availabilityZone": "eu01-1", "size": 5});
    world.apply(object("Volume", "archive", disk)).await;
    let spec = json!({"volumes": [{"name": "data", "ref": {"name": "archive"}}]});
    let password = async || {
        world.apply_from_template("web", "t", spec.clone()).await;
        world.ready(MACHINE, "web").await;
        world.get("Secret", "web-connection").await["data"]["password"].take()
    };
    let first = password().await;
    assert!(first.is_string());
    world.remove(MACHINE, "web").await;
    assert!(password().await == first, "the old disk got a new password");
    world.finish().await;
}
