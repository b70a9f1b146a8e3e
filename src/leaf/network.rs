//! Network.

use std::net::IpAddr;

use ipnet::IpNet;

use super::{
    blocked::{describe, in_error, in_transition},
    change::Action,
    kind::{LONGEST_NAME, Leaf},
    reader::Reader,
    retained_nics,
    settings::{self, Setting},
    subject::Subject,
};
use crate::{
    api::{Network, NetworkSpec, Reason, Reported, Subnet},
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
        let mut spec = reader.object.spec.clone();
        // STACKIT refuses a family without a prefix or a length. Its nameservers follow as an update.
        for family in [&mut spec.ipv4, &mut spec.ipv6] {
            family.take_if(|it| it.prefix.is_none() && it.prefix_length.is_none());
        }
        let sent = settings_of(&spec, &wire::Network::default());
        Ok(Request::create::<wire::Network>(&wire::NewNetwork {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&settings::items(&sent)),
            dhcp: spec.dhcp,
            routed: spec.routed,
            routing_table_id: spec.routing_table_id,
            vpc_id: spec.vpc_id,
            ipv4: spec.ipv4.map(new_family),
            ipv6: spec.ipv6.map(new_family),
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
        let spec = &subject.object.spec;
        let name = subject.new_name(&spec.name, LONGEST_NAME, &cloud.name);
        let settings = settings_of(spec, cloud);
        let update = settings::update(subject, cloud, name, &settings, &[], &mut status.record)?;
        Ok(update.map(Action::Change))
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

    async fn reason_to_stay(reader: &Reader<'_, Self>, cloud: &wire::Network) -> Option<String> {
        retained_nics::sole_users(reader, |nic| nic.network_id == cloud.id).await
    }
}

fn new_family(subnet: Subnet) -> wire::NewNetworkFamily {
    wire::NewNetworkFamily {
        prefix_length: subnet.prefix_length,
        prefix: subnet.prefix,
        gateway: subnet.gateway.map(Some),
        nameservers: subnet.nameservers,
        vpc_network_range_id: subnet.vpc_network_range_id,
    }
}

fn settings_of(spec: &NetworkSpec, cloud: &wire::Network) -> Vec<Setting> {
    let mut settings = vec![
        Setting::new("dhcp", spec.dhcp, cloud.dhcp).or(true),
        Setting::new(
            "routingTableId",
            &spec.routing_table_id,
            &cloud.routing_table_id,
        ),
    ];
    for (gateway, nameservers, subnet, actual) in [
        ("ipv4.gateway", "ipv4.nameservers", &spec.ipv4, &cloud.ipv4),
        ("ipv6.gateway", "ipv6.nameservers", &spec.ipv6, &cloud.ipv6),
    ] {
        let subnet = subnet.clone().unwrap_or_default();
        let actual = actual.clone().unwrap_or_default();
        let prefix = actual.prefixes.first().or(subnet.prefix.as_ref());
        let [wanted, now] = [&subnet.gateway, &actual.gateway].map(|it| it.as_ref().map(address));
        settings
            .push(Setting::new(gateway, wanted, now).reverts_to(prefix.and_then(first_address)));
        let addresses = |list: Vec<String>| Vec::from_iter(list.iter().map(address));
        let (wanted, now) = (
            subnet.nameservers.map(addresses),
            addresses(actual.nameservers),
        );
        settings.push(Setting::new(nameservers, wanted, now));
    }
    settings
}

/// The spelling of an address doesn't survive a trip through STACKIT.
fn address(text: impl AsRef<str>) -> String {
    let text = text.as_ref();
    text.parse()
        .map_or(text.into(), |it: IpAddr| it.to_string())
}

fn first_address(prefix: impl AsRef<str>) -> Option<IpAddr> {
    let prefix: IpNet = prefix.as_ref().parse().ok()?;
    prefix.hosts().find(|host| *host != prefix.network())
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
    fn nameservers_that_are_reported_in_another_order_or_spelling_are_only_recorded() {
        let spec = "ipv6: {nameservers: ['2001:db8:0::1', '2001:db8::2']}";
        for (other, expected) in [
            ("2001:db8::1", "update labels"),
            ("2001:db8::3", "update ipv6, labels"),
        ] {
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
            ("dhcp: false, name: lan", "status: UPDATED", "update dhcp, labels, name"),
            ("dhcp: false", "status: UPDATING", "Transitioning"),
            ("dhcp: false", "status: FAILED", "AFew if watched"),
        ] {
            assert_eq!(plan::<Network>(spec, cloud, ()), expected, "{spec} on {cloud}");
        }
    }
}
