use super::*;

#[tokio::test]
async fn the_control_plane_collects_garbage_audits_and_survives_a_restart() -> Result<()> {
    let options = Options {
        crds: false,
        ..Options::default()
    };
    let cluster = Cluster::start(options).await?;
    let objects = cluster.objects("default").await?;
    let owner = "{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}";
    let uid = objects.apply(owner).await?["metadata"]["uid"].take();
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}]);
    let metadata = json!({"name": "child", "ownerReferences": owners});
    let child = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    objects.apply(child).await?;

    objects
        .delete("ConfigMap", "owner", Cascade::Background)
        .await?;
    let collected = async || {
        ensure!(objects.get("ConfigMap", "child").await?.is_none());
        Ok(())
    };
    cluster.wait_until("the child is gone", collected).await?;

    let token = format!("--token={}", cluster.operator_token());
    let create = [&token, "create", "configmap", "audited"];
    cluster.kubectl(&create).await?;
    let audited = async || {
        ensure!(cluster.request_counts(OPERATOR_USER)?.get("create") == Some(&1));
        Ok(())
    };
    cluster.wait_until("the create is logged", audited).await?;

    cluster.start_api_server().await?;
    cluster.kubectl(&["get", "configmap", "audited"]).await?;

    let folder = cluster.dir.path().to_owned();
    drop(cluster);
    assert!(!folder.exists());
    Ok(())
}
