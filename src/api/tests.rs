use serde::de::DeserializeOwned;
use serde_json::json;

use super::*;

fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    serde_saphyr::from_str(yaml).unwrap()
}

#[test]
fn a_digest_is_the_start_of_sha256_over_sorted_json() {
    #[derive(serde::Serialize)]
    struct Unsorted {
        b: i64,
        a: &'static str,
    }
    // printf '{"a":"x","b":1}' | sha256sum
    assert_eq!(digest(&Unsorted { b: 1, a: "x" }), "cdab067e9f");
}

#[test]
fn a_servers_build_leaves_out_what_is_unset_ignored_or_changed_in_place() {
    let mut spec: serde_json::Value = parse(
        "{projectId: p, machineType: g2i.2, imageId: i, networkRef: {name: net}, userData: text, \
         configDrive: false, keypairName: '', bootVolume: {size: 32, deleteOnTermination: true}}",
    );
    let (network, boot) = (json!({"name": "net"}), json!({"name": "boot"}));
    let set =
        json!({"imageId": "i", "bootVolume.size": 32, "networkRef": network, "userData": "text"});
    assert_eq!(server_build(&spec), digest(&set));
    spec["bootVolumeRef"] = boot.clone();
    let set = json!({"bootVolumeRef": boot, "networkRef": network, "userData": "text"});
    assert_eq!(server_build(&spec), digest(&set));
}

#[test]
fn user_data_is_hidden_from_debug() {
    let spec: StackitMachineSpec = parse("{projectId: p, userData: hunter2}");
    assert_eq!(spec.user_data.as_deref(), Some("hunter2"));
    assert!(!format!("{spec:?}").contains("hunter2"));
}

#[test]
fn a_machine_lists_every_object_that_it_names() {
    let spec = "{projectId: p, credentialsRef: {name: a}, image: {ref: {name: b}}, network: {ref: {name: c}}, \
                volumes: [{name: own}, {name: other, ref: {name: d}}], \
                userDataFrom: {configMapKeyRef: {name: e, key: k}}, template: {name: f}}";
    let references = StackitMachine::new("web", parse(spec)).references();
    let names: Vec<_> = references
        .iter()
        .map(|to| format!("{}/{}", to.kind, to.name))
        .collect();
    assert_eq!(
        names,
        [
            "Secret/a",
            "Image/b",
            "Network/c",
            "Volume/d",
            "ConfigMap/e",
            "MachineTemplate/f"
        ]
    );
}

#[test]
fn readiness_of_an_older_generation_does_not_count() {
    let progress: Progress = parse(
        "conditions: [{type: Ready, status: 'True', observedGeneration: 2, reason: Active, \
         message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}]",
    );
    assert!(progress.is_ready(2));
    assert!(!progress.is_ready(3));
    assert!(!Progress::default().is_ready(1));
}
