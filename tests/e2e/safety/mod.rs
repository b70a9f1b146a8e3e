//! No ordinary edit or delete loses data or a running server.

mod addresses;
mod checks;
mod children;
mod deletion;
mod edits;
mod go_operator;
mod imports;
mod interrupted_imports;
mod origin;
mod orphaning;
mod released;
mod routes;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Change;

use crate::recovery::assert_only_relabelled;
use crate::templates::assert_says;

/// The defaults that a machine can't do without.
const MINIMAL: &str = "machineType: g2i.2\nimage: {name: Ubuntu 24.04}\n";

/// The spec of one data disk, `data`.
fn with_disk(policy: Option<&str>) -> Value {
    let disk = json!({"name": "data", "size": 5});
    json!({"volumes": [merged(disk, json!({"deletionPolicy": policy}))]})
}

/// A machine with a child of every kind, all of which would go with it.
fn full_spec() -> Value {
    let rest = json!({
        "publicIp": true,
        "firewall": [{"port": 22, "from": "203.0.113.0/24"}],
        "ssh": {"publicKey": PUBLIC_KEY},
    });
    merged(with_disk(Some("Delete")), rest)
}

async fn leaves(world: &World) -> Vec<Value> {
    let mut all = Vec::new();
    for kind in LEAF_KINDS {
        all.extend(world.list(kind).await);
    }
    all
}

fn by_hand(world: &World, collection: Collection, body: Value) -> String {
    world.sim.create(collection, body).text("/id").into()
}

fn disk_by_hand(world: &World) -> String {
    let body = json!({"name": "terraform", "availabilityZone": "eu01-1", "size": 5});
    by_hand(world, Collection::Volume, body)
}

/// A cloud resource that must still be there.
#[track_caller]
fn kept(world: &World, collection: Collection, id: &str) -> Value {
    let found = world.sim.get(collection, id);
    let found = found.filter(|it| it["status"] != "DELETING");
    found.unwrap_or_else(|| panic!("{collection:?} {id} was destroyed"))
}

/// What the operator has made and destroyed in these collections, in order.
fn made_and_destroyed(world: &World, collections: &[Collection]) -> Vec<(Change, Collection)> {
    let mut history = world.sim.history();
    history.retain(|step| step.change != Change::Relabelled && step.account.is_some());
    history.retain(|step| collections.contains(&step.collection));
    Vec::from_iter(history.iter().map(|step| (step.change, step.collection)))
}

/// Waits until an object is Ready or Stalled for its present spec.
async fn settled(world: &World, kind: &str, name: &str) -> Value {
    let is_so = |it: &Value| it.is_observed() && (it.is("Ready") || it.is("Stalled"));
    world.wait(kind, name, "is Ready or Stalled", is_so).await
}

/// Waits until an object stalls with this reason and these texts, in any case.
/// It must not be Ready first.
async fn stalls(world: &World, kind: &str, name: &str, reason: &str, parts: &[&str]) -> Value {
    let says = |it: &Value| {
        let message = it.message().to_lowercase();
        parts.iter().all(|it| message.contains(&it.to_lowercase()))
    };
    let is_so = |it: &Value| {
        let has_stalled = it.is("Stalled") && it.reason() == reason && says(it);
        it.is_observed() && (has_stalled || it.is("Ready"))
    };
    let goal = format!("stalls with {reason}, saying {parts:?}");
    let object = world.wait(kind, name, &goal, is_so).await;
    assert!(
        !object.is("Ready"),
        "{kind}/{name} is Ready, and never {goal}"
    );
    object
}

/// Stops the operator, and loses every object with its status. Gives them as they were.
async fn lose_objects(world: &World) -> Vec<Value> {
    world.operator.kill();
    let all = [leaves(world).await, world.list(MACHINE).await].concat();
    for old in &all {
        let released = json!({"metadata": {"finalizers": null}});
        world.patch(old.kind(), old.name(), released).await;
        if !old.is_deleted() {
            world.remove(old.kind(), old.name()).await;
        }
    }
    all
}

/// Loses every object, and applies again those that a user wrote.
async fn rebuild_from_git(world: &World) {
    for old in lose_objects(world).await {
        if old.items("/metadata/ownerReferences").is_empty() {
            let manifest = object(old.kind(), old.name(), old["spec"].clone());
            world.apply(manifest).await;
        }
    }
    world.start_operator().await;
}

/// The launch of `diff` on a manifest.
fn diff(world: &World, manifest: &Value, args: &[&str]) -> Launch {
    let file = world.dir.write("input.json", manifest.to_string()).unwrap();
    world.cli_launch(&[&["diff", "-f", file.to_str().unwrap()], args].concat())
}

async fn assert_diff_would_stall(world: &World, manifest: &Value, parts: &[&str]) {
    let output = diff(world, manifest, &[]).output().await.unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    for part in [&["would stall"], parts].concat() {
        assert!(said.contains(part), "{part:?} is not in {said}");
    }
}
