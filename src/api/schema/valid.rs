//! Rules that refuse a spec that can never work, whatever came before it.
//!
//! They sit as deep in the schema as they can. The API server skips a rule whose value an update
//! leaves alone, so an object stored under laxer rules can still get a status or lose a finalizer.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{JSON, JSONSchemaProps};

use super::is;
use super::node::{Node, any_set};
use crate::api::limits::{MAX_RULES, MAX_USER_DATA_BYTES};
use crate::api::{CLOUD_LABEL_PREFIX, DEFAULT_REGION};

/// CEL on a leaf's spec: the resource is there already, so nothing has to describe it.
pub const EXISTS: &str = "has(self.existingId) && self.existingId != '' || has(self.importId)";

pub fn machine(root: &mut Node) {
    machine_name(root);
    let mut spec = root.at("spec");
    spec.require(
        any_set(&["machineType", "template"]),
        "machineType is required without a template",
    )
    .require(
        format!(
            "{} || has(self.bootVolume) && has(self.bootVolume.importId)",
            any_set(&["image", "template", "importId"])
        ),
        "image is required without a template, unless the boot disk is imported",
    );
    spec.require(
        format!(
            "!has(self.availabilityZone) || (has(self.region) ? self.availabilityZone.startsWith(self.region + '-') \
             : has(self.template) || self.availabilityZone.startsWith('{DEFAULT_REGION}-'))"
        ),
        format!("availabilityZone must be in the region, which is {DEFAULT_REGION} unless region is set"),
    );
    labels(&mut spec);
    user_data_and_metadata(&mut spec);
    spec.at("image")
        .exactly_one(&["name", "id", "ref", "url"])
        .needs("url", "diskFormat")
        .needs("diskFormat", "url")
        .needs("sha256", "url")
        .excludes("architecture", &["id", "ref"]);
    spec.at("ssh").at_most_one(&["publicKey", "keypairName"]).require(
        "!(has(self.generate) && self.generate) || !(has(self.publicKey) || has(self.keypairName))",
        "generate excludes publicKey and keypairName; remove one side",
    );

    let settings = ["dhcp", "routed", "routingTableId", "vpcId", "ipv4", "ipv6"];
    let mut network = spec.at("network");
    network
        .at_most_one(&["id", "ref"])
        .excludes("id", &settings)
        .excludes("ref", &settings);
    subnets(&mut network);

    let mut volumes = spec.at("volumes");
    volumes.keyed_by_name();
    volumes.require(
        "self.all(a, !has(a.ref) || self.exists_one(b, has(b.ref) && b.ref.name == a.ref.name))",
        "two entries refer to the same Volume",
    );
    encryption(&mut volumes.at("*"));
    volumes
        .at("*")
        .excludes("ref", &["size", "performanceClass", "source", "encryption", "deletionPolicy", "importId"])
        .require(
            format!("{} || {SIZED_BY_SOURCE}", any_set(&["size", "ref", "importId"])),
            "size is required, unless the disk comes from ref, importId, or a source other than an image",
        );
    firewall(&mut spec);
    patch_operation(&mut spec.at("overrides.*.patch.*"));
}

fn firewall(spec: &mut Node) {
    traffic(&mut spec.at("firewall.*"), &["from", "fromGroup"]);
    traffic(&mut spec.at("egress.*"), &["to", "toGroup"]);
    spec.require(
        format!("!has(self.firewall) || !has(self.egress) || size(self.firewall) + size(self.egress) <= {MAX_RULES}"),
        format!("firewall and egress may have {MAX_RULES} rules together; move some to a group in securityGroupRefs"),
    );
    spec.at("securityGroupRefs").keyed_by_name();
}

/// Children are named `<machine>.<part>`, which is unique only while the machine's name has no dot.
fn machine_name(root: &mut Node) {
    let typed = |type_: &str| JSONSchemaProps {
        type_: Some(type_.into()),
        ..Default::default()
    };
    let name = JSONSchemaProps {
        max_length: Some(253),
        ..typed("string")
    };
    let metadata = JSONSchemaProps {
        properties: Some([("name".into(), name)].into()),
        ..typed("object")
    };
    root.schema()
        .properties
        .get_or_insert_default()
        .insert("metadata".into(), metadata);
    root.require(
        "self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",
        "metadata.name must be a DNS label: at most 63 lower-case letters, digits and hyphens, with no dots",
    );
}

/// CEL cannot see a `value` of any type, so the schema says which operation needs what.
fn patch_operation(operation: &mut Node) {
    let shape = |ops: &[&str], needs: &str| {
        let op = JSONSchemaProps {
            enum_: Some(ops.iter().map(|op| JSON((*op).into())).collect()),
            ..Default::default()
        };
        JSONSchemaProps {
            properties: Some([("op".into(), op)].into()),
            required: Some(vec![needs.into()]),
            ..Default::default()
        }
    };
    operation.schema().any_of = Some(vec![
        shape(&["add", "replace", "test"], "value"),
        shape(&["move", "copy"], "from"),
        shape(&["remove"], "path"),
    ]);
    operation.at("value").schema().nullable = Some(true);
}

pub fn template(root: &mut Node) {
    let mut generate = root.at("spec.generate");
    generate.keyed_by_name();
    generate.at("*.name").require(
        "!(self in ['host', 'ssh-privatekey', 'ssh-publickey'])",
        "the operator keeps host, ssh-privatekey and ssh-publickey in the same Secret; choose another name",
    );
}

