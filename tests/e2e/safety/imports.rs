//! A machine that takes over a running server.

use super::*;

/// A server made by hand, with a boot disk, a data disk and an address.
pub(super) struct Running {
    pub server: String,
    pub boot: String,
    data: String,
    address: String,
    pub network: String,
}

impl Running {
    pub(super) fn in_cloud(world: &World) -> Self {
        let (sim, data) = (&world.sim, disk_by_hand(world));
        let body = merged(
            world.server_by_hand("terraform"),
            json!({"volumes": [data]}),
        );
        let server = sim.create(Collection::Server, body);
        let address = by_hand(world, Collection::PublicIp, json!({}));
        sim.perform(
            "add_public_ip",
            &[server.text("/id"), &address],
            Value::Null,
        );
        Self {
            server: server.text("/id").into(),
            boot: server.text("/bootVolume/id").into(),
            network: world.network_by_hand(),
            data,
            address,
        }
    }

    pub(super) fn volumes(&self) -> Value {
        json!([{"name": "data", "importId": self.data, "deletionPolicy": "Delete"}])
    }

    fn by_override(&self) -> Value {
        let import = |kind, id| {
            let add = json!({"op": "add", "path": "/spec/importId", "value": id});
            json!({"kind": kind, "patch": [add]})
        };
        let spec = json!({
            "bootVolume": {"importId": self.boot, "size": 10},
            "volumes": self.volumes(),
            "network": {"id": self.network},
            "publicIp": true,
            "overrides": [import("Server", &self.server), import("PublicIp", &self.address)],
        });
        machine("web", spec)
    }

    pub(super) fn by_import_id(&self) -> Value {
        let spec = json!({
            "importId": self.server, "machineType": "g2i.2",
            "volumes": self.volumes(), "publicIp": true,
        });
        object(MACHINE, "web", spec)
    }

    /// Waits until the machine is Ready on all of this, having written only labels.
    pub(super) async fn assert_taken_over(&self, world: &World) {
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), self.server);
        assert_eq!(world.only("PublicIp").await.cloud_id(), self.address);
        assert_eq!(world.get("Volume", "web.data").await.cloud_id(), self.data);
        assert_only_relabelled(world, 0);
    }
}

/// The two ways to ask for a take-over.
const WAYS: [fn(&Running) -> Value; 2] = [Running::by_override, Running::by_import_id];

pub(super) fn edited(manifest: &Value, spec: Value) -> Value {
    merged(manifest.clone(), json!({"spec": spec}))
}

#[tokio::test]
async fn the_image_has_no_effect_while_an_override_names_the_server() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    world.apply(running.by_override()).await;
    running.assert_taken_over(&world).await;
    world.delete_with(MACHINE, "web", Cascade::Orphan).await;
    world.gone(MACHINE, "web").await;

    let other = json!({"bootVolume": null, "image": {"name": "Debian 12"}});
    world.apply(edited(&running.by_override(), other)).await;
    running.assert_taken_over(&world).await;
    world.finish().await;
}

#[tokio::test]
async fn an_import_id_and_a_machine_type_take_over_a_server_with_its_boot_disk_and_network() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let before = kept(&world, Collection::Server, &running.server);
    let spec = json!({"importId": running.server, "machineType": "g2i.2"});
    world.apply(object(MACHINE, "web", spec)).await;
    for is_rebuilt in [false, true] {
        if is_rebuilt {
            rebuild_from_git(&world).await;
        }
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), running.server);
        assert_eq!(world.only("Volume").await.cloud_id(), running.boot);
        assert_only_relabelled(&world, 0);
    }
    let now = world.in_cloud(MACHINE, "web").await;
    assert_eq!(now["nics"], before["nics"]);

    let replace = json!({"updatePolicy": "Replace", "userData": "#cloud-config"});
    world.edit(MACHINE, "web", replace).await;
    assert_ne!(world.ready(MACHINE, "web").await.cloud_id(), running.server);
    let new = world.in_cloud(MACHINE, "web").await;
    assert_eq!(new["bootVolume"]["id"], running.boot);
    assert_eq!(new["nics"][0]["networkId"], running.network);
    world.finish().await;
}

#[tokio::test]
async fn deleting_a_take_over_that_stalled_deletes_nothing() {
    for way in WAYS {
        let world = World::start().await;
        world.add_bystander().await;
        let running = Running::in_cloud(&world);
        let wrong = edited(&way(&running), json!({"availabilityZone": "eu01-2"}));
        world.apply(wrong).await;
        world.stalled(MACHINE, "web", "Conflict").await;
        world.drift_rounds(2).await;
        world.remove(MACHINE, "web").await;
        kept(&world, Collection::PublicIp, &running.address);
        assert_eq!(world.cloud_writes(), [""; 0]);
        world.finish().await;
    }
}

