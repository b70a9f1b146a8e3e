//! How an edit of a template spreads over its machines.

use std::collections::BTreeSet;

use super::*;
use crate::failures::lasting::impatient;

async fn set_defaults(world: &World, machine_type: &str, image: &str, rest: Value) {
    let defaults = format!("machineType: {machine_type}\nimage: {{name: {image}}}");
    world
        .set_template("t", merged(json!({"defaults": defaults}), rest))
        .await;
}

async fn set_type(world: &World, machine_type: &str, max_unavailable: usize) {
    let limit = json!({"maxUnavailable": max_unavailable});
    set_defaults(world, machine_type, "Ubuntu 24.04", limit).await;
}

/// Ready machines of one template, each with its name and its `updatePolicy`.
async fn fleet(machines: &[(&str, &str)]) -> World {
    fill(World::start().await, machines).await
}

async fn fill(world: World, machines: &[(&str, &str)]) -> World {
    set_type(&world, "g2i.2", 1).await;
    for (name, policy) in machines {
        world
            .apply_from_template(name, "t", json!({"updatePolicy": policy}))
            .await;
    }
    for (name, _) in machines {
        world.ready(MACHINE, name).await;
    }
    world
}

/// Waits until the template's report on its latest edit has this text, and returns the template.
async fn reported(world: &World, text: &str) -> Value {
    let says = |template: &Value| {
        let report = template.condition("RolledOut");
        report["observedGeneration"] == template["metadata"]["generation"]
            && report.text("/message").contains(text)
    };
    let goal = format!("reports {text:?}");
    world
        .wait(TEMPLATE, &world.template_name("t"), &goal, says)
        .await
}

/// Waits until this many machines wait for their turn, and returns them.
async fn queued(world: &World, count: usize) -> Vec<Value> {
    let look = async || {
        let mut machines = world.list(MACHINE).await;
        machines.retain(|it| it.condition("Applied")["reason"] == "WaitingForRollout");
        (machines.len() == count).then_some(machines)
    };
    world
        .eventually(&format!("{count} machines are queued"), look)
        .await
}

/// The most Servers that were edited and not Ready again at any one time.
fn most_down_at_once(world: &World) -> usize {
    let (mut down, mut most) = (BTreeSet::new(), 0);
    for Version { object, .. } in world.history() {
        if object.kind() == "Server" && object["metadata"]["generation"] != 1 {
            match object.is_ready() {
                true => down.remove(object.name()),
                false => down.insert(object.name().to_owned()),
            };
            most = most.max(down.len());
        }
    }
    most
}

fn types_in_cloud(world: &World) -> Vec<Value> {
    let servers = world.sim.list(Collection::Server).into_iter();
    servers
        .map(|mut server| server["machineType"].take())
        .collect()
}

#[tokio::test]
async fn resizes_go_max_unavailable_at_a_time_even_across_a_restart() {
    let world = fleet(&["a", "b", "c", "d"].map(|name| (name, "InPlace"))).await;
    world.sim.hold(Collection::Server);
    set_type(&world, "g2i.4", 2).await;
    // A restarted operator may repeat a resize that doesn't show yet, and is refused.
    let resizes = || {
        let calls = world.sim.calls("resize_server");
        calls.iter().filter(|call| call.status == Some(202)).count()
    };
    world.until("two servers resize", || resizes() == 2).await;
    assert!(queued(&world, 2).await.iter().all(Value::is_ready));
    let shows_both = |it: &Value| it.items("/status/rollout/updating").len() == 2;
    let name = world.template_name("t");
    let template = world.wait(TEMPLATE, &name, "shows both", shows_both).await;
    assert_eq!(template.condition("RolledOut")["reason"], "RollingOut");
    assert_eq!(template["status"]["rollout"]["updated"], 0);

    world.start_operator().await;
    world.drift_rounds(2).await;
    assert_eq!(resizes(), 2);
    world.sim.release(Collection::Server);
    assert!(reported(&world, "4 of 4").await.is("RolledOut"));
    assert_eq!(types_in_cloud(&world), ["g2i.4"; 4]);
    assert_eq!((resizes(), most_down_at_once(&world)), (4, 2));
    world.finish().await;
}

