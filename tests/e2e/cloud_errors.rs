//! What the operator does when the cloud says no.

use std::time::Duration;

use serde_json::json;
use stackit_machine_dev::harness::*;

async fn apply_network(world: &World) {
    world.apply(object("Network", "lan", json!({}))).await;
}

#[tokio::test]
async fn an_invalid_create_is_not_sent_again_until_asked_even_after_a_restart() {
    let world = World::start().await;
    world.add_bystander().await;
    world.sim.inject(Fault::on(
        "create_network",
        Effect::error(400, "no such area"),
    ));
    apply_network(&world).await;
    let lan = world.stalled("Network", "lan", "CreateFailed").await;
    assert!(lan.message().contains("no such area"), "{}", lan.message());
    assert_eq!(
        world.event("Network", "lan", "CreateFailed").await["type"],
        "Warning"
    );
    world.start_operator().await;
    world.stays_quiet(3).await;
    assert_eq!(world.cloud_writes(), ["create_network"]);

    world
        .annotate("Network", "lan", "compute.sostackit.dev/retry", "now")
        .await;
    world.ready("Network", "lan").await;
    world.finish().await;
}

#[tokio::test]
async fn a_resize_that_is_taken_back_before_it_shows_is_not_ready_until_it_is_undone() {
    let slow = stackit_machine_dev::sim::Options {
        timings: stackit_machine_dev::sim::Timings::quick().scaled(4.0),
        ..Default::default()
    };
    let setup = World::setup().sim(slow);
    let world = setup
        .launch(|it| it.flag("--drift-interval", "10s"))
        .start()
        .await;
    world
        .apply(object("Server", "vm", world.server_spec()))
        .await;
    world.ready("Server", "vm").await;
    let resize = world
        .sim
        .inject(Fault::on("resize_server", Effect::ParkBefore));
    world
        .edit("Server", "vm", json!({"machineType": "g2i.4"}))
        .await;
    world
        .until("the resize is sent", || resize.hits() == 1)
        .await;
    world
        .edit("Server", "vm", json!({"machineType": "g2i.2"}))
        .await;
    resize.release();

    world.ready("Server", "vm").await;
    assert_eq!(world.sim.calls("resize_server").len(), 2);
    assert_eq!(world.in_cloud("Server", "vm").await["machineType"], "g2i.2");
    world.finish().await;
}

#[tokio::test]
async fn an_invalid_update_stalls_until_the_spec_is_mended() {
    let world = World::start().await;
    world
        .apply(object("Server", "vm", world.server_spec()))
        .await;
    world.ready("Server", "vm").await;
    // With the catalogue, the resize would not even be sent.
    world
        .sim
        .inject(Fault::on("list_machine_types", Effect::status(503)).forever());
    world
        .edit("Server", "vm", json!({"machineType": "g9z.2"}))
        .await;
    let vm = world.condition("Server", "vm", "Stalled").await;
    assert!(
        vm.message().contains("machine type is not valid"),
        "{}",
        vm.message()
    );
    world.stays_quiet(3).await;
    assert_eq!(world.sim.calls("resize_server").len(), 1);

    world
        .edit("Server", "vm", json!({"machineType": "g2i.4"}))
        .await;
    world.ready("Server", "vm").await;
    world.finish().await;
}

#[tokio::test]
async fn transient_errors_are_retried_with_backoff() {
    let world = World::start().await;
    apply_network(&world).await;
    world.ready("Network", "lan").await;
    world
        .sim
        .inject(Fault::on("update_network", Effect::html(503)).times(4));
    world.edit("Network", "lan", json!({"dhcp": false})).await;
    world.ready("Network", "lan").await;

    let calls = world.sim.calls("update_network");
    assert_eq!(calls.len(), 5);
    assert!(calls[4].at - calls[3].at >= Duration::from_secs(1));
    assert!(
        world
            .history()
            .iter()
            .all(|version| !version.object.is("Stalled"))
    );
    world.finish().await;
}

#[tokio::test]
async fn retry_after_is_honoured() {
    let world = World::start().await;
    world
        .sim
        .inject(Fault::on("create_network", Effect::throttle(2)));
    apply_network(&world).await;
    world.ready("Network", "lan").await;
    let calls = world.sim.calls("create_network");
    assert_eq!(calls.len(), 2);
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(2));
    world.finish().await;
}

#[tokio::test]
async fn a_token_that_ends_early_is_replaced_unnoticed() {
    let world = World::start().await;
    apply_network(&world).await;
    world.ready("Network", "lan").await;
    world.sim.expire_tokens();
    world.stays_quiet(2).await;
    assert_eq!(world.sim.calls("login").len(), 2);
    assert!(world.get("Network", "lan").await.is_ready());
    world.finish().await;
}

#[tokio::test]
async fn failing_reads_never_make_a_resource_count_as_gone() {
    let world = World::start().await;
    apply_network(&world).await;
    world.ready("Network", "lan").await;
    for status in [403, 500] {
        let fault = world
            .sim
            .inject(Fault::on_reads(Effect::status(status)).forever());
        world
            .until("reads have failed a few times", || fault.hits() >= 3)
            .await;
        fault.release();
    }
    world.ready("Network", "lan").await;
    world.drift_rounds(2).await;
    assert_eq!(world.cloud_writes(), ["create_network"]);
    world.finish().await;
}

#[tokio::test]
async fn a_vanished_server_is_not_ready_while_an_outage_holds_up_its_successor() {
    let world = World::start().await;
    let disk = json!({"availabilityZone": "eu01-1", "size": 10});
    world.apply(object("Volume", "data", disk)).await;
    let refs = json!({"volumeRefs": [{"name": "data"}]});
    let spec = merged(world.server_spec(), refs);
    world.apply(object("Server", "vm", spec)).await;
    let vm = world.ready("Server", "vm").await;
    world.reason("Volume", "data", "Attached").await;

    let [_, lists] = ["get_volume", "list_volumes"].map(|operation| {
        let outage = Fault::on(operation, Effect::status(503));
        world.sim.inject(outage.forever())
    });
    let is_stale = || lists.hits() >= 8;
    world.until("the disk must be read again", is_stale).await;
    world.sim.remove(Collection::Server, vm.cloud_id());
    world.reason("Server", "vm", "CloudUnavailable").await;
    world.sim.clear_faults();
    assert_ne!(world.ready("Server", "vm").await.cloud_id(), vm.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_named_key_pair_whose_reply_was_lost_is_found_as_soon_as_it_is_listed() {
    let patient = World::setup().launch(|launch| launch.flag("--create-grace", "1h"));
    let world = patient.start().await;
    let lost = Fault::on("create_key_pair", Effect::LoseReply);
    world.sim.inject(lost);
    let spec = json!({"name": "admin", "publicKey": PUBLIC_KEY});
    world.apply(object("KeyPair", "key", spec)).await;
    world.ready("KeyPair", "key").await;
    assert_eq!(world.cloud_writes(), ["create_key_pair"]);
    world.finish().await;
}
