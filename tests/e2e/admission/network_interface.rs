//! The rules of NetworkInterface, and of what refers to one.

use super::Desk;
use super::Verdict::{Accepted, Rule};

#[tokio::test]
#[rustfmt::skip]
async fn an_interface_needs_a_network_and_settings_that_go_together() {
    let mut desk = Desk::open("NetworkInterface").await;
    desk.creates(&[
        ("ipv4Address: 10.0.0.10, allowedAddresses: [10.0.0.100, 192.168.0.0/16, '2001:db8::1']", Accepted),
        ("nicSecurity: false, allowedAddresses: [], securityGroups: []", Accepted),
        ("networkRef: null, importFromServer: $A", Accepted),
        ("networkRef: null", Rule("networkId or networkRef or importFromServer is required")),
        ("networkId: $A", Rule("only one of networkId and networkRef")),
        ("ipv4Address: 10.0.0.10/24", Rule("must be an IPv4 address")),
        ("ipv4Address: '2001:db8::1'", Rule("must be an IPv4 address")),
        ("allowedAddresses: [example.com]", Rule("must be an address or a prefix")),
        ("nicSecurity: false, allowedAddresses: [10.0.0.100]", Rule("excludes allowedAddresses")),
        ("nicSecurity: false, securityGroups: [web]", Rule("excludes securityGroups")),
        ("nicSecurity: false, securityGroupRefs: [{name: web}]", Rule("excludes securityGroupRefs")),
    ]).await;
    desk.edits("nicId: $A, built: {networkRef: [net], networkId: ['', $A], ipv4Address: ['', 10.0.0.7]}", &[
        ("", "ipv4Address: 10.0.0.7, networkRef: null, networkId: $A, nicSecurity: false", Accepted),
        ("", "ipv4Address: 10.0.0.8", Rule("ipv4Address cannot be changed")),
        ("", "networkRef: null, networkId: $B", Rule("networkId cannot be changed")),
    ]).await;
    desk.close();

    let mut desk = Desk::open("PublicIp").await;
    let both = "serverRef: {name: web}, interfaceRef: {name: web}";
    desk.creates(&[(both, Rule("only one of serverRef and interfaceRef"))]).await;
    desk.close();
}
