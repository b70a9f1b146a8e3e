use serde::Deserialize;

use super::{Labels, Resource, accessors};

/// The operator makes none, and only reads other people's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Snapshot {
    pub id: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub volume_id: String,
}

impl Resource for Snapshot {
    const NOUN: &str = "snapshot";
    const COLLECTION: &str = "snapshots";

    accessors!(id: id);
}
