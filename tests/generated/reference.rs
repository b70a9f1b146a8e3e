//! Writes the API reference from the CRDs.

use serde_json::Value;
use stackit_machine::api::limits::*;

const INTRODUCTION: &str = "\
# API reference

<!-- Generated from src/api by `UPDATE_GENERATED=1 cargo test --test generated`. Do not edit. -->

Every kind is in `compute.sostackit.dev/v1alpha1`, and `kubectl get stackit` lists all but MachineTemplate.
`kubectl explain svm.spec` shows the same text as this page, and `crds/` has the exact patterns.
The rules need Kubernetes 1.31 or later.
";

const EDITS: &str = "\
## Edits

The API server refuses an edit that the cloud could not follow, and names the field.

| Field | Can be changed |
|---|---|
| `projectId`, `region`, `existingId` | Never. |
| `availabilityZone`, or a smaller disk | Only while the status shows that the server or disk was not made. A Volume may also go back to its `status.size`. |
| A machine's disk: class, source, `importId` | Only while the status shows that the disk was not made. `importId` can always be removed. A change of `image` makes a new boot disk, of any size and class. |
| A create-only field of a leaf | Until the status holds the cloud ID. On a Server, also under `updatePolicy: Replace`. An Image's `source` and `checksum`, until its data is verified. |
| A machine's field that needs a new server | Until `status.serverId` is set, or when the machine's own spec has `updatePolicy: Replace`. |

A machine with a template may leave a field to it. The API server cannot know that value, so it accepts
an edit that sets or unsets such a field, and the operator stalls if the result is not allowed.
";

/// A field at any depth below a spec or status.
pub struct Field<'a> {
    pub path: String,
    pub schema: &'a Value,
    required: bool,
}

pub fn schema(crd: &Value) -> &Value {
    &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

/// Every field below `parent`, each followed by its own.
pub fn fields(parent: &Value) -> Vec<Field<'_>> {
    let mut found = Vec::new();
    for (name, schema) in parent["properties"].as_object().into_iter().flatten() {
        let required = list(&parent["required"]).any(|field| field == name);
        found.push(Field {
            path: name.clone(),
            schema,
            required,
        });
        let (prefix, inner) = match schema.get("items") {
            Some(items) => (format!("{name}[]"), items),
            None => (name.clone(), schema),
        };
        let nested = fields(inner).into_iter();
        found.extend(nested.map(|field| Field {
            path: format!("{prefix}.{}", field.path),
            ..field
        }));
    }
    found
}

pub fn page(crds: &Value) -> String {
    let links: Vec<_> = list(crds)
        .map(|crd| text(&crd["spec"]["names"]["kind"]))
        .map(|kind| format!("[{kind}](#{})", kind.to_lowercase()))
        .collect();
    let mut sections = vec![
        INTRODUCTION.into(),
        format!("Kinds: {}.\n", links.join(", ")),
        EDITS.into(),
        limits(),
    ];
    sections.extend(list(crds).map(kind));
    sections.join("\n")
}

fn limits() -> String {
    let limits = [
        (
            "User data, in bytes (65,535 in base64)",
            MAX_USER_DATA_BYTES,
        ),
        ("Data disks of a server", MAX_VOLUMES),
        ("Size of a disk, in GB", MAX_VOLUME_GB as usize),
        ("Rules of a firewall or security group", MAX_RULES),
        ("Security groups of a server", MAX_SECURITY_GROUPS),
        ("Labels", MAX_LABELS),
        ("Metadata entries", MAX_METADATA),
        ("Overrides, and operations in each", MAX_OVERRIDES),
        ("Generated values of a template", MAX_GENERATED),
        (
            "Characters of `defaults`, and of `resources`",
            MAX_TEMPLATE_LENGTH,
        ),
        ("Characters of an image's URL", MAX_URL_LENGTH),
    ];
    let rows = limits.map(|(what, most)| format!("| {what} | {most} |\n"));
    format!(
        "## Limits\n\n| What | At most |\n|---|---|\n{}",
        rows.concat()
    )
}

fn kind(crd: &Value) -> String {
    let (names, root) = (&crd["spec"]["names"], schema(crd));
    let scope = if crd["spec"]["scope"] == "Cluster" {
        "Cluster-scoped"
    } else {
        "Namespaced"
    };
    let short: String = list(&names["shortNames"])
        .map(|name| format!(" Short name: `{}`.", text(name)))
        .collect();
    let (name, about) = (text(&names["kind"]), text(&root["description"]));
    let (spec, status) = (&root["properties"]["spec"], &root["properties"]["status"]);
    format!(
        "## {name}\n\n{about} {scope}.{short}\n\n### {name} spec\n\n{}\n{}### {name} status\n\n{}",
        table(spec),
        rules(spec),
        table(status),
    )
}

fn table(part: &Value) -> String {
    // The fields of a condition are Kubernetes' own, and that of a reference is always `name`.
    let obvious = |path: &str| {
        path.starts_with("conditions[]")
            || path.to_lowercase().ends_with("ref.name") && !path.contains("KeyRef")
            || path.ends_with("Refs[].name")
    };
    let rows = fields(part)
        .into_iter()
        .filter(|field| !obvious(&field.path))
        .map(|field| {
            let required = if field.required { ", required" } else { "" };
            let default = field
                .schema
                .get("default")
                .map(|value| format!(" Default: `{}`.", text(value)));
            let (type_, about) = (type_name(field.schema), text(&field.schema["description"]));
            format!(
                "| `{}` | {type_}{required} | {about}{} |\n",
                field.path,
                default.unwrap_or_default()
            )
        });
    format!(
        "| Field | Type | Description |\n|---|---|---|\n{}",
        rows.collect::<String>()
    )
}

/// The messages of the rules that hold for every spec.
fn rules(spec: &Value) -> String {
    let whole = Field {
        path: "spec".into(),
        schema: spec,
        required: true,
    };
    let mut rows = String::new();
    for field in [whole].into_iter().chain(fields(spec)) {
        for (schema, suffix) in [(field.schema, ""), (&field.schema["items"], "[]")] {
            for rule in list(&schema["x-kubernetes-validations"]) {
                rows += &format!(
                    "| `{}{suffix}` | {} |\n",
                    field.path,
                    text(&rule["message"])
                );
            }
        }
    }
    format!("| Where | Rule |\n|---|---|\n{rows}\n")
}

fn type_name(schema: &Value) -> String {
    let choices: Vec<_> = list(&schema["enum"])
        .map(|value| format!("`{}`", text(value)))
        .collect();
    let only_name = schema["properties"]
        .as_object()
        .is_some_and(|fields| fields.keys().eq(["name"]));
    match (
        schema["type"].as_str(),
        schema.get("minimum").zip(schema.get("maximum")),
    ) {
        _ if !choices.is_empty() => choices.join(", "),
        _ if only_name => "`{name}`".into(),
        (Some("array"), _) => format!("list of {}", type_name(&schema["items"])),
        (Some("object"), _) if schema.get("additionalProperties").is_some() => {
            "map of string".into()
        }
        (Some("integer"), Some((low, high))) => format!("{} to {}", number(low), number(high)),
        (type_, _) => type_.unwrap_or("any").into(),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
