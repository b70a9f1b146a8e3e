//! Volume: a block storage disk.

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Field, Fields, field};
use super::schema::{Column, Node, is, valid};
use super::{
    CommonSpec, LeafInfo, ObjectRef, Progress, Record, Reference, common::non_blank,
    kind::leaf_kind,
};
use crate::json::{api_struct, apply, custom_resource};

/// The key in `status.built` of the sizes that a boot disk has had while its spec gave none.
pub const DEFAULT_SIZE_KEY: &str = "defaultSize";

/// A block storage disk on STACKIT.
#[apply(custom_resource!)]
#[kube(kind = "Volume", namespaced, status = "VolumeStatus")]
pub struct VolumeSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Name in STACKIT. Default: the object's name.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub name: Option<String>,
    /// Zone, such as `eu01-1`. Required for a new volume. Create-only.
    #[schemars(transform = is::zone)]
    pub availability_zone: Option<String>,
    /// Size in GB. It can only grow. Required for an empty volume or one made from an image, except
    /// that with `bootable: true` the latter gets 32, or what the image needs if that is more.
    #[schemars(transform = is::disk_size)]
    pub size: Option<i64>,
    /// Performance class, such as `storage_premium_perf4`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub performance_class: Option<String>,
    /// Whether a server can boot from the volume.
    pub bootable: Option<bool>,
    /// Description in STACKIT.
    #[schemars(transform = is::description)]
    pub description: Option<String>,
    /// What to fill the volume from. Excludes `imageRef`. Create-only.
    pub source: Option<VolumeSource>,
    /// Image object to fill the volume from. Excludes `source`. Create-only.
    pub image_ref: Option<ObjectRef>,
    /// The key to encrypt the volume with. A copy of a volume or snapshot has its source's instead.
    /// Create-only.
    pub encryption: Option<Encryption>,
    /// UUID of a server whose boot volume to take over, in place of `importId`.
    #[schemars(transform = is::uuid)]
    pub import_from_server: Option<String>,
}

/// A key in the STACKIT KMS of the disk's project.
#[apply(api_struct!)]
pub struct Encryption {
    /// UUID of the key ring.
    #[schemars(transform = is::uuid)]
    pub keyring_id: String,
    /// UUID of the key.
    #[schemars(transform = is::uuid)]
    pub key_id: String,
    /// Version of the key.
    #[schemars(range(min = 1))]
    pub key_version: i64,
    /// Mail address of a service account that may use the key.
    #[schemars(transform = is::service_account)]
    pub service_account: String,
}

impl Encryption {
    /// Its rows, which are the same for a Volume and for a machine's disk.
    pub const FIELDS: [Field; 4] = [
        field("encryption.keyringId"),
        field("encryption.keyId"),
        field("encryption.keyVersion"),
        field("encryption.serviceAccount"),
    ];
}

/// The cloud resource that a volume starts as a copy of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VolumeSource {
    /// UUID of the source.
    #[schemars(transform = is::uuid)]
    pub id: String,
    /// What the UUID stands for.
    pub r#type: VolumeSourceType,
}

/// What a volume can be made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VolumeSourceType {
    Image,
    Volume,
    Snapshot,
    Backup,
}

impl VolumeSourceType {
    /// The name in a spec, which is also STACKIT's.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Volume => "volume",
            Self::Snapshot => "snapshot",
            Self::Backup => "backup",
        }
    }
}

/// The volume as last observed.
#[apply(api_struct!)]
pub struct VolumeStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the volume.
    pub volume_id: Option<String>,
    /// Size in GB.
    pub size: Option<i64>,
    /// UUID of the server that the volume is attached to.
    pub server_id: Option<String>,
    /// Whether STACKIT reports it as encrypted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub encrypted: bool,
    /// It was taken over with a server that would have left it behind. A machine then retains it by
    /// default.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outlives_server: bool,
}

fn references(spec: &VolumeSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Image", &spec.image_ref)
}

const FIELDS: Fields = Fields {
    in_place: &["name", "bootable", "description", "importFromServer"],
    grow_only: &["size"],
    create_only: &[
        field("availabilityZone").open(),
        field("performanceClass").open(),
        field("source.id").open(),
        field("source.type").open(),
        field("imageRef").refers("Image", "source.id").open(),
        Encryption::FIELDS[0],
        Encryption::FIELDS[1],
        Encryption::FIELDS[2],
        Encryption::FIELDS[3],
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "Volume",
    noun: "volume",
    id_field: "volumeId",
    is_precious: true,
    may_move: "false",
    fields: FIELDS,
    columns: &[
        Column::number("GB", ".status.size"),
        Column::text("Zone", ".spec.availabilityZone"),
        Column::text("Policy", ".spec.deletionPolicy"),
        Column::wide("Server", ".status.serverId"),
        Column::wide("ID", ".status.volumeId"),
    ],
    rules,
    crd: Volume::crd,
};

fn rules(root: &mut Node) {
    let mut spec = valid::leaf(root, is::uuid);
    valid::required(&mut spec, &["availabilityZone"]);
    valid::zone_in_region(&mut spec);
    valid::encryption(&mut spec);
    spec.require(
        "!has(self.encryption) || !has(self.existingId) || self.existingId == ''",
        "existingId excludes encryption, since the volume is only observed; status.encrypted tells",
    );
    spec.at_most_one(&["source", "imageRef"]).require(
        format!(
            "has(self.size) || has(self.importFromServer) || {} || {} \
             || has(self.bootable) && self.bootable && (has(self.source) || has(self.imageRef))",
            valid::SIZED_BY_SOURCE,
            valid::EXISTS
        ),
        "size is required for an empty volume, and for one made from an image unless it is bootable",
    );
}

leaf_kind!(Volume, VolumeStatus, volume_id, references);
