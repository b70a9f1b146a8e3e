//! What the probe concludes from a cloud that behaves, and from one that doesn't.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use clap::ValueEnum;
use stackit_machine_dev::{
    probe::Assumption,
    repository,
    sim::{
        Change,
        Collection::*,
        Effect, Fault,
        Quirk::{self, *},
        Sim, Timings,
    },
};

use crate::run::{Probe, cloud};

/// No account can provoke these cheaply and safely.
const UNTRIED: [&str; 5] = [
    "busy-server",
    "failed-server",
    "guest-effects",
    "named-rights",
    "shortage-words",
];

#[test]
fn the_table_of_assumptions_has_one_row_for_each_check() {
    let page = std::fs::read_to_string(repository().join("docs/reliability.md")).unwrap();
    let (_, section) = page.split_once("## What is assumed about STACKIT").unwrap();
    let section = section.lines().take_while(|line| !line.starts_with("## "));
    let rows = section.filter(|line| line.starts_with('|')).skip(2);
    let names = rows.map(|row| row.split('|').nth(1).unwrap().trim_matches([' ', '`']));
    let checks = Assumption::value_variants().iter().map(ToString::to_string);
    assert_eq!(Vec::from_iter(names), Vec::from_iter(checks));
}

#[tokio::test]
async fn the_plain_simulator_confirms_all_that_can_be_tried() {
    let sim = cloud().await;
    sim.publish_patch("Debian 12");
    let report = Probe::start(&sim, "").end().await;
    assert!(report.succeeded, "{}", report.output);
    assert_eq!(report.names("not tried"), UNTRIED, "{}", report.output);
    let tried = Assumption::value_variants().len() - UNTRIED.len();
    assert_eq!(report.names("confirmed").len(), tried);

    // The sums of what it said that it would create, with the boot disks and NICs of four servers.
    let mut made = BTreeMap::new();
    for event in sim
        .history()
        .iter()
        .filter(|it| it.change == Change::Created)
    {
        *made.entry(event.collection).or_insert(0) += 1;
    }
    let announced = [
        (Volume, 10),
        (Snapshot, 1),
        (Backup, 1),
        (Image, 2),
        (Network, 4),
        (SecurityGroup, 4),
        (Server, 4),
        (PublicIp, 2),
        (Nic, 6),
    ];
    assert_eq!(made, BTreeMap::from(announced));
    report.assert_nothing_left(&sim);
}

/// Runs one experiment on an odd cloud, which must contradict one assumption and no other.
async fn contradicts(name: &str, evidence: &str, args: &str, make_odd: impl FnOnce(&Sim)) {
    let sim = cloud().await;
    make_odd(&sim);
    let report = Probe::start(&sim, &format!("--only {args}")).end().await;
    report.assert_failed_with("an assumption is contradicted");
    assert_eq!(report.names("contradicted"), [name], "{}", report.output);
    let found = report.evidence("contradicted")[name];
    assert!(found.contains(evidence), "{found}");
    report.assert_nothing_left(&sim);
}

/// One test a row: the assumption, part of the evidence, the experiment, and what is odd.
macro_rules! contradictions {
    ($($test:ident: $evidence:literal, $args:literal, $make_odd:expr;)*) => {
        mod contradicted {
            use super::*;

            pub const NAMES: &[&str] = &[$(stringify!($test)),*];
            $(
                #[tokio::test]
                async fn $test() {
                    let name = stringify!($test).replace('_', "-");
                    contradicts(&name, $evidence, $args, $make_odd).await;
                }
            )*
        }
    };
}

