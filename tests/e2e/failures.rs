//! Failures that explain themselves on the machine.

pub mod lasting;

use serde_json::json;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::sim::{Quirk, Quota};

#[tokio::test]
async fn an_unknown_image_name_lists_the_near_ones_and_can_be_mended() {
    let world = World::start().await;
    let image = |name| json!({"image": {"name": name}});
    world.apply(machine("web", image("debian12"))).await;
    let web = world.stalled(MACHINE, "web", "NotFound").await;
    let message = web.message();
    assert!(message.contains(r#"are ["Debian 12", "#), "{message}");

    world.edit(MACHINE, "web", image("Debian 12")).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn each_exhausted_quota_is_named_and_the_machine_goes_on_once_it_is_raised() {
    let world = World::start().await;
    let quotas = [
        (Quota::Networks, "Network", "networks"),
        (Quota::Volumes, "Volume", "volumes"),
        (Quota::SecurityGroups, "SecurityGroup", "securityGroups"),
        (Quota::PublicIps, "PublicIp", "publicIps"),
        (Quota::Vcpu, "Server", "vcpu"),
    ];
    for (quota, ..) in quotas {
        world.sim.set_quota(quota, 0);
    }
    let spec = json!({"publicIp": true, "firewall": []});
    world.apply(machine("web", spec)).await;
    world.stalled(MACHINE, "web", "QuotaExceeded").await;

    for (quota, kind, name) in quotas {
        let child = world.only(kind).await;
        let child = world.stalled(kind, child.name(), "QuotaExceeded").await;
        assert!(child.message().contains(name), "{}", child.message());
        world.sim.set_quota(quota, 100);
    }
    world.ready(MACHINE, "web").await;
    for operation in ["create_network", "create_public_ip", "create_server"] {
        for pair in world.sim.calls(operation).windows(2) {
            assert!(pair[1].at - pair[0].at >= DRIFT_INTERVAL * 2, "{pair:?}");
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn a_lack_of_capacity_after_the_create_is_named_and_tried_again_slowly() {
    let world = World::start().await;
    world.sim.set_quirk(Quirk::NoValidHost, true);
    let spec = json!({"volumes": [{"name": "data", "size": 5}]});
    world.apply(machine("web", spec)).await;
    let web = world.reason(MACHINE, "web", "NoCapacity").await;
    assert!(web.message().contains("No valid host"), "{}", web.message());

    world.sim.set_quirk(Quirk::NoValidHost, false);
    world.ready(MACHINE, "web").await;
    let creates = world.sim.calls("create_server");
    assert!(creates[1].at - creates[0].at >= DRIFT_INTERVAL * 4);
    assert_eq!(world.sim.list(Collection::Server).len(), 1);
    assert_eq!(world.sim.calls("create_volume").len(), 2);
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_ran_and_is_in_error_shows_stackits_message_and_is_left_for_a_person() {
    let world = World::start().await;
    let id = world.ready_machine("web", json!({})).await["status"]["serverId"].take();
    let (sim, id) = (&world.sim, id.text(""));
    let error = json!({"status": "ERROR", "errorMessage": "the hypervisor caught fire"});
    sim.edit(Collection::Server, id, error);
    let web = world.stalled(MACHINE, "web", "Error").await;
    let message = web.message();
    assert!(message.contains("the hypervisor caught fire"), "{message}");
    world.stays_quiet(5).await;

    sim.edit(Collection::Server, id, json!({"status": "ACTIVE"}));
    assert_eq!(world.ready(MACHINE, "web").await.cloud_id(), id);
    world.finish().await;
}
