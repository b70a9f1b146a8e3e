//! NetworkInterface: a private address, and the firewall around it.

use kube::CustomResourceExt;

use super::fields::{Fields, field};
use super::limits::MAX_SECURITY_GROUPS;
use super::schema::{Column, Node, interface, is, valid};
use super::{CommonSpec, LeafInfo, ObjectRef, Progress, Record, Reference, kind::leaf_kind};
use crate::json::{api_struct, apply, custom_resource};

/// A network interface on STACKIT. It keeps its address while servers come and go.
#[apply(custom_resource!)]
#[kube(
    kind = "NetworkInterface",
    namespaced,
    status = "NetworkInterfaceStatus"
)]
pub struct NetworkInterfaceSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// UUID of the network to join. Excludes `networkRef`. Create-only.
    #[schemars(transform = is::uuid)]
    pub network_id: Option<String>,
    /// Network object to join. Excludes `networkId`. Create-only.
    pub network_ref: Option<ObjectRef>,
    /// The IPv4 address. Default: one that STACKIT assigns once, and that is then kept. Create-only.
    pub ipv4_address: Option<String>,
    /// Further addresses and prefixes that may send from the interface, such as a floating address.
    pub allowed_addresses: Option<Vec<String>>,
    /// False turns off security groups and the check of source addresses, as a router needs.
    /// STACKIT's default is true.
    pub nic_security: Option<bool>,
    /// UUIDs or names of security groups. With no group at all, it gets the project's default.
    #[schemars(transform = is::security_groups)]
    pub security_groups: Vec<String>,
    /// SecurityGroup objects to attach.
    #[schemars(length(max = MAX_SECURITY_GROUPS))]
    pub security_group_refs: Vec<ObjectRef>,
    /// UUID of a server whose first interface to take over, in place of `importId`.
    #[schemars(transform = is::uuid)]
    pub import_from_server: Option<String>,
    /// Server object that has this as its first interface. If its server exists already, and has a
    /// first interface that fits this spec, that one is taken over and no other is made.
    pub import_from_server_ref: Option<ObjectRef>,
}

/// The interface as last observed.
#[apply(api_struct!)]
pub struct NetworkInterfaceStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the interface.
    pub nic_id: Option<String>,
    /// UUID of its network.
    pub network_id: Option<String>,
    /// Its IPv4 address. If the interface vanishes, the next one gets the same.
    pub ipv4: Option<String>,
    /// Its IPv6 address.
    pub ipv6: Option<String>,
    /// Its MAC address.
    pub mac: Option<String>,
    /// UUID of the server that it is attached to.
    pub server_id: Option<String>,
    /// UUIDs of the groups that were attached from the spec, and are detached when they leave it.
    pub attached_security_groups: Vec<String>,
    /// What the interface has that the spec doesn't give it. If it vanishes, the next one gets the
    /// same.
    pub inherited: Option<InheritedSettings>,
}

/// What an interface had when it was imported, or was given by somebody else.
#[apply(api_struct!)]
pub struct InheritedSettings {
    /// UUIDs of security groups.
    pub security_groups: Vec<String>,
    /// Allowed addresses and prefixes.
    pub allowed_addresses: Vec<String>,
    /// False if its security is turned off.
    pub nic_security: Option<bool>,
}

/// `importFromServerRef` is left out: the Server uses the interface, and not the other way round.
fn references(spec: &NetworkInterfaceSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Network", &spec.network_ref)
        .chain(Reference::each("SecurityGroup", &spec.security_group_refs))
}

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    in_place: &[
        "allowedAddresses", "nicSecurity", "securityGroups", "securityGroupRefs",
        "importFromServer", "importFromServerRef",
    ],
    grow_only: &[],
    create_only: &[
        field("networkId").open(),
        field("networkRef").refers("Network", "networkId").open(),
        field("ipv4Address").open(),
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "NetworkInterface",
    noun: "interface",
    id_field: "nicId",
    is_precious: true,
    may_move: "false",
    fields: FIELDS,
    columns: &[
        Column::text("Address", ".status.ipv4"),
        Column::wide("Server", ".status.serverId"),
        Column::wide("ID", ".status.nicId"),
    ],
    rules,
    crd: NetworkInterface::crd,
};

fn rules(root: &mut Node) {
    let mut spec = valid::leaf(root, is::uuid);
    valid::required(&mut spec, &["networkId", "networkRef", "importFromServer"]);
    spec.at_most_one(&["networkId", "networkRef"]);
    interface::settings(&mut spec);
    for groups in ["securityGroups", "securityGroupRefs"] {
        interface::needs_security(&mut spec, groups);
    }
    spec.at("securityGroupRefs").keyed_by_name();
}

leaf_kind!(NetworkInterface, NetworkInterfaceStatus, nic_id, references);