#[tokio::test]
async fn a_take_over_writes_nothing_until_all_of_it_matches_and_gives_both_values() {
    for way in WAYS {
        let world = World::start().await;
        world.add_bystander().await;
        let running = Running::in_cloud(&world);
        let other = by_hand(&world, Collection::Network, json!({"name": "other"}));
        let class = json!({"performanceClass": "storage_premium_perf4"});
        let elsewhere = json!([merged(running.volumes()[0].clone(), class.clone())]);
        let right = way(&running);
        for (mistake, values) in [
            (json!({"machineType": "g2i.4"}), ["g2i.4", "g2i.2"]),
            (json!({"availabilityZone": "eu01-2"}), ["eu01-2", "eu01-1"]),
            (
                json!({"network": {"id": other}}),
                [&other, &running.network],
            ),
            (json!({"bootVolume": class}), ["perf4", "perf1"]),
            (json!({"volumes": elsewhere}), ["perf4", "perf1"]),
            (
                json!({"powerState": "Deallocated"}),
                ["Deallocated", "Active"],
            ),
        ] {
            // A group could be made at once, since it needs nothing else.
            let wrong = edited(&right, merged(mistake, json!({"firewall": []})));
            world.apply(wrong).await;
            settled(&world, MACHINE, "web").await;
            world.drift_rounds(2).await;
            assert_eq!(world.cloud_writes(), [""; 0]);
            stalls(&world, MACHINE, "web", "Conflict", &values).await;
        }
        world.apply(right).await;
        running.assert_taken_over(&world).await;
        world.finish().await;
    }
}

#[tokio::test]
async fn a_server_whose_image_was_withdrawn_is_taken_over() {
    let without_image = |it: &Running| edited(&it.by_override(), json!({"image": null}));
    for way in [Running::by_override, without_image, Running::by_import_id] {
        let world = World::start().await;
        let (sim, running) = (&world.sim, Running::in_cloud(&world));
        sim.withdraw_image(&sim.public_image("Ubuntu 24.04"));
        world.apply(way(&running)).await;
        let web = settled(&world, MACHINE, "web").await;
        assert!(web.is_ready(), "{}", web.message());
        running.assert_taken_over(&world).await;
        world.finish().await;
    }
}

#[tokio::test]
async fn the_id_of_a_boot_disk_or_an_address_that_was_forgotten_can_be_added_later() {
    for forgets_disk in [true, false] {
        let world = World::start().await;
        let running = Running::in_cloud(&world);
        let whole = running.by_override();
        let forgotten = match forgets_disk {
            true => json!({"bootVolume": {"importId": null}}),
            false => json!({"overrides": [whole["spec"]["overrides"][0]]}),
        };
        world.apply(edited(&whole, forgotten)).await;
        settled(&world, MACHINE, "web").await;
        world.drift_rounds(2).await;
        world.apply(whole).await;
        running.assert_taken_over(&world).await;
        world.finish().await;
    }
}

#[tokio::test]
async fn a_new_server_gets_what_the_old_one_had_from_others_unless_the_spec_says_otherwise() {
    for way in WAYS {
        let world = World::start().await;
        let (sim, running) = (&world.sim, Running::in_cloud(&world));
        let group = by_hand(&world, Collection::SecurityGroup, json!({"name": "theirs"}));
        let (server, disk) = (running.server.as_str(), disk_by_hand(&world));
        sim.perform("add_security_group", &[server, &group], Value::Null);
        sim.perform("attach_volume", &[server, &disk], json!({}));
        let theirs = json!({"labels": {"by": "hand", "team": "old"}, "metadata": {"rack": "7"}});
        sim.perform("update_server", &[server], theirs);
        world.apply(way(&running)).await;
        running.assert_taken_over(&world).await;

        let edit = json!({
            "updatePolicy": "Replace", "userData": "#cloud-config", "labels": {"team": "new"},
        });
        world.edit(MACHINE, "web", edit).await;
        assert_ne!(world.ready(MACHINE, "web").await.cloud_id(), server);
        let new = world.in_cloud(MACHINE, "web").await;
        let has_group = |id: &str| new.items("/nics/0/securityGroups").contains(&json!(id));
        let found = json!({
            "groups": [has_group(&group), has_group(&sim.default_security_group())],
            "labels": [new["labels"]["by"], new["labels"]["team"]],
            "metadata": new["metadata"]["rack"],
            "disk": new.items("/volumes").contains(&json!(disk)),
        });
        let expected = json!({
            "groups": [true, true], "labels": ["hand", "new"], "metadata": "7", "disk": true,
        });
        assert_eq!(found.to_string(), expected.to_string());
        world.finish().await;
    }
}

