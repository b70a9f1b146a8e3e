//! Server: a virtual machine's compute instance.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::{MAX_SECURITY_GROUPS, MAX_VOLUMES};
use super::{
    CommonSpec, ObjectRef, Progress, Record, Redacted, Reference, common::non_blank, digest,
    fields, kind::leaf_kind, schema::is,
};

/// A server on STACKIT.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "compute.sostackit.dev", version = "v1alpha1", kind = "Server")]
#[kube(namespaced, status = "ServerStatus", derive = "PartialEq")]
#[serde(rename_all = "camelCase")]
pub struct ServerSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Host name in STACKIT. Default: the object's name.
    #[serde(default, deserialize_with = "non_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::host_name, transform = is::or_blank)]
    pub name: Option<String>,
    /// Machine type, such as `g2i.2`. Required for a new server. A change resizes the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::cloud_name)]
    pub machine_type: Option<String>,
    /// Zone, such as `eu01-1`. Default: the boot volume's, or else the metro zone. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::zone, transform = is::or_blank)]
    pub availability_zone: Option<String>,
    /// UUID of the image to make the boot volume from. Excludes `imageRef`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::uuid)]
    pub image_id: Option<String>,
    /// Image object to make the boot volume from. Excludes `imageId`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_ref: Option<ObjectRef>,
    /// UUID of the network to join. Excludes `networkRef`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::uuid)]
    pub network_id: Option<String>,
    /// Network object to join. Excludes `networkId`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network_ref: Option<ObjectRef>,
    /// The boot volume that is made from the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boot_volume: Option<ServerBootVolume>,
    /// Volume object to boot from. It takes precedence over an image. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boot_volume_ref: Option<ObjectRef>,
    /// Name of a key pair of the same service account. Excludes `keypairRef`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::key_pair_name, transform = is::or_blank)]
    pub keypair_name: Option<String>,
    /// KeyPair object to log in with. Excludes `keypairName`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keypair_ref: Option<ObjectRef>,
    /// UUIDs of security groups. With no group at all, the server gets the project's default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(transform = is::security_groups)]
    pub security_groups: Vec<String>,
    /// SecurityGroup objects to attach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_SECURITY_GROUPS))]
    pub security_group_refs: Vec<ObjectRef>,
    /// Volume objects to attach as data disks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_VOLUMES))]
    pub volume_refs: Vec<ObjectRef>,
    /// The service account to attach. Unset leaves the server's alone; an empty list removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::service_accounts)]
    pub service_account_mails: Option<Vec<String>>,
    /// User data for cloud-init, as plain text. Excludes `userDataFrom`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data: Option<Redacted>,
    /// Where to read the user data when the server is made. Excludes `userData`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data_from: Option<UserDataSource>,
    /// Offers the user data on a drive as well, which some images need. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_drive: Option<bool>,
    /// UUID of the affinity group. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::uuid)]
    pub affinity_group_id: Option<String>,
    /// Entries for the server's metadata service.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(transform = is::metadata)]
    pub metadata: BTreeMap<String, String>,
    /// Whether the server runs, is stopped (and still billed), or is deallocated.
    #[serde(default)]
    pub power_state: PowerState,
    /// `Replace` allows edits of create-only fields, by making the server anew. It needs
    /// `bootVolumeRef`.
    #[serde(default)]
    pub update_policy: UpdatePolicy,
}

/// The digest of the create-only fields of a Server's spec, as they are written.
///
/// It is stored as a cloud label, so it must stay the same for every spec that was ever valid.
pub fn server_build(spec: &Value) -> String {
    let set = fields::SERVER.iter().filter_map(|field| {
        let is_default = field.value(spec)? == field.default;
        Some((field.path, field.written(spec).filter(|_| !is_default)?))
    });
    digest(&set.collect::<BTreeMap<_, _>>())
}

/// A boot volume that STACKIT makes along with the server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerBootVolume {
    /// Size in GB. Ignored with `bootVolumeRef`. Create-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::disk_size)]
    pub size: Option<i64>,
    /// Performance class. Ignored with `bootVolumeRef`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub performance_class: Option<String>,
    /// Whether the boot volume goes with the server. Default: true for one made from an image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_on_termination: Option<bool>,
}

/// One key of a Secret or of a ConfigMap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserDataSource {
    /// A key of a Secret in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_key_ref: Option<KeyRef>,
    /// A key of a ConfigMap in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_key_ref: Option<KeyRef>,
}

impl UserDataSource {
    pub(super) fn references(&self) -> impl Iterator<Item = Reference> {
        [
            ("Secret", &self.secret_key_ref),
            ("ConfigMap", &self.config_map_key_ref),
        ]
        .into_iter()
        .filter_map(|(kind, key)| {
            Some(Reference {
                kind,
                name: key.as_ref()?.name.clone(),
            })
        })
    }
}

/// Names one key of an object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyRef {
    /// Name of the object.
    #[schemars(transform = is::object_name)]
    pub name: String,
    /// The key that holds the data.
    #[schemars(transform = is::data_key)]
    pub key: String,
}

/// The state that a server should be in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PowerState {
    #[default]
    Active,
    Inactive,
    Deallocated,
}

/// Whether an edit may make a server anew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum UpdatePolicy {
    #[default]
    InPlace,
    Replace,
}

/// The server as last observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_id: Option<String>,
    /// Power status in STACKIT's words, such as `RUNNING`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power_status: Option<String>,
    /// The machine type in effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine_type: Option<String>,
    /// The server's network interfaces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nics: Vec<NicStatus>,
    /// UUID of the boot volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boot_volume_id: Option<String>,
    /// UUIDs of the volumes that were attached from the spec, and are detached when they leave it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attached_volumes: Vec<String>,
    /// UUIDs of the groups that were attached from the spec, and are detached when they leave it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attached_security_groups: Vec<String>,
    /// Keys of the metadata that was set from the spec, and is removed when it leaves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub managed_metadata: Vec<String>,
    /// Whether the service account was set from the spec.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub manages_service_accounts: bool,
    /// The Volumes that have had a disk on this server, each with the UID of that object.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known_volumes: BTreeMap<String, String>,
    /// What the server has that the spec doesn't give it. A new server gets the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Inherited>,
}

/// What a server had when it was imported, or was given by somebody else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inherited {
    /// Its host name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// UUIDs of security groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub security_groups: Vec<String>,
    /// UUIDs of volumes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<String>,
    /// Service accounts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub service_account_mails: Vec<String>,
    /// Labels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// Entries of its metadata.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
}

/// A network interface.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NicStatus {
    /// UUID of the interface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nic_id: Option<String>,
    /// UUID of its network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network_id: Option<String>,
    /// Its IPv4 address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ipv4: Option<String>,
    /// Its IPv6 address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ipv6: Option<String>,
    /// Its MAC address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mac: Option<String>,
    /// The public address that points at it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_ip: Option<String>,
}

fn references(spec: &ServerSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Image", &spec.image_ref)
        .chain(Reference::each("Network", &spec.network_ref))
        .chain(Reference::each("Volume", &spec.boot_volume_ref))
        .chain(Reference::each("Volume", &spec.volume_refs))
        .chain(Reference::each("SecurityGroup", &spec.security_group_refs))
        .chain(Reference::each("KeyPair", &spec.keypair_ref))
        .chain(
            spec.user_data_from
                .iter()
                .flat_map(UserDataSource::references),
        )
}

leaf_kind!(Server, ServerStatus, server_id, references);
