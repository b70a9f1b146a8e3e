use serde::{Deserialize, Serialize};

use super::{Labels, Resource, accessors};
use crate::json::{apply, request_body};

/// The state of a volume whose key STACKIT can't use.
pub const UNUSABLE_KEY: &str = "ERROR_KMS-ENCRYPTION-PARAMS";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub id: String,
    /// Empty if it has none, which STACKIT refuses when it is sent back.
    pub name: String,
    pub status: Option<String>,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub availability_zone: String,
    /// In GB.
    pub size: Option<i64>,
    pub performance_class: Option<String>,
    pub bootable: Option<bool>,
    pub description: Option<String>,
    pub source: Option<VolumeSource>,
    /// With which key is never told.
    pub encrypted: bool,
    /// The server that it is attached to. Absent while it is only reserved for one.
    pub server_id: Option<String>,
}

impl Volume {
    /// Whether a server has claimed it, and has no host yet or none any more.
    pub fn is_reserved(&self) -> bool {
        self.state() == Some("RESERVED")
    }

    pub fn has_unusable_key(&self) -> bool {
        self.state() == Some(UNUSABLE_KEY)
    }

    /// Whether STACKIT is copying or moving it. It stays in use meanwhile, but takes no change.
    pub fn is_occupied(&self) -> bool {
        matches!(self.state(), Some("BACKING-UP" | "UPLOADING" | "RETYPING"))
    }
}

impl Resource for Volume {
    const NOUN: &str = "volume";
    const COLLECTION: &str = "volumes";

    accessors!(id: id, state: status);
}

/// What a volume is filled from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeSource {
    pub id: String,
    /// `image`, `volume`, `snapshot` or `backup`.
    #[serde(rename = "type")]
    pub kind: String,
}

#[apply(request_body!)]
pub struct NewVolume {
    pub name: Option<String>,
    pub labels: Labels,
    pub availability_zone: String,
    pub size: Option<i64>,
    pub performance_class: Option<String>,
    pub bootable: Option<bool>,
    pub description: Option<String>,
    pub source: Option<VolumeSource>,
    pub encryption_parameters: Option<EncryptionParameters>,
}

#[apply(request_body!)]
pub struct EncryptionParameters {
    pub kek_keyring_id: String,
    pub kek_key_id: String,
    pub kek_key_version: i64,
    pub service_account: String,
}

/// A volume's place on a server.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment {
    pub volume_id: String,
    pub delete_on_termination: bool,
}
