//! Image: a disk image that is looked up, imported from a URL or uploaded by hand.

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Fields, Form, field};
use super::schema::{Column, Node, any_set, is, valid};
use super::{CommonSpec, LeafInfo, Progress, Record, Redacted, common::non_blank, kind::leaf_kind};
use crate::json::{api_struct, apply, custom_resource};

/// Of an image, and of a lookup, that names none.
pub const DEFAULT_ARCHITECTURE: &str = "x86";

/// The key in `status.built` of the architecture that an image is registered with, if it is another.
pub const ARCHITECTURE_KEY: &str = "config.architecture";

/// A disk image on STACKIT: found by `lookup`, imported from `source`, or else registered for an
/// upload by hand.
#[apply(custom_resource!)]
#[kube(kind = "Image", namespaced, status = "ImageStatus")]
pub struct ImageSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Name in STACKIT. Default: the object's name.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub name: Option<String>,
    /// Format of the data. Required for a new image. Create-only.
    pub disk_format: Option<DiskFormat>,
    /// Smallest disk that the image boots from, in GB.
    #[schemars(range(min = 0))]
    pub min_disk_size: Option<i64>,
    /// Least memory that the image boots with, in MB.
    #[schemars(range(min = 0))]
    pub min_ram: Option<i64>,
    /// Makes STACKIT refuse to delete the image.
    pub protected: Option<bool>,
    /// Checksum that the data must have. Create-only.
    pub checksum: Option<ImageChecksum>,
    /// The virtual hardware and operating system.
    pub config: Option<ImageConfig>,
    /// Finds an image that exists. It is resolved once, then pinned, and never written to.
    pub lookup: Option<ImageLookup>,
    /// Where the operator fetches the data from. Create-only.
    pub source: Option<ImageSource>,
}

/// The format of an image's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DiskFormat {
    Raw,
    Qcow2,
    Iso,
}

impl DiskFormat {
    /// The name in a spec, which is also STACKIT's.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Qcow2 => "qcow2",
            Self::Iso => "iso",
        }
    }
}

/// A CPU architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    X86,
    Arm64,
}

/// A checksum of an image's data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImageChecksum {
    /// The hash function.
    pub algorithm: ChecksumAlgorithm,
    /// The hash in lower-case hex.
    #[schemars(pattern("^[0-9a-f]+$"), length(max = 128))]
    pub digest: String,
}

/// The hash functions that STACKIT reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChecksumAlgorithm {
    Md5,
    Sha512,
}

/// How servers run an image. Unset fields keep STACKIT's defaults.
#[apply(api_struct!)]
pub struct ImageConfig {
    /// CPU architecture: `x86` or `arm64`.
    #[serde(default, deserialize_with = "non_blank")]
    pub architecture: Option<String>,
    /// Whether the BIOS shows a boot menu.
    pub boot_menu: Option<bool>,
    /// Bus of the CD-ROM drive, such as `scsi`.
    #[serde(default, deserialize_with = "non_blank")]
    pub cdrom_bus: Option<String>,
    /// Bus of the disks, such as `virtio`.
    #[serde(default, deserialize_with = "non_blank")]
    pub disk_bus: Option<String>,
    /// Model of the network card, such as `virtio`.
    #[serde(default, deserialize_with = "non_blank")]
    pub nic_model: Option<String>,
    /// `linux` or `windows`.
    #[serde(default, deserialize_with = "non_blank")]
    pub operating_system: Option<String>,
    /// Distribution, such as `ubuntu`.
    #[serde(default, deserialize_with = "non_blank")]
    pub operating_system_distro: Option<String>,
    /// Version of the distribution, such as `24.04`.
    #[serde(default, deserialize_with = "non_blank")]
    pub operating_system_version: Option<String>,
    /// Bus to use when this is a rescue image. Goes with `rescueDevice`.
    #[serde(default, deserialize_with = "non_blank")]
    pub rescue_bus: Option<String>,
    /// Device to use when this is a rescue image: `cdrom` or `disk`.
    #[serde(default, deserialize_with = "non_blank")]
    pub rescue_device: Option<String>,
    /// Whether Secure Boot is on.
    pub secure_boot: Option<bool>,
    /// Whether the image boots by UEFI. STACKIT's default is true.
    pub uefi: Option<bool>,
    /// Model of the graphics card, such as `virtio`.
    #[serde(default, deserialize_with = "non_blank")]
    pub video_model: Option<String>,
    /// Whether disks use VirtIO SCSI instead of VirtIO Block.
    pub virtio_scsi: Option<bool>,
}

