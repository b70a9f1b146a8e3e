//! `cargo dev chaos`: random users, random faults, and invariants that must hold throughout.
//!
//! A seed fixes what `users`, `faults` and `strangers` do, and in which order. It doesn't fix how
//! that interleaves with the operator's work, so a failure may take a few tries to come again.
//!
//! Seeds run in waves that share a control plane. Each has a storm, the restart of the API server,
//! a second storm, and then the calm, in which everything must converge and then be deleted.

mod edits;
mod faults;
mod imports;
mod networking;
mod remedies;
mod strangers;
mod users;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::strangers::Strangers;
use self::users::{MACHINES, Users};
use crate::harness::{Cascade, Json, MACHINE};
use crate::trial::{self, Failure, Invariant, Stage, Trial};

const STEPS_PER_STORM: usize = 25;
const LONGEST_PAUSE_MS: u64 = 700;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    stage: trial::Options,
    /// The first seed
    #[arg(long, value_name = "N")]
    seed: u64,
    /// How many seeds to run, counting up from the first
    #[arg(long, value_name = "N", default_value = "1")]
    count: NonZeroUsize,
    /// Seeds at once
    #[arg(long, value_name = "N", default_value = "20")]
    jobs: NonZeroUsize,
}

pub async fn run(args: Args) -> Result<()> {
    let stage = Stage::start(args.stage).await?;
    let seeds: Vec<_> = (args.seed..=u64::MAX).take(args.count.get()).collect();
    let (began, mut done, mut failed) = (Instant::now(), 0, Vec::new());
    for seeds in seeds.chunks(args.jobs.get()) {
        for (seed, failure) in wave(&stage, seeds).await? {
            println!("\n==== FAILED: cargo dev chaos --seed {seed}\n{failure}");
            failed.push(seed);
        }
        done += seeds.len();
        let (passed, time) = (done - failed.len(), began.elapsed());
        println!("{passed} of {done} seeds passed, in {time:.0?}");
    }
    ensure!(failed.is_empty(), "these seeds failed: {failed:?}");
    Ok(())
}

/// Runs the seeds side by side, and gives those that failed. It restarts the stage's API server.
pub async fn wave(stage: &Stage, seeds: &[u64]) -> Result<Vec<(u64, Failure)>> {
    let halfway = join_all(seeds.iter().map(|&seed| first_half(stage, seed))).await;
    for (trial, _) in halfway.iter().flatten() {
        trial.note("fault: the API server is killed");
    }
    stage.cluster.start_api_server().await?;
    // The garbage collector would take up to a minute to notice that it is back.
    stage.cluster.restart_controller_manager().await?;

    let outcomes = join_all(halfway.into_iter().map(second_half)).await;
    stage.clear_templates().await?;
    let outcomes = seeds.iter().zip(outcomes);
    let failures = outcomes.filter_map(|(seed, outcome)| Some((*seed, outcome.err()?)));
    Ok(failures.collect())
}

type Halfway = Result<(Trial, Play), Failure>;

async fn first_half(stage: &Stage, seed: u64) -> Halfway {
    let trial = Trial::start(stage).await?;
    let mut play = Play::new(stage, &trial, seed);
    trial.attempt(play.until_outage(&trial)).await?;
    Ok((trial, play))
}

async fn second_half(halfway: Halfway) -> Result<(), Failure> {
    let (trial, mut play) = halfway?;
    trial.attempt(play.after_outage(&trial)).await
}

struct Play {
    dice: StdRng,
    users: Users,
    strangers: Strangers,
}

impl Play {
    fn new(stage: &Stage, trial: &Trial, seed: u64) -> Self {
        let mut dice = StdRng::seed_from_u64(seed);
        Self {
            users: Users::new(stage, trial),
            strangers: Strangers::arrive(trial, pick(&mut dice, MACHINES)),
            dice,
        }
    }

    async fn until_outage(&mut self, trial: &Trial) -> Result<()> {
        self.users.write_shared_objects(trial).await?;
        for name in MACHINES {
            self.users.act(trial, name, &mut self.dice).await?;
        }
        self.storm(trial).await?;
        trial.until_operator_is_ready().await?;
        // So that the outage meets work in flight, however long the other seeds took.
        let name = pick(&mut self.dice, MACHINES);
        self.users.edit(trial, name, &mut self.dice).await
    }

    async fn after_outage(&mut self, trial: &Trial) -> Result<()> {
        self.storm(trial).await?;
        trial.note("the faults stop");
        trial.world.sim.clear_faults();
        trial.proxy.stop_intercepting();
        let mut gone_back = BTreeSet::new();
        for name in MACHINES {
            if self.dice.random_bool(0.5) && self.users.go_back(trial, name).await? {
                gone_back.insert(name);
            }
        }
        self.converge(trial, gone_back).await?;

        for machine in trial.world.objects.list(MACHINE).await? {
            let cascade = pick(&mut self.dice, [Cascade::Background, Cascade::Foreground]);
            trial.delete(machine.name(), cascade).await?;
        }
        self.converge(trial, BTreeSet::new()).await?;
        trial.conclude().await
    }

    /// A machine that has gone back to its last Ready spec must get there with no further edit.
    async fn converge(&mut self, trial: &Trial, mut gone_back: BTreeSet<&str>) -> Result<()> {
        let (users, mut stuck) = (&mut self.users, Vec::new());
        let look = async || {
            gone_back.retain(|name| trial.has_way_back(name));
            let mut amiss = Vec::new();
            for name in MACHINES {
                if users
                    .recover(trial, name, !gone_back.contains(name))
                    .await?
                {
                    amiss.push(format!("{name} has left children without an owner"));
                }
            }
            let mut machines = trial.world.objects.list(MACHINE).await?;
            amiss.extend(trial.discrepancies(&machines));
            machines.retain(|it| gone_back.contains(it.name()) && !it.is_ready());
            stuck = machines;
            Ok(amiss)
        };
        let outcome = trial.wait(look).await;
        for machine in stuck {
            let detail = format!("{} is not Ready: {}", machine.name(), machine.message());
            trial.report(Invariant::WayBack.broken(detail));
        }
        outcome
    }

    async fn storm(&mut self, trial: &Trial) -> Result<()> {
        let dice = &mut self.dice;
        for _ in 0..STEPS_PER_STORM {
            let pause = Duration::from_millis(dice.random_range(0..LONGEST_PAUSE_MS));
            tokio::time::sleep(pause).await;
            trial.world.operator.ensure_alive()?;
            match dice.random_range(0..10) {
                0..4 => self.users.act(trial, pick(dice, MACHINES), dice).await?,
                4..8 => faults::strike(trial, dice).await?,
                _ => self.strangers.meddle(trial, dice),
            }
        }
        Ok(())
    }
}

fn pick<T: Clone, const N: usize>(dice: &mut StdRng, choices: [T; N]) -> T {
    choices[dice.random_range(0..N)].clone()
}
