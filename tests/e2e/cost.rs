//! What a machine costs in requests. `cargo dev bench` measures time, memory and larger fleets.

use serde_json::json;
use stackit_machine_dev::{cluster::ApiRequest, harness::*, sim};

const MACHINES: usize = 20;

#[tokio::test]
async fn a_fleet_stays_within_its_budget_of_requests() {
    // A cloud that takes no time is polled equally often however busy this machine is.
    let cloud = sim::Options {
        timings: sim::Timings::quick().scaled(0.0),
        ..Default::default()
    };
    let setup = World::setup().sim(cloud);
    let setup = setup.launch(|launch| launch.flag("--drift-interval", "1h"));
    let world = setup.start().await;
    // Objects that arrive together share a lookup. Holding the login makes sure that they do.
    let login = world.sim.inject(Fault::on("login", Effect::ParkBefore));
    let names: Vec<_> = (0..MACHINES).map(|n| format!("web-{n}")).collect();
    for name in &names {
        world.apply(machine(name, json!({}))).await;
    }
    for name in &names {
        world.exists("Server", name).await;
    }
    login.release();
    for name in &names {
        world.ready(MACHINE, name).await;
    }

    // A machine reports on a long wait now and then, so only that count depends on the clock.
    let writes = world.kubernetes_writes();
    let is_report =
        |it: &&ApiRequest| it.resource == "stackitmachines" && it.subresource == "status";
    let reports = writes.iter().filter(is_report).count();
    let others = writes.len() - reports;
    assert!(others <= 30 * MACHINES, "{others} writes beside reports");
    assert!(reports <= 8 * MACHINES, "{reports} reports");
    let calls = world.sim.counts();
    assert_eq!(world.cloud_writes().len(), 4 * MACHINES, "{calls:?}");
    // Three of these are the interface's: its create, and two reads.
    assert!(world.sim.request_count() <= 11 * MACHINES, "{calls:?}");
    world.finish().await;
}
