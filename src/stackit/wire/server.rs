use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{LabelPatch, Labels, Resource, VolumeSource, accessors};
use crate::json::{apply, omit_empty, request_body};

/// Replies also carry the user data, which is never kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Server {
    pub id: String,
    pub name: String,
    pub status: Option<String>,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    /// Absent until it has run.
    pub launched_at: Option<String>,
    pub machine_type: String,
    /// Absent while the server is deallocated.
    pub availability_zone: Option<String>,
    pub power_status: Option<String>,
    pub error_message: Option<String>,
    pub boot_volume: Option<BootVolume>,
    /// Absent if it boots from a volume.
    pub image_id: Option<String>,
    /// Now and then absent, even though the server has one.
    pub keypair_name: Option<String>,
    pub affinity_group: Option<String>,
    pub agent: Option<Agent>,
    #[serde(deserialize_with = "super::string_entries")]
    pub metadata: BTreeMap<String, String>,
    /// Empty for about the first minute.
    pub nics: Vec<Nic>,
    pub service_account_mails: Vec<String>,
    /// The IDs of the volumes that are attached to it, or reserved for it.
    pub volumes: Vec<String>,
}

impl Server {
    pub fn boot_volume_id(&self) -> Option<&str> {
        self.boot_volume.as_ref()?.id.as_deref()
    }

    pub fn has_volume(&self, id: &str) -> bool {
        self.boot_volume_id() == Some(id) || self.volumes.iter().any(|other| other == id)
    }

    /// Whether it may stay without a host. Its volumes are then RESERVED for as long.
    pub fn is_parked(&self) -> bool {
        matches!(self.state(), Some("DEALLOCATED" | "ERROR"))
    }
}

impl Resource for Server {
    const NOUN: &str = "server";
    const COLLECTION: &str = "servers";
    const QUERY: Option<&str> = Some("details=true");

    accessors!(id: id, state: status);

    fn labels_kept_on(&self) -> Option<&str> {
        self.boot_volume_id()
            .filter(|_| self.state() == Some("DEALLOCATED"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BootVolume {
    pub id: Option<String>,
    pub delete_on_termination: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Nic {
    pub nic_id: String,
    pub network_id: String,
    pub mac: Option<String>,
    pub ipv4: Option<String>,
    pub ipv6: Option<String>,
    pub public_ip: Option<String>,
    pub security_groups: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub provisioned: Option<bool>,
}

/// It holds user data, so it has no `Debug`.
#[apply(omit_empty!)]
#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewServer {
    pub name: String,
    pub labels: Labels,
    pub machine_type: String,
    pub networking: Networking,
    pub availability_zone: Option<String>,
    pub boot_volume: Option<NewBootVolume>,
    /// IDs of data volumes.
    pub volumes: Vec<String>,
    /// Boots from a tiny ephemeral disk. Never together with `boot_volume`.
    pub image_id: Option<String>,
    pub keypair_name: Option<String>,
    /// Empty gives the project's `default` group. Only for a NIC that STACKIT makes.
    pub security_groups: Vec<String>,
    pub service_account_mails: Vec<String>,
    /// In standard base64.
    pub user_data: Option<String>,
    pub config_drive: Option<bool>,
    pub affinity_group: Option<String>,
    pub metadata: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Networking {
    /// STACKIT makes a NIC there, which goes with the server.
    NetworkId(String),
    /// In the order that the guest sees. They outlive the server.
    NicIds(Vec<String>),
}

impl Default for Networking {
    fn default() -> Self {
        Self::NetworkId(String::new())
    }
}

#[apply(request_body!)]
pub struct NewBootVolume {
    /// An `image`, which needs `size`, or an existing `volume`.
    pub source: VolumeSource,
    pub size: Option<i64>,
    pub performance_class: Option<String>,
    pub delete_on_termination: Option<bool>,
}

#[apply(request_body!)]
pub struct ServerPatch {
    pub name: Option<String>,
    pub labels: LabelPatch,
    /// Merged like labels.
    pub metadata: LabelPatch,
}
