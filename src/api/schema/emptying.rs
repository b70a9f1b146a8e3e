//! Letting a server-side apply empty any map or object of a spec.
//!
//! When such an apply removes the last field of an object, the API server leaves a null in its
//! place, and then refuses that: <https://github.com/kubernetes/kubernetes/issues/135841>.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{JSON, JSONSchemaProps};
use serde_json::json;

use super::node::items;

pub fn allow(spec: &mut JSONSchemaProps) {
    if can_be_empty(spec) {
        // A default takes the place of a null.
        spec.default = Some(JSON(json!({})));
    }
    allow_within(spec);
}

fn allow_within(parent: &mut JSONSchemaProps) {
    for (name, field) in parent.properties.iter_mut().flatten() {
        // Each field keeps its own manager, and a null reads as no fields. Were `bootVolume`
        // replaced whole, an apply of its size would drop a Retain that somebody else has set.
        if field.additional_properties.is_some() || name == "bootVolume" {
            field.nullable = Some(true);
        } else if can_be_empty(field) {
            // `ipv6: {}` asks for something that a null does not, so it is replaced whole.
            field.x_kubernetes_map_type = Some("atomic".into());
        } else {
            allow_within(field);
        }
    }
    // Any other list is replaced whole already.
    if parent.x_kubernetes_list_map_keys.is_some() {
        items(parent).into_iter().for_each(allow_within);
    }
}

fn can_be_empty(schema: &JSONSchemaProps) -> bool {
    schema.type_.as_deref() == Some("object") && schema.required.is_none()
}
