//! What a StackitMachine's spec says about its network interfaces.

use super::ObjectRef;
use super::limits::MAX_INTERFACES;
use super::schema::{Node, any_set, interface, is};
use crate::json::{api_struct, apply};

/// Beside the first interface.
pub(super) const MAX_FURTHER: usize = MAX_INTERFACES - 1;

/// Why a machine with security groups needs an interface that heeds them.
pub const NOTHING_TO_FILTER: &str = "nicSecurity is false on each of the machine's own interfaces, \
    so firewall, egress and security groups would have no effect; remove one side";

/// What each of a machine's own interfaces can set.
#[apply(api_struct!)]
pub struct InterfaceSettings {
    /// The interface's IPv4 address. Default: one that STACKIT assigns once, and that is then kept.
    /// Another one for the first interface needs a new server.
    pub ipv4_address: Option<String>,
    /// Further addresses and prefixes that may send from the interface, such as a floating address.
    pub allowed_addresses: Option<Vec<String>>,
    /// False lets all traffic pass the interface, whatever the machine's firewall says, as a router
    /// needs. Default: true.
    pub nic_security: Option<bool>,
}

/// A further network interface. Needs exactly one of `network` and `ref`.
#[apply(api_struct!)]
pub struct MachineInterface {
    /// Identifies the interface, which keeps its address for as long as it keeps this name.
    #[schemars(transform = is::dns_label)]
    pub name: String,
    /// The network of an interface that the machine owns. It has the machine's security groups.
    pub network: Option<InterfaceNetwork>,
    #[serde(flatten)]
    pub settings: InterfaceSettings,
    /// A NetworkInterface object to attach without owning it. It keeps its own security groups.
    /// Excludes every other field but `name`.
    pub r#ref: Option<ObjectRef>,
}

/// Exactly one of `id` and `ref`.
#[apply(api_struct!)]
pub struct InterfaceNetwork {
    /// UUID of a network to join.
    #[schemars(transform = is::uuid)]
    pub id: Option<String>,
    /// A Network object to join.
    pub r#ref: Option<ObjectRef>,
}

impl InterfaceSettings {
    pub const FIELDS: [&str; 3] = ["ipv4Address", "allowedAddresses", "nicSecurity"];
}

/// Adds the rules for a machine's spec.
pub(super) fn interface_rules(spec: &mut Node) {
    interface::settings(&mut spec.at("network"));
    let mut interfaces = spec.at("interfaces");
    interfaces.keyed_by_name();
    interfaces.require(
        "self.all(a, !has(a.ref) || self.exists_one(b, has(b.ref) && b.ref.name == a.ref.name))",
        "two entries refer to the same NetworkInterface",
    );
    let mut entry = interfaces.at("*");
    interface::settings(&mut entry);
    entry.at("network").exactly_one(&["id", "ref"]);
    entry
        .exactly_one(&["network", "ref"])
        .excludes("ref", &InterfaceSettings::FIELDS);

    // A template's defaults may add an interface, so only the operator can tell then.
    spec.require(
        format!(
            "!has(self.network) || !has(self.network.nicSecurity) || self.network.nicSecurity \
             || !({} || has(self.securityGroupRefs) && size(self.securityGroupRefs) > 0) \
             || (has(self.interfaces) ? self.interfaces.exists(it, !has(it.ref) && (!has(it.nicSecurity) || it.nicSecurity)) : has(self.template))",
            any_set(&["firewall", "egress"]),
        ),
        NOTHING_TO_FILTER,
    );
}