/// What an image must match. Needs `name` or `distro`.
#[apply(api_struct!)]
pub struct ImageLookup {
    /// The image's exact name, such as `Ubuntu 24.04`.
    #[schemars(transform = is::search_term)]
    pub name: Option<String>,
    /// Distribution, such as `ubuntu`.
    #[schemars(transform = is::search_term)]
    pub distro: Option<String>,
    /// Version of the distribution, such as `24.04`.
    #[schemars(transform = is::search_term)]
    pub version: Option<String>,
    /// CPU architecture: `x86` (the default) or `arm64`.
    #[schemars(transform = is::search_term)]
    pub architecture: Option<String>,
}

/// A file to import.
#[apply(api_struct!)]
pub struct ImageSource {
    /// URL of the file. It must be https and public, unless the operator allows its host.
    #[schemars(transform = is::url)]
    pub url: String,
    /// SHA-256 that the file must have, in hex.
    #[schemars(transform = is::sha256)]
    pub sha256: Option<String>,
}

/// The image as last observed.
#[apply(api_struct!)]
pub struct ImageStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the image.
    pub image_id: Option<String>,
    /// Where to PUT the data. Present only while an upload by hand is awaited.
    pub upload_url: Option<Redacted>,
    /// How far STACKIT has come with the import, in percent.
    pub import_progress: Option<i64>,
    /// Size in bytes.
    pub size: Option<i64>,
    /// How far the operator has come with copying `source`.
    pub upload: Option<UploadStatus>,
}

/// Progress of a copy from a URL to STACKIT.
#[apply(api_struct!)]
pub struct UploadStatus {
    /// Bytes sent so far.
    pub sent_bytes: i64,
    /// Size of the file in bytes.
    pub total_bytes: i64,
    /// Whether the whole file was sent and had the expected digests.
    pub verified: bool,
}

/// CEL. An image is registered before its data is fetched, so a wrong URL or digest shows only later.
const AWAITS_DATA: &str = "has(oldSelf.status.state) && oldSelf.status.state == 'CREATING' \
    && has(oldSelf.spec.source) && has(self.spec.source) \
    && !(has(oldSelf.status.upload) && oldSelf.status.upload.verified)";

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    in_place: &["name", "minDiskSize", "minRam", "protected", "config"],
    grow_only: &[],
    create_only: &[
        field("lookup.name"),
        field("lookup.distro"),
        field("lookup.version"),
        field("lookup.architecture").or(DEFAULT_ARCHITECTURE),
        field("diskFormat").open(),
        // A signed URL expires, while the digest says that the file is the same.
        field("source.url").form(Form::Secret).open().ignored_with("source.sha256").unless(AWAITS_DATA),
        field("source.sha256").form(Form::Hex).open().unless(AWAITS_DATA),
        field("checksum.algorithm").open().unless(AWAITS_DATA),
        field("checksum.digest").open().unless(AWAITS_DATA),
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "Image",
    noun: "image",
    id_field: "imageId",
    is_precious: false,
    // A lookup makes nothing, and is simply done again.
    may_move: "has(self.spec.lookup)",
    fields: FIELDS,
    columns: &[Column::text("ID", ".status.imageId")],
    rules,
    crd: Image::crd,
};

fn rules(root: &mut Node) {
    let mut spec = valid::leaf(root, is::uuid);
    valid::required(&mut spec, &["diskFormat", "lookup"]);
    let own_image = [
        "diskFormat",
        "minDiskSize",
        "minRam",
        "protected",
        "checksum",
        "config",
    ];
    spec.at_most_one(&["lookup", "source", "importId"]).excludes("lookup", &own_image).require(
        "!has(self.existingId) || self.existingId == '' || !(has(self.lookup) || has(self.source))",
        "existingId excludes lookup and source; remove one side",
    );
    spec.at("lookup")
        .require(any_set(&["name", "distro"]), "set name or distro");
    spec.at("lookup.architecture")
        .require("self in ['x86', 'arm64']", "must be x86 or arm64");
    spec.at("checksum").require(
        "size(self.digest) == (self.algorithm == 'md5' ? 32 : 128)",
        "digest must have 32 hex digits for md5, and 128 for sha512",
    );
}

leaf_kind!(Image, ImageStatus, image_id);
