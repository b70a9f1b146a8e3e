//! Server: a virtual machine's compute instance.

use std::collections::BTreeMap;

use kube::CustomResourceExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fields::{Fields, Form, field};
use super::limits::{MAX_INTERFACES, MAX_SECURITY_GROUPS, MAX_VOLUMES};
use super::schema::{Column, Node, is, valid};
use super::{
    Built, CommonSpec, Difference, LeafInfo, ObjectRef, Progress, Record, Redacted, Reference,
    Resolve, common::non_blank, digest, kind::leaf_kind,
};
use crate::json::{api_struct, apply, custom_resource};

/// A server on STACKIT.
#[apply(custom_resource!)]
#[kube(kind = "Server", namespaced, status = "ServerStatus")]
pub struct ServerSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Host name in STACKIT. Default: the object's name.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::host_name, transform = is::or_blank)]
    pub name: Option<String>,
    /// Machine type, such as `g2i.2`. Required for a new server. A change resizes the server.
    #[schemars(transform = is::cloud_name)]
    pub machine_type: Option<String>,
    /// Zone, such as `eu01-1`. Default: the boot volume's, or else the metro zone. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::zone, transform = is::or_blank)]
    pub availability_zone: Option<String>,
    /// UUID of the image to make the boot volume from. Excludes `imageRef`. Create-only.
    #[schemars(transform = is::uuid)]
    pub image_id: Option<String>,
    /// Image object to make the boot volume from. Excludes `imageId`. Create-only.
    pub image_ref: Option<ObjectRef>,
    /// UUID of the network to join. Excludes `networkRef`. Create-only.
    #[schemars(transform = is::uuid)]
    pub network_id: Option<String>,
    /// Network object to join. Excludes `networkId`. Create-only.
    pub network_ref: Option<ObjectRef>,
    /// NetworkInterface objects, in the order that a new server's guest sees. Another first one takes
    /// a new server, and must be in `networkId` or `networkRef` if that is set. The rest can change.
    #[schemars(length(max = MAX_INTERFACES))]
    pub interface_refs: Vec<ObjectRef>,
    /// The boot volume that is made from the image.
    pub boot_volume: Option<ServerBootVolume>,
    /// Volume object to boot from. It takes precedence over an image. Create-only.
    pub boot_volume_ref: Option<ObjectRef>,
    /// Name of a key pair of the same service account. Excludes `keypairRef`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::key_pair_name, transform = is::or_blank)]
    pub keypair_name: Option<String>,
    /// KeyPair object to log in with. Excludes `keypairName`. Create-only.
    pub keypair_ref: Option<ObjectRef>,
    /// UUIDs of security groups. With no group at all, the server gets the project's default.
    /// Excludes `interfaceRefs`.
    #[schemars(transform = is::security_groups)]
    pub security_groups: Vec<String>,
    /// SecurityGroup objects to attach. Excludes `interfaceRefs`.
    #[schemars(length(max = MAX_SECURITY_GROUPS))]
    pub security_group_refs: Vec<ObjectRef>,
    /// Volume objects to attach as data disks.
    #[schemars(length(max = MAX_VOLUMES))]
    pub volume_refs: Vec<ObjectRef>,
    /// The service account to attach. Unset leaves the server's alone; an empty list removes it.
    #[schemars(transform = is::service_accounts)]
    pub service_account_mails: Option<Vec<String>>,
    /// User data for cloud-init, as plain text. Excludes `userDataFrom`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    pub user_data: Option<Redacted>,
    /// Where to read the user data when the server is made. Excludes `userData`. Create-only.
    pub user_data_from: Option<UserDataSource>,
    /// Offers the user data on a drive as well, which some images need. Create-only.
    pub config_drive: Option<bool>,
    /// UUID of the affinity group. Create-only.
    #[schemars(transform = is::uuid)]
    pub affinity_group_id: Option<String>,
    /// Whether STACKIT installs its server agent. Default: as the image says. Create-only.
    pub agent: Option<bool>,
    /// Entries for the server's metadata service.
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
    let set = FIELDS.create_only.iter().filter_map(|field| {
        let is_default = field.value(spec)? == field.default;
        Some((field.path, field.written(spec).filter(|_| !is_default)?))
    });
    digest(&set.collect::<BTreeMap<_, _>>())
}

/// The keys in `status.built` of the first entry of `interfaceRefs`, and of the NIC that it led to.
pub const FIRST_INTERFACE: &str = "interfaceRefs";
pub const FIRST_NIC: &str = "nicId";

