//! MachineTemplate: a platform team's own kind of machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::{MAX_GENERATED, MAX_TEMPLATE_LENGTH};
use super::{Kind, Progress, Reference, kind::status_accessors, schema::is};
use crate::json::{api_struct, apply, custom_resource};

/// Defaults and further children for the machines that name it. Whoever writes one acts with the
/// operator's rights.
#[apply(custom_resource!)]
#[kube(kind = "MachineTemplate", status = "MachineTemplateStatus")]
pub struct MachineTemplateSpec {
    /// JSON Schema of a machine's `template.values`. Its defaults are applied.
    #[serde(default)]
    #[schemars(schema_with = "is::any_object")]
    pub parameters: Option<Value>,
    /// Values that are made once for each machine, and kept in the Secret `<machine>-connection`.
    #[schemars(length(max = MAX_GENERATED))]
    pub generate: Vec<GeneratedValue>,
    /// Jinja that gives fields of the machine's spec. The machine's own fields win.
    #[schemars(length(max = MAX_TEMPLATE_LENGTH))]
    pub defaults: Option<String>,
    /// Jinja that gives further children, as YAML documents.
    #[schemars(length(max = MAX_TEMPLATE_LENGTH))]
    pub resources: Option<String>,
    /// Whether the built-in children are rendered as well as `resources`.
    #[serde(default = "default_builtin")]
    pub builtin: bool,
    /// How many machines one edit of the template may restart or replace at once.
    #[serde(default = "default_max_unavailable")]
    #[schemars(range(min = 1))]
    pub max_unavailable: i64,
    /// Whether a machine's `overrides` may patch the children in `resources`.
    #[serde(default)]
    pub allow_overrides: bool,
}

fn default_builtin() -> bool {
    true
}

fn default_max_unavailable() -> i64 {
    1
}

/// A secret that is made for each machine.
#[apply(api_struct!)]
pub struct GeneratedValue {
    /// Its key in the Secret, and its name under `generated` in the template.
    #[schemars(transform = is::data_key)]
    pub name: String,
    /// What to make.
    #[serde(default)]
    pub r#type: GeneratedType,
}

/// What a template can generate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum GeneratedType {
    #[default]
    Password,
}

/// Whether the template compiles, and how far its machines have followed it.
#[apply(api_struct!)]
pub struct MachineTemplateStatus {
    #[serde(flatten)]
    pub progress: Progress,
    /// How far the last edit has spread.
    pub rollout: Option<Rollout>,
}

/// Progress of a template's edit over its machines.
#[apply(api_struct!)]
pub struct Rollout {
    /// A digest of the template's spec, apart from `maxUnavailable`.
    pub revision: String,
    /// Machines that use the template.
    pub total: i64,
    /// Machines that have the current template.
    pub updated: i64,
    /// Machines that are being restarted or replaced, as `namespace/name`.
    pub updating: Vec<String>,
    /// The machine whose failure halted the rollout, as `namespace/name`.
    pub failed: Option<String>,
}

impl Kind for MachineTemplate {
    status_accessors!(MachineTemplateStatus);

    fn paused(&self) -> bool {
        false
    }

    fn references(&self) -> Vec<Reference> {
        Vec::new()
    }
}