#[tokio::test]
async fn an_address_that_somebody_else_put_on_a_server_moves_to_its_successor() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    let no_address = json!({"spec": {"publicIp": null}});
    world
        .apply(merged(running.by_import_id(), no_address))
        .await;
    world.ready(MACHINE, "web").await;
    let edit = json!({"updatePolicy": "Replace", "userData": "#cloud-config"});
    world.edit(MACHINE, "web", edit).await;
    assert_ne!(world.ready(MACHINE, "web").await.cloud_id(), running.server);
    let new = world.in_cloud(MACHINE, "web").await;
    let address = kept(&world, Collection::PublicIp, &running.address);
    assert_eq!(address["networkInterface"], new["nics"][0]["nicId"]);

    // Whoever put it there can still take it off.
    let taken_off = json!({"networkInterface": null});
    world
        .sim
        .perform("update_public_ip", &[&running.address], taken_off);
    let has_none = |it: &Value| it["status"]["nics"][0]["publicIp"].is_null();
    world
        .wait("Server", "web", "has no address", has_none)
        .await;
    world.drift_rounds(2).await;
    let address = kept(&world, Collection::PublicIp, &running.address);
    assert_eq!(address["networkInterface"], Value::Null);
    world.finish().await;
}

#[tokio::test]
async fn diff_calls_a_take_over_an_import_and_fails_if_the_server_does_not_match() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    for way in WAYS {
        let manifest = way(&running);
        let output = diff(&world, &manifest, &["-o", "json"])
            .output()
            .await
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        let plan: Value = serde_json::from_slice(&output.stdout).unwrap();
        let changes = plan.items("/items/0/changes");
        for (kind, name) in [("Server", "web"), ("Volume", "web.data")] {
            let change = changes
                .iter()
                .find(|it| it.kind() == kind && it["name"] == name);
            assert_eq!(change.unwrap()["action"], "import", "for the {kind}");
        }
        let resized = edited(&manifest, json!({"machineType": "g2i.4"}));
        assert_diff_would_stall(&world, &resized, &["g2i.4", "g2i.2"]).await;
    }
    assert_eq!(world.cloud_writes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn an_imported_machines_boot_disk_keeps_the_fate_that_it_had() {
    let world = World::start().await;
    for goes in [true, false] {
        let fate = json!({"bootVolume": {"deleteOnTermination": goes}});
        let server = world
            .sim
            .create(Collection::Server, merged(world.server_by_hand("vm"), fate));
        let spec = json!({"importId": server["id"], "machineType": "g2i.2"});
        world.apply(object(MACHINE, "web", spec)).await;
        world.ready(MACHINE, "web").await;
        world.remove(MACHINE, "web").await;
        let disk = world
            .sim
            .get(Collection::Volume, server.text("/bootVolume/id"));
        assert_eq!(disk.is_none(), goes);
    }
    world.finish().await;
}

#[tokio::test]
async fn an_imported_server_is_known_to_its_next_object_after_its_spec_was_respelled() {
    let world = World::start().await;
    let server = world
        .sim
        .create(Collection::Server, world.server_by_hand("vm"));
    let spec = json!({
        "importId": server["id"], "machineType": "g2i.2",
        "deletionProtection": true, "updatePolicy": "Replace",
    });
    world.apply(object(MACHINE, "web", spec)).await;
    world.ready(MACHINE, "web").await;
    world
        .edit(MACHINE, "web", json!({"image": {"name": "Debian 12"}}))
        .await;
    world.ready(MACHINE, "web").await;

    let old = world.get("Server", "web").await;
    world.delete("Server", "web").await;
    let is_back = |it: &Value| it.uid() != old.uid() && it.is_ready();
    world.wait("Server", "web", "is back", is_back).await;
    assert_eq!(world.cloud_changes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_server_object_that_goes_before_its_network_is_known_imports_again() {
    let world = World::start().await;
    let running = Running::in_cloud(&world);
    world.apply(running.by_import_id()).await;
    running.assert_taken_over(&world).await;
    world.operator.kill();
    let unknown = json!({"built": {"network.id": null}});
    world.patch_status(MACHINE, "web", unknown).await;
    let released = json!({"metadata": {"finalizers": null}});
    world.patch("Server", "web", released).await;
    world.remove("Server", "web").await;

    world.start_operator().await;
    assert_eq!(
        world.ready("Server", "web").await.cloud_id(),
        running.server
    );
    running.assert_taken_over(&world).await;
    world.finish().await;
}
