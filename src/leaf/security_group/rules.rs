//! Converging a group's rules.
//!
//! STACKIT rewrites a rule as it stores it, and a rule can't be edited. So both sides are reduced
//! to the traffic that they allow, and compared as that.

use std::{collections::HashSet, fmt};

use ipnet::IpNet;

use crate::{
    api::{Direction, Reason, SecurityGroupRule},
    leaf::change::Change,
    reconcile::{Blocked, Step},
    stackit::{Request, wire},
};

const ICMP: i64 = 1;
const IPV6_ICMP: i64 = 58;

/// The names that STACKIT knows, with IANA's numbers.
#[rustfmt::skip]
const PROTOCOLS: [(&str, i64); 22] = [
    ("icmp", ICMP), ("igmp", 2), ("ipip", 4), ("tcp", 6), ("egp", 8), ("udp", 17), ("dccp", 33),
    ("ipv6-encap", 41), ("ipv6-route", 43), ("ipv6-frag", 44), ("rsvp", 46), ("gre", 47),
    ("esp", 50), ("ah", 51), ("ipv6-icmp", IPV6_ICMP), ("ipv6-nonxt", 59), ("ipv6-opts", 60),
    ("ospf", 89), ("vrrp", 112), ("pgm", 113), ("sctp", 132), ("udplite", 136),
];

/// What a rule allows. `None` stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Traffic {
    egress: bool,
    ipv6: bool,
    protocol: Option<i64>,
    ports: Option<(i64, i64)>,
    icmp: Option<(i64, i64)>,
    range: Option<IpNet>,
    group: Option<String>,
}

/// The next rule to add or remove. Additions come first, so that an edit drops no connection.
///
/// A spec without egress rules allows all egress, as a new group does. An imported group then keeps
/// the egress rules that it has.
///
/// A rule that can't be sent or read stalls the group, but only once all others are in order.
pub(super) fn next(
    spec: &[SecurityGroupRule],
    cloud: &wire::SecurityGroup,
    is_import: bool,
) -> Step<Option<Change>> {
    let (mut wanted, mut actual, mut problem) = (Vec::new(), Vec::new(), None);
    for rule in spec {
        match from_spec(rule) {
            Ok(traffic) => wanted.push((traffic, rule.description.clone())),
            Err(blocked) => problem = Some(blocked),
        }
    }
    let sets_egress = sets_egress(spec);
    if !sets_egress && !is_import {
        wanted.extend([false, true].map(|ipv6| (Traffic::all_egress(ipv6), None)));
    }
    let is_managed = |rule: &&wire::Rule| rule.direction != "egress" || sets_egress || !is_import;
    for rule in cloud.rules.iter().filter(is_managed) {
        match from_cloud(rule) {
            Some(traffic) => actual.push((traffic, rule)),
            None => problem = Some(unreadable(rule)),
        }
    }

    let present: HashSet<_> = actual.iter().map(|(traffic, _)| traffic).collect();
    if let Some((missing, description)) = wanted.iter().find(|(t, _)| !present.contains(t)) {
        let request = Request::create_rule(&cloud.id, &missing.to_wire(description));
        return Ok(Some(Change::new(request, format!("allow {missing}"))));
    }
    let wanted: HashSet<_> = wanted.iter().map(|(traffic, _)| traffic).collect();
    if let Some((surplus, rule)) = actual.iter().find(|(t, _)| !wanted.contains(t)) {
        let request = Request::delete_rule(&cloud.id, &rule.id);
        return Ok(Some(Change::new(
            request,
            format!("stop allowing {surplus}"),
        )));
    }
    problem.map_or(Ok(None), Err)
}

pub(super) fn sets_egress(spec: &[SecurityGroupRule]) -> bool {
    spec.iter().any(|rule| rule.direction == Direction::Egress)
}

fn unreadable(rule: &wire::Rule) -> Blocked {
    let message = format!(
        "cannot read what rule {} allows; delete it in STACKIT, or upgrade the operator",
        rule.id
    );
    Blocked::stalled(Reason::Error, message)
}

