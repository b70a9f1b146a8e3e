//! Snapshots, and how they hold their volume.

use super::*;

#[tokio::test]
async fn a_volume_goes_after_its_snapshots_or_takes_them_along_on_request() {
    let api = Api::start().await;
    let volume = api.new_volume(json!({}));
    let first = api.make("snapshots", json!({"volumeId": volume})).await;
    api.make("snapshots", json!({"volumeId": volume})).await;
    assert_eq!(api.read(&format!("snapshots/{first}")).await["size"], 10);
    let delete = format!("DELETE volumes/{volume}");
    api.refuses(&delete, NO_BODY, 400, "snapshots").await;

    api.ok(&format!("DELETE snapshots/{first}"), NO_BODY).await;
    assert_eq!(api.count("snapshots").await, 1);
    api.ok(&format!("{delete}?cascade=true"), NO_BODY).await;
    assert!(api.is_empty());
}
