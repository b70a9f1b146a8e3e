//! What a lasting outage costs in calls.

use serde_json::json;
use stackit_machine_dev::harness::*;

#[tokio::test]
async fn a_create_that_keeps_failing_is_sent_and_looked_for_ever_less_often() {
    let setup = World::setup().launch(|it| {
        it.flag("--drift-interval", "1h")
            .flag("--create-grace", "700ms")
    });
    let world = setup.start().await;
    let outage = Fault::on("create_network", Effect::status(503));
    world.sim.inject(outage.times(5));
    world.apply(object("Network", "lan", json!({}))).await;
    world.ready("Network", "lan").await;

    let creates = world.sim.calls("create_network");
    let [_, second, _, _, fifth, last] = Vec::from_iter(creates.iter().map(|it| it.at))[..] else {
        panic!("{} creates", creates.len());
    };
    let lists = world.sim.calls("list_networks").len();
    assert!(lists <= 12, "{lists} lists");
    assert!(last - fifth >= (fifth - second) / 2);
    world.finish().await;
}
