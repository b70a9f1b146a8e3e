//! How each field of a machine can change.

use super::fields::{Field, Form, field};
use super::{DEFAULT_ARCHITECTURE, Encryption, LeafKind, Server};

/// Can be changed without a new server. A test checks these tables against the machine's schema.
#[rustfmt::skip]
pub const IN_PLACE: &[&str] = &[
    "machineType", "bootVolume.deletionPolicy", "volumes.name", "volumes.deletionPolicy", "volumes.ref",
    "network.dhcp", "network.routingTableId", "network.ipv4.gateway", "network.ipv4.nameservers",
    "network.ipv6.gateway", "network.ipv6.nameservers", "publicIp", "firewall", "serviceAccountMails",
    "metadata", "powerState", "labels", "credentialsRef", "deletionPolicy", "updatePolicy",
    "deletionProtection", "paused", "template", "overrides", "egress", "securityGroupRefs",
    "network.allowedAddresses", "network.nicSecurity", "interfaces",
];

/// Fixed as soon as something is made there.
pub const PLACE: [&str; 3] = ["projectId", "region", "availabilityZone"];

/// Fixed for the life of a disk, beside its `importId` and a `size` that only grows. They have the
/// same paths in its Volume.
pub const DISK: &[Field] = &[
    field("performanceClass").open(),
    field("source.id").open(),
    field("source.type").open(),
    Encryption::FIELDS[0],
    Encryption::FIELDS[1],
    Encryption::FIELDS[2],
    Encryption::FIELDS[3],
];

/// Those that a child has under another path: the field, the child's kind, and the path there.
#[rustfmt::skip]
const RENAMED: &[(Field, &str, &str)] = &[
    (field("image.name").open(), "Image", "lookup.name"),
    (field("image.architecture").or(DEFAULT_ARCHITECTURE).ignored_with("image.id").open_with("image.ref"), "Image", "lookup.architecture"),
    (field("image.id").open(), "Volume", "source.id"),
    (field("image.ref").refers("Image", "image.id").open(), "Volume", "imageRef"),
    (field("image.url").form(Form::Secret).open().ignored_with("image.sha256"), "Image", "source.url"),
    (field("image.sha256").form(Form::Hex).open(), "Image", "source.sha256"),
    (field("image.diskFormat").open(), "Image", "diskFormat"),
    (field("ssh.publicKey").form(Form::PublicKey).open_with("ssh.generate"), "KeyPair", "publicKey"),
    (field("ssh.generate").flag(false).open_with("ssh.publicKey"), "KeyPair", "generate"),
    (field("ssh.keypairName"), "Server", "keypairName"),
    (field("network.id").open_with("network.ref"), "Server", "networkId"),
    (field("network.ref").refers("Network", "network.id").open_with("network.id"), "Server", "networkRef"),
    (field("network.ipv4Address").open(), "NetworkInterface", "ipv4Address"),
    (field("network.routed").flag(true), "Network", "routed"),
    (field("network.vpcId"), "Network", "vpcId"),
    (field("network.ipv4.prefix").open(), "Network", "ipv4.prefix"),
    (field("network.ipv4.prefixLength").open(), "Network", "ipv4.prefixLength"),
    (field("network.ipv4.vpcNetworkRangeId"), "Network", "ipv4.vpcNetworkRangeId"),
    (field("network.ipv6.prefix").open_with("network.ipv6.prefixLength"), "Network", "ipv6.prefix"),
    (field("network.ipv6.prefixLength").open_with("network.ipv6.prefix"), "Network", "ipv6.prefixLength"),
    (field("network.ipv6.vpcNetworkRangeId"), "Network", "ipv6.vpcNetworkRangeId"),
];

/// The fields that the machine passes on to its Server as they are.
pub fn passed_on() -> impl Iterator<Item = Field> {
    let of_server = Server::INFO.fields.create_only.iter();
    of_server.copied().filter(|field| field.on_machine)
}

/// The fields that only a new server can change, each with the kind of child that it becomes and
/// its path there.
pub fn of_build() -> impl Iterator<Item = (Field, &'static str, &'static str)> {
    let passed_on = passed_on().map(|field| (field, "Server", field.path));
    RENAMED.iter().copied().chain(passed_on)
}
