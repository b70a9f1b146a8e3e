//! Networks and volumes, and through them what all resources share.

use super::*;

#[tokio::test]
async fn a_transition_takes_its_time() {
    let api = Api::start().await;
    api.set_timings(Timings::quick());
    let created = api.ok("POST networks", json!({"name": "a"})).await;
    assert_eq!(created["status"], "CREATING");
    until(|| api.field(Network, &id(&created), "/status") == "CREATED").await;
    api.ok(&format!("DELETE networks/{}", id(&created)), NO_BODY)
        .await;
    until(|| api.is_empty()).await;
    let took = api.history()[1].at - api.calls("delete_network")[0].at;
    assert!(took >= Timings::quick().delete);
}

#[tokio::test]
async fn a_hold_keeps_states_and_an_edited_status_outlasts_it() {
    let api = Api::start().await;
    api.hold(Volume);
    let good = api.make("volumes", volume(json!({}))).await;
    let bad = api.make("volumes", volume(json!({}))).await;
    assert_eq!(api.field(Volume, &good, "/status"), "CREATING");
    assert_eq!(api.status(&format!("DELETE volumes/{good}")).await, 400);
    api.edit(Volume, &bad, json!({"status": "ERROR"}));
    api.release(Volume);
    assert_eq!(api.field(Volume, &good, "/status"), "AVAILABLE");
    assert_eq!(api.read(&format!("volumes/{bad}")).await["status"], "ERROR");
}

#[tokio::test]
async fn bodies_and_paths_are_checked() {
    let api = Api::start().await;
    for (changes, message) in [
        (json!({"labels": {"a/b": "c"}}), "does not match regex"),
        (json!({"labels": {"a": "/etc"}}), "does not match regex"),
        (
            json!({"labels": {"stackit-a": "b"}}),
            "does not match regex",
        ),
        (
            json!({"labels": {"a": "b".repeat(64)}}),
            "does not match regex",
        ),
        (json!({"name": ""}), "does not match regex"),
        (json!({"status": "AVAILABLE"}), "unsupported"),
        (json!({"availabilityZone": null}), "missing"),
        (json!({"availabilityZone": "eu02-1"}), "not valid"),
        (json!({"performanceClass": "fast"}), "not valid"),
        (json!({"size": null}), "missing"),
        (json!({"size": 16_001}), "16000"),
    ] {
        api.refuses("POST volumes", volume(changes), 400, message)
            .await;
    }
    api.refuses(
        "POST networks",
        json!({"name": "a", "dhcp": null}),
        400,
        "not nullable",
    )
    .await;
    api.refuses("GET volumes/1", NO_BODY, 400, "invalid uuid")
        .await;
    api.refuses("GET volumes?label_selector=a=b,", NO_BODY, 400, "selector")
        .await;
    api.refuses(
        "GET /v2/regions/eu09/availability-zones",
        NO_BODY,
        400,
        "eu09",
    )
    .await;
    assert!(api.is_empty());
    assert!(api.writes().iter().all(|call| !call.took_effect));
}

#[tokio::test]
async fn labels_merge_select_and_are_on_record() {
    let api = Api::start().await;
    api.new_volume(json!({"labels": {"a": "1"}}));
    let ours = api
        .make("volumes", volume(json!({"labels": {"a": "1", "b": "2"}})))
        .await;
    let patch = json!({"labels": {"b": null, "c": ""}});
    let patched = api.ok(&format!("PATCH volumes/{ours}"), patch).await;
    assert_eq!(patched["labels"], json!({"a": "1", "c": ""}));
    assert_eq!(api.count("volumes?label_selector=a%3D1").await, 2);
    assert_eq!(api.count("volumes?label_selector=a%3D1,c").await, 1);
    api.ok(&format!("DELETE volumes/{ours}"), NO_BODY).await;

    let keys = |labels: &Labels| labels.keys().cloned().collect::<String>();
    let history = api.history().into_iter();
    let history: Vec<_> = history
        .map(|it| (it.change, keys(&it.labels), it.account.is_some()))
        .collect();
    let expected = [
        (Change::Created, "a".to_owned(), false),
        (Change::Created, "ab".to_owned(), true),
        (Change::Relabelled, "ac".to_owned(), true),
        (Change::Deleted, "ac".to_owned(), true),
    ];
    assert_eq!(history, expected);
    let writes = api.writes();
    assert!(writes.iter().all(|call| call.id.as_ref() == Some(&ours)));
    assert_eq!(
        writes
            .iter()
            .map(|call| keys(&call.labels))
            .collect::<Vec<_>>(),
        ["ab", "ab", "ac"]
    );
}

