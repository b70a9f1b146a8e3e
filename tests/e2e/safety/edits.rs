//! An edit is judged against what was built, and not against the spec before it.

use sha2::Sha256;

use super::routes::{Held, Route};
use super::*;
use crate::image_host::ImageHost;

const POLICIES: [(&str, &str); 2] = [("replace", "Replace"), ("in-place", "InPlace")];

/// Builds a machine under each `updatePolicy`.
async fn build(world: &World, spec: Value) {
    for (name, policy) in POLICIES {
        let spec = merged(spec.clone(), json!({"updatePolicy": policy}));
        world.apply(machine(name, spec)).await;
    }
    for (name, _) in POLICIES {
        world.ready(MACHINE, name).await;
    }
}

/// Gives each of those machines the spec for its name, and then rebuilds the cluster. Neither may
/// make or destroy a server, a disk or a network.
async fn respell(world: &World, spec: impl Fn(&str) -> Value) {
    let built = [Collection::Server, Collection::Volume, Collection::Network];
    let before = made_and_destroyed(world, &built).len();
    let assert_unchanged = async |name| {
        world.ready(MACHINE, name).await;
        world.drift_rounds(2).await;
        let since = made_and_destroyed(world, &built).split_off(before);
        assert_eq!(since, [], "for {name}: {}", spec(name));
    };
    for (name, policy) in POLICIES {
        let spec = merged(spec(name), json!({"updatePolicy": policy}));
        world.apply(machine(name, spec)).await;
        assert_unchanged(name).await;
    }
    rebuild_from_git(world).await;
    for (name, _) in POLICIES {
        assert_unchanged(name).await;
    }
}

/// An edit of each field that needs a new server.
fn replacements(world: &World) -> [Value; 6] {
    let edits = [
        json!({"image": {"name": "Debian 12"}}),
        json!({"userData": "#cloud-config"}),
        json!({"ssh": {"publicKey": PUBLIC_KEY}}),
        json!({"network": {"ipv4": {"prefix": "10.7.0.0/24"}}}),
        json!({"configDrive": true}),
        json!({"affinityGroupId": world.sim.add_affinity_group()}),
    ];
    edits.map(|edit| merged(edit, json!({"updatePolicy": "Replace"})))
}

