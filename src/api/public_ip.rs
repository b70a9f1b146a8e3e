//! PublicIp: an address that the internet can reach.

use kube::CustomResourceExt;

use super::fields::Fields;
use super::schema::{Column, Node, is, valid};
use super::{CommonSpec, LeafInfo, ObjectRef, Progress, Record, Reference, kind::leaf_kind};
use crate::json::{api_struct, apply, custom_resource};

/// A public IPv4 address on STACKIT.
#[apply(custom_resource!)]
#[kube(kind = "PublicIp", namespaced, status = "PublicIpStatus")]
pub struct PublicIpSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Server object that the address points at. The address stays the same when this changes.
    pub server_ref: Option<ObjectRef>,
    /// NetworkInterface object that the address points at, with or without a server. Excludes
    /// `serverRef`.
    pub interface_ref: Option<ObjectRef>,
    /// UUID of a server whose address to take over if it has one, in place of `importId`.
    #[schemars(transform = is::uuid)]
    pub import_from_server: Option<String>,
}

/// The address as last observed.
#[apply(api_struct!)]
pub struct PublicIpStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the public IP.
    pub public_ip_id: Option<String>,
    /// The address.
    pub ip: Option<String>,
    /// UUID of the network interface that the address points at.
    pub nic_id: Option<String>,
}

fn references(spec: &PublicIpSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Server", &spec.server_ref)
        .chain(Reference::each("NetworkInterface", &spec.interface_ref))
}

const FIELDS: Fields = Fields {
    in_place: &["serverRef", "interfaceRef", "importFromServer"],
    grow_only: &[],
    create_only: &[],
};

const INFO: LeafInfo = LeafInfo {
    kind: "PublicIp",
    noun: "address",
    id_field: "publicIpId",
    is_precious: true,
    may_move: "false",
    fields: FIELDS,
    columns: &[
        Column::text("Address", ".status.ip"),
        Column::text("Server", ".spec.serverRef.name"),
        Column::wide("Interface", ".spec.interfaceRef.name"),
        Column::wide("ID", ".status.publicIpId"),
    ],
    rules,
    crd: PublicIp::crd,
};

fn rules(root: &mut Node) {
    valid::leaf(root, is::uuid).at_most_one(&["serverRef", "interfaceRef"]);
}

leaf_kind!(PublicIp, PublicIpStatus, public_ip_id, references);
