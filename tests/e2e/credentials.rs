//! How a credentials Secret is read, held and released.

mod rights;

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const FINALIZER: &str = "compute.sostackit.dev/credentials";

fn secret(name: &str, entries: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": entries})
}

fn key_secret(name: &str, key_json: &str) -> Value {
    secret(name, json!({"serviceaccount.json": key_json}))
}

fn network(name: &str, secret: &str) -> Value {
    object("Network", name, json!({"credentialsRef": {"name": secret}}))
}

fn is_held(secret: &Value) -> bool {
    secret
        .items("/metadata/finalizers")
        .contains(&json!(FINALIZER))
}

async fn until_released(world: &World, name: &str) {
    world
        .wait("Secret", name, "is released", |secret| !is_held(secret))
        .await;
}

#[tokio::test]
async fn an_object_waits_for_its_secret_and_stalls_until_the_key_is_mended() {
    let world = World::start().await;
    world.apply(network("net", "key")).await;
    let waiting = world.reason("Network", "net", "WaitingForReference").await;
    assert!(waiting.is("Reconciling") && waiting.message().contains("Secret key"));

    world.apply(secret("key", json!({"key.json": "{}"}))).await;
    let stalled = world.stalled("Network", "net", "InvalidCredentials").await;
    assert!(
        stalled.message().contains("serviceaccount.json"),
        "{}",
        stalled.message()
    );

    let tenant = world.sim.new_account();
    let mut key: Value = serde_json::from_str(&tenant.key_json).unwrap();
    let pem = key["credentials"]["privateKey"].take();
    let entries = json!({"service-account-key.json": key.to_string(), "private-key.pem": pem});
    world.apply(secret("key", entries)).await;
    world.ready("Network", "net").await;
    assert!(
        world
            .sim
            .requests()
            .iter()
            .all(|call| call.account == tenant.email)
    );
    world.finish().await;
}

#[tokio::test]
async fn many_objects_share_one_login_and_read_their_secret_once_per_version() {
    let world = World::start().await;
    world
        .apply(key_secret("key", &world.sim.new_account().key_json))
        .await;
    let names: Vec<_> = (0..10).map(|n| format!("net-{n}")).collect();
    for name in &names {
        world.apply(network(name, "key")).await;
    }
    for name in &names {
        world.ready("Network", name).await;
    }
    world.stays_quiet(3).await;

    assert_eq!(world.sim.calls("login").len(), 1);
    let calls = |verb: &str| {
        let requests = world.cluster.requests(|request| {
            request.namespace == world.namespace
                && request.resource == "secrets"
                && request.verb == verb
        });
        requests.unwrap().len()
    };
    // The second version is the one with our finalizer.
    assert_eq!((calls("patch"), calls("get")), (1, 2));
    world.finish().await;
}

#[tokio::test]
async fn the_hold_follows_credentials_ref_and_one_left_behind_is_released() {
    let world = World::setup().without_operator().start().await;
    let key = world.sim.new_account().key_json;
    let held = json!({"metadata": {"finalizers": [FINALIZER]}});
    world.apply(merged(key_secret("left", &key), held)).await;
    world.apply(key_secret("old", &key)).await;
    world.apply(key_secret("new", &key)).await;
    world.apply(network("net", "old")).await;
    world.start_operator().await;
    until_released(&world, "left").await;
    world.ready("Network", "net").await;
    assert!(is_held(&world.get("Secret", "old").await));

    world
        .edit("Network", "net", json!({"credentialsRef": {"name": "new"}}))
        .await;
    world.wait("Secret", "new", "is held", is_held).await;
    until_released(&world, "old").await;
    world.finish().await;
}
