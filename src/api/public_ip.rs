//! PublicIp: an address that the internet can reach.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommonSpec, ObjectRef, Progress, Record, Reference, kind::leaf_kind, schema::is};

/// A public IPv4 address on STACKIT.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "compute.sostackit.dev",
    version = "v1alpha1",
    kind = "PublicIp"
)]
#[kube(namespaced, status = "PublicIpStatus", derive = "PartialEq")]
#[serde(rename_all = "camelCase")]
pub struct PublicIpSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Server object that the address points at. The address stays the same when this changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_ref: Option<ObjectRef>,
    /// UUID of a server whose address to take over if it has one, in place of `importId`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = is::uuid)]
    pub import_from_server: Option<String>,
}

/// The address as last observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublicIpStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the public IP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_ip_id: Option<String>,
    /// The address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ip: Option<String>,
    /// UUID of the network interface that the address points at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nic_id: Option<String>,
}

fn references(spec: &PublicIpSpec) -> impl Iterator<Item = Reference> {
    Reference::each("Server", &spec.server_ref)
}

leaf_kind!(PublicIp, PublicIpStatus, public_ip_id, references);
