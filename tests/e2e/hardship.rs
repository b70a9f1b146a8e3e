//! Whole machines, when other clients, crashes and the cloud get in their way.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::Rights;

const CREATES: [&str; 4] = [
    "create_network",
    "create_nic",
    "create_server",
    "create_volume",
];

fn sorted_writes(world: &World) -> Vec<&'static str> {
    let mut writes = world.cloud_writes();
    writes.sort();
    writes
}

#[tokio::test]
async fn a_child_whose_metadata_is_edited_all_through_its_create_gets_one_resource() {
    let world = World::start().await;
    let slow = Effect::Delay(Duration::from_millis(300));
    for operation in CREATES {
        world.sim.inject(Fault::on(operation, slow.clone()));
    }
    world.apply(machine("web", json!({}))).await;
    let mut edits = 0;
    let meddle = async || {
        for kind in ["Network", "Volume", "Server"] {
            for child in world.list(kind).await {
                edits += 1;
                world
                    .annotate(kind, child.name(), "example.com/edit", &edits.to_string())
                    .await;
            }
        }
        world.get(MACHINE, "web").await.is_ready().then_some(())
    };
    world.eventually("the machine is Ready", meddle).await;

    assert_eq!(sorted_writes(&world), CREATES);
    for kind in ["Network", "Volume", "Server"] {
        let child = world.only(kind).await;
        assert_eq!(world.sim.list(collection(kind))[0]["id"], child.cloud_id());
        assert!(child["metadata"]["annotations"]["example.com/edit"].is_string());
    }
    world.finish().await;
}