fn from_spec(rule: &SecurityGroupRule) -> Step<Traffic> {
    let invalid = |field: &str, value: &str, remedy: &str| {
        let message = format!("spec.rules: {field} {value:?} is not valid; {remedy}");
        Blocked::stalled(Reason::UpdateFailed, message)
    };
    let range = rule.cidr.as_ref().map(|cidr| {
        let parsed = cidr.parse::<IpNet>();
        parsed.map_err(|_| invalid("cidr", cidr, "write it like 203.0.113.0/24"))
    });
    let range = range.transpose()?;
    let protocol = match rule.protocol.as_deref().unwrap_or("tcp") {
        "any" => None,
        name => {
            Some(protocol_number(name).ok_or_else(|| invalid("protocol", name, "use its number"))?)
        }
    };
    // Admission refuses both, but an object may be older than that.
    if protocol == Some(0) {
        return Err(invalid(
            "protocol",
            "0",
            "it would allow every protocol, so remove the rule",
        ));
    }
    if rule.icmp_type == Some(0) {
        return Err(invalid(
            "icmpType",
            "0",
            "it would allow all of ICMP, so remove the rule",
        ));
    }
    let icmp_code = rule.icmp_code.unwrap_or(0);
    let traffic = Traffic {
        egress: rule.direction == Direction::Egress,
        ipv6: matches!(range, Some(IpNet::V6(_))),
        protocol,
        ports: rule.port.map(|port| (port, rule.end_port.unwrap_or(port))),
        icmp: rule.icmp_type.map(|kind| (kind, icmp_code)),
        range,
        group: rule.remote_security_group_id.clone(),
    };
    Ok(traffic.normalised())
}

/// `None` if a part can't be read. Leaving that out would make it stand for any.
fn from_cloud(rule: &wire::Rule) -> Option<Traffic> {
    let protocol = rule.protocol.clone().unwrap_or_default();
    let traffic = Traffic {
        egress: match rule.direction.as_str() {
            "ingress" => false,
            "egress" => true,
            _ => return None,
        },
        ipv6: match rule.ethertype.as_deref() {
            None | Some("IPv4") => false,
            Some("IPv6") => true,
            Some(_) => return None,
        },
        protocol: match (protocol.number, protocol.name.as_deref()) {
            (Some(number), _) => Some(number),
            (None, None | Some("" | "any")) => None,
            (None, Some(name)) => Some(protocol_number(name)?),
        },
        ports: rule.port_range.as_ref().map(|ports| (ports.min, ports.max)),
        icmp: rule.icmp_parameters.as_ref().map(|it| (it.kind, it.code)),
        range: match rule.ip_range.as_deref() {
            None | Some("") => None,
            Some(range) => Some(range.parse().ok()?),
        },
        group: rule.remote_security_group_id.clone(),
    };
    Some(traffic.normalised())
}

fn protocol_number(text: &str) -> Option<i64> {
    let mut protocols = PROTOCOLS.iter();
    let known = protocols.find(|(name, _)| name.eq_ignore_ascii_case(text));
    known.map(|(_, number)| *number).or(text.parse().ok())
}

impl Traffic {
    fn all_egress(ipv6: bool) -> Self {
        Self {
            egress: true,
            ipv6,
            ..Self::default()
        }
    }

    fn normalised(mut self) -> Self {
        if self.ipv6 && self.protocol == Some(ICMP) {
            self.protocol = Some(IPV6_ICMP);
        }
        self.ports
            .take_if(|ports| matches!(ports, (0 | 1, 65535) | (0, 0)));
        self.icmp.take_if(|icmp| *icmp == (0, 0));
        let range = self.range.map(|net| net.trunc());
        self.range = range.filter(|net| net.prefix_len() > 0);
        self
    }

