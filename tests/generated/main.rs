//! The files that are generated from the API types: the CRDs and `docs/api.md`.
//!
//! `UPDATE_GENERATED=1 cargo test --test generated` rewrites them.

mod reference;

use std::{collections::BTreeSet, env, fs, path::Path};

use serde_json::json;
use stackit_machine::api;

/// The chart has copies, because Flux drops symbolic links.
const CRD_FOLDERS: [&str; 2] = ["crds", "charts/stackit-machine/files/crds"];

fn assert_current(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, expected).unwrap();
    }
    assert!(
        fs::read_to_string(&file).is_ok_and(|found| found == expected),
        "{path} differs from src/api; run `UPDATE_GENERATED=1 cargo test --test generated`"
    );
}

#[test]
fn each_crd_folder_holds_one_current_file_for_each_kind() {
    let mut expected = BTreeSet::new();
    for crd in api::crds() {
        let name = format!("{}.yaml", crd.spec.names.plural);
        let yaml = serde_saphyr::to_string(&crd).unwrap();
        for folder in CRD_FOLDERS {
            assert_current(
                &format!("{folder}/{name}"),
                &format!("# Generated from src/api. Do not edit.\n{yaml}"),
            );
        }
        assert_eq!(
            serde_saphyr::from_str::<serde_json::Value>(&yaml).unwrap()["spec"]["versions"],
            json!(crd.spec.versions)
        );
        expected.insert(name);
    }
    for folder in CRD_FOLDERS {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let found = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{folder}");
    }
}

#[test]
fn the_api_reference_is_current() {
    assert_current("docs/api.md", &reference::page(&json!(api::crds())));
}

#[test]
fn each_crd_fits_the_annotation_of_a_client_side_apply() {
    for crd in api::crds() {
        let bytes = json!(crd).to_string().len();
        assert!(
            bytes < 256 * 1024,
            "{} has {bytes} bytes",
            crd.spec.names.kind
        );
    }
}

#[test]
fn every_field_has_a_description() {
    for crd in json!(api::crds()).as_array().unwrap() {
        for part in ["spec", "status"] {
            for field in reference::fields(&reference::schema(crd)["properties"][part]) {
                let (kind, path) = (&crd["spec"]["names"]["kind"], field.path);
                assert!(
                    field.schema["description"].is_string(),
                    "{kind} {part}.{path}"
                );
            }
        }
    }
}
