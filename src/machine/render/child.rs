//! A rendered document, checked and marked as one machine's child.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value as Json};

use super::engine::Document;
use super::{ChildKind, Error, Machine, connection_secret, limits};
use crate::api::{is_object_name, keys};

/// The keys under our prefix that a template may set.
const TEMPLATE_KEYS: [&str; 3] = [keys::DEPENDS_ON, keys::DISK, keys::PINNED_BY];

/// Names a child within its machine's namespace. It prints as `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChildId {
    pub kind: ChildKind,
    pub name: String,
}

#[derive(Clone, PartialEq)]
pub struct Child {
    pub id: ChildId,
    /// The object as rendered, without its owner.
    pub body: Json,
    /// Whether it comes from the built-in templates.
    pub builtin: bool,
    /// It is first applied once these are ready.
    pub depends_on: Vec<ChildId>,
    /// If set, `body` holds stand-ins, and the child is neither applied nor pruned.
    pub deferred: Option<Deferral>,
}

/// What a deferred child waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deferral {
    Status,
    GeneratedValues,
}

impl ChildId {
    pub fn leaf(kind: &str, name: &str) -> Self {
        Self {
            kind: ChildKind::leaf(kind),
            name: name.into(),
        }
    }

    /// Reads the `Kind/name` of a leaf.
    pub fn parse_leaf(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once('/')?;
        Some(Self::leaf(kind, name)).filter(|id| id.kind.is_leaf() && is_object_name(name))
    }

    /// The annotation that lets `machine` adopt an object of this name.
    pub fn claim(&self, machine: &str) -> String {
        format!("{machine}/{self}")
    }
}

impl Child {
    pub fn is_boot_disk(&self) -> bool {
        self.body["metadata"]["annotations"][keys::DISK] == "boot"
    }

    /// The body as the API server stores it: a Secret's `stringData` has become `data`. Applying
    /// `stringData` itself would never remove a key.
    pub fn stored_form(&self) -> Json {
        let mut body = self.body.clone();
        if self.id.kind.is_secret()
            && let Some(Json::Object(texts)) =
                body.as_object_mut().and_then(|b| b.remove("stringData"))
        {
            for (key, text) in texts {
                body["data"][key] = BASE64_STANDARD
                    .encode(text.as_str().unwrap_or_default())
                    .into();
            }
        }
        body
    }
}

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
    let id = ChildId {
        kind,
        name: text("/metadata/name")?.into(),
    };
    if !is_object_name(&id.name) {
        return Err(format!(
            "{:?} is no valid name: use up to 253 lower-case letters, digits, '-' and '.'",
            id.name
        ));
    }
    if id.kind.is_secret() && id.name == connection_secret(&machine.name) {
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
    let secret_fields = ["/data", "/stringData"]
        .into_iter()
        .filter(|_| kind.is_secret());
    for pointer in secret_fields.chain(["/metadata/labels", "/metadata/annotations"]) {
        let is_texts = |node: &Json| {
            node.as_object()
                .is_some_and(|all| all.values().all(Json::is_string))
        };
        if !body.pointer(pointer).is_none_or(is_texts) {
            return Err(format!(
                "{pointer} must be a mapping of texts; put quotes around each value"
            ));
        }
    }
    Ok(())
}

fn check_ownership(body: &Json, machine: &Machine) -> Result<(), String> {
    if body["metadata"]
        .get("namespace")
        .is_some_and(|other| *other != *machine.namespace)
    {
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
        let all = body["metadata"][section]
            .as_object()
            .into_iter()
            .flat_map(Map::keys);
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

impl fmt::Display for ChildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.kind, self.name)
    }
}

/// The body may hold user data or a password.
impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Child({})", self.id)
    }
}
