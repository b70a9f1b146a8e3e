//! Finding cloud resources again when the objects or the cluster have changed under them.

mod conflicts;
mod moving;
mod restore;
pub mod take_over;

use kube::api::PostParams;
use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const CLUSTER: &str = "sostackit.dev.cluster";
const HOLDER: &str = "sostackit.dev.holder";
const GIVE_UP: &str = "compute.sostackit.dev/give-up";
const CONNECTION: &str = "web-connection";

/// A machine with a child of every kind.
fn full_spec() -> Value {
    json!({
        "volumes": [{"name": "data", "size": 5}],
        "publicIp": true,
        "firewall": [{"port": 22, "from": "203.0.113.0/24"}],
        "ssh": {"generate": true},
    })
}

/// The machine `web` and all that belongs to it, as the API server shows them.
struct Backup {
    machine: Value,
    children: Vec<Value>,
    secrets: Vec<Value>,
}

impl Backup {
    async fn of(world: &World) -> Self {
        let mut children = Vec::new();
        for kind in LEAF_KINDS {
            children.extend(world.list(kind).await);
        }
        Self {
            machine: world.get(MACHINE, "web").await,
            children,
            secrets: Vec::from_iter(world.find("Secret", CONNECTION).await),
        }
    }

    /// Stops the operator and removes the objects, as if their cluster had burnt down.
    async fn then_lose_cluster(world: &World) -> Self {
        world.operator.kill();
        let backup = Self::of(world).await;
        for object in backup.children_first() {
            let (kind, name) = (object.kind(), object.name());
            let released = json!({"metadata": {"finalizers": null}});
            world.patch(kind, name, released).await;
            world.remove(kind, name).await;
        }
        backup
    }

    fn children_first(&self) -> impl DoubleEndedIterator<Item = &Value> {
        let rest = self.secrets.iter().chain(&self.children);
        rest.chain([&self.machine])
    }

    /// Waits until the machine is Ready, with the same children and cloud IDs as before.
    async fn assert_recovered(&self, world: &World) {
        let web = world.ready(MACHINE, "web").await;
        assert_eq!(web.cloud_id(), self.machine.cloud_id());
        assert_eq!(
            web.items("/status/resourceStatuses").len(),
            self.children.len()
        );
        for old in &self.children {
            let child = world.ready(old.kind(), old.name()).await;
            assert_eq!(child.cloud_id(), old.cloud_id(), "{}", old.kind());
            assert_eq!(child.text("/metadata/ownerReferences/0/uid"), web.uid());
        }
        for old in &self.secrets {
            assert_eq!(world.get("Secret", CONNECTION).await["data"], old["data"]);
        }
    }
}

/// Creates an object as a backup tool does: with no UID, status or owner, unless it exists already.
async fn restore(world: &World, object: &Value) {
    let unowned = json!({"metadata": {"ownerReferences": null}});
    restore_with_owner(world, &merged(object.clone(), unowned)).await;
}

async fn restore_with_owner(world: &World, object: &Value) {
    let metadata = json!({"uid": null, "resourceVersion": null, "managedFields": null});
    let manifest = merged(
        object.clone(),
        json!({"metadata": metadata, "status": null}),
    );
    let (api, manifest) = (
        world.objects.api(object.kind()),
        serde_json::from_value(manifest),
    );
    match api.create(&PostParams::default(), &manifest.unwrap()).await {
        Err(kube::Error::Api(status)) if status.reason == "AlreadyExists" => {}
        created => drop(created.unwrap()),
    }
}

/// The cloud writes after the first `count`.
fn writes_since(world: &World, count: usize) -> Vec<&'static str> {
    world.cloud_writes().split_off(count)
}

/// Asserts that the writes after the first `count` changed labels and nothing else.
pub fn assert_only_relabelled(world: &World, count: usize) {
    for call in world.sim.writes().split_off(count) {
        let fields = call
            .body
            .as_object()
            .into_iter()
            .flat_map(|body| body.keys());
        let relabels = call.operation.starts_with("update_") && fields.eq(["labels"]);
        assert!(relabels, "{} {}", call.operation, call.body);
    }
}

/// Every cloud resource, with its kind and ID.
fn resources(world: &World) -> Vec<(Collection, String, Value)> {
    let of = |collection| {
        let id = if collection == Collection::KeyPair {
            "/name"
        } else {
            "/id"
        };
        let listed = world.sim.list(collection).into_iter();
        // A NIC without a name came with its server, and is a part of that.
        let listed = listed.filter(move |it| collection != Collection::Nic || it["name"] != "");
        listed.map(move |it| (collection, it.text(id).to_owned(), it))
    };
    Collection::ALL.into_iter().flat_map(of).collect()
}

fn relabel_all(world: &World, labels: Value) {
    for (collection, id, _) in resources(world) {
        world.sim.edit(collection, &id, json!({"labels": labels}));
    }
}
