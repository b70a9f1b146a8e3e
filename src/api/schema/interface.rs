//! Rules for the settings of a network interface, wherever a spec has them.

use super::{is, node::Node};
use crate::api::limits::MAX_ALLOWED_ADDRESSES;

/// For an object with `ipv4Address`, `allowedAddresses` and `nicSecurity`.
pub fn settings(interface: &mut Node) {
    let mut address = interface.at("ipv4Address");
    address.narrow(is::cidr);
    address.require(
        "isIP(self) && !self.contains(':')",
        "must be an IPv4 address without a prefix length, such as 10.0.0.10",
    );
    interface.at("allowedAddresses").schema().max_items = Some(MAX_ALLOWED_ADDRESSES as i64);
    let mut allowed = interface.at("allowedAddresses.*");
    allowed.narrow(is::cidr);
    allowed.require(
        "isIP(self) || isCIDR(self)",
        "must be an address or a prefix, such as 10.0.0.100 or 192.168.0.0/16",
    );
    needs_security(interface, "allowedAddresses");
}

/// Refuses entries in `list` beside `nicSecurity: false`, as STACKIT does.
pub fn needs_security(interface: &mut Node, list: &str) {
    interface.require(
        format!("!has(self.nicSecurity) || self.nicSecurity || !has(self.{list}) || size(self.{list}) == 0"),
        format!("nicSecurity: false lets all traffic pass, so it excludes {list}; remove one side"),
    );
}
