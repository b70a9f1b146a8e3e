//! What the API server does to a new object of ours, without an API server: the CRD's defaults,
//! schema and CEL rules.

mod node;
mod shape;

use std::collections::BTreeMap;
use std::fmt;

use kube::core::cel;
use serde_json::{Value as Json, json};

use crate::api;
use crate::operator::dns_label;
use node::Node;

/// Anything else in `metadata` is set by the API server, and ignored here.
const WRITTEN_METADATA: [&str; 4] = ["name", "namespace", "labels", "annotations"];

pub struct Fault {
    /// Such as `spec.volumes[0].size`. Empty for the object as a whole.
    pub path: String,
    pub message: String,
}

/// Each part of each schema is compiled when it is first needed, and once.
pub struct Admission {
    kinds: BTreeMap<String, Schema>,
}

struct Schema {
    openapi: Json,
    tree: Option<Node>,
}

impl Admission {
    pub fn new() -> Self {
        let schemas = api::crds().into_iter().map(|crd| {
            let mut versions = crd.spec.versions.into_iter();
            let root = versions.find_map(|version| version.schema?.open_api_v3_schema);
            let (openapi, tree) = (as_written(json!(root)), None);
            (crd.spec.names.kind, Schema { openapi, tree })
        });
        Self {
            kinds: schemas.collect(),
        }
    }

    /// Fills in the defaults, and drops what the API server would ignore.
    pub fn admit(&mut self, object: &mut Json) -> Result<(), Vec<Fault>> {
        let kind = object["kind"].as_str().unwrap_or_default();
        let Some(Schema { openapi, tree }) = self.kinds.get_mut(kind) else {
            let kinds = self.kinds.keys().map(String::as_str);
            return Err(vec![Fault::unknown("kind", "kind", kind, kinds)]);
        };
        let tree = tree.get_or_insert_with(|| Node::extract(&mut openapi.clone()));
        if let Some(fields) = object.as_object_mut() {
            fields.remove("status");
        }
        let mut faults = Vec::new();
        tree.check_fields(object, "", &mut faults);
        *object = cel::apply_defaults(openapi, object);

        // A misspelt field would also be reported as missing, and rules assume the right types.
        if faults.is_empty() {
            tree.check_values(object, "", &mut faults);
        }
        if faults.is_empty() {
            check_names(&mut object["metadata"], &mut faults);
            tree.check_rules(object, "", &mut faults);
        }
        faults.is_empty().then_some(()).ok_or(faults)
    }
}

/// A create ignores `status`. The CRD says nothing of `metadata`, which the API server knows.
fn as_written(mut root: Json) -> Json {
    let (text, any) = (json!({"type": "string"}), json!({}));
    let texts = json!({"type": "object", "additionalProperties": text});
    let metadata = json!({"type": "object", "required": ["name"], "properties": {
        "name": text, "namespace": text, "labels": texts, "annotations": texts,
        "creationTimestamp": any, "deletionGracePeriodSeconds": any, "deletionTimestamp": any,
        "finalizers": any, "generateName": any, "generation": any, "managedFields": any,
        "ownerReferences": any, "resourceVersion": any, "selfLink": any, "uid": any,
    }});
    let spec = root["properties"]["spec"].take();
    root["properties"] =
        json!({"apiVersion": text, "kind": text, "metadata": metadata, "spec": spec});
    root["required"] = json!(["metadata", "spec"]);
    root
}

fn check_names(metadata: &mut Json, faults: &mut Vec<Fault>) {
    if !metadata["name"].as_str().is_some_and(api::is_object_name) {
        let remedy = "use lower-case letters, digits, and inner '-' and '.'";
        faults.push(Fault::new("metadata.name", remedy));
    }
    let namespace = metadata["namespace"].as_str().filter(|it| !it.is_empty());
    if let Some(Err(remedy)) = namespace.map(dns_label) {
        faults.push(Fault::new("metadata.namespace", remedy));
    }
    if let Some(fields) = metadata.as_object_mut() {
        fields.retain(|field, _| WRITTEN_METADATA.contains(&field.as_str()));
    }
}

/// The one of `known` that `word` is most likely a slip for.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let normalise = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let word = normalise(word);
    let near = known.into_iter().filter_map(|candidate| {
        let other = normalise(candidate);
        let is_part = word.len() > 3 && other.contains(&word);
        let comparable = is_part || word.len().abs_diff(other.len()) <= other.len() / 2;
        let edits = comparable.then(|| strsim::damerau_levenshtein(&word, &other))?;
        (is_part || edits <= other.len().div_ceil(4)).then_some((edits, candidate))
    });
    near.min().map(|(_, candidate)| candidate)
}

impl Fault {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            message: message.into(),
        }
    }

    fn unknown<'a>(
        path: &str,
        what: &str,
        word: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> = known.collect();
        let remedy = match suggest(word, known.iter().copied()) {
            Some(meant) => format!("did you mean {meant}?"),
            None => format!("use one of {}", known.join(", ")),
        };
        Self::new(path, format!("unknown {what}; {remedy}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}
