use super::*;

fn booting_from(volume: &str) -> Value {
    let boot = json!({"source": {"type": "volume", "id": volume}, "size": null});
    json!({"availabilityZone": null, "bootVolume": boot})
}

#[tokio::test]
async fn a_create_that_cannot_work_is_refused() {
    let api = Api::start().await;
    let image = api.public_image("Debian 12");
    let elsewhere = api.new_volume(json!({"availabilityZone": "eu01-m"}));
    for (changes, status, message) in [
        (json!({"name": "a_b"}), 400, "regex"),
        (json!({"machineType": "g9.huge"}), 400, "machine type"),
        (json!({"networking": {"networkId": null}}), 400, "oneOf"),
        (
            json!({"networking": {"networkId": NO_SUCH_ID}}),
            404,
            "network",
        ),
        (
            json!({"keypairName": "absent"}),
            404,
            "resource not found: keypair",
        ),
        (json!({"securityGroups": ["absent"]}), 404, "security group"),
        (json!({"userData": "#cloud-config"}), 400, "userData"),
        (json!({"userData": "A".repeat(65_536)}), 400, "65535"),
        (json!({"imageId": image}), 400, "exactly one"),
        (
            json!({"imageId": image, "bootVolume": null}),
            400,
            "too small",
        ),
        (
            json!({"bootVolume": {"size": null}}),
            400,
            "boot device size",
        ),
        (json!({"volumes": [elsewhere]}), 400, "zone"),
        (booting_from(&elsewhere), 400, "not bootable"),
    ] {
        api.refuses("POST servers", api.server(changes), status, message)
            .await;
    }
    assert!(api.list(Server).is_empty());
    assert_eq!(api.list(Volume).len(), 1);
}

#[tokio::test]
async fn details_alone_show_the_nic_and_user_data_and_the_nic_comes_late() {
    let api = Api::start().await;
    api.hold(Server);
    let server = api
        .make("servers", api.server(json!({"userData": "c2VjcmV0"})))
        .await;
    let details = format!("servers/{server}?details=true");
    assert_eq!(api.read(&details).await.get("nics"), None);
    let add_group = format!(
        "PUT servers/{server}/security-groups/{}",
        api.default_security_group()
    );
    api.refuses(&add_group, NO_BODY, 404, "device id on any ports")
        .await;
    api.release(Server);
    api.refuses(&add_group, NO_BODY, 400, "Duplicate items")
        .await;

    let detailed = api.read(&details).await;
    assert!(detailed["nics"][0]["ipv4"].is_string());
    assert_eq!(detailed["bootVolume"].as_object().unwrap().len(), 2);
    let brief = &api.read("servers").await["items"][0];
    assert_eq!((brief.get("nics"), brief.get("userData")), (None, None));
    assert_eq!(api.user_data(&server).unwrap(), b"secret");
    assert!(!format!("{:?}", api.requests()).contains("c2VjcmV0"));
}

#[tokio::test]
async fn the_nameless_boot_volume_stays_unless_told_to_go() {
    let api = Api::start().await;
    for goes in [true, false] {
        let server = api.make("servers", api.server(json!({}))).await;
        let boot = id(&api.field(Server, &server, "/bootVolume"));
        assert_eq!(api.field(Volume, &boot, "/name"), "");
        let attachment = format!("servers/{server}/volume-attachments/{boot}");
        assert_eq!(api.read(&attachment).await["deleteOnTermination"], false);
        api.refuses(&format!("DELETE {attachment}"), NO_BODY, 400, "root")
            .await;
        api.ok(
            &format!("PATCH {attachment}"),
            json!({"deleteOnTermination": goes}),
        )
        .await;
        api.ok(&format!("DELETE servers/{server}"), NO_BODY).await;
        let left = api
            .get(Volume, &boot)
            .map(|volume| volume["status"].clone());
        assert_eq!(left, (!goes).then(|| json!("AVAILABLE")));
    }
}

#[tokio::test]
async fn what_a_server_uses_cannot_be_deleted_until_it_is_gone() {
    let api = Api::start().await;
    let boot = api.new_volume(json!({"availabilityZone": "eu01-2", "bootable": true}));
    let group = api.make("security-groups", json!({"name": "g"})).await;
    let server = api.new_server(merged(
        booting_from(&boot),
        json!({"securityGroups": ["g"]}),
    ));
    assert_eq!(api.field(Server, &server, "/availabilityZone"), "eu01-2");
    let used = [
        format!("DELETE volumes/{boot}"),
        format!("DELETE security-groups/{group}"),
        format!("DELETE networks/{}", id(&api.list(Network)[0])),
    ];
    api.hold(Server);
    api.ok(&format!("DELETE servers/{server}"), NO_BODY).await;
    for line in &used {
        api.refuses(line, NO_BODY, 409, "in use").await;
    }
    api.release(Server);
    for line in &used {
        api.ok(line, NO_BODY).await;
    }
    assert!(api.is_empty());
}

