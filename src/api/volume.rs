//! Volume: a block storage disk.

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::{Fields, field};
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
    /// UUID of a server whose boot volume to take over, in place of `importId`.
    #[schemars(transform = is::uuid)]
    pub import_from_server: Option<String>,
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
