//! Resources that an object knows only by their ID.

use super::*;

/// Leaves an object as stackit-compute-operator does: a finalizer, and the ID in a Ready status.
pub async fn left_by_go_operator(
    world: &World,
    kind: &str,
    name: &str,
    spec: Value,
    cloud: &Value,
) {
    let finalizer = format!("compute.sostackit.dev/{}-finalizer", kind.to_lowercase());
    let manifest = object(kind, name, merged(spec, json!({"region": "eu01"})));
    world
        .apply(merged(
            manifest,
            json!({"metadata": {"finalizers": [finalizer]}}),
        ))
        .await;
    let ready = json!({
        "type": "Ready", "status": "True", "reason": "Available", "message": "",
        "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    let id = format!("{}Id", kind.to_lowercase());
    let status = json!({
        id: cloud["id"], "state": cloud["status"], "observedGeneration": 1, "conditions": [ready],
    });
    world.patch_status(kind, name, status).await;
}

#[tokio::test]
async fn objects_of_the_go_operator_are_taken_over_in_place() {
    let world = World::setup().without_operator().start().await;
    let labels = json!({"team": "web"});
    let create = |collection, name: &str, fields| {
        let body = merged(fields, json!({"name": name, "labels": labels}));
        world.sim.create(collection, body)
    };
    let image_spec = json!({"diskFormat": "qcow2"});
    let image = create(Collection::Image, "os", image_spec.clone());
    let network_spec = json!({"ipv4": {"prefixLength": 24, "nameservers": ["192.0.2.53"]}});
    let network = create(Collection::Network, "lan", network_spec.clone());
    let source = json!({"type": "image", "id": image["id"]});
    let disk_spec = json!({"availabilityZone": "eu01-1", "size": 16, "source": source});
    let disk = create(Collection::Volume, "boot", disk_spec.clone());
    let server = json!({
        "machineType": "g2i.2", "availabilityZone": "eu01-1", "userData": "I2Nsb3VkLWNvbmZpZw==",
        "bootVolume": {"source": {"type": "volume", "id": disk["id"]}},
        "networking": {"networkId": network["id"]},
    });
    let server = create(Collection::Server, "vm", server);
    let server_spec = json!({
        "machineType": "g2i.2", "userData": "#cloud-config", "powerState": "Active",
        "bootVolume": {}, "bootVolumeRef": {"name": "boot"}, "networkRef": {"name": "lan"},
    });
    let objects = [
        ("Server", "vm", server_spec, server),
        ("Volume", "boot", disk_spec, disk),
        ("Network", "lan", network_spec, network),
        ("Image", "os", image_spec, image),
    ];
    for (kind, name, spec, cloud) in &objects {
        let spec = merged(spec.clone(), json!({"labels": labels}));
        left_by_go_operator(&world, kind, name, spec, cloud).await;
    }

    world.start_operator().await;
    for (kind, name, _, cloud) in &objects {
        let is_held = |it: &Value| it.is_ready() && it["status"]["holder"].is_string();
        let taken = world.wait(kind, name, "is taken over", is_held).await;
        assert_eq!(taken.cloud_id(), cloud["id"]);
        let labels = world.in_cloud(kind, name).await["labels"].take();
        assert_eq!(
            (&labels["team"], &labels["sostackit.dev.name"]),
            (&json!("web"), &json!(name))
        );
    }
    world.stays_quiet(2).await;
    assert_only_relabelled(&world, 0);

    world
        .edit("Server", "vm", json!({"machineType": "g2i.4"}))
        .await;
    world.ready("Server", "vm").await;
    assert_eq!(world.in_cloud("Server", "vm").await["machineType"], "g2i.4");
    for (kind, name, ..) in &objects {
        world.remove(kind, name).await;
    }
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_deletion_that_the_go_operator_left_unfinished_is_finished() {
    let world = World::setup().without_operator().start().await;
    let network = world
        .sim
        .create(Collection::Network, json!({"name": "lan"}));
    left_by_go_operator(&world, "Network", "lan", json!({}), &network).await;
    world.delete("Network", "lan").await;
    world.start_operator().await;
    world.gone("Network", "lan").await;
    assert_eq!(world.cloud_writes(), ["delete_network"]);
    world.finish().await;
}

#[tokio::test]
async fn resources_whose_labels_were_stripped_are_still_ours() {
    let world = World::start().await;
    let volumes = json!([{"name": "data", "size": 5, "deletionPolicy": "Delete"}]);
    world
        .ready_machine("web", merged(full_spec(), json!({"volumes": volumes})))
        .await;
    let (backup, writes) = (Backup::of(&world).await, world.cloud_writes().len());
    let all_labels = || {
        Vec::from_iter(
            resources(&world)
                .into_iter()
                .map(|it| it.2["labels"].clone()),
        )
    };
    let labels = all_labels();

    relabel_all(&world, Value::Null);
    world
        .until("the labels are back", || all_labels() == labels)
        .await;
    backup.assert_recovered(&world).await;
    assert_only_relabelled(&world, writes);

    world.operator.kill();
    relabel_all(&world, Value::Null);
    world.delete_with(MACHINE, "web", Cascade::Foreground).await;
    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn another_accounts_404_does_not_mean_gone() {
    let world = World::start().await;
    let (first, second) = (world.sim.account(), world.sim.new_account());
    let data = json!({"serviceaccount.json": second.key_json});
    let metadata = json!({"name": "second"});
    world
        .apply(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}),
        )
        .await;
    // A key pair is visible to its own account only.
    for name in ["deleted", "given-up"] {
        world
            .apply(object("KeyPair", name, json!({"publicKey": PUBLIC_KEY})))
            .await;
        world.ready("KeyPair", name).await;
        world
            .edit(
                "KeyPair",
                name,
                json!({"credentialsRef": {"name": "second"}}),
            )
            .await;
        let key = world.stalled("KeyPair", name, "NotFound").await;
        assert!(key.message().contains(&first.email), "{}", key.message());
    }
    world.delete("KeyPair", "deleted").await;
    world.stalled("KeyPair", "deleted", "NotFound").await;
    assert_eq!(writes_since(&world, 2), [""; 0]);

    world
        .edit("KeyPair", "deleted", json!({"credentialsRef": null}))
        .await;
    world.gone("KeyPair", "deleted").await;
    let key = world.get("KeyPair", "given-up").await;
    world
        .annotate("KeyPair", "given-up", GIVE_UP, key.cloud_id())
        .await;
    world.ready("KeyPair", "given-up").await;
    let writes = world.sim.writes().split_off(2);
    let writes: Vec<_> = writes
        .iter()
        .map(|call| (call.operation, &call.account))
        .collect();
    assert_eq!(
        writes,
        [
            ("delete_key_pair", &first.email),
            ("create_key_pair", &second.email)
        ]
    );
    world.finish().await;
}

#[tokio::test]
async fn a_new_cluster_id_on_a_running_cluster_only_relabels() {
    let world = World::start().await;
    world.ready_machine("web", full_spec()).await;
    let (backup, writes) = (Backup::of(&world).await, world.cloud_writes().len());
    world
        .operator
        .configure(|run| run.flag("--cluster-id", "prod"));
    world.start_operator().await;
    let has_new_id = || {
        resources(&world)
            .iter()
            .all(|(_, _, it)| it["labels"][CLUSTER] == "prod")
    };
    world.until("all bear the new ID", has_new_id).await;
    backup.assert_recovered(&world).await;
    assert_only_relabelled(&world, writes);
    world.finish().await;
}