#[tokio::test]
async fn a_lagging_list_hides_what_a_read_by_id_finds() {
    let api = Api::start().await;
    api.set_list_lag(Duration::from_secs(3600));
    let network = api.make("networks", json!({"name": "a"})).await;
    assert_eq!(api.count("networks").await, 0);
    assert_eq!(api.status(&format!("GET networks/{network}")).await, 200);
    api.set_list_lag(Duration::ZERO);
    assert_eq!(api.count("networks").await, 1);
}

#[tokio::test]
async fn a_network_takes_a_prefix_or_a_length_and_reorders_its_nameservers() {
    let api = Api::start().await;
    let create = |ipv4| json!({"name": "a", "ipv4": ipv4, "ipv6": {"prefixLength": 64}});
    let both = json!({"prefix": "10.1.0.0/24", "prefixLength": 24});
    for ipv4 in [both, json!({"nameservers": []})] {
        api.refuses("POST networks", create(ipv4), 400, "oneOf")
            .await;
    }
    let network = api
        .make("networks", create(json!({"prefix": "10.1.0.0/24"})))
        .await;
    assert_eq!(api.field(Network, &network, "/ipv4/gateway"), "10.1.0.1");

    let patch = json!({"ipv4": {"gateway": null, "nameservers": ["192.0.2.1", "192.0.2.2"]}});
    api.ok(&format!("PATCH networks/{network}"), patch).await;
    let ipv4 = &api.read(&format!("networks/{network}")).await["ipv4"];
    assert_eq!(ipv4.get("gateway"), Some(&Value::Null));
    assert_eq!(ipv4["nameservers"], json!(["192.0.2.2", "192.0.2.1"]));
}

#[tokio::test]
async fn a_volume_only_grows_and_must_fit_its_source() {
    let api = Api::start().await;
    let original = api.new_volume(json!({"performanceClass": "storage_premium_perf4"}));
    let resize = format!("POST volumes/{original}/resize");
    api.refuses(&resize, json!({"size": 10}), 400, "greater")
        .await;
    api.ok(&resize, json!({"size": 20})).await;

    let from = |kind, id: &str| volume(json!({"size": null, "source": {"type": kind, "id": id}}));
    let copy = api.ok("POST volumes", from("volume", &original)).await;
    assert_eq!(
        (&copy["size"], text(&copy["performanceClass"])),
        (&json!(20), "storage_premium_perf4")
    );
    assert_eq!(
        api.ok("POST volumes", from("backup", &api.add_backup(7)))
            .await["size"],
        7
    );

    let snapshot = api.add_snapshot("eu01-1", 20);
    for (changes, message) in [
        (json!({"availabilityZone": "eu01-m"}), "zone"),
        (json!({"size": 19}), "less"),
        (
            json!({"performanceClass": "storage_premium_perf1"}),
            "inherited",
        ),
    ] {
        api.refuses(
            "POST volumes",
            merged(from("snapshot", &snapshot), changes),
            400,
            message,
        )
        .await;
    }
    api.refuses("POST volumes", from("backup", &snapshot), 404, "backup")
        .await;
}

#[tokio::test]
async fn quotas_count_what_exists_and_a_refusal_leaves_nothing() {
    let api = Api::start().await;
    api.set_quota(Quota::Volumes, 1);
    let first = api.new_volume(json!({}));
    api.refuses(
        "POST volumes",
        volume(json!({})),
        413,
        "Quota exceeded for volumes",
    )
    .await;
    api.refuses(
        "POST servers",
        api.server(json!({})),
        403,
        "Quota exceeded for volumes",
    )
    .await;
    api.remove(Volume, &first);
    api.set_quota(Quota::Vcpu, 1);
    api.refuses(
        "POST servers",
        api.server(json!({"machineType": "g2i.2"})),
        403,
        "vcpu",
    )
    .await;
    assert!(api.list(Server).is_empty() && api.list(Volume).is_empty());

    api.make("servers", api.server(json!({}))).await;
    let quotas = &api.read("quotas").await["quotas"];
    assert_eq!(quotas["vcpu"], json!({"limit": 1, "usage": 1}));
    assert_eq!(
        [&quotas["ram"]["usage"], &quotas["gigabytes"]["usage"]],
        [4096, 10]
    );
}

#[tokio::test]
async fn each_region_has_its_own_machine_types() {
    let api = Api::start().await;
    assert_eq!(api.read("machine-types/c1.4").await["vcpus"], 8);
    assert_eq!(api.status("GET machine-types/g3i.1").await, 404);
    let eu02 = api
        .read(&format!(
            "/v2/projects/{PROJECT}/regions/eu02/machine-types"
        ))
        .await;
    assert!(
        eu02["items"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == "g3i.1")
    );
}
