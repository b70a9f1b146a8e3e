//! All that can be known is checked before a server is stopped, started or deleted for a change.

use stackit_machine_dev::sim::Quota;

use super::*;

/// A machine type that doesn't exist, and the one that was meant.
const TYPO: [&str; 2] = ["g2l.4", "g2i.4"];

/// Each quota, and how much of it a `g2i.4` takes.
const QUOTAS: [(Quota, i64); 2] = [(Quota::Vcpu, 4), (Quota::Ram, 16_384)];

fn replacement(more: Value) -> Value {
    let edit = json!({"updatePolicy": "Replace", "userData": "#cloud-config"});
    merged(edit, more)
}

/// Edits the machine, which must stall without a call that disturbs its server.
async fn assert_held_back(world: &World, edit: Value, reason: &str, parts: &[&str]) {
    let began = world.cloud_writes().len();
    let harm = || {
        let mut writes = world.cloud_writes().split_off(began);
        writes.retain(|it| it.ends_with("_server") && *it != "update_server");
        writes
    };
    world.edit(MACHINE, "web", edit).await;
    let is_decided = |it: &Value| it.is_observed() && it.is("Stalled") || !harm().is_empty();
    world.wait(MACHINE, "web", "stalls", is_decided).await;
    world.drift_rounds(2).await;
    assert_eq!(harm(), [""; 0]);
    stalls(world, MACHINE, "web", reason, parts).await;
}

#[tokio::test]
async fn a_server_runs_on_if_its_successor_has_a_wrong_type_or_affinity_group() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    for (edit, reason, parts) in [
        (
            replacement(json!({"machineType": TYPO[0]})),
            "UpdateFailed",
            &TYPO[..],
        ),
        (
            replacement(json!({"affinityGroupId": PROJECT})),
            "InvalidReference",
            &[PROJECT],
        ),
        (json!({"machineType": TYPO[0]}), "UpdateFailed", &TYPO),
    ] {
        let undo = json!({"machineType": "g2i.2", "userData": null, "affinityGroupId": null});
        assert_held_back(&world, edit, reason, parts).await;
        world.edit(MACHINE, "web", undo).await;
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), web.cloud_id());
    }
    world.finish().await;
}

#[tokio::test]
async fn a_larger_server_waits_for_quota_in_which_the_old_ones_share_counts_as_free() {
    let larger = json!({"machineType": "g2i.4"});
    for ((quota, needed), power, edit) in [
        (QUOTAS[0], "Active", replacement(larger.clone())),
        (QUOTAS[1], "Active", replacement(larger.clone())),
        (QUOTAS[0], "Deallocated", larger.clone()),
        (QUOTAS[1], "Active", larger),
    ] {
        let world = World::start().await;
        world.sim.set_quota(quota, needed - 1);
        let spec = json!({"powerState": power});
        world.ready_machine("web", spec).await;
        assert_held_back(&world, edit, "QuotaExceeded", &[]).await;

        world.sim.set_quota(quota, needed);
        world.ready(MACHINE, "web").await;
        assert_eq!(world.in_cloud(MACHINE, "web").await["machineType"], "g2i.4");
        world.finish().await;
    }
}

#[tokio::test]
async fn a_deallocated_server_is_not_started_for_a_type_that_does_not_exist() {
    let world = World::start().await;
    let spec = json!({"powerState": "Deallocated"});
    world.ready_machine("web", spec).await;
    let edit = json!({"machineType": TYPO[0]});
    assert_held_back(&world, edit, "UpdateFailed", &TYPO).await;
    assert_eq!(
        world.in_cloud(MACHINE, "web").await["status"],
        "DEALLOCATED"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_deallocated_server_is_not_started_for_the_operators_own_labels() {
    let world = World::start().await;
    let spec = merged(full_spec(), json!({"powerState": "Deallocated"}));
    let web = world.ready_machine("web", spec).await;
    let disk = world.get("Volume", "web.data").await;
    let assert_stays_off = async || {
        world.drift_rounds(3).await;
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), web.cloud_id());
        assert_eq!(world.sim.calls("start_server").len(), 0, "it was started");
    };
    rebuild_from_git(&world).await;
    assert_stays_off().await;

    world
        .operator
        .configure(|run| run.flag("--cluster-id", "prod"));
    world.start_operator().await;
    let has_new_id = |it: &Value| it["labels"]["sostackit.dev.cluster"] == "prod";
    world
        .until_cloud("Volume", disk.cloud_id(), has_new_id)
        .await;
    assert_stays_off().await;
    world.finish().await;
}

