//! Machines under an installed release, and the release's own life.

use serde_json::{Value, json};
use stackit_machine_dev::cluster::Options;
use stackit_machine_dev::harness::*;

use super::kubelet::{assert_nothing_forbidden, run_pod};
use super::{RELEASE, helm, install, namespaced};
use crate::process::refusal_to_start;

const CRD: &str = "CustomResourceDefinition";

const TEMPLATE: &str = r#"
apiVersion: compute.sostackit.dev/v1alpha1
kind: MachineTemplate
metadata: {name: extras}
spec:
  generate: [{name: password, type: Password}]
  resources: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
    ---
    {apiVersion: v1, kind: Secret, metadata: {name: extra}}
    ---
    {apiVersion: v1, kind: Service, metadata: {name: extra}, spec: {clusterIP: None}}
    ---
    {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: extra}, addressType: IPv4}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: extra}}
    ---
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: extra}
    spec: {podSelector: {}}
"#;

/// A cluster without our CRDs, whose namespace `ops` holds a key in the Secret `key`.
pub async fn bare_cluster(options: Options) -> World {
    let options = Options {
        crds: false,
        ..options
    };
    let setup = World::setup().cluster(options).namespace("ops");
    let world = setup.without_operator().start().await;
    world.apply(key_secret("key", &world.sim.key_json())).await;
    world
}

/// Installs the release cluster-wide with the Secret `key`, and starts its pod.
async fn install_and_run(world: &World, chart: &str, values: Value) {
    let own_key = json!({"credentials": {"existingSecret": "key", "namespaces": ["ops"]}});
    install(world, chart, merged(own_key, values)).await;
    let established = ["wait", "--for=condition=Established", "crd", "--all"];
    world.cluster.kubectl(&established).await.unwrap();
    world.cluster.restart_controller_manager().await.unwrap();
    run_pod(world).await;
}

/// Creates, edits, pauses, replaces and deletes a machine with every feature.
async fn live_a_full_life(world: &World, spec: Value) {
    let user_data = json!({"metadata": {"name": "boot"}, "data": {"script": "#!/bin/sh"}});
    world
        .apply(merged(
            user_data,
            json!({"apiVersion": "v1", "kind": "ConfigMap"}),
        ))
        .await;
    let features = json!({
        "volumes": [{"name": "data", "size": 10, "deletionPolicy": "Delete"}],
        "publicIp": true,
        "firewall": [{"port": 22, "from": "203.0.113.0/24"}],
        "ssh": {"generate": true},
        "userDataFrom": {"configMapKeyRef": {"name": "boot", "key": "script"}},
        "updatePolicy": "Replace",
    });
    world.apply(machine("web", merged(features, spec))).await;
    world.ready(MACHINE, "web").await;
    world.event(MACHINE, "web", "").await;
    world.edit(MACHINE, "web", json!({"paused": true})).await;
    world.condition("Server", "web", "Paused").await;
    let edit = json!({"paused": false, "publicIp": false, "image": {"name": "Debian 12"}});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;

    world.delete_with(MACHINE, "web", Cascade::Foreground).await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    assert!(world.operator.terminate().await.unwrap().success());
    assert_nothing_forbidden(world);
}

/// A copy of the chart as Flux hands it to Helm: without its symbolic links.
async fn chart_from_flux(world: &World) -> String {
    let copy = world.dir.join("chart").display().to_string();
    let script = r#"cp -RP "$0" "$1" && find "$1" -type l -delete"#;
    let mut shell = Launch::of("/bin/sh".into(), &["-c", script, &chart(), &copy]);
    shell.env("PATH", "/usr/bin:/bin").stdout().await.unwrap();
    copy
}

/// A copy of the chart with an outdated CRD.
async fn older_chart(world: &World) -> String {
    let copy = chart_from_flux(world).await;
    let crd = format!("{copy}/files/crds/stackitmachines.yaml");
    let current = std::fs::read_to_string(&crd).unwrap();
    std::fs::write(crd, current.replace("- svm", "- old")).unwrap();
    copy
}

