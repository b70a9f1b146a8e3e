//! Servers that were there before their `interfaceRefs`.

use super::*;

#[tokio::test]
async fn a_server_that_names_the_nic_it_came_with_is_not_touched_and_keeps_its_address() {
    for state in ["Active", "Deallocated"] {
        let world = World::start().await;
        world.apply(object("SecurityGroup", "web", json!({}))).await;
        let groups = json!({"securityGroupRefs": [{"name": "web"}]});
        let own = json!({"networkId": world.network_by_hand(), "updatePolicy": "Replace"});
        let spec = merged(on_boot_volume(&world).await, merged(own, groups.clone()));
        world.apply(object("Server", "vm", spec)).await;
        let old = world.ready("Server", "vm").await;
        let nic = &old["status"]["nics"][0];
        let balancer = world
            .sim
            .create(Collection::SecurityGroup, json!({"name": "lb"}));
        world
            .sim
            .add_group_to_nic(nic.text("/nicId"), balancer.text("/id"));
        let before = world.sim.get(Collection::Nic, nic.text("/nicId")).unwrap();
        change(&world, json!({"powerState": state})).await;
        let changes = world.cloud_changes();

        let edit = merged(json!({"securityGroupRefs": null}), refs(&["own"]));
        world.edit("Server", "vm", edit).await;
        world.reason("Server", "vm", "WaitingForReference").await;
        let from_vm = json!({"importFromServerRef": {"name": "vm"}});
        add_interface(&world, "own", merged(groups, from_vm)).await;
        let forgets =
            |vm: &Value| vm.is_ready() && vm["status"]["attachedSecurityGroups"].is_null();
        world
            .wait("Server", "vm", "hands its groups over", forgets)
            .await;
        assert_eq!(nics_of(&world, &["own"]).await, [nic.text("/nicId")]);
        world.stays_quiet(2).await;
        assert_eq!(world.cloud_changes(), changes);

        // That NIC goes with its server, which therefore stays until it could be made again.
        let refusal = Fault::on("create_rule", Effect::status(400));
        world.sim.inject(refusal);
        let ssh = json!({"rules": [{"port": 22, "cidr": "203.0.113.0/24"}]});
        world.edit("SecurityGroup", "web", ssh).await;
        world.condition("SecurityGroup", "web", "Stalled").await;
        let edit = json!({"userData": "new", "powerState": "Active"});
        world.edit("Server", "vm", edit).await;
        let waiting = world.reason("Server", "vm", "WaitingForReference").await;
        assert!(waiting.message().contains("SecurityGroup web"), "{waiting}");
        assert!(world.sim.calls("delete_server").is_empty());

        world
            .edit("SecurityGroup", "web", json!({"rules": []}))
            .await;
        let new = world.ready("Server", "vm").await;
        let after = world.in_cloud(INTERFACE, "own").await;
        assert_ne!(after["id"], before["id"]);
        assert_eq!(after["device"], new.cloud_id());
        assert_eq!(after["ipv4"], before["ipv4"]);
        let groups = |nic: &Value| {
            let ids = nic["securityGroups"].as_array().unwrap().iter();
            std::collections::BTreeSet::from_iter(ids.map(Value::to_string))
        };
        assert_eq!(groups(&after), groups(&before));
        assert_eq!(world.sim.calls("create_server").len(), 2);
        world.finish().await;
    }
}

#[tokio::test]
async fn an_import_must_name_the_first_nic_first_and_none_of_another_server() {
    let world = World::start().await;
    let [server, other] = ["vm", "other"].map(|name| {
        world
            .sim
            .create(Collection::Server, world.server_by_hand(name))
    });
    let id = server.text("/id");
    add_interface(&world, "own", json!({"importFromServer": id})).await;
    add_interface(&world, "theirs", json!({"importFromServer": other["id"]})).await;
    add_interface(&world, "free", json!({})).await;
    let ids = nics_of(&world, &["own", "free", "theirs"]).await;

    for (names, named) in [(&["free"][..], &ids[1]), (&["own", "theirs"], &ids[2])] {
        let spec = merged(json!({"importId": id}), refs(names));
        world.apply(object("Server", "vm", spec)).await;
        let vm = world.stalled("Server", "vm", "Conflict").await;
        let says = |text| vm.message().contains(text);
        assert!(says("interfaceRefs") && says(named), "{}", vm.message());
    }
    assert!(world.sim.calls("update_server").is_empty());
    let vm = change(&world, refs(&["own", "free"])).await;
    assert_eq!(vm.cloud_id(), id);
    assert_eq!(nic_ids(&vm["status"]), ids[..2]);
    finish(world).await;
}
