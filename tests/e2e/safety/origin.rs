//! Where a resource came from, and what was attached to it, outlast an edit and a lost cluster.

use super::*;

#[tokio::test]
async fn a_disk_that_was_retained_under_an_entrys_name_outlives_the_one_imported_in_its_place() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(None)).await;
    let retained = world.get("Volume", "web.data").await;
    world.ready_machine("web", json!({})).await;
    world.gone("Volume", "web.data").await;

    let (imported, spec) = (disk_by_hand(&world), with_disk(Some("Delete")));
    let mut import = spec.clone();
    import["volumes"][0]["importId"] = json!(imported);
    world.ready_machine("web", import).await;
    world.ready_machine("web", spec).await;
    assert_eq!(world.get("Volume", "web.data").await.cloud_id(), imported);

    world.remove(MACHINE, "web").await;
    kept(&world, Collection::Volume, retained.cloud_id());
    assert_eq!(world.sim.get(Collection::Volume, &imported), None);
    world.finish().await;
}

/// A group that lets out HTTPS to one network, and nothing else.
fn narrow_group(world: &World) -> String {
    let sim = &world.sim;
    let group = sim.create(Collection::SecurityGroup, json!({"name": "narrow"}));
    let id = group.text("/id");
    for rule in group.items("/rules") {
        sim.perform("delete_rule", &[id, rule.text("/id")], Value::Null);
    }
    let rule = json!({
        "direction": "egress", "ethertype": "IPv4", "protocol": "tcp",
        "portRange": {"min": 443, "max": 443}, "ipRange": "203.0.113.0/24",
    });
    sim.perform("create_rule", &[id], rule);
    id.into()
}

#[tokio::test]
async fn an_import_of_any_kind_stays_as_it_is_without_its_import_id_and_after_a_rebuild() {
    let world = World::start().await;
    let make = |collection, body| by_hand(&world, collection, body);
    let image = make(
        Collection::Image,
        json!({"name": "os", "diskFormat": "raw"}),
    );
    let network = make(Collection::Network, json!({"name": "lan"}));
    let server = make(Collection::Server, world.server_by_hand("terraform"));
    let disk = json!({"availabilityZone": "eu01-1", "size": 5});
    let imports = [
        ("SecurityGroup", narrow_group(&world), json!({})),
        ("Volume", disk_by_hand(&world), disk),
        ("Network", network, json!({})),
        ("PublicIp", make(Collection::PublicIp, json!({})), json!({})),
        ("Image", image, json!({"diskFormat": "raw"})),
        ("Server", server, world.server_spec()),
    ];
    for (kind, id, spec) in &imports {
        let import = merged(spec.clone(), json!({"importId": id}));
        world.apply(object(kind, "taken", import)).await;
        world.ready(kind, "taken").await;
        let writes = world.cloud_writes();
        world.apply(object(kind, "taken", spec.clone())).await;
        world.ready(kind, "taken").await;
        assert_eq!(world.cloud_writes(), writes, "for the {kind}");
    }

    rebuild_from_git(&world).await;
    for (kind, id, _) in &imports {
        assert_eq!(world.ready(kind, "taken").await.cloud_id(), id);
    }
    assert_only_relabelled(&world, 0);
    world.finish().await;
}

#[tokio::test]
async fn the_boot_disk_of_an_imported_server_keeps_the_fate_that_it_had() {
    for (goes, is_rebuilt) in [(false, false), (false, true), (true, false)] {
        let world = World::start().await;
        let fate = json!({"bootVolume": {"deleteOnTermination": goes}});
        let server = merged(world.server_by_hand("terraform"), fate);
        let server = world.sim.create(Collection::Server, server);
        let spec = merged(world.server_spec(), json!({"importId": server["id"]}));
        world.apply(object("Server", "vm", spec)).await;
        world.ready("Server", "vm").await;
        world.edit("Server", "vm", json!({"importId": null})).await;
        if is_rebuilt {
            rebuild_from_git(&world).await;
        }
        assert_eq!(world.ready("Server", "vm").await.cloud_id(), server["id"]);

        world.remove("Server", "vm").await;
        let disk = world
            .sim
            .get(Collection::Volume, server.text("/bootVolume/id"));
        assert_eq!(disk.is_none(), goes, "whether the boot disk went");
        world.finish().await;
    }
}

