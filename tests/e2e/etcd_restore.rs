//! etcd goes back in time under a running operator.

use serde_json::json;
use stackit_machine_dev::harness::*;

use crate::process::metric;

#[tokio::test]
async fn the_operator_sits_out_a_restore_and_follows_the_objects_as_they_are_afterwards() {
    // The monitor's own watches would not notice. The Lease is so short that it runs out meanwhile.
    let setup = World::setup().private_cluster().unmonitored();
    let setup = setup.launch(|it| it.flag("--leader-elect-duration", "6s"));
    let world = setup.try_start().await.unwrap();
    let labelled = |value| json!({"labels": {"era": value}});
    for name in ["edited", "untouched"] {
        world.apply(object("Network", name, labelled("old"))).await;
        world.ready("Network", name).await;
    }
    let until_cloud_has = async |name, era: &str| {
        let network = world.get("Network", name).await;
        let has_it = |it: &serde_json::Value| it["labels"]["era"] == era;
        world
            .until_cloud("Network", network.cloud_id(), has_it)
            .await;
    };
    world.cluster.snapshot().await.unwrap();

    // More versions than the restored cluster will reach during this test.
    for count in 0..300 {
        let (namespace, count) = (&world.namespace, count.to_string());
        world.annotate("Namespace", namespace, "n", &count).await;
    }
    let paused = json!({"paused": true});
    world.apply(object("Network", "lost", paused)).await;
    for name in ["edited", "untouched"] {
        world.edit("Network", name, labelled("lost")).await;
        until_cloud_has(name, "lost").await;
    }
    world.cluster.restore().await.unwrap();

    world.edit("Network", "edited", labelled("new")).await;
    until_cloud_has("edited", "new").await;
    until_cloud_has("untouched", "old").await;
    world.ready("Network", "edited").await;
    let paused = r#"objects{kind="Network",condition="Paused"}"#;
    assert_eq!(metric(&world.operator, paused).await, Some(0.0));
    assert_eq!(world.sim.calls("create_network").len(), 2);
}
