use serde::Deserialize;

use super::{Labels, Resource, accessors};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Backup {
    pub id: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    /// The volume that it is a copy of, which may be gone.
    pub volume_id: String,
}

impl Resource for Backup {
    const NOUN: &str = "backup";
    const COLLECTION: &str = "backups";

    accessors!(id: id);
}
