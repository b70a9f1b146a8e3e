//! However a run ends, what it made goes, and nothing else does.

use std::time::Duration;

use serde_json::json;
use stackit_machine_dev::{
    process::Signal,
    sim::{Collection::*, Effect, Fault, Quirk, Timings},
};

use crate::run::{Probe, cloud};

#[tokio::test]
async fn a_failed_experiment_is_cleaned_up_and_the_next_one_runs() {
    let sim = cloud().await;
    sim.inject(Fault::on("create_backup", Effect::status(403)));
    sim.inject(Fault::on("list_backups", Effect::status(403)).forever());
    sim.set_quirk(Quirk::NoValidHost, true);
    let report = Probe::start(&sim, "--only backups,servers").end().await;
    report.assert_failed_with("failed: backups, servers");
    report.assert_failed_with("No valid host");
    report.assert_nothing_left(&sim);
}

#[tokio::test]
async fn a_create_whose_reply_is_lost_is_found_by_its_label() {
    for (operation, experiment, effect) in [
        ("create_network", "networks", Effect::LoseReply),
        ("create_security_group", "networks", Effect::Truncate),
        ("create_image", "images", Effect::FailAfterWork(504)),
        (
            "create_volume",
            "backups",
            Effect::SurfaceLate(Duration::from_millis(200)),
        ),
        ("create_backup", "backups", Effect::FailAfterWork(408)),
        ("create_snapshot", "volumes", Effect::LoseReply),
        ("create_public_ip", "servers", Effect::LoseReply),
        ("create_nic", "interfaces", Effect::LoseReply),
    ] {
        let sim = cloud().await;
        sim.set_list_lag(Duration::from_millis(100));
        sim.inject(Fault::on(operation, effect));
        let report = Probe::start(&sim, &format!("--only {experiment}"))
            .end()
            .await;
        report.assert_failed_with(&format!("failed: {experiment}"));
        assert!(sim.calls(operation)[0].took_effect, "{operation}");
        report.assert_nothing_left(&sim);
    }
}

#[tokio::test]
async fn a_boot_disk_that_no_reply_named_goes_even_if_its_server_leaves_it() {
    let sim = cloud().await;
    sim.set_quirk(Quirk::BootDiskAlwaysStays, true);
    sim.inject(Fault::on("create_server", Effect::LoseReply).nth(2));
    let report = Probe::start(&sim, "--only servers").end().await;
    report.assert_failed_with("POST servers got no reply");
    assert!(sim.calls("create_server")[1].took_effect);
    report.assert_nothing_left(&sim);
}

#[tokio::test]
async fn a_create_that_never_surfaces_is_not_declared_gone() {
    let sim = cloud().await;
    sim.inject(Fault::on("create_image", Effect::Disconnect));
    let report = Probe::start(&sim, "--only images --create-grace 0s")
        .end()
        .await;
    report.assert_failed_with("Something may be left");
}

#[tokio::test]
async fn a_signal_stops_the_experiments_but_not_the_clean_up() {
    for (signal, operation, nth) in [
        (Signal::INT, "create_server", 2),
        (Signal::TERM, "add_network", 1),
        (Signal::HUP, "deallocate_server", 1),
    ] {
        let sim = cloud().await;
        let work = sim.inject(Fault::on(operation, Effect::ParkAfter).nth(nth));
        let removal = sim.inject(Fault::on("delete_server", Effect::ParkBefore));
        let mut probe = Probe::start(&sim, "--only servers");
        probe.until(work.reached()).await;
        probe.signal(signal);
        probe.says("Stopping.").await;
        probe.until(removal.reached()).await;
        probe.signal(signal);
        removal.release();
        let report = probe.end().await;
        report.assert_failed_with("the probe was stopped");
        report.assert_nothing_left(&sim);
    }
}

#[tokio::test]
async fn the_command_that_a_killed_run_printed_removes_that_run_and_no_other() {
    let sim = cloud().await;
    let gate = sim.inject(Fault::on("deallocate_server", Effect::ParkAfter));
    let mut probe = Probe::start(&sim, "--only servers");
    probe.until(gate.reached()).await;
    probe.signal(Signal::KILL);
    let killed = probe.end().await;
    let labels = json!({"machine-probe": "another", "machine-probe-part": "data"});
    let volume = json!({"availabilityZone": "eu01-1", "size": 1, "labels": labels});
    let other = sim.create(Volume, volume);
    let args = format!("{} --create-grace 0s", killed.clean_up_args());

    let writes = sim.writes().len();
    let unasked = Probe::answering(&sim, &args, "no\n").end().await;
    unasked.assert_failed_with("nothing was changed");
    assert_eq!(sim.writes().len(), writes);

    // The operator's own role has no right to list these.
    sim.inject(Fault::on("list_backups", Effect::status(403)).forever());
    let report = Probe::start(&sim, &args).end().await;
    assert!(report.succeeded, "{}", report.output);
    assert!(report.output.contains("may not list backups"));
    sim.remove(Volume, other["id"].as_str().unwrap());
    assert!(sim.is_empty(), "{}", report.output);
}

#[tokio::test]
async fn what_cannot_be_deleted_is_named_and_holds_up_nothing_else() {
    let sim = cloud().await;
    sim.set_timings(Timings::quick().scaled(0.0));
    sim.inject(Fault::on("delete_security_group", Effect::status(500)).forever());
    let report = Probe::start(&sim, "--only networks,servers --patience 0s")
        .end()
        .await;
    let group = sim.list(SecurityGroup).remove(0);
    report.assert_failed_with(&format!("{} is left", group["id"].as_str().unwrap()));
    report.assert_failed_with("Something may be left");
    assert!(sim.list(Network).is_empty());
    assert!(sim.calls("create_server").is_empty());
}

#[tokio::test]
async fn passing_trouble_and_an_expired_token_do_not_end_the_clean_up() {
    let sim = cloud().await;
    sim.inject(Fault::on("delete_image", Effect::status(503)).times(3));
    let gate = sim.inject(Fault::on("delete_image", Effect::ParkBefore));
    let probe = Probe::start(&sim, "--only images");
    probe.until(gate.reached()).await;
    sim.expire_tokens();
    gate.release();
    let report = probe.end().await;
    assert!(report.succeeded, "{}", report.output);
    assert_eq!(sim.calls("login").len(), 2);
    report.assert_nothing_left(&sim);
}
