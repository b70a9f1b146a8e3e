//! The CustomResourceDefinitions: the types' schemas, with admission rules and columns added.
//!
//! [`leaf_edits`] and [`machine_edits`] refuse changes that the cloud cannot follow.

mod cel;
mod leaf_edits;
mod machine_edits;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::json;

use super::schema::{Column, Node, columns, emptying, valid};
use super::{LEAVES, MachineTemplate, Progress, StackitMachine, interface_rules};

/// The definitions of all our kinds.
pub fn crds() -> Vec<CustomResourceDefinition> {
    let machine = define(StackitMachine::crd(), columns::MACHINE, |root| {
        valid::machine(root);
        interface_rules(&mut root.at("spec"));
        machine_edits::add(root);
    });
    let template = define(MachineTemplate::crd(), columns::TEMPLATE, valid::template);
    let leaves = LEAVES.iter().map(|leaf| {
        define((leaf.crd)(), leaf.columns, |root| {
            (leaf.rules)(root);
            leaf_edits::add(root, leaf);
        })
    });
    [machine, template].into_iter().chain(leaves).collect()
}

fn define(
    mut crd: CustomResourceDefinition,
    columns: &[Column],
    add_rules: impl Fn(&mut Node),
) -> CustomResourceDefinition {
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
        add_rules(&mut root);
        emptying::allow(root.at("spec").schema());
    }
    crd
}
