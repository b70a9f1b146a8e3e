//! Status fields that several kinds share.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Built, schema::is};
use crate::json::{api_struct, apply, omit_empty};

/// The condition of a leaf that isn't Ready only for want of something that its users can do without.
pub const USABLE: &str = "Usable";

/// How far the operator has come with an object.
#[apply(omit_empty!)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// The generation that this status describes; -1 until the operator has seen the object.
    #[serde(default = "never_observed")]
    pub observed_generation: i64,
    /// `Ready`; `Reconciling` while work remains; `Stalled` when a person must act; `Paused`.
    #[schemars(transform = is::conditions)]
    pub conditions: Vec<Condition>,
    /// The last value of the `compute.sostackit.dev/retry` annotation that was acted on.
    pub last_retry: Option<String>,
    /// The last spec that was checked. A pause tells by it whether it holds anything back.
    pub checked: Option<Checked>,
}

/// How an object stood when it was last checked, and so wasn't paused.
#[apply(api_struct!)]
pub struct Checked {
    /// A digest of its spec, apart from `paused`.
    pub spec: String,
    /// Whether it was Ready.
    #[serde(default)]
    pub ready: bool,
}

fn never_observed() -> i64 {
    -1
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            observed_generation: never_observed(),
            conditions: Vec::new(),
            last_retry: None,
            checked: None,
        }
    }
}

impl Progress {
    /// The condition of a type, whatever its status.
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions
            .iter()
            .find(|condition| condition.type_ == type_)
    }

    /// Whether a condition is true, for whichever generation.
    pub fn holds(&self, type_: &str) -> bool {
        self.condition(type_).is_some_and(|it| it.status == "True")
    }

    /// Whether `Ready` is true, and was found so at `generation` or later.
    pub fn is_ready(&self, generation: i64) -> bool {
        self.holds_at("Ready", generation)
    }

    /// Like [`Progress::is_ready`], for whether another object may put the resource to use.
    pub fn is_usable(&self, generation: i64) -> bool {
        self.is_ready(generation) || self.holds_at(USABLE, generation)
    }

    fn holds_at(&self, type_: &str, generation: i64) -> bool {
        self.condition(type_).is_some_and(|it| {
            let observed = it.observed_generation.unwrap_or(self.observed_generation);
            it.status == "True" && observed >= generation
        })
    }
}

/// What a leaf remembers about its cloud resource.
#[apply(api_struct!)]
pub struct Record {
    /// The resource's state, in STACKIT's words.
    pub state: Option<String>,
    /// UID of `kube-system` in the cluster that holds the resource.
    pub holder: Option<String>,
    /// UID of `kube-system` in the cluster that has taken the resource over from `holder`.
    pub successor: Option<String>,
    /// The service account that made or found the resource. Only its 404 means that it is gone.
    pub account: Option<String>,
    /// Keys of the labels that were set from the spec, and are removed when they leave it.
    pub managed_labels: Vec<String>,
    /// What STACKIT chose for optional fields, as JSON. One that leaves the spec goes back to this.
    pub defaults: BTreeMap<String, String>,
    /// For each create-only field, the values that mean what was built. Edits are judged by it.
    pub built: Option<Built>,
    /// The resource is as the spec says, and is taken over once the rest of its machine is too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ready_to_import: bool,
    /// There is no resource, and none is made until something that it needs is there. Meanwhile
    /// the object holds back the deletion of nothing that it refers to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_dependency: bool,
    /// A request that STACKIT called invalid. It is not sent again unchanged.
    pub refusal: Option<Refusal>,
    /// The last resource that failed before it ever worked. It is forgotten once one works.
    pub failure: Option<Failure>,
}

/// A resource that failed before it ever worked, and so may be deleted and made again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// Its ID in STACKIT.
    pub id: String,
    /// How many in a row have failed, not counting shortages.
    pub count: i64,
    /// The generation that they were counted for. An edit starts the count anew.
    pub generation: i64,
}

/// A request that STACKIT called invalid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    /// Digest of the request.
    pub digest: String,
    /// What it was for: `Create`, `Update` or `Delete`.
    pub purpose: Purpose,
    /// STACKIT's answer, and the remedy.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Purpose {
    Create,
    Update,
    Delete,
}