// With a drift interval of 0s, the probe doesn't wait for what will never show.
contradictions! {
    list_lag: "missing from the list", "volumes --create-grace 0s",
        |sim| sim.set_list_lag(Duration::from_secs(3600));
    current_lists: "CREATING", "volumes", quirk(StaleVolumeLists);
    writes_show: "lacked its new labels", "volumes --drift-interval 0s",
        fault("update_volume", Effect::body(200, "{}"));
    dotted_labels: "does not match regex", "volumes", quirk(NoDotsInVolumeLabels);
    not_found: "gave 200", "volumes", lose_sight_of_a_deleted_volume;
    refusal_is_void: "refused-1", "volumes",
        |sim| { quirk(AnyPerformanceClass)(sim); refuse_twice_after_work(sim) };
    refusal_repeats: "gave 201", "volumes",
        |sim| { quirk(AnyPerformanceClass)(sim); fault("create_volume", Effect::status(400))(sim) };
    listed_types: "c1.1", "servers", quirk(UnlistedMachineType);
    quota_freed: "were 1, and 1", "servers --drift-interval 0s", freeze_quotas;
    boot_disk_goes: "AVAILABLE", "servers --drift-interval 0s", quirk(BootDiskAlwaysStays);
    boot_disk_stays: "not found", "servers", fault("update_attachment", Effect::body(200, "{}"));
    disks_at_boot: "ATTACHING", "servers", quirk(DisksAttachLate);
    attached_growth: "detach it", "servers", fault("resize_volume", Effect::error(400, "detach it"));
    deallocated_disks: "ATTACHED", "servers --drift-interval 0s", quirk(DeallocatedKeepsDisks);
    reserved_writes: "is reserved", "servers", |sim| {
        sim.inject(Fault::on("update_volume", Effect::error(400, "is reserved")).nth(2));
    };
    snapshot_holds_volume: "gave 204", "volumes", fault("delete_volume", Effect::body(204, ""));
    source_reads_back: "no source", "backups", quirk(MissingVolumeSource);
    bootable_from_image: "bootable false", "images", quirk(NeverBootable);
    backup_outlives_volume: "not found", "backups", quirk(BackupGoesWithVolume);
    launch_shows: "no launchedAt", "servers", quirk(DeallocatedHidesLaunch);
    deallocated_server: "no metadata", "servers", quirk(DeallocatedHidesMetadata);
    first_nic: "later listed", "servers", quirk(NewestNicFirst);
    early_address: "no port", "servers", fault("update_public_ip", Effect::error(404, "no port"));
    taken_address: "gave 400", "interfaces", |sim| {
        sim.inject(Fault::on("create_nic", Effect::status(400)).nth(2));
    };
    security_switch: "has groups", "interfaces", fault("update_nic", Effect::error(409, "has groups"));
    free_nic_address: "no port", "interfaces", fault("update_public_ip", Effect::error(404, "no port"));
    implicit_nic_labels: "read-only", "interfaces", |sim| {
        sim.inject(Fault::on("update_nic", Effect::error(400, "read-only")).nth(4));
    };
    implicit_nic_goes: "no device", "interfaces --drift-interval 0s", at_once(ImplicitNicStays);
    address_freed: "allocated", "interfaces", |sim| {
        sim.inject(Fault::on("create_nic", Effect::error(409, "allocated")).nth(3));
    };
    hot_plug: "stop it", "interfaces", fault("attach_nic", Effect::error(409, "stop it"));
    nic_order: "a server made with", "interfaces", quirk(NewestNicFirst);
    deallocated_nics: "no device", "interfaces --drift-interval 0s", at_once(DeallocatedHidesDevice);
    nic_stays: "not found", "interfaces --drift-interval 0s", at_once(GivenNicGoes);
    named_group_goes: "in use", "networks", fault("delete_security_group", Effect::error(409, "in use"));
    listed_rules: "lacked", "networks --drift-interval 0s", at_once(ListsOmitRules);
    icmp_type: "no icmpParameters", "networks", fault("get_rule", Effect::body(200, "{}"));
    default_group: "gave 201", "networks", quirk(SecondDefaultGroup);
    image_scopes: "organization", "images", |sim| {
        let old = sim.public_image("Debian 12");
        sim.publish_patch("Debian 12");
        sim.edit(Image, &old, serde_json::json!({"scope": "organization"}));
    };
    patch_clears: "/minRam", "images --drift-interval 0s", |sim| {
        sim.set_timings(Timings::quick().scaled(0.0));
        fault("update_image", Effect::body(200, "{}"))(sim)
    };
    import_progress: "importProgress 0", "images --drift-interval 0s", |_| ();
    cut_upload: "AVAILABLE", "images", quirk(ImportsCutUploads);
    late_nameservers: "no ipv4", "networks", fault("update_network", Effect::error(400, "no ipv4"));
    address_keeps_nic: "no networkInterface", "servers", quirk(PatchDetachesAddress);
}

#[test]
fn each_check_that_is_tried_is_seen_to_find_a_contradiction() {
    let seen = contradicted::NAMES.iter().map(|it| it.replace('_', "-"));
    let all = Assumption::value_variants().iter().map(ToString::to_string);
    assert_eq!(
        BTreeSet::from_iter(seen.chain(UNTRIED.map(String::from))),
        BTreeSet::from_iter(all)
    );
}

fn quirk(quirk: Quirk) -> impl FnOnce(&Sim) {
    move |sim| sim.set_quirk(quirk, true)
}

/// A quirk, in a cloud whose transitions take no time.
fn at_once(odd: Quirk) -> impl FnOnce(&Sim) {
    move |sim| {
        sim.set_timings(Timings::quick().scaled(0.0));
        quirk(odd)(sim)
    }
}

fn fault(operation: &'static str, effect: Effect) -> impl FnOnce(&Sim) {
    move |sim| drop(sim.inject(Fault::on(operation, effect)))
}

fn refuse_twice_after_work(sim: &Sim) {
    sim.inject(Fault::on("create_volume", Effect::FailAfterWork(400)).times(2));
}

fn freeze_quotas(sim: &Sim) {
    let quotas = Effect::body(200, r#"{"quotas": {"vcpu": {"usage": 1}}}"#);
    sim.inject(Fault::on("get_quotas", quotas).forever());
}

/// The read that follows a volume's delete is a 404, though the volume is still DELETING.
fn lose_sight_of_a_deleted_volume(sim: &Sim) {
    let mut previous = "";
    sim.intercept(move |call| {
        let pair = (
            std::mem::replace(&mut previous, call.operation),
            call.operation,
        );
        (pair == ("delete_volume", "get_volume")).then(|| Effect::status(404))
    });
}

#[tokio::test]
async fn a_lack_of_rights_or_quota_is_a_failure_and_no_contradiction() {
    for refusal in [Effect::status(403), Effect::error(409, "Quota exceeded")] {
        let sim = cloud().await;
        sim.inject(Fault::on("update_network", refusal));
        let report = Probe::start(&sim, "--only networks").end().await;
        report.assert_failed_with("failed: networks");
        assert_eq!(report.names("contradicted"), [""; 0]);
        assert!(report.names("not tried").contains(&"late-nameservers"));
    }
}
