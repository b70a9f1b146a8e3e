use super::*;
use crate::api::keys;

const EVERYTHING: &str = r##"
    region: eu02, bootVolume: {size: 40, performanceClass: storage_premium_perf4},
    network: {dhcp: true, ipv4: {prefixLength: 24, nameservers: []}},
    volumes: [{name: old, ref: {name: archive}}, {name: data, size: 100},
              {name: cache, deletionPolicy: Delete, source: {type: snapshot, id: s}}],
    publicIp: true, ssh: {generate: true}, userData: "#cloud-config\n{{ not jinja }}\n",
    firewall: [{port: 22, from: 203.0.113.0/24}, {protocol: icmp, from: 10.0.0.0/8}],
    powerState: Inactive, labels: {team: web}, credentialsRef: {name: stackit},
    updatePolicy: Replace, metadata: {role: web}, serviceAccountMails: []"##;

fn shown(machine: &StackitMachine) -> String {
    let children = render(machine, None).unwrap();
    let show = |child: &Child| format!("---\n{}", nested::to_yaml(&child.body));
    children.iter().map(show).collect()
}

#[test]
fn a_minimal_machine_has_five_children() {
    insta::assert_snapshot!("minimal", shown(&minimal_with("")));
}

#[test]
fn every_field_reaches_its_child() {
    insta::assert_snapshot!("everything", shown(&minimal_with(EVERYTHING)));
}

#[test]
fn an_image_from_a_url_is_imported() {
    let fields = "image: {url: 'https://example.com/a.qcow2', diskFormat: qcow2, sha256: ab}, \
                  network: {ref: {name: shared}}, ssh: {publicKey: ssh-ed25519 AAAA}, firewall: []";
    insta::assert_snapshot!("imported", shown(&minimal_with(fields)));
}

#[test]
fn things_named_by_id_get_no_child() {
    let fields = "image: {id: i}, network: {id: net}, ssh: {keypairName: mine}";
    insta::assert_snapshot!("by_id", shown(&minimal_with(fields)));
}

#[test]
fn the_order_of_volumes_and_rules_changes_nothing() {
    let (machine, mut reordered) = (minimal_with(EVERYTHING), minimal_with(EVERYTHING));
    reordered.spec.volumes.reverse();
    reordered.spec.firewall.as_mut().unwrap().reverse();
    assert_eq!(shown(&machine), shown(&reordered));
}

#[test]
fn the_machines_own_labels_and_annotations_reach_no_child() {
    let mut tracked = minimal_with("");
    tracked.metadata.labels = Some([("app.kubernetes.io/instance".into(), "shop".into())].into());
    tracked.metadata.annotations = Some([("meta.helm.sh/release-name".into(), "a".into())].into());
    assert_eq!(shown(&tracked), shown(&minimal_with("")));
}

#[test]
fn only_a_create_only_setting_renames_the_network() {
    let name = |network: &str| {
        let children = render(&minimal_with(&format!("network: {network}")), None).unwrap();
        child(&children, "Network").id.name.clone()
    };
    let changeable = "{dhcp: false, routed: true, ipv4: {nameservers: [192.0.2.53]}}";
    assert_eq!(name(changeable), "web");
    assert_ne!(name("{routed: false}"), "web");
    let with_prefix = |length| name(&format!("{{ipv4: {{prefixLength: {length}}}}}"));
    assert_ne!(with_prefix(24), with_prefix(25));
}

#[test]
fn the_config_drive_can_be_switched_off() {
    let children = render(&minimal_with("userData: x, configDrive: false"), None).unwrap();
    let server = child(&children, "Server");
    assert_eq!(server.body["spec"]["configDrive"], false);
}

#[test]
fn the_largest_machine_that_admission_allows_renders() {
    use crate::api::limits::{MAX_RULES, MAX_VOLUMES};
    let volumes = (0..MAX_VOLUMES).map(|n| json!({"name": format!("d{n}"), "size": 1}));
    let rules = (0..MAX_RULES).map(|n| json!({"port": n + 1, "from": "10.0.0.0/8"}));
    let (volumes, rules) = (Json::from_iter(volumes), Json::from_iter(rules));
    let mut machine = minimal_with(&format!("volumes: {volumes}, firewall: {rules}"));
    machine.spec.labels = (0..50)
        .map(|n| (format!("{n:x<63}"), "v".repeat(63)))
        .collect();
    assert_eq!(render(&machine, None).unwrap().len(), MAX_VOLUMES + 6);
}

fn with_override(kind: &str, operation: &str) -> Result<Vec<Child>, Error> {
    let fields = format!(
        "volumes: [{{name: data, size: 1}}], overrides: [{{kind: {kind}, patch: [{operation}]}}]"
    );
    render(&minimal_with(&fields), None)
}

#[test]
fn an_override_patches_every_child_of_its_kind() {
    let children =
        with_override("Volume", "{op: add, path: /metadata/labels/tier, value: a}").unwrap();
    let is_labelled = |child: &&Child| child.body["metadata"]["labels"]["tier"] == "a";
    assert_eq!(children.iter().filter(is_labelled).count(), 2);
    let one_more = "{op: add, path: /spec/volumeRefs/-, value: {name: more}}";
    with_override("Server", one_more).unwrap();
}

#[test]
fn an_override_that_conflicts_names_the_pointer_and_both_values() {
    let label = format!("/metadata/labels/{}", keys::MACHINE.replace('/', "~1"));
    for (operation, expected) in [
        (
            "{op: replace, path: /metadata/name, value: x}",
            r#"/metadata/name must stay "web", but the override makes it "x""#,
        ),
        (
            "{op: replace, path: /metadata/namespace, value: x}",
            "/metadata/namespace must stay",
        ),
        ("{op: replace, path: '', value: 1}", "/apiVersion must stay"),
        ("{op: replace, path: /metadata/labels, value: {}}", &label),
        (
            "{op: add, path: /metadata/ownerReferences, value: []}",
            "must stay absent",
        ),
        (
            "{op: add, path: /metadata/finalizers, value: [a]}",
            "metadata.finalizers can't be set",
        ),
        (
            "{op: add, path: /spec/updatePolicy, value: Replace}",
            "/spec/updatePolicy",
        ),
        (
            "{op: remove, path: /spec/volumeRefs/0}",
            "/spec/volumeRefs must stay",
        ),
        (
            "{op: replace, path: /spec/nothing, value: 1}",
            "/spec/nothing",
        ),
    ] {
        assert_refused(with_override("Server", operation), expected);
    }
    let expected = "Sever/* matches no child; there are: Network/web";
    assert_refused(with_override("Sever", ""), expected);
}

#[test]
fn overrides_share_one_limit_on_what_they_write() {
    let doubling = |times| {
        let copies = (0..times).map(|n| format!("{{op: copy, from: /spec, path: /spec/a{n}}},"));
        copies.collect::<String>()
    };
    // With these, the child stays within the limit, but the work does not.
    with_override("Server", &doubling(8)).unwrap();
    let again = "{op: copy, from: /spec/a7, path: /spec/b},".repeat(90);
    for patch in [doubling(40), doubling(8) + &again] {
        assert_refused(with_override("Server", &patch), "more than 100000 nodes");
    }
}
