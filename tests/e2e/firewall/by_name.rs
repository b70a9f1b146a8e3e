//! Rules that name groups, `egress`, and the groups that a machine joins.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

use super::{allowed, groups_of_server, ingress, port};

const GROUP: &str = "SecurityGroup";

/// A group that admits VRRP from each of `peers`.
fn admitting(name: &str, peers: &[&str]) -> Value {
    let rule = |peer| json!({"protocol": "112", "groupRef": {"name": peer}});
    let rules = Value::from_iter(peers.iter().map(rule));
    object(GROUP, name, json!({"rules": rules}))
}

fn vrrp_from(group: &Value) -> String {
    format!("vrrp all {}", group.cloud_id())
}

async fn egress(world: &World) -> Vec<String> {
    allowed(&world.in_cloud(GROUP, "web").await, "egress")
}

async fn waits_for(world: &World, kind: &str, name: &str, cause: &str) {
    let says_so = |it: &Value| !it.is("Ready") && it.message().contains(cause);
    world.wait(kind, name, cause, says_so).await;
}

#[tokio::test]
async fn groups_that_name_themselves_and_each_other_come_and_go_at_once() {
    let world = World::start().await;
    for name in ["web", "db"] {
        world.apply(admitting(name, &["web", "db"])).await;
    }
    let groups = [
        world.ready(GROUP, "web").await,
        world.ready(GROUP, "db").await,
    ];
    let mut expected = groups.each_ref().map(vrrp_from);
    expected.sort();
    for name in ["web", "db"] {
        assert_eq!(
            allowed(&world.in_cloud(GROUP, name).await, "ingress"),
            expected
        );
    }
    world.start_operator().await;
    world.stays_quiet(3).await;
    assert_eq!(world.cloud_writes().len(), 6);

    // Both are deleted before the operator sees either.
    world.operator.kill();
    tokio::join!(world.delete(GROUP, "web"), world.delete(GROUP, "db"));
    world.start_operator().await;
    tokio::join!(world.gone(GROUP, "web"), world.gone(GROUP, "db"));
    assert!(world.sim.is_empty());
    world.assert_no_write_was_refused();
    world.finish().await;
}

#[tokio::test]
async fn a_rule_waits_for_its_group_while_the_others_are_added_and_revoked() {
    let world = World::start().await;
    world
        .ready_machine("web", json!({"firewall": [port(22)]}))
        .await;
    let named = json!({"port": 80, "fromGroup": "lb"});
    let edit = json!({"firewall": [named, port(443)], "egress": [{"toGroup": "lb"}]});
    world.edit(MACHINE, "web", edit).await;
    waits_for(&world, MACHINE, "web", "SecurityGroup lb does not exist").await;
    assert_eq!(ingress(&world).await, ["tcp 443-443 203.0.113.0/24"]);
    assert_eq!(egress(&world).await, [""; 0]);
    assert_eq!(world.sim.calls("create_rule").len(), 2);

    world.apply(admitting("lb", &[])).await;
    world.ready(MACHINE, "web").await;
    let lb = world.ready(GROUP, "lb").await;
    assert_eq!(
        ingress(&world).await[1],
        format!("tcp 80-80 {}", lb.cloud_id())
    );
    assert_eq!(egress(&world).await, [format!("tcp all {}", lb.cloud_id())]);
    world.finish().await;
}

#[tokio::test]
async fn a_group_that_is_deleted_takes_the_rule_along_and_is_followed_when_it_is_made_again() {
    let world = World::start().await;
    world.apply(admitting("web", &["db"])).await;
    world.apply(admitting("db", &["web"])).await;
    world.ready(GROUP, "web").await;
    world.remove(GROUP, "db").await;
    waits_for(&world, GROUP, "web", "SecurityGroup db does not exist").await;
    assert_eq!(ingress(&world).await, [""; 0]);

    world.apply(admitting("db", &["web"])).await;
    let second = world.ready(GROUP, "db").await;
    world.ready(GROUP, "web").await;
    assert_eq!(ingress(&world).await, [vrrp_from(&second)]);

    world
        .sim
        .perform("delete_security_group", &[second.cloud_id()], Value::Null);
    let is_new = |it: &Value| it.is("Ready") && it.cloud_id() != second.cloud_id();
    let third = world.wait(GROUP, "db", "is made again", is_new).await;
    let follows = |group: &Value| allowed(group, "ingress") == [vrrp_from(&third)];
    let web = world.get(GROUP, "web").await;
    world.until_cloud(GROUP, web.cloud_id(), follows).await;
    world.ready(GROUP, "web").await;
    world.finish().await;
}

