//! A rendered document, checked and marked as one machine's child.

use serde_json::{Map, Value as Json};

use super::engine::Document;
use super::{Error, Machine, connection_secret, limits};
use crate::api::{is_object_name, keys};
use crate::compose::{Child, ChildId, ChildKind};

/// The keys under our prefix that a template may set.
const TEMPLATE_KEYS: [&str; 3] = [keys::DEPENDS_ON, keys::DISK, keys::PINNED_BY];

pub(super) fn from_documents(
    documents: Vec<Document>,
    machine: &Machine,
) -> Result<Vec<Child>, Error> {
    if let Some(excess) = documents.get(limits::CHILDREN) {
        return Err(excess.origin.error(too_many()));
    }
    let child =
        |Document { body, origin }| from_body(body, machine).map_err(|why| origin.error(why));
    documents.into_iter().map(child).collect()
}

pub(super) fn too_many() -> String {
    format!("a machine can have at most {} children", limits::CHILDREN)
}

fn from_body(mut body: Json, machine: &Machine) -> Result<Child, String> {
    drop_nulls(&mut body);
    let text = |pointer: &str| {
        let field = pointer.trim_start_matches('/').replace('/', ".");
        let found = body.pointer(pointer).and_then(Json::as_str);
        found.ok_or_else(|| format!("the document needs {field}, as a text"))
    };
    let kind = ChildKind::new(text("/apiVersion")?, text("/kind")?);
    let name = text("/metadata/name")?;
    if !is_object_name(name) {
        let remedy = "use up to 253 lower-case letters, digits, '-' and '.'";
        return Err(format!("metadata.name is no valid name: {remedy}"));
    }
    let id = ChildId::new(&kind, name);
    if kind.is_secret() && name == connection_secret(&machine.name) {
        return Err(format!(
            "{id} is kept for the operator; choose another name"
        ));
    }
    check_shape(&id.kind, &body).map_err(|why| format!("{id}: {why}"))?;
    check_ownership(&body, machine).map_err(|why| format!("{id}: {why}"))?;

    let metadata = &mut body["metadata"];
    if !machine.namespace.is_empty() {
        metadata["namespace"] = machine.namespace.as_str().into();
    }
    metadata["labels"][keys::MACHINE] = machine.name.as_str().into();
    metadata["annotations"][keys::CHILD] = id.claim(&machine.name).into();
    Ok(Child {
        id,
        body,
        builtin: false,
        depends_on: Vec::new(),
        deferred: None,
    })
}

/// Checks what later steps rely on. The API server checks the rest.
pub(super) fn check_shape(kind: &ChildKind, body: &Json) -> Result<(), String> {
    let mut fields = body["metadata"].as_object().into_iter().flat_map(Map::keys);
    let known = ["name", "namespace", "labels", "annotations"];
    if let Some(field) = fields.find(|field| !known.contains(&field.as_str())) {
        return Err(format!(
            "metadata.{field} can't be set; only name, labels and annotations can"
        ));
    }
    if body.get("status").is_some() {
        return Err("status can't be set".into());
    }
    if kind.is_leaf() && !body["spec"].is_object() {
        return Err("spec must be a mapping".into());
    }
    let is_texts = |node: &Json| {
        node.as_object()
            .is_some_and(|all| all.values().all(Json::is_string))
    };
    let secret_fields = ["/data", "/stringData"].into_iter();
    let secret_fields = secret_fields.filter(|_| kind.is_secret());
    for pointer in secret_fields.chain(["/metadata/labels", "/metadata/annotations"]) {
        if !body.pointer(pointer).is_none_or(is_texts) {
            return Err(format!(
                "{pointer} must be a mapping of texts; put quotes around each value"
            ));
        }
    }
    Ok(())
}

fn check_ownership(body: &Json, machine: &Machine) -> Result<(), String> {
    let namespace = body["metadata"].get("namespace");
    if namespace.is_some_and(|other| *other != *machine.namespace) {
        return Err(
            "a child is always in its machine's namespace; remove metadata.namespace".into(),
        );
    }
    match own_keys(body).find(|(_, key)| !TEMPLATE_KEYS.contains(key)) {
        Some((_, key)) => Err(format!("{key} is set by the operator; remove it")),
        None => Ok(()),
    }
}

/// The labels and annotations under our prefix, each with the name of its section.
pub(super) fn own_keys(body: &Json) -> impl Iterator<Item = (&'static str, &str)> {
    ["labels", "annotations"].into_iter().flat_map(|section| {
        let all = body["metadata"][section].as_object();
        let all = all.into_iter().flat_map(Map::keys);
        let own = all.filter(|key| key.split_once('/').is_some_and(|(p, _)| p == keys::GROUP));
        own.map(move |key| (section, key.as_str()))
    })
}

/// Kubernetes treats a field that is null as absent, so we do too.
pub(super) fn drop_nulls(node: &mut Json) {
    match node {
        Json::Array(items) => items.iter_mut().for_each(drop_nulls),
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
