use serde::Deserialize;

use super::{Labels, Network, Resource, accessors};
use crate::json::{apply, request_body};

/// A NIC as it reads by itself. Its `status` is left out: that only follows its server's power.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NetworkInterface {
    pub id: String,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub network_id: String,
    pub ipv4: Option<String>,
    pub ipv6: Option<String>,
    pub mac: Option<String>,
    /// The ID of what it is attached to. See [`Self::server_id`].
    pub device: Option<String>,
    /// `server`, `none`, or for a network's own `gateway` or `metadata`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub allowed_addresses: Vec<String>,
    pub nic_security: Option<bool>,
    pub security_groups: Vec<String>,
}

impl NetworkInterface {
    pub fn server_id(&self) -> Option<&str> {
        self.device.as_deref().filter(|id| !id.is_empty())
    }

    /// Whether STACKIT made it for the network, and deletes it with the network.
    pub fn is_part_of_network(&self) -> bool {
        matches!(self.kind.as_deref(), Some("gateway" | "metadata"))
    }

    pub fn is_secured(&self) -> bool {
        self.nic_security != Some(false)
    }
}

impl Resource for NetworkInterface {
    const NOUN: &str = "NIC";
    const COLLECTION: &str = "nics";

    accessors!(id: id);

    fn state(&self) -> Option<&str> {
        match self.server_id() {
            Some(_) => Some("ATTACHED"),
            None => (!self.id.is_empty()).then_some("AVAILABLE"),
        }
    }

    fn parent(&self) -> Option<[&str; 2]> {
        Some([Network::COLLECTION, &self.network_id])
    }
}

#[apply(request_body!)]
pub struct NewNetworkInterface {
    pub name: String,
    pub labels: Labels,
    pub ipv4: Option<String>,
    pub allowed_addresses: Vec<String>,
    pub nic_security: Option<bool>,
    /// Empty gives none, unlike on a server.
    pub security_groups: Vec<String>,
}
