use serde::Deserialize;

use super::{LabelPatch, Labels, Resource, accessors};
use crate::json::{apply, request_body};

/// It belongs to the calling account, not to a project, and its name is its ID.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KeyPair {
    pub name: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub public_key: String,
    pub fingerprint: Option<String>,
}

impl Resource for KeyPair {
    const NOUN: &str = "key pair";
    const COLLECTION: &str = "keypairs";
    const REGIONAL: bool = false;
    const REUSES_IDS: bool = true;

    accessors!(id: name);
}

#[apply(request_body!)]
pub struct NewKeyPair {
    pub name: String,
    pub labels: Labels,
    pub public_key: String,
}

#[apply(request_body!)]
pub struct KeyPairPatch {
    pub labels: LabelPatch,
}
