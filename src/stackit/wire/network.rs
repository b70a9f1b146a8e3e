use serde::Deserialize;

use super::{Labels, Resource, accessors};
use crate::json::{apply, request_body};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Network {
    pub id: String,
    pub name: String,
    pub status: Option<String>,
    #[serde(deserialize_with = "super::string_entries")]
    pub labels: Labels,
    pub dhcp: Option<bool>,
    pub routed: Option<bool>,
    pub routing_table_id: Option<String>,
    pub vpc_id: Option<String>,
    pub ipv4: Option<NetworkFamily>,
    pub ipv6: Option<NetworkFamily>,
}

impl Resource for Network {
    const NOUN: &str = "network";
    const COLLECTION: &str = "networks";

    accessors!(id: id, state: status);
}

/// A network's settings for one address family.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NetworkFamily {
    pub prefixes: Vec<String>,
    pub gateway: Option<String>,
    /// In no particular order.
    pub nameservers: Vec<String>,
    pub vpc_network_range_id: Option<String>,
}

#[apply(request_body!)]
pub struct NewNetwork {
    pub name: String,
    pub labels: Labels,
    pub dhcp: Option<bool>,
    pub routed: Option<bool>,
    pub routing_table_id: Option<String>,
    pub vpc_id: Option<String>,
    pub ipv4: Option<NewNetworkFamily>,
    pub ipv6: Option<NewNetworkFamily>,
}

/// Needs exactly one of `prefix` and `prefix_length`.
#[apply(request_body!)]
pub struct NewNetworkFamily {
    pub prefix: Option<String>,
    pub prefix_length: Option<i64>,
    /// Only with `prefix`. Absent gives the first address, and null gives no gateway.
    pub gateway: Option<Option<String>>,
    /// Absent gives the network area's defaults, and an empty list gives none.
    pub nameservers: Option<Vec<String>>,
    pub vpc_network_range_id: Option<String>,
}
