//! Each limit of docs/limits.md: what is at it works, and what is past it is refused by name.

use serde_json::{Map, Value, json};
use stackit_machine::api::limits::*;
use stackit_machine::machine::render::limits::VALUES_BYTES;
use stackit_machine_dev::cluster::API_VERSION;
use stackit_machine_dev::harness::*;

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn map(count: usize) -> Value {
    Map::from_iter((0..count).map(|i| (format!("k{i}"), json!("v")))).into()
}

/// Templates are cluster-scoped, so each world's is named after its namespace.
fn template(world: &World, spec: Value) -> Value {
    let metadata = json!({"name": world.namespace});
    json!({"apiVersion": API_VERSION, "kind": "MachineTemplate", "metadata": metadata, "spec": spec})
}

#[tokio::test]
async fn admission_takes_each_limit_and_refuses_one_more_naming_field_and_limit() {
    let world = World::setup().without_operator().start().await;
    let server = world.server_spec();
    let manifest = |kind: &str, name: &str, spec| match kind {
        MACHINE => machine(name, spec),
        "MachineTemplate" => template(&world, spec),
        "Server" => object(kind, name, merged(server.clone(), spec)),
        _ => object(kind, name, spec),
    };
    type Fill = fn(usize) -> Value;
    let text: Fill = |n| "x".repeat(n).into();
    let refs: Fill = |n| list(n, |i| json!({"name": format!("r{i}")}));
    let ids: Fill = |n| list(n, |i| format!("aaaaaaaa-0000-4000-8000-{i:012}").into());
    let disks: Fill = |n| list(n, |i| json!({"name": format!("v{i}"), "size": 1}));
    let firewall: Fill = |n| list(n, |i| json!({"port": i + 1, "from": "10.0.0.0/8"}));
    let egress: Fill = |n| list(n, |i| json!({"port": i + 1, "toGroup": "db"}));
    let rules: Fill = |n| list(n, |i| json!({"port": i + 1, "cidr": "10.0.0.0/8"}));
    let url: Fill =
        |n| json!({"url": format!("{:x<n$}", "https://images.example/"), "diskFormat": "raw"});
    fn operations(count: usize) -> Value {
        let patch = list(count, |_| json!({"op": "remove", "path": "/spec/labels"}));
        json!({"kind": "Server", "patch": patch})
    }
    let passwords: Fill = |n| list(n, |i| json!({"name": format!("p{i}"), "type": "Password"}));
    let cases: [(&str, &str, usize, Fill); 20] = [
        (MACHINE, "userData", MAX_USER_DATA_BYTES, text),
        (MACHINE, "volumes", MAX_VOLUMES, disks),
        (
            MACHINE,
            "bootVolume",
            MAX_VOLUME_GB as usize,
            |n| json!({"size": n}),
        ),
        (MACHINE, "firewall", MAX_RULES, firewall),
        (MACHINE, "egress", MAX_RULES, egress),
        (MACHINE, "securityGroupRefs", MAX_SECURITY_GROUPS - 1, refs),
        (MACHINE, "labels", MAX_LABELS, map),
        (MACHINE, "metadata", MAX_METADATA, map),
        (MACHINE, "image", MAX_URL_LENGTH, url),
        (MACHINE, "overrides", MAX_OVERRIDES, |n| {
            list(n, |_| operations(1))
        }),
        (MACHINE, "overrides", MAX_OVERRIDES, |n| {
            json!([operations(n)])
        }),
        ("Server", "userData", MAX_USER_DATA_BYTES, text),
        ("Server", "volumeRefs", MAX_VOLUMES, refs),
        ("Server", "securityGroups", MAX_SECURITY_GROUPS, ids),
        ("Server", "securityGroupRefs", MAX_SECURITY_GROUPS, refs),
        ("SecurityGroup", "rules", MAX_RULES, rules),
        ("Network", "labels", MAX_LABELS, map),
        ("MachineTemplate", "generate", MAX_GENERATED, passwords),
        ("MachineTemplate", "defaults", MAX_TEMPLATE_LENGTH, text),
        ("MachineTemplate", "resources", MAX_TEMPLATE_LENGTH, text),
    ];
    for (index, (kind, field, limit, fill)) in cases.into_iter().enumerate() {
        let with = |amount| manifest(kind, &format!("case-{index}"), json!({field: fill(amount)}));
        let refusal = world.refusal(with(limit + 1)).await;
        let is_clear = refusal.contains(field) && refusal.contains(&limit.to_string());
        assert!(is_clear, "{kind} {field}: {refusal:.600}");
        let accepted = world.apply(with(limit)).await;
        world.delete(kind, accepted.name()).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn a_machine_at_the_limits_of_user_data_labels_and_metadata_runs() {
    let world = World::start().await;
    let user_data = "x".repeat(MAX_USER_DATA_BYTES);
    let spec =
        json!({"userData": user_data, "labels": map(MAX_LABELS), "metadata": map(MAX_METADATA)});
    let web = world.ready_machine("web", spec).await;
    assert_eq!(world.sim.user_data(web.cloud_id()), Some(user_data.into()));
    assert_eq!(
        world.in_cloud(MACHINE, "web").await["metadata"],
        map(MAX_METADATA)
    );
    world.finish().await;
}

#[tokio::test]
async fn too_much_user_data_in_a_config_map_stalls_until_it_is_cut() {
    let world = World::start().await;
    let config = |bytes| {
        let (metadata, data) = (json!({"name": "init"}), json!({"text": "x".repeat(bytes)}));
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    };
    world.apply(config(MAX_USER_DATA_BYTES + 1)).await;
    let from = json!({"configMapKeyRef": {"name": "init", "key": "text"}});
    world
        .apply(machine("web", json!({"userDataFrom": from})))
        .await;
    let web = world.stalled(MACHINE, "web", "InvalidReference").await;
    assert!(
        web.message().contains("the limit is 49149"),
        "{}",
        web.message()
    );
    assert!(world.sim.calls("create_server").is_empty());

    world.apply(config(MAX_USER_DATA_BYTES)).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

fn with_values(world: &World, name: &str, values: Value) -> Value {
    object(
        MACHINE,
        name,
        json!({"template": {"name": world.namespace, "values": values}}),
    )
}

#[tokio::test]
async fn values_past_their_size_stall_the_machine() {
    let world = World::start().await;
    world
        .apply(template(&world, json!({"builtin": false})))
        .await;
    let of_size = |bytes| json!({"k": "x".repeat(bytes - r#"{"k":""}"#.len())});
    world
        .apply(with_values(&world, "web", of_size(VALUES_BYTES + 1)))
        .await;
    let web = world.stalled(MACHINE, "web", "InvalidValues").await;
    assert!(
        web.message().contains("the limit is 262144"),
        "{}",
        web.message()
    );

    world
        .apply(with_values(&world, "web", of_size(VALUES_BYTES)))
        .await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn values_nested_too_deep_to_parse_hold_up_no_other_machine() {
    let world = World::setup().without_operator().start().await;
    world
        .apply(template(&world, json!({"builtin": false})))
        .await;
    // The harness can't parse such an object either, so kubectl keeps it in another namespace.
    let other = format!("{}-deep", world.namespace);
    let kubectl = async |args: &[&str]| {
        let args = [&["--namespace", &other], args].concat();
        world.cluster.kubectl(&args).await.unwrap()
    };
    kubectl(&["create", "namespace", &other]).await;
    let nested = (0..200).fold(json!(1), |inner, _| json!({"k": inner}));
    let manifests = [
        with_values(&world, "deep", nested),
        with_values(&world, "web", json!({})),
    ];
    let file = world
        .dir
        .write("machines.json", manifests.map(|it| it.to_string()).concat());
    kubectl(&["create", "--filename", file.unwrap().to_str().unwrap()]).await;

    world
        .operator
        .configure(|run| run.flag("--namespace", &other));
    world.start_operator().await;
    let timeout = format!("--timeout={}s", PATIENCE.as_secs());
    kubectl(&["wait", "svm/web", "--for=condition=Ready", &timeout]).await;
    kubectl(&["wait", "svm/deep", "--for=condition=Stalled", &timeout]).await;
    let messages = kubectl(&[
        "get",
        "svm/deep",
        "-o=jsonpath={.status.conditions[*].message}",
    ])
    .await;
    assert!(messages.contains("recursion limit"), "{messages}");
    kubectl(&["delete", "svm/deep"]).await;
    world.finish().await;
}

#[tokio::test]
async fn an_oversized_reply_is_refused_and_taken_for_nothing() {
    let world = World::start().await;
    let item = json!({"items": [{"name": "x".repeat(5 << 20)}]});
    let oversized = Effect::body(200, item.to_string());
    let fault = world
        .sim
        .inject(Fault::on("list_networks", oversized).forever());
    world.apply(object("Network", "lan", json!({}))).await;
    let is_refused = |lan: &Value| lan.message().contains("over the limit of 4 MiB");
    world
        .wait("Network", "lan", "names the limit", is_refused)
        .await;
    assert_eq!(world.cloud_writes(), [""; 0]);

    fault.release();
    world.ready("Network", "lan").await;
    world.finish().await;
}
