//! What goes wrong around the operator.

use std::time::Duration;

use anyhow::Result;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::pick;
use crate::harness::{Effect, Fault};
use crate::sim::Quirk;
use crate::trial::{Fate, Trial, Upset};

/// How long to wait for a write at which to kill the operator.
const AMBUSH: Duration = Duration::from_secs(1);

pub(super) async fn strike(trial: &Trial, dice: &mut StdRng) -> Result<()> {
    match dice.random_range(0..13) {
        0 => trial.restart_operator().await?,
        1 => kill_at_a_cloud_write(trial, dice).await?,
        2 => {
            trial.note("fault: tokens run out");
            trial.world.sim.expire_tokens();
        }
        3 | 4 => upset_watches(trial, dice),
        5 => fail_kubernetes_writes(trial, dice),
        6 => run_out_of_hosts(trial, dice),
        _ => fail_cloud_calls(trial, dice),
    }
    Ok(())
}

async fn kill_at_a_cloud_write(trial: &Trial, dice: &mut StdRng) -> Result<()> {
    let effect = pick(
        dice,
        [Effect::ParkBefore, Effect::ParkAfter, Effect::ParkAfter],
    );
    let gate = trial.world.sim.inject(Fault::on_writes(effect));
    _ = tokio::time::timeout(AMBUSH, gate.reached()).await;
    trial.world.operator.kill();
    gate.abandon();
    trial.restart_operator().await
}

fn run_out_of_hosts(trial: &Trial, dice: &mut StdRng) {
    let (world, time) = (trial.world.clone(), a_while(dice));
    trial.note(format!("fault: no host for a new server for {time:?}"));
    world.sim.set_quirk(Quirk::NoValidHost, true);
    tokio::spawn(async move {
        tokio::time::sleep(time).await;
        world.sim.set_quirk(Quirk::NoValidHost, false);
    });
}

fn upset_watches(trial: &Trial, dice: &mut StdRng) {
    let which = [
        "/",
        "/",
        "/stackitmachines",
        "/servers",
        "/volumes",
        "/secrets",
    ];
    let (which, lag) = (pick(dice, which), Upset::Lag(a_while(dice)));
    let upset = pick(dice, [Upset::Expire, Upset::Cut, lag, lag]);
    trial.note(format!("fault: watches of {which}: {upset:?}"));
    trial.proxy.upset_watches(which, upset);
}

fn fail_kubernetes_writes(trial: &Trial, dice: &mut StdRng) {
    let fates = [
        Fate::Refuse(500),
        Fate::Refuse(429),
        Fate::LoseReply,
        Fate::LoseReply,
    ];
    let (fate, mut left) = (pick(dice, fates), dice.random_range(1..=10_u32));
    trial.note(format!("fault: {left} Kubernetes writes: {fate:?}"));
    let mut dice = StdRng::seed_from_u64(dice.random());
    trial.proxy.intercept(move |_| {
        let strikes = left > 0 && dice.random_bool(0.4);
        left -= u32::from(strikes);
        strikes.then_some(fate)
    });
}

fn fail_cloud_calls(trial: &Trial, dice: &mut StdRng) {
    let calls = pick(dice, ["reads", "writes", "writes", "any"]);
    let effects = [
        Effect::body(401, "Unauthorized"),
        Effect::status(403),
        Effect::throttle(1),
        Effect::status(500),
        Effect::status(503),
        // A page that claims success for a write would be a lie that nobody could detect.
        Effect::html(if calls == "reads" { 200 } else { 502 }),
        Effect::Truncate,
        Effect::Disconnect,
        Effect::LoseReply,
        Effect::LoseReply,
        Effect::FailAfterWork(504),
        Effect::ParkAfter,
        Effect::Hang,
    ];
    let (effect, time) = (pick(dice, effects), a_while(dice));
    let chance = pick(dice, [0.3, 0.6, 1.0]);
    trial.note(format!(
        "fault: {chance} of {calls} for {time:?}: {effect:?}"
    ));
    let fault = Fault::on(calls, effect).forever();
    let fault = trial
        .world
        .sim
        .inject(fault.with_probability(chance, dice.random()));
    tokio::spawn(async move {
        tokio::time::sleep(time).await;
        fault.release();
    });
}

fn a_while(dice: &mut StdRng) -> Duration {
    Duration::from_millis(dice.random_range(300..2500))
}
