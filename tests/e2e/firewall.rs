//! A machine's `firewall`, and the SecurityGroup behind it.

mod by_name;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

/// What a group allows in one direction, sorted, as in `tcp 22-22 10.0.0.0/8`.
fn allowed(group: &Value, direction: &str) -> Vec<String> {
    let describe = |rule: &Value| {
        let protocol = rule["protocol"]["name"].as_str().unwrap_or("any");
        let ports = rule.get("portRange");
        let ports = ports.map_or("all".into(), |it| format!("{}-{}", it["min"], it["max"]));
        let peer = rule.get("ipRange").or(rule.get("remoteSecurityGroupId"));
        let peer = peer.and_then(Value::as_str).unwrap_or("anywhere");
        format!("{protocol} {ports} {peer}")
    };
    let rules = group.items("/rules").iter();
    let rules = rules.filter(|rule| rule["direction"] == direction);
    let mut lines: Vec<_> = rules.map(describe).collect();
    lines.sort();
    lines
}

async fn ingress(world: &World) -> Vec<String> {
    allowed(&world.in_cloud("SecurityGroup", "web").await, "ingress")
}

async fn groups_of_server(world: &World) -> Value {
    world.in_cloud("Server", "web").await["nics"][0]["securityGroups"].take()
}

fn port(port: u16) -> Value {
    json!({"port": port, "from": "203.0.113.0/24"})
}

#[tokio::test]
async fn rules_converge_both_ways_and_new_ones_come_before_old_ones_go() {
    let world = World::start().await;
    let spec = json!({"firewall": [port(22), port(80)]});
    world.ready_machine("web", spec).await;
    let group = world.only("SecurityGroup").await;
    assert_eq!(groups_of_server(&world).await, json!([group.cloud_id()]));
    let writes = world.cloud_writes();
    assert_eq!(writes.last(), Some(&"create_server"), "it booted unguarded");

    let dns = json!({"protocol": "udp", "port": 53, "endPort": 54, "from": "2001:db8::/32"});
    let edit = json!({"firewall": [dns, port(443), port(22)]});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    let expected = [
        "tcp 22-22 203.0.113.0/24",
        "tcp 443-443 203.0.113.0/24",
        "udp 53-54 2001:db8::/32",
    ];
    assert_eq!(ingress(&world).await, expected);
    assert_eq!(
        world.cloud_writes()[writes.len()..],
        ["create_rule", "create_rule", "delete_rule"]
    );

    world.edit(MACHINE, "web", json!({"firewall": []})).await;
    world.ready(MACHINE, "web").await;
    assert_eq!(ingress(&world).await, [""; 0]);
    assert_eq!(groups_of_server(&world).await, json!([group.cloud_id()]));
    world.finish().await;
}

#[tokio::test]
async fn what_stackit_normalises_causes_no_churn() {
    let world = World::start().await;
    let rules = json!([
        {"port": 1, "endPort": 65535, "cidr": "10.1.2.3/8"},
        {"cidr": "10.0.0.0/8", "description": "the same traffic again"},
        {"protocol": "17", "port": 53, "cidr": "2001:DB8:0::1/32"},
        {"protocol": "icmp", "cidr": "0.0.0.0/0"},
        {"protocol": "icmp", "icmpType": 128, "cidr": "::/0"},
        {"protocol": "any", "cidr": "192.0.2.7/32"},
    ]);
    let group = object("SecurityGroup", "web", json!({"rules": rules}));
    world.apply(group).await;
    world.ready("SecurityGroup", "web").await;
    let expected = [
        "any all 192.0.2.7/32",
        "icmp all 0.0.0.0/0",
        "ipv6-icmp all ::/0",
        "tcp all 10.0.0.0/8",
        "udp 53-53 2001:db8::/32",
    ];
    assert_eq!(ingress(&world).await, expected);

    world.start_operator().await;
    world.stays_quiet(3).await;
    assert_eq!(world.cloud_writes().len(), 1 + expected.len());
    world.finish().await;
}

#[tokio::test]
async fn a_port_opened_by_hand_is_closed_and_one_closed_by_hand_is_opened() {
    let world = World::start().await;
    let rules = json!({"rules": [{"port": 22, "cidr": "10.0.0.0/8"}]});
    world.apply(object("SecurityGroup", "web", rules)).await;
    let ready = world.ready("SecurityGroup", "web").await;
    let (id, group) = (
        ready.cloud_id(),
        world.in_cloud("SecurityGroup", "web").await,
    );

    let ssh = group.items("/rules").last().unwrap().text("/id");
    world.sim.perform("delete_rule", &[id, ssh], Value::Null);
    let everything = json!({"direction": "ingress"});
    world.sim.perform("create_rule", &[id], everything);
    let is_restored = |group: &Value| allowed(group, "ingress") == ["tcp 22-22 10.0.0.0/8"];
    world.until_cloud("SecurityGroup", id, is_restored).await;
    world.finish().await;
}

