//! What a rule allows.
//!
//! STACKIT rewrites a rule as it stores it. So the spec's rules and the cloud's are both reduced to
//! the traffic that they allow, and compared as that.

use std::fmt;

use ipnet::IpNet;

use crate::{
    api::{Direction, Reason, SecurityGroupRule},
    reconcile::{Blocked, Step},
    stackit::wire,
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
pub(super) struct Traffic {
    egress: bool,
    ipv6: bool,
    protocol: Option<i64>,
    ports: Option<(i64, i64)>,
    icmp: Option<(i64, i64)>,
    range: Option<IpNet>,
    group: Option<String>,
}

/// `group` is the ID of the group at the other end, if the rule has one.
pub(super) fn from_spec(rule: &SecurityGroupRule, group: Option<&str>) -> Step<Traffic> {
    let terms = &rule.terms;
    let invalid = |field: &str, value: &str, remedy: &str| {
        let message = format!("spec.rules: {field} {value:?} is not valid; {remedy}");
        Blocked::stalled(Reason::UpdateFailed, message)
    };
    let range = rule.cidr.as_ref().map(|cidr| {
        let parsed = cidr.parse::<IpNet>();
        parsed.map_err(|_| invalid("cidr", cidr, "write it like 203.0.113.0/24"))
    });
    let range = range.transpose()?;
    let protocol = match terms.protocol.as_deref().unwrap_or("tcp") {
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
    if terms.icmp_type == Some(0) {
        return Err(invalid(
            "icmpType",
            "0",
            "it would allow all of ICMP, so remove the rule",
        ));
    }
    let icmp_code = terms.icmp_code.unwrap_or(0);
    let traffic = Traffic {
        egress: rule.direction == Direction::Egress,
        ipv6: matches!(range, Some(IpNet::V6(_))),
        protocol,
        ports: terms
            .port
            .map(|port| (port, terms.end_port.unwrap_or(port))),
        icmp: terms.icmp_type.map(|kind| (kind, icmp_code)),
        range,
        group: group.map(Into::into),
    };
    Ok(traffic.normalised())
}

/// `None` if a part can't be read. Leaving that out would make it stand for any.
pub(super) fn from_cloud(rule: &wire::Rule) -> Option<Traffic> {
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
    pub(super) fn all_egress(ipv6: bool) -> Self {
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

    pub(super) fn to_wire(&self, description: &Option<String>) -> wire::NewRule {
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