#[tokio::test]
async fn a_rule_stays_open_while_only_the_object_of_its_group_is_away() {
    let world = World::start().await;
    let db = merged(
        admitting("db", &[]),
        json!({"spec": {"deletionPolicy": "Retain"}}),
    );
    world.apply(db.clone()).await;
    world.apply(admitting("web", &["db"])).await;
    world.ready(GROUP, "web").await;
    world.remove(GROUP, "db").await;
    waits_for(&world, GROUP, "web", "SecurityGroup db does not exist").await;

    world.apply(db).await;
    world.ready(GROUP, "web").await;
    assert_eq!(
        ingress(&world).await,
        [vrrp_from(&world.ready(GROUP, "db").await)]
    );
    assert!(world.sim.calls("delete_rule").is_empty());
    world.finish().await;
}

#[tokio::test]
async fn a_group_of_another_project_or_namespace_gets_no_rule() {
    let world = World::start().await;
    let elsewhere =
        json!({"spec": {"projectId": "aaaaaaaa-0000-4000-8000-000000000001", "paused": true}});
    world.apply(merged(admitting("far", &[]), elsewhere)).await;
    world.apply(admitting("web", &["far"])).await;
    world.stalled(GROUP, "web", "InvalidReference").await;

    let theirs = json!({"name": "theirs", "labels": {"sostackit.dev.namespace": "next-door"}});
    let theirs = world.sim.create(Collection::SecurityGroup, theirs);
    world
        .apply(object(GROUP, "theirs", json!({"existingId": theirs["id"]})))
        .await;
    world.apply(admitting("web", &["theirs"])).await;
    waits_for(&world, GROUP, "web", "belongs to namespace next-door").await;
    assert!(world.sim.calls("create_rule").is_empty());
    world.finish().await;
}

#[tokio::test]
async fn machines_that_name_each_other_go_one_at_a_time_or_at_once() {
    let world = World::start().await;
    let web = || machine("web", json!({"egress": [{"port": 5432, "toGroup": "db"}]}));
    let db = || {
        machine(
            "db",
            json!({"firewall": [{"port": 5432, "fromGroup": "web"}]}),
        )
    };
    let are_linked = async || {
        tokio::join!(world.ready(MACHINE, "web"), world.ready(MACHINE, "db"));
        let (web, db) = (
            world.in_cloud(GROUP, "web").await,
            world.in_cloud(GROUP, "db").await,
        );
        let rule = |peer: &Value| [format!("tcp 5432-5432 {}", peer.text("/id"))];
        assert_eq!(allowed(&web, "egress"), rule(&db));
        assert_eq!(allowed(&db, "ingress"), rule(&web));
    };
    tokio::join!(world.apply(web()), world.apply(db()));
    are_linked().await;

    world.remove(MACHINE, "web").await;
    waits_for(&world, MACHINE, "db", "SecurityGroup web does not exist").await;
    world.apply(web()).await;
    are_linked().await;

    tokio::join!(world.remove(MACHINE, "web"), world.remove(MACHINE, "db"));
    assert!(world.sim.is_empty());
    world.finish().await;
}

#[tokio::test]
async fn egress_alone_replaces_the_default_group_and_an_empty_list_lets_nothing_out() {
    let world = World::start().await;
    world.ready_machine("web", json!({"egress": []})).await;
    let own = world.only(GROUP).await;
    assert_eq!(groups_of_server(&world).await, json!([own.cloud_id()]));
    assert_eq!(world.in_cloud(GROUP, "web").await.items("/rules").len(), 0);

    world
        .edit(MACHINE, "web", json!({"egress": null, "firewall": []}))
        .await;
    world.ready(MACHINE, "web").await;
    assert_eq!(egress(&world).await, ["any all 0.0.0.0/0", "any all ::/0"]);
    world.finish().await;
}

