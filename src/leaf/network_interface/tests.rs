use super::{creation::misfit, *};
use crate::{
    leaf::{
        managed,
        testing::{merged, plan},
    },
    reconcile::Blocked,
};

fn groups(listed: &str, missing: &str, unwanted: &str) -> Option<Step<Groups>> {
    let ids = |text: &str| text.split_whitespace().map(String::from).collect();
    Some(Ok(Groups {
        listed: ids(listed),
        missing: ids(missing),
        unwanted: ids(unwanted),
    }))
}

#[test]
#[rustfmt::skip]
fn only_what_the_spec_sets_is_patched_and_all_of_it_at_once() {
    let unread = || Some(Err(Blocked::waiting_for_reference("")));
    for (spec, cloud, seen, expected) in [
        ("", "securityGroups: [lb], allowedAddresses: [10.0.0.9]", None, "nothing"),
        ("", "nicSecurity: false", groups("", "", ""), "nothing"),
        ("allowedAddresses: []", "allowedAddresses: [10.0.0.9]", None, "update allowedAddresses"),
        ("allowedAddresses: [10.0.0.9/32, 10.1.2.3/8]", "allowedAddresses: [10.0.0.0/8, 10.0.0.9]", None, "update labels"),
        ("securityGroups: [a]", "securityGroups: [a, lb]", groups("a", "", ""), "update labels"),
        ("securityGroups: [a]", "securityGroups: [default]", groups("a", "a", "default"), "update labels, securityGroups"),
        ("securityGroups: [a]", "nicSecurity: false", groups("a", "a", ""), "update labels, nicSecurity, securityGroups"),
        ("nicSecurity: false", "securityGroups: [lb], allowedAddresses: [10.0.0.9]", groups("", "", "lb"),
            "update allowedAddresses, labels, nicSecurity, securityGroups"),
        ("securityGroups: [a]", "", unread(), "WaitingForReference"),
        ("securityGroups: [a], allowedAddresses: [10.0.0.9]", "", unread(), "update allowedAddresses, labels"),
        ("securityGroups: [a]", "nicSecurity: false", unread(), "WaitingForReference"),
    ] {
        let seen = Observed { handed_on: Vec::new(), groups: seen };
        assert_eq!(plan::<NetworkInterface>(spec, cloud, seen), expected, "{spec} on {cloud}");
    }
}

#[test]
fn the_address_and_what_others_set_stay_on_record_once_the_nic_is_gone() {
    let nic = "id: id, networkId: lan, ipv4: 10.0.0.5, mac: m, device: s, \
               securityGroups: [ours, lb], allowedAddresses: [10.0.0.9]";
    let nic = Nic {
        labels: managed::labels([Item::SecurityGroup("ours"), Item::Field(ALLOWED)]),
        ..merged(&[nic])
    };
    let mut status = NetworkInterfaceStatus::default();
    NetworkInterface::mirror(&nic, &mut status);
    NetworkInterface::mirror(&Nic::default(), &mut status);
    let expected = "networkId: lan, ipv4: 10.0.0.5, attachedSecurityGroups: [ours], \
                    inherited: {securityGroups: [lb]}";
    assert_eq!(status, merged(&[expected]));
}

#[test]
fn an_address_must_be_one_that_a_host_in_the_network_can_have() {
    let network = merged(&["id: lan, ipv4: {prefixes: [10.0.0.0/24], gateway: 10.0.0.1}"]);
    for (address, expected) in [
        ("10.0.0.2", "fits"),
        ("10.0.1.2", "outside 10.0.0.0/24"),
        ("10.0.0.0", "an end of the prefix"),
        ("10.0.0.255", "an end of the prefix"),
        ("10.0.0.1", "the gateway"),
    ] {
        let found = misfit(address, &network).unwrap_or("fits".into());
        assert!(found.contains(expected), "{address}: {found}");
    }
    let unrouted = wire::Network {
        routed: Some(false),
        ..network
    };
    assert_eq!(misfit("10.0.0.1", &unrouted), None);
}
