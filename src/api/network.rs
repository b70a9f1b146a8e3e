//! Network: a private network.

use kube::CustomResourceExt;

use super::fields::{Fields, field};
use super::schema::{Column, Node, is, valid};
use super::{CommonSpec, LeafInfo, Progress, Record, common::non_blank, kind::leaf_kind};
use crate::json::{api_struct, apply, custom_resource};

/// A private network on STACKIT.
#[apply(custom_resource!)]
#[kube(kind = "Network", namespaced, status = "NetworkStatus")]
pub struct NetworkSpec {
    #[serde(flatten)]
    pub common: CommonSpec,
    /// Name in STACKIT. Default: the object's name.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::cloud_name, transform = is::or_blank)]
    pub name: Option<String>,
    /// Whether the network serves DHCP. STACKIT's default is true.
    pub dhcp: Option<bool>,
    /// Whether other networks can reach this one. STACKIT's default is true. Create-only.
    pub routed: Option<bool>,
    /// UUID of the routing table.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::uuid, transform = is::or_blank)]
    pub routing_table_id: Option<String>,
    /// UUID of the VPC that the network belongs to. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::uuid, transform = is::or_blank)]
    pub vpc_id: Option<String>,
    /// The IPv4 subnet. Default: one that STACKIT picks.
    pub ipv4: Option<Subnet>,
    /// The IPv6 subnet.
    pub ipv6: Option<Subnet>,
}

/// The addresses of one IP family.
#[apply(api_struct!)]
pub struct Subnet {
    /// Length of a prefix that STACKIT picks. Excludes `prefix`. Create-only.
    pub prefix_length: Option<i64>,
    /// The prefix in CIDR notation. Excludes `prefixLength`. Create-only.
    pub prefix: Option<String>,
    /// Address of the gateway. Needs `prefix`. Default: the prefix's first address.
    pub gateway: Option<String>,
    /// Addresses of DNS servers. Unset gives STACKIT's defaults; an empty list gives none.
    #[schemars(length(max = 3))]
    pub nameservers: Option<Vec<String>>,
    /// UUID of the VPC range that the prefix comes from. Create-only.
    #[serde(default, deserialize_with = "non_blank")]
    #[schemars(transform = is::uuid, transform = is::or_blank)]
    pub vpc_network_range_id: Option<String>,
}

/// The network as last observed.
#[apply(api_struct!)]
pub struct NetworkStatus {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub record: Record,
    /// UUID of the network.
    pub network_id: Option<String>,
    /// The network's IPv4 prefixes.
    pub ipv4_prefixes: Vec<String>,
    /// Address of the IPv4 gateway.
    pub ipv4_gateway: Option<String>,
}

#[rustfmt::skip]
const FIELDS: Fields = Fields {
    in_place: &[
        "name", "dhcp", "routingTableId", "ipv4.gateway", "ipv4.nameservers", "ipv6.gateway",
        "ipv6.nameservers",
    ],
    grow_only: &[],
    create_only: &[
        field("routed").flag(true),
        field("vpcId"),
        field("ipv4.prefix").open(),
        field("ipv4.prefixLength").open(),
        field("ipv4.vpcNetworkRangeId"),
        field("ipv6.prefix").open_with("ipv6.prefixLength"),
        field("ipv6.prefixLength").open_with("ipv6.prefix"),
        field("ipv6.vpcNetworkRangeId"),
    ],
};

const INFO: LeafInfo = LeafInfo {
    kind: "Network",
    noun: "network",
    id_field: "networkId",
    is_precious: false,
    may_move: "false",
    fields: FIELDS,
    columns: &[
        Column::text("Prefix", ".status.ipv4Prefixes[0]"),
        Column::wide("ID", ".status.networkId"),
    ],
    rules,
    crd: Network::crd,
};

fn rules(root: &mut Node) {
    valid::subnets(&mut valid::leaf(root, is::uuid));
}

leaf_kind!(Network, NetworkStatus, network_id);
