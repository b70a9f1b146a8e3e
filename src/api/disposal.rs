//! What a machine has decided about its children's cloud resources. It is a stored format.
//!
//! A machine's leaf never decides by itself to destroy anything. It waits for an [`Order`] here,
//! given for the latest generations of the machine and of its template.

use std::collections::BTreeMap;
use std::ops::Not;

use kube::api::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Built, DeletionPolicy, ObjectRef};
use crate::json::{api_struct, apply, omit_empty};

/// What the machine asks for its children's cloud resources.
#[apply(api_struct!)]
pub struct Disposal {
    /// The machine's generation that this was worked out for.
    pub generation: i64,
    /// The template that this was worked out for, if there was one.
    pub template: Option<TemplateVersion>,
    /// A digest of the last spec that the template rendered.
    pub rendered_spec: Option<String>,
    /// By the child's `Kind/name`.
    pub children: BTreeMap<String, ChildDisposal>,
}

/// One generation of one MachineTemplate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TemplateVersion {
    /// UID of the template.
    pub uid: String,
    /// Its generation.
    pub generation: i64,
}

impl TemplateVersion {
    pub fn of(template: &ObjectMeta) -> Self {
        Self {
            uid: template.uid.clone().unwrap_or_default(),
            generation: template.generation.unwrap_or_default(),
        }
    }
}

/// What the machine asks for one child's cloud resource.
#[apply(api_struct!)]
pub struct ChildDisposal {
    /// The last policy that could be worked out.
    pub policy: DeletionPolicy,
    /// The policy may have changed unseen, so the resource stays.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unconfirmed: bool,
    /// What the child is to do as it goes.
    pub order: Option<Order>,
    /// The resource of a child that was deleted by hand, until the next child has it.
    pub released: Option<Released>,
    /// The generation of a Server at which it is as the machine asks. Only then may it replace its
    /// server.
    pub applied_generation: Option<i64>,
    /// UUID of a server to replace, because its Server object was deleted.
    pub replace: Option<String>,
}

/// What one child is to do as it goes.
#[apply(omit_empty!)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Order {
    /// UID of the child.
    pub uid: String,
    /// `Delete` the resource, `Retain` it as it is, `Detach` and retain it, or `HandOver` to the
    /// next child of this name.
    pub action: OrderAction,
    /// Why the resource stays.
    pub because: Option<String>,
    /// It was given in the knowledge that the child has lost its owner reference.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disowned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OrderAction {
    Delete,
    Retain,
    Detach,
    HandOver,
}

/// A cloud resource that is between two children.
#[apply(omit_empty!)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Released {
    /// UID of the child that had it.
    pub by: String,
    /// Its ID.
    pub id: String,
    /// UUID of its project.
    pub project_id: String,
    /// Its region.
    pub region: String,
    /// The credentials that reach it.
    pub credentials_ref: Option<ObjectRef>,
    /// That child's `status.built`.
    pub built: Option<Built>,
    /// That child's mark of an import.
    pub imported: Option<String>,
}
