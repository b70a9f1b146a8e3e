use serde::de::DeserializeOwned;
use serde_json::{Value, json};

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
    let mut spec: Value = parse(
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
                securityGroupRefs: [{name: g}], userDataFrom: {configMapKeyRef: {name: e, key: k}}, template: {name: f}}";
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
            "SecurityGroup/g",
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

/// The dotted paths of the plain values in a schema.
fn paths(schema: &Value, prefix: &str) -> Vec<String> {
    let schema = schema.get("items").unwrap_or(schema);
    let Some(fields) = schema["properties"].as_object() else {
        return vec![prefix.trim_end_matches('.').into()];
    };
    let below = |(name, field)| paths(field, &format!("{prefix}{name}."));
    fields.iter().flat_map(below).collect()
}

/// A field that no table has would take an edit, report Ready, and change nothing.
#[test]
fn each_kinds_table_has_every_field_of_its_spec_and_no_other() {
    let path = |field: &fields::Field| field.path.to_owned();
    for crd in json!(crds()).as_array().unwrap() {
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
        let (named, more): (_, Vec<_>) = match LeafInfo::of(kind) {
            Some(LeafInfo { fields: table, .. }) => (
                [table.in_place, table.grow_only, fields::COMMON].concat(),
                table
                    .create_only
                    .iter()
                    .chain(fields::PLACE)
                    .map(path)
                    .collect(),
            ),
            None if kind == "StackitMachine" => {
                let own_rules = [
                    "importId",
                    "bootVolume.importId",
                    "bootVolume.size",
                    "bootVolume.performanceClass",
                    "bootVolume.encryption",
                    "volumes.importId",
                    "volumes.size",
                ];
                let disk = machine_fields::DISK
                    .iter()
                    .map(|it| format!("volumes.{}", it.path));
                let build = machine_fields::of_build().map(|(field, ..)| path(&field));
                let named = [machine_fields::IN_PLACE, &machine_fields::PLACE, &own_rules];
                (named.concat(), disk.chain(build).collect())
            }
            None => continue,
        };
        let rows: Vec<_> = named.into_iter().map(String::from).chain(more).collect();
        let root = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let all = paths(&root["properties"]["spec"], "");
        let covers = |row: &str, path: &str| format!("{path}.").starts_with(&format!("{row}."));
        for path in &all {
            let count = rows.iter().filter(|row| covers(row, path)).count();
            assert_eq!(count, 1, "rows for {path} in the table of {kind}");
        }
        for row in &rows {
            assert!(
                all.iter().any(|path| covers(row, path)),
                "{kind} has no field {row}"
            );
        }
    }
}

#[test]
fn each_leafs_id_field_is_the_one_that_holds_its_cloud_id() {
    macro_rules! check {
        ($($kind:ident),*) => {$(
            let status = json!({$kind::INFO.id_field: "id"});
            let object = json!({"metadata": {}, "spec": {"projectId": "p"}, "status": status});
            assert_eq!(serde_json::from_value::<$kind>(object).unwrap().cloud_id(), Some("id"));
            assert_eq!($kind::INFO.kind, stringify!($kind));
        )*};
    }
    with_leaf_kinds!(check);
}
