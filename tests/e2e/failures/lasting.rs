//! Only Ready and Stalled end Flux's wait, so whatever lasts until a person acts must be one of them.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Quirk;

use crate::templates::assert_says;

/// A world whose operator gives a wait a moment, and not a minute.
pub async fn impatient() -> World {
    let setup = World::setup().launch(|it| it.flag("--stall-after", "1s"));
    setup.start().await
}

/// Waits until Flux would give up on the object, and checks why.
async fn fails(world: &World, kind: &str, name: &str, reason: &str, parts: &[&str]) {
    let says = |it: &Value| parts.iter().all(|part| it.message().contains(part));
    let is_so = |it: &Value| it.kstatus() == Kstatus::Failed && it.reason() == reason && says(it);
    let goal = format!("stalls with {reason}, saying {parts:?}");
    world.wait(kind, name, &goal, is_so).await;
}

#[tokio::test]
async fn what_stays_absent_stalls_a_machine_which_goes_on_when_it_appears() {
    let world = impatient().await;
    let user_data = json!({"secretKeyRef": {"name": "init", "key": "k"}});
    let template = world.template_name("late");
    let machines = [
        ("a", json!({"network": {"ref": {"name": "lan"}}}), "lan"),
        ("b", json!({"userDataFrom": user_data}), "init"),
        ("c", json!({"credentialsRef": {"name": "key"}}), "key"),
        ("d", json!({"template": {"name": template}}), "late"),
    ];
    for (name, spec, _) in &machines {
        world.apply(machine(name, spec.clone())).await;
    }
    for (name, _, absent) in &machines {
        fails(&world, MACHINE, name, "WaitingForReference", &[absent]).await;
    }
    let first = |it: &Version| it.object.name() == "d" && it.object.is_observed();
    let first = world.history().into_iter().find(first).unwrap();
    assert_eq!(first.object.kstatus(), Kstatus::InProgress);

    // A restart doesn't begin the wait again.
    world.add_bystander().await;
    world.stays_quiet(1).await;
    let writes = world.kubernetes_writes().len();
    world.start_operator().await;
    world.drift_rounds(3).await;
    assert_eq!(world.kubernetes_writes().len(), writes);

    world.apply(object("Network", "lan", json!({}))).await;
    let init = "{apiVersion: v1, kind: Secret, metadata: {name: init}, stringData: {k: v}}";
    world.apply(init).await;
    world.apply(key_secret("key", &world.sim.key_json())).await;
    world.set_template("late", json!({})).await;
    for (name, ..) in &machines {
        world.ready(MACHINE, name).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn other_waits_for_a_person_stall_too() {
    let world = impatient().await;
    let image = json!({"diskFormat": "qcow2"});
    world.apply(object("Image", "empty", image)).await;
    let unknown = json!({"existingId": "00000000-0000-4000-8000-000000000000"});
    world.apply(object("Network", "lan", unknown)).await;
    let in_lan = json!({"network": {"ref": {"name": "lan"}}});
    world.apply(machine("behind", in_lan)).await;
    let needs_server = "{apiVersion: v1, kind: ConfigMap, metadata: {name: info},
        data: {id: {{ machine.status.serverId }} }}";
    let serverless = crate::templates::only(&[needs_server]);
    world.set_template("t", serverless).await;
    world.apply_from_template("bare", "t", json!({})).await;
    let disk = json!({"availabilityZone": "eu01-1", "size": 1});
    world.apply(object("Volume", "data", disk)).await;
    let with_disk = json!({"volumes": [{"name": "data", "ref": {"name": "data"}}]});
    world.ready_machine("first", with_disk.clone()).await;
    world.apply(machine("second", with_disk)).await;
    world.sim.set_quirk(Quirk::NoValidHost, true);
    world.apply(machine("large", json!({}))).await;

    fails(&world, "Image", "empty", "AwaitingUpload", &["PUT"]).await;
    let stalled = ["Network lan", "stalled"];
    fails(&world, MACHINE, "behind", "WaitingForReference", &stalled).await;
    fails(&world, MACHINE, "bare", "Deferred", &["ConfigMap/info"]).await;
    fails(&world, MACHINE, "second", "InUse", &["detach it there"]).await;
    fails(&world, MACHINE, "large", "NoCapacity", &["machine type"]).await;
    world.delete("Volume", "data").await;
    world.stalled("Volume", "data", "InUse").await;
    world.finish().await;
}

#[tokio::test]
async fn a_wait_for_slow_work_never_stalls() {
    let world = impatient().await;
    world.sim.hold(Collection::Volume);
    let late = "{apiVersion: compute.sostackit.dev/v1alpha1, kind: Server, metadata: {name: late,
        annotations: {compute.sostackit.dev/depends-on: Server/web}}, spec: {{ values.server }} }
---
{apiVersion: compute.sostackit.dev/v1alpha1, kind: PublicIp, metadata: {name: late},
        spec: {projectId: {{ machine.spec.projectId }}, serverRef: {name: late} } }";
    world.set_template("t", json!({"resources": late})).await;
    let server = object("Server", "late", world.server_spec())["spec"].take();
    let template = json!({"name": world.template_name("t"), "values": {"server": server}});
    let spec = json!({"template": template});
    world.apply(machine("web", spec)).await;
    world
        .reason("PublicIp", "late", "WaitingForReference")
        .await;

    // This one begins later, so it shows that the time has passed.
    let untemplated = json!({"template": {"name": "missing"}});
    world.apply(machine("clock", untemplated)).await;
    world.condition(MACHINE, "clock", "Stalled").await;
    world.sim.release(Collection::Volume);
    world.ready(MACHINE, "web").await;
    for Version { object, .. } in world.history() {
        assert!(
            !object.is("Stalled") || object.name() == "clock",
            "{object}"
        );
    }
    world.finish().await;
}

#[tokio::test]
async fn a_pause_leaves_ready_as_it_was_and_stalls_only_while_it_holds_an_edit_back() {
    let world = World::start().await;
    world.apply(object("Network", "lan", json!({}))).await;
    world.apply(machine("web", json!({}))).await;
    for (kind, name) in [("Network", "lan"), (MACHINE, "web")] {
        let before = world.ready(kind, name).await;
        let paused_after = async |edit| {
            world.edit(kind, name, edit).await;
            world.condition(kind, name, "Paused").await
        };
        let paused = paused_after(json!({"paused": true})).await;
        assert_eq!(paused.kstatus(), Kstatus::Current);
        for field in ["reason", "message", "lastTransitionTime"] {
            let of = |it: &Value| it.condition("Ready")[field].clone();
            assert_eq!(of(&paused), of(&before));
        }

        let edited = paused_after(json!({"labels": {"team": "db"}})).await;
        assert_eq!(edited.kstatus(), Kstatus::Failed);
        assert_says(&edited, &["spec.paused"]);
        world.start_operator().await;
        let undone = paused_after(json!({"labels": null})).await;
        assert_eq!(undone.kstatus(), Kstatus::Current);

        world.edit(kind, name, json!({"paused": false})).await;
        assert!(!world.ready(kind, name).await.is("Paused"));
        let at_once = paused_after(json!({"paused": true, "labels": {"team": "db"}})).await;
        assert_eq!(at_once.kstatus(), Kstatus::Failed);
    }
    world.apply(machine("new", json!({"paused": true}))).await;
    fails(&world, MACHINE, "new", "Paused", &["spec.paused"]).await;
    world.finish().await;
}
