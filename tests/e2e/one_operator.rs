//! However operators are started, one acts in each namespace.

use serde_json::json;
use stackit_machine_dev::harness::*;
use stackit_machine_dev::process::Signal;

use crate::process::{metric, until_probe_is};

/// Whether it leads, once it has made up its mind.
async fn leads(world: &World, operator: &Operator) -> bool {
    until_probe_is(world, operator, "/readyz", 200).await;
    metric(operator, "leader").await == Some(1.0)
}

async fn until_it_leads(world: &World, operator: &Operator) {
    let look = async || leads(world, operator).await.then_some(());
    world.eventually("it leads", look).await;
}

#[tokio::test]
async fn of_plain_runs_that_start_together_one_acts_and_nothing_is_made_twice() {
    let world = World::setup().without_operator().start().await;
    let disk = json!({"size": 1, "availabilityZone": "eu01-1"});
    let names = Vec::from_iter((0..10).map(|index| format!("disk-{index}")));
    for name in &names {
        world.apply(object("Volume", name, disk.clone())).await;
    }
    let wider = format!("--namespace={}-other", world.namespace);
    let (one, two, three) = tokio::join!(
        world.add_operator(|it| it),
        world.add_operator(|it| it),
        world.add_operator(|it| it.arg(wider)),
    );
    for name in &names {
        world.ready("Volume", name).await;
    }
    let mut leaders = 0;
    for operator in [one, two, three] {
        leaders += usize::from(leads(&world, &operator).await);
    }
    assert_eq!(leaders, 1);
    assert_eq!(world.sim.calls("create_volume").len(), names.len());
    world.finish().await;
}

#[tokio::test]
async fn operators_act_side_by_side_only_if_they_share_no_namespace() {
    let world = World::setup().without_operator().start().await;
    let [elsewhere, apart] = ["ops", "apart"].map(|it| format!("{}-{it}", world.namespace));
    world.apply(namespace(&elsewhere)).await;
    let plain = world.operator.launch();
    // As the chart runs it, with a Lease in a namespace of its own.
    world.operator.configure(|it| {
        it.arg("--leader-elect")
            .flag("--leader-elect-namespace", &elsewhere)
    });
    world.start_operator().await;
    until_it_leads(&world, &world.operator).await;

    let serving = async |namespaces: &[&String]| {
        let added = world.add_operator(|it| {
            *it = plain.clone();
            it.without("--namespace");
            let flags = namespaces.iter().map(|name| format!("--namespace={name}"));
            it.args.extend(flags);
            it
        });
        added.await
    };
    let splitting = serving(&[&apart]).await;
    until_it_leads(&world, &splitting).await;
    let overlapping = serving(&[&elsewhere, &world.namespace]).await;
    assert!(!leads(&world, &overlapping).await);
    let everywhere = serving(&[]).await;
    assert!(!leads(&world, &everywhere).await);
    assert!(everywhere.log().contains("holds the Lease kube-public/"));
    everywhere.kill();

    assert!(world.operator.terminate().await.unwrap().success());
    until_it_leads(&world, &overlapping).await;
    assert!(leads(&world, &splitting).await);
    world.finish().await;
}

#[tokio::test]
async fn a_dead_rival_is_waited_out_and_loses_its_claim() {
    let brief = World::setup().launch(|it| it.flag("--leader-elect-duration", "4s"));
    let world = brief.start().await;
    assert!(leads(&world, &world.operator).await);
    world.operator.signal(Signal::STOP).unwrap();

    let wider = format!("--namespace={}-other", world.namespace);
    let successor = world.add_operator(|it| it.arg(wider)).await;
    until_it_leads(&world, &successor).await;
    world.operator.signal(Signal::CONT).unwrap();
    assert!(!world.operator.exit().await.unwrap().success());
    world.finish().await;
}

#[tokio::test]
async fn an_upgrade_waits_for_a_version_that_holds_only_the_lease_of_its_replicas() {
    let world = World::setup().without_operator().start().await;
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": "stackit-machine"},
        "spec": {"holderIdentity": "older", "leaseDurationSeconds": 3600},
    });
    world.apply(lease).await;
    world.operator.configure(|it| it.arg("--leader-elect"));
    world.start_operator().await;
    assert!(!leads(&world, &world.operator).await);

    let released = json!({"holderIdentity": null});
    world.edit("Lease", "stackit-machine", released).await;
    until_it_leads(&world, &world.operator).await;
    let lease = world.get("Lease", "stackit-machine").await;
    assert!(lease["spec"]["holderIdentity"].is_string());
    world.finish().await;
}
