//! A server without a host holds disks that read RESERVED, and don't say whose they are.

use super::*;

async fn deallocated() -> (World, Value) {
    let world = World::start().await;
    let off = json!({"powerState": "Deallocated", "updatePolicy": "Replace"});
    let web = world.ready_machine("web", merged(with_data(5), off)).await;
    in_state(&world, "Volume", "web.data", "RESERVED").await;
    (world, web)
}

#[tokio::test]
async fn a_deallocated_machine_holds_its_disks_and_can_be_replaced_and_started() {
    let (world, old) = deallocated().await;
    world.start_operator().await;
    world.stays_quiet(2).await;
    let data = world.get("Volume", "web.data").await;
    assert!(data.is_ready(), "{}", data.message());
    assert_eq!(data["status"]["serverId"], old.cloud_id());

    let edit = json!({"userData": "#cloud-config"});
    world.edit(MACHINE, "web", edit).await;
    let new = world.ready(MACHINE, "web").await;
    assert_ne!(new.cloud_id(), old.cloud_id());
    let on = json!({"powerState": "Active"});
    world.edit(MACHINE, "web", on).await;
    world.ready(MACHINE, "web").await;
    let data = world.in_cloud("Volume", "web.data").await;
    assert_eq!(data["serverId"], new.cloud_id());
    world.finish().await;
}

#[tokio::test]
async fn a_deallocated_server_is_started_for_a_disk_to_grow_but_not_over_and_over() {
    let (world, _) = deallocated().await;
    world.sim.set_quota(Quota::Gigabytes, 0);
    world.edit(MACHINE, "web", with_data(6)).await;
    world.stalled(MACHINE, "web", "QuotaExceeded").await;
    let is_off_again = || world.sim.calls("deallocate_server").len() == 2;
    world.until("it is deallocated again", is_off_again).await;
    world.drift_rounds(8).await;
    assert_eq!(world.sim.calls("start_server").len(), 1);

    world.sim.set_quota(Quota::Gigabytes, 100);
    world.annotate(MACHINE, "web", RETRY, "now").await;
    let data = world.ready("Volume", "web.data").await;
    assert_eq!(data["status"]["size"], 6);
    let is_off_again = || world.sim.calls("deallocate_server").len() == 3;
    world.until("it is deallocated again", is_off_again).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn a_missing_right_does_not_start_a_deallocated_server_over_and_over() {
    let (world, _) = deallocated().await;
    let denial = Fault::on("resize_volume", Effect::status(403));
    world.sim.inject(denial.forever());
    world.edit(MACHINE, "web", with_data(6)).await;
    let is_off_again = || world.sim.calls("deallocate_server").len() == 2;
    world.until("it is deallocated again", is_off_again).await;
    world.drift_rounds(16).await;
    assert_eq!(world.sim.calls("start_server").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_that_stays_reserved_for_no_server_stalls_what_waits_for_it() {
    let world = crate::failures::lasting::impatient().await;
    world.apply(disk(5)).await;
    let id = world.ready("Volume", "disk").await.cloud_id().to_owned();
    (world.sim).edit(Collection::Volume, &id, json!({"status": "RESERVED"}));
    in_state(&world, "Volume", "disk", "RESERVED").await;
    let stalls = |it: &Value| it.is("Stalled") && it.message().contains("no server has it");

    let wants_it = json!({"volumeRefs": [{"name": "disk"}]});
    let wants_it = merged(world.server_spec(), wants_it);
    world.apply(object("Server", "vm", wants_it)).await;
    world.wait("Server", "vm", "stalls", stalls).await;
    world.remove("Server", "vm").await;
    world.delete("Volume", "disk").await;
    world.wait("Volume", "disk", "stalls", stalls).await;

    (world.sim).edit(Collection::Volume, &id, json!({"status": "AVAILABLE"}));
    world.gone("Volume", "disk").await;
    world.finish().await;
}

#[tokio::test]
async fn a_reserved_disk_is_neither_given_to_another_server_nor_grown_nor_deleted() {
    let world = World::start().await;
    world.apply(disk(5)).await;
    let id = world.ready("Volume", "disk").await.cloud_id().to_owned();
    let theirs = merged(world.server_by_hand("theirs"), json!({"volumes": [id]}));
    let theirs = world.sim.create(Collection::Server, theirs);
    let theirs = theirs.text("/id");
    (world.sim).perform("deallocate_server", &[theirs], Value::Null);
    in_state(&world, "Volume", "disk", "RESERVED").await;

    let wants_it = merged(
        world.server_spec(),
        json!({"volumeRefs": [{"name": "disk"}]}),
    );
    world.apply(object("Server", "vm", wants_it)).await;
    let vm = world.reason("Server", "vm", "InUse").await;
    assert!(vm.message().contains(theirs), "{}", vm.message());
    world.remove("Server", "vm").await;

    world.apply(disk(6)).await;
    let held = world.stalled("Volume", "disk", "InUse").await;
    assert!(held.message().contains(theirs), "{}", held.message());
    world.delete("Volume", "disk").await;
    let waits = |it: &Value| {
        it.message()
            .contains(&format!("detached from server {theirs}"))
    };
    world.wait("Volume", "disk", "waits", waits).await;
    assert_eq!(world.cloud_writes(), ["create_volume"]);

    world.sim.remove(Collection::Server, theirs);
    world.gone("Volume", "disk").await;
    world.finish().await;
}

#[tokio::test]
async fn a_server_that_found_no_host_can_be_replaced_on_the_disks_that_it_holds() {
    let rarely = World::setup().launch(|it| it.flag("--drift-interval", "1h"));
    let world = rarely.start().await;
    world.sim.set_quirk(Quirk::NoValidHost, true);
    let spec = merged(with_data(5), json!({"updatePolicy": "Replace"}));
    world.apply(machine("web", spec)).await;
    world.stalled("Server", "web", "NoCapacity").await;

    world.sim.set_quirk(Quirk::NoValidHost, false);
    let edit = json!({"userData": "#cloud-config"});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(world.sim.calls("create_volume").len(), 2);
    world.finish().await;
}

#[tokio::test]
async fn a_disk_grows_although_its_resize_met_a_deallocation() {
    let (world, _) = deallocated().await;
    let too_late =
        "volume status must be AVAILABLE or ATTACHED, but the current status is RESERVED";
    (world.sim).inject(Fault::on("resize_volume", Effect::error(400, too_late)));
    world.edit(MACHINE, "web", with_data(6)).await;
    let has_grown = |it: &Value| it["status"]["size"] == 6;
    world.wait("Volume", "web.data", "grows", has_grown).await;
    world.ready(MACHINE, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn a_disk_that_is_reserved_in_passing_is_followed_until_it_rests() {
    let rarely = World::setup().launch(|it| it.flag("--drift-interval", "1h"));
    let world = rarely.start().await;
    world.apply(disk(5)).await;
    let id = world.ready("Volume", "disk").await.cloud_id().to_owned();
    (world.sim).edit(Collection::Volume, &id, json!({"status": "RESERVED"}));
    world.start_operator().await;
    in_state(&world, "Volume", "disk", "RESERVED").await;
    (world.sim).edit(Collection::Volume, &id, json!({"status": "AVAILABLE"}));
    in_state(&world, "Volume", "disk", "AVAILABLE").await;
    world.finish().await;
}
