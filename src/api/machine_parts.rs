//! The nested fields of a StackitMachine's spec.

use json_patch::PatchOperation;
use serde_json::{Map, Value};

use super::{
    Architecture, DeletionPolicy, DiskFormat, Encryption, InterfaceSettings, ObjectRef, RuleTerms,
    Subnet, VolumeSource, schema::is,
};
use crate::json::{api_struct, apply};

/// Exactly one of `name`, `id`, `ref` and `url`.
#[apply(api_struct!)]
pub struct MachineImage {
    /// Name of an image, such as `Ubuntu 24.04`. It is resolved once, then pinned.
    #[schemars(transform = is::search_term)]
    pub name: Option<String>,
    /// CPU architecture to look `name` up for, or of the file at `url`. Default: `x86`.
    pub architecture: Option<Architecture>,
    /// UUID of an image.
    #[schemars(transform = is::uuid)]
    pub id: Option<String>,
    /// An Image object that the machine does not own.
    pub r#ref: Option<ObjectRef>,
    /// URL of a file to import. It must be https and public, unless the operator allows its host.
    #[schemars(transform = is::url)]
    pub url: Option<String>,
    /// Format of the file at `url`. Required with `url`.
    pub disk_format: Option<DiskFormat>,
    /// SHA-256 that the file at `url` must have, in hex.
    #[schemars(transform = is::sha256)]
    pub sha256: Option<String>,
}

/// A machine's boot disk.
#[apply(api_struct!)]
pub struct MachineBootVolume {
    /// Size in GB. Default: 32, or more if the image needs it, or what an imported disk has. It can
    /// only grow.
    #[schemars(transform = is::disk_size)]
    pub size: Option<i64>,
    /// Performance class, such as `storage_premium_perf4`. Fixed for the life of the disk.
    #[schemars(transform = is::cloud_name)]
    pub performance_class: Option<String>,
    /// The key to encrypt the disk with. Fixed for the life of the disk.
    pub encryption: Option<Encryption>,
    /// Whether the disk is deleted or left when the machine no longer needs it. Default: `Delete`.
    pub deletion_policy: Option<DeletionPolicy>,
    /// UUID of a volume to take over as the boot disk.
    #[schemars(transform = is::uuid)]
    pub import_id: Option<String>,
}

/// The first interface's settings, and one of `id`, `ref`, or settings for a network of the
/// machine's own.
#[apply(api_struct!)]
pub struct MachineNetwork {
    /// UUID of a network to join. A change needs a new server.
    #[schemars(transform = is::uuid)]
    pub id: Option<String>,
    /// A Network object to join. A change needs a new server.
    pub r#ref: Option<ObjectRef>,
    /// Whether the network serves DHCP. STACKIT's default is true.
    pub dhcp: Option<bool>,
    /// Whether other networks can reach this one. A change needs a new server.
    pub routed: Option<bool>,
    /// UUID of the routing table.
    #[schemars(transform = is::uuid)]
    pub routing_table_id: Option<String>,
    /// UUID of the VPC that the network belongs to. A change needs a new server.
    #[schemars(transform = is::uuid)]
    pub vpc_id: Option<String>,
    /// The IPv4 subnet. A change to a create-only field needs a new server.
    pub ipv4: Option<Subnet>,
    /// The IPv6 subnet. A change to a create-only field needs a new server.
    pub ipv6: Option<Subnet>,
    #[serde(flatten)]
    pub interface: InterfaceSettings,
}

/// A data disk.
#[apply(api_struct!)]
pub struct MachineVolume {
    /// Identifies the disk: the same name on a machine of the same name gets the same disk.
    #[schemars(transform = is::dns_label)]
    pub name: String,
    /// Size in GB. Required for an empty disk or one made from an image. It can only grow.
    #[schemars(transform = is::disk_size)]
    pub size: Option<i64>,
    /// Performance class, such as `storage_premium_perf4`. Fixed for the life of the disk.
    #[schemars(transform = is::cloud_name)]
    pub performance_class: Option<String>,
    /// What to fill the disk from. Fixed for the life of the disk.
    pub source: Option<VolumeSource>,
    /// The key to encrypt the disk with. Fixed for the life of the disk.
    pub encryption: Option<Encryption>,
    /// Whether the disk is deleted or left when this entry or the machine goes. Default: `Retain`.
    pub deletion_policy: Option<DeletionPolicy>,
    /// UUID of a volume to take over.
    #[schemars(transform = is::uuid)]
    pub import_id: Option<String>,
    /// A Volume object to attach without owning it. Excludes every other field but `name`.
    pub r#ref: Option<ObjectRef>,
}

/// Incoming traffic to allow. Needs exactly one of `from` and `fromGroup`.
#[apply(api_struct!)]
pub struct FirewallRule {
    /// The addresses that may connect, in CIDR notation. `0.0.0.0/0` is everyone.
    #[schemars(transform = is::cidr)]
    pub from: Option<String>,
    /// Name of a SecurityGroup whose members may connect, over IPv4. A machine's own group has the
    /// machine's name.
    #[schemars(transform = is::object_name)]
    pub from_group: Option<String>,
    #[serde(flatten)]
    pub terms: RuleTerms,
}

/// Outgoing traffic to allow. Needs exactly one of `to` and `toGroup`.
#[apply(api_struct!)]
pub struct EgressRule {
    /// The addresses that may be reached, in CIDR notation. `0.0.0.0/0` is all of IPv4.
    #[schemars(transform = is::cidr)]
    pub to: Option<String>,
    /// Name of a SecurityGroup whose members may be reached, over IPv4. A machine's own group has
    /// the machine's name.
    #[schemars(transform = is::object_name)]
    pub to_group: Option<String>,
    #[serde(flatten)]
    pub terms: RuleTerms,
}

/// At most one of `publicKey`, `generate` and `keypairName`.
#[apply(api_struct!)]
pub struct MachineSsh {
    /// An RSA, Ed25519 or ECDSA key in OpenSSH format.
    #[schemars(transform = is::public_key)]
    pub public_key: Option<String>,
    /// Makes an Ed25519 key once, and keeps it in the Secret `<machine>-connection`.
    pub generate: Option<bool>,
    /// Name of a key pair that the service account already has.
    #[schemars(transform = is::key_pair_name)]
    pub keypair_name: Option<String>,
}

/// Names a MachineTemplate and gives its parameters.
#[apply(api_struct!)]
pub struct TemplateRef {
    /// Name of the MachineTemplate.
    #[schemars(transform = is::object_name)]
    pub name: String,
    /// Values for the template's `parameters`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "is::any_object")]
    pub values: Map<String, Value>,
}

/// A patch for the rendered children of one kind.
#[apply(api_struct!)]
pub struct Override {
    /// Kind of the children to patch, such as `Server`.
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    /// Name of the child to patch. Default: every child of the kind.
    #[schemars(transform = is::object_name)]
    pub name: Option<String>,
    /// JSON Patch (RFC 6902) operations.
    #[schemars(schema_with = "is::json_patch")]
    #[serde_with(skip_apply)]
    pub patch: Vec<PatchOperation>,
}
