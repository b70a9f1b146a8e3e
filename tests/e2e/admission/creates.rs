//! Specs that can never work are refused when they are first applied.

use stackit_machine::api::limits::*;

use super::Desk;
use super::Verdict::{Accepted, Rule, Schema};

#[tokio::test]
#[rustfmt::skip]
async fn a_machine_needs_one_image_one_network_and_one_key() {
    let mut desk = Desk::open("StackitMachine").await;
    desk.creates(&[
        ("", Accepted),
        ("projectId: my-project", Schema("spec.projectId")),
        ("machineType: null", Rule("machineType is required")),
        ("image: null", Rule("image is required")),
        ("machineType: null, image: null, template: {name: redis, values: {a: [1, {b: c}]}}", Accepted),
        ("image: {id: $A}", Rule("exactly one of name, id, ref and url")),
        ("image: {name: null}", Rule("exactly one of name, id, ref and url")),
        ("image: {name: ' '}", Schema("spec.image.name")),
        ("image: {name: null, url: 'https://example.com/a'}", Rule("url needs diskFormat")),
        ("image: {name: null, url: 'https://example.com/a', diskFormat: raw}", Accepted),
        ("image: {name: null, url: 'ftp://example.com/a', diskFormat: raw}", Schema("spec.image.url")),
        ("image: {diskFormat: raw}", Rule("diskFormat needs url")),
        ("availabilityZone: eu02-1", Rule("must be in the region")),
        ("availabilityZone: eu02-m, region: eu02", Accepted),
        ("availabilityZone: eu02-1, template: {name: t}", Accepted),
        ("network: {id: $A, ref: {name: shared}}", Rule("only one of id and ref")),
        ("network: {ref: {name: shared}, dhcp: true}", Rule("ref excludes dhcp")),
        ("network: {ipv4: {prefixLength: 30}}", Schema("less than or equal to 29")),
        ("network: {ipv4: {prefix: 10.0.0.0/33}}", Rule("must be a prefix")),
        ("ssh: {publicKey: $KEY}", Accepted),
        (r#"ssh: {publicKey: "$KEY\r\n", generate: false}"#, Accepted),
        ("ssh: {publicKey: not a key}", Schema("spec.ssh.publicKey")),
        ("ssh: {publicKey: $KEY, generate: true}", Rule("generate excludes")),
        ("ssh: {publicKey: $KEY, keypairName: mine}", Rule("only one of publicKey and keypairName")),
        ("userData: a, userDataFrom: {secretKeyRef: {name: s, key: k}}", Rule("only one of userData and")),
        ("userDataFrom: {}", Rule("exactly one of secretKeyRef and configMapKeyRef")),
        ("serviceAccountMails: [a@sa.stackit.cloud]", Accepted),
        ("serviceAccountMails: [a@sa.stackit.cloud, b@sa.stackit.cloud]", Schema("at most 1 item")),
        ("metadata: {'a key:1': any / text}", Accepted),
        ("metadata: {a/b: c}", Rule("a key has 1 to 255")),
        ("powerState: Stopped", Schema("Unsupported value")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_machines_interface_is_its_own_in_a_network_or_anothers() {
    let mut desk = Desk::open("StackitMachine").await;
    let (open, lan) = ("firewall: [], network: {nicSecurity: false}", "name: a, network: {id: $A}");
    desk.creates(&[
        ("network: {ref: {name: lan}, ipv4Address: 10.0.0.9, allowedAddresses: [10.0.0.0/8]}", Accepted),
        ("network: {ipv4Address: 10.0.0.9/24}", Rule("must be an IPv4 address")),
        ("network: {nicSecurity: false, allowedAddresses: [10.0.0.9]}", Rule("excludes allowedAddresses")),
        (&format!("interfaces: [{{{lan}, ipv4Address: 10.0.0.9}}, {{name: b, ref: {{name: vip}}}}]"), Accepted),
        (&format!("interfaces: [{{{lan}, ipv4Address: '::1'}}]"), Rule("must be an IPv4 address")),
        (&format!("interfaces: [{{{lan}}}, {{{lan}}}]"), Schema("duplicate")),
        ("interfaces: [{name: a}]", Rule("exactly one of network and ref")),
        ("interfaces: [{name: a, network: {}}]", Rule("exactly one of id and ref")),
        ("interfaces: [{name: a, ref: {name: vip}, nicSecurity: false}]", Rule("ref excludes ipv4Address")),
        ("interfaces: [{name: a, ref: {name: vip}}, {name: b, ref: {name: vip}}]", Rule("the same NetworkInterface")),
        (open, Rule("would have no effect")),
        (&format!("{open}, interfaces: [{{name: a, ref: {{name: vip}}}}]"), Rule("would have no effect")),
        (&format!("{open}, interfaces: [{{{lan}}}]"), Accepted),
        (&format!("{open}, template: {{name: t}}"), Accepted),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_machines_disks_firewall_and_overrides_must_be_complete() {
    let mut desk = Desk::open("StackitMachine").await;
    desk.creates(&[
        ("volumes: [{name: a, size: 1}, {name: b, ref: {name: old}}, {name: c, importId: $A}]", Accepted),
        ("volumes: [{name: a, source: {type: snapshot, id: $A}}]", Accepted),
        ("volumes: [{name: a, source: {type: image, id: $A}}]", Rule("size is required")),
        ("volumes: [{name: a}]", Rule("size is required")),
        ("volumes: [{name: a, size: 16001}]", Schema("less than or equal to 16000")),
        ("volumes: [{name: a.b, size: 1}]", Schema("spec.volumes[0].name")),
        ("volumes: [{name: a, size: 1}, {name: a, size: 2}]", Schema("duplicate")),
        ("volumes: [{name: a, size: 1, ref: {name: old}}]", Rule("ref excludes size")),
        ("volumes: [{name: a, ref: {name: old}}, {name: b, ref: {name: old}}]", Rule("the same Volume")),
        ("firewall: []", Accepted),
        ("firewall: [{port: 22, from: 203.0.113.7/24}, {protocol: icmp, from: '::/0'}]", Accepted),
        ("firewall: [{port: 22}]", Rule("exactly one of from and fromGroup")),
        ("firewall: [{from: 10.0.0.0/8, fromGroup: web}]", Rule("exactly one of from and fromGroup")),
        ("firewall: [{fromGroup: ''}]", Schema("spec.firewall[0].fromGroup")),
        ("firewall: [{protocol: ipv6-icmp, fromGroup: web}]", Rule("give a prefix in from")),
        ("firewall: [{protocol: vrrp, fromGroup: web}], egress: [{toGroup: db}, {to: '::/0'}]", Accepted),
        ("egress: [], securityGroupRefs: [{name: a}]", Accepted),
        ("egress: [{port: 443}]", Rule("exactly one of to and toGroup")),
        ("egress: [{to: example.com}]", Rule("CIDR notation")),
        ("securityGroupRefs: [{name: a}, {name: a}]", Schema("duplicate")),
        ("firewall: [{port: 22, from: 203.0.113.7}]", Rule("CIDR notation")),
        ("firewall: [{port: 65536, from: 0.0.0.0/0}]", Schema("less than or equal to 65535")),
        ("firewall: [{port: 90, endPort: 80, from: 0.0.0.0/0}]", Rule("endPort needs a port")),
        ("firewall: [{port: 22, protocol: any, from: 0.0.0.0/0}]", Rule("protocol that has ports")),
        ("overrides: [{kind: Server, patch: [{op: add, path: /a, value: {b: 1}}, {op: remove, path: /c}]}]", Accepted),
        ("overrides: [{kind: Server, patch: [{op: test, path: /a, value: null}]}]", Accepted),
        ("overrides: [{kind: Server, patch: [{op: add, path: /a}]}]", Schema("value: Required")),
        ("overrides: [{kind: Server, patch: [{op: move, path: /a}]}]", Schema("anyOf")),
        ("overrides: [{kind: Server, patch: [{op: remove, path: spec.a}]}]", Schema("patch[0].path")),
    ]).await;
    desk.close();
}

#[tokio::test]
async fn a_machines_name_is_a_dns_label() {
    let mut desk = Desk::open("StackitMachine").await;
    let refused = Rule("must be a DNS label");
    for (name, verdict) in [
        ("a".repeat(63), Accepted),
        ("a".repeat(64), refused),
        ("web.prod".into(), refused),
    ] {
        let mut manifest = desk.manifest("");
        manifest["metadata"]["name"] = name.as_str().into();
        desk.create(&name, &manifest, verdict).await;
    }
    desk.close();
}

pub fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[tokio::test]
async fn a_machine_may_reach_each_limit_and_not_pass_it() {
    let labels = |count| format!("labels: {{{}}}", repeated(count, |i| format!("k{i}: v")));
    let volumes = |count| {
        format!(
            "volumes: [{}]",
            repeated(count, |i| format!(
                "{{name: v{i}, ref: {{name: {i:a>200}}}}}"
            ))
        )
    };
    let firewall = |count| {
        format!(
            "firewall: [{}]",
            repeated(count, |i| format!("{{port: {}, from: 10.0.0.0/8}}", i + 1))
        )
    };
    let user_data = |bytes: usize| {
        format!(
            "userData: {}{}",
            "ü".repeat(bytes / 2),
            "u".repeat(bytes % 2)
        )
    };
    let mut desk = Desk::open("StackitMachine").await;
    desk.creates(&[
        (&labels(MAX_LABELS), Accepted),
        (&labels(MAX_LABELS + 1), Schema("Too many")),
        (&volumes(MAX_VOLUMES), Accepted),
        (&volumes(MAX_VOLUMES + 1), Schema("Too many")),
        (&firewall(MAX_RULES), Accepted),
        (
            &(firewall(MAX_RULES) + ", egress: [{toGroup: db}]"),
            Rule("500 rules together"),
        ),
        (&firewall(MAX_RULES + 1), Schema("Too many")),
        (&user_data(MAX_USER_DATA_BYTES), Accepted),
        (
            &user_data(MAX_USER_DATA_BYTES + 1),
            Rule("more than 49149 bytes"),
        ),
    ])
    .await;
    desk.close();
}

#[tokio::test]
async fn a_refusal_does_not_quote_the_user_data() {
    let mut desk = Desk::open("StackitMachine").await;
    for filler in [
        "ü".repeat(MAX_USER_DATA_BYTES / 2),
        "u".repeat(MAX_USER_DATA_BYTES),
    ] {
        let manifest = desk.manifest(&format!("userData: hunter2{filler}"));
        let refusal = desk.objects.apply(manifest).await.unwrap_err().to_string();
        assert!(refusal.contains("userData") && !refusal.contains("hunter2"));
    }
}

#[tokio::test]
#[rustfmt::skip]
async fn every_kind_with_labels_holds_them_to_stackits_rules() {
    for kind in ["StackitMachine", "Network", "Volume", "Image", "Server", "SecurityGroup", "PublicIp", "KeyPair"] {
        let mut desk = Desk::open(kind).await;
        desk.creates(&[
            ("labels: {Team_1.a-b: Web, empty: ''}", Accepted),
            ("labels: {app.kubernetes.io/name: web}", Rule("STACKIT allows no '/'")),
            (&format!("labels: {{{}: web}}", "k".repeat(64)), Rule("1 to 63")),
            ("labels: {path: a/b}", Schema("spec.labels.path")),
            ("labels: {stackit-team: web}", Rule("reserved")),
            ("labels: {sostackit.dev.name: web}", Rule("reserved")),
        ]).await;
        desk.close();
    }
}

#[tokio::test]
#[rustfmt::skip]
async fn a_leaf_that_exists_already_needs_nothing_but_its_id() {
    for kind in ["Network", "Volume", "Image", "Server", "SecurityGroup", "PublicIp", "KeyPair"] {
        let mut desk = Desk::open(kind).await;
        desk.base = super::smallest_spec("PublicIp");
        let by_name = if kind == "KeyPair" { Accepted } else { Schema("spec.existingId") };
        desk.creates(&[
            ("existingId: $A", Accepted),
            ("importId: $A", Accepted),
            ("existingId: $A, importId: $A", Rule("only one of existingId and importId")),
            ("existingId: me@laptop", by_name),
        ]).await;
        desk.close();
    }
}

#[tokio::test]
#[rustfmt::skip]
async fn a_networks_addresses_must_be_of_their_family() {
    let mut desk = Desk::open("Network").await;
    desk.creates(&[
        ("ipv4: {prefix: 10.0.0.0/24, gateway: 10.0.0.1, nameservers: [9.9.9.9]}", Accepted),
        ("ipv6: {prefixLength: 64, nameservers: ['2620:fe::fe']}", Accepted),
        ("ipv4: {nameservers: []}", Accepted),
        ("ipv4: {prefix: 10.0.0.0/24, prefixLength: 24}", Rule("only one of prefix and prefixLength")),
        ("ipv4: {prefixLength: 24, gateway: 10.0.0.1}", Rule("gateway needs prefix")),
        ("ipv4: {prefix: '2001:db8::/64'}", Rule("such as 10.0.0.0/24")),
        ("ipv6: {nameservers: [9.9.9.9]}", Rule("an ipv6 address")),
        ("ipv4: {nameservers: [dns.example.com]}", Rule("an ipv4 address")),
        ("name: -net", Schema("spec.name")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_volume_needs_a_zone_a_size_and_at_most_one_source() {
    let mut desk = Desk::open("Volume").await;
    desk.creates(&[
        ("availabilityZone: null", Rule("availabilityZone is required")),
        ("availabilityZone: eu02-1", Rule("must be in the region")),
        ("size: null, imageRef: {name: i}", Rule("size is required")),
        ("size: null, existingId: ''", Rule("size is required")),
        ("size: null, source: {type: backup, id: $A}", Accepted),
        ("source: {type: image, id: $A}, imageRef: {name: i}", Rule("only one of source and imageRef")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn an_image_is_looked_up_or_made_but_not_both() {
    let mut desk = Desk::open("Image").await;
    desk.creates(&[
        ("diskFormat: null", Rule("diskFormat or lookup is required")),
        ("diskFormat: null, lookup: {distro: ubuntu, version: '24.04', architecture: arm64}", Accepted),
        ("diskFormat: null, lookup: {version: '24.04'}", Rule("set name or distro")),
        ("diskFormat: null, lookup: {name: a, architecture: amd64}", Rule("x86 or arm64")),
        ("diskFormat: null, lookup: {name: a}, existingId: $A", Rule("existingId excludes")),
        ("lookup: {name: a}", Rule("lookup excludes diskFormat")),
        ("source: {url: 'https://example.com/a', sha256: abc}", Schema("spec.source.sha256")),
        ("checksum: {algorithm: md5, digest: d41d8cd98f00b204e9800998ecf8427e}", Accepted),
        ("checksum: {algorithm: sha512, digest: d41d8cd98f00b204e9800998ecf8427e}", Rule("128 for sha512")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_server_needs_a_type_a_network_and_something_to_boot() {
    let mut desk = Desk::open("Server").await;
    desk.creates(&[
        ("updatePolicy: Replace, volumeRefs: [{name: web.data}]", Accepted),
        ("machineType: null", Rule("machineType is required")),
        ("networkRef: null", Rule("networkId or networkRef or interfaceRefs is required")),
        ("networkId: $A", Rule("only one of networkId and networkRef")),
        ("bootVolumeRef: null", Rule("or bootVolumeRef is required")),
        ("imageId: $A, imageRef: {name: i}", Rule("only one of imageId and imageRef")),
        ("keypairName: k, keypairRef: {name: k}", Rule("only one of keypairName and keypairRef")),
        ("bootVolumeRef: null, imageId: $A, updatePolicy: Replace", Rule("Replace needs bootVolumeRef")),
        ("volumeRefs: [{name: boot}]", Rule("cannot name the boot volume")),
        ("name: web_1", Schema("spec.name")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn no_rule_of_a_security_group_is_open_by_omission() {
    let mut desk = Desk::open("SecurityGroup").await;
    desk.creates(&[
        ("rules: [{direction: Egress, protocol: any, cidr: 0.0.0.0/0}, {protocol: '47', remoteSecurityGroupId: $A}]", Accepted),
        ("rules: [{protocol: icmp, icmpType: 8, icmpCode: 0, cidr: 10.0.0.0/8}]", Accepted),
        ("rules: [{port: 22}]", Rule("exactly one of cidr, groupRef and remoteSecurityGroupId")),
        ("rules: [{groupRef: {name: a}, cidr: 10.0.0.0/8}]", Rule("exactly one of cidr, groupRef")),
        ("rules: [{groupRef: {}}]", Schema("name: Required")),
        ("rules: [{protocol: '112', groupRef: {name: a}}], restrictEgress: true", Accepted),
        ("rules: [{protocol: http, cidr: 10.0.0.0/8}]", Schema("spec.rules[0].protocol")),
        ("rules: [{icmpType: 8, cidr: 10.0.0.0/8}]", Rule("icmpType needs the protocol icmp")),
        ("rules: [{protocol: icmp, icmpCode: 0, cidr: 10.0.0.0/8}]", Rule("icmpCode needs icmpType")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn a_template_cannot_generate_over_the_operators_own_keys() {
    let mut desk = Desk::open("MachineTemplate").await;
    desk.creates(&[
        ("generate: [{name: password}], parameters: {type: object, properties: {a: {default: 1}}}", Accepted),
        ("generate: [{name: ssh-privatekey}]", Rule("choose another name")),
        ("generate: [{name: a}, {name: a}]", Schema("duplicate")),
        ("maxUnavailable: 0", Schema("spec.maxUnavailable")),
    ]).await;
    desk.close();
}
