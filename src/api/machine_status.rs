//! The status of a StackitMachine.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Built, Disposal, Progress};
use crate::json::{api_struct, apply};

/// The machine as last observed. Beside the usual conditions it has one for each step:
/// `Rendered`, `Applied` and `ResourcesReady`.
#[apply(api_struct!)]
pub struct StackitMachineStatus {
    #[serde(flatten)]
    pub progress: Progress,
    /// UUID of the server.
    pub server_id: Option<String>,
    /// UUID of the server that is being taken over, from when all of it matches until all of it is
    /// the machine's.
    pub take_over: Option<String>,
    /// The server's addresses: internal IPv4, public, then IPv6, each with the first interface first.
    pub addresses: Vec<MachineAddress>,
    /// A report on each child. One that is being deleted stays until it is gone.
    pub resource_statuses: Vec<ResourceStatus>,
    /// The kinds of its children, other than this operator's own.
    pub child_kinds: Vec<String>,
    /// How far the machine has followed its template.
    pub template: Option<AppliedTemplate>,
    /// For each field that the server or a disk can't change, the values that mean what was built.
    /// Edits are judged by it.
    pub built: Option<Built>,
    /// Children that kept their names when the spec spelled them another way, by the `Kind/name`
    /// that they would have now.
    pub kept_names: BTreeMap<String, String>,
    /// What becomes of each child's cloud resource when the child goes.
    pub disposal: Option<Disposal>,
}

/// The template that a machine's children were last made from.
#[apply(api_struct!)]
pub struct AppliedTemplate {
    /// Name of the MachineTemplate.
    pub name: String,
    /// The template's `status.rollout.revision` when it was applied.
    pub revision: Option<String>,
    /// The machine's generation when it was applied.
    pub machine_generation: Option<i64>,
    /// Whether the machine counts against the template's `maxUnavailable`.
    #[serde(default)]
    pub updating: bool,
    /// A digest of what the template's edit has left waiting for the machine's turn.
    pub held_back: Option<String>,
}

/// An address of a machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MachineAddress {
    /// Whether the address is private or public.
    pub r#type: AddressType,
    /// The IP address.
    pub address: String,
}

/// Where an address can be reached from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum AddressType {
    #[serde(rename = "InternalIP")]
    InternalIp,
    #[serde(rename = "ExternalIP")]
    ExternalIp,
}

/// A report on one child.
#[apply(api_struct!)]
pub struct ResourceStatus {
    /// The child.
    pub resource: ResourceRef,
    /// Whether the child is ready at its current generation.
    pub ready: bool,
    /// The child's generation.
    pub generation: Option<i64>,
    /// The generation that the child's status describes.
    pub observed_generation: Option<i64>,
    /// Size in GB of one of the machine's disks, as STACKIT reports it.
    pub size: Option<i64>,
    /// The child's own reason.
    pub reason: Option<String>,
    /// The child's own message.
    pub message: Option<String>,
}

/// Names a child in the machine's namespace.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct ResourceRef {
    /// API group; empty for the core group.
    pub group: String,
    /// API version.
    pub version: String,
    /// Kind.
    pub kind: String,
    /// Name.
    pub name: String,
}
