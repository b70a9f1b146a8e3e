//! Prevents SSRF: whoever can write an Image must not reach the operator's own network through it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};
use reqwest::Url;

use super::TransferError;

/// The ranges that IANA sets aside and that aren't globally reachable, and multicast.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Within the global range: protocol assignments such as Teredo, 6to4, and documentation.
const SPECIAL_V6: [Ipv6Net; 4] = [
    v6(0x2001, 0, 23),
    v6(0x2001, 0xdb8, 32),
    v6(0x2002, 0, 16),
    v6(0x3fff, 0, 20),
];
/// How an IPv6-only cluster reaches IPv4 hosts.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

pub(super) struct Guard {
    pub allowed_hosts: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Access {
    Allowed,
    /// Its host is a name, whose addresses have yet to pass [`check_addresses`].
    IfPublic,
}

impl Guard {
    pub fn check(&self, url: &Url) -> Result<Access, TransferError> {
        let ("http" | "https", Some(host), Some(port)) =
            (url.scheme(), url.host_str(), url.port_or_known_default())
        else {
            return Err(TransferError::InvalidUrl);
        };
        // The parser has already turned every spelling of an address into the usual one.
        let bare = host.trim_matches(['[', ']']);
        let names = [host, bare, &format!("{host}:{port}")];
        let is_named =
            |allowed: &String| names.iter().any(|name| name.eq_ignore_ascii_case(allowed));
        if self.allowed_hosts.iter().any(is_named) {
            return Ok(Access::Allowed);
        }
        if url.scheme() != "https" {
            return Err(TransferError::NotHttps { host: host.into() });
        }
        match bare.parse() {
            Ok(address) => check_addresses(host, [address]).map(|()| Access::Allowed),
            Err(_) => Ok(Access::IfPublic),
        }
    }
}

/// Every address must be public, since a connection may fall back to any of them.
pub(super) fn check_addresses(
    host: &str,
    addresses: impl IntoIterator<Item = IpAddr>,
) -> Result<(), TransferError> {
    if addresses.into_iter().all(is_public) {
        return Ok(());
    }
    Err(TransferError::NotPublic { host: host.into() })
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => !SPECIAL_V4.iter().any(|range| range.contains(&v4)),
        IpAddr::V6(v6) if NAT64.contains(&v6) => {
            let [.., a, b, c, d] = v6.octets();
            is_public([a, b, c, d].into())
        }
        IpAddr::V6(v6) => {
            GLOBAL_V6.contains(&v6) && !SPECIAL_V6.iter().any(|range| range.contains(&v6))
        }
    }
}

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(allowed: &[&str], url: &str) -> Result<Access, TransferError> {
        let allowed_hosts = allowed.iter().map(|host| host.to_string()).collect();
        Guard { allowed_hosts }.check(&url.parse().unwrap())
    }

    #[test]
    fn a_private_address_is_refused_however_it_is_spelled() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 127.0.0.1. 0.0.0.0 10.1.2.3 \
            100.64.0.1 169.254.1.1 172.31.255.255 192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 \
            [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [2002:a00:1::] [2001::1] \
            [fd00::1] [fe80::1] [ff02::1] example.org@10.0.0.1";
        for host in hosts.split(' ') {
            let access = check(&[], &format!("https://{host}/disk"));
            let is_refused = matches!(access, Err(TransferError::NotPublic { .. }));
            assert!(is_refused, "{host}: {access:?}");
        }
    }

    #[test]
    fn a_public_address_passes_and_a_name_awaits_its_addresses() {
        let hosts = "11.0.0.1 172.32.0.1 223.255.255.1 [2a00::1] [64:ff9b::11.0.0.1]";
        for host in hosts.split(' ') {
            let access = check(&[], &format!("https://{host}/"));
            assert_eq!(access, Ok(Access::Allowed), "{host}");
        }
        assert_eq!(check(&[], "https://images.example/"), Ok(Access::IfPublic));
    }

    #[test]
    fn one_private_address_among_public_ones_refuses_the_name() {
        let addresses = [[11, 0, 0, 1], [10, 0, 0, 1]].map(IpAddr::from);
        assert!(check_addresses("images.example", addresses).is_err());
    }

    #[test]
    fn only_the_very_host_that_is_allowed_may_be_http_or_private() {
        let allowed = ["Mirror.example", "10.0.0.1:8080", "fd00::1"];
        for url in [
            "http://mirror.example:81/",
            "http://10.0.0.1:8080/",
            "http://[fd00::1]/",
        ] {
            assert_eq!(check(&allowed, url), Ok(Access::Allowed), "{url}");
        }
        for url in [
            "http://a.mirror.example/",
            "http://mirror.example@other.example/",
            "https://10.0.0.1/",
            "ftp://mirror.example/",
            "file:///disk.raw",
        ] {
            assert!(check(&allowed, url).is_err(), "{url}");
        }
    }
}
