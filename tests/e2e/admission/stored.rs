//! What the API server stores: its defaults, and objects as stackit-compute-operator wrote them.

use serde_json::{from_value, json};
use stackit_machine::api::{self, Kind};
use stackit_machine_dev::cluster::Cluster;

use super::Verdict::Accepted;
use super::{Desk, fields};

#[tokio::test]
async fn a_new_object_of_any_kind_has_a_status_that_is_not_current() {
    for kind in [
        "StackitMachine",
        "MachineTemplate",
        "Network",
        "Volume",
        "Image",
        "Server",
        "SecurityGroup",
        "PublicIp",
        "KeyPair",
        "NetworkInterface",
    ] {
        let mut desk = Desk::open(kind).await;
        let manifest = desk.manifest("");
        let stored = desk.objects.apply(manifest).await.unwrap();
        assert_eq!(
            stored["status"],
            json!({"observedGeneration": -1}),
            "{kind}"
        );
    }
}

#[tokio::test]
async fn the_schema_adds_nothing_to_a_machines_spec() {
    let mut desk = Desk::open("StackitMachine").await;
    let manifest = desk.manifest("bootVolume: {}, network: {ipv4: {}}, ssh: {}, volumes: [{name: a, size: 1}], firewall: [{from: 10.0.0.0/8}]");
    let stored = desk.objects.apply(&manifest).await.unwrap();
    assert_eq!(stored["spec"], manifest["spec"]);
    assert_eq!(
        json!(from_value::<api::StackitMachine>(stored).unwrap().spec),
        manifest["spec"]
    );
}

#[tokio::test]
#[rustfmt::skip]
async fn manifests_for_the_go_operator_apply_unchanged() {
    for (kind, spec) in [
        ("Server", "bootVolume: {}"),
        ("Server", "imageId: $A, bootVolume: {size: 32, performanceClass: storage_premium_perf1, deleteOnTermination: true}"),
        ("Server", "bootVolumeRef: null, imageId: $A, networkRef: null, networkId: $B, securityGroups: [$A], serviceAccountMails: []"),
        ("Network", "name: '', vpcId: '', routingTableId: '', existingId: '', ipv4: {prefixLength: 24, vpcNetworkRangeId: ''}"),
        ("Volume", "name: '', performanceClass: '', description: '', bootable: true, source: {type: image, id: $A}"),
        ("Volume", "existingId: $A, availabilityZone: unused, size: null"),
        ("Image", "minDiskSize: 0, config: {architecture: '', diskBus: virtio, uefi: true}"),
    ] {
        let mut desk = Desk::open(kind).await;
        desk.creates(&[(spec, Accepted)]).await;
        desk.close();
    }
}

#[tokio::test]
async fn a_server_of_the_go_operator_decodes_with_blank_fields_unset() {
    let mut desk = Desk::open("Server").await;
    let manifest = desk
        .manifest("name: '', availabilityZone: '', keypairName: '', userData: '', bootVolume: {}");
    desk.objects.apply(&manifest).await.unwrap();
    let status = fields(
        "serverId: $A, state: ACTIVE, powerStatus: RUNNING, machineType: g2i.2, nics: [{ipv4: 10.0.0.5}]",
    );
    let name = manifest["metadata"]["name"].as_str().unwrap();
    let stored = desk
        .objects
        .patch_status("Server", name, status.clone())
        .await;

    let server: api::Server = from_value(stored.unwrap()).unwrap();
    assert_eq!(server.cloud_id(), status["serverId"].as_str());
    assert_eq!(server.spec.name, None);
    let set = fields("bootVolumeRef: {name: boot}, networkRef: {name: net}");
    assert_eq!(api::server_build(&json!(server.spec)), api::digest(&set));
}

#[tokio::test]
async fn kubectl_shows_a_machines_readiness_type_and_addresses() {
    let mut desk = Desk::open("StackitMachine").await;
    let manifest = desk.manifest("");
    let stored = desk.objects.apply(manifest).await.unwrap();
    let [name, namespace] =
        ["name", "namespace"].map(|key| stored["metadata"][key].as_str().unwrap());
    let status = fields(
        "conditions: [{type: Ready, status: 'True', reason: Active, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}], \
         addresses: [{type: InternalIP, address: 10.0.0.5}, {type: ExternalIP, address: 192.0.2.7}]",
    );
    desk.objects
        .patch_status(desk.kind, name, status)
        .await
        .unwrap();

    let cluster = Cluster::shared().await.unwrap();
    for selector in ["svm", "stackit"] {
        let table = cluster
            .kubectl(&["get", selector, "--namespace", namespace])
            .await
            .unwrap();
        let row = table.lines().find(|row| row.contains(name)).unwrap();
        let cells: Vec<_> = row.split_whitespace().skip(1).take(5).collect();
        assert_eq!(cells, ["True", "Active", "g2i.2", "10.0.0.5", "192.0.2.7"]);
    }
}