#[tokio::test]
async fn a_retained_server_loses_what_the_next_machine_no_longer_asks_for() {
    let world = World::start().await;
    let more = json!({
        "ssh": null, "deletionPolicy": "Retain",
        "labels": {"team": "web"}, "metadata": {"role": "web"},
    });
    let old = world.ready_machine("web", merged(full_spec(), more)).await;
    let disk = world.get("Volume", "web.data").await;
    let (address, group) = (
        world.only("PublicIp").await,
        world.only("SecurityGroup").await,
    );
    world.remove(MACHINE, "web").await;
    let theirs = json!({"labels": {"by": "hand"}});
    world
        .sim
        .perform("update_server", &[old.cloud_id()], theirs);

    let web = world.ready_machine("web", json!({})).await;
    assert_eq!(web.cloud_id(), old.cloud_id());
    let server = world.in_cloud(MACHINE, "web").await;
    let found = json!({
        "address": kept(&world, Collection::PublicIp, address.cloud_id())["networkInterface"],
        "disk": kept(&world, Collection::Volume, disk.cloud_id())["serverId"],
        "groups": server["nics"][0]["securityGroups"],
        "labels": [server["labels"]["team"], server["labels"]["by"]],
        "metadata": server["metadata"]["role"],
    });
    let expected = json!({
        "address": null, "disk": null, "groups": [world.sim.default_security_group()],
        "labels": [null, "hand"], "metadata": null,
    });
    assert_eq!(found.to_string(), expected.to_string());
    kept(&world, Collection::SecurityGroup, group.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn orphaned_children_that_the_next_machine_does_not_render_are_adopted_and_pruned() {
    let world = World::start().await;
    let spec = merged(full_spec(), json!({"volumes": null}));
    world.ready_machine("web", spec).await;
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;

    let smaller = json!({"updatePolicy": "Replace", "image": {"name": "Debian 12"}});
    world.ready_machine("web", smaller).await;
    let server = world.in_cloud(MACHINE, "web").await;
    assert_eq!(
        server.text("/nics/0/publicIp"),
        "",
        "it has the old address"
    );
    for (kind, count) in [
        ("PublicIp", 0),
        ("SecurityGroup", 0),
        ("KeyPair", 0),
        ("Volume", 1),
    ] {
        let is_so = || world.sim.list(collection(kind)).len() == count;
        world.until(&format!("the {kind} is pruned"), is_so).await;
    }
    world.remove(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    assert_eq!(leaves(&world).await, [Value::Null; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_that_vanished_is_lost_to_a_rebuilt_cluster_too() {
    let world = World::start().await;
    let web = world.ready_machine("web", with_disk(None)).await;
    let lost = world.get("Volume", "web.data").await;
    world.sim.remove(Collection::Volume, lost.cloud_id());
    world.stalled(MACHINE, "web", "Lost").await;
    world.drift_rounds(2).await;
    rebuild_from_git(&world).await;
    stalls(&world, MACHINE, "web", "Lost", &["web.data"]).await;
    assert_eq!(world.sim.calls("create_volume").len(), 2);

    world.delete("Volume", "web.data").await;
    world.ready(MACHINE, "web").await;
    let empty = world.in_cloud("Volume", "web.data").await;
    assert_eq!(empty["serverId"], web.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_disk_that_was_given_up_is_not_lost_to_a_rebuilt_cluster() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(Some("Delete"))).await;
    world.ready_machine("web", json!({})).await;
    world.gone("Volume", "web.data").await;
    world.operator.kill();
    world.apply(machine("web", with_disk(None))).await;
    rebuild_from_git(&world).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn a_disk_object_that_is_made_again_takes_the_disk_that_its_import_id_names() {
    let world = World::start().await;
    world.ready_machine("web", with_disk(None)).await;
    let (old, other) = (world.get("Volume", "web.data").await, disk_by_hand(&world));
    world.operator.kill();
    // Admission lets the edit through while it has no record of the disk.
    let unknown = json!({"built": {"volumes.data.importId": null}});
    world.patch_status(MACHINE, "web", unknown).await;
    let volumes = json!([{"name": "data", "importId": other}]);
    world
        .edit(MACHINE, "web", json!({ "volumes": volumes }))
        .await;
    world.delete("Volume", "web.data").await;

    world.start_operator().await;
    let has_it = |it: &Value| it.cloud_id() == other;
    world
        .wait("Volume", "web.data", "has the other disk", has_it)
        .await;
    world.ready(MACHINE, "web").await;
    kept(&world, Collection::Volume, old.cloud_id());
    world.finish().await;
}