#[tokio::test]
async fn a_volume_is_on_one_server_at_a_time_and_shows_once_attached() {
    let api = Api::start().await;
    let (one, other) = (api.new_server(json!({})), api.new_server(json!({})));
    let data = api.new_volume(json!({}));
    let on = |method, server| format!("{method} servers/{server}/volume-attachments/{data}");
    api.hold(Volume);
    api.ok(&on("PUT", &one), NO_BODY).await;
    assert_eq!(api.status(&on("GET", &one)).await, 404);
    assert_eq!(
        api.read(&format!("servers/{one}")).await["volumes"].get(1),
        None
    );
    assert_eq!(api.field(Volume, &data, "/serverId"), Value::Null);
    api.release(Volume);
    assert_eq!(
        api.read(&format!("servers/{one}")).await["volumes"][1],
        data
    );
    assert_eq!(
        api.count(&format!("servers/{one}/volume-attachments"))
            .await,
        2
    );
    assert_eq!(api.status(&on("PUT", &one)).await, 400);
    assert_eq!(api.status(&on("PUT", &other)).await, 400);

    api.perform("resize_volume", &[&data], json!({"size": 11}));
    api.ok(&on("DELETE", &one), NO_BODY).await;
    api.ok(&on("PUT", &other), json!({"deleteOnTermination": true}))
        .await;
    api.remove(Server, &other);
    assert_eq!(api.get(Volume, &data), None);
}

#[tokio::test]
async fn actions_need_the_right_state() {
    let api = Api::start().await;
    let server = api.new_server(json!({}));
    for (action, code, status) in [
        ("start", 409, "ACTIVE"),
        ("stop", 202, "INACTIVE"),
        ("stop", 409, "INACTIVE"),
        ("deallocate", 202, "DEALLOCATED"),
        ("stop", 409, "DEALLOCATED"),
        ("start", 202, "ACTIVE"),
        ("deallocate", 202, "DEALLOCATED"),
    ] {
        assert_eq!(
            api.status(&format!("POST servers/{server}/{action}")).await,
            code
        );
        let shown = api.read(&format!("servers/{server}")).await;
        assert_eq!(shown["status"], status);
        assert_eq!(shown["availabilityZone"].is_null(), status == "DEALLOCATED");
    }
    api.refuses(
        &format!("PATCH servers/{server}"),
        json!({"name": "b"}),
        400,
        "deallocated",
    )
    .await;
}

#[tokio::test]
async fn a_deallocated_server_lists_volumes_that_are_reserved_and_do_not_name_it() {
    let api = Api::start().await;
    let data = api.new_volume(json!({}));
    let server = api.new_server(json!({"volumes": [data]}));
    api.perform("deallocate_server", &[&server], Value::Null);
    assert_eq!(api.field(Volume, &data, "/status"), "RESERVED");
    assert_eq!(api.field(Volume, &data, "/serverId"), Value::Null);
    assert_eq!(api.field(Server, &server, "/volumes/0"), data);
    let resize = format!("POST volumes/{data}/resize");
    api.refuses(&resize, json!({"size": 11}), 400, "RESERVED")
        .await;
    assert_eq!(api.status(&format!("DELETE volumes/{data}")).await, 400);

    api.perform("start_server", &[&server], Value::Null);
    assert_eq!(api.field(Volume, &data, "/serverId"), server);
}

#[tokio::test]
async fn a_resize_reads_as_active_at_first_and_may_fail_silently() {
    let api = Api::start().await;
    let server = api.new_server(json!({}));
    let resize = format!("POST servers/{server}/resize");
    api.hold(Server);
    api.ok(&resize, json!({"machineType": "g2i.2"})).await;
    assert_eq!(api.field(Server, &server, "/status"), "ACTIVE");
    assert_eq!(
        api.status(&format!("POST servers/{server}/stop")).await,
        409
    );
    api.release(Server);
    api.set_quirk(Quirk::ResizeFailsSilently, true);
    api.ok(&resize, json!({"machineType": "g2i.4"})).await;
    assert_eq!(api.field(Server, &server, "/machineType"), "g2i.2");
    assert_eq!(api.field(Server, &server, "/status"), "ACTIVE");
}

#[tokio::test]
async fn a_lack_of_capacity_shows_only_after_the_create() {
    let api = Api::start().await;
    api.set_quirk(Quirk::NoValidHost, true);
    let server = api.make("servers", api.server(json!({}))).await;
    let shown = api.read(&format!("servers/{server}")).await;
    assert_eq!(shown["status"], "ERROR");
    assert!(text(&shown["errorMessage"]).starts_with("No valid host"));
}

#[tokio::test]
async fn a_small_network_runs_out_of_addresses_and_reuses_freed_ones() {
    let api = Api::start().await;
    let network = api.create(
        Network,
        json!({"name": "small", "ipv4": {"prefixLength": 29}}),
    );
    let body = api.server(json!({"networking": {"networkId": network["id"]}}));
    let servers = [(); 4].map(|()| api.create(Server, body.clone()));
    api.refuses("POST servers", body.clone(), 400, "No more IP addresses")
        .await;
    api.remove(Server, &id(&servers[2]));
    assert_eq!(
        api.create(Server, body)["nics"][0]["ipv4"],
        servers[2]["nics"][0]["ipv4"]
    );
}

#[tokio::test]
async fn a_server_has_at_most_one_service_account() {
    let api = Api::start().await;
    let accounts = format!("servers/{}/service-accounts", api.new_server(json!({})));
    for (method, user, status) in [
        ("PUT", "a", 201),
        ("PUT", "b", 409),
        ("DELETE", "b", 404),
        ("DELETE", "a", 200),
    ] {
        let line = format!("{method} {accounts}/{user}%40sa.stackit.cloud");
        assert_eq!(api.status(&line).await, status, "{line}");
    }
    assert_eq!(api.count(&accounts).await, 0);
}
