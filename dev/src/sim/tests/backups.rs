//! Backups, and the volumes that come from them.

use super::*;

fn of(volume: &str) -> Value {
    json!({"source": {"type": "volume", "id": volume}, "labels": {"a.b": "c"}})
}

fn from(backup: &str) -> Value {
    let source = json!({"type": "backup", "id": backup});
    volume(json!({"source": source, "size": null, "availabilityZone": "eu01-2"}))
}

#[tokio::test]
async fn a_backup_outlives_its_volume_and_restores_in_any_zone() {
    let api = Api::start().await;
    let original = api.new_volume(json!({}));
    let backup = api.make("backups", of(&original)).await;
    api.ok(&format!("DELETE volumes/{original}"), NO_BODY).await;

    let read = api.read(&format!("backups/{backup}")).await;
    assert_eq!(read["status"], "AVAILABLE");
    assert_eq!(read["volumeId"], original);
    assert_eq!(api.count("backups?label_selector=a.b%3Dc").await, 1);
    assert_eq!(api.count("backups?label_selector=a.b%3Dd").await, 0);
    assert_eq!(api.ok("POST volumes", from(&backup)).await["size"], 10);

    api.ok(&format!("DELETE backups/{backup}"), NO_BODY).await;
    assert_eq!(api.status(&format!("GET backups/{backup}")).await, 404);
    api.refuses("POST volumes", from(&backup), 404, "backup")
        .await;
}

#[tokio::test]
async fn an_unfinished_backup_holds_its_volume_and_is_of_no_use() {
    let api = Api::start().await;
    let original = api.new_volume(json!({}));
    api.hold(Volume);
    api.hold(Backup);
    let backup = api.make("backups", of(&original)).await;

    api.refuses("POST backups", of(&original), 400, "BACKING-UP")
        .await;
    api.refuses("POST volumes", from(&backup), 400, "CREATING")
        .await;
    let delete = format!("DELETE backups/{backup}");
    api.refuses(&delete, NO_BODY, 400, "CREATING").await;

    api.release(Volume);
    assert_eq!(api.field(Volume, &original, "/status"), "AVAILABLE");
}