/// Set if the spec names another first interface than the server was last seen to work with.
pub fn first_interface_change(
    built: &Built,
    spec: &ServerSpec,
    resolve: Resolve,
) -> Option<Difference> {
    built.value(FIRST_NIC)?;
    let field = field(FIRST_INTERFACE).refers("NetworkInterface", FIRST_NIC);
    let first = json!({FIRST_INTERFACE: spec.interface_refs.first()?});
    built.differences(&[field], &first, resolve).pop()
}

/// A boot volume that STACKIT makes along with the server.
#[apply(api_struct!)]
pub struct ServerBootVolume {
    /// Size in GB. Ignored with `bootVolumeRef`. Create-only.
    #[schemars(transform = is::disk_size)]
    pub size: Option<i64>,
    /// Performance class. Ignored with `bootVolumeRef`. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub performance_class: Option<String>,
    /// Whether the boot volume goes with the server. Default: true for one made from an image.
    pub delete_on_termination: Option<bool>,
}

/// One key of a Secret or of a ConfigMap.
#[apply(api_struct!)]
pub struct UserDataSource {
    /// A key of a Secret in this namespace.
    pub secret_key_ref: Option<KeyRef>,
    /// A key of a ConfigMap in this namespace.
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
#[apply(api_struct!)]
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
#[apply(api_struct!)]
pub struct ServerStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the server.
    pub server_id: Option<String>,
    /// Power status in STACKIT's words, such as `RUNNING`.
    pub power_status: Option<String>,
    /// The machine type in effect.
    pub machine_type: Option<String>,
    /// The server's network interfaces: those of the spec in its order, and then any others.
    pub nics: Vec<NicStatus>,
    /// The first interface as last seen, while there is no server or it shows none.
    pub last_first_nic: Option<NicStatus>,
    /// UUID of the boot volume.
    pub boot_volume_id: Option<String>,
    /// UUIDs of the volumes that were attached from the spec, and are detached when they leave it.
    pub attached_volumes: Vec<String>,
    /// UUIDs of the groups that were attached from the spec, and are detached when they leave it.
    pub attached_security_groups: Vec<String>,
    /// Keys of the metadata that was set from the spec, and is removed when it leaves it.
    pub managed_metadata: Vec<String>,
    /// Whether the service account was set from the spec.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub manages_service_accounts: bool,
    /// The Volumes that have had a disk on this server, each with the UID of that object.
    pub known_volumes: BTreeMap<String, String>,
    /// What the server has that the spec doesn't give it. A new server gets the same.
    pub inherited: Option<Inherited>,
}

impl ServerStatus {
    /// The first interface, or the one that it last had. Without `interfaceRefs`, `nics` is in
    /// STACKIT's order, and only the network tells.
    pub fn first_nic(&self) -> Option<&NicStatus> {
        let built = self.record.built.as_ref();
        let network = built.and_then(|it| it.value("networkId"));
        let in_network = (self.nics.iter()).find(|nic| nic.network_id.as_deref() == network);
        (in_network.or(self.nics.first())).or(self.last_first_nic.as_ref())
    }
}

/// What a server had when it was imported, or was given by somebody else.
#[apply(api_struct!)]
pub struct Inherited {
    /// Its host name.
    pub name: Option<String>,
    /// UUIDs of security groups.
    pub security_groups: Vec<String>,
    /// UUIDs of volumes.
    pub volumes: Vec<String>,
    /// Further interfaces.
    pub interfaces: Vec<InheritedInterface>,
    /// Service accounts.
    pub service_account_mails: Vec<String>,
    /// Labels.
    pub labels: BTreeMap<String, String>,
    /// Entries of its metadata.
    pub metadata: BTreeMap<String, String>,
    /// A public address that no PublicIp object stands for.
    pub public_ip: Option<InheritedAddress>,
}

/// An interface that somebody else attached to the server.
#[apply(api_struct!)]
pub struct InheritedInterface {
    /// UUID of the interface.
    pub nic_id: String,
    /// UUID of the server that it was last seen on.
    pub server_id: String,
}

/// A public address that somebody else put on the server.
#[apply(api_struct!)]
pub struct InheritedAddress {
    /// The address.
    pub ip: String,
    /// UUID of the interface that it was last seen on.
    pub nic_id: String,
}

