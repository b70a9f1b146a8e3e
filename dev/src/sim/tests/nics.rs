//! Network interfaces, alone and on servers.

use super::*;

fn network(api: &Api, changes: Value) -> String {
    let body = json!({"name": "lan", "ipv4": {"prefix": "10.1.0.0/24"}});
    id(&api.create(Network, merged(body, changes)))
}

fn nic(api: &Api, network: &str, changes: Value) -> String {
    id(&api.create(Nic, merged(json!({"networkId": network}), changes)))
}

fn group(api: &Api) -> String {
    id(&api.create(SecurityGroup, json!({"name": "group"})))
}

fn with_nics(nics: &[&String]) -> Value {
    json!({"networking": {"networkId": null, "nicIds": nics}})
}

async fn nics_of(api: &Api, server: &str) -> Vec<String> {
    let listed = api.read(&format!("servers/{server}/nics")).await;
    let listed: Vec<_> = listed["items"].as_array().unwrap().iter().map(id).collect();
    let shown = api.read(&format!("servers/{server}?details=true")).await;
    let shown = shown["nics"].as_array().into_iter().flatten();
    assert_eq!(Vec::from_iter(shown.map(|it| text(&it["nicId"]))), listed);
    listed
}

#[tokio::test]
async fn a_free_nic_is_down_has_no_group_and_holds_its_network_and_groups() {
    let api = Api::start().await;
    let (lan, other, group) = (
        network(&api, json!({})),
        network(&api, json!({})),
        group(&api),
    );
    let body = json!({"labels": {"a": "b"}, "allowedAddresses": []});
    let made = api.ok(&format!("POST networks/{lan}/nics"), body).await;
    let expected = json!({
        "id": made["id"], "mac": made["mac"], "name": "", "labels": {"a": "b"}, "networkId": lan,
        "ipv4": "10.1.0.3", "nicSecurity": true, "status": "DOWN", "type": "none",
    });
    assert_eq!(made, expected);
    let (nic_id, _) = (id(&made), nic(&api, &other, json!({})));
    let path = format!("networks/{lan}/nics/{nic_id}");
    assert_eq!(api.read(&path).await, made);
    assert_eq!(api.read(&format!("nics/{nic_id}")).await, made);
    assert_eq!(
        api.status(&format!("GET networks/{other}/nics/{nic_id}"))
            .await,
        404
    );
    assert_eq!(api.count("nics").await, 2);
    assert_eq!(api.count("nics?label_selector=a=b").await, 1);
    assert_eq!(api.count(&format!("networks/{lan}/nics")).await, 1);

    api.add_group_to_nic(&nic_id, &group);
    let address = api
        .make("public-ips", json!({"networkInterface": nic_id}))
        .await;
    let held = [
        format!("DELETE networks/{lan}"),
        format!("DELETE security-groups/{group}"),
    ];
    for line in &held {
        api.refuses(line, NO_BODY, 409, "in use").await;
    }
    api.ok(&format!("DELETE {path}"), NO_BODY).await;
    assert!(api.field(PublicIp, &address, "/networkInterface").is_null());
    for line in &held {
        api.ok(line, NO_BODY).await;
    }
}

#[tokio::test]
async fn an_address_must_be_free_and_in_the_prefix_and_never_returns_by_luck() {
    let api = Api::start().await;
    let lan = network(&api, json!({}));
    let (create, at) = (
        format!("POST networks/{lan}/nics"),
        |ip| json!({"ipv4": ip}),
    );
    let first = nic(&api, &lan, at("10.1.0.3"));
    for (ip, status, message) in [
        ("10.1.0.3", 409, "already allocated"),
        ("10.1.0.1", 409, "already allocated"),
        ("10.1.0.255", 400, "not a valid IP"),
        ("10.2.0.3", 400, "not a valid IP"),
    ] {
        api.refuses(&create, at(ip), status, message).await;
    }
    let patch = format!("PATCH networks/{lan}/nics/{first}");
    api.refuses(&patch, at("10.1.0.9"), 400, "unsupported")
        .await;
    api.remove(Nic, &first);
    assert_eq!(api.ok(&create, json!({})).await["ipv4"], "10.1.0.4");
    api.ok(&create, at("10.1.0.3")).await;
    // Without a router, the gateway's address is there for an appliance to take.
    nic(
        &api,
        &network(&api, json!({"routed": false})),
        at("10.1.0.1"),
    );

    api.set_quota(Quota::Nics, 3);
    api.refuses(&create, json!({}), 403, "nics").await;
    api.refuses("POST servers", api.server(json!({})), 403, "nics")
        .await;
}

#[tokio::test]
async fn groups_and_allowed_addresses_need_nic_security() {
    let api = Api::start().await;
    let (lan, group) = (network(&api, json!({})), group(&api));
    let both = json!({"securityGroups": [group], "allowedAddresses": ["10.1.0.9", "10.8.0.0/16"]});
    let off = |changes| merged(json!({"nicSecurity": false}), changes);
    let create = format!("POST networks/{lan}/nics");
    api.refuses(&create, off(both.clone()), 400, "security groups")
        .await;
    api.refuses(
        &create,
        json!({"securityGroups": [NO_SUCH_ID]}),
        404,
        "group",
    )
    .await;

    let patch = format!("PATCH networks/{lan}/nics/{}", nic(&api, &lan, both));
    api.refuses(&patch, off(json!({})), 400, "security groups")
        .await;
    api.refuses(
        &patch,
        off(json!({"securityGroups": []})),
        409,
        "address pairs",
    )
    .await;
    let neither = off(json!({"securityGroups": [], "allowedAddresses": []}));
    let open = api.ok(&patch, neither).await;
    assert_eq!(
        (open.get("securityGroups"), open.get("allowedAddresses")),
        (None, None)
    );
}

