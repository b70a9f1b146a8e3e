//! What earlier releases stored must still open. docs/formats.md lists the formats.

mod capture;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use stackit_machine::api::{MachineTemplate, StackitMachine, keys};
use stackit_machine::machine::render::{self, Observed, Template};
use stackit_machine_dev::cluster::Manifest;
use stackit_machine_dev::harness::*;

const NAMESPACE: &str = "formats";
const CLUSTER_ID: &str = "fixture";
/// Stands for the UID of `kube-system`, which is new in every run.
const HOLDER: &str = "00000000-0000-4000-8000-000000000000";

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1alpha1")
}

fn read(file: &str) -> String {
    std::fs::read_to_string(folder().join(file)).unwrap()
}

fn parse_objects(text: &str) -> Vec<Value> {
    serde_json::from_str(text).unwrap()
}

fn setup() -> Setup {
    let setup = World::setup().private_cluster().namespace(NAMESPACE);
    setup.launch(|run| run.flag("--cluster-id", CLUSTER_ID))
}

/// Stores the objects as they were, but for their new UIDs. The API server must refuse nothing and
/// drop nothing.
async fn load_objects(world: &World, mut text: String) -> Vec<Value> {
    for object in parse_objects(&text) {
        let metadata = json!({"uid": null, "ownerReferences": null, "generation": null});
        let bare = merged(
            object.clone(),
            json!({"metadata": metadata, "status": null}),
        );
        text = text.replace(object.uid(), world.apply(bare).await.uid());
    }
    let mut loaded = Vec::new();
    for object in parse_objects(&text) {
        let (kind, name) = (object.kind(), object.name());
        let mut stored = world
            .patch(kind, name, json!({"metadata": object["metadata"]}))
            .await;
        if let Some(status) = object.get("status") {
            stored = world.patch_status(kind, name, status.clone()).await;
        }
        // A later schema may add defaults.
        let kept = merged(stored.clone(), object.clone()) == stored;
        assert!(
            kept,
            "{kind}/{name} was\n{object}\nand is stored as\n{stored}"
        );
        loaded.push(stored);
    }
    loaded
}

#[tokio::test]
async fn stored_objects_and_resources_open_with_nothing_dropped_made_or_changed() {
    let world = setup().without_operator().start().await;
    let holder = world.get("Namespace", "kube-system").await;
    let here = |file| read(file).replace(HOLDER, holder.uid());
    let cloud: BTreeMap<String, Vec<Value>> = serde_json::from_str(&here("cloud.json")).unwrap();
    for (kind, resources) in cloud {
        for resource in resources {
            world.sim.plant(collection(&kind), resource);
        }
    }
    let objects = load_objects(&world, here("objects.json")).await;
    for kind in LEAF_KINDS
        .into_iter()
        // The kind is younger than the fixtures.
        .filter(|kind| *kind != "NetworkInterface")
        .chain([MACHINE, "MachineTemplate", "Secret"])
    {
        assert!(
            objects.iter().any(|it| it.kind() == kind),
            "no {kind} among the fixtures"
        );
    }

    // The status is Ready already, so an answered retry is what shows that every step has run.
    let reconciled = objects
        .iter()
        .filter(|it| it["spec"]["projectId"].is_string());
    for object in reconciled
        .clone()
        .filter(|it| it["metadata"]["ownerReferences"].is_null())
    {
        world
            .annotate(object.kind(), object.name(), keys::RETRY, "open")
            .await;
    }
    world.start_operator().await;
    for object in reconciled {
        let is_open = |it: &Value| it["status"]["lastRetry"] == "open" && it.is_ready();
        world
            .wait(object.kind(), object.name(), "has been opened", is_open)
            .await;
    }
    world.stays_quiet(3).await;

    // An upgrade may add labels of ours, and nothing else. The NIC of `web` gets that machine's too.
    assert_eq!(world.cloud_changes(), ["update_nic"]);
    crate::recovery::assert_only_relabelled(&world, 0);
    for call in world.sim.writes() {
        let mut labels = call.body["labels"].as_object().unwrap().keys();
        let stored = here("cloud.json");
        // A NIC had no labels at all.
        let is_new = |key: &String| call.operation == "update_nic" || !stored.contains(key);
        assert!(labels.all(is_new), "{}", call.body);
    }
    // Each machine gains an object for the NIC that its server has, and that takes its groups.
    let mut interfaces = Vec::new();
    for machine in objects.iter().filter(|it| it.kind() == MACHINE) {
        let server = world.get("Server", machine.name()).await;
        let name = server.text("/spec/interfaceRefs/0/name");
        let interface = world.ready("NetworkInterface", name).await;
        let server = objects.iter().find(|it| it.uid() == server.uid()).unwrap();
        assert_eq!(interface.cloud_id(), server.text("/status/nics/0/nicId"));
        let groups = "/spec/securityGroupRefs";
        assert_eq!(interface.pointer(groups), server.pointer(groups));
        interfaces.push(interface);
    }
    for mut before in objects.clone() {
        let is_its = |it: &&Value| it["spec"]["importFromServerRef"]["name"] == before.name();
        let interface = interfaces.iter().find(is_its);
        if let Some(interface) = interface.filter(|_| before.kind() == "Server") {
            let refs = json!([{"name": interface.name()}]);
            let moved = json!({"interfaceRefs": refs, "securityGroupRefs": null});
            before = merged(before, json!({"spec": moved}));
        }
        let (kind, name) = (before.kind(), before.name());
        let after = world.get(kind, name).await;
        assert!(
            after.uid() == before.uid() && !after.is_deleted(),
            "{kind}/{name} was deleted"
        );
        for part in ["/spec", "/data", "/metadata/finalizers"] {
            assert_eq!(after.pointer(part), before.pointer(part), "{kind}/{name}");
        }
    }
    for seen in world.history() {
        let (kind, name) = (seen.object.kind(), seen.object.name());
        let mut known = objects.iter().chain(&interfaces);
        let is_known = known.any(|it| it.uid() == seen.object.uid());
        assert!(is_known, "{kind}/{name} was made");
    }
    world.finish().await;
}

#[test]
fn stored_machines_still_render_children_of_the_same_names() {
    let objects = parse_objects(&read("objects.json"));
    let find = |kind, name: &str| {
        objects
            .iter()
            .find(|it| it.kind() == kind && it.name() == name)
    };
    let machines: Vec<_> = objects.iter().filter(|it| it.kind() == MACHINE).collect();
    assert!(!machines.is_empty());
    for stored in machines {
        let template = find("MachineTemplate", stored.text("/spec/template/name")).map(|it| {
            let template: MachineTemplate = serde_json::from_value(it.clone()).unwrap();
            Arc::new(Template::compile(&template.spec).unwrap())
        });
        let machine: StackitMachine = serde_json::from_value(stored.clone()).unwrap();
        let children = render::preview(&machine, template, &Observed::default(), &[]).unwrap();
        let mut rendered: Vec<_> = children.iter().map(|child| child.id.to_string()).collect();

        let is_child = |it: &&Value| it.text("/metadata/ownerReferences/0/uid") == stored.uid();
        let children = objects.iter().filter(is_child);
        let mut names: Vec<_> = children
            .map(|it| format!("{}/{}", it.kind(), it.name()))
            .collect();
        // The fixtures are older than this child, whose name is as fixed as the others.
        names.push(format!(
            "NetworkInterface/{}",
            match stored.name() {
                "web" => "web.830d0d8237",
                other => other,
            }
        ));
        rendered.sort();
        names.sort();
        assert_eq!(rendered, names, "running machines would be replaced");
    }
}
