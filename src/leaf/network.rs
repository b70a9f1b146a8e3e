//! Network.

use std::{collections::BTreeSet, net::IpAddr};

use ipnet::IpNet;

use super::{
    blocked::{describe, in_error, in_transition},
    change::{Action, Change, changed},
    kind::{LONGEST_NAME, Leaf},
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{Network, Reason, Reported, Subnet},
    reconcile::{Ready, Step},
    stackit::{Request, Resource, wire},
};

impl Leaf for Network {
    type Memory = ();
    type Observed = ();
    const RECREATES: bool = true;

    fn is_disposable(_: &wire::Network) -> bool {
        true
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        let spec = &reader.object.spec;
        Ok(Request::create::<wire::Network>(&wire::NewNetwork {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&[]),
            dhcp: spec.dhcp,
            routed: spec.routed,
            routing_table_id: spec.routing_table_id.clone(),
            vpc_id: spec.vpc_id.clone(),
            ipv4: new_family(&spec.ipv4),
            ipv6: new_family(&spec.ipv6),
        }))
    }

    fn mirror(cloud: &wire::Network, status: &mut Self::Status) {
        let ipv4 = cloud.ipv4.clone().unwrap_or_default();
        status.ipv4_prefixes = ipv4.prefixes;
        status.ipv4_gateway = ipv4.gateway;
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::Network,
        _: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        if cloud.state() == Some("FAILED") {
            return Ok(Some(Action::recover(cloud)));
        }
        Self::health(cloud)?;
        let labels = subject.label_patch(cloud, &[], &mut status.record);
        let spec = &subject.object.spec;
        let patch = wire::NetworkPatch {
            name: subject.new_name(&spec.name, LONGEST_NAME, &cloud.name),
            labels,
            dhcp: changed(&spec.dhcp, Some(&cloud.dhcp.unwrap_or(true))),
            routed: None,
            routing_table_id: changed(&spec.routing_table_id, cloud.routing_table_id.as_ref()),
            ipv4: family_patch(&spec.ipv4, &cloud.ipv4),
            ipv6: family_patch(&spec.ipv6, &cloud.ipv6),
        };
        Ok(Change::patch(cloud, &patch).map(Action::Change))
    }

    fn health(cloud: &wire::Network) -> Step<Ready> {
        match cloud.state() {
            Some("CREATED") => Ok(Ready::new(Reason::Created, describe(cloud))),
            Some("UPDATED") => Ok(Ready::new(Reason::Updated, describe(cloud))),
            Some("FAILED") => Err(in_error(cloud)),
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(reader: &Reader<'_, Self>, cloud: &wire::Network) -> Step<Reported> {
        let spec = &reader.object.spec;
        let [prefix4, length4] = prefix(&spec.ipv4, &cloud.ipv4);
        let [prefix6, length6] = prefix(&spec.ipv6, &cloud.ipv6);
        let range = |it: &Option<wire::NetworkFamily>| it.as_ref()?.vpc_network_range_id.clone();
        Ok(vec![
            ("routed", cloud.routed.map(|routed| routed.to_string())),
            ("vpcId", cloud.vpc_id.clone()),
            ("ipv4.prefix", prefix4),
            ("ipv4.prefixLength", length4),
            ("ipv4.vpcNetworkRangeId", range(&cloud.ipv4)),
            ("ipv6.prefix", prefix6),
            ("ipv6.prefixLength", length6),
            ("ipv6.vpcNetworkRangeId", range(&cloud.ipv6)),
        ])
    }
}

/// STACKIT refuses a family without a prefix or a length. Its nameservers then follow as an update.
fn new_family(subnet: &Option<Subnet>) -> Option<wire::NewNetworkFamily> {
    let has_prefix = |it: &Subnet| it.prefix.is_some() || it.prefix_length.is_some();
    let subnet = subnet.clone().filter(has_prefix)?;
    Some(wire::NewNetworkFamily {
        prefix_length: subnet.prefix_length,
        prefix: subnet.prefix,
        gateway: subnet.gateway.map(Some),
        nameservers: subnet.nameservers,
        vpc_network_range_id: subnet.vpc_network_range_id,
    })
}

fn family_patch(
    subnet: &Option<Subnet>,
    actual: &Option<wire::NetworkFamily>,
) -> Option<wire::NetworkFamilyPatch> {
    let (subnet, actual) = (subnet.clone()?, actual.as_ref()?);
    let new_gateway = |gateway: &String| addresses([gateway]) != addresses(&actual.gateway);
    let new_nameservers = |list: &Vec<String>| addresses(list) != addresses(&actual.nameservers);
    let patch = wire::NetworkFamilyPatch {
        gateway: subnet.gateway.filter(new_gateway).map(Some),
        nameservers: subnet.nameservers.filter(new_nameservers),
    };
    Some(patch).filter(|patch| *patch != Default::default())
}

/// Neither the order nor the spelling of addresses survives a trip through STACKIT.
fn addresses<'a>(texts: impl IntoIterator<Item = &'a String>) -> BTreeSet<Option<IpAddr>> {
    texts.into_iter().map(|text| text.parse().ok()).collect()
}

/// The prefix and its length. STACKIT masks the host bits, so if the spec means the same
/// prefix, its text is used.
fn prefix(subnet: &Option<Subnet>, actual: &Option<wire::NetworkFamily>) -> [Option<String>; 2] {
    let parse = |text: &String| text.parse::<IpNet>().ok().map(|net| net.trunc());
    let actual = actual.as_ref().and_then(|f| parse(f.prefixes.first()?));
    let written = subnet.as_ref().and_then(|subnet| subnet.prefix.clone());
    let written = written.filter(|text| actual.is_some() && parse(text) == actual);
    [
        written.or(actual.map(|net| net.to_string())),
        actual.map(|net| net.prefix_len().to_string()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    fn nameservers_in_another_order_or_spelling_are_no_change() {
        let spec = "ipv6: {nameservers: ['2001:db8:0::1', '2001:db8::2']}";
        for (other, expected) in [("2001:db8::1", "nothing"), ("2001:db8::3", "update ipv6")] {
            let cloud =
                format!("status: CREATED, ipv6: {{nameservers: ['2001:db8::2', '{other}']}}");
            assert_eq!(plan::<Network>(spec, &cloud, ()), expected);
        }
    }

    #[test]
    #[rustfmt::skip]
    fn only_what_the_spec_sets_is_patched_and_only_when_steady() {
        for (spec, cloud, expected) in [
            ("", "status: CREATED, dhcp: false", "nothing"),
            ("dhcp: true", "status: CREATED", "nothing"),
            ("dhcp: false, name: lan", "status: UPDATED", "update dhcp, name"),
            ("dhcp: false", "status: UPDATING", "Transitioning"),
            ("dhcp: false", "status: FAILED", "AFew if watched"),
        ] {
            assert_eq!(plan::<Network>(spec, cloud, ()), expected, "{spec} on {cloud}");
        }
    }
}