#[tokio::test]
async fn a_server_takes_nics_in_order_and_as_they_are_and_leaves_them_behind() {
    let api = Api::start().await;
    let lan = network(&api, json!({}));
    let [second, first] = [(); 2].map(|()| nic(&api, &lan, json!({})));
    let address = api
        .make("public-ips", json!({"networkInterface": first}))
        .await;
    let body = api.server(with_nics(&[&first, &second]));
    api.hold(Server);
    let server = api
        .make(
            "servers",
            merged(body.clone(), json!({"securityGroups": [group(&api)]})),
        )
        .await;
    let read = async |field: &str| api.read(&format!("nics/{first}")).await[field].clone();
    assert_eq!(read("device").await, Value::Null);
    api.refuses("POST servers", body.clone(), 400, "in use")
        .await;
    api.release(Server);
    assert_eq!(nics_of(&api, &server).await, [first.as_str(), &second]);
    assert_eq!(read("securityGroups").await, Value::Null);
    assert_eq!(read("status").await, "ACTIVE");

    api.perform("deallocate_server", &[&server], NO_BODY);
    assert_eq!(
        (read("status").await, read("device").await),
        (json!("DOWN"), json!(server))
    );
    api.refuses(
        &format!("DELETE servers/{server}/nics/{second}"),
        NO_BODY,
        400,
        "DEALLOCATED",
    )
    .await;
    api.remove(Server, &server);
    assert_eq!(read("device").await, Value::Null);
    assert_eq!(api.field(PublicIp, &address, "/networkInterface"), first);

    api.set_quirk(Quirk::NoValidHost, true);
    api.make("servers", body.clone()).await;
    api.make("servers", body).await;
}

#[tokio::test]
async fn attaching_and_detaching_take_time_and_an_implicit_nic_does_not_outlast_them() {
    let api = Api::start().await;
    let lan = network(&api, json!({}));
    let (further, server) = (nic(&api, &lan, json!({})), api.new_server(json!({})));
    let implicit = nics_of(&api, &server).await.remove(0);
    let on_server = |method, nic| format!("{method} servers/{server}/nics/{nic}");
    api.hold(Nic);
    api.ok(&on_server("PUT", &further), NO_BODY).await;
    api.refuses(&on_server("PUT", &further), NO_BODY, 409, "in use")
        .await;
    assert_eq!(nics_of(&api, &server).await, [implicit.as_str()]);
    api.release(Nic);
    assert_eq!(nics_of(&api, &server).await, [implicit.as_str(), &further]);

    for nic in [&further, &implicit] {
        api.ok(&on_server("DELETE", nic), NO_BODY).await;
        api.refuses(&on_server("DELETE", nic), NO_BODY, 404, "not attached")
            .await;
    }
    assert_eq!(
        Vec::from_iter(api.list(Nic).iter().map(id)),
        [further.as_str()]
    );

    api.ok(&on_server("PUT", &further), NO_BODY).await;
    api.ok(&format!("DELETE networks/{lan}/nics/{further}"), NO_BODY)
        .await;
    assert_eq!(nics_of(&api, &server).await, [""; 0]);
}

#[tokio::test]
async fn a_servers_group_goes_from_nic_to_nic_until_one_refuses() {
    let api = Api::start().await;
    let (lan, group) = (network(&api, json!({})), group(&api));
    let [first, open, last] =
        [true, false, true].map(|on| nic(&api, &lan, json!({"nicSecurity": on})));
    let server = api.new_server(with_nics(&[&first, &open, &last]));
    let line = |method| format!("{method} servers/{server}/security-groups/{group}");
    let members = || [&first, &last].map(|it| api.field(Nic, it, "/securityGroups/0") == group);
    api.refuses(&line("PUT"), NO_BODY, 400, "Port security")
        .await;
    assert_eq!(members(), [true, false]);
    api.ok(&line("DELETE"), NO_BODY).await;
    api.remove(Nic, &open);
    api.ok(&line("PUT"), NO_BODY).await;
    assert_eq!(members(), [true, true]);
    api.ok(&line("DELETE"), NO_BODY).await;
    assert_eq!(members(), [false, false]);
}

#[tokio::test]
async fn a_planted_server_brings_its_nic_and_takes_it_along() {
    let (earlier, api) = (Api::start().await, Api::start().await);
    let server = earlier.new_server(json!({}));
    api.plant(Network, earlier.list(Network).remove(0));
    api.plant(Server, earlier.list(Server).remove(0));
    assert_eq!(api.list(Nic), earlier.list(Nic));
    assert_eq!(
        api.field(Server, &server, "/nics"),
        earlier.field(Server, &server, "/nics")
    );
    api.remove(Server, &server);
    assert!(api.list(Nic).is_empty());
}