#[tokio::test]
async fn a_machine_deleted_after_a_crash_that_recorded_no_id_leaves_nothing() {
    let world = World::start().await;
    world.sim.set_list_lag(CREATE_GRACE / 2);
    let spec = json!({
        "publicIp": true,
        "firewall": [],
        "ssh": {"publicKey": PUBLIC_KEY},
    });
    let unanswered = world
        .sim
        .inject(Fault::on_writes(Effect::ParkAfter).forever());
    world.apply(machine("web", spec)).await;
    world
        .until("five resources exist", || unanswered.hits() == 5)
        .await;
    world.operator.kill();
    unanswered.abandon();
    for kind in ["Network", "Volume", "SecurityGroup", "PublicIp", "KeyPair"] {
        assert_eq!(world.only(kind).await.cloud_id(), "");
    }

    world.delete(MACHINE, "web").await;
    world.start_operator().await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_paused_machine_ignores_any_drift_and_even_a_foreground_delete_waits() {
    let world = World::start().await;
    let spec = json!({"publicIp": true, "firewall": [{"port": 22, "from": "10.0.0.0/8"}]});
    let web = world.ready_machine("web", spec).await;
    world.add_bystander().await;
    world.edit(MACHINE, "web", json!({"paused": true})).await;
    world.condition(MACHINE, "web", "Paused").await;
    let writes = world.cloud_writes();

    world
        .sim
        .perform("stop_server", &[web.cloud_id()], Value::Null);
    let address = world.get("PublicIp", "web").await;
    world.sim.remove(Collection::PublicIp, address.cloud_id());
    for kind in ["Network", "Volume", "SecurityGroup"] {
        let id = world.sim.list(collection(kind))[0]["id"].take();
        world
            .sim
            .edit(collection(kind), id.text(""), json!({"name": "drifted"}));
    }
    world.drift_rounds(3).await;
    world.delete_with(MACHINE, "web", Cascade::Foreground).await;
    for kind in [MACHINE, "Server"] {
        let blocked = world.condition(kind, "web", "Stalled").await;
        assert!(
            blocked.message().contains("spec.paused"),
            "{}",
            blocked.message()
        );
    }
    world.drift_rounds(3).await;
    assert_eq!(world.cloud_writes(), writes);

    world.edit(MACHINE, "web", json!({"paused": false})).await;
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_failing_machine_is_quiet_and_a_fight_over_its_child_is_paced() {
    let world = World::start().await;
    world
        .apply(machine("web", json!({"machineType": "g9z.2"})))
        .await;
    world.stalled(MACHINE, "web", "CreateFailed").await;
    world.stays_quiet(4).await;

    let (before, began) = (world.kubernetes_writes().len(), Instant::now());
    let revert = async || {
        world
            .edit("Server", "web", json!({"powerState": "Inactive"}))
            .await;
        (began.elapsed() > Duration::from_secs(4)).then_some(())
    };
    world.eventually("the fight has lasted", revert).await;
    let mut corrections = world.kubernetes_writes().split_off(before);
    corrections.retain(|write| write.resource == "servers" && write.subresource.is_empty());
    corrections.retain(|write| write.uri.contains("force=true"));
    // Two are free, and the wait then doubles from a second.
    let allowed = 3 + began.elapsed().as_secs().ilog2() as usize + 1;
    assert!(
        (1..=allowed).contains(&corrections.len()),
        "{corrections:#?}"
    );
    assert_eq!(world.sim.calls("create_server").len(), 1);
    world.finish().await;
}

/// A tenth of the machines are invalid. Then the operator restarts into a throttled cloud.
async fn assert_fleet_backs_off(size: usize) {
    let patience = PATIENCE + Duration::from_secs(size as u64);
    let world = World::setup().patience(patience).start().await;
    let is_invalid = |index: usize| index.is_multiple_of(10);
    for index in 0..size {
        let machine_type = if is_invalid(index) { "g9z.2" } else { "g2i.2" };
        world
            .apply(machine(
                &format!("m{index}"),
                json!({"machineType": machine_type}),
            ))
            .await;
    }
    let settle = async || {
        for (index, name) in (0..size).map(|index| (index, format!("m{index}"))) {
            match is_invalid(index) {
                true => world.stalled(MACHINE, &name, "CreateFailed").await,
                false => world.ready(MACHINE, &name).await,
            };
        }
    };
    settle().await;
    assert_eq!(world.sim.calls("create_server").len(), size);
    let writes = world.cloud_writes();

    world.operator.kill();
    let (start, pause) = (world.sim.request_count(), Duration::from_secs(2));
    let throttle = world
        .sim
        .inject(Fault::on_reads(Effect::throttle(pause.as_secs())).forever());
    world.start_operator().await;
    let refused = || {
        let calls = world.sim.requests_since(start).into_iter();
        Vec::from_iter(calls.filter(|call| call.injected).map(|call| call.at))
    };
    let has_come_back = |at: &[Instant]| at.iter().any(|later| *later >= at[0] + pause);
    world
        .until("it has tried again", || has_come_back(&refused()))
        .await;
    throttle.release();
    // Only what was under way before the first 429 arrived: a read or two for each kind.
    let refused = refused();
    let early = refused
        .iter()
        .filter(|at| **at < refused[0] + pause)
        .count();
    assert!(
        early <= 2 * LEAF_KINDS.len(),
        "{early} calls ignored Retry-After"
    );

    world.drift_rounds(4).await;
    settle().await;
    assert_eq!(world.cloud_writes(), writes);
    world.finish().await;
}

#[tokio::test]
async fn invalid_machines_stop_calling_and_a_fleet_shares_its_backoff() {
    assert_fleet_backs_off(20).await;
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn five_hundred_machines_share_their_backoff() {
    assert_fleet_backs_off(500).await;
}

#[tokio::test]
async fn lost_rights_make_nothing_again_and_release_no_finalizer_until_they_return() {
    let world = World::start().await;
    let set_rights = |rights| {
        world
            .sim
            .set_rights(&world.sim.account().email, PROJECT, rights)
    };
    let before = world.ready_machine("web", json!({})).await;
    set_rights(Rights::None);
    world.stalled(MACHINE, "web", "AccessDenied").await;
    set_rights(Rights::Full);
    assert_eq!(
        world.ready(MACHINE, "web").await.cloud_id(),
        before.cloud_id()
    );
    assert_eq!(sorted_writes(&world), CREATES);

    set_rights(Rights::None);
    world.delete(MACHINE, "web").await;
    world
        .wait("Server", "web", "is deleted", Value::is_deleted)
        .await;
    world.stalled("Server", "web", "AccessDenied").await;
    set_rights(Rights::Read);
    world.stalled(MACHINE, "web", "DeleteFailed").await;
    for kind in ["Network", "Volume", "Server"] {
        assert_eq!(
            world.sim.list(collection(kind))[0]["id"],
            world.only(kind).await.cloud_id()
        );
    }

    set_rights(Rights::Full);
    world.gone(MACHINE, "web").await;
    assert!(world.sim.is_empty());
    world.finish().await;
}