#[tokio::test]
async fn egress_is_open_unless_the_spec_has_egress_rules() {
    let world = World::start().await;
    let peer = world.sim.default_security_group();
    let rule = json!({"direction": "Egress", "port": 5432, "remoteSecurityGroupId": peer});
    let group = object("SecurityGroup", "web", json!({"rules": [rule]}));
    world.apply(group).await;
    world.ready("SecurityGroup", "web").await;
    let group = world.in_cloud("SecurityGroup", "web").await;
    assert_eq!(allowed(&group, "egress"), [format!("tcp 5432-5432 {peer}")]);

    let no_rules = json!({"rules": null});
    world.edit("SecurityGroup", "web", no_rules).await;
    world.ready("SecurityGroup", "web").await;
    let group = world.in_cloud("SecurityGroup", "web").await;
    let everything = ["any all 0.0.0.0/0", "any all ::/0"];
    assert_eq!(allowed(&group, "egress"), everything);
    world.finish().await;
}

#[tokio::test]
async fn a_rule_that_names_no_source_is_refused_instead_of_open_to_the_world() {
    let world = World::setup().without_operator().start().await;
    let rules = json!([{"port": 22}]);
    let web = machine("web", json!({"firewall": rules}));
    assert!(world.refusal(web).await.contains("from"));
    let group = object("SecurityGroup", "web", json!({"rules": rules}));
    assert!(world.refusal(group).await.contains("cidr"));
    world.finish().await;
}

#[tokio::test]
async fn a_firewall_takes_the_place_of_the_default_group_on_a_running_server_and_gives_it_back() {
    let world = World::start().await;
    let web = world.ready_machine("web", json!({})).await;
    let default = world.sim.default_security_group();
    let foreign = json!({"name": "by-hand"});
    let foreign = world.sim.create(Collection::SecurityGroup, foreign);
    let ids = [web.cloud_id(), foreign.text("/id")];
    world.sim.perform("add_security_group", &ids, Value::Null);

    let edit = json!({"firewall": [port(22)]});
    world.edit(MACHINE, "web", edit).await;
    world.ready(MACHINE, "web").await;
    let own = world.only("SecurityGroup").await;
    let expected = json!([foreign["id"], own.cloud_id()]);
    assert_eq!(groups_of_server(&world).await, expected);

    let detach = Fault::on("update_nic", Effect::ParkBefore);
    let detach = world.sim.inject(detach);
    world.edit(MACHINE, "web", json!({"firewall": null})).await;
    world
        .until("it is being detached", || detach.hits() > 0)
        .await;
    world.drift_rounds(2).await;
    detach.release();
    world.gone("SecurityGroup", "web").await;
    world.ready(MACHINE, "web").await;
    let expected = json!([foreign["id"], default]);
    assert_eq!(groups_of_server(&world).await, expected);
    assert_eq!(world.sim.list(Collection::SecurityGroup), [foreign]);
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn a_group_added_while_the_server_builds_is_attached_once_and_when_it_has_a_nic() {
    let world = World::start().await;
    world.sim.hold(Collection::Server);
    world
        .apply(object("Server", "web", world.server_spec()))
        .await;
    world.reason("Server", "web", "Creating").await;
    world.apply(object("SecurityGroup", "web", json!({}))).await;
    let edit = json!({"securityGroupRefs": [{"name": "web"}]});
    world.edit("Server", "web", edit).await;
    let group = world.ready("SecurityGroup", "web").await;

    let lost = Fault::on("add_security_group", Effect::LoseReply);
    world.sim.inject(lost);
    world.sim.release(Collection::Server);
    world.ready("Server", "web").await;
    assert_eq!(groups_of_server(&world).await, json!([group.cloud_id()]));
    assert_eq!(world.sim.calls("add_security_group").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_rule_that_stackit_would_widen_is_refused() {
    let world = World::setup().without_operator().start().await;
    for (rule, field) in [
        (json!({"protocol": "icmp", "icmpType": 0}), "icmpType"),
        (json!({"protocol": "0"}), "protocol"),
    ] {
        let peer = |field: &str| json!([merged(rule.clone(), json!({field: "10.0.0.0/8"}))]);
        for manifest in [
            machine("web", json!({"firewall": peer("from")})),
            object("SecurityGroup", "web", json!({"rules": peer("cidr")})),
        ] {
            let refusal = world.refusal(manifest).await;
            assert!(refusal.contains(&format!("{field} 0")), "{refusal}");
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn a_group_is_recognised_by_its_id_in_upper_case() {
    let world = World::start().await;
    let group = (world.sim).create(Collection::SecurityGroup, json!({"name": "theirs"}));
    let groups = json!({"securityGroups": [group.text("/id").to_uppercase()]});
    let spec = merged(world.server_spec(), groups);
    world.apply(object("Server", "web", spec)).await;
    world.ready("Server", "web").await;
    assert_eq!(groups_of_server(&world).await, json!([group["id"]]));
    assert_eq!(world.cloud_writes(), ["create_server"]);
    world.finish().await;
}
