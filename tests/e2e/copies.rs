//! Disks that are filled from a snapshot or a backup, on an account that namespaces share.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const NAMESPACE: &str = "sostackit.dev.namespace";

async fn only_its_own_namespace_may_restore(
    kind: &str,
    collection: Collection,
    of: fn(&str) -> Value,
) {
    let world = World::start().await;
    let disk = json!({"availabilityZone": "eu01-1", "size": 10});
    let copy = |owner: &str, labels: Value| {
        let original = merged(disk.clone(), json!({"labels": {NAMESPACE: owner}}));
        let original = world.sim.create(Collection::Volume, original);
        let copy = merged(of(original.text("/id")), json!({"labels": labels}));
        json!({"source": {"type": kind, "id": world.sim.create(collection, copy)["id"]}})
    };
    let sources = [
        ("of-theirs", copy("other", json!({}))),
        (
            "theirs",
            copy(&world.namespace, json!({NAMESPACE: "other"})),
        ),
        ("ours", copy(&world.namespace, json!({}))),
    ];
    for (name, source) in sources {
        let spec = merged(disk.clone(), source);
        world.apply(object("Volume", name, spec)).await;
    }
    for name in ["of-theirs", "theirs"] {
        let stalled = world.stalled("Volume", name, "Conflict").await;
        assert!(stalled.message().contains("belongs to namespace other"));
    }
    world.ready("Volume", "ours").await;
    assert_eq!(world.cloud_writes(), ["create_volume"]);
    world.finish().await;
}

#[tokio::test]
async fn another_namespaces_snapshot_is_refused() {
    let of = |volume: &str| json!({"volumeId": volume});
    only_its_own_namespace_may_restore("snapshot", Collection::Snapshot, of).await;
}

#[tokio::test]
async fn another_namespaces_backup_is_refused() {
    let of = |volume: &str| json!({"source": {"type": "volume", "id": volume}});
    only_its_own_namespace_may_restore("backup", Collection::Backup, of).await;
}