    fn protocol_name(&self) -> Option<&'static str> {
        let known = PROTOCOLS.iter().find(|(_, n)| Some(*n) == self.protocol);
        known.map(|(name, _)| *name)
    }

    fn to_wire(&self, description: &Option<String>) -> wire::NewRule {
        let name = self.protocol_name();
        let by_name = name.map(|name| wire::NewProtocol::Name(name.into()));
        let to_icmp = |(kind, code)| wire::IcmpParameters { kind, code };
        wire::NewRule {
            direction: if self.egress { "egress" } else { "ingress" }.into(),
            ethertype: Some(if self.ipv6 { "IPv6" } else { "IPv4" }.into()),
            protocol: by_name.or(self.protocol.map(wire::NewProtocol::Number)),
            port_range: self.ports.map(|(min, max)| wire::PortRange { min, max }),
            icmp_parameters: self.icmp.map(to_icmp),
            ip_range: self.cidr(),
            remote_security_group_id: self.group.clone(),
            description: description.clone(),
        }
    }

    fn cidr(&self) -> Option<String> {
        let anywhere = if self.ipv6 { "::/0" } else { "0.0.0.0/0" };
        let range = self.range.map_or(anywhere.into(), |net| net.to_string());
        self.group.is_none().then_some(range)
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.protocol_name(), self.protocol) {
            (Some(name), _) => f.write_str(name)?,
            (None, Some(number)) => write!(f, "protocol {number}")?,
            (None, None) => f.write_str("everything")?,
        }
        match self.ports {
            Some((first, last)) if first == last => write!(f, " port {first}")?,
            Some((first, last)) => write!(f, " ports {first}-{last}")?,
            None => {}
        }
        let peer = self.cidr().or(self.group.clone()).unwrap_or_default();
        write!(f, " {} {peer}", if self.egress { "to" } else { "from" })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn plan(spec: Value, cloud: Value, is_import: bool) -> Option<String> {
        let mut rules = vec![
            json!({"id": "e4", "direction": "egress", "ethertype": "IPv4"}),
            json!({"id": "e6", "direction": "egress", "ethertype": "IPv6"}),
        ];
        rules.extend(cloud.as_array().unwrap().clone());
        let cloud = serde_json::from_value(json!({"id": "g", "rules": rules})).unwrap();
        let spec: Vec<SecurityGroupRule> = serde_json::from_value(spec).unwrap();
        match next(&spec, &cloud, is_import) {
            Ok(change) => change.map(|change| change.summary),
            Err(blocked) => Some(blocked.reason.to_string()),
        }
    }

    fn tcp(port: i64) -> Value {
        json!({
            "direction": "ingress", "protocol": {"name": "tcp", "number": 6},
            "portRange": {"min": port, "max": port}, "ipRange": "10.0.0.0/8",
        })
    }

    #[test]
    fn what_stackit_normalises_is_no_change() {
        let spec = json!([
            {"protocol": "6", "port": 1, "endPort": 65535, "cidr": "10.1.2.3/8"},
            {"protocol": "icmp", "cidr": "0.0.0.0/0"},
        ]);
        let cloud = json!([
            {"direction": "ingress", "protocol": {"name": "tcp"}, "ipRange": "10.0.0.0/8"},
            {"direction": "ingress", "protocol": {"number": 1}},
        ]);
        assert_eq!(plan(spec, cloud, false), None);
    }

    #[test]
    fn a_new_rule_is_added_before_the_old_one_is_removed() {
        let spec = || json!([{"port": 443, "cidr": "10.0.0.0/8"}]);
        let added = plan(spec(), json!([tcp(80)]), false);
        assert_eq!(added.unwrap(), "allow tcp port 443 from 10.0.0.0/8");
        let removed = plan(spec(), json!([tcp(80), tcp(443)]), false).unwrap();
        assert_eq!(removed, "stop allowing tcp port 80 from 10.0.0.0/8");
    }

    #[test]
    fn egress_rules_replace_the_default_but_an_import_keeps_its_own() {
        let dns =
            json!({"direction": "egress", "protocol": {"number": 17}, "ipRange": "10.0.0.0/8"});
        let spec = json!([{"direction": "Egress", "protocol": "udp", "cidr": "10.0.0.0/8"}]);
        let removed = plan(spec, json!([dns]), false);
        assert_eq!(removed.unwrap(), "stop allowing everything to 0.0.0.0/0");
        assert_eq!(plan(json!([]), json!([dns]), true), None);
    }

    #[test]
    fn a_stored_rule_that_stackit_would_widen_is_closed_and_then_reported() {
        for (rule, widened) in [
            (json!({"protocol": "icmp", "icmpType": 0}), 1),
            (json!({"protocol": "0"}), 0),
        ] {
            let mut spec = json!([rule]);
            spec[0]["cidr"] = "0.0.0.0/0".into();
            let open = json!([{"direction": "ingress", "protocol": {"number": widened}}]);
            let closed = plan(spec.clone(), open, false).unwrap();
            assert!(closed.starts_with("stop allowing"), "{closed}");
            assert_eq!(plan(spec, json!([]), false).unwrap(), "UpdateFailed");
        }
    }

    #[test]
    fn a_rule_that_cannot_be_read_is_not_taken_for_one_that_allows_everything() {
        for odd in [
            json!({"direction": "sideways"}),
            json!({"direction": "ingress", "ethertype": "IPX"}),
            json!({"direction": "ingress", "protocol": {"name": "new"}}),
            json!({"direction": "ingress", "ipRange": "office"}),
        ] {
            let everything = json!([{"protocol": "any", "cidr": "0.0.0.0/0"}]);
            let added = plan(everything, json!([odd]), false);
            assert_eq!(added.unwrap(), "allow everything from 0.0.0.0/0");
            assert_eq!(plan(json!([]), json!([odd]), false).unwrap(), "Error");
        }
    }
}
