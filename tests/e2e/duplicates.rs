//! A create that surfaces long after the operator has given up on it, and has sent another.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Injected;

/// Gives each object, named `it`, its resource at the second attempt, and then lets the first
/// attempt through. Returns the objects as they were before that.
async fn surface_late(world: &World, specs: &[(&str, Value)]) -> Vec<Value> {
    let mut first_attempts: Vec<Injected> = Vec::new();
    for (kind, spec) in specs {
        let create = collection(kind).operation("create");
        let parked = world.sim.inject(Fault::on(&create, Effect::ParkBefore));
        world.apply(object(kind, "it", spec.clone())).await;
        world.until("it is sent", || parked.hits() == 1).await;
        first_attempts.push(parked);
    }
    world.start_operator().await;

    let mut objects = Vec::new();
    for (kind, _) in specs {
        if *kind == "Image" {
            world.upload_image("it").await;
        }
        objects.push(world.ready(kind, "it").await);
    }
    first_attempts.iter().for_each(Injected::release);
    objects
}

fn disk() -> Value {
    json!({"availabilityZone": "eu01-1", "size": 1})
}

fn ids(world: &World, kind: &str) -> Vec<String> {
    let mut all = world.sim.list(collection(kind));
    all.retain(|resource| resource["labels"]["sostackit.dev.name"] == "it");
    all.iter().map(|it| it.text("/id").into()).collect()
}

#[tokio::test]
async fn a_late_duplicate_that_can_hold_no_data_is_removed() {
    let world = World::start().await;
    let specs = [
        ("Network", json!({})),
        ("SecurityGroup", json!({})),
        ("PublicIp", json!({})),
        ("Image", json!({"diskFormat": "raw"})),
    ];
    for before in surface_late(&world, &specs).await {
        let kind = before.kind();
        assert_eq!(
            world.event(kind, "it", "Duplicate").await["type"],
            "Warning"
        );
        let only_the_recorded = || ids(&world, kind) == [before.cloud_id()];
        world.until("the other is gone", only_the_recorded).await;
        let after = world.ready(kind, "it").await;
        assert_eq!(after.cloud_id(), before.cloud_id());
        assert!(!after.is("Duplicate"));
    }
    world.finish().await;
}

#[tokio::test]
async fn a_late_duplicate_that_may_hold_data_is_reported_until_a_person_deletes_it() {
    let world = World::start().await;
    let specs = [("Volume", disk()), ("Server", world.server_spec())];
    let mut duplicates = Vec::new();
    for before in surface_late(&world, &specs).await {
        let kind = before.kind();
        let after = world.condition(kind, "it", "Duplicate").await;
        assert!(after.is_ready());
        assert_eq!(after.cloud_id(), before.cloud_id());
        let other = ids(&world, kind).remove(1);
        let message = after.condition("Duplicate").text("/message");
        assert!(message.contains(&other), "{message}");
        world.event(kind, "it", &other).await;
        duplicates.push((before, other));
    }
    world.start_operator().await;
    world.stays_quiet(2).await;

    for (before, other) in duplicates {
        let kind = before.kind();
        assert_eq!(ids(&world, kind), [before.cloud_id(), &other]);
        world.sim.remove(collection(kind), &other);
        let is_clear = |object: &Value| object.is_ready() && !object.is("Duplicate");
        world.wait(kind, "it", "has no duplicate", is_clear).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn a_late_duplicate_goes_with_its_object() {
    let world = World::start().await;
    surface_late(&world, &[("Volume", disk())]).await;
    world.condition("Volume", "it", "Duplicate").await;
    world.remove("Volume", "it").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_new_disk_is_remembered_while_lists_lack_it_even_if_its_object_vanishes() {
    let setup = World::setup().launch(|it| it.flag("--create-grace", "1h"));
    let world = setup.start().await;
    let disk = |name| {
        object(
            "Volume",
            name,
            json!({"size": 1, "availabilityZone": "eu01-1"}),
        )
    };
    world.apply(disk("other")).await;
    world.ready("Volume", "other").await;
    world.sim.set_list_lag(std::time::Duration::from_secs(3600));
    world.apply(disk("data")).await;
    let first = world.ready("Volume", "data").await;
    // Kubernetes does the same if a delete crosses the write that adds the finalizer.
    world.edit("Volume", "data", json!({"paused": true})).await;
    world.delete("Volume", "data").await;
    let forced = json!({"metadata": {"finalizers": null}});
    world.patch("Volume", "data", forced).await;
    world.gone("Volume", "data").await;
    world.drift_rounds(3).await;

    world.apply(disk("data")).await;
    let second = world.ready("Volume", "data").await;
    assert_eq!(second.cloud_id(), first.cloud_id());
    world.finish().await;
}