async fn may(world: &World, user: &str, verb: &str, resource: &str) -> bool {
    let question = [
        "auth",
        "can-i",
        verb,
        resource,
        "--as",
        user,
        "-n",
        &world.namespace,
    ];
    world.cluster.kubectl(&question).await.is_ok()
}

#[tokio::test]
async fn the_packaged_chart_serves_a_whole_cluster_with_no_request_forbidden() {
    let world = bare_cluster(Options::default()).await;
    let said = refusal_to_start(&world.operator.launch()).await;
    assert!(
        said.contains("servers.compute.sostackit.dev") && said.contains("kubectl apply"),
        "{said}"
    );

    let folder = world.dir.path().to_str().unwrap();
    helm(&world, &["package", &chart(), "--destination", folder])
        .await
        .unwrap();
    let package = format!("{folder}/stackit-machine-{}.tgz", env!("CARGO_PKG_VERSION"));
    let kinds = json!({"allowedKinds": [
        {"version": "v1", "kind": "ServiceAccount", "resource": "serviceaccounts"},
        {"group": "networking.k8s.io", "version": "v1", "kind": "NetworkPolicy", "resource": "networkpolicies"},
    ]});
    install_and_run(&world, &package, kinds).await;

    world.apply(TEMPLATE).await;
    world.ready("MachineTemplate", "extras").await;
    let spec = json!({"template": {"name": "extras"}, "credentialsRef": {"name": "key"}});
    live_a_full_life(&world, spec).await;
    world.finish().await;
}

#[tokio::test]
async fn the_chart_as_flux_delivers_it_serves_the_oldest_kubernetes_that_it_admits() {
    let oldest = Options {
        oldest: true,
        ..Options::default()
    };
    let world = bare_cluster(oldest).await;
    let running = world.objects.client().apiserver_version().await.unwrap();
    let version = format!("{}.{}", running.major, running.minor);
    for (file, claim) in [
        (
            "charts/stackit-machine/Chart.yaml",
            format!(">={version}.0-0"),
        ),
        ("docs/install.md", format!("Kubernetes {version} or later")),
    ] {
        let text = std::fs::read_to_string(in_repository(file)).unwrap();
        assert!(text.contains(&claim), "{file} doesn't say {claim}");
    }

    install_and_run(&world, &chart_from_flux(&world).await, json!({})).await;
    live_a_full_life(&world, json!({})).await;
    world.finish().await;
}

#[tokio::test]
async fn a_release_for_one_namespace_needs_no_more_than_its_roles_and_a_projected_token() {
    let world = World::setup().without_operator().start().await;
    let identity = json!({"credentials": {
        "workloadIdentity": {"serviceAccountEmail": world.sim.account().email},
        "namespaces": [world.namespace],
    }});
    let chart = chart_from_flux(&world).await;
    install(&world, &chart, merged(namespaced(&world), identity)).await;
    let account = format!("system:serviceaccount:{}:{RELEASE}", world.namespace);
    let is_granted = async || may(&world, &account, "list", "secrets").await.then_some(());
    world.eventually("the roles are in force", is_granted).await;
    run_pod(&world).await;
    live_a_full_life(&world, json!({})).await;

    let elsewhere = ["get", "secrets", "--namespace=default", "--as", &account];
    let refusal = world.cluster.kubectl(&elsewhere).await.unwrap_err();
    assert!(refusal.to_string().contains("Forbidden"), "{refusal}");
    world.finish().await;
}