#[tokio::test]
async fn a_rollout_halts_at_its_first_failure_and_goes_on_once_the_template_is_mended() {
    let world = fleet(&["a", "b", "c"].map(|name| (name, "InPlace"))).await;
    set_type(&world, "g9z.2", 1).await;
    let template = reported(&world, "0 of 3 machines are up to date; halted by").await;
    assert_eq!(template.condition("RolledOut")["reason"], "RolloutHalted");
    let (_, failed) = template
        .text("/status/rollout/failed")
        .split_once('/')
        .unwrap();
    assert!(world.get(MACHINE, failed).await.is("Stalled"));
    queued(&world, 2).await;

    // Free turns don't help while one machine has failed.
    set_type(&world, "g9z.2", 3).await;
    reported(&world, "halted by").await;
    world.stays_quiet(2).await;
    let servers = world.list("Server").await;
    let has_edit = |it: &&Value| it["spec"]["machineType"] == "g9z.2";
    assert_eq!(servers.iter().filter(has_edit).count(), 1);

    set_type(&world, "g2i.4", 1).await;
    reported(&world, "3 of 3").await;
    assert_eq!(types_in_cloud(&world), ["g2i.4"; 3]);
    assert_eq!(most_down_at_once(&world), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_new_image_replaces_one_server_at_a_time_and_none_whose_policy_forbids_it() {
    let world = fleet(&[("a", "Replace"), ("b", "Replace"), ("kept", "InPlace")]).await;
    let kept = world.get("Server", "kept").await;
    let children_of_kept = async || {
        let mut children = world.list("Volume").await;
        children.extend(world.list("Image").await);
        children.retain(|child| child.name().starts_with("kept."));
        Vec::from_iter(children.iter().map(|child| child.uid().to_owned()))
    };
    let before = children_of_kept().await;

    // A new password defers the Servers at first, which must not let the rest of the edit through.
    let password = json!({"generate": [{"name": "password", "type": "Password"}]});
    set_defaults(&world, "g2i.2", "Debian 12", password).await;
    let stuck = format!(
        "2 of 3 machines are up to date; {}/kept is stalled",
        world.namespace
    );
    reported(&world, &stuck).await;
    let machine = world.stalled(MACHINE, "kept", "ReplacementRequired").await;
    assert_says(&machine, &["image", "updatePolicy"]);
    assert_eq!(world.get("Server", "kept").await["spec"], kept["spec"]);
    assert_eq!(children_of_kept().await, before);
    assert_eq!(world.sim.calls("delete_server").len(), 2);
    assert_eq!(most_down_at_once(&world), 1);

    // The boot disk is safe even while no Server stands on it.
    world.delete("Server", "kept").await;
    let forced = json!({"metadata": {"finalizers": null}});
    world.patch("Server", "kept", forced).await;
    stalled_saying(&world, "kept", "the boot disk").await;
    assert_eq!(children_of_kept().await, before);

    world
        .edit(MACHINE, "kept", json!({"updatePolicy": "Replace"}))
        .await;
    world.ready(MACHINE, "kept").await;
    reported(&world, "3 of 3").await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 3);
    world.finish().await;
}

#[tokio::test]
async fn an_edit_that_stops_no_server_waits_for_no_turn_and_one_that_drops_a_server_is_refused() {
    let world = fleet(&[("a", "InPlace"), ("b", "InPlace")]).await;
    // No machine gets Ready again while its new disk is held, so none could pass a turn on.
    world.sim.hold(Collection::Volume);
    let defaults = format!("{MINIMAL}volumes: [{{name: data, size: 1}}]");
    world.set_template("t", json!({"defaults": defaults})).await;
    world.exists("Volume", "a.data").await;
    world.exists("Volume", "b.data").await;
    world.sim.release(Collection::Volume);

    world.set_template("t", only(&[])).await;
    for name in ["a", "b"] {
        stalled_saying(&world, name, "is no longer rendered").await;
    }
    assert!(!world.history().iter().any(|seen| seen.object.is_deleted()));
    world.finish().await;
}

#[tokio::test]
async fn one_edit_can_change_the_image_and_retain_the_old_boot_disk() {
    let world = fleet(&[("web", "Replace")]).await;
    let old = world.only("Volume").await;
    let defaults =
        "{machineType: g2i.2, image: {name: Debian 12}, bootVolume: {deletionPolicy: Retain} }";
    world.set_template("t", json!({"defaults": defaults})).await;

    world.gone("Volume", old.name()).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(world.sim.list(Collection::Volume).len(), 2);
    world.finish().await;
}

#[tokio::test]
async fn the_template_names_a_machine_that_keeps_its_turn_or_is_paused() {
    let world = fleet(&[("a", "InPlace"), ("b", "InPlace")]).await;
    let absent = json!({"volumes": [{"name": "data", "ref": {"name": "absent"}}]});
    world.edit(MACHINE, "a", absent).await;
    world.reason(MACHINE, "a", "WaitingForReference").await;
    world.edit(MACHINE, "b", json!({"paused": true})).await;
    world.condition(MACHINE, "b", "Paused").await;

    set_type(&world, "g2i.4", 1).await;
    let namespace = &world.namespace;
    reported(&world, &format!("{namespace}/a (WaitingForReference)")).await;
    reported(&world, &format!("{namespace}/b is paused")).await;
    world.edit(MACHINE, "a", json!({"paused": true})).await;
    reported(&world, &format!("halted by {namespace}/a: the pause")).await;
    world.finish().await;
}

#[tokio::test]
async fn a_machine_that_waits_for_its_turn_applies_its_edits_that_take_no_server_down() {
    let world = fill(impatient().await, &[("a", "Replace"), ("b", "Replace")]).await;
    set_defaults(&world, "g9z.2", "Debian 12", json!({})).await;
    reported(&world, "halted by").await;
    let name = queued(&world, 1).await[0].name().to_owned();
    let before = world.in_cloud(MACHINE, &name).await;
    let edit = async |spec| world.edit(MACHINE, &name, spec).await;

    let disk = json!([{"name": "data", "size": 1, "deletionPolicy": "Delete"}]);
    edit(json!({"metadata": {"team": "db"}, "publicIp": true, "volumes": disk})).await;
    let machine = world.ready(MACHINE, &name).await;
    assert_eq!(machine.condition("Applied")["reason"], "WaitingForRollout");
    let server = world.in_cloud(MACHINE, &name).await;
    assert_eq!(server["metadata"]["team"], "db");
    let disk = world.in_cloud("Volume", &format!("{name}.data")).await;
    assert_eq!(disk["serverId"], before["id"]);
    edit(json!({"publicIp": false, "volumes": []})).await;
    world.ready(MACHINE, &name).await;
    assert!(world.sim.list(Collection::PublicIp).is_empty());
    assert_eq!(world.sim.get(Collection::Volume, disk.text("/id")), None);

    // What the template waits for is now the machine's own wish too.
    edit(json!({"machineType": "g9z.2"})).await;
    let has_looked = |it: &Value| it.is_observed();
    let machine = world.wait(MACHINE, &name, "has looked", has_looked).await;
    assert!(!machine.is_ready(), "{}", machine.message());

    // This one takes the server down, so it waits, and for a person as long as the rollout halts.
    edit(json!({"machineType": "g2i.4"})).await;
    let machine = world.stalled(MACHINE, &name, "WaitingForRollout").await;
    assert_says(&machine, &["halted", &world.template_name("t")]);
    let server = world.in_cloud(MACHINE, &name).await;
    for field in ["id", "machineType", "status"] {
        assert_eq!(server[field], before[field]);
    }
    for kind in ["Volume", "Image"] {
        let mut children = world.list(kind).await;
        children.retain(|it| it.name().starts_with(&format!("{name}.")));
        assert_eq!(children.len(), 1, "a {kind} was made ahead of the turn");
    }

    set_defaults(&world, "g2i.4", "Debian 12", json!({})).await;
    reported(&world, "2 of 2").await;
    assert_eq!(types_in_cloud(&world), ["g2i.4"; 2]);
    world.finish().await;
}