/// Specs with a name that STACKIT doesn't have, each with the nearest that it has.
fn mistyped() -> [(Value, &'static str); 4] {
    let class = "storage_premium_pref4";
    let disk = json!({"name": "data", "size": 5, "performanceClass": class});
    [
        (json!({"machineType": TYPO[0]}), TYPO[1]),
        (json!({"availabilityZone": "eu01-9"}), "eu01-1"),
        (
            json!({"bootVolume": {"performanceClass": class}}),
            "storage_premium_perf4",
        ),
        (json!({"volumes": [disk]}), "storage_premium_perf4"),
    ]
}

#[tokio::test]
async fn a_first_create_with_a_wrong_type_zone_or_class_names_the_nearest_valid_one() {
    let world = World::start().await;
    for (index, (spec, nearest)) in mistyped().into_iter().enumerate() {
        let name = format!("web-{index}");
        world.apply(machine(&name, spec)).await;
        stalls(&world, MACHINE, &name, "CreateFailed", &[nearest]).await;
    }
    world.finish().await;
}

#[tokio::test]
async fn diff_fails_on_a_wrong_type_zone_or_class_and_on_a_quota() {
    let world = World::start().await;
    for (spec, nearest) in mistyped() {
        assert_diff_would_stall(&world, &machine("new", spec), &[nearest]).await;
    }
    world.ready_machine("web", json!({})).await;
    let larger = machine("web", replacement(json!({"machineType": "g2i.4"})));
    world.sim.set_quota(Quota::Vcpu, 3);
    assert_diff_would_stall(&world, &larger, &["quota"]).await;

    let mut keyless = diff(&world, &larger, &[]);
    keyless.without("STACKIT_SERVICE_ACCOUNT_KEY_PATH");
    assert_eq!(keyless.output().await.unwrap().status.code(), Some(1));
    world.sim.set_quota(Quota::Vcpu, 4);
    let output = diff(&world, &larger, &[]).output().await.unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    world.finish().await;
}

#[tokio::test]
async fn a_catalogue_that_cannot_be_read_holds_up_a_replacement_and_nothing_else() {
    let world = World::start().await;
    for read in [
        "list_machine_types",
        "list_performance_classes",
        "list_zones",
        "get_quotas",
    ] {
        world
            .sim
            .inject(Fault::on(read, Effect::status(500)).forever());
    }
    world.ready_machine("web", json!({})).await;
    let resized = merged(with_disk(None), json!({"machineType": "g2i.4"}));
    let old = world.ready_machine("web", resized).await;

    world.edit(MACHINE, "web", replacement(json!({}))).await;
    let has_begun = |it: &Value| it.is_observed() && !it.is("Ready");
    world.wait(MACHINE, "web", "has begun", has_begun).await;
    world.drift_rounds(4).await;
    kept(&world, Collection::Server, old.cloud_id());

    world.sim.clear_faults();
    assert_ne!(world.ready(MACHINE, "web").await.cloud_id(), old.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_server_of_a_retired_type_is_managed_as_before_but_not_replaced() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    world.sim.retire_machine_type("g2i.2");
    world.start_operator().await;
    for edit in [
        json!({"powerState": "Inactive"}),
        json!({"powerState": "Deallocated"}),
        json!({"labels": {"team": "web"}}),
        json!({"powerState": "Active"}),
    ] {
        world.edit(MACHINE, "web", edit).await;
        assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), web.cloud_id());
    }
    assert_held_back(&world, replacement(json!({})), "UpdateFailed", &["g2i.2"]).await;
    world.finish().await;
}

#[tokio::test]
async fn of_two_larger_servers_that_the_quota_fits_only_one_of_one_runs_on() {
    let world = World::start().await;
    for name in ["a", "b"] {
        world
            .ready_machine(name, json!({"updatePolicy": "Replace"}))
            .await;
    }
    world
        .sim
        .set_quota(stackit_machine_dev::sim::Quota::Vcpu, 6);
    world.operator.kill();
    for name in ["a", "b"] {
        let larger = json!({"machineType": "g2i.4", "userData": "#new"});
        world.edit(MACHINE, name, larger).await;
    }
    world.start_operator().await;
    let look = async || {
        let machines = world.list(MACHINE).await;
        let count = |is_so: fn(&Value) -> bool| machines.iter().filter(|it| is_so(it)).count();
        let is_stalled = |it: &Value| it.is("Stalled") && it.reason() == "QuotaExceeded";
        (count(Value::is_ready) == 1 && count(is_stalled) == 1).then_some(())
    };
    world
        .eventually("one is replaced, and one stalls", look)
        .await;
    assert_eq!(world.sim.calls("delete_server").len(), 1);
    world.finish().await;
}
