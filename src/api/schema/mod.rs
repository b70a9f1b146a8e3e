//! The CustomResourceDefinitions: the types' schemas, with admission rules and columns added.
//!
//! - [`is`] bounds single fields.
//! - [`valid`] refuses specs that can never work.
//! - [`leaf_edits`] and [`machine_edits`] refuse changes that the cloud cannot follow.

mod columns;
mod field;
pub(super) mod is;
mod leaf_edits;
mod machine_edits;
mod node;
mod valid;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::json;

use super::{
    Image, KeyPair, MachineTemplate, Network, Progress, PublicIp, SecurityGroup, Server,
    StackitMachine, Volume,
};
use columns::Column;
use node::Node;

/// The definitions of all nine kinds.
pub fn crds() -> Vec<CustomResourceDefinition> {
    vec![
        define::<StackitMachine>(columns::MACHINE, &[valid::machine, machine_edits::machine]),
        define::<MachineTemplate>(columns::TEMPLATE, &[valid::template]),
        define::<Network>(columns::NETWORK, &[valid::network, leaf_edits::network]),
        define::<Volume>(columns::VOLUME, &[valid::volume, leaf_edits::volume]),
        define::<Image>(columns::IMAGE, &[valid::image, leaf_edits::image]),
        define::<Server>(columns::SERVER, &[valid::server, leaf_edits::server]),
        define::<SecurityGroup>(
            columns::SECURITY_GROUP,
            &[valid::security_group, leaf_edits::security_group],
        ),
        define::<PublicIp>(
            columns::PUBLIC_IP,
            &[valid::public_ip, leaf_edits::public_ip],
        ),
        define::<KeyPair>(columns::KEY_PAIR, &[valid::key_pair, leaf_edits::key_pair]),
    ]
}

fn define<K: CustomResourceExt>(
    columns: &[Column],
    rules: &[fn(&mut Node)],
) -> CustomResourceDefinition {
    let mut crd = K::crd();
    // `kubectl delete stackit --all` in one namespace must not reach what all namespaces share.
    crd.spec.names.categories = (crd.spec.scope == "Namespaced").then(|| vec!["stackit".into()]);
    for version in &mut crd.spec.versions {
        version.additional_printer_columns = Some(columns::around(columns));
        let schema = version
            .schema
            .as_mut()
            .and_then(|schema| schema.open_api_v3_schema.as_mut());
        let mut root = Node::new(schema.expect("the derive gives every version a schema"));
        root.tidy();
        // Flux and Helm count an object without a status as ready.
        root.at("status").default(json!(Progress::default()));
        rules.iter().for_each(|add| add(&mut root));
    }
    crd
}
