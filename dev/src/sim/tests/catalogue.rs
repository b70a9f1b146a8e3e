use super::*;

#[tokio::test]
async fn every_listed_performance_class_can_be_ordered() {
    let api = Api::start().await;
    let classes = api.read("volume-performance-classes").await;
    assert_eq!(classes["items"][4]["name"], "storage_premium_perf4");
    for class in classes["items"].as_array().unwrap() {
        api.new_volume(json!({"performanceClass": class["name"]}));
    }
}

#[tokio::test]
async fn a_server_joins_only_an_affinity_group_that_exists() {
    let api = Api::start().await;
    let unknown = api.server(json!({"affinityGroup": NO_SUCH_ID}));
    api.refuses("POST servers", unknown, 404, "affinity").await;
    let read = format!("GET affinity-groups/{NO_SUCH_ID}");
    assert_eq!(api.status(&read).await, 404);

    let group = api.add_affinity_group();
    let server = api.new_server(json!({"affinityGroup": group}));
    let group = api.read(&format!("affinity-groups/{group}")).await;
    assert_eq!(group["members"], json!([server]));
}

#[tokio::test]
async fn a_retired_machine_type_runs_on_and_cannot_be_ordered() {
    let api = Api::start().await;
    let old = api.new_server(json!({}));
    let other = api.new_server(json!({"machineType": "g2i.2"}));
    let offered = api.count("machine-types").await;
    api.retire_machine_type("g2i.1");

    assert_eq!(api.count("machine-types").await, offered - 1);
    assert_eq!(api.status("GET machine-types/g2i.1").await, 404);
    let again = api.server(json!({}));
    api.refuses("POST servers", again, 400, "type").await;
    let resize = format!("POST servers/{other}/resize");
    let retired = json!({"machineType": "g2i.1"});
    api.refuses(&resize, retired, 400, "type").await;
    for action in ["deallocate", "start"] {
        api.ok(&format!("POST servers/{old}/{action}"), NO_BODY)
            .await;
    }
    assert_eq!(api.field(Server, &old, "/machineType"), "g2i.1");
}
