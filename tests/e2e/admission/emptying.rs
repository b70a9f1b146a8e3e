//! A server-side apply can empty any map or object, although Kubernetes turns one into a null.

use stackit_machine_dev::harness::{MACHINE, World};

use super::*;
use crate::templates::only;

#[tokio::test]
#[rustfmt::skip]
async fn an_emptied_object_is_stored_empty_and_an_emptied_map_has_no_keys() {
    let from_image = "bootVolumeRef: null, imageId: $A";
    for (kind, full, empty) in [
        (MACHINE, "labels: {a: b}, metadata: {a: b}", "labels: {}, metadata: {}"),
        (MACHINE, "bootVolume: {size: 40}, ssh: {generate: true}", "bootVolume: {}, ssh: {}"),
        (MACHINE, "network: {dhcp: false}", "network: {}"),
        (MACHINE, "network: {ipv6: {prefixLength: 64}}", "network: {ipv6: {}}"),
        (MACHINE, "template: {name: t, values: {a: 1}}", "template: {name: t, values: {}}"),
        (MACHINE, "template: {name: t, values: {a: {b: 1}}}", "template: {name: t, values: {a: {}}}"),
        ("MachineTemplate", "parameters: {properties: {a: {type: string}}}", "parameters: {properties: {}}"),
        ("MachineTemplate", "builtin: false, maxUnavailable: 2, allowOverrides: true", ""),
        ("Network", "labels: {a: b}, ipv4: {prefixLength: 24}", "labels: {}, ipv4: {}"),
        ("Image", "config: {uefi: true}", "config: {}"),
        ("Server", &format!("{from_image}, metadata: {{a: b}}"), &format!("{from_image}, metadata: {{}}")),
    ] {
        let mut desk = Desk::open(kind).await;
        let (mut edited, fresh) = (desk.manifest(full), desk.manifest(empty));
        desk.objects.apply(&edited).await.unwrap();
        edited["spec"] = fresh["spec"].clone();
        let mut specs = Vec::new();
        for manifest in [edited, fresh] {
            let stored = desk.objects.apply(manifest).await.expect(empty);
            let mut spec = stored["spec"].clone();
            for map in ["labels", "metadata", "bootVolume"] {
                let keys = spec[map].take();
                assert!(keys.is_null() || keys == json!({}), "{map} is {keys}");
            }
            decode(stored).expect(empty);
            specs.push(spec);
        }
        assert_eq!(specs[0], specs[1]);
    }
}

#[tokio::test]
async fn two_managers_keep_their_own_keys_of_a_map() {
    let mut desk = Desk::open(MACHINE).await;
    let mut manifest = desk.manifest("");
    let mut stored = Value::Null;
    for (manager, labels) in [("git", "a: b"), ("billing", "c: d"), ("git", "")] {
        manifest["spec"]["labels"] = fields(labels);
        stored = desk.objects.apply_as(manager, &manifest).await.unwrap();
    }
    assert_eq!(stored["spec"]["labels"], json!({"c": "d"}));
}

#[tokio::test]
async fn an_apply_leaves_a_boot_disks_policy_that_another_manager_set() {
    let mut desk = Desk::open(MACHINE).await;
    let mut manifest = desk.manifest("");
    let mut stored = Value::Null;
    for (manager, disk) in [("person", "deletionPolicy: Retain"), ("git", "size: 40")] {
        manifest["spec"]["bootVolume"] = fields(disk);
        stored = desk.objects.apply_as(manager, &manifest).await.unwrap();
    }
    assert_eq!(stored["spec"]["bootVolume"]["deletionPolicy"], "Retain");
}

#[tokio::test]
async fn emptying_the_maps_of_a_machine_takes_their_keys_off_its_server() {
    let world = World::start().await;
    let full = json!({"labels": {"team": "shop"}, "metadata": {"role": "web"}});
    world.ready_machine("web", full).await;
    let empty = json!({"labels": {}, "metadata": {}});
    world.ready_machine("web", empty).await;

    let server = world.in_cloud(MACHINE, "web").await;
    assert!(server["labels"]["team"].is_null(), "{server}");
    assert!(server["metadata"]["role"].is_null(), "{server}");
    world.stays_quiet(2).await;
    world.finish().await;
}

const GADGETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                selector: &map {type: object, additionalProperties: {type: string}}
                notes: *map";

#[tokio::test]
async fn a_template_can_empty_a_map_in_a_child_whose_schema_is_not_ours() {
    let setup = World::setup().launch(|it| it.flag("--allow-kind", "Gadget.example.com/v1"));
    let world = setup.private_cluster().without_operator().start().await;
    world.apply(GADGETS).await;
    let kind = "example.com/v1/Gadget";
    let is_served = async || world.objects.list(kind).await.ok();
    world.eventually("gadgets are served", is_served).await;
    world.start_operator().await;

    let gadget = |selector: &str| {
        let head = "apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}";
        only(&[&format!(
            "{{{head}, spec: {{selector: {selector}, notes: {{}} }} }}"
        )])
    };
    world.set_template("t", gadget("{app: web}")).await;
    world.apply_from_template("web", "t", json!({})).await;
    world.ready(MACHINE, "web").await;
    world
        .edit(kind, "g", json!({"notes": {"by": "hand"}}))
        .await;

    world.set_template("t", gadget("{}")).await;
    let expected = json!({"selector": {}, "notes": {"by": "hand"}});
    let is_emptied = async || (world.get(kind, "g").await["spec"] == expected).then_some(());
    world.eventually("the selector is empty", is_emptied).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}
