//! Edits that the cloud cannot follow are refused, and specs that it refused can be mended.

use stackit_machine::api::limits::MAX_VOLUMES;

use super::Verdict::{self, Accepted, Rule};
use super::{Desk, creates::repeated};

const RUNNING: &str = "observedGeneration: 1, serverId: $A, built: $BUILT";
const NEW_SERVER: Verdict = Rule("set updatePolicy: Replace");

#[tokio::test]
#[rustfmt::skip]
async fn a_machine_stays_in_its_place_and_its_disks_only_grow() {
    let mut desk = Desk::open("StackitMachine").await;
    let two = "volumes: [{name: a, size: 10}, {name: b, size: 20}]";
    desk.edits("", &[(two, "projectId: $B, region: eu02, bootVolume: {size: 1}, volumes: [{name: a, size: 1}]", Accepted)]).await;
    desk.edits(RUNNING, &[
        ("", "projectId: $B", Rule("projectId cannot be changed")),
        ("", "region: eu01, availabilityZone: eu01-1, bootVolume: {size: 32}", Accepted),
        ("", "region: eu02", Rule("region cannot be changed")),
        ("region: eu02", "region: null", Rule("region cannot be changed")),
        ("region: eu02, availabilityZone: eu02-1", "availabilityZone: null", Accepted),
        ("updatePolicy: Replace", "availabilityZone: eu01-2", Rule("availabilityZone cannot be changed")),
        ("", "bootVolume: {size: 40}", Accepted),
        ("", "bootVolume: {size: 31}", Rule("bootVolume.size cannot shrink")),
        ("bootVolume: {size: 40}", "bootVolume: null", Rule("bootVolume.size cannot shrink")),
        ("", "bootVolume: {performanceClass: fast}", Rule("bootVolume.performanceClass is fixed")),
        ("", "bootVolume: {importId: $A}", Rule("bootVolume.importId is fixed")),
        ("", "importId: $A", Rule("importId cannot name another server")),
        ("bootVolume: {importId: $A}", "bootVolume: null", Accepted),
        (two, "volumes: [{name: b, size: 30}, {name: c, size: 1}, {name: a, size: 10}]", Accepted),
        (two, "volumes: null", Accepted),
        (two, "volumes: [{name: a, ref: {name: other}}]", Accepted),
        (two, "volumes: [{name: b, size: 10}, {name: a, size: 20}]", Rule("volumes[].size cannot shrink")),
        (two, "volumes: [{name: a, size: 10, performanceClass: fast}]", Rule("volumes[].performanceClass is fixed")),
        (two, "volumes: [{name: a, size: 10, source: {type: backup, id: $A}}]", Rule("volumes[].source.id is fixed")),
        (two, "volumes: [{name: a, size: 10, importId: $A}]", Rule("volumes[].importId is fixed")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn an_edit_that_needs_a_new_server_needs_replace_once_there_is_one() {
    let mut desk = Desk::open("StackitMachine").await;
    for edit in [
        "image: {name: Debian 13}", "userData: b", "userDataFrom: {configMapKeyRef: {name: c, key: k}}",
        "configDrive: true", "affinityGroupId: $A", "ssh: {generate: true}", "ssh: {publicKey: $KEY}",
        "ssh: {keypairName: k}", "network: {id: $A}", "network: {ref: {name: net}}", "network: {routed: false}",
        "network: {vpcId: $A}", "network: {ipv4: {prefixLength: 25}}", "network: {ipv6: {prefix: '2001:db8::/64'}}",
    ] {
        desk.edits("", &[("", edit, Accepted)]).await;
        desk.edits(RUNNING, &[
            ("", edit, NEW_SERVER),
            ("", &format!("{edit}, updatePolicy: Replace"), Accepted),
        ]).await;
    }
    let replace = "updatePolicy: Replace, bootVolume: {size: 40, importId: $A}";
    desk.edits(RUNNING, &[
        ("userData: a", "userData: null", Rule("userData can only be changed by making a new server")),
        ("userData: a", "configDrive: true", Accepted),
        ("", "ssh: {generate: false}, configDrive: false, userData: ''", Accepted),
        ("", "userData: '', network: {routed: true}", Accepted),
        ("userData: ''", "configDrive: true", NEW_SERVER),
        ("", "machineType: g2i.4, powerState: Inactive, publicIp: true, firewall: [], labels: {a: b}", Accepted),
        ("", "network: {dhcp: false, ipv4: {nameservers: [9.9.9.9]}}, metadata: {a: b}", Accepted),
        (replace, "image: {name: Debian 13}", Rule("has no effect on an imported boot disk")),
        (replace, "image: null", Accepted),
        ("ssh: {publicKey: $KEY}", r#"ssh: {publicKey: "ssh-ed25519  AAAAC3NzaC1lZDI1NTE5AAAAIA==\n"}"#, Accepted),
        ("userData: a", "userData: b", Accepted),
        (replace, "image: {name: Debian 13}, bootVolume: {size: 20, performanceClass: fast, importId: null}", Accepted),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_field_left_to_a_template_is_not_taken_for_the_default() {
    let mut desk = Desk::open("StackitMachine").await;
    desk.base["template"] = super::fields("name: redis");
    desk.edits(RUNNING, &[
        ("", "bootVolume: {size: 20}", Rule("cannot shrink")),
        ("region: eu02, bootVolume: {size: 40}", "region: null, bootVolume: null, image: null", Accepted),
        ("region: eu02", "region: eu01", Rule("region cannot be changed")),
        ("bootVolume: {size: 40}", "bootVolume: {size: 39}", Rule("cannot shrink")),
        ("userData: a", "userData: longer", NEW_SERVER),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_machines_disk_is_judged_by_what_was_made_of_it() {
    let mut desk = Desk::open("StackitMachine").await;
    let only_a = "built: {availabilityZone: [eu01-1], volumes.a.importId: [$A], volumes.a.size: ['40'], \
                  volumes.a.performanceClass: ['', chosen]}";
    let two = "volumes: [{name: a, size: 9000}, {name: b, size: 9000}]";
    desk.edits(only_a, &[
        (two, "bootVolume: {size: 20, importId: $B}, volumes: [{name: b, size: 5, performanceClass: fast}]", Accepted),
        (two, "volumes: [{name: a, size: 40, performanceClass: chosen, importId: $A}]", Accepted),
        (two, "volumes: [{name: a, size: 39}]", Rule("volumes[].size cannot shrink")),
        (two, "volumes: [{name: a, size: 40, performanceClass: fast}]", Rule("is fixed")),
        (two, "availabilityZone: eu01-2", Rule("availabilityZone cannot be changed")),
        ("volumes: [{name: a, importId: $A}]", "volumes: [{name: a, size: 39}]", Rule("cannot shrink")),
        ("template: {name: t}", "volumes: [{name: a, size: 39}]", Rule("cannot shrink")),
        // It was grown by hand.
        ("volumes: [{name: a, size: 10}]", "volumes: [{name: a, size: 10}, {name: b, size: 1}]", Accepted),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn going_back_to_what_runs_is_no_change() {
    let mut desk = Desk::open("StackitMachine").await;
    let runs = "built: {importId: [$A], image.name: [Ubuntu 24.04], image.id: ['', $B], userData: [digest, '3'], \
                configDrive: ['true'], bootVolume.importId: [$A], bootVolume.size: ['32']}";
    let unfinished = "updatePolicy: Replace, image: {name: Debian 13}, bootVolume: {size: 50}, userData: longer";
    let back = "updatePolicy: null, bootVolume: null, userData: old";
    desk.edits(runs, &[
        (unfinished, &format!("{back}, image: {{name: Ubuntu 24.04}}"), Accepted),
        (unfinished, &format!("{back}, image: {{name: null, id: $B}}"), Accepted),
        (unfinished, &format!("{back}, image: {{name: null, id: $A}}"), NEW_SERVER),
    ]).await;
    desk.close();
}

#[tokio::test]
async fn the_largest_edit_of_disks_stays_within_the_cost_budget() {
    let volumes = |size| {
        format!(
            "volumes: [{}]",
            repeated(MAX_VOLUMES, |i| format!("{{name: {i:a>63}, size: {size}}}"))
        )
    };
    let mut desk = Desk::open("StackitMachine").await;
    desk.edits(RUNNING, &[(&volumes(1), &volumes(2), Accepted)])
        .await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_leaf_keeps_its_project_region_and_resource() {
    for (kind, id) in [
        ("Network", "networkId"), ("Volume", "volumeId"), ("Image", "imageId"), ("Server", "serverId"),
        ("SecurityGroup", "securityGroupId"), ("PublicIp", "publicIpId"), ("KeyPair", "keypairName"),
        ("NetworkInterface", "nicId"),
    ] {
        let mut desk = Desk::open(kind).await;
        // A key pair belongs to the account.
        let moved = |message| if kind == "KeyPair" { Accepted } else { Rule(message) };
        for status in [format!("{id}: $A"), format!("{id}: $A, built: $BUILT")] {
            desk.edits(&status, &[
                ("", "projectId: $B", moved("projectId cannot be changed")),
                ("", "region: eu02, availabilityZone: null, importId: $A", moved("region cannot be changed")),
            ]).await;
        }
        desk.edits("", &[
            ("", "projectId: $B", Accepted),
            ("region: eu01", "region: null", Accepted),
            ("", "existingId: $A", Rule("existingId cannot be changed")),
            ("existingId: $A", "existingId: null", Rule("existingId cannot be changed")),
            ("importId: $A", "importId: $B", Accepted),
        ]).await;
        desk.edits(&format!("{id}: $A"), &[
            ("importId: $A", "importId: $B", Rule("importId cannot name another")),
            ("importId: $A", "importId: null", Accepted),
            ("", "importId: $A, labels: {a: b}, paused: true, deletionPolicy: Retain", Accepted),
        ]).await;
        desk.close();
    }
}

/// Each edit is accepted until the status holds `id`, and refused by its field's name afterwards.
async fn freeze(kind: &'static str, id: &str, cases: &[(&str, &'static str)], still_open: &[&str]) {
    let mut desk = Desk::open(kind).await;
    let created = format!("{id}: $A, built: $BUILT");
    for (before, edit) in cases {
        let field = edit.split(':').next().unwrap();
        desk.edits("", &[(before, edit, Accepted)]).await;
        desk.edits(&created, &[(before, edit, Rule(field))]).await;
    }
    for edit in still_open {
        desk.edits(&created, &[("", edit, Accepted)]).await;
    }
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn create_only_fields_freeze_when_the_status_gets_an_id() {
    freeze("Network", "networkId", &[
        ("", "routed: false"),
        ("", "vpcId: $A"),
        ("ipv4: {prefixLength: 24}", "ipv4: {prefixLength: 25}"),
        ("ipv6: {prefix: '2001:db8::/64'}", "ipv6: null"),
    ], &["routed: true, name: other, dhcp: false, ipv4: {nameservers: [9.9.9.9]}"]).await;
    freeze("Volume", "volumeId", &[
        ("", "performanceClass: fast"),
        ("source: {type: backup, id: $A}", "source: {id: $B}"),
        ("imageRef: {name: a}", "imageRef: {name: b}"),
    ], &["size: 11, bootable: true, description: text"]).await;
    freeze("Image", "imageId", &[
        ("diskFormat: null, lookup: {name: a}", "lookup: {name: b}"),
        ("", "diskFormat: raw"),
        ("source: {url: 'https://example.com/a'}", "source: {url: 'https://example.com/longer'}"),
    ], &["protected: true, minRam: 512, config: {uefi: false}"]).await;
    freeze("Server", "serverId", &[
        ("", "networkRef: {name: other}"),
        ("", "bootVolumeRef: {name: other}"),
        ("", "keypairRef: {name: k}"),
        ("userData: a", "userData: longer"),
        ("", "availabilityZone: eu01-2"),
        ("", "configDrive: true"),
        ("bootVolumeRef: null, imageId: $A", "imageId: $B"),
        ("bootVolumeRef: null, imageId: $A", "bootVolume: {size: 50}"),
    ], &[
        "machineType: g2i.4, volumeRefs: [{name: a}], securityGroups: [$A], configDrive: false",
        "imageId: $A, bootVolume: {size: 50, deleteOnTermination: true}",
        "updatePolicy: Replace, userData: b, bootVolumeRef: {name: other}",
    ]).await;
    freeze("SecurityGroup", "securityGroupId", &[("", "stateful: false")], &["stateful: true"]).await;
    freeze("KeyPair", "keypairName", &[("", "publicKey: ssh-rsa AAAA"), ("", "name: other")], &[]).await;
}

#[tokio::test]
#[rustfmt::skip]
async fn a_volume_shrinks_or_moves_only_while_it_is_not_known_to_exist() {
    let mut desk = Desk::open("Volume").await;
    desk.edits("volumeId: $A, size: 10, built: $BUILT", &[
        ("", "size: 9", Rule("size cannot shrink")),
        ("", "availabilityZone: eu01-2", Rule("availabilityZone cannot be changed")),
    ]).await;
    desk.edits("", &[("", "size: 9, availabilityZone: eu01-2", Accepted)]).await;
    desk.edits("observedGeneration: 1, volumeId: $A, size: 10", &[
        ("size: 9000", "size: 10", Accepted),
        ("size: null, importId: $A", "size: 9", Rule("size cannot shrink")),
        ("existingId: $A", "size: null, availabilityZone: null", Accepted),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn the_source_of_an_image_can_be_mended_until_its_data_is_verified() {
    let mut desk = Desk::open("Image").await;
    let (before, edit) = ("source: {url: 'https://example.com/a'}", "source: {url: 'https://example.com/longer'}");
    let status = |verified| format!("built: $BUILT, imageId: $A, state: CREATING, upload: {{sentBytes: 1, totalBytes: 1, verified: {verified}}}");
    desk.edits(&status(false), &[(before, edit, Accepted)]).await;
    desk.edits(&status(true), &[(before, edit, Rule("source.url cannot be changed"))]).await;
    desk.close();
}