#[tokio::test]
async fn a_machine_joins_and_leaves_a_shared_group_which_waits_for_it() {
    let world = World::start().await;
    world.ready_machine("web", json!({"firewall": []})).await;
    world.apply(admitting("pair", &["pair"])).await;
    world
        .edit(
            MACHINE,
            "web",
            json!({"securityGroupRefs": [{"name": "pair"}]}),
        )
        .await;
    world.ready(MACHINE, "web").await;
    let (own, pair) = (
        world.get(GROUP, "web").await,
        world.get(GROUP, "pair").await,
    );
    let joined = groups_of_server(&world).await;
    let joined = joined.items("");
    assert!(
        joined.len() == 2 && joined.contains(&pair.cloud_id().into()),
        "{joined:?}"
    );

    world.delete(GROUP, "pair").await;
    world.reason(GROUP, "pair", "InUse").await;
    world
        .edit(MACHINE, "web", json!({"securityGroupRefs": null}))
        .await;
    world.gone(GROUP, "pair").await;
    world.ready(MACHINE, "web").await;
    assert_eq!(groups_of_server(&world).await, json!([own.cloud_id()]));
    assert_eq!(world.sim.calls("create_server").len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_rule_that_waits_keeps_no_server_from_being_made() {
    let world = World::start().await;
    let rules = json!([{"port": 80, "fromGroup": "lb"}, port(22)]);
    world
        .apply(machine("web", json!({"firewall": rules})))
        .await;
    world.ready("Server", "web").await;
    waits_for(&world, MACHINE, "web", "SecurityGroup lb does not exist").await;
    let own = world.get(GROUP, "web").await;
    assert!(own.is("Usable"));
    assert_eq!(groups_of_server(&world).await, json!([own.cloud_id()]));
    assert_eq!(ingress(&world).await, ["tcp 22-22 203.0.113.0/24"]);
    let shown = world.cli(&["status", "web"]).await.stdout;
    let shown = String::from_utf8_lossy(&shown);
    assert!(shown.contains("a rule lacks its group"), "{shown}");

    world.apply(admitting("lb", &[])).await;
    world.ready(MACHINE, "web").await;
    assert!(!world.get(GROUP, "web").await.is("Usable"));
    world.finish().await;
}

#[tokio::test]
async fn a_rule_that_goes_with_its_group_just_as_it_is_revoked_is_no_failure() {
    let world = World::start().await;
    world.apply(admitting("db", &[])).await;
    world.apply(admitting("web", &["db"])).await;
    world.ready(GROUP, "web").await;
    let revoke = world
        .sim
        .inject(Fault::on("delete_rule", Effect::ParkBefore));
    world.edit(GROUP, "web", json!({"rules": null})).await;
    revoke.reached().await;
    world.remove(GROUP, "db").await;
    revoke.release();
    world.ready(GROUP, "web").await;
    assert_eq!(world.sim.calls("delete_rule")[0].status, Some(404));
    assert!(!world.operator.log().contains("check the IDs"));
    world.finish().await;
}

#[tokio::test]
async fn diff_shows_new_rules_and_groups_as_an_update_in_place() {
    let world = World::start().await;
    world.ready_machine("web", json!({})).await;
    let spec = json!({"egress": [{"toGroup": "db"}], "securityGroupRefs": [{"name": "shared"}]});
    let file = world
        .dir
        .write("web.json", machine("web", spec).to_string())
        .unwrap();
    let shown = world
        .cli(&["diff", "-f", file.to_str().unwrap()])
        .await
        .stdout;
    let shown = String::from_utf8_lossy(&shown);
    let is_shown = shown.contains("SecurityGroup/web") && shown.contains("shared");
    assert!(is_shown && !shown.contains("replace"), "{shown}");
    world.finish().await;
}

#[tokio::test]
async fn a_machine_says_so_while_a_group_that_it_joins_undoes_its_egress() {
    let world = World::start().await;
    world.apply(admitting("shared", &[])).await;
    let spec = json!({"egress": [], "securityGroupRefs": [{"name": "shared"}]});
    assert!(world.ready_machine("web", spec).await.is("EgressOpen"));
    let event = world
        .event(MACHINE, "web", "SecurityGroup shared lets")
        .await;
    assert_eq!(event["type"], "Warning");

    let closed = json!({"restrictEgress": true});
    world.edit(GROUP, "shared", closed).await;
    let is_clear = |it: &Value| it.is_ready() && !it.is("EgressOpen");
    world.wait(MACHINE, "web", "is clear", is_clear).await;
    world.finish().await;
}
