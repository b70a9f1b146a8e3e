mod builtin;
mod cloud_config;
mod discretion;
mod firewall;
mod interfaces;
mod refusals;
mod templates;
mod values;

use super::*;
use crate::api::MachineTemplateSpec;

const PROJECT: &str = "5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a";

fn yaml(text: &str) -> Json {
    serde_saphyr::from_str(text).unwrap()
}

fn machine(mut spec: Json) -> StackitMachine {
    spec["projectId"] = PROJECT.into();
    let metadata = json!({"name": "web", "namespace": "shop"});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

/// A machine with the three fields that are enough, and these.
fn minimal_with(fields: &str) -> StackitMachine {
    let mut spec = yaml("{machineType: g2i.2, image: {name: Ubuntu 24.04}}");
    for (field, value) in yaml(&format!("{{{fields}}}")).as_object().unwrap() {
        spec[field] = value.clone();
    }
    machine(spec)
}

fn compile(spec: Json) -> Result<Arc<Template>, Error> {
    let spec: MachineTemplateSpec = serde_json::from_value(spec).unwrap();
    Template::compile(&spec).map(Arc::new)
}

fn render(machine: &StackitMachine, template: Option<Json>) -> Result<Vec<Child>, Error> {
    let template = template.map(compile).transpose()?;
    preview(machine, template, &Observed::default(), &[])
}

/// Renders `resources` alone, with a generated `password`.
fn resources(text: &str, values: Json) -> Result<Vec<Child>, Error> {
    let template = json!({"builtin": false, "resources": text, "generate": [{"name": "password"}]});
    let machine = machine(json!({"template": {"name": "t", "values": values}}));
    render(&machine, Some(template))
}

/// A document whose fourth line is `rest`.
fn document(kind: &str, name: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n---\n")
}

fn child<'a>(children: &'a [Child], id: &str) -> &'a Child {
    let found = children.iter().find(|it| it.id.to_string().starts_with(id));
    found.unwrap_or_else(|| panic!("no {id} in {children:?}"))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, expected: &str) {
    let error = result.err();
    let message = error
        .unwrap_or_else(|| panic!("not refused: {expected}"))
        .to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}
