//! Spec fields that several kinds share.

use std::{collections::BTreeMap, fmt, ops::Deref};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{DEFAULT_REGION, schema::is};
use crate::json::{api_struct, apply};

/// The fields of every leaf kind.
#[apply(api_struct!)]
pub struct CommonSpec {
    /// UUID of the STACKIT project. Cannot be changed.
    #[schemars(transform = is::uuid)]
    pub project_id: String,
    /// STACKIT region, such as `eu01`. Cannot be changed.
    #[serde(default = "default_region")]
    #[schemars(transform = is::region)]
    pub region: String,
    /// STACKIT labels. Keys cannot start with `stackit-` or `sostackit.dev.`.
    #[schemars(transform = is::labels)]
    pub labels: BTreeMap<String, String>,
    /// Secret in this namespace that holds a service account key. Default: the operator's own key.
    pub credentials_ref: Option<ObjectRef>,
    /// Whether deleting this object deletes the cloud resource or leaves it.
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
    /// Stops all writes to the cloud, deletion included.
    #[serde(default)]
    pub paused: bool,
    /// ID of a resource to observe only. It is never written to or deleted. Cannot be changed.
    #[serde(default, deserialize_with = "non_blank")]
    pub existing_id: Option<String>,
    /// ID of a resource made elsewhere, to take over and manage.
    pub import_id: Option<String>,
}

fn default_region() -> String {
    DEFAULT_REGION.into()
}

/// Names an object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRef {
    /// Name of the object.
    #[schemars(transform = is::object_name)]
    pub name: String,
}

/// A DNS subdomain, which is also safe in a URL's path.
pub fn is_object_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// What becomes of a cloud resource when its object is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Delete,
    Retain,
}

impl DeletionPolicy {
    /// The name as it appears in a spec.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Delete => "Delete",
            Self::Retain => "Retain",
        }
    }
}

/// Text that may hold secrets. It is stored as a plain string, and hidden from `Debug`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Redacted(pub String);

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Redacted {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<redacted>")
    }
}

/// Reads `""` as unset, as stackit-compute-operator does.
pub(super) fn non_blank<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: From<String>,
{
    let text = Option::<String>::deserialize(deserializer)?;
    Ok(text.filter(|text| !text.is_empty()).map(T::from))
}