pub fn encryption(disk: &mut Node) {
    disk.require(
        "!has(self.encryption) || !has(self.source) || self.source.type in ['image', 'backup']",
        "a copy of a volume or snapshot has the encryption of its source; remove encryption, or restore a backup",
    );
}

pub const SIZED_BY_SOURCE: &str = "has(self.source) && self.source.type != 'image'";

/// Adds the rules of every leaf, whose cloud IDs have the form `id`. Returns the spec.
pub fn leaf<'a>(root: &'a mut Node, id: fn(&mut schemars::Schema)) -> Node<'a> {
    let mut spec = root.at("spec");
    spec.at("importId").narrow(id);
    spec.at("existingId").narrow(|schema| {
        id(schema);
        is::or_blank(schema);
    });
    spec.at_most_one(&["existingId", "importId"]);
    labels(&mut spec);
    spec
}

/// A resource that is still to be made needs one of `fields`.
pub fn required(spec: &mut Node, fields: &[&str]) {
    spec.require(
        format!("{} || {EXISTS}", any_set(fields)),
        format!(
            "{} is required, unless existingId or importId is set",
            fields.join(" or ")
        ),
    );
}

pub fn zone_in_region(spec: &mut Node) {
    spec.require(
        format!("!has(self.availabilityZone) || self.availabilityZone == '' || self.availabilityZone.startsWith(self.region + '-') || {EXISTS}"),
        "availabilityZone must be in the region",
    );
}

fn labels(spec: &mut Node) {
    spec.at("labels")
        .require(
            "self.all(key, key.matches('^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))",
            "a key has 1 to 63 letters, digits, '-', '_' and '.', with a letter or digit at both ends; STACKIT allows no '/'",
        )
        .require(
            format!("self.all(key, !key.startsWith('stackit-') && !key.startsWith('{CLOUD_LABEL_PREFIX}'))"),
            format!("keys that start with 'stackit-' or '{CLOUD_LABEL_PREFIX}' are reserved"),
        );
}

pub fn user_data_and_metadata(spec: &mut Node) {
    spec.at("userData").schema().max_length = Some(MAX_USER_DATA_BYTES as i64);
    // On the spec, because a refusal by a rule on the string would quote it.
    spec.at_most_one(&["userData", "userDataFrom"]).require(
        format!("!has(self.userData) || size(bytes(self.userData)) <= {MAX_USER_DATA_BYTES}"),
        format!("userData may not be more than {MAX_USER_DATA_BYTES} bytes"),
    );
    spec.at("userDataFrom")
        .exactly_one(&["secretKeyRef", "configMapKeyRef"]);
    spec.at("metadata").require(
        "self.all(key, key.matches('^[-A-Za-z0-9_:. ]+$') && size(key) <= 255)",
        "a key has 1 to 255 letters, digits, spaces, '-', '_', ':' and '.'",
    );
}

pub fn subnets(network: &mut Node) {
    let families = [
        ("ipv4", "!self.contains(':')", 8.0..=29.0, "10.0.0.0/24"),
        ("ipv6", "self.contains(':')", 56.0..=128.0, "2001:db8::/64"),
    ];
    for (family, in_family, lengths, example) in families {
        let mut subnet = network.at(family);
        subnet
            .at_most_one(&["prefix", "prefixLength"])
            .needs("gateway", "prefix");
        subnet.at("prefixLength").schema().minimum = Some(*lengths.start());
        subnet.at("prefixLength").schema().maximum = Some(*lengths.end());
        subnet.at("prefix").narrow(is::cidr);
        subnet.at("prefix").require(
            format!("isCIDR(self) && {in_family}"),
            format!("must be a prefix such as {example}"),
        );
        for path in ["gateway", "nameservers.*"] {
            let mut address = subnet.at(path);
            address.narrow(is::cidr);
            address.require(
                format!("isIP(self) && {in_family}"),
                format!("must be an {family} address"),
            );
        }
    }
}

/// The rules of a firewall rule. `ends` are the fields that can give its other end: by addresses,
/// by a group's name, and any further ones.
pub fn traffic(rule: &mut Node, ends: &[&str]) {
    let (cidr, group) = (ends[0], ends[1]);
    rule.exactly_one(ends).require(
        format!("!has(self.{group}) || !has(self.protocol) || !(self.protocol.startsWith('ipv6-') || self.protocol == '58')"),
        format!("{group} stands for IPv4 addresses; for a protocol of IPv6, give a prefix in {cidr}"),
    );
    rule.at(cidr).require(
        "isCIDR(self)",
        "must be in CIDR notation, such as 203.0.113.0/24, or 203.0.113.7/32 for one address",
    );
    rule.require("!has(self.endPort) || has(self.port) && self.port <= self.endPort", "endPort needs a port that is not above it")
        .require(
            "!has(self.port) || !has(self.protocol) || self.protocol in ['tcp', 'udp', 'sctp', 'dccp', 'udplite', '6', '17', '132', '33', '136']",
            "port needs a protocol that has ports, such as tcp or udp",
        )
        .require(
            "!has(self.icmpType) || has(self.protocol) && self.protocol in ['icmp', 'ipv6-icmp', '1', '58']",
            "icmpType needs the protocol icmp or ipv6-icmp",
        )
        .needs("icmpCode", "icmpType");
    rule.require(
        "!has(self.icmpType) || self.icmpType != 0",
        "STACKIT reads icmpType 0 as all of ICMP; remove the rule, since a stateful group lets replies in anyway, or remove icmpType",
    )
    .require(
        "!has(self.protocol) || self.protocol != '0'",
        "protocol 0 stands for every protocol; write any if you mean that",
    );
}