#[tokio::test]
async fn the_previous_manifest_brings_back_a_server_whose_replacement_failed() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let old = world.in_cloud(MACHINE, "web").await;
    for edit in replacements(&world) {
        let refusal = Fault::on("create_server", Effect::error(400, "unbootable"));
        world.sim.inject(refusal);
        world.apply(machine("web", edit.clone())).await;
        stalls(&world, MACHINE, "web", "CreateFailed", &[]).await;

        world.ready_machine("web", json!({})).await;
        let new = world.in_cloud(MACHINE, "web").await;
        for field in [
            "/bootVolume/id",
            "/nics/0/networkId",
            "/userData",
            "/keypairName",
        ] {
            assert_eq!(new.text(field), old.text(field), "{field} after {edit}");
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn a_replacement_that_has_not_begun_can_be_called_off_under_any_policy() {
    for route in [
        Route::Paused,
        Route::OperatorDown,
        Route::TemplateBroken,
        Route::WaitingForRollout,
    ] {
        let held = Held::by(route, json!({})).await;
        let world = &held.world;
        let before = made_and_destroyed(world, &Collection::ALL);
        let spec = world.get(MACHINE, &held.name).await["spec"].take();
        for edit in replacements(world) {
            for spec in [merged(spec.clone(), edit), spec.clone()] {
                world.apply(object(MACHINE, &held.name, spec)).await;
            }
        }
        held.release().await;
        world.ready(MACHINE, &held.name).await;
        let now = made_and_destroyed(world, &Collection::ALL);
        assert!(!now[before.len()..].contains(&(Change::Deleted, Collection::Server)));
        held.world.finish().await;
    }
}

#[tokio::test]
async fn a_keys_newline_and_comment_are_no_change() {
    let world = World::start().await;
    let with_key = |key: &str| json!({"ssh": {"publicKey": key}});
    build(&world, with_key(PUBLIC_KEY)).await;
    respell(&world, |_| with_key(&format!("{PUBLIC_KEY}\n"))).await;
    respell(&world, |_| with_key(PUBLIC_KEY.trim_end_matches(" test"))).await;
    world.finish().await;
}

#[tokio::test]
async fn an_images_name_its_id_and_a_ref_to_it_are_the_same_image() {
    let world = World::start().await;
    let (name, id) = ("Ubuntu 24.04", world.sim.public_image("Ubuntu 24.04"));
    let shared = object("Image", "os", json!({"lookup": {"name": name}}));
    world.apply(shared).await;
    build(&world, json!({})).await;
    respell(&world, |_| json!({"image": {"id": id}})).await;
    respell(&world, |_| json!({"image": {"ref": {"name": "os"}}})).await;
    respell(&world, |_| json!({"image": {"name": name}})).await;
    world.finish().await;
}

#[tokio::test]
async fn a_new_url_with_the_same_digest_is_the_same_image() {
    let host = ImageHost::start().await;
    let world = host.world().await;
    let sha256 = ImageHost::digest::<Sha256>();
    let from = |url| json!({"image": {"url": url, "diskFormat": "qcow2", "sha256": sha256}});
    build(&world, from(host.url())).await;
    respell(&world, |_| from(format!("{}-renewed", host.url()))).await;
    world.finish().await;
}

#[tokio::test]
async fn a_networks_id_and_a_ref_to_it_are_the_same_network() {
    let world = World::start().await;
    world.apply(object("Network", "lan", json!({}))).await;
    let lan = world.ready("Network", "lan").await;
    let by_ref = json!({"network": {"ref": {"name": "lan"}}});
    build(&world, by_ref.clone()).await;
    respell(&world, |_| json!({"network": {"id": lan.cloud_id()}})).await;
    respell(&world, |_| by_ref.clone()).await;
    world.finish().await;
}

#[tokio::test]
async fn writing_down_or_dropping_the_class_and_zone_that_were_chosen_is_no_change() {
    let world = World::start().await;
    build(&world, with_disk(None)).await;
    let class = "storage_premium_perf1";
    let written = json!({
        "availabilityZone": "eu01-1",
        "bootVolume": {"performanceClass": class},
        "volumes": [{"name": "data", "size": 5, "performanceClass": class}],
    });
    respell(&world, |_| written.clone()).await;
    respell(&world, |_| with_disk(None)).await;
    world.finish().await;
}

#[tokio::test]
async fn writing_down_or_dropping_the_prefix_that_was_chosen_is_no_change() {
    let world = World::start().await;
    build(&world, json!({})).await;
    let networks = world.sim.list(Collection::Network);
    let written = |name: &str| {
        let is_its = |it: &&Value| it.text("/labels/sostackit.dev.name").starts_with(name);
        let network = networks.iter().find(is_its).unwrap();
        json!({"network": {"ipv4": {"prefix": network["ipv4"]["prefixes"][0]}}})
    };
    respell(&world, written).await;
    respell(&world, |_| json!({})).await;
    world.finish().await;
}

#[tokio::test]
async fn dropping_the_source_of_a_restored_disk_is_no_change() {
    let world = World::start().await;
    let mut restored = with_disk(None);
    restored["volumes"][0]["source"] = json!({"type": "backup", "id": world.sim.add_backup(5)});
    build(&world, restored).await;
    respell(&world, |_| with_disk(None)).await;
    world.finish().await;
}

#[tokio::test]
async fn a_leaf_can_be_respelled_with_no_write_but_to_our_labels() {
    let world = World::start().await;
    let backup = json!({"type": "backup", "id": world.sim.add_backup(5)});
    let disk = json!({"availabilityZone": "eu01-1", "size": 5, "source": backup});
    let server = merged(world.server_spec(), json!({"availabilityZone": null}));
    for (kind, spec) in [
        ("Volume", disk),
        ("KeyPair", json!({"publicKey": PUBLIC_KEY})),
        ("Network", json!({})),
        ("Server", server),
    ] {
        world.apply(object(kind, "it", spec)).await;
        world.ready(kind, "it").await;
    }
    let lan = json!({"existingId": world.network_by_hand()});
    world.apply(object("Network", "lan", lan)).await;
    let prefix = world.in_cloud("Network", "it").await["ipv4"]["prefixes"][0].take();
    let zone = world.in_cloud("Server", "it").await["availabilityZone"].take();
    let writes = world.cloud_writes();
    for (kind, edit) in [
        (
            "Volume",
            json!({"performanceClass": "storage_premium_perf1"}),
        ),
        ("Volume", json!({"performanceClass": null})),
        ("Volume", json!({"source": null})),
        ("KeyPair", json!({"publicKey": format!("{PUBLIC_KEY}\n")})),
        ("Network", json!({"ipv4": {"prefix": prefix}})),
        ("Network", json!({"ipv4": null})),
        ("Server", json!({"availabilityZone": zone})),
        ("Server", json!({"availabilityZone": null})),
        (
            "Server",
            json!({"networkId": null, "networkRef": {"name": "lan"}}),
        ),
    ] {
        world.edit(kind, "it", edit.clone()).await;
        world.ready(kind, "it").await;
        crate::recovery::assert_only_relabelled(&world, writes.len());
    }
    world.finish().await;
}

#[tokio::test]
async fn a_real_change_that_admission_cannot_see_stalls_and_harms_nothing() {
    let world = World::start().await;
    let (old, new) = (json!({"userData": "#one"}), json!({"userData": "#two"}));
    world.ready_machine("web", old.clone()).await;
    let server = merged(world.server_spec(), old.clone());
    world.apply(object("Server", "vm", server)).await;
    world.ready("Server", "vm").await;
    let writes = world.cloud_writes();
    for (kind, name) in [(MACHINE, "web"), ("Server", "vm")] {
        world.edit(kind, name, new.clone()).await;
        stalls(&world, kind, name, "ReplacementRequired", &["userData"]).await;
        world.edit(kind, name, old.clone()).await;
        world.ready(kind, name).await;
    }
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn a_mistyped_project_region_or_zone_can_be_corrected_until_something_is_made() {
    const TYPO: &str = "5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4b";
    let world = World::start().await;
    world.sim.intercept(|call| {
        (call.project.as_deref() == Some(TYPO)).then(|| Effect::error(403, "forbidden"))
    });
    let vm = machine("web", json!({"ssh": {"publicKey": PUBLIC_KEY}}))["spec"].take();
    let disk = json!({"availabilityZone": "eu01-1", "size": 5});
    let (project, region) = (json!({"projectId": TYPO}), json!({"region": "eu10"}));
    let zone = json!({"availabilityZone": "eu01-9"});
    let cases = [
        (MACHINE, vm.clone(), &project),
        (MACHINE, vm.clone(), &region),
        (MACHINE, vm, &zone),
        ("Volume", disk.clone(), &project),
        ("Volume", disk, &zone),
        ("Server", world.server_spec(), &project),
        ("Network", json!({}), &region),
        ("SecurityGroup", json!({}), &project),
        ("PublicIp", json!({}), &project),
    ];
    for (index, (kind, spec, typo)) in cases.into_iter().enumerate() {
        let name = format!("typo-{index}");
        let wrong = merged(spec.clone(), typo.clone());
        world.apply(object(kind, &name, wrong)).await;
        world.condition(kind, &name, "Stalled").await;
        world.apply(object(kind, &name, spec)).await;
        world.ready(kind, &name).await;
        world.refused_edit(kind, &name, typo.clone()).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn a_child_that_becomes_a_ref_and_a_child_again_is_the_same() {
    let world = World::start().await;
    let own = json!({"volumes": [{"name": "data", "size": 5, "deletionPolicy": "Delete"}]});
    let prefix = json!({"network": {"ipv4": {"prefix": "10.9.0.0/24"}}});
    world
        .ready_machine("web", merged(own.clone(), prefix.clone()))
        .await;
    let (network, changes) = (world.only("Network").await, world.cloud_changes());
    let by_ref = json!({
        "volumes": [{"name": "data", "ref": {"name": "web.data"}}],
        "network": {"id": network.cloud_id()},
    });
    for spec in [by_ref, merged(own, prefix)] {
        world.ready_machine("web", spec).await;
        assert_eq!(world.cloud_changes(), changes);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_is_being_made_again_keeps_its_boot_disk_under_in_place() {
    let world = World::start().await;
    let defaults =
        |image| json!({"defaults": format!("{{machineType: g2i.2, image: {{name: {image}}} }}")});
    world.set_template("t", defaults("Ubuntu 24.04")).await;
    world.apply_from_template("web", "t", json!({})).await;
    world.ready(MACHINE, "web").await;
    let refusal = world
        .sim
        .inject(Fault::on("create_server", Effect::status(503)).forever());
    world.delete("Server", "web").await;
    world
        .until("the old server is gone", || refusal.hits() > 0)
        .await;

    world.set_template("t", defaults("Debian 12")).await;
    world.stalled(MACHINE, "web", "ReplacementRequired").await;
    assert_eq!(world.sim.calls("create_volume").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn going_back_to_a_network_whose_object_is_being_pruned_keeps_to_that_network() {
    let world = World::start().await;
    let replace = json!({"updatePolicy": "Replace"});
    world.ready_machine("web", replace).await;
    let first = world.get("Network", "web").await;
    let outage = Fault::on("delete_network", Effect::status(503));
    world
        .sim
        .inject(outage.for_resource(first.cloud_id()).forever());
    let smaller = json!({"network": {"ipv4": {"prefixLength": 26}}});
    world.edit(MACHINE, "web", smaller).await;
    world.reason("Network", "web", "CloudUnavailable").await;

    world.edit(MACHINE, "web", json!({"network": null})).await;
    let web = settled(&world, MACHINE, "web").await;
    assert!(web.is_ready(), "{}", web.message());
    assert_eq!(world.only("Network").await.cloud_id(), first.cloud_id());
    let server = world.in_cloud(MACHINE, "web").await;
    assert_eq!(server["nics"][0]["networkId"], first.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn the_network_of_a_server_that_is_being_created_can_be_written_down() {
    let world = World::start().await;
    world.sim.hold(Collection::Server);
    world.apply(machine("web", json!({}))).await;
    let has_server = |it: &Value| it["status"]["built"]["importId"].is_array();
    let web = world.wait(MACHINE, "web", "has a server", has_server).await;
    let network = json!({"id": world.only("Network").await.cloud_id()});
    world
        .edit(MACHINE, "web", json!({"network": network}))
        .await;
    world.sim.release(Collection::Server);
    assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), web.cloud_id());
    world.finish().await;
}