#[tokio::test]
async fn upgrading_uninstalling_reinstalling_and_deleting_crds_delete_nothing_in_the_cloud() {
    let world = bare_cluster(Options::default()).await;
    install_and_run(&world, &older_chart(&world).await, json!({})).await;
    world
        .apply(machine(
            "web",
            json!({"publicIp": true, "ssh": {"generate": true}}),
        ))
        .await;
    let alone = json!({"credentialsRef": {"name": "key"}});
    world.apply(object("Network", "alone", alone)).await;
    world.ready("Network", "alone").await;
    let web = world.ready(MACHINE, "web").await;
    let writes = world.cloud_writes();
    let short_names = async || {
        let mut crd = world
            .get(CRD, "stackitmachines.compute.sostackit.dev")
            .await;
        crd["spec"]["names"]["shortNames"].take()
    };
    assert_eq!(short_names().await, json!(["old"]));

    world.operator.terminate().await.unwrap();
    install_and_run(&world, &chart(), json!({"replicaCount": 2})).await;
    assert_eq!(short_names().await, json!(["svm"]));
    world.drift_rounds(2).await;

    world.operator.terminate().await.unwrap();
    helm(&world, &["uninstall", RELEASE]).await.unwrap();
    assert!(world.find("Deployment", RELEASE).await.is_none());
    install_and_run(&world, &chart(), json!({})).await;
    world.drift_rounds(2).await;
    assert_eq!(world.ready(MACHINE, "web").await.uid(), web.uid());

    // The machine's CRD goes first, while those of its children are in good order.
    world
        .remove(CRD, "stackitmachines.compute.sostackit.dev")
        .await;
    assert!(world.list("Server").await.is_empty());
    assert!(
        world.find("Secret", "web-connection").await.is_some(),
        "the running server's key stays"
    );
    world
        .cluster
        .kubectl(&["delete", "crd", "--all", "--timeout=60s"])
        .await
        .unwrap();
    world.remove("Secret", "key").await;
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn viewers_can_read_machines_and_editors_can_make_them_only_on_request() {
    let world = World::setup().without_operator().start().await;
    install(&world, &chart(), namespaced(&world)).await;
    for (user, role) in [("viewer", "view"), ("editor", "edit")] {
        let flags = [
            "--clusterrole",
            role,
            "--user",
            user,
            "-n",
            &world.namespace,
        ];
        let create = [&["create", "rolebinding", user], &flags[..]].concat();
        world.cluster.kubectl(&create).await.unwrap();
    }
    let until_allowed = async |user: &str, verb: &str| {
        let is_allowed = async || may(&world, user, verb, "svm").await.then_some(());
        world
            .eventually(&format!("{user} may {verb}"), is_allowed)
            .await;
    };
    until_allowed("viewer", "list").await;
    until_allowed("editor", "list").await;
    assert!(!may(&world, "editor", "create", "svm").await);

    let opt_in = json!({"rbac": {"aggregateToEdit": true}});
    install(&world, &chart(), merged(namespaced(&world), opt_in)).await;
    until_allowed("editor", "create").await;
    assert!(!may(&world, "editor", "create", "machinetemplates").await);
    assert!(!may(&world, "viewer", "create", "svm").await);
    world.finish().await;
}

#[tokio::test]
async fn helm_wait_fails_while_the_operator_is_stopped_and_succeeds_once_the_machine_is_ready() {
    let world = World::setup().without_operator().start().await;
    let folder = world.dir.join("fleet");
    std::fs::create_dir_all(folder.join("templates")).unwrap();
    let (metadata, web) = (
        "{apiVersion: v2, name: fleet, version: 1.0.0}",
        machine("web", json!({})),
    );
    world.dir.write("fleet/Chart.yaml", metadata).unwrap();
    world
        .dir
        .write("fleet/templates/web.yaml", format!("{web:#}"))
        .unwrap();
    let install = ["install", "fleet", folder.to_str().unwrap(), "--wait"];

    let failure = helm(&world, &[&install[..], &["--timeout=3s"]].concat()).await;
    let failure = failure.unwrap_err().to_string();
    assert!(
        failure.contains("web") && failure.contains("InProgress"),
        "{failure}"
    );
    helm(&world, &["uninstall", "fleet"]).await.unwrap();

    world.start_operator().await;
    helm(&world, &install).await.unwrap();
    assert!(world.get(MACHINE, "web").await.is_ready());
    world.finish().await;
}
