//! Disks that are encrypted with a key of the user's.

use serde_json::{Value, json};
use stackit_machine_dev::{harness::*, sim::Quirk};

const KEYRING: &str = "aaaaaaaa-0000-4000-8000-000000000001";
const KEY: &str = "bbbbbbbb-0000-4000-8000-000000000002";
const ACCOUNT: &str = "disks@sa.stackit.cloud";

fn key(version: i64) -> Value {
    json!({"keyringId": KEYRING, "keyId": KEY, "keyVersion": version, "serviceAccount": ACCOUNT})
}

fn volume(extra: Value) -> Value {
    let spec = json!({"availabilityZone": "eu01-1", "size": 10, "encryption": key(1)});
    object("Volume", "disk", merged(spec, extra))
}

#[tokio::test]
async fn a_disk_keeps_its_key_and_a_rebuilt_cluster_knows_which() {
    let world = World::start().await;
    let retained = volume(json!({"deletionPolicy": "Retain"}));
    world.apply(retained).await;
    let disk = world.ready("Volume", "disk").await;
    assert_eq!(disk["status"]["encrypted"], true);
    let sent = &world.sim.calls("create_volume")[0].body["encryptionParameters"];
    let expected = json!({
        "kekKeyringId": KEYRING, "kekKeyId": KEY, "kekKeyVersion": 1, "serviceAccount": ACCOUNT,
    });
    assert_eq!(*sent, expected);
    for other in [key(2), Value::Null] {
        let edit = json!({"encryption": other});
        let refusal = world.refused_edit("Volume", "disk", edit).await;
        assert!(refusal.contains("encryption.keyVersion"), "{refusal}");
    }

    world.remove("Volume", "disk").await;
    world.apply(volume(json!({"encryption": key(2)}))).await;
    let stalled = world.stalled("Volume", "disk", "Conflict").await;
    assert!(stalled.message().contains("another key"));
    world.apply(volume(json!({}))).await;
    let found = world.ready("Volume", "disk").await;
    assert_eq!(found.cloud_id(), disk.cloud_id());
    assert_eq!(world.cloud_writes(), ["create_volume"]);
    world.finish().await;
}

#[tokio::test]
async fn an_import_that_asks_for_encryption_takes_only_an_encrypted_disk() {
    let world = World::start().await;
    let plain = json!({"availabilityZone": "eu01-1", "size": 10});
    let [plain, encrypted] = [0; 2].map(|_| world.sim.create(Collection::Volume, plain.clone()));
    let (id, flag) = (encrypted.text("/id"), json!({"encrypted": true}));
    world.sim.edit(Collection::Volume, id, flag);
    world.apply(volume(json!({"importId": plain["id"]}))).await;
    let stalled = world.stalled("Volume", "disk", "Conflict").await;
    assert!(stalled.message().contains("encryption"));
    assert_eq!(world.cloud_writes(), [""; 0]);

    // Nobody can tell its key, so writing one down is no change.
    for encryption in [Value::Null, key(1), key(2), Value::Null] {
        let spec = json!({"importId": id, "encryption": encryption});
        world.apply(volume(spec)).await;
        assert_eq!(world.ready("Volume", "disk").await.cloud_id(), id);
    }
    assert_eq!(world.cloud_changes(), [""; 0]);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_whose_key_is_refused_stalls_and_is_made_again_on_request() {
    let world = World::start().await;
    world.sim.set_quirk(Quirk::KeyUnusable, true);
    world.apply(volume(json!({}))).await;
    let failed = world.stalled("Volume", "disk", "Error").await;
    for part in ["ERROR_KMS-ENCRYPTION-PARAMS", "spec.encryption", "give-up"] {
        assert!(failed.message().contains(part), "{}", failed.message());
    }
    world.stays_quiet(2).await;

    world.sim.set_quirk(Quirk::KeyUnusable, false);
    let (give_up, id) = ("compute.sostackit.dev/give-up", failed.cloud_id());
    world.annotate("Volume", "disk", give_up, id).await;
    world.ready("Volume", "disk").await;
    let writes = ["create_volume", "delete_volume", "create_volume"];
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn a_machines_key_can_be_corrected_until_its_disks_work_and_outlasts_a_hand_over() {
    let world = World::start().await;
    let disks = |version| {
        let data = json!({"name": "data", "size": 10, "encryption": key(version)});
        json!({"bootVolume": {"encryption": key(version)}, "volumes": [data]})
    };
    world.sim.set_quirk(Quirk::KeyUnusable, true);
    world.apply(machine("web", disks(9))).await;
    let have_failed = |web: &Value| {
        let versions =
            |disk| web["status"]["built"][format!("{disk}.encryption.keyVersion")].clone();
        ["bootVolume", "volumes.data"].map(versions) == [0; 2].map(|_| json!(["9", "*", ""]))
    };
    world
        .wait(MACHINE, "web", "shows both failures", have_failed)
        .await;
    world.stalled(MACHINE, "web", "Error").await;

    world.sim.set_quirk(Quirk::KeyUnusable, false);
    world.edit(MACHINE, "web", disks(1)).await;
    world.ready(MACHINE, "web").await;
    let made = world.sim.list(Collection::Volume);
    assert_eq!(
        Vec::from_iter(made.iter().map(|it| &it["encrypted"])),
        [true; 2]
    );
    let refusal = world.refused_edit(MACHINE, "web", disks(2)).await;
    for path in ["bootVolume.encryption", "volumes[].encryption"] {
        assert!(refusal.contains(path), "{refusal}");
    }

    let (old, writes) = (world.get("Volume", "web.data").await, world.cloud_writes());
    world.delete("Volume", "web.data").await;
    let is_back = |new: &Value| new.uid() != old.uid() && new.is_ready();
    let new = world.wait("Volume", "web.data", "is back", is_back).await;
    assert_eq!(new["status"]["built"], old["status"]["built"]);
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}