/// A network interface.
#[apply(api_struct!)]
pub struct NicStatus {
    /// UUID of the interface.
    pub nic_id: Option<String>,
    /// UUID of its network.
    pub network_id: Option<String>,
    /// Its IPv4 address.
    pub ipv4: Option<String>,
    /// Its IPv6 address.
    pub ipv6: Option<String>,
    /// Its MAC address.
    pub mac: Option<String>,
    /// The public address that points at it.
    pub public_ip: Option<String>,
}

fn references(spec: &ServerSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Image", &spec.image_ref)
        .chain(Reference::each("Network", &spec.network_ref))
        .chain(Reference::each("NetworkInterface", &spec.interface_refs))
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

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    in_place: &[
        "name", "machineType", "bootVolume.deleteOnTermination", "securityGroups",
        "securityGroupRefs", "volumeRefs", "serviceAccountMails", "metadata", "powerState",
        "updatePolicy", "interfaceRefs",
    ],
    grow_only: &[],
    create_only: &[
        field("availabilityZone").open(),
        field("networkId").open().replaceable(),
        field("networkRef").refers("Network", "networkId").open().replaceable(),
        field("bootVolumeRef").refers("Volume", "bootVolumeId").replaceable(),
        field("keypairName").open_with("keypairRef").replaceable(),
        field("keypairRef").refers("KeyPair", "keypairName").open_with("keypairName").replaceable(),
        field("userData").form(Form::Secret).replaceable().on_machine(),
        field("userDataFrom").form(Form::KeyRef).replaceable().on_machine(),
        field("configDrive").flag(false).replaceable().on_machine(),
        field("affinityGroupId").replaceable().on_machine().in_cloud("affinityGroup"),
        field("agent").form(Form::Flag).open().replaceable().on_machine().in_cloud("agent.provisioned"),
        field("imageId").open().ignored_with("bootVolumeRef").replaceable(),
        field("imageRef").refers("Image", "imageId").open().ignored_with("bootVolumeRef").replaceable(),
        field("bootVolume.size").open().ignored_with("bootVolumeRef").replaceable(),
        field("bootVolume.performanceClass").open().ignored_with("bootVolumeRef").replaceable(),
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "Server",
    noun: "server",
    id_field: "serverId",
    is_precious: true,
    may_move: "false",
    fields: FIELDS,
    columns: &[
        Column::text("Type", ".status.machineType"),
        Column::text("Address", ".status.nics[0].ipv4"),
        Column::wide("Power", ".status.powerStatus"),
        Column::wide("ID", ".status.serverId"),
    ],
    rules,
    crd: Server::crd,
};

fn rules(root: &mut Node) {
    let mut spec = valid::leaf(root, is::uuid);
    valid::required(&mut spec, &["machineType"]);
    valid::required(&mut spec, &["networkId", "networkRef", "interfaceRefs"]);
    valid::required(&mut spec, &["imageId", "imageRef", "bootVolumeRef"]);
    valid::zone_in_region(&mut spec);
    valid::user_data_and_metadata(&mut spec);
    spec.at_most_one(&["imageId", "imageRef"])
        .at_most_one(&["networkId", "networkRef"])
        .at_most_one(&["keypairName", "keypairRef"])
        .require(
            "self.updatePolicy != 'Replace' || has(self.bootVolumeRef)",
            "updatePolicy Replace needs bootVolumeRef, so that the boot disk outlives the server",
        )
        .require(
            "!has(self.bootVolumeRef) || !has(self.volumeRefs) || self.volumeRefs.all(v, v.name != self.bootVolumeRef.name)",
            "volumeRefs cannot name the boot volume",
        );
    let is_empty = |list| format!("!has(self.{list}) || size(self.{list}) == 0");
    let no_interfaces = is_empty("interfaceRefs");
    spec.require(
        "!has(self.interfaceRefs) || size(self.interfaceRefs) > 0 || has(self.networkId) || has(self.networkRef)",
        "interfaceRefs needs an entry, unless networkId or networkRef is set",
    );
    for groups in ["securityGroups", "securityGroupRefs"] {
        spec.require(
            format!("{no_interfaces} || {}", is_empty(groups)),
            format!("with interfaceRefs, {groups} belongs on each NetworkInterface: move it there"),
        );
    }
    // Not keyed by name, under which another manager's entry could outlast an apply and come first.
    spec.at("interfaceRefs").require(
        "self.all(a, self.exists_one(b, b.name == a.name))",
        "has a duplicate entry; remove one",
    );
    spec.at("volumeRefs").keyed_by_name();
    spec.at("securityGroupRefs").keyed_by_name();
}

leaf_kind!(Server, ServerStatus, server_id, references);
