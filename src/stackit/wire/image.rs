use serde::{Deserialize, Serialize};

use super::{Labels, Resource, accessors};
use crate::json::{apply, omit_empty, request_body};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    pub id: String,
    pub name: String,
    pub status: Option<String>,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub created_at: Option<String>,
    pub disk_format: String,
    pub min_disk_size: Option<i64>,
    pub min_ram: Option<i64>,
    pub protected: Option<bool>,
    pub config: ImageConfig,
    /// Present once the image is available. It may describe converted data.
    pub checksum: Option<Checksum>,
    /// In percent.
    pub import_progress: Option<i64>,
    /// In bytes.
    pub size: Option<i64>,
    /// The ID of the project that owns it.
    pub owner: Option<String>,
    /// Who can see it: `public`, `local`, `projects` or `organization`.
    pub scope: Option<String>,
}

impl Resource for Image {
    const NOUN: &str = "image";
    const COLLECTION: &str = "images";

    accessors!(id: id, state: status);
}

/// An image of the longer list, which adds those that other projects share and the superseded
/// public ones.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct AnyImage(pub Image);

impl Resource for AnyImage {
    const NOUN: &str = Image::NOUN;
    const COLLECTION: &str = Image::COLLECTION;
    const LIST_QUERY: Option<&str> = Some("all=true");

    fn id(&self) -> &str {
        self.0.id()
    }
    fn labels(&self) -> &Labels {
        self.0.labels()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Checksum {
    pub algorithm: String,
    pub digest: String,
}

#[apply(omit_empty!)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ImageConfig {
    pub architecture: Option<String>,
    pub boot_menu: Option<bool>,
    pub cdrom_bus: Option<String>,
    pub disk_bus: Option<String>,
    pub nic_model: Option<String>,
    pub operating_system: Option<String>,
    pub operating_system_distro: Option<String>,
    pub operating_system_version: Option<String>,
    pub rescue_bus: Option<String>,
    pub rescue_device: Option<String>,
    pub secure_boot: Option<bool>,
    pub uefi: Option<bool>,
    pub video_model: Option<String>,
    pub virtio_scsi: Option<bool>,
}

#[apply(request_body!)]
pub struct NewImage {
    pub name: String,
    pub labels: Labels,
    pub disk_format: String,
    pub min_disk_size: Option<i64>,
    pub min_ram: Option<i64>,
    pub protected: Option<bool>,
    pub config: Option<ImageConfig>,
}

/// The reply to a create, and the only place where the upload URL is ever given. That URL is
/// pre-signed, so this has no `Debug`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedImage {
    pub id: String,
    pub upload_url: String,
}
