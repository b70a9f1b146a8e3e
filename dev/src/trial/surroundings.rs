//! What every trial's project has from the start. The IDs are fixed, so that any spec can name them.

use serde_json::{Value, json};

use crate::harness::Collection;
use crate::sim::Sim;

/// A network for further interfaces.
pub const LAN_ID: &str = "00000000-0000-4000-8000-00000000000a";
/// An address in it, less its last number.
pub const LAN: &str = "10.99.0";
/// The name of the object, in trials that write one, for a group that any machine may join or name.
pub const SHARED_GROUP: &str = "shared";
pub const SHARED_GROUP_ID: &str = "00000000-0000-4000-8000-00000000000b";
/// What strangers allow on a NIC, and no user does.
pub const STRANGERS_PREFIX: &str = "0.0.0.0/0";

pub(super) fn plant(sim: &Sim) {
    let ipv4 = json!({"prefixes": [format!("{LAN}.0/24")], "gateway": null, "nameservers": []});
    let network = json!({
        "id": LAN_ID, "name": "lan", "status": "CREATED", "labels": {}, "routed": false, "ipv4": ipv4,
    });
    sim.plant(Collection::Network, network);
    let group = json!({
        "id": SHARED_GROUP_ID, "name": SHARED_GROUP, "labels": {}, "stateful": true, "rules": [],
    });
    sim.plant(Collection::SecurityGroup, group);
}

/// An entry of a machine's `interfaces`.
pub fn in_lan(name: &str) -> Value {
    json!({"name": name, "network": {"id": LAN_ID}})
}
